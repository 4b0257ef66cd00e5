package sequential

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/demeflow/demeflow/shared/numeric/parallel"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

// A mover makes Metropolis-Hastings moves at a point, beta, of the path from one target to the ensemble's.
type mover struct {
	*ensemble
	from     target
	beta     float64
	before   [][]float64 // the places when the moves began
	proposal *mixture
}

// move makes sweeps until a particle has had the given chance to jump to an independent draw from a mixture.
// Every third sweep is of differential evolution (ter Braak 2006), which reaches the tails that the mixture misses.
func (c *ensemble) move(from target, beta, chance float64) {
	const cycle, maxSweeps = 3, 60 // A mixture that needs more fits so badly that they would gain little.
	if c.space.Dims() == 0 {
		return
	}
	n := len(c.particles)
	m := mover{ensemble: c, from: from, beta: beta, before: c.places()}
	m.proposal = fitMixture(m.before, &c.rng)
	parallel.InChunks(n, batch, c.threads, func(first, end int) { m.proposal.weigh(c.particles[first:end]) })
	for sweep, unmoved := 0, 1.0; sweep < maxSweeps && (sweep < cycle || unmoved > 1-chance); sweep++ {
		jump, key := sweep%cycle != 1, c.rng.Uint64()
		var accepted atomic.Int64
		parallel.InChunks(n, batch, c.threads, func(first, end int) {
			accepted.Add(m.sweep(c.particles[first:end], jump, new(random.New(key, uint64(first)))))
		})
		if jump {
			unmoved *= 1 - float64(accepted.Load())/float64(n)
		}
	}
}

// sweep offers a move to each particle, and returns how many took it.
func (m mover) sweep(particles []particle, jump bool, rng *random.Stream) (accepted int64) {
	d := m.space.Dims()
	memory := make([]float64, 2*d*len(particles))
	offers, owners := make([]particle, 0, len(particles)), make([]*particle, 0, len(particles))
	for i := range particles {
		q := particle{at: memory[2*d*i:][:d], values: memory[2*d*i+d:][:d]}
		if jump {
			m.proposal.draw(q.at, rng)
		} else {
			m.stride(q.at, particles[i].at, rng)
		}
		if q.logPrior = m.space.LogPrior(q.at, m.space.Values(q.values, q.at)); !math.IsInf(q.logPrior, -1) {
			offers, owners = append(offers, q), append(owners, &particles[i])
		}
	}
	if len(offers) == 0 {
		return 0
	}
	m.proposal.weigh(offers)
	from, to := m.from.logRatios(m.space, offers), m.target.logRatios(m.space, offers)
	for i, p := range owners {
		q := offers[i]
		q.from, q.to = from[i], to[i]
		gain := q.logPrior - p.logPrior + (1-m.beta)*(q.from-p.from) + m.beta*(q.to-p.to)
		if jump {
			gain += p.proposed - q.proposed
		}
		if gain > -rng.Exp() {
			both := slices.Concat(q.at, q.values)
			q.at, q.values = both[:d:d], both[d:]
			*p = q
			accepted++
		}
	}
	return accepted
}

// stride steps from a place along the difference between two others.
func (m mover) stride(dst, at []float64, rng *random.Stream) {
	const longest, span = 1.7, 3 // ter Braak's 2.38/√2 over √d, and shorter ones down to e⁻³ of it for curved ridges
	a, b := m.before[rng.IntN(len(m.before))], m.before[rng.IntN(len(m.before))]
	length := longest * math.Exp(-span*rng.Float64()) / math.Sqrt(float64(len(at)))
	for j := range dst {
		dst[j] = at[j] + length*(a[j]-b[j])
	}
}
