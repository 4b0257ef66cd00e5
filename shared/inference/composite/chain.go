package composite

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// A chain runs Metropolis steps on the posterior whose residuals follow the mode's tangent. Optimised draws keep too far
// from a bound or a constraint that the data press on, since the prior's normal score is steep there, and this mends them.
type chain struct {
	*drawer
	gram     *mat.Dense
	gradient []float64
	steps    *mat.Dense // its rows' products add up to the posterior's covariance, roughly
}

func (d *drawer) newChain() *chain {
	n := len(d.mode.At)
	slopes := mat.NewDense(n, d.cost.Count, slices.Concat(d.mode.Tangent.Slopes...))
	c := &chain{drawer: d, gram: linear.Product(slopes, slopes.T()), gradient: make([]float64, n)}
	prior := make([]float64, n)
	for j := range prior {
		c.gradient[j] = floats.Dot(slopes.RawRowView(j), d.mode.Residuals)
		prior[j] = 1/(d.spread(j)*d.spread(j)) + 1e-10*c.gram.At(j, j)
	}
	c.steps = mat.DenseCopyOf(linear.NewWhitener(linear.Plus(c.gram, 1, linear.Diagonal(prior))).Forward.T())
	return c
}

func (c *chain) logDensity(at, moved []float64) float64 {
	floats.SubTo(moved, at, c.mode.At)
	sum := c.logPrior(at)
	for j, x := range moved {
		sum -= x * (c.gradient[j] + floats.Dot(c.gram.RawRowView(j), moved)/2)
	}
	return sum
}

// mix moves a draw in place, a few times along each of the posterior's axes.
func (c *chain) mix(at []float64) {
	const sweeps, stride = 8, 2
	trial, moved := make([]float64, len(at)), make([]float64, len(at))
	density := c.logDensity(at, moved)
	for step := range sweeps * len(at) {
		floats.AddScaledTo(trial, at, stride*c.rng.Normal(), c.steps.RawRowView(step%len(at)))
		if tried := c.logDensity(trial, moved); math.Log(c.rng.Float64()) < tried-density {
			copy(at, trial)
			density = tried
		}
	}
}
