package composite

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

// Sequential Monte Carlo (Del Moral et al. 2006) takes particles from the prior to the posterior through rising powers of
// the likelihood. It needs no shape of the posterior, but tens of thousands of spectra.

// An smcJob asks for one independent population of particles.
type smcJob struct {
	Seed uint64  `msgpack:"seed"`
	Work float64 `msgpack:"work"` // beyond which it gives up
}

const (
	smcJobs, particlesEach = 4, 125
	// The particles are taken so many times, with the moves of one stage between them.
	smcTakes = 2
	// Before the values come the work, and 1 if the job finished.
	smcTerms = 2
	// keptShare is the share of their effective number that the particles keep in each stage.
	keptShare = 0.5
)

func smcTermsFor(parameters int) int { return smcTerms + smcTakes*particlesEach*parameters }

// sweepsFor is how often each particle is offered a move in each stage.
func sweepsFor(parameters int) int { return 4 + parameters }

// smcSpectra is about how many spectra all the jobs take. Their stages follow the log of how far the data narrow the prior.
func smcSpectra(parameters int, narrowing float64) float64 {
	const fewestStages, narrowingEach = 3, 1.2
	return (smcTakes + fewestStages + narrowing/narrowingEach) * float64(smcJobs*particlesEach*sweepsFor(parameters))
}

type particle struct {
	at         []float64
	chiSquared float64 // infinite without a spectrum
}

type smc struct {
	*coordinates
	distances func(places [][]float64) []float64
	rng       random.Stream
	particles []particle
	power     float64 // of the likelihood
}

func (e *evaluator) sample(m *Model, job *smcJob, terms []float64) error {
	s := &smc{coordinates: newCoordinates(m.Prior()), rng: random.New(job.Seed, forDraws)}
	s.distances = e.distances(m, s.coordinates)
	places := make([][]float64, particlesEach)
	for i := range places {
		values, err := s.Sample(&s.rng)
		if err != nil {
			return err
		}
		places[i] = s.place(values)
	}
	for i, chiSquared := range s.distances(places) {
		s.particles = append(s.particles, particle{places[i], chiSquared})
	}
	values := terms[smcTerms:smcTerms]
	for taken := 0; taken < smcTakes; {
		if terms[0] = e.solver.Work; terms[0] > job.Work {
			return nil
		}
		if s.power < 1 {
			if !s.advance() {
				return nil
			}
		} else {
			taken++
		}
		for range sweepsFor(len(s.Free)) {
			s.sweep()
		}
		for _, p := range s.particles[:min(taken, 1)*particlesEach] {
			values = append(values, s.values(p.at)...)
		}
	}
	terms[0], terms[1] = e.solver.Work, 1
	return nil
}

// distances returns the function that gives the metric's chi-squared at some places.
func (e *evaluator) distances(m *Model, c *coordinates) func([][]float64) []float64 {
	const together = 4 // as the solver takes them; more would all take the steps of the steepest
	residuals, rows := e.cost(m, c).Residuals, e.rows(together)
	return func(places [][]float64) (all []float64) {
		for some := range slices.Chunk(places, together) {
			residuals(rows[:len(some)], some)
			for _, row := range rows[:len(some)] {
				chiSquared := linear.SquaredNorm(row)
				if math.IsNaN(chiSquared) {
					chiSquared = math.Inf(1)
				}
				all = append(all, chiSquared)
			}
		}
		return all
	}
}

// advance raises the power as far as the particles can bear, and resamples them. It reports false if too few have a spectrum.
func (s *smc) advance() bool {
	const shorter = 0.85
	weights, alive := make([]float64, len(s.particles)), 0.0
	for _, p := range s.particles {
		alive += oneIf(!math.IsInf(p.chiSquared, 1))
	}
	if alive < keptShare*particlesEach {
		return false
	}
	for step := 1 - s.power; ; step *= shorter {
		for i, p := range s.particles {
			weights[i] = -step * p.chiSquared / 2
		}
		if numeric.EffectiveSize(numeric.Softmax(weights)) >= keptShare*alive {
			s.power += step
			break
		}
	}
	floats.CumSum(weights, weights)
	before, offset := slices.Clone(s.particles), s.rng.Float64()
	for i := range s.particles {
		chosen, _ := slices.BinarySearch(weights, (float64(i+1)-offset)/particlesEach*weights[len(weights)-1])
		s.particles[i] = before[chosen]
	}
	return true
}

// sweep offers each particle one Metropolis step.
func (s *smc) sweep() {
	var owners []int
	var places [][]float64
	var spare []float64 // of chi-squared, which each move may lose and still be taken
	for i, p := range s.particles {
		at, logRatio := s.propose(p.at)
		if logRatio > math.Inf(-1) && s.Allows(s.values(at)) {
			owners, places = append(owners, i), append(places, at)
			spare = append(spare, 2*(logRatio-math.Log(s.rng.Float64()))/s.power)
		}
	}
	for k, chiSquared := range s.distances(places) {
		if p := &s.particles[owners[k]]; chiSquared < p.chiSquared+spare[k] {
			*p = particle{places[k], chiSquared}
		}
	}
}

// strides are shares of the difference between two particles. A whole one leaps between modes, and a short one follows a curved ridge.
var strides = [...]float64{1, 0.7, 0.25, 0.08}

// propose returns a move, and the log of its Metropolis–Hastings ratio without the likelihood. It draws one parameter from
// its prior, which crosses a plateau; or follows the difference between two particles (ter Braak 2006), in all parameters or some.
func (s *smc) propose(from []float64) (at []float64, logRatio float64) {
	const fromPrior, inAll, shareOfSome = 0.25, 0.5, 0.4
	at, kind := slices.Clone(from), s.rng.Float64()
	if kind < fromPrior {
		j := s.rng.IntN(len(at))
		at[j] = s.placeOne(j, s.Free[j].Quantile(s.rng.Float64()))
		return at, 0
	}
	a, b := s.particles[s.rng.IntN(particlesEach)].at, s.particles[s.rng.IntN(particlesEach)].at
	stride := strides[s.rng.IntN(len(strides))]
	for j := range at {
		if kind < fromPrior+inAll || s.rng.Float64() < shareOfSome {
			at[j] += stride * (a[j] - b[j])
		}
	}
	return at, s.logPrior(at) - s.logPrior(from)
}

// sampled returns draws by sequential Monte Carlo, or nil if that would take more than some work.
func (p *Problem) sampled(m *Model, work float64) (draws [][]float64, err error) {
	tasks, free := make([]task, smcJobs), len(m.Prior().Free)
	for i := range tasks {
		tasks[i] = newTask(m)
		tasks[i].SMC = &smcJob{p.Seed(), work / smcJobs}
	}
	rows, err := p.order(Draws, tasks, smcTermsFor(free), 0)
	finished := 0.0
	for _, row := range rows {
		p.Work, finished = p.Work+row[0], finished+row[1]
		draws = slices.AppendSeq(draws, slices.Chunk(row[smcTerms:], free))
	}
	if finished < smcJobs {
		return nil, err
	}
	return draws, nil
}
