package sequential

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/parallel"
)

// A trend is how one direction's variance changes over the region, from an average of 1.
type trend struct {
	direction    int
	coefficients []float64 // by polynomial
	floor        float64
}

// fitTrends models the variance of the projected terms as linear in their means, as that of a count
// is. One covariance for a whole region would rule out the places where a rare event becomes common.
//
// Noise holds each training pair's half difference, projected and scaled to the observed data.
// Drivers holds, as columns of coefficients, the leading projected means, standardised. The trends
// are along the returned axes, in which the variance changes most (Cook & Weisberg 1991).
func fitTrends(e *emulator, noise, drivers *mat.Dense) (axes *mat.Dense, trends []trend) {
	n, directions := noise.Dims()
	values := mat.DenseCopyOf(e.threads.Product(e.design, drivers).T())
	count, _ := values.Dims()
	changes := make([]*mat.Dense, count)
	packed := linear.Pack(noise)
	parallel.For(count, 1, int(e.threads), func(j int) {
		floats.Mul(values.RawRowView(j), e.shares)
		changes[j] = linear.Gram(packed.Weighted(new(linear.Packed), values.RawRowView(j)).After(nil, noise.T()), 1)
	})
	change := mat.NewDense(directions, directions, nil)
	for _, c := range changes {
		change.Add(change, c)
	}
	_, axes = linear.Eigen(change)
	rotated, parts := e.threads.Product(axes.T(), noise.T()), make([]float64, n)
	for direction := range directions {
		squares := rotated.RawRowView(direction)
		floats.Mul(squares, squares)
		average := floats.Dot(squares, e.shares)
		floats.AddConst(-average, squares)
		slopes, chance := make([]float64, count), 0.0
		for j := range slopes {
			slopes[j] = linear.Sum(floats.MulTo(parts, squares, values.RawRowView(j)))
			chance += linear.SquaredNorm(parts)
		}
		// Stein's rule, with a margin for having chosen the axes.
		if keep := 1 - 2*chance/linear.SquaredNorm(slopes); keep > 0 {
			floats.Scale(keep, slopes)
			coefficients := linear.Product(drivers, mat.NewDense(count, 1, slopes)).RawMatrix().Data
			// A normal density with a small variance would make a rare event impossible, hence the floor.
			trends = append(trends, trend{direction, coefficients, 1 - math.Min(1, average)/2})
		}
	}
	return axes, trends
}
