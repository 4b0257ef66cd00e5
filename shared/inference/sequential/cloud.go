package sequential

import (
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/inference/surface"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

// A cloud is a sample from a target. Sequential Monte Carlo (Del Moral, Doucet & Jasra 2006)
// carries it from each target to the next, so that every mode keeps its weight.
type cloud struct {
	space     *surface.Space
	target    target
	particles []particle
	logMass   float64 // of the target, the prior's being 1
	rng       random.Stream
}

// A particle's slices are never written once it is in a cloud, so copies may share them.
type particle struct {
	at, values []float64
	logPrior   float64
	from, to   float64 // logRatio of the target that the cloud leaves, and of the one it makes for
}

// newCloud draws from the prior.
func newCloud(s *surface.Space, size int, rng random.Stream) (*cloud, error) {
	c := &cloud{space: s, particles: make([]particle, size), rng: rng}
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

// toward returns a cloud of a given size from another target. It takes steps along the geometric
// path between the two, each as long as leaves half of the particles effective.
func (c *cloud) toward(t target, size int) *cloud {
	const maxSteps = 200
	next := &cloud{c.space, t, slices.Clone(c.particles), c.logMass, random.New(c.rng.Uint64())}
	for i := range next.particles {
		p := &next.particles[i]
		p.from, p.to = p.to, t.logRatio(c.space, p.at, p.values)
	}
	for way, steps := 0.0, 1; way < 1; steps++ {
		step := 1 - way
		weights, logMean := next.weigh(step)
		for steps < maxSteps && numeric.EffectiveSize(weights) < float64(len(weights))/2 {
			step *= 0.7
			weights, logMean = next.weigh(step)
		}
		next.logMass += logMean
		if step == 1-way {
			way = 1
			next.resample(weights, size)
			next.move(target{}, way, 0.97)
		} else {
			way += step
			next.resample(weights, len(weights))
			next.move(c.target, way, 0.75)
		}
	}
	return next
}

// weigh returns the weights of a step, which add up to 1, and the log of the mass that it gains.
func (c *cloud) weigh(step float64) (weights []float64, logMean float64) {
	weights = make([]float64, len(c.particles))
	for i, p := range c.particles {
		weights[i] = step * (p.to - p.from)
	}
	logMean = logMeanExp(weights)
	for i, w := range weights {
		weights[i] = math.Exp(w-logMean) / float64(len(weights))
	}
	return weights, logMean
}

// resample also shuffles, so that any run of particles is a sample.
func (c *cloud) resample(weights []float64, size int) {
	picked := make([]particle, size)
	for i, index := range numeric.Resample(weights, size) {
		j := c.rng.IntN(i + 1)
		picked[i], picked[j] = picked[j], c.particles[index]
	}
	c.particles = picked
}

// move makes Metropolis-Hastings sweeps until a particle has had the given chance to jump to an
// independent draw from a mixture. Every third sweep is of differential evolution (ter Braak 2006),
// which reaches the tails that the mixture misses.
func (c *cloud) move(from target, way, chance float64) {
	const maxSweeps = 60
	n, d := len(c.particles), c.space.Dims()
	if d == 0 {
		return
	}
	places := c.places()
	proposal := fitMixture(places[:min(n, 500+100*d)], &c.rng)
	proposed := make([]float64, n) // the mixture's log density at each particle
	for i, at := range places {
		proposed[i] = proposal.logDensity(at)
	}
	at, values := make([]float64, d), make([]float64, d)
	for sweep, stuck := 0, 1.0; sweep < maxSweeps && (sweep < 3 || stuck > 1-chance); sweep++ {
		jump, accepted := sweep%3 != 1, 0
		for i := range c.particles {
			p := &c.particles[i]
			if jump {
				proposal.draw(at, &c.rng)
			} else {
				a, b, stride := places[c.rng.IntN(n)], places[c.rng.IntN(n)], 1.7*math.Exp(-3*c.rng.Float64())/math.Sqrt(float64(d))
				for j := range at {
					at[j] = p.at[j] + stride*(a[j]-b[j])
				}
			}
			c.space.Values(values, at)
			q := particle{logPrior: c.space.LogPrior(at, values)}
			if math.IsInf(q.logPrior, -1) {
				continue
			}
			q.from, q.to = from.logRatio(c.space, at, values), c.target.logRatio(c.space, at, values)
			density := proposal.logDensity(at)
			gain := q.logPrior - p.logPrior + (1-way)*(q.from-p.from) + way*(q.to-p.to)
			if jump {
				gain += proposed[i] - density
			}
			if gain > -c.rng.Exp() {
				both := slices.Concat(at, values)
				q.at, q.values = both[:d:d], both[d:]
				*p, proposed[i] = q, density
				accepted++
			}
		}
		if jump {
			stuck *= 1 - float64(accepted)/float64(n)
		}
	}
}

func (c *cloud) places() [][]float64 {
	places := make([][]float64, len(c.particles))
	for i, p := range c.particles {
		places[i] = p.at
	}
	return places
}

func (c *cloud) draws() [][]float64 { return valuesOf(c.particles) }

func valuesOf(particles []particle) [][]float64 {
	draws := make([][]float64, len(particles))
	for i, p := range particles {
		draws[i] = p.values
	}
	return draws
}

// information returns the target's Kullback-Leibler divergence from the prior: roughly the log of
// how many times smaller its region is.
func (c *cloud) information() float64 {
	total := 0.0
	for _, p := range c.particles {
		total += p.to
	}
	return total/float64(len(c.particles)) - c.logMass
}
