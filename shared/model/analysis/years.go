package analysis

import (
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/format/document"
	"github.com/demeflow/demeflow/shared/model/expression"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

// A GenerationTime is the years in a generation. It changes no simulation, and the data say nothing of it.
type GenerationTime struct {
	Years float64          // the number given, or the prior's median; 0 when unknown
	Prior *prior.Parameter // nil for a number
}

// Quantile is that of the prior, or the number.
func (g GenerationTime) Quantile(level float64) float64 {
	if g.Prior == nil {
		return g.Years
	}
	return g.Prior.Quantile(level)
}

func (a *Analysis) readGenerationTime(r *document.Reader, n *document.Node) {
	if n == nil || r.Err != nil {
		return
	}
	for _, owner := range modelKeys(a.root) {
		if units := a.root.Get(append(owner, "demography", "time_units")...); units != nil && units.Text != "generations" {
			r.Fail(n, "the demography's times are already in %s; give generation_time under demography alone", units)
		}
		if a.root.Get(append(owner, "parameters", n.Name)...) != nil {
			r.Fail(n, "a parameter has this name too; keep one of the two")
		}
	}
	joint, _ := prior.Read(r, []*document.Node{n}, nil)
	g := &a.GenerationTime
	switch {
	case r.Err != nil:
		return
	case len(joint.Free) > 0:
		g.Prior = &joint.Free[0]
		g.Years = g.Quantile(0.5)
	default:
		g.Years = joint.Fixed[0].Value
	}
	if g.Quantile(0) <= 0 || g.Quantile(1) > 1e6 {
		r.Fail(n, "the years in a generation must be above 0 and at most 1000000; write a number, or a prior such as {uniform: [2, 4]}")
	}
}

// Times names the parameters that are times: those that always equal the time of one of the model's events,
// or the span between two. So T is no time in `end_time: 4 * N * T`, and gap is one in `end_time: T + gap`.
func (m *Model) Times() []string {
	if m.graph == nil {
		return nil
	}
	names := m.Prior.Names()
	times := slices.Clone(names)
	for _, values := range m.trialDraws() {
		scenario, _ := m.scenario(values)
		events := scenario.events()
		for j, x := range m.Prior.AppendVariables(nil, values) {
			if !spans(events, x) {
				times = slices.DeleteFunc(times, func(name string) bool { return name == names[j] })
			}
		}
	}
	return times
}

// trialDraws returns a few valid draws, the same on every call, at which to see what the model does with its parameters.
func (m *Model) trialDraws() [][]float64 {
	const wanted, tries = 4, 100
	var draws [][]float64
	rng := random.New(0)
	for try := 0; try < tries && len(draws) < wanted; try++ {
		values, err := m.Prior.Sample(&rng)
		if err != nil {
			break
		}
		if _, violation := m.scenario(values); violation == nil {
			draws = append(draws, values)
		}
	}
	return draws
}

// events returns the present and the finite times at which something happens, in order.
func (s *Scenario) events() []float64 {
	times := []float64{0}
	for _, d := range s.Graph.Demes {
		times = append(times, d.StartTime, s.SampleTimes[d.Name])
		for _, e := range d.Epochs {
			times = append(times, e.EndTime)
		}
	}
	for _, m := range s.Graph.Migrations {
		times = append(times, m.StartTime, m.EndTime)
	}
	for _, p := range s.Graph.Pulses {
		times = append(times, p.Time)
	}
	slices.Sort(times)
	return slices.DeleteFunc(slices.Compact(times), func(t float64) bool { return math.IsInf(t, 1) })
}

// spans reports whether two events lie x apart.
func spans(events []float64, x float64) bool {
	for i, from := range events {
		for _, to := range events[i+1:] {
			if expression.Close(from+x, to) {
				return true
			}
		}
	}
	return false
}

// TimeUnits returns the units of the model's times, or nothing if it has no demography.
func (m *Model) TimeUnits() string {
	if m.graph == nil {
		return ""
	}
	return m.graph.TimeUnits()
}
