package composite

import (
	"cmp"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"gonum.org/v1/gonum/floats"
)

// A Maximum is the best of a model's fits to the Poisson likelihood.
type Maximum struct {
	Fit
	ends []Fit // of every start
}

const (
	// sameMaximum is the difference in deviance within which two fits count as one.
	sameMaximum = 0.2
	finalGain   = 0.002
	startsEach  = 8 // round
	screened    = 8 // draws from the prior, for each start
	// slowStart is the most that a start may take, in ordinary spectra for each parameter. The best ones are finished later.
	slowStart = 60
	// enoughAtMaximum is how many starts must agree before the most are spent.
	enoughAtMaximum = 5
)

// Starts returns how many there were, and how many of them reached the maximum.
func (m *Maximum) Starts() (all, atMaximum int) {
	best := slices.MinFunc(m.ends, byCost)
	for _, end := range m.ends {
		if end.Cost < best.Cost+sameMaximum {
			atMaximum++
		}
	}
	return len(m.ends), atMaximum
}

func byCost(a, b Fit) int { return cmp.Compare(a.Cost, b.Cost) }

// Maximise fits models to the Poisson likelihood, with the data's flaws corrected at the best of them.
// Chance has no part in the correction, so that every seed climbs the same surface.
func (p *Problem) Maximise(models []*Model, thorough bool) (maxima []*Maximum, err error) {
	for _, m := range models {
		maxima = append(maxima, &Maximum{Fit: Fit{Model: m, Cost: math.Inf(1)}})
	}
	if p.Corrected() {
		own := p.rng
		p.rng = random.New(fixedSeed, forJobs)
		for _, full := range []bool{false, true} {
			if err := p.climb(maxima, false); err != nil {
				return nil, err
			}
			if _, err := p.Settle(p.best(maxima), full); err != nil {
				return nil, err
			}
		}
		p.rng = own
	}
	if err := p.climb(maxima, thorough); err != nil || !p.Corrected() || !p.Strayed(p.best(maxima)) {
		return maxima, err
	}
	if _, err := p.Settle(p.best(maxima), true); err != nil {
		return nil, err
	}
	return maxima, p.climb(maxima, false)
}

func (p *Problem) best(maxima []*Maximum) Fit {
	return slices.MinFunc(maxima, func(a, b *Maximum) int { return byCost(a.Fit, b.Fit) }).Fit
}

// climb finds each model's maximum on the present target. It starts from any earlier one, from the prior,
// from the best so far with some parameters drawn again, and from the other models' maxima.
func (p *Problem) climb(maxima []*Maximum, thorough bool) error {
	p.Progress.Stage = "maximising the likelihood"
	whole := p.local.target
	coarse := p.coarsened(maxima)
	if coarse != nil {
		if err := p.aim(*coarse); err != nil {
			return err
		}
	}
	p.Roughen(true)
	earlier := make([][]float64, len(maxima))
	for i, m := range maxima {
		earlier[i], m.ends, m.Cost = m.Values, nil, math.Inf(1)
	}
	for round := 0; ; round++ {
		jobs := make([][]Job, len(maxima))
		for i, m := range maxima {
			jobs[i] = p.nextStarts(m, round, thorough)
			if round == 0 && earlier[i] != nil {
				jobs[i][0].Starts = [][]float64{earlier[i]}
			}
		}
		if len(slices.Concat(jobs...)) == 0 {
			break
		}
		if err := p.improve(maxima, jobs, true); err != nil {
			return err
		}
	}
	if err := p.aim(whole); err != nil {
		return err
	}
	jobs := make([][]Job, len(maxima))
	for i, m := range maxima {
		if m.Failed() {
			_, _, _ = p.plain(m.Fit) // It finds the cause.
			return p.failure(m.Model)
		}
		jobs[i] = m.distinct(coarse != nil, earlier[i])
		m.Cost = math.Inf(1)
	}
	if err := p.improve(maxima, jobs, false); err != nil {
		return err
	}
	return p.improve(maxima, p.nestedStarts(maxima), false)
}

