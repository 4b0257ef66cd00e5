package result

import (
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

const (
	priorDraws  = 20_000
	priorStream = 0x7072696f72 // "prior"
)

// PriorSample draws from a prior after its constraints, and gives each expression the scale,
// plain or logarithmic, on which its prior is more symmetric.
func PriorSample(joint *prior.Joint, seed uint64) (*numeric.Sample, error) {
	rng := random.New(seed, priorStream)
	draws := make([][]float64, priorDraws)
	for i := range draws {
		var err error
		if draws[i], err = joint.Sample(&rng); err != nil {
			return nil, err
		}
	}
	s := NewSample(joint, draws, nil)
	for j := len(joint.Free); j < len(s.Names); j++ {
		if slices.ContainsFunc(s.Draws, func(draw []float64) bool { return draw[j] <= 0 }) {
			continue
		}
		m := s.Margin(j)
		low, middle, high := m.Quantile(0.025), m.Quantile(0.5), m.Quantile(0.975)
		s.Log[j] = math.Abs(math.Log(middle/low)/math.Log(high/low)-0.5) < math.Abs((middle-low)/(high-low)-0.5)
	}
	return s, nil
}

// NewSample adds the expressions to draws that lack them, drops draws without weight, and
// normalises the weights. Nil weights are equal.
func NewSample(joint *prior.Joint, draws [][]float64, weights []float64) *numeric.Sample {
	s := &numeric.Sample{Names: joint.Names()}
	s.Log = make([]bool, len(s.Names))
	for j, p := range joint.Free {
		s.Log[j] = p.Log
	}
	total := 0.0
	for i, draw := range draws {
		weight := 1.0
		if weights != nil {
			weight = weights[i]
		}
		if weight <= 0 {
			continue
		}
		if len(draw) < len(s.Names) {
			draw = slices.Concat(draw, joint.Derive(draw))
		}
		s.Draws, s.Weights = append(s.Draws, draw), append(s.Weights, weight)
		total += weight
	}
	for i := range s.Weights {
		s.Weights[i] /= total
	}
	return s
}

// Summarise describes a posterior and judges each parameter against draws from the prior, whose
// columns must be joint's. An expression that no draw defines is left out.
func Summarise(joint *prior.Joint, p Posterior, before *numeric.Sample) Estimate {
	s := NewSample(joint, p.Draws, p.Weights)
	s.Log, s.MarginsOnly = before.Log, p.MarginsOnly
	e := Estimate{
		Parameters: Named[Parameter]{}, MarginsOnly: p.MarginsOnly, EffectiveDraws: numeric.EffectiveSize(s.Weights),
		Table: p.Table, Rounds: p.Rounds, Likelihood: p.Likelihood, Posterior: s, Prior: before,
	}
	for j, name := range s.Names {
		summary, wide := s.Margin(j).Summary(), before.Margin(j)
		parameter := Parameter{
			Mean: summary.Mean, Median: summary.Median, Mode: summary.Mode, Q025: summary.Q025, Q975: summary.Q975, HDI95: summary.HDI95,
			Log: s.Log[j], Derived: j >= len(joint.Free), Prior95: [2]float64{wide.Quantile(0.025), wide.Quantile(0.975)},
		}
		if p.Likelihood != nil {
			parameter.Mode = joint.AppendVariables(nil, p.Maximum)[j]
		}
		if !numeric.Defined(summary.Mean + parameter.Mode + parameter.Prior95[0]) {
			continue
		}
		if !parameter.Derived && numeric.Defined(joint.Free[j].High-joint.Free[j].Low) {
			parameter.Bounds = &[2]float64{joint.Free[j].Low, joint.Free[j].High}
		}
		if p.Likelihood != nil {
			parameter.reachMaximum()
		}
		parameter.judge(p.Table != nil && (p.Table.Transform == "logtan" || p.Table.Transform == "logit"))
		e.Parameters.Add(name, parameter)
	}
	return e
}

// Derive adds a positive function of the draws as a parameter, and returns it, or nil if it does not vary.
// It changes nothing that another estimate shares.
func (e *Estimate) Derive(name string, of func(draw []float64) float64) *Parameter {
	const priorDraws = 2000 // enough for a verdict
	first := *e.Prior
	first.Draws, first.Weights = first.Draws[:min(priorDraws, len(first.Draws))], first.Weights[:min(priorDraws, len(first.Draws))]
	column := func(_ int, draw []float64) float64 { return of(draw) }
	before, after := withColumn(&first, name, true, column), withColumn(e.Posterior, name, true, column)
	s, wide := after.Margin(len(after.Names)-1).Summary(), before.Margin(len(before.Names)-1)
	if !(s.Q025 < s.Q975) {
		return nil
	}
	p := Parameter{
		Mean: s.Mean, Median: s.Median, Mode: s.Mode, Q025: s.Q025, Q975: s.Q975, HDI95: s.HDI95,
		Log: true, Derived: true, Prior95: [2]float64{wide.Quantile(0.025), wide.Quantile(0.975)},
	}
	p.judge(false)
	for _, entry := range e.Parameters {
		p.DependsOn = entry.Value.DependsOn
		// What other histories would do to it is not known, so it shares the doubts of the parameters that it comes from.
		if v := entry.Value.Verdict; (v == ModelRejected || v == DependsOnModel) && p.Verdict != HardlyInformed {
			p.Verdict, p.Note = v, "It follows from the other parameters, of which "+entry.Name+" has this verdict."
		}
	}
	e.Prior, e.Posterior = before, after
	e.Parameters = append(slices.Clip(e.Parameters), Entry[Parameter]{name, p})
	return &e.Parameters[len(e.Parameters)-1].Value
}

// withColumn returns a copy of a sample with one more column.
func withColumn(s *numeric.Sample, name string, log bool, of func(row int, draw []float64) float64) *numeric.Sample {
	out := *s
	out.Names, out.Log = append(slices.Clip(s.Names), name), append(slices.Clip(s.Log), log)
	out.Draws = make([][]float64, len(s.Draws))
	for i, draw := range s.Draws {
		out.Draws[i] = append(slices.Clip(draw), of(i, draw))
	}
	return &out
}
