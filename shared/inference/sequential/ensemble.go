package sequential

import (
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/inference/surface"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

// An ensemble is a sample from a target. Sequential Monte Carlo (Del Moral, Doucet & Jasra 2006)
// carries it from each target to the next, so that every mode keeps its weight.
type ensemble struct {
	space     *surface.Space
	threads   int
	target    target
	particles []particle
	logMass   float64 // of the target, the prior's being 1
	rng       random.Stream
}

// A particle's slices are never written once it is in an ensemble, so copies may share them.
type particle struct {
	at, values []float64
	logPrior   float64
	proposed   float64 // the log density of the mixture that proposes moves
	from, to   float64 // the log ratio of the target that the ensemble leaves, and of the one it makes for
}

// newEnsemble draws from the prior.
func newEnsemble(s *surface.Space, size, threads int, rng random.Stream) (*ensemble, error) {
	c := &ensemble{space: s, threads: threads, particles: make([]particle, size), rng: rng}
	for i := range c.particles {
		values, err := s.Prior.Sample(&c.rng)
		if err != nil {
			return nil, err
		}
		at := s.Coordinates(values)
		c.particles[i] = particle{at: at, values: values, logPrior: s.LogPrior(at, values)}
	}
	return c, nil
}

// temper returns an ensemble of a given size from another target. It takes steps along the geometric
// path between the two, each as long as leaves half of the particles effective.
func (c *ensemble) temper(t target, size int) *ensemble {
	// A step shrinks by shorter until it is safe. Midway the particles need less renewal than where they are used.
	const maxSteps, shorter, renewMidway, renewAtEnd = 200, 0.7, 0.75, 0.97
	next := &ensemble{c.space, c.threads, t, slices.Clone(c.particles), c.logMass, random.New(c.rng.Uint64())}
	for i, ratio := range t.logRatios(c.space, next.particles) {
		p := &next.particles[i]
		p.from, p.to = p.to, ratio
	}
	for beta, steps := 0.0, 1; beta < 1; steps++ {
		step := 1 - beta
		weights, logMean := next.weigh(step)
		for steps < maxSteps && numeric.EffectiveSize(weights) < float64(len(weights))/2 {
			step *= shorter
			weights, logMean = next.weigh(step)
		}
		next.logMass += logMean
		if step == 1-beta {
			beta = 1
			next.resample(weights, size)
			next.move(target{}, beta, renewAtEnd)
		} else {
			beta += step
			next.resample(weights, len(weights))
			next.move(c.target, beta, renewMidway)
		}
	}
	return next
}

// weigh returns the weights of a step, which add up to 1, and the log of the mass that it gains.
func (c *ensemble) weigh(step float64) (weights []float64, logMean float64) {
	weights = each(c.particles, func(p particle) float64 { return step * (p.to - p.from) })
	logMean = logMeanExp(weights)
	for i, w := range weights {
		weights[i] = math.Exp(w-logMean) / float64(len(weights))
	}
	return weights, logMean
}

// resample also shuffles, so that any run of particles is a sample.
func (c *ensemble) resample(weights []float64, size int) {
	picked := make([]particle, size)
	for i, index := range numeric.Resample(weights, size) {
		j := c.rng.IntN(i + 1)
		picked[i], picked[j] = picked[j], c.particles[index]
	}
	c.particles = picked
}

func (c *ensemble) places() [][]float64 { return particlePlaces(c.particles) }

func particlePlaces(particles []particle) [][]float64 {
	return each(particles, func(p particle) []float64 { return p.at })
}

func valuesOf(particles []particle) [][]float64 {
	return each(particles, func(p particle) []float64 { return p.values })
}

// information returns the target's Kullback-Leibler divergence from the prior: roughly the log of
// how many times smaller its region is.
func (c *ensemble) information() float64 {
	return linear.Sum(each(c.particles, func(p particle) float64 { return p.to }))/float64(len(c.particles)) - c.logMass
}
