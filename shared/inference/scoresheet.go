package inference

import (
	"fmt"
	"slices"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/abc/choice"
	"github.com/demeflow/demeflow/shared/inference/abc/estimate"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/output/result"
)

// A scoresheet holds one design's test data sets, and what the method made of each.
type scoresheet struct {
	validation *Validation
	study      *study.Study
	truths     []*analysis.Analysis // by step of the sweep
	priors     []*numeric.Sample    // by model of the study
	pods       []pod
	answers    []answer
}

type answer struct {
	err           error
	pValue        float64
	probabilities []float64
	trials        result.Named[result.Trial]
}

func (s *scoresheet) origin(i int) analysis.Model {
	return s.truths[s.pods[i].step].Models[s.pods[i].model]
}

// analyst returns the model under which a data set's parameters are estimated: the only one, or the
// one with the name of the true model. It returns -1 when there is none.
func (s *scoresheet) analyst(i int) int {
	if len(s.study.Analysis.Models) == 1 {
		return 0
	}
	return slices.Index(modelNames(s.study.Analysis), s.origin(i).Name)
}

// truth returns the true values of a data set, by name.
func (s *scoresheet) truth(i int) map[string]float64 {
	p, origin := s.pods[i], s.origin(i).Prior
	truth := map[string]float64{}
	for j, x := range slices.Concat(p.values, origin.Derive(p.values)) {
		truth[origin.Names()[j]] = x
	}
	// These include what --set fixed, and the expressions that became constants with it.
	for _, constant := range origin.Fixed {
		truth[constant.Name] = constant.Value
	}
	return truth
}

// try compares a data set's posterior with its truth. Different data sets can be tried at once.
// A maximum, where the method has one, stands for the mode.
func (s *scoresheet) try(i int, posterior *numeric.Sample, maximum []float64) {
	truth, scaled := s.truth(i), *posterior
	scaled.Log = s.priors[s.analyst(i)].Log
	for j, name := range scaled.Names {
		if x, ok := truth[name]; ok {
			if trial, ok := result.NewTrial(i, x, &scaled, j); ok {
				if maximum != nil {
					trial.Mode = s.study.Analysis.Models[s.analyst(i)].Prior.AppendVariables(nil, maximum)[j]
				}
				s.answers[i].trials.Add(name, trial)
			}
		}
	}
}

// answerFromTables analyses every data set with the same tables.
func (s *scoresheet) answerFromTables(references []*reference, settings abc.Settings, threads int) error {
	a := s.study.Analysis
	var vectors [][]float64
	for _, p := range s.pods {
		vectors = append(vectors, references[0].vector(p.sums))
	}
	var tables []*abc.Table
	for m, r := range references {
		tables = append(tables, r.table())
		if err := s.estimate(m, tables[m], vectors, settings, threads); err != nil {
			return inModel(a.Models[m].Name, err)
		}
	}
	if len(tables) > 1 {
		chosen, err := choice.Choose(tables, modelWeights(a), vectors, settings, threads)
		if err != nil {
			return err
		}
		for i := range s.answers {
			s.answers[i].probabilities = chosen.Probabilities[i]
		}
	}
	for i, p := range NewFitTest(tables, modelWeights(a), threads).PValues(vectors...) {
		s.answers[i].pValue = p
	}
	return nil
}

// estimate tries the data sets that fall to one model.
func (s *scoresheet) estimate(model int, table *abc.Table, vectors [][]float64, settings abc.Settings, threads int) error {
	var own []int
	var observed [][]float64
	for i, vector := range vectors {
		if s.analyst(i) == model {
			own, observed = append(own, i), append(observed, vector)
		}
	}
	joint := s.study.Analysis.Models[model].Prior
	if len(own) == 0 || len(joint.Free) == 0 {
		return nil
	}
	estimator, err := estimate.New(table, joint, settings, threads)
	if err != nil {
		return err
	}
	return estimator.Each(observed, func(k int, p *estimate.Posterior) { s.try(own[k], p.Sample, nil) })
}

// assess scores the answers, and returns warnings too.
func (s *scoresheet) assess() (result.Assessment, []string, error) {
	out := result.Assessment{Pods: len(s.pods), Parameters: result.Named[result.Score]{}}
	var warnings []string
	for i, answer := range s.answers {
		if answer.err == nil {
			out.PValues = append(out.PValues, answer.pValue)
			continue
		}
		if out.Failed++; out.Failed == len(s.pods) {
			return out, nil, fmt.Errorf("no test data set gave a posterior: %w", answer.err)
		}
		if out.Failed == 1 {
			warnings = append(warnings, fmt.Sprintf("Some test data sets gave no posterior and are left out of the scores. The first was number %d: %v.", i+1, answer.err))
		}
	}
	for _, p := range out.PValues {
		if p <= poorFit {
			out.Rejected++
		}
	}
	out.Rejected /= float64(len(out.PValues))
	for m, model := range s.study.Analysis.Models {
		for j, name := range s.priors[m].Names {
			score, ok := s.score(m, j)
			if !ok {
				continue
			}
			if len(s.priors) > 1 {
				name = model.Name + "." + name
			}
			out.Parameters.Add(name, score)
			if s.fromPrior() && score.Undercovers() {
				warnings = append(warnings, fmt.Sprintf("The 95%% intervals of %s hold the truth only %.0f%% of the time; try more simulations, or another method.",
					name, 100*score.Coverage))
			}
		}
	}
	if len(s.priors) > 1 {
		out.Confusion, out.Power = s.confusion()
	} else if len(out.Parameters) == 0 {
		warnings = append(warnings, "No parameter of the test data has the name of one in the analysis, so only the goodness of fit is assessed.")
	}
	return out, warnings, nil
}

// fromPrior reports whether the truths are draws from the analysis's prior, the case in which intervals must be calibrated.
func (s *scoresheet) fromPrior() bool { return !s.validation.Other && len(s.validation.Fixed) == 0 }

// score gathers the trials of one column of a model's posterior.
func (s *scoresheet) score(model, column int) (result.Score, bool) {
	name := s.priors[model].Names[column]
	var trials []result.Trial
	for i, answer := range s.answers {
		if trial, ok := answer.trials.Get(name); ok && s.analyst(i) == model {
			trials = append(trials, trial)
		}
	}
	if len(trials) == 0 {
		return result.Score{}, false
	}
	swept := slices.ContainsFunc(s.validation.Fixed, func(t Truth) bool { return t.Name == name && len(t.Values) > 1 })
	return result.NewScore(trials, s.priors[model], column, swept), true
}

func (s *scoresheet) confusion() (*result.Confusion, result.Named[float64]) {
	origins := modelNames(s.truths[0])
	if origins[0] == "" {
		origins[0] = "(truth)"
	}
	var truth []int
	var probabilities [][]float64
	for i, answer := range s.answers {
		if answer.err == nil {
			truth, probabilities = append(truth, s.pods[i].model), append(probabilities, answer.probabilities)
		}
	}
	c := result.NewConfusion(origins, modelNames(s.study.Analysis), truth, probabilities)
	return c, c.Power()
}
