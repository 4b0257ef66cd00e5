package inference

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/output/answer"
	"github.com/demeflow/demeflow/shared/output/result"
)

// addImplied gives an estimate the split times and present sizes that none of its parameters stands for, as in a model
// written in coalescent units. They are named as a search names them. The parameters must have been explained.
func addImplied(a *analysis.Analysis, e *result.Estimate, populations []string) {
	model := slices.Index(a.Names(), e.Model)
	if model < 0 || e.Scenario == nil || e.MarginsOnly || len(e.Parameters) == 0 {
		return
	}
	// Each quantity asks for the same draws' graphs.
	graphs := map[string]*demography.Graph{}
	graphAt := func(values []float64) *demography.Graph {
		key, _ := binary.Append(nil, binary.LittleEndian, values) // It takes any numbers.
		if _, known := graphs[string(key)]; !known {
			s, _ := a.Scenario(model, values) // One that fails has no graph.
			graphs[string(key)] = s.Graph
		}
		return graphs[string(key)]
	}
	add := func(name, unit string, role analysis.Role, of func(*demography.Graph) float64) {
		known := slices.ContainsFunc(e.Parameters, func(p result.Entry[result.Parameter]) bool {
			other := p.Value.Role
			return other.Words == role.Words || role.Kind == analysis.PresentSize && other.Kind == role.Kind &&
				slices.Contains(other.First, role.First[0])
		})
		if known || slices.Contains(e.Posterior.Names, name) {
			return
		}
		p := e.Derive(name, func(draw []float64) float64 {
			if g := graphAt(draw[:len(a.Models[model].Prior.Free)]); g != nil {
				return of(g)
			}
			return math.NaN()
		})
		if p == nil {
			return
		}
		p.Role, p.Meaning = role, role.Words
		if unit != "" {
			e.InYears([]string{name}, unit, a.GenerationTime)
		}
	}
	for _, split := range answer.Splits(e.Scenario.Graph, populations) {
		pair := []string{split.First[0], split.Second[0]}
		add("T_"+pair[0]+"_"+pair[1], e.Scenario.Graph.TimeUnits, analysis.SplitRole(split.First, split.Second),
			func(g *demography.Graph) float64 {
				if splits := answer.Splits(g, pair); len(splits) > 0 {
					return splits[0].Time
				}
				return math.NaN()
			})
	}
	for i, d := range e.Scenario.Graph.Demes {
		if d.EndTime() == 0 && slices.Contains(populations, d.Name) {
			add("N_"+d.Name, "", analysis.SizeRole(d.Name), func(g *demography.Graph) float64 { return g.Demes[i].SizeBefore(0) })
		}
	}
}
