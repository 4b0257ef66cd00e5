package inference

import (
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

const rescaleStream = 0x7363616c65 // "scale"

// scaling returns how a model's parameters follow the mutation rate, or nil if the data inform that rate.
func (r *run) scaling(model int, draws [][]float64) *analysis.Scaling {
	return r.task.Study.Analysis.Scaling(model, r.plan.Method.Spectrum == nil && r.recombines(model, draws))
}

// recombines reports whether loci are so long that a known recombination rate says something of the sizes. Below a 4Nr
// of 1 a locus, doubling the rate changes the variance of its depth by a few percent, and no expected frequency.
func (r *run) recombines(model int, draws [][]float64) bool {
	st := r.task.Study
	if st.Analysis.Genome.Recombination.Map != "" {
		return true
	}
	length := float64(st.Layout.Length)
	if shapes := st.Layout.Shapes; len(shapes) > 0 {
		length = 0
		for _, shape := range shapes {
			length += float64(shape.Length) / float64(len(shapes))
		}
	}
	const trials = 25
	long := 0
	for i := range trials {
		s, err := st.Analysis.Scenario(model, draws[i*len(draws)/trials])
		if err != nil { // A row of margins need not be a valid draw.
			continue
		}
		largest := 0.0
		for _, d := range s.Graph.Demes {
			for _, e := range d.Epochs {
				largest = max(largest, e.StartSize, e.EndSize)
			}
		}
		if 4*largest*s.RecombinationRate*length > 1 {
			long++
		}
	}
	return 2*long > trials
}

// rescale redraws the mutation rate of each draw, and moves every size, time and rate with it. The likelihood is the same
// along that line, so only the priors weigh the points on it: this is a Gibbs step, which keeps an exact posterior as it is,
// and removes whatever an approximate one has wrongly learnt about the rate.
func rescale(joint *prior.Joint, s *analysis.Scaling, draws [][]float64, seed uint64) [][]float64 {
	const candidates = 128
	rng := random.New(seed, rescaleStream)
	pivot := joint.Free[s.Pivot]
	move := func(dst, draw []float64, level float64) []float64 {
		return slide(joint, s, dst, draw, pivot.Quantile(level))
	}
	// The candidates follow the pivot's prior, so each weighs as the other priors do, as densities of logarithms.
	weigh := func(values []float64) float64 {
		weight := joint.LogDensity(values) - pivot.LogDensity(values[s.Pivot])
		for j, p := range joint.Free {
			if !p.Log && j != s.Pivot && s.Powers[p.Name] != 0 {
				weight += math.Log(math.Abs(values[j]))
			}
		}
		return weight
	}
	moved := make([][]float64, len(draws))
	weights := make([]float64, candidates)
	for i, draw := range draws {
		values := make([]float64, len(joint.Free))
		moved[i] = draw
		// The draw's own level is one of the evenly spaced candidates, which makes the step exact however few they are.
		_, offset := math.Modf(pivot.CDF(draw[s.Pivot]) * candidates)
		for k := range weights {
			weights[k] = weigh(move(values, draw, (float64(k)+offset)/candidates))
		}
		if !numeric.Defined(slices.Max(weights)) {
			continue
		}
		rest := rng.Float64()
		for k, weight := range numeric.Softmax(weights) {
			if rest -= weight; rest < 0 {
				moved[i] = move(values, draw, (float64(k)+offset)/candidates)
				break
			}
		}
	}
	return moved
}

// slide sets dst to the values that give the same data as a draw, and at which the pivot has another value.
func slide(joint *prior.Joint, s *analysis.Scaling, dst, draw []float64, pivot float64) []float64 {
	c := math.Pow(pivot/draw[s.Pivot], 1/float64(s.Powers[joint.Free[s.Pivot].Name]))
	for j, p := range joint.Free {
		dst[j] = draw[j] * math.Pow(c, float64(s.Powers[p.Name]))
	}
	return dst
}

const blurStream = 0x626c7572 // "blur"

// blur adds the error of the data's corrections to each draw. It acts as an error in the mutation rate would, on every size,
// time and rate together. Where the model fixes one of those, each parameter above 0 moves by itself.
func (r *run) blur(model int, draws [][]float64) [][]float64 {
	a, se := r.task.Study.Analysis, r.task.ScaleError
	if se == 0 {
		return draws
	}
	joint, s, rng := a.Models[model].Prior, a.Scaling(model, false), random.New(a.Seed, blurStream)
	moved := make([][]float64, len(draws))
	for i, draw := range draws {
		values, shift := slices.Clone(draw), se*rng.Normal()
		for j, p := range joint.Free {
			switch {
			case s == nil && p.Low > 0:
				values[j] *= math.Exp(se * rng.Normal())
			case s != nil && j != s.Pivot:
				values[j] *= math.Exp(shift * float64(s.Powers[p.Name]))
			}
		}
		if moved[i] = values; !joint.Allows(values) {
			moved[i] = draw
		}
	}
	return moved
}
