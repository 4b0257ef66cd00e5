package sfs

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/inference/composite"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/output/result"
)

// A model that is less probable than lost has a share of the usual effort in its draws, as it has next to no part in any answer.
const lost, lostEffort = 0.001, 0.25

func run(p *composite.Problem) (*result.Outcome, error) {
	maxima, err := p.Maximise(p.Models(), true)
	if err != nil {
		return nil, err
	}
	best, fits := 0, make([]composite.Fit, len(maxima))
	for i, m := range maxima {
		fits[i] = m.Fit
		if m.Cost < maxima[best].Cost {
			best = i
		}
	}
	if err := p.Link(maxima[best].Fit); err != nil {
		return nil, err
	}
	out := &result.Outcome{Caveats: p.Caveats()}
	locals, err := p.NearEach(fits)
	if err != nil {
		return nil, err
	}
	probabilities := []float64{1}
	if len(maxima) > 1 {
		if probabilities, err = choose(p, locals, best); err != nil {
			return nil, err
		}
		out.Choice = "Each model's likelihood, with linkage allowed for, was averaged over its prior by Laplace's approximation."
	}
	p.Progress.Stage = "intervals"
	for i, m := range maxima {
		posterior, err := describe(p, m, locals[i], probabilities[i])
		if err != nil {
			return nil, err
		}
		out.Models = append(out.Models, posterior)
	}
	out.Fit = out.Models[floats.MaxIdx(probabilities)].Fit
	if len(maxima) == 1 {
		out.Models[0].Fit = nil
	}
	return out, nil
}

func describe(p *composite.Problem, m *composite.Maximum, l *composite.Local, probability float64) (posterior result.Posterior, err error) {
	posterior = result.Posterior{Probability: probability, Maximum: m.Values, Likelihood: p.Likelihood(l), Fit: p.Goodness(l)}
	starts, agree := m.Starts()
	posterior.Likelihood.Starts, posterior.Likelihood.StartsAtMaximum = starts, agree
	if agree < 2 {
		posterior.Findings = append(posterior.Findings, finding.NotConverged.With(finding.Fields{"starts": starts}))
	}
	p.WeighAround(l)
	effort := 1.0
	if probability < lost {
		effort = lostEffort
	}
	posterior.Draws, err = p.Posterior(m, effort)
	return posterior, err
}

// choose returns the models' probabilities. They share one metric, which the best one's misfit widens.
func choose(p *composite.Problem, locals []*composite.Local, best int) ([]float64, error) {
	p.Progress.Stage = "weighing the models"
	p.Roughen(true)
	p.Weigh(slices.Concat(locals[best:], locals[:best])...)
	var fits []composite.Fit
	for _, l := range locals {
		fits = append(fits, l.Fit)
	}
	fits, _, err := p.Temper(fits)
	if err != nil {
		return nil, err
	}
	var logs []float64
	for i, f := range fits {
		logs = append(logs, f.Evidence()-math.Log(f.Allowed())+math.Log(p.Study.Analysis.Models[i].Weight))
	}
	return numeric.Softmax(logs), nil
}
