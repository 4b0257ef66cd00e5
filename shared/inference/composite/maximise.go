package composite

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/numeric/random"
)

// A Maximum is the best of a model's fits to the Poisson likelihood.
type Maximum struct {
	Fit
	ends    []Fit     // of every start
	earlier []float64 // the maximum before those
}

const (
	// sameMaximum is the difference in deviance within which two fits count as one.
	sameMaximum = 0.2
	// coarseError is the deviance by which a coarse target may misjudge one fit against another.
	coarseError = 20
	// betterPlace is the gain in deviance for which the correction is made again.
	betterPlace          = 4
	roughGain, finalGain = 0.02, 0.004
	// The work, in one model, after which starts beyond the fewest stop: some 3 s to place the correction, and 10 s in the end.
	scoutWork, climbWork = 1e9, 4e9
	startsEach           = 8 // round
	screened             = 8 // draws from the prior, for each start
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

// An effort is how many starts a model of d parameters gets.
type effort int

const (
	quick    effort = iota // d
	ordinary               // 4 + 3d, or as many above d as [scoutWork] allows
	full                   // 4 + 3d, and then until enough agree, up to 40 + 12d or [climbWork]
)

// Maximise fits models to the Poisson likelihood, with the data's flaws corrected at the best of them.
// Chance has no part in the correction, so that every seed climbs the same surface.
func (p *Problem) Maximise(models []*Model, thorough bool) (maxima []*Maximum, err error) {
	for _, m := range models {
		maxima = append(maxima, &Maximum{Fit: Fit{Model: m, Cost: math.Inf(1)}})
	}
	scouting, climbing := quick, quick
	if thorough {
		scouting, climbing = ordinary, full
	}
	var settled Fit
	if p.Corrected() {
		if settled, err = p.scout(maxima, scouting); err != nil {
			return nil, err
		}
	}
	if err := p.climb(maxima, climbing); err != nil {
		return nil, err
	}
	// A fit that has only slid along a ridge is no better a place for the correction, and a new one would differ by its noise.
	if best := highest(maxima); !p.Corrected() || best.Cost > settled.Cost-betterPlace || !p.Strayed(best) {
		return maxima, nil
	}
	if _, err := p.Settle(highest(maxima), true); err != nil {
		return nil, err
	}
	return maxima, p.climb(maxima, quick)
}

// scout settles the correction at the best fit that starts of the fixed seed find, and returns that fit.
func (p *Problem) scout(maxima []*Maximum, e effort) (f Fit, err error) {
	defer func(own random.Stream) { p.rng = own }(p.rng)
	p.rng = random.New(fixedSeed, forJobs)
	if _, err := p.start(maxima, quick); err != nil {
		return f, err
	}
	if f, err = p.correct(highest(maxima), roughTimes); err != nil {
		return f, err
	}
	keepOnly(maxima, f)
	coarse, err := p.start(maxima, e)
	if err != nil {
		return f, err
	}
	// A coarse target can misrank models whose misfits are alike.
	least := highest(maxima).Cost
	near := slices.DeleteFunc(slices.Clone(maxima), func(m *Maximum) bool { return m.Cost > 2*least+coarseError })
	if coarse && len(near) > 1 {
		if err := p.transfer(near, 10*roughGain); err != nil {
			return f, err
		}
	}
	f, err = p.Settle(highest(near), true)
	keepOnly(maxima, f)
	return f, err
}

// keepOnly makes a fit its model's maximum, and voids the others' costs, which belong to an earlier target.
func keepOnly(maxima []*Maximum, f Fit) {
	for _, m := range maxima {
		if m.Cost = math.Inf(1); m.Model == f.Model {
			m.Fit = f
		}
	}
}

func highest(maxima []*Maximum) Fit {
	return slices.MinFunc(maxima, func(a, b *Maximum) int { return byCost(a.Fit, b.Fit) }).Fit
}

// start fits each model roughly, and to a coarse target if that is much cheaper, which it reports. It starts from any earlier
// maximum, from the prior, from the best so far with some parameters drawn again, and from the other models' maxima.
func (p *Problem) start(maxima []*Maximum, e effort) (coarse bool, err error) {
	p.Progress.Stage = "maximising the likelihood"
	p.Roughen(true)
	whole := p.local.target
	if t := p.coarsened(maxima); t != nil {
		if coarse, err = true, p.aim(*t); err != nil {
			return false, err
		}
	}
	for _, m := range maxima {
		m.earlier, m.ends, m.Cost = m.Values, nil, math.Inf(1)
	}
	for more := true; more; {
		jobs := make([][]Job, len(maxima))
		for i, m := range maxima {
			jobs[i] = p.nextStarts(m, e)
		}
		if more = len(slices.Concat(jobs...)) > 0; !more && e != quick {
			jobs = p.nestedStarts(maxima, false)
		}
		if err := p.improve(maxima, jobs, true); err != nil {
			return false, err
		}
	}
	if err := p.aim(whole); err != nil {
		return false, err
	}
	for _, m := range maxima {
		if m.Failed() {
			_, _, _ = p.plain(m.Fit) // It finds the cause.
			return false, p.failure(m.Model)
		}
	}
	return coarse, nil
}

// climb finds each model's maximum on the present target.
func (p *Problem) climb(maxima []*Maximum, e effort) error {
	coarse, err := p.start(maxima, e)
	if err == nil && coarse {
		err = p.transfer(maxima, roughGain)
	}
	if err != nil {
		return err
	}
	p.Roughen(false)
	jobs := make([][]Job, len(maxima))
	for i, m := range maxima {
		jobs[i], m.Cost = []Job{{Model: m.Model, Starts: [][]float64{m.Values}, Gain: finalGain}}, math.Inf(1)
	}
	if err := p.improve(maxima, jobs, false); err != nil {
		return err
	}
	return p.improve(maxima, p.nestedStarts(maxima, true), false)
}

// enough reports whether a model has had the starts that an effort gives it.
func (m *Maximum) enough(e effort) bool {
	if len(m.ends) == 0 {
		return false
	}
	d, work := len(m.Prior().Free), 0.0
	for _, end := range m.ends {
		work += end.Work
	}
	all, agree := m.Starts()
	if e == full {
		return all >= 40+12*d || all >= 4+3*d && (agree >= enoughAtMaximum || work > climbWork)
	}
	return all >= 4+3*d || all >= d && (e == quick || work > scoutWork)
}

// nextStarts returns a round's jobs for one model, or none when its maximum is sure enough.
func (p *Problem) nextStarts(m *Maximum, e effort) []Job {
	if m.enough(e) {
		return nil
	}
	d := len(m.Prior().Free)
	jobs, usual := make([]Job, startsEach), Cost(&p.local.Design, 2)*float64(d)
	for i := range jobs {
		jobs[i] = Job{Model: m.Model, Starts: make([][]float64, screened), Seed: p.Seed(), Gain: roughGain, Work: slowStart * usual}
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
	if len(m.ends) == 0 && m.earlier != nil {
		jobs[0].Starts = [][]float64{m.earlier}
	}
	return jobs
}

// transfer takes to the whole target each model's best end on a coarse one, the next few that lie elsewhere, and any earlier maximum.
func (p *Problem) transfer(maxima []*Maximum, gain float64) error {
	const most = 3
	jobs := make([][]Job, len(maxima))
	for i, m := range maxima {
		ends := slices.SortedStableFunc(slices.Values(m.ends), byCost)
		ends = slices.CompactFunc(ends, func(a, b Fit) bool { return math.Abs(a.Cost-b.Cost) < 1 })
		for k, end := range ends {
			if k < most && end.Cost < ends[0].Cost+coarseError {
				jobs[i] = append(jobs[i], Job{Model: m.Model, Starts: [][]float64{end.Values}, Gain: gain})
			}
		}
		if m.earlier != nil {
			jobs[i] = append(jobs[i], Job{Model: m.Model, Starts: [][]float64{m.earlier}, Gain: gain})
		}
		m.Cost = math.Inf(1)
	}
	return p.improve(maxima, jobs, false)
}

// nestedStarts begins each model at the maximum of any that fits better, so that none scores below one that it contains.
// A parameter that the other lacks is tried at its least, at each of the other's values, and at random.
// The last such jobs follow only a start that is already nearly as good as the model's maximum.
func (p *Problem) nestedStarts(maxima []*Maximum, last bool) [][]Job {
	const near = 10 // deviance
	jobs := make([][]Job, len(maxima))
	for i, m := range maxima {
		for _, other := range maxima {
			if other == m || other.Cost > m.Cost+near || len(other.Values) > len(m.Values) || last && other.Cost >= m.Cost {
				continue
			}
			borrowed := m.Borrow(other.Fit)
			job := Job{Model: m.Model, Starts: slices.Repeat([][]float64{borrowed}, screened), Tries: 2, Seed: p.Seed()}
			job.Gain, job.Ceiling = roughGain, m.Cost+near
			if last {
				job.Gain, job.Screen = finalGain, true
			}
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
	t := p.local.target
	// The correction is taken out of the counts, as the last maximum has it.
	counts := slices.Clone(p.Counts)
	if f := highest(maxima); t.Correction != nil {
		_, plain, err := p.plain(f)
		expected, _ := p.Expected(f)
		if err != nil {
			return nil
		}
		floats.Mul(counts, floats.DivTo(plain, plain, expected))
	}
	d := p.projected(counts, coarseBudget(maxima[0].Analysis, &t.Design))
	if d == nil {
		return nil
	}
	d.Grid.Exposure = t.Design.Exposure
	return &target{Design: *d.Grid.Design, Counts: d.Counts, Rough: true}
}
