// Package composite fits models to a joint frequency spectrum, for every method that does. It joins the exact
// expected spectrum to a simulated correction for the flaws that are not linear, and to a covariance that allows
// for linkage. docs/methods/sfs.md has the details.
//
// A [Problem] lives in the estimator, and orders fits, draws and simulations from the simulators.
package composite

import (
	"github.com/vmihailenco/msgpack/v5"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/method"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

// fixedSeed stands in for the run's wherever chance would otherwise change the likelihood itself.
const fixedSeed = 0x736673

// The uses of randomness.
const (
	forBlocks = iota
	forStarts
	forDraws
	forJobs
)

// A Problem is one data set, and what has been learnt about how to compare models with it.
type Problem struct {
	*method.Script
	*Data
	Study *study.Study
	// Threads is how many the estimator may use between stages, while the simulators wait.
	Threads int
	// Work adds up the [exact.Solver.Work] of the fits and draws so far.
	Work float64
	// DrawWork, if above 0, is about the most that one draw may take.
	DrawWork float64
	// VariesSizes says that models with a size_cv will be fitted, though the analysis has none.
	VariesSizes bool
	// ScaleError is the task's.
	ScaleError float64

	local   evaluator // it holds the target
	payload []byte    // the target's, once it is needed
	rng     random.Stream
	linkage linkage
	// simulated is the plain spectrum of the fit that the correction was made at.
	simulated []float64
	streams   int // of simulations, so far
}

// NewProblem starts with the plain Poisson likelihood.
func NewProblem(script *method.Script, t method.Task, data *Data) (*Problem, error) {
	p := &Problem{Script: script, Data: data, Study: t.Study, Threads: t.Threads, rng: random.New(t.Seed, fixedSeed, forJobs)}
	p.local = evaluator{study: t.Study, patient: true}
	p.linkage.rows = data.deviations
	design := *data.Grid.Design
	design.Exposure *= data.share
	return p, p.aim(target{Design: design, Counts: data.Counts})
}

func (p *Problem) aim(t target) error {
	p.payload = nil
	return p.local.aim(t)
}

// Unweigh returns to the Poisson likelihood of the data.
func (p *Problem) Unweigh() {
	p.payload, p.local.Metric, p.local.Counts = nil, nil, p.Counts
}

// Roughen trades the spectra's last digits for speed, or takes them back.
func (p *Problem) Roughen(rough bool) { p.payload, p.local.Rough = nil, rough }

// Seed returns the next job's.
func (p *Problem) Seed() uint64 { return p.rng.Uint64() }

// Models returns the analysis's own.
func (p *Problem) Models() []*Model {
	var models []*Model
	for i := range p.Study.Analysis.Models {
		models = append(models, &Model{Analysis: p.Study.Analysis, Index: i})
	}
	return models
}

// order has tasks done, and returns their terms.
func (p *Problem) order(work *study.Work, tasks []task, terms, loci int) (rows [][]float64, err error) {
	if len(tasks) == 0 {
		return nil, nil
	}
	if p.payload == nil {
		if p.payload, err = msgpack.Marshal(&p.local.target); err != nil {
			return nil, err
		}
	}
	o := study.Order{Work: work, Purpose: study.Genealogies, Count: len(tasks), Payload: p.payload, Terms: terms, Sampled: loci}
	if o.Values, err = pack(tasks); err != nil {
		return nil, err
	}
	p.Progress.FitSeconds = p.Work * secondsEach
	done, err := p.Do(o)
	if err != nil {
		return nil, err
	}
	for _, row := range done[0] {
		rows = append(rows, row.Sums.Terms)
	}
	return rows, nil
}
