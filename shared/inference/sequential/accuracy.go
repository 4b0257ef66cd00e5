package sequential

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// An accuracy is an emulator's error where it matters. A regression errs several times less in the middle of its
// data, where the posterior is, than on average. The whole data sets of the check lie there too, so a share of
// their mean residual corrects it further.
type accuracy struct {
	weights []float64 // on each polynomial's coefficient: the mean square of what it adds to the corrected error
	share   float64   // of the mean residual
	// leverage is the error's variance in the strongest direction, over that of one locus. Of it,
	// fromCheck is the noise of the mean residual.
	leverage, fromCheck float64
}

// focus holds moments of the polynomials, scaled to a mean square of 1 over the training data.
type focus struct {
	mean, square []float64 // over the posterior
	check        []float64 // the mean over the places of the check
}

// newFocus weighs a region's particles towards a posterior within it. The check simulates at the first few.
func newFocus(e *emulator, region *ensemble, posterior target, dataSets int) focus {
	// With fewer effective particles the weights are flattened, which overstates the error.
	const fewest, flatter = 50, 0.8
	logs := posterior.logRatios(region.space, region.particles)
	floats.Sub(logs, each(region.particles, func(p particle) float64 { return p.to }))
	weights := numeric.Softmax(slices.Clone(logs))
	for numeric.EffectiveSize(weights) < fewest {
		floats.Scale(flatter, logs)
		weights = numeric.Softmax(slices.Clone(logs))
	}
	features := linear.Scaled(math.Sqrt(e.loci), e.features(region.places()))
	f := focus{mean: linear.RowTimes(weights, features), check: linear.RowTimes(linear.Repeat(1/float64(dataSets), dataSets), features)}
	features.MulElem(features, features)
	f.square = linear.RowTimes(weights, features)
	return f
}

// accuracy is that of coefficients with these variances, fitted to so many loci and checked on so many more.
// The share is the one that leaves the least error.
func (f focus) accuracy(variances []float64, fitted, checked float64) accuracy {
	covariance, variance := 0.0, 1/checked
	for j, v := range variances {
		covariance += v * f.mean[j] * f.check[j] / fitted
		variance += v * square(f.check[j]) / fitted
	}
	a := accuracy{share: min(1, max(0, covariance/variance))}
	for j, shift := range floats.ScaleTo(make([]float64, len(f.check)), a.share, f.check) {
		a.weights = append(a.weights, max(0, f.square[j]-2*shift*f.mean[j]+shift*shift))
	}
	a.fromCheck = square(a.share) / checked
	a.leverage = floats.Dot(a.weights, variances)/fitted + a.fromCheck
	return a
}

// corrected returns the emulator moved by its share of the residuals of whole data sets, with its error at the posterior.
func (e *emulator) corrected(a accuracy, places, means [][]float64) *emulator {
	predicted, shift := e.predict(places), make([]float64, len(means[0]))
	for i, mean := range means {
		floats.AddScaled(shift, a.share/float64(len(means)), floats.SubTo(predicted.RawRowView(i), mean, predicted.RawRowView(i)))
	}
	// The emulator claims no error in a term that it has hardly seen vary, so one event must not move that.
	for j, varies := range e.varies {
		if !varies {
			shift[j] = 0
		}
	}
	c := *e
	c.coefficients = mat.DenseCopyOf(e.coefficients)
	floats.AddScaled(c.coefficients.RawRowView(0), math.Sqrt(e.loci), shift)
	c.estimation = linear.Plus(e.uncertain(a.weights), a.fromCheck, e.locus)
	return &c
}

// correctedApart lets the whole data sets, of so many loci each, test the emulator that they correct. It takes from
// each one's means the correction that the others alone would make, and returns the error that the emulator then claims.
func (e *emulator) correctedApart(share float64, places, means [][]float64, loci float64) (apart [][]float64, claimed *mat.Dense) {
	n := len(means)
	fromEach := share / float64(max(1, n-1))
	others := mat.NewDense(n, n, linear.Repeat(fromEach, n*n))
	for i := range n {
		others.Set(i, i, 0)
	}
	features, residuals := e.features(places), linear.Scaled(-1, e.predict(places))
	for i, mean := range means {
		floats.Add(residuals.RawRowView(i), mean)
	}
	shifts := linear.Product(others, residuals)
	for i, mean := range means {
		apart = append(apart, floats.SubTo(shifts.RawRowView(i), mean, shifts.RawRowView(i)))
	}
	left := linear.Plus(features, -1, linear.Product(others, features))
	left.MulElem(left, left)
	claimed = linear.Plus(e.lack, 1, e.uncertain(linear.RowTimes(linear.Repeat(e.loci/float64(n), n), left)))
	return apart, linear.Plus(claimed, float64(n-1)*square(fromEach)/loci, e.locus)
}
