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
}

// A Regression is in the units of its rows' outputs.
type Regression struct {
	Basis
	Design       *mat.Dense // each polynomial's weighted value in each row
	Coefficients *mat.Dense // polynomials by outputs
	Reach        float64    // the leverage beyond which it extrapolates

	Residuals *mat.Dense // by row, scaled up for their leverage
	Scatter   *mat.Dense // their covariance
	Uncertain *mat.Dense // covariance of the coefficients' errors, summed over the polynomials
	Strongest float64    // that sum in the strongest direction, over its noise
}

// Regress chooses polynomials for the directions in which the outputs vary most, and fits all the
// outputs with them. It starts from the powers of an earlier basis.
func Regress(s *Space, rows Rows, powers []float64) *Regression {
	n, k := rows.Outputs.Dims()
	_, axes := linear.Eigen(rows.Spread)
	strongest := linear.Product(rows.Outputs, linear.Leading(axes, min(k, 2*len(powers)+1)))
	powers = choosePowers(s, rows.Places, rows.Roots, powers, strongest)
	b := newBuilder(rows.Places, rows.Roots, powers, strongest)
	b.grow()
	r := &Regression{Basis: b.Basis, Design: mat.NewDense(len(b.columns), n, slices.Concat(b.columns...))}
	r.Powers, r.Coefficients = powers, linear.Product(r.Design, rows.Outputs)

	r.Residuals = linear.Plus(rows.Outputs, -1, linear.Product(r.Design.T(), r.Coefficients))
	leverages, column := make([]float64, n), make([]float64, r.Size())
	for i, root := range rows.Roots {
		h := linear.SquaredNorm(mat.Col(column, i, r.Design))
		leverages[i] = h / (root * root)
		floats.Scale(1/math.Sqrt(max(0.1, 1-h)), r.Residuals.RawRowView(i))
	}
	slices.Sort(leverages)
	r.Reach, r.Scatter = leverages[n-1-n/200], linear.Gram(r.Residuals, rows.Count) // The farthest 0.5% do not count.
	r.Uncertain, r.Strongest = shrink(r.Coefficients, r.Scatter, rows.Rank)
	return r
}

// shrink pulls whitened coefficients towards 0 by their evidence, so that noise in the emulator
// does not pass for information in the data. It returns the covariance of their errors, summed
// over the polynomials, and that sum in the strongest direction relative to its noise.
func shrink(coefficients, scatter *mat.Dense, rank float64) (uncertain *mat.Dense, strongest float64) {
	p, k := coefficients.Dims()
	values, axes := linear.Eigen(linear.Gram(coefficients, 1))
	// Noise alone gives singular values up to √p + √rank (Marchenko & Pastur 1967); 1.5 is a margin.
	edge, strong := 1.5*math.Pow(math.Sqrt(float64(p))+math.Sqrt(rank), 2), 0
	for strong < k && values[strong] > edge {
		strong++
	}
	rotated, noise := linear.Product(coefficients, axes), linear.Sandwich(scatter, axes)
	weak := max(1, rank-float64(strong))
	variances := linear.Repeat(1, k) // the constant's
	for j := 1; j < p; j++ {
		row := rotated.RawRowView(j)
		for i, c := range row[:strong] {
			keep := c * c / (c*c + max(1, noise.At(i, i)))
			row[i] *= keep
			variances[i] += 0.5 + keep/2
		}
		// Stein's rule for what is left, with a margin of one standard deviation.
		keep := max(0, 1-(weak+math.Sqrt(2*weak))/linear.SquaredNorm(row[strong:]))
		floats.Scale(keep, row[strong:])
		floats.AddConst(keep, variances[strong:])
	}
	coefficients.Mul(rotated, axes.T())
	for i, v := range variances {
		variances[i] = math.Sqrt(v)
	}
	return linear.Sandwich(noise, linear.Product(linear.Diagonal(variances), axes.T())), variances[0] * variances[0]
}
