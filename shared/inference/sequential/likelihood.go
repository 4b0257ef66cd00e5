package sequential

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/inference/surface"
	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// A likelihood is the normal density of the observed means under an emulator. It works in the few
// whitened directions along which the parameters move the mean.
type likelihood struct {
	*emulator
	projection      *mat.Dense // terms by directions
	slopes          *mat.Dense // directions by polynomials
	trends          []trend
	observed        []float64 // projected
	otherChiSquared float64   // the chi-squared of the other directions, the same at every place

	values, work []float64
	normal       normal
}

// A normal is the density of the projected means at one place.
type normal struct {
	means, precisions []float64
	logDet            float64
}

func (n *normal) chiSquared(data []float64) (total float64) {
	for i, x := range data {
		total += square(x-n.means[i]) * n.precisions[i]
	}
	return total
}

// newLikelihood takes the covariance of the observed means, averaged over the region. The part of
// it that changes with the parameters is the noise of a mean over so many unlinked loci. What linkage
// adds is measured on the data and errs large; if it changed too, log|Σ| would pull towards small sizes.
func newLikelihood(e *emulator, covariance *mat.Dense, loci float64, observed []float64) *likelihood {
	const negligible = 0.005 // variance over the region, in units of the data's
	white := linear.NewWhitener(covariance)
	variances, axes := linear.Eigen(white.Inside(e.signal))
	directions := 1
	for directions < len(variances) && variances[directions] > negligible {
		directions++
	}
	p := e.Size()
	l := &likelihood{
		emulator: e, projection: linear.Product(white.Forward, linear.Leading(axes, directions)),
		values: make([]float64, p), work: make([]float64, len(e.Powers)+p),
		normal: normal{means: make([]float64, directions), precisions: linear.Repeat(1, directions)},
	}
	if variances[0] > negligible {
		scales := variances[:min(directions, 2*len(e.Powers)+1)]
		for i, v := range scales {
			scales[i] = 1 / math.Sqrt(v)
		}
		drivers := linear.Product(linear.Product(e.coefficients, linear.Leading(l.projection, len(scales))), linear.Diagonal(scales))
		clear(drivers.RawRowView(0))
		axes, l.trends = fitTrends(e, linear.Product(e.halves, linear.Scaled(1/math.Sqrt(loci), l.projection)), drivers)
		l.projection = linear.Product(l.projection, axes)
	}
	l.slopes = mat.DenseCopyOf(linear.Product(e.coefficients, l.projection).T())
	l.observed = l.project(observed)
	offset := floats.AddScaledTo(make([]float64, len(observed)), observed, -1/math.Sqrt(e.loci), e.coefficients.RawRowView(0))
	l.otherChiSquared = max(0, linear.SquaredNorm(linear.RowTimes(offset, white.Forward))-linear.SquaredNorm(l.project(offset)))
	return l
}

func (l *likelihood) project(terms []float64) []float64 { return linear.RowTimes(terms, l.projection) }

// at returns the density at a place, valid until the next call, and a penalty, as a negative log
// weight, on places beyond the emulator's data. The penalty lets a region grow only step by step.
func (l *likelihood) at(place []float64) (n *normal, penalty float64) {
	l.Features(l.values, l.work, place)
	n = &l.normal
	for i := range n.means {
		n.means[i] = floats.Dot(l.slopes.RawRowView(i), l.values)
	}
	determinant := 1.0
	for _, t := range l.trends {
		variance := max(t.floor, 1+floats.Dot(t.coefficients, l.values))
		n.precisions[t.direction], determinant = 1/variance, determinant*variance
	}
	n.logDet = math.Log(determinant)
	return n, square(surface.Beyond(l.values, l.reach)) / 2
}

// A target is a density to draw from: the prior, times a likelihood if it has one.
type target struct {
	likelihood *likelihood
	// wide makes it the region for a round's simulations. That is wider than the posterior, has
	// the tails of Student's t, and favours the edges of the prior.
	wide bool
}

// widening is the factor on the likelihood's variance at the centre of a wide target.
const widening = 2.5

// logRatio returns the log of the target's density over the prior's.
func (t target) logRatio(s *surface.Space, at, values []float64) (ratio float64) {
	if t.wide {
		ratio = s.LogEdges(values)
	}
	if t.likelihood == nil {
		return ratio
	}
	n, penalty := t.likelihood.at(at)
	chiSquared := n.chiSquared(t.likelihood.observed)
	if t.wide {
		tails := 10 + 1.5*float64(len(at)) // less the parameters, its degrees of freedom: the variance stays finite
		return ratio - tails*math.Log1p(chiSquared/(widening*tails))/2 - n.logDet/(2*widening) - penalty
	}
	return -(chiSquared+n.logDet)/2 - penalty
}

// relevance is a place's weight in the next fit: 1 in the bulk of a wide target, and falling
// in its tails, where the polynomials need not be exact.
func (t target) relevance(at []float64) float64 {
	if t.likelihood == nil {
		return 1
	}
	n, penalty := t.likelihood.at(at)
	bulk := widening*(8+3*float64(len(at))) + float64(len(t.likelihood.observed)) // a chi-squared that nearly all of it is within
	return math.Exp(-penalty) / (1 + square(square(n.chiSquared(t.likelihood.observed)/bulk)))
}
