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

// drawWork is what one model's draws may take, about a second, before their number falls below a thousand.
const drawWork = 5e8

func run(p *composite.Problem) (*result.Outcome, error) {
	maxima, err := p.Maximise(p.Models(), true)
	if err != nil {
		return nil, err
	}
	best := 0
	for i, m := range maxima {
		if m.Cost < maxima[best].Cost {
			best = i
		}
	}
	if err := p.Link(maxima[best].Fit); err != nil {
		return nil, err
	}
	p.Progress.Stage = "intervals"
	out := &result.Outcome{Caveats: p.Caveats()}
	locals := make([]*composite.Local, len(maxima))
	for i, m := range maxima {
		p.Roughen(false)
		if locals[i], err = p.Near(m.Fit, true); err != nil {
			return nil, err
		}
		posterior, err := describe(p, m, locals[i])
		if err != nil {
			return nil, err
		}
		out.Models = append(out.Models, posterior)
	}
	if len(maxima) == 1 {
		out.Fit, out.Models[0].Fit = out.Models[0].Fit, nil
		return out, nil
	}
	probabilities, err := choose(p, locals, best)
	if err != nil {
		return nil, err
	}
	for i, probability := range probabilities {
		out.Models[i].Probability = probability
	}
	out.Fit = out.Models[floats.MaxIdx(probabilities)].Fit
	out.Choice = "Each model's likelihood, with linkage allowed for, was averaged over its prior by Laplace's approximation."
	return out, nil
}

func describe(p *composite.Problem, m *composite.Maximum, l *composite.Local) (posterior result.Posterior, err error) {
	posterior = result.Posterior{Probability: 1, Maximum: m.Values, Likelihood: p.Likelihood(l), Fit: p.Goodness(l)}
	starts, agree := m.Starts()
	posterior.Likelihood.Starts, posterior.Likelihood.StartsAtMaximum = starts, agree
	if agree < 2 {
		posterior.Findings = append(posterior.Findings, finding.NotConverged.With(finding.Fields{"starts": starts}))
	}
	p.WeighAround(l)
	posterior.Draws, err = p.Posterior(m.Fit, drawWork)
	return posterior, err
}

// choose returns the models' probabilities. They share one metric, which the best one's misfit widens.
func choose(p *composite.Problem, locals []*composite.Local, best int) ([]float64, error) {
	p.Progress.Stage = "weighing the models"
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
