package sfs

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/demeflow/demeflow/shared/inference/surface"
	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// An emulator predicts a spectrum's scores from the parameters, within the region of one round.
type emulator struct {
	*surface.Regression
	space  *surface.Space
	places [][]float64

	centre []float64  // of the simulated scores
	slopes *mat.Dense // polynomials by scores
	noise  *mat.Dense // covariance of the scores simulated at one place
	doubt  *mat.Dense // covariance of the emulator's error
	lack   float64    // what the polynomials miss, over the noise, summed over the scores
}

// fitEmulator takes two rows of scores for each place. Their difference is pure noise, which tells
// the polynomials' lack of fit from the genealogies' scatter.
func fitEmulator(space *surface.Space, places [][]float64, scores *mat.Dense, powers []float64) *emulator {
	_, k := scores.Dims()
	n := float64(len(places))
	e := &emulator{space: space, places: places, centre: make([]float64, k)}
	for j := range e.centre {
		e.centre[j] = stat.Mean(mat.Col(nil, j, scores), ones(2*len(places)))
	}
	means, halves := mat.NewDense(len(places), k, nil), mat.NewDense(len(places), k, nil)
	for i := range places {
		a, b := scores.RawRowView(2*i), scores.RawRowView(2*i+1)
		floats.Scale(0.5, floats.SubTo(halves.RawRowView(i), a, b))
		floats.Sub(floats.AddTo(means.RawRowView(i), b, halves.RawRowView(i)), e.centre)
	}
	e.noise = linear.Gram(halves, n)
	floor := identity(k, 1e-9*(1+mat.Trace(e.noise))) // for a total that is not scored
	e.noise = linear.Plus(e.noise, 1, floor)
	white := linear.NewWhitener(e.noise)
	outputs := linear.Product(means, white.Forward)
	e.Regression = surface.Regress(space, surface.Rows{
		Places: places, Roots: ones(len(places)), Outputs: outputs, Spread: linear.Gram(outputs, n), Count: n, Rank: float64(k),
	}, powers)
	e.slopes = linear.Product(e.Coefficients, white.Back)
	lack := surface.LackOfFit(e.noise, linear.Plus(white.Outside(e.Scatter), 1, floor), linear.Gram(e.slopes, n), n, space.Dims())
	e.doubt, e.lack = linear.Plus(linear.Plus(lack, 1, floor), 1/n, white.Outside(e.Uncertain)), mat.Trace(white.Inside(lack))
	return e
}

func identity(size int, factor float64) *mat.Dense {
	return linear.Diagonal(slices.Repeat([]float64{factor}, size))
}

// A fitter finds the parameters whose emulated scores are nearest to a target's. It is one goroutine's memory.
type fitter struct {
	*emulator
	white    linear.Whitener
	weighted *mat.Dense // whitened scores by polynomials
	// starts has a row for each of the emulator's places: its whitened scores, then its normal scores under the prior.
	starts         [][]float64
	features, work []float64
}

// fitter measures distances by a covariance of the scores.
func (e *emulator) fitter(covariance *mat.Dense) *fitter {
	f := &fitter{emulator: e, white: linear.NewWhitener(covariance), features: make([]float64, e.Size()), work: make([]float64, e.space.Dims()+e.Size())}
	f.weighted = mat.DenseCopyOf(linear.Product(e.slopes, f.white.Forward).T())
	values := make([]float64, e.space.Dims())
	for _, at := range e.places {
		start := make([]float64, len(e.centre)+len(at))
		e.space.Values(values, at)
		f.predict(start, at, values, 1)
		f.starts = append(f.starts, start)
	}
	return f
}

// predict writes the whitened scores at a place, then its normal scores times a pull.
func (f *fitter) predict(dst, at, values []float64, pull float64) {
	f.Features(f.features, f.work, at)
	for j := range f.centre {
		dst[j] = floats.Dot(f.weighted.RawRowView(j), f.features)
	}
	normalScores(dst[len(f.centre):], f.space, values, pull)
}

// normalScores writes the values on the scale where each prior is a standard normal, times a factor.
func normalScores(dst []float64, s *surface.Space, values []float64, factor float64) {
	for i, x := range values {
		dst[i] = factor * math.Sqrt2 * math.Erfinv((2*s.Prior.Free[i].CDF(x)-1)*(1-1e-7))
	}
}

// target joins scores, whitened, to an anchor in normal scores.
func (f *fitter) target(scores, anchor []float64) []float64 {
	return slices.Concat(linear.RowTimes(floats.SubTo(make([]float64, len(scores)), scores, f.centre), f.white.Forward), anchor)
}

// nearest returns the emulator's place that is nearest to a target.
func (f *fitter) nearest(target []float64) []float64 {
	best, least := 0, math.Inf(1)
	for i, start := range f.starts {
		distance := 0.0
		for j, x := range target {
			distance += (x - start[j]) * (x - start[j])
		}
		if distance < least {
			best, least = i, distance
		}
	}
	return f.places[best]
}

// fit returns the best place that is reached from any of the starts, and its squared distance.
// The target's anchor counts with the weight pull.
func (f *fitter) fit(target []float64, pull float64, starts ...[]float64) (best []float64, least float64) {
	least = math.Inf(1)
	for _, start := range starts {
		at, distance := f.space.Minimise(start, len(target)+1, func(residuals, at, values []float64) {
			f.predict(residuals, at, values, pull)
			floats.Sub(residuals[:len(target)], target)
			residuals[len(target)] = surface.Beyond(f.features, f.Reach)
		})
		if best == nil || distance < least {
			best, least = at, distance
		}
	}
	return best, least
}
