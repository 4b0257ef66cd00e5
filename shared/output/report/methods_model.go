package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/output/answer"
	"github.com/demeflow/demeflow/shared/output/figure"
	"github.com/demeflow/demeflow/shared/output/result"
)

// models words each model, and the priors.
func (r *run) models(p *prose) {
	res := r.result
	if s := res.Search; s != nil {
		p.search(s, r.analysis)
	} else if res.Choice != nil {
		p.say("We compared %d models, specified in the Demes format (Gower et al. 2022).", len(res.Models))
		for _, m := range res.Models {
			if s := m.Value.Scenario; s != nil {
				p.say("In the model %s, %s.", m.Name, historyWords(s.Graph, res.Populations))
			}
		}
	} else if res.Scenario != nil {
		p.say("In the model, specified in the Demes format (Gower et al. 2022), %s.", historyWords(res.Scenario.Graph, res.Populations))
	}
	var laws result.Named[[]string]
	var constraints []string
	if s := res.Search; s != nil {
		laws = searchLaws(s)
	}
	for _, m := range r.analysis.Models {
		roles, times := m.Roles(res.Populations), m.Times()
		for _, free := range m.Prior.Free {
			name := free.Name
			if role, ok := roles[name]; ok {
				name = "the " + role.Words + " (" + name + ")"
			}
			law := typeset(free.String())
			if slices.Contains(times, free.Name) {
				law += " " + m.TimeUnits()
			}
			i := slices.IndexFunc(laws, func(e result.Entry[[]string]) bool { return e.Name == law })
			if i < 0 {
				laws.Add(law, []string{name})
			} else if !slices.Contains(laws[i].Value, name) {
				laws[i].Value = append(laws[i].Value, name)
			}
		}
		for _, c := range m.Prior.Constraints() {
			if !slices.Contains(constraints, c) {
				constraints = append(constraints, c)
			}
		}
	}
	var clauses []string
	for _, law := range laws {
		clauses = append(clauses, law.Name+" for "+and(law.Value))
	}
	if len(clauses) > 0 {
		p.say("Priors were %s.", strings.Join(clauses, "; "))
	}
	if len(constraints) > 0 {
		p.say("They were constrained so that %s.", and(constraints))
	}
}

func (p *prose) search(s *result.Search, a *analysis.Analysis) {
	base := "any tree of the populations"
	switch {
	case len(s.Populations) == 1:
		base = "one population"
	case len(s.Populations) == 2:
		base = "a split"
	case a.Search != nil && a.Search.Tree != "":
		base = "the tree " + answer.Newick(a.Search.Tree)
	}
	var kinds []string
	for _, kind := range s.Kinds {
		// The data can leave a kind without a use, as one population does migration.
		if slices.ContainsFunc(s.Features, func(f result.Entry[float64]) bool { return strings.HasPrefix(f.Name, kind) }) {
			kinds = append(kinds, answer.Feature(kind, nil))
		}
	}
	if len(kinds) > 0 {
		base += " and any of these features: " + and(kinds)
	}
	p.say("We assumed no one model, but searched among histories made of %s.", base)
	p.say("In all, %s histories were fitted, and each estimate was averaged over them by their posterior probabilities (Hoeting et al. 1999).",
		figure.Count(s.Fitted))
	if s.Discrepancy > 1.1 {
		p.say("Since the best histories still missed the data, all variances were multiplied by %s.", figure.Number(s.Discrepancy, 2))
	}
}

// searchLaws returns the priors of a search's sizes, times and rates.
func searchLaws(s *result.Search) (laws result.Named[[]string]) {
	for _, p := range s.Priors {
		switch law := typeset(p.Value); {
		case p.Name == "sizes":
			laws.Add(law, []string{"the last effective size of each branch, with earlier sizes relative to it"})
		case p.Name == "times" && len(s.Populations) > 1:
			laws.Add(law+" generations", []string{"the oldest split, with other events placed along their branches"})
		case p.Name == "times":
			laws.Add(law+" generations", []string{"the times of changes"})
		case len(s.Populations) > 1 && slices.Contains(s.Kinds, "migration"):
			laws.Add(law, []string{"migration rates"})
		}
	}
	return laws
}

