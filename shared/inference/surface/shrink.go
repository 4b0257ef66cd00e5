package surface

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// An Uncertainty describes the errors of a regression's coefficients, which are independent between polynomials.
type Uncertainty struct {
	axes      *mat.Dense // the directions of the outputs, strongest first
	noise     *mat.Dense // the outputs' covariance along them
	variances *mat.Dense // polynomials by directions, over that noise
}

// Strongest returns the variance of each polynomial's coefficient in the strongest direction, over its noise.
func (u Uncertainty) Strongest() []float64 { return mat.Col(nil, 0, u.variances) }

// Uncertain returns the covariance of the coefficients' errors, in a weighted sum over the polynomials.
// With each one's mean square over some places as its weight, that is the error of the fit there.
func (u Uncertainty) Uncertain(weights []float64) *mat.Dense {
	deviations := linear.RowTimes(weights, u.variances)
	for i, v := range deviations {
		deviations[i] = math.Sqrt(v)
	}
	return linear.Sandwich(u.noise, linear.Product(linear.Diagonal(deviations), u.axes.T()))
}

// shrink pulls whitened coefficients towards 0 by their evidence, so that noise in the emulator
// does not pass for information in the data.
func shrink(coefficients, scatter *mat.Dense, rank float64) Uncertainty {
	p, k := coefficients.Dims()
	values, axes := linear.Eigen(linear.Gram(coefficients, 1))
	// Noise alone gives singular values up to √p + √rank (Marchenko & Pastur 1967); 1.5 is a margin.
	edge, strong := 1.5*math.Pow(math.Sqrt(float64(p))+math.Sqrt(rank), 2), 0
	for strong < k && values[strong] > edge {
		strong++
	}
	rotated := linear.Product(coefficients, axes)
	u := Uncertainty{axes, linear.Sandwich(scatter, axes), mat.NewDense(p, k, nil)}
	u.variances.SetRow(0, linear.Repeat(1, k)) // The constant is not shrunk.
	weak := max(1, rank-float64(strong))
	for j := 1; j < p; j++ {
		row, variances := rotated.RawRowView(j), u.variances.RawRowView(j)
		for i, c := range row[:strong] {
			keep := c * c / (c*c + max(1, u.noise.At(i, i)))
			row[i] *= keep
			variances[i] = 0.5 + keep/2
		}
		// Stein's rule for what is left, with a margin of one standard deviation.
		keep := max(0, 1-(weak+math.Sqrt(2*weak))/linear.SquaredNorm(row[strong:]))
		floats.Scale(keep, row[strong:])
		floats.AddConst(keep, variances[strong:])
	}
	coefficients.Copy(linear.Product(rotated, axes.T()))
	return u
}
