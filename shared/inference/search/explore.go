package search

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/inference/composite"
	"github.com/demeflow/demeflow/shared/numeric/parallel"
)

// A candidate is one of a family of models: a history, or a user's model with some features added.
type candidate interface {
	key() string // equal for equal candidates
	// outline is equal for candidates with one tree and the same pairs of demes in contact, whose splits are about as old.
	outline() string
	logPrior() float64
	write(*writer)
	// cost is roughly how many times its spectrum costs that of constant sizes with migration, for so many haplotypes in a table.
	cost(haplotypes int) float64
	// moves returns its neighbours, given the values that it was fitted at.
	moves(known settings) []move
}

// A move leads to a neighbour.
type move struct {
	name string // the same wherever the move is made from
	to   candidate
	// guesses returns the starts: the values that differ from the known ones. Few moves are made, so they wait until then.
	guesses func() []settings
}

// fixed returns guesses that are made already.
func fixed(guesses ...settings) func() []settings { return func() []settings { return guesses } }

// A weighed candidate has been fitted under the present metric.
type weighed struct {
	candidate
	composite.Fit
	keys  map[string]string // of its parameters, by name
	known settings
	score float64 // the log of its posterior probability, but for a constant
	tries int
	next  []option // nil until they are needed
}

// An explorer finds the probable candidates, best first.
type explorer struct {
	*composite.Problem
	frame      *frame
	all        []*weighed // best first
	byKey      map[string]*weighed
	gains      map[string]gain // what each move gained in evidence, when last made
	fitted     int
	budget     float64             // of work, for all that the explorer does
	usual      float64             // work of one spectrum with migration
	haplotypes int                 // in the largest table
	visible    func(best *weighed) // shows progress
}

const (
	// window is how far below the best a score may be expected to lie, for the candidate to be worth its fit.
	// It is wide, since gene flow has many forms, each improbable alone.
	window = 8.0
	// hope is the gain in evidence that a move is granted until it has been made.
	hope = 5.0
	// parents is how many of the best candidates have their neighbours tried.
	parents = 100
	// kept is how many are fitted again when the metric changes.
	kept          = 24
	fitGain       = 0.05
	fewestSpectra = 1000
	// overhead is the [exact.Solver.Work] that writing, sending and reading a model is worth.
	overhead = 1e6
)

func newExplorer(p *composite.Problem, f *frame, budget float64) *explorer {
	p.Roughen(true)
	return &explorer{
		Problem: p, frame: f, budget: budget, usual: composite.Cost(p.Grid.Design, 2),
		haplotypes: p.Grid.Tables[len(p.Grid.Tables)-1].Haplotypes(), byKey: map[string]*weighed{}, gains: map[string]gain{},
	}
}

// jobs writes the candidates that some proposals lead to. Reading a model back takes as long as a short fit, so they are shared out.
func (e *explorer) jobs(proposals []proposal) ([]composite.Job, []map[string]string, error) {
	jobs, keys, errs := make([]composite.Job, len(proposals)), make([]map[string]string, len(proposals)), make([]error, len(proposals))
	parallel.For(len(proposals), 1, e.Threads, func(i int) {
		jobs[i], keys[i], errs[i] = e.job(proposals[i].to, proposals[i].from.known, proposals[i].guesses())
	})
	for i := range jobs {
		jobs[i].Seed = uint64(e.fitted)
		e.fitted++
		e.Work += overhead
	}
	return jobs, keys, cmp.Or(errs...)
}

// job writes a candidate, with a start for each guess.
func (e *explorer) job(c candidate, known settings, guesses []settings) (composite.Job, map[string]string, error) {
	if len(guesses) == 0 {
		guesses = []settings{nil}
	}
	job := composite.Job{Alike: true, Gain: fitGain, Work: e.budget / 30}
	var keys map[string]string
	for _, guess := range guesses {
		w := e.frame.newWriter(known, guess)
		c.write(w)
		if job.Model == nil {
			var err error
			if job.Model, err = composite.NewModel(e.Study.Analysis.File, w.text()); err != nil {
				return job, nil, fmt.Errorf("a model that the search wrote: %w", err)
			}
			keys = w.keys
		}
		job.Starts = append(job.Starts, w.start(job.Model))
	}
	return job, keys, nil
}

// record keeps a fit, unless the candidate has a better one.
func (e *explorer) record(c candidate, keys map[string]string, f composite.Fit) *weighed {
	w := &weighed{candidate: c, Fit: f, keys: keys, score: f.Evidence() + c.logPrior(), tries: 1}
	w.known = e.frame.read(f, keys)
	old := e.byKey[c.key()]
	switch {
	case old == nil:
		e.byKey[c.key()] = w
		e.all = append(e.all, w)
		return w
	case w.Cost < old.Cost:
		w.tries += old.tries
		*old = *w
	default:
		old.tries++
	}
	return old
}