// historyWords says what happens in a graph, without its numbers.
func historyWords(g *demography.Graph, populations []string) string {
	var events, resized, flows []string
	for _, d := range g.Demes {
		if len(d.Epochs) > 1 || d.Epochs[0].StartSize != d.Epochs[0].EndSize {
			resized = append(resized, d.Name)
		}
		if len(d.Ancestors) > 1 {
			var sources []string
			for _, a := range d.Ancestors {
				sources = append(sources, g.Demes[a].Name)
			}
			flows = append(flows, d.Name+" was formed by admixture of "+and(sources))
		}
	}
	for _, s := range answer.Splits(g, populations) {
		events = append(events, analysis.Parting(s.First, s.Second))
	}
	// Two rates make two arrows in a drawing, but one clause here.
	even := demography.Graph{Migrations: slices.Clone(g.Migrations)}
	for i := range even.Migrations {
		even.Migrations[i].Rate = math.Ceil(even.Migrations[i].Rate)
	}
	for _, a := range arrowsOf(&even) {
		source, dest := &g.Demes[a.Source], &g.Demes[a.Dest]
		text := fmt.Sprintf("genes flowed from %s to %s", source.Name, dest.Name)
		if a.both {
			text = fmt.Sprintf("genes flowed both ways between %s and %s", source.Name, dest.Name)
		}
		if a.StartTime < min(source.StartTime, dest.StartTime) {
			text += " after a time of isolation"
		}
		if a.EndTime > max(source.EndTime(), dest.EndTime()) {
			text += " and later stopped"
		}
		flows = append(flows, text)
	}
	for _, pulse := range g.Pulses {
		flows = append(flows, fmt.Sprintf("%s received a pulse of migrants from %s", g.Demes[pulse.Dest].Name, g.Demes[pulse.Sources[0]].Name))
	}
	if len(flows) == 0 && len(populations) > 1 {
		flows = []string{"there was no gene flow"}
	}
	sizes := "each population kept one size"
	if len(resized) > 0 {
		sizes = and(resized) + " changed in size"
	}
	clauses := slices.Concat(events, flows)
	if len(clauses) == 0 {
		return sizes
	}
	return strings.Join(clauses, ", ") + ", and " + sizes
}

// rates words what was assumed of mutation, of recombination if the method sees it, and of the generation time.
func (p *prose) rates(a *analysis.Analysis, recombination bool) {
	rate := func(what string, r analysis.Rate) {
		switch {
		case r.Map != "":
			p.say("The %s rate followed a map.", what)
		case r.Mean.Text != "" && !r.Mean.Free:
			p.say("We assumed a %s rate of %s per base and generation.", what, figure.Number(r.Mean.Value, 6))
		}
	}
	rate("mutation", a.Genome.Mutation)
	if recombination {
		rate("recombination", a.Genome.Recombination)
	}
	g := &a.Genome
	varying := result.Named[analysis.Quantity]{
		{Name: "mutation rate", Value: g.Mutation.CV}, {Name: "recombination rate", Value: g.Recombination.CV},
		{Name: "effective size", Value: g.SizeCV}, {Name: "migration", Value: g.MigrationCV},
	}
	for _, cv := range varying {
		if !cv.Value.Free && cv.Value.Value > 0 {
			p.say("The coefficient of variation between loci in %s was %s.", cv.Name, figure.Number(cv.Value.Value, 3))
		}
	}
	if g := a.GenerationTime; g.Prior != nil {
		p.say("Times were converted to years with a generation time that was %s years.", typeset(g.Prior.String()))
	} else if g.Years > 0 {
		p.say("Times were converted to years with a generation time of %s.",
			figure.Number(g.Years, 6)+map[bool]string{true: " year", false: " years"}[g.Years == 1])
	}
}
