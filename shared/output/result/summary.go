package result

import (
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

const (
	priorDraws  = 20_000
	priorStream = 0x7072696f72 // "prior"
)

// PriorSample draws from a prior after its constraints, and gives each expression the scale,
// plain or logarithmic, on which its prior is more symmetric.
func PriorSample(joint *prior.Joint, seed uint64) (*abc.Sample, error) {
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
func NewSample(joint *prior.Joint, draws [][]float64, weights []float64) *abc.Sample {
	s := &abc.Sample{Names: joint.Names()}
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
func Summarise(joint *prior.Joint, p Posterior, before *abc.Sample) Estimate {
	s := NewSample(joint, p.Draws, p.Weights)
	s.Log, s.MarginsOnly = before.Log, p.MarginsOnly
	e := Estimate{
		Parameters: Named[Parameter]{}, MarginsOnly: p.MarginsOnly, EffectiveDraws: abc.EffectiveSize(s.Weights),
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
		if !abc.Defined(summary.Mean + parameter.Mode + parameter.Prior95[0]) {
			continue
		}
		if !parameter.Derived && abc.Defined(joint.Free[j].High-joint.Free[j].Low) {
			parameter.Bounds = &[2]float64{joint.Free[j].Low, joint.Free[j].High}
		}
		parameter.judge(p.Table != nil && (p.Table.Transform == abc.LogTangent || p.Table.Transform == abc.Logit))
		e.Parameters.Add(name, parameter)
	}
	return e
}

// Densest returns the draw at which a Gaussian kernel density of the first columns is highest, on
// their own scales. A draw lies on any ridge and obeys the constraints, where a vector of modes may not.
func Densest(s *abc.Sample, columns int) []float64 {
	const most = 2000
	rows := abc.Resample(s.Weights, min(most, 2*len(s.Draws)))
	points := make([]float64, len(rows)*columns)
	// Twice Scott's bandwidth: a peak needs more smoothing than a density does.
	bandwidth := 2 * math.Pow(min(abc.EffectiveSize(s.Weights), most), -1/float64(columns+4))
	for j := range columns {
		m := s.Margin(j)
		spread := distance(m.Quantile(0.16), m.Quantile(0.84), s.Log[j]) / 2
		if spread == 0 {
			continue
		}
		for i, row := range rows {
			points[i*columns+j] = distance(s.Draws[0][j], s.Draws[row][j], s.Log[j]) / (spread * bandwidth)
		}
	}
	density := make([]float64, len(rows))
	for a := range rows {
		for b := range a {
			squared := 0.0
			for j := range columns {
				d := points[a*columns+j] - points[b*columns+j]
				squared += d * d
			}
			kernel := math.Exp(-squared / 2)
			density[a] += kernel
			density[b] += kernel
		}
	}
	return s.Draws[rows[slices.Index(density, slices.Max(density))]][:columns]
}

// distance returns to − from on a parameter's own scale.
func distance(from, to float64, log bool) float64 {
	if log {
		return math.Log(to / from)
	}
	return to - from
}