func (e *explorer) sort() {
	slices.SortStableFunc(e.all, func(a, b *weighed) int { return cmp.Compare(b.score, a.score) })
}

// begin fits a first candidate under the present target, and forgets all others.
func (e *explorer) begin(c candidate, known settings, guesses []settings) (*weighed, error) {
	jobs, keys, err := e.jobs([]proposal{{option: &option{move: move{to: c, guesses: fixed(guesses...)}}, from: &weighed{known: known}}})
	if err != nil {
		return nil, err
	}
	jobs[0].Alike, jobs[0].Tries = false, 2
	fits, err := e.Fit(jobs)
	if err != nil {
		return nil, err
	}
	if fits[0].Failed() {
		_, err := e.Expected(fits[0]) // It finds the cause.
		return nil, cmp.Or(err, e.Study.Analysis.Errorf("", "no expected spectrum was found for the first model; narrow its priors"))
	}
	e.all, e.byKey = nil, map[string]*weighed{}
	return e.record(c, keys[0], fits[0]), nil
}

// refit weighs the best candidates again after the target has changed, and forgets the others.
func (e *explorer) refit(most int) error {
	best := e.all[:min(most, len(e.all))]
	best = slices.DeleteFunc(slices.Clone(best), func(w *weighed) bool { return w.Failed() })
	var fits []composite.Fit
	for _, w := range best {
		fits = append(fits, w.Fit)
	}
	fits, err := e.Refit(fits, fitGain)
	e.all, e.byKey = nil, map[string]*weighed{}
	for i, f := range fits {
		f.Work = max(f.Work, best[i].Work) // A draw costs more like a whole fit than like this one.
		e.record(best[i].candidate, best[i].keys, f)
	}
	e.sort()
	if err == nil && (len(e.all) == 0 || e.all[0].Failed()) {
		err = e.Study.Analysis.Errorf("", "no expected spectrum was found near the best model; narrow its priors")
	}
	return err
}

// within returns how many candidates score within a margin of the best.
func (e *explorer) within(margin float64) int {
	n := 0
	for n < len(e.all) && e.all[n].score >= e.all[0].score-margin {
		n++
	}
	return n
}

// explore makes moves, at least so many in a round, until none is promising or the problem's work has reached a limit.
func (e *explorer) explore(each int, limit float64) (complete bool, err error) {
	for e.Work < limit {
		if e.visible != nil {
			e.visible(e.all[0])
		}
		proposals := e.propose(each)
		if len(proposals) == 0 {
			return true, nil
		}
		jobs, keys, err := e.jobs(proposals)
		if err != nil {
			return false, err
		}
		for i, p := range proposals {
			// Beyond this cost it could not come near the best, even with a few parameters fewer.
			jobs[i].Ceiling = max(1, 2*(p.logPrior-p.from.Volume-e.all[0].score+window+4))
		}
		fits, err := e.Fit(jobs)
		if err != nil {
			return false, err
		}
		for i, p := range proposals {
			before := p.from.Evidence()
			e.gains[p.name] = gain{max(e.record(p.to, keys[i], fits[i]).Evidence()-before, -1e9), p.from.Distance}
		}
		e.sort()
	}
	return false, nil
}

// settle takes the correction, the covariance and the metric from the best candidates, and weighs them again.
func (e *explorer) settle(full bool) error {
	best, err := e.Settle(e.all[0].Fit, full)
	if err != nil {
		return err
	}
	e.all[0].Fit = best
	if err := e.Link(best); err != nil {
		return err
	}
	var locals []*composite.Local
	for i, w := range e.all[:min(3, e.within(window))] {
		l, err := e.Near(w.Fit, i == 0)
		if err != nil {
			return err
		}
		locals = append(locals, l)
	}
	e.Weigh(locals...)
	return e.refit(min(kept, e.within(2*window)))
}

// temper widens the metric by the best candidates' misfit, and weighs again those that this brings into reach.
func (e *explorer) temper() (discrepancy float64, err error) {
	discrepancy = math.Inf(1)
	for _, w := range e.all[:min(5, e.within(window))] {
		own, err := e.Discrepancy(w.Fit)
		if err != nil {
			return 0, err
		}
		discrepancy = min(discrepancy, own)
	}
	if discrepancy < 1.1 {
		return 1, nil
	}
	e.Widen(discrepancy)
	for _, w := range e.all {
		w.score = -w.Cost/(2*discrepancy) - w.Volume + float64(len(w.Values))*math.Log(discrepancy)/2 + w.logPrior()
	}
	for name, g := range e.gains {
		e.gains[name] = gain{max(g.evidence/discrepancy, min(g.evidence, -2)/math.Sqrt(discrepancy)), g.distance / discrepancy}
	}
	e.sort()
	return discrepancy, e.refit(min(2*kept, e.within(window)))
}
