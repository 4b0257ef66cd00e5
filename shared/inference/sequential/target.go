package sequential

import (
	"math"

	"github.com/demeflow/demeflow/shared/inference/surface"
)

// A target is a density to draw from: the prior, times a likelihood if it has one.
type target struct {
	likelihood *likelihood
	// wide makes it the region for a round's simulations. That is wider than the posterior, has
	// the tails of Student's t, and favours the edges of the prior.
	wide bool
}

// widening is the factor on the likelihood's variance at the centre of a wide target. The posterior's tails
// then lie among the simulations.
const widening = 2.5

// logRatios returns the log of the target's density over the prior's, at each particle.
func (t target) logRatios(s *surface.Space, particles []particle) []float64 {
	// Less the parameters, these are the degrees of freedom of the t. Ten keep its variance near the normal's.
	const leastTails, tailsPerParameter = 10, 1.5
	ratios := make([]float64, len(particles))
	if t.wide {
		ratios = each(particles, func(p particle) float64 { return s.LogEdges(p.values) })
	}
	if t.likelihood == nil {
		return ratios
	}
	tails := leastTails + tailsPerParameter*float64(s.Dims())
	t.likelihood.at(particlePlaces(particles), func(i int, n *normal) {
		deviance := n.chiSquared(t.likelihood.observed)
		if t.wide {
			deviance = tails*math.Log1p(deviance/(widening*tails)) + n.logDet/widening
		} else {
			deviance += n.logDet
		}
		ratios[i] -= deviance/2 + n.penalty
	})
	return ratios
}

// relevance returns each place's weight in the next fit: 1 in the bulk of a wide target, and falling
// in its tails, where the polynomials need not be exact.
func (t target) relevance(places [][]float64) []float64 {
	// A chi-squared on d degrees of freedom is below 8 + 3d more than 999 times in 1,000.
	const bulkBase, bulkPerParameter = 8, 3
	weights := each(places, func([]float64) float64 { return 1 })
	if l := t.likelihood; l != nil {
		bulk := widening*(bulkBase+bulkPerParameter*float64(len(l.Powers))) + float64(len(l.observed))
		l.at(places, func(i int, n *normal) {
			weights[i] = math.Exp(-n.penalty) / (1 + square(square(n.chiSquared(l.observed)/bulk)))
		})
	}
	return weights
}
