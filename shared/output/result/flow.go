package result

import (
	"slices"

	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/model/demography"
)

// GeneFlow returns the probability of gene flow between two populations, after the data and before. Weighed says that
// the run compared histories with and without it, that some of them fit, and that no change of size could pass for it.
func (r *Result) GeneFlow(a, b string) (s Support, weighed bool) {
	if r.Search != nil {
		for _, name := range []string{"gene_flow_" + a + "_" + b, "gene_flow_" + b + "_" + a} {
			if s.Probability, weighed = r.Search.Features.Get(name); weighed {
				s.PriorProbability, _ = r.Search.FeaturePriors.Get(name)
				return s, s.PriorProbability+s.Probability > 0 && !r.Fit.Poor()
			}
		}
		return s, false
	}
	with := 0
	for _, m := range r.Models {
		if c := m.Value.Scenario; c != nil && exchange(c.Graph, a, b) {
			s.Probability += m.Value.Probability
			s.PriorProbability += m.Value.PriorProbability
			with++
		}
	}
	return s, r.Choice != nil && with > 0 && with < len(r.Models) && !r.AllRejected() && !r.Mimicked()
}

// Mimicked reports whether a model that lost a choice explains the data as well as the winner, once its sizes may change.
func (r *Result) Mimicked() bool {
	return slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Code == finding.SizesExplain.Code })
}

func exchange(g *demography.Graph, a, b string) bool {
	joins := func(x, y int) bool {
		return g.Demes[x].Name == a && g.Demes[y].Name == b || g.Demes[x].Name == b && g.Demes[y].Name == a
	}
	found := slices.ContainsFunc(g.Migrations, func(m demography.Migration) bool { return m.Rate > 0 && joins(m.Source, m.Dest) })
	for _, p := range g.Pulses {
		found = found || slices.ContainsFunc(p.Sources, func(source int) bool { return joins(source, p.Dest) })
	}
	for i, d := range g.Demes {
		found = found || len(d.Ancestors) > 1 && slices.ContainsFunc(d.Ancestors, func(source int) bool { return joins(source, i) })
	}
	return found
}
