package search

import (
	"cmp"
	"math"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/composite"
	"github.com/demeflow/demeflow/shared/inference/method"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
)

// Method is the search, as the catalogue lists it.
var Method = &method.Method{
	Name: analysis.SearchKey,
	Words: result.Words{
		Approach: "Bayesian model averaging",
		Estimator: "averaging over histories, each fitted to the exact expected spectrum and weighted by its evidence, " +
			"with linkage allowed for",
		Simulated: "loci", Replicates: "blocks of loci",
	},
	OwnModels: true,
	Spectrum: func(a *analysis.Analysis, data *dataset.Dataset) (*spectrum.Design, []float64, error) {
		return composite.NewDesign(a, data, composite.SearchBudget(len(data.Layout.Panel.Populations)))
	},
	Suits: func(st *study.Study) (bool, string) {
		if st.Analysis.Search == nil {
			return false, ""
		}
		return true, "The analysis has no model of its own."
	},
	Cost:     cost,
	Pilot:    composite.Pilot,
	Start:    composite.Start(run),
	TestWork: composite.ValuesOnly,
	Validate: validate,
}

func cost(st *study.Study, data method.Data) (method.Cost, error) {
	a := st.Analysis
	if a.Search == nil {
		return method.Cost{}, a.Errorf("inference.method", "a search makes its own models; write `search: {}` in place of the demography")
	}
	s, _, err := newSearch(st)
	if err = cmp.Or(a.Check(), err); err != nil {
		return method.Cost{}, err
	}
	snps := 0.0
	if data.Genotypes != nil {
		snps = float64(data.Genotypes.All.Sites())
	} else if d, err := composite.NewData(st, st.Spectrum, data); err == nil && data.Counts != nil {
		snps = d.SNPs()
	}
	// A search among few histories of a tree ends when it has tried them all, and its draws cost little.
	const eachHistory, fewDraws = 3 * overhead, 0.15
	budget, populations := budgetFor(st, snps), len(s.family.names)
	work := usualShare[populations] * budget
	if populations > 1 {
		work = min(work, s.family.count()*eachHistory+fewDraws*budget)
	}
	return composite.Forecast(st, data, work)
}

// usualShare is how much of its budget a search spends, as measured on simulated data.
var usualShare = [MostPopulations + 1]float64{1: 0.2, 1, 0.7, 0.7, 0.7, 0.7, 0.7, 0.7}

// testDiversity scales the prior that test data is drawn from, when no other analysis makes it.
const testDiversity = 2e-3

// validate scores a search by the quantities of each test data set's true history.
func validate(t *method.Test) (method.Stages, error) {
	a := t.Study.Analysis
	s, frame, err := newSearch(t.Study)
	if err != nil {
		return nil, err
	}
	s.setRanges(t.Study, testDiversity)
	before, err := s.priorSample(frame, a)
	if err != nil {
		return nil, err
	}
	t.Priors = []*numeric.Sample{before}
	sum := newSummary(s.family.names)
	data := func(script *method.Script, task method.Task, pod *method.Pod) (*composite.Data, error) {
		origin := pod.Origin.Analysis
		m, values, sudden := &composite.Model{Analysis: origin, Index: pod.Model}, pod.Values, func(int) bool { return true }
		if origin.Search != nil {
			rng := random.New(task.Seed, uint64(study.Pseudo))
			h, drawn, err := s.fromPrior(frame, a.File, &rng)
			if err == nil {
				values, err = drawn.Prior().Sample(&rng)
			}
			if err != nil {
				return nil, err
			}
			m, sudden = drawn, h.sudden
			clear(pod.Truth)
		}
		c, err := m.Scenario(values)
		if err != nil {
			return nil, err
		}
		for j, x := range sum.of(c.Graph, sudden) {
			delete(pod.Truth, sum.names[j])
			if !math.IsNaN(x) {
				pod.Truth[sum.names[j]] = x
			}
		}
		if origin.Search != nil {
			return composite.SimulatedUnder(script, task, m, values)
		}
		return composite.Simulated(script, task, pod)
	}
	return composite.Validate(run, data)(t)
}
