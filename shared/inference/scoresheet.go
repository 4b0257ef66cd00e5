package inference

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/inference/method"
	"github.com/demeflow/demeflow/shared/output/result"
)

// assess scores a method's answers.
func (v *Validation) assess(t *method.Test) (result.Assessment, []finding.Finding, error) {
	out := result.Assessment{Pods: len(t.Pods), Parameters: result.Named[result.Score]{}}
	var failed []*method.Pod
	for _, p := range t.Pods {
		if p.Err != nil {
			failed = append(failed, p)
			continue
		}
		out.PValues = append(out.PValues, p.PValue)
		if p.PValue <= result.PoorFit {
			out.Rejected++
		}
	}
	out.Failed = len(failed)
	if out.Failed == out.Pods {
		return out, nil, fmt.Errorf("no test data set gave a posterior: %w", failed[0].Err)
	}
	out.Rejected /= float64(len(out.PValues))
	var found []finding.Finding
	if out.Failed > 0 {
		found = append(found, finding.PodsFailed.With(finding.Fields{
			"failed": out.Failed, "pods": out.Pods, "first": failed[0].Index + 1, "error": failed[0].Err.Error(),
		}))
	}
	// Intervals must be calibrated only where the truths are draws from the analysis's prior.
	fromPrior := !v.Other && len(v.Fixed) == 0
	for m, prior := range t.Priors {
		for j, name := range prior.Names {
			score, ok := v.score(t, m, j)
			if !ok {
				continue
			}
			if len(t.Priors) > 1 {
				name = t.Study.Analysis.Models[m].Name + "." + name
			}
			out.Parameters.Add(name, score)
			if fromPrior && score.Undercovers() {
				found = append(found, finding.Undercoverage.With(finding.Fields{"parameter": name, "percent": 100 * score.Coverage}))
			}
		}
	}
	if len(t.Priors) > 1 {
		out.Confusion = confusion(t)
		out.Power = out.Confusion.Power()
	} else if len(out.Parameters) == 0 {
		found = append(found, finding.NoSharedParameter.With(nil))
	}
	return out, found, nil
}

// score gathers the trials of one column of a model's posterior.
func (v *Validation) score(t *method.Test, model, column int) (result.Score, bool) {
	name := t.Priors[model].Names[column]
	var trials []result.Trial
	for _, p := range t.Pods {
		if trial, ok := p.Trials.Get(name); ok && p.Analyst == model {
			trials = append(trials, trial)
		}
	}
	if len(trials) == 0 {
		return result.Score{}, false
	}
	swept := slices.ContainsFunc(v.Fixed, func(t Truth) bool { return t.Name == name && len(t.Values) > 1 })
	return result.NewScore(trials, t.Priors[model], column, swept), true
}

func confusion(t *method.Test) *result.Confusion {
	origins := t.Pods[0].Origin.Analysis.Names()
	origins[0] = cmp.Or(origins[0], "(truth)")
	var truth []int
	var probabilities [][]float64
	for _, p := range t.Pods {
		if p.Err == nil {
			truth = append(truth, p.Model)
			probabilities = append(probabilities, p.Probabilities)
		}
	}
	return result.NewConfusion(origins, t.Study.Analysis.Names(), truth, probabilities)
}
