package analysis

import (
	"fmt"

	"github.com/demeflow/demeflow/shared/model/expression"
)

// Scenario evaluates a model at one draw. An error is the user's, and gives the values.
func (a *Analysis) Scenario(model int, values []float64) (Scenario, error) {
	m := &a.Models[model]
	if m.missing != nil {
		return Scenario{}, m.missing
	}
	if a.Search != nil {
		return Scenario{}, a.Errorf("search", "a search has no one model to simulate; run it, and use the best.yaml that it writes")
	}
	s, violation := m.scenario(values)
	if violation != nil {
		return Scenario{}, m.explain(violation, values)
	}
	return s, nil
}

func (m *Model) scenario(values []float64) (Scenario, *expression.Violation) {
	variables := m.Prior.AppendVariables(make([]float64, 0, len(values)+len(m.Prior.Derived)), values)
	var s Scenario
	var violation *expression.Violation
	if s.Graph, violation = m.graph.Resolve(variables); violation != nil {
		return s, violation
	}
	for _, setting := range m.settings {
		x := setting.Eval(variables)
		if violation = setting.Check(x); violation != nil {
			return s, violation
		}
		*setting.field(&s) = x
	}
	for _, sample := range m.samples {
		if s.SampleTimes == nil {
			s.SampleTimes = make(map[string]float64, len(m.samples))
		}
		time := sample.Eval(variables)
		if violation = sample.Check(time); violation != nil {
			return s, violation
		}
		if violation = m.graph.CheckSample(variables, sample.deme, sample.Setting); violation != nil {
			return s, violation
		}
		s.SampleTimes[m.Demes[sample.deme]] = time
	}
	return s, nil
}

func (m *Model) explain(v *expression.Violation, values []float64) error {
	if len(values) == 0 {
		return v.Err()
	}
	remedy := v.Remedy
	if v.Constraint != "" && m.Prior.Allows(values) {
		remedy += fmt.Sprintf(". Narrow the priors, or add under constraints: %q", v.Constraint)
	}
	return v.Node.Errorf("when %s: %s; %s", m.Prior.Format(values), v.Cause, remedy)
}

// Check finds the mistakes that matter only to inference: those under `inference`, and priors
// under which some draws give an invalid model. Every command that draws from the prior calls it
// before it simulates anything.
func (a *Analysis) Check() error {
	if a.inferenceErr != nil {
		return a.inferenceErr
	}
	for i := range a.Models {
		m := &a.Models[i]
		if m.missing != nil || a.Search != nil {
			return m.missing
		}
		err := m.Prior.Probe(func(values []float64, extreme bool) error {
			// At an extreme, a small term can vanish in a sum, as it all but never does in a draw.
			if _, v := m.scenario(values); v != nil && (!extreme || !v.Rounding) {
				return m.explain(v, values)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
