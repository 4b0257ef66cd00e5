package surface

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// Rows are simulations to regress on their parameters.
type Rows struct {
	Places  [][]float64
	Roots   []float64  // the square roots of the rows' weights
	Outputs *mat.Dense // centred, times Roots, and whitened so that their noise has a variance of 1
	Spread  *mat.Dense // the outputs' covariance
	Count   float64    // the rows that they are worth
	Rank    float64    // the outputs that are not functions of others
	Threads linear.Threads
}

// A Regression is in the units of its rows' outputs.
type Regression struct {
	Basis
	Design       *mat.Dense // each polynomial's weighted value in each row
	Coefficients *mat.Dense // polynomials by outputs
	Reach        float64    // the leverage beyond which it extrapolates

	Residuals *mat.Dense // by row, scaled up for their leverage
	Scatter   *mat.Dense // their covariance
	Uncertainty
}

// StrongDirections is how many directions of the outputs choose the polynomials: one for each parameter's slope,
// one for its curvature, and a spare.
func StrongDirections(parameters int) int { return 2*parameters + 1 }

// Regress chooses polynomials for the directions in which the outputs vary most, and fits all the
// outputs with them. It starts from the powers of an earlier basis.
func Regress(s *Space, rows Rows, powers []float64) *Regression {
	const leastUnexplained = 0.1 // bounds the factor on the residual of a row that nearly decides its own fit
	const outliers = 200         // One row in so many, the farthest, does not count towards the reach.
	n, k := rows.Outputs.Dims()
	_, axes := linear.Eigen(rows.Spread)
	strongest := rows.Threads.Product(rows.Outputs, linear.Leading(axes, min(k, StrongDirections(len(powers)))))
	powers = choosePowers(s, rows, powers, strongest)
	b := newBuilder(rows, powers, strongest)
	b.grow()
	r := &Regression{Basis: b.Basis, Design: firstRows(b.columns, b.Size())}
	r.Powers, r.Coefficients = powers, rows.Threads.Product(r.Design, rows.Outputs)

	r.Residuals = linear.Plus(rows.Outputs, -1, rows.Threads.Product(r.Design.T(), r.Coefficients))
	leverages := make([]float64, n)
	for j := range r.Size() {
		for i, x := range r.Design.RawRowView(j) {
			leverages[i] += x * x
		}
	}
	for i, root := range rows.Roots {
		h := leverages[i]
		leverages[i] = h / (root * root)
		floats.Scale(1/math.Sqrt(max(leastUnexplained, 1-h)), r.Residuals.RawRowView(i))
	}
	slices.Sort(leverages)
	r.Reach, r.Scatter = leverages[n-1-n/outliers], rows.Threads.Gram(r.Residuals, rows.Count)
	r.Uncertainty = shrink(r.Coefficients, r.Scatter, rows.Rank)
	return r
}