// nextStarts returns a round's jobs for one model, or none when its maximum is sure enough.
func (p *Problem) nextStarts(m *Maximum, round int, thorough bool) []Job {
	d := len(m.Prior().Free)
	if round > 0 {
		fewest, most := 4+3*d, 40+12*d
		if all, agree := m.Starts(); !thorough && all >= d || all >= most || all >= fewest && agree >= enoughAtMaximum {
			return nil
		}
	}
	jobs, usual := make([]Job, startsEach), Cost(&p.local.Design, 2)*float64(d)
	for i := range jobs {
		jobs[i] = Job{Model: m.Model, Starts: make([][]float64, screened), Seed: p.Seed(), Gain: 0.02, Work: slowStart * usual}
		if m.Failed() {
			continue
		}
		jobs[i].Ceiling = m.Cost + 10
		if i%2 == 1 && d > 2 {
			// Many parameters seldom all start well, so these keep most of the best.
			start := slices.Clone(m.Values)
			for range 2 + d/4 {
				start[p.rng.IntN(d)] = math.NaN()
			}
			jobs[i].Starts = [][]float64{start}
		}
	}
	return jobs
}

// distinct returns jobs that finish the best fit and, after a coarse target, the next few that ended elsewhere.
func (m *Maximum) distinct(coarse bool, earlier []float64) []Job {
	const most, within = 3, 20 // deviance
	ends := slices.SortedStableFunc(slices.Values(m.ends), byCost)
	ends = slices.CompactFunc(ends, func(a, b Fit) bool { return math.Abs(a.Cost-b.Cost) < 1 })
	var jobs []Job
	for i, end := range ends {
		if i == 0 || coarse && i < most && end.Cost < ends[0].Cost+within {
			jobs = append(jobs, Job{Model: m.Model, Starts: [][]float64{end.Values}, Gain: finalGain})
		}
	}
	if coarse && earlier != nil {
		jobs[0].Starts = append(jobs[0].Starts, earlier)
	}
	return jobs
}

// nestedStarts begins each model at the maximum of any that fits better, so that none scores below one that it contains.
// A parameter that the other lacks is tried at its least, at each of the other's values, and at random.
func (p *Problem) nestedStarts(maxima []*Maximum) [][]Job {
	jobs := make([][]Job, len(maxima))
	for i, m := range maxima {
		for _, other := range maxima {
			if other == m || other.Cost > m.Cost+10 || len(other.Values) > len(m.Values) {
				continue
			}
			borrowed := m.Borrow(other.Fit)
			job := Job{Model: m.Model, Starts: slices.Repeat([][]float64{borrowed}, screened), Tries: 2, Seed: p.Seed(), Gain: finalGain}
			for _, fill := range append([]float64{0}, other.Values...) {
				start := slices.Clone(borrowed)
				for j, parameter := range m.Prior().Free {
					if math.IsNaN(start[j]) {
						start[j] = parameter.Low
						if fill > parameter.Low && fill < parameter.High {
							start[j] = fill
						}
					}
				}
				job.Starts = append(job.Starts, start)
			}
			jobs[i] = append(jobs[i], job)
		}
	}
	return jobs
}

// improve runs each model's jobs, and keeps what is better.
func (p *Problem) improve(maxima []*Maximum, jobs [][]Job, count bool) error {
	fits, err := p.Fit(slices.Concat(jobs...))
	if err != nil {
		return err
	}
	for i, m := range maxima {
		for _, f := range fits[:len(jobs[i])] {
			if f.Cost < m.Cost || m.Values == nil {
				m.Fit = f
			}
			if count {
				m.ends = append(m.ends, f)
			}
		}
		fits = fits[len(jobs[i]):]
	}
	return nil
}

// coarsened returns the target projected to fewer haplotypes, if that makes the many starts much cheaper.
func (p *Problem) coarsened(maxima []*Maximum) *target {
	budget, t := FitBudget(maxima[0].Analysis), p.local.target
	populations := len(t.Design.Sizes)
	budget.Whole, budget.Capped = 0, 5e4*float64(populations*(populations-1)*budget.Demes)/2
	// The correction is taken out of the counts, as the last maximum has it.
	counts := slices.Clone(p.Counts)
	if f := p.best(maxima); t.Correction != nil {
		_, plain, err := p.plain(f)
		expected, _ := p.Expected(f)
		if err != nil {
			return nil
		}
		floats.Mul(counts, floats.DivTo(plain, plain, expected))
	}
	d := p.projected(counts, budget)
	if d == nil {
		return nil
	}
	d.Grid.Exposure = t.Design.Exposure
	return &target{Design: *d.Grid.Design, Counts: d.Counts}
}
