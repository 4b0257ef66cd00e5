package prior

import (
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/numeric/random"
)

const (
	probeDraws   = 1000
	probeCorners = 512
	// Constraints must keep one draw in rarest. Seven times put in order keep one in 5,040.
	rarest = 20_000
	// A corner is this far inside the bounds, which are never drawn.
	inset = 1e-10
)

// Probe shows visit the places where a model is likeliest to break: draws from the prior, then
// extremes, which are its corners or the nearest points to them that the constraints allow.
// The points are the same on every call. Probe stops at visit's first error, and itself refuses
// constraints that almost no draw satisfies and derived values that are not finite.
func (j *Joint) Probe(visit func(values []float64, extreme bool) error) error {
	rng := random.New(0)
	inside, err := j.probeDraws(&rng)
	if err != nil {
		return err
	}
	for _, values := range inside {
		for i, x := range j.Derive(values) {
			if math.IsNaN(x) || math.IsInf(x, 0) {
				return j.derived[i].node.Errorf("%s is %v when %s; narrow the priors, or add a constraint that rules this out",
					j.derived[i].Text, x, j.Format(values))
			}
		}
		if err := visit(values, false); err != nil {
			return err
		}
	}
	ends := make([][2]float64, len(j.Free))
	for i, p := range j.Free {
		ends[i] = [2]float64{p.Quantile(inset), p.Quantile(1 - inset)}
	}
	every := 1<<min(len(j.Free), 30) <= probeCorners
	for c := range min(1<<min(len(j.Free), 30), probeCorners) {
		corner := make([]float64, len(j.Free))
		for i := range corner {
			if corner[i] = ends[i][rng.IntN(2)]; every {
				corner[i] = ends[i][c>>i&1]
			}
		}
		if err := visit(j.approach(inside[c%len(inside)], corner), true); err != nil {
			return err
		}
	}
	return nil
}

func (j *Joint) probeDraws(rng *random.Stream) ([][]float64, error) {
	const enough = 10
	var kept [][]float64
	failures := make([]int, len(j.constraints))
	values := make([]float64, len(j.Free))
	for try := 0; try < enough*rarest && len(kept) < probeDraws; try++ {
		j.draw(values, rng)
		if i := j.broken(values); i >= 0 {
			failures[i]++
		} else {
			kept = append(kept, slices.Clone(values))
		}
	}
	if len(kept) < enough {
		last := 0
		for i, count := range failures {
			if count > 0 {
				last = i
			}
		}
		return nil, j.tooRare(last)
	}
	return kept, nil
}

func (j *Joint) tooRare(constraint int) error {
	c := j.constraints[constraint]
	return c.node.Errorf("fewer than 1 in %d draws from the priors satisfy the constraints up to %s; "+
		"check that they can hold, or build the order into the parameters, as in T2: T1 + gap", rarest, c.Text)
}

// approach walks from an allowed point towards a corner, as far as the constraints let it.
func (j *Joint) approach(from, corner []float64) []float64 {
	if j.broken(corner) < 0 {
		return corner
	}
	from, middle := slices.Clone(from), make([]float64, len(from))
	for range 12 {
		for i, p := range j.Free {
			middle[i] = p.FromScale((p.ToScale(from[i]) + p.ToScale(corner[i])) / 2)
		}
		if j.broken(middle) < 0 {
			copy(from, middle)
		} else {
			copy(corner, middle)
		}
	}
	return from
}
