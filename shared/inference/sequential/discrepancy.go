package sequential

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/demeflow/demeflow/shared/inference/surface"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/parallel"
)

// discrepancyLevel is the chance that a true model is taken for a wrong one, and its intervals widened.
const discrepancyLevel = 0.002

// A region that is still moving may not yet hold the closest fit, so the gap is blurred by this share of the region's own spread.
const blurShare = 0.05

// A discrepancy is the variance that a wrong model needs in order to reach the observed data. It
// multiplies the covariance, and adds to each term's variance (Frazier & Drovandi 2021).
type discrepancy struct {
	factor float64
	terms  []float64
}

func (d discrepancy) widen(covariance *mat.Dense) *mat.Dense {
	if d.terms == nil {
		return covariance
	}
	return linear.Plus(linear.Diagonal(d.terms), d.factor, covariance)
}

// findDiscrepancy compares the observed means with the closest that the region offers, and returns
// the zero value if chance explains the gap.
func findDiscrepancy(e *emulator, covariance *mat.Dense, observed []float64) discrepancy {
	blur := linear.Scaled(blurShare, e.signal)
	gap, chiSquared := closest(e, linear.Plus(covariance, 1, blur), observed)
	freedom := max(1, e.rank)
	if (distuv.ChiSquared{K: freedom}).Survival(chiSquared) > discrepancyLevel {
		return discrepancy{}
	}
	// The part of a misfit that mimics a change of parameters cannot be seen. So the factor grows
	// with the misfit even when a few terms take all the blame.
	least := math.Sqrt(chiSquared / freedom)
	d := fitDiscrepancy(e, covariance, blur, gap, least, 2*chiSquared/freedom)
	gap, _ = closest(e, linear.Plus(d.widen(covariance), 1, blur), observed)
	return fitDiscrepancy(e, covariance, blur, gap, least, 2*chiSquared/freedom)
}

// closest returns the observed means less the nearest fitted ones, and the chi-squared between them.
func closest(e *emulator, covariance *mat.Dense, observed []float64) (gap []float64, chiSquared float64) {
	white := linear.NewWhitener(covariance)
	fitted, target := e.threads.Product(e.fitted, white.Forward), linear.RowTimes(observed, white.Forward)
	best, least := 0, math.Inf(1)
	for i := range fitted.RawMatrix().Rows {
		row := fitted.RawRowView(i)
		if distance := linear.SquaredNorm(floats.SubTo(row, row, target)); distance < least {
			best, least = i, distance
		}
	}
	// With many parameters even the nearest training place is far off, so it only starts a search.
	slopes, k := mat.DenseCopyOf(linear.Product(e.coefficients, white.Forward).T()), len(observed)
	features, work := make([]float64, e.Size()), make([]float64, len(e.Powers)+e.Size())
	at, chiSquared := e.space.Minimise(e.places[best], k+1, func(residuals, at []float64) {
		e.Features(features, work, at)
		for i, x := range target {
			residuals[i] = floats.Dot(slopes.RawRowView(i), features) - x
		}
		residuals[k] = surface.Beyond(features, e.reach)
	})
	return floats.SubTo(make([]float64, k), observed, e.predict([][]float64{at}).RawRowView(0)), chiSquared
}

// fitDiscrepancy maximises the gap's likelihood over a factor and an equal share of each term's
// variance. Terms that still stand out then get a variance of their own.
func fitDiscrepancy(e *emulator, covariance, blur *mat.Dense, gap []float64, least, most float64) discrepancy {
	const finestStep, steps, standsOut = 1.5, 8.0, 4 // a coarse grid, as the maximum is flat; two standard deviations, squared
	k := len(gap)
	const leastShare, mostShare, shareStep = 1e-7, 100, 3 // from the noise of ten million loci to far above that of one
	var grid []discrepancy
	for factor := least; factor <= most; factor *= max(finestStep, math.Pow(most/least, 1/steps)) {
		for share := leastShare; share < mostShare; share *= shareStep {
			d := discrepancy{factor, make([]float64, k)}
			for i := range gap {
				d.terms[i] = share * e.locus.At(i, i)
			}
			grid = append(grid, d)
		}
	}
	fits := make([]float64, len(grid))
	parallel.For(len(grid), 1, int(e.threads), func(i int) {
		chol, solved := linear.Cholesky(linear.Plus(grid[i].widen(covariance), 1, blur)), mat.NewVecDense(k, nil)
		_ = chol.SolveVecTo(solved, mat.NewVecDense(k, gap)) // It only reports the condition number.
		fits[i] = -chol.LogDet() - floats.Dot(gap, solved.RawVector().Data)
	})
	best := grid[floats.MaxIdx(fits)]
	for i, g := range gap {
		best.terms[i] += max(0, g*g-standsOut*(best.factor*covariance.At(i, i)+best.terms[i]+blur.At(i, i)))
	}
	return best
}
