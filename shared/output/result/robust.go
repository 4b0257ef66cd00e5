package result

import (
	"fmt"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// A Neighbourhood is what the neighbours of a user's model say of that model's parameters.
type Neighbourhood struct {
	Neighbours
	// Draws are of the free parameters. What their Weights leave of 1 goes to the method's own draws.
	Draws   [][]float64
	Weights []float64
	Plain   [][]float64 // draws under the user's model, from the spectrum alone
}

// An estimate depends on the model if its robust interval reaches so far from it, and so far beyond its own, as factors.
const farFromEstimate, farBeyondInterval = 1.3, 1.08

// Widen gives each parameter its robust interval, and the verdict that follows from it.
func (e *Estimate) Widen(joint *prior.Joint, n *Neighbourhood) {
	e.Neighbours = &n.Neighbours
	own := max(0, 1-linear.Sum(n.Weights))
	weights := slices.Clone(n.Weights)
	for _, w := range e.Posterior.Weights {
		weights = append(weights, own*w)
	}
	all, plain := NewSample(joint, slices.Concat(n.Draws, e.Posterior.Draws), weights), NewSample(joint, n.Plain, nil)
	for i := range e.Parameters {
		p, j := &e.Parameters[i].Value, slices.Index(all.Names, e.Parameters[i].Name)
		width := func(low, high float64) float64 { return numeric.Distance(low, high, p.Log) }
		mixed, seen := all.Margin(j), plain.Margin(j)
		p.Robust95 = &[2]float64{mixed.Quantile(0.025), mixed.Quantile(0.975)}
		if n.Probability > 0.025 { // While the model is plausible, allowing for others does not rule out any of its own values.
			p.Robust95 = &[2]float64{min(p.Robust95[0], p.Q025), max(p.Robust95[1], p.Q975)}
		}
		// The neighbours know only the spectrum. Of what that does not show, such as recombination, they give the prior.
		blind := width(seen.Quantile(0.025), seen.Quantile(0.975)) > max(wellEstimated*width(p.Prior95[0], p.Prior95[1]), 2*width(p.Q025, p.Q975))
		if blind || !numeric.Defined(p.Robust95[0]+p.Robust95[1]) {
			p.Robust95 = &[2]float64{p.Q025, p.Q975}
		}
		if p.moved() && (p.Verdict == WellEstimated || p.Verdict == PartlyInformed) {
			p.Verdict = DependsOnModel
			p.Note = fmt.Sprintf("Neighbouring models that the data allow put it anywhere from %s to %s.",
				Number(p.Robust95[0], 3), Number(p.Robust95[1], 3))
		}
	}
}

// Reach returns the robust interval if there is one, and otherwise the plain one.
func (p *Parameter) Reach() [2]float64 {
	if p.Robust95 != nil {
		return *p.Robust95
	}
	return [2]float64{p.Q025, p.Q975}
}

func (p *Parameter) moved() bool {
	low, high := p.Robust95[0], p.Robust95[1]
	if min(low, p.Q025) <= 0 {
		return high-low > 2*(p.Q975-p.Q025) || low > p.Median || high < p.Median
	}
	return low < min(p.Median/farFromEstimate, p.Q025/farBeyondInterval) || high > max(p.Median*farFromEstimate, p.Q975*farBeyondInterval)
}

// Reject takes back the good verdicts of an estimate whose model fits poorly.
func (e *Estimate) Reject(fit *Fit) {
	for i := range e.Parameters {
		if p := &e.Parameters[i].Value; fit.Poor() && slices.Contains([]Verdict{WellEstimated, PartlyInformed, DependsOnModel}, p.Verdict) {
			p.Verdict = ModelRejected
			p.Note = fmt.Sprintf("The model does not fit the data (p = %s), so its interval cannot be trusted.", Number(fit.PValue, 2))
		}
	}
}

// Lacks returns a finding for each feature that the data ask for.
func (e *Estimate) Lacks() (found []finding.Finding) {
	if e.Neighbours == nil {
		return nil
	}
	for _, f := range e.Neighbours.Features {
		found = append(found, finding.FeatureMissing.With(finding.Fields{"feature": f.Feature, "probability": f.Probability, "file": f.File}))
	}
	return found
}

// With returns a method's test of fit joined with the spectrum's, which sees what linked statistics hide. Either may be nil.
func (f *Fit) With(spectrum *Fit) *Fit {
	if f == nil || spectrum == nil {
		return f
	}
	joined := *f
	// Šidák's rule, for two tests that share some of their data.
	const tests = 1.8
	joined.PValue = -math.Expm1(tests * math.Log1p(-min(f.PValue, spectrum.PValue)))
	joined.Test = fmt.Sprintf("%s That gives p = %s. %s That gives p = %s. The fit's p-value is the smaller, allowing for two tests.",
		f.Test, Number(f.PValue, 2), spectrum.Test, Number(spectrum.PValue, 2))
	return &joined
}
