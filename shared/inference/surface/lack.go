package surface

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// LackOfFit returns the part of the residuals' covariance that exceeds the noise by more than
// chance. It looks in all directions, then more keenly in the few that the parameters move most.
func LackOfFit(noise, scatter, signal *mat.Dense, rows float64, parameters int) *mat.Dense {
	// Whitening by both treats them alike, so that their difference has no bias.
	white := linear.NewWhitener(linear.Scaled(0.5, linear.Plus(noise, 1, scatter)))
	clear := func(excess *mat.Dense) *mat.Dense {
		size, _ := excess.Dims()
		edge := 1.15 * math.Sqrt(8*float64(size)/rows) // Wigner's, with a margin
		return linear.Spectral(excess, func(v float64) float64 { return math.Sqrt(max(v, edge)*max(v, edge) - edge*edge) })
	}
	excess := white.Inside(linear.Plus(scatter, -1, noise))
	lack := clear(excess)
	k, _ := noise.Dims()
	_, axes := linear.Eigen(white.Inside(signal))
	axes = linear.Leading(axes, min(k, max(1, parameters)))
	lack = linear.Plus(lack, 1, linear.Sandwich(clear(linear.Sandwich(linear.Plus(excess, -1, lack), axes)), axes.T()))
	return white.Outside(lack)
}
