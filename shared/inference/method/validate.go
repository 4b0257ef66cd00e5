package method

import (
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// A Test is the pseudo-observed data sets of one design. The method fills in each one's answer.
type Test struct {
	Task
	Pods []*Pod
	// Priors are samples of each model's prior, against which estimates are scored. A method with its own
	// models replaces them by one of its own, and sets each data set's Truth under the same names.
	Priors []*numeric.Sample
}

// A Pod is a pseudo-observed data set.
type Pod struct {
	Index int
	// Origin is the study that made it, under this model at these values. An order whose Purpose is
	// [study.Pseudo] gives OriginIndex as its Study.
	Origin             *study.Study
	OriginIndex, Model int
	Step, Draw         int // the Round of the order that made it, and its index there
	Values             []float64
	Truth              map[string]float64 // by the names of parameters
	Sums               sumstat.Sums       // from the method's TestWork
	// Analyst is the model under which its parameters are estimated: the only one, or the one with the true
	// model's name. It is -1 when there is none.
	Analyst int

	// The answer.
	Done          bool
	Err           error
	PValue        float64
	Probabilities []float64
	Trials        result.Named[result.Trial]
}

// Genotypes simulates the data set again.
func (p *Pod) Genotypes() (*genotype.Block, error) {
	o, simulator := study.Order{Purpose: study.Pseudo, Round: p.Step, Model: p.Model}, p.Origin.NewSimulator()
	if err := simulator.Prepare(o, p.Draw, p.Values); err != nil {
		return nil, err
	}
	var all, block genotype.Block
	var locus genotype.Locus
	all.Reset(p.Origin.Layout.Panel.Words())
	for b := range p.Origin.Blocks(o) {
		if err := simulator.Block(&block, b); err != nil {
			return nil, err
		}
		for i := range block.Loci() {
			block.View(&locus, i)
			all.Append(&locus)
		}
	}
	return &all, nil
}

// Try compares a data set's posterior with its truth. Different data sets can be tried at once.
// A maximum, where the method has one, has a value for each column and stands for the mode.
func (t *Test) Try(p *Pod, posterior *numeric.Sample, maximum []float64) {
	scaled := *posterior
	scaled.Log = t.Priors[p.Analyst].Log
	for j, name := range scaled.Names {
		truth, known := p.Truth[name]
		if !known {
			continue
		}
		if trial, ok := result.NewTrial(p.Index, truth, &scaled, j); ok {
			if maximum != nil {
				trial.Mode = maximum[j]
			}
			p.Trials.Add(name, trial)
		}
	}
}

const (
	// Abreast is how many data sets' runs share a stage, so that a cluster has work while one of them plans.
	Abreast = 8
	// roundsEach sets the random streams of one data set's run apart from the next one's.
	roundsEach = 1000
)

// OneByOne returns the Validate of a method that analyses each data set by a run of its own, with its own seed.
// A run that fails is counted, and ends no other.
func OneByOne(start func(Task, *Pod) (Run, error)) func(*Test) (Stages, error) {
	return func(t *Test) (Stages, error) {
		rounds := &Rounds[*podRun]{Limit: Abreast}
		for _, p := range t.Pods {
			rounds.All = append(rounds.All, &podRun{test: t, pod: p, start: start})
		}
		return rounds, nil
	}
}

type podRun struct {
	Run   // nil before its first stage and after its last
	test  *Test
	pod   *Pod
	start func(Task, *Pod) (Run, error)
}

func (r *podRun) Next() ([]study.Order, error) {
	orders, err := r.advance()
	if err != nil || len(orders) == 0 {
		r.pod.Done, r.pod.Err = true, err
		r.Run = nil
		return nil, nil //nolint:nilerr // The error is the data set's answer.
	}
	for i := range orders {
		orders[i].Round += roundsEach * (r.pod.Index + 1)
	}
	return orders, nil
}

func (r *podRun) advance() (orders []study.Order, err error) {
	t, p := r.test, r.pod
	if r.Run == nil {
		task := t.Task
		seeds := random.New(t.Seed, uint64(study.Pseudo), uint64(p.Index))
		task.Seed = seeds.Uint64()
		if r.Run, err = r.start(task, p); err != nil {
			return nil, err
		}
	}
	if orders, err = r.Run.Next(); err != nil || len(orders) > 0 {
		return orders, err
	}
	out, err := r.Outcome()
	if err != nil {
		return nil, err
	}
	p.PValue = out.Fit.PValue
	for _, m := range out.Models {
		p.Probabilities = append(p.Probabilities, m.Probability)
	}
	switch {
	case out.Estimate != nil:
		t.Try(p, out.Estimate.Posterior, nil)
	case p.Analyst >= 0:
		m, joint := out.Models[p.Analyst], t.Study.Analysis.Models[p.Analyst].Prior
		if m.Maximum != nil {
			m.Maximum = joint.AppendVariables(nil, m.Maximum)
		}
		t.Try(p, result.NewSample(joint, m.Draws, m.Weights), m.Maximum)
	}
	return nil, nil
}
