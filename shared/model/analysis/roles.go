package analysis

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/model/expression"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

// A Role is what a parameter stands for in a history, whatever its name.
type Role struct {
	Kind RoleKind
	// First and Second are populations: the two sides of a split, a source and where its genes go, or only one's own name.
	First, Second []string
	Words         string // a noun phrase, without its article
}

// A RoleKind is a kind of quantity.
type RoleKind int

// The kinds of role.
const (
	Other        RoleKind = iota // of the history
	SplitTime                    // since First and Second parted
	PresentSize                  // of First
	AncestorSize                 // as First and Second parted
	Migration                    // the share of Second that comes from First in a generation
	Migrants                     // the same as a number of individuals
	Admixture                    // the share of Second that came from First at one time
	Nuisance                     // a rate, an error, or variation between loci
)

// SpanWords are those of a time that has no more particular role.
const SpanWords = "time between two events"

// SplitRole returns the role of the time since two groups parted.
func SplitRole(first, second []string) Role {
	return Role{SplitTime, first, second, "time since " + Parting(first, second)}
}

// Parting words a split, in the past tense.
func Parting(first, second []string) string {
	if len(first)+len(second) == 2 {
		return first[0] + " and " + second[0] + " split"
	}
	return group(first) + " split from " + group(second)
}

func group(names []string) string {
	if len(names) == 1 {
		return names[0]
	}
	return "the ancestor of " + List(names)
}

// List joins words as "a, b and c".
func List(items []string) string {
	text := ""
	for i, item := range items {
		switch {
		case i == 0:
		case i == len(items)-1:
			text += " and "
		default:
			text += ", "
		}
		text += item
	}
	return text
}

// SizeRole returns the role of a population's present size.
func SizeRole(name string) Role {
	return Role{PresentSize, []string{name}, nil, "present effective size of " + name}
}

// AncestorRole returns the role of the size of the population that parted into two groups.
func AncestorRole(first, second []string) Role {
	return Role{AncestorSize, first, second, "effective size of " + group(slices.Concat(first, second))}
}

// MigrationRole returns the role of a rate of migration.
func MigrationRole(source, dest string) Role {
	return Role{Migration, []string{source}, []string{dest}, "migration rate from " + source + " to " + dest}
}

// Roles returns the roles of the parameters that have one: the first thing in the history that each always equals.
// Populations are those that were sampled; without them, every deme that lives to the present counts.
func (m *Model) Roles(populations []string) map[string]Role {
	const mostDemes = 64 // The work grows as the cube.
	names, roles := m.Prior.Names(), map[string]Role{}
	if m.graph == nil {
		return m.settingRoles()
	}
	if len(m.Demes) > mostDemes {
		return roles
	}
	candidates := make([][]quantity, len(names))
	for i, values := range m.trialDraws() {
		scenario, _ := m.scenario(values)
		all := scenario.quantities(populations)
		for j, x := range m.Prior.AppendVariables(nil, values) {
			equal := slices.DeleteFunc(slices.Clone(all), func(q quantity) bool { return !expression.Close(q.value, x) })
			if i == 0 {
				candidates[j] = equal
			}
			candidates[j] = slices.DeleteFunc(candidates[j], func(c quantity) bool {
				return !slices.ContainsFunc(equal, func(q quantity) bool { return q.Words == c.Words })
			})
		}
	}
	times := m.Times()
	for j, name := range names {
		if len(candidates[j]) > 0 {
			roles[name] = joined(candidates[j])
		} else if slices.Contains(times, name) {
			roles[name] = Role{Words: SpanWords}
		}
	}
	return roles
}

// settingRoles are those of a search's own parameters, which can only set keys of genome and data.
func (m *Model) settingRoles() map[string]Role {
	roles, rng := map[string]Role{}, random.New(0)
	values, err := m.Prior.Sample(&rng)
	if err != nil {
		return roles
	}
	var s Scenario
	variables := m.Prior.AppendVariables(nil, values)
	for _, setting := range m.settings {
		*setting.field(&s) = setting.Eval(variables)
	}
	for j, name := range m.Prior.Names() {
		for _, q := range s.nuisances() {
			if expression.Close(q.value, variables[j]) {
				roles[name] = q.Role
			}
		}
	}
	return roles
}

// joined returns the first role, widened to the others of its kind that the same parameter plays.
func joined(all []quantity) Role {
	role := all[0].Role
	var names []string
	for _, q := range all {
		if q.Kind == role.Kind && q.First != nil && !slices.Contains(names, q.First[0]) {
			names = append(names, q.First[0])
		}
	}
	switch {
	case len(names) < 2:
	case role.Kind == PresentSize:
		role.First, role.Words = names, "present effective size of "+List(names)
	case role.Kind == Migration:
		role.First, role.Second, role.Words = names, names, "migration rate between "+List(names)
	}
	return role
}

type quantity struct {
	Role
	value float64
}

type quantities []quantity

func (q *quantities) add(role Role, value float64) { *q = append(*q, quantity{role, value}) }

func (q *quantities) other(value float64, format string, args ...any) {
	q.add(Role{Words: fmt.Sprintf(format, args...)}, value)
}

// quantities lists the scenario's numbers, those that a reader cares most for first.
func (s *Scenario) quantities(populations []string) []quantity {
	g := s.Graph
	var all quantities
	var sampled []int
	for i, d := range g.Demes {
		if slices.Contains(populations, d.Name) || len(populations) == 0 && d.EndTime() == 0 {
			sampled = append(sampled, i)
		}
		if last := d.Epochs[len(d.Epochs)-1]; last.EndTime == 0 {
			all.add(SizeRole(d.Name), last.EndSize)
		}
	}
	for _, split := range g.Splits(sampled) {
		all.add(SplitRole(split.First, split.Second), split.Time)
		all.add(AncestorRole(split.First, split.Second), split.Size)
	}
	for _, d := range g.Demes {
		all.deme(g, &d)
		all.other(s.SampleTimes[d.Name], "age of the samples from %s", d.Name)
	}
	all.flows(g)
	return append(all, s.nuisances()...)
}

func (s *Scenario) nuisances() (all quantities) {
	for words, value := range map[string]float64{
		"mutation rate": s.MutationRate, "variation between loci in mutation rate": s.MutationCV,
		"recombination rate": s.RecombinationRate, "variation between loci in recombination rate": s.RecombinationCV,
		"ratio of recombination to mutation":       s.RecombinationRate / s.MutationRate,
		"variation between loci in effective size": s.SizeCV, "variation between loci in migration": s.MigrationCV,
		"rate of switch errors in phase": s.SwitchError, "share of ancestral alleles misread": s.AncestralError,
		"mean read depth": s.Depth, "read error rate": s.ErrorRate,
	} {
		all.add(Role{Kind: Nuisance, Words: words}, value)
	}
	// A map has no order, and a parameter may set several of these.
	slices.SortFunc(all, func(a, b quantity) int { return strings.Compare(a.Words, b.Words) })
	return all
}

func (q *quantities) deme(g *demography.Graph, d *demography.Deme) {
	q.other(d.StartTime, "time since %s was founded", d.Name)
	for k := 0; k < len(d.Ancestors) && len(d.Ancestors) > 1; k++ {
		q.add(admixtureRole(g.Demes[d.Ancestors[k]].Name, d.Name), d.Proportions[k])
	}
	for k, e := range d.Epochs {
		when := ""
		switch {
		case len(d.Epochs) == 2:
			when = [...]string{" before its change", " after its change"}[k]
		case len(d.Epochs) > 2:
			when = fmt.Sprintf(" in its epoch %d", k+1)
		}
		if e.StartSize != e.EndSize {
			q.other(e.StartSize, "starting effective size of %s%s", d.Name, when)
			q.other(e.EndSize, "final effective size of %s%s", d.Name, when)
		}
		q.other(e.StartSize, "effective size of %s%s", d.Name, when)
		if k == 0 && len(d.Epochs) == 2 {
			q.other(e.EndTime, "time since %s changed in size", d.Name)
			q.other(e.EndTime-d.EndTime(), "time from the change of size of %s to its end", d.Name)
		} else if k < len(d.Epochs)-1 {
			q.other(e.EndTime, "time since epoch %d of %s ended", k+1, d.Name)
		}
	}
}

func admixtureRole(source, dest string) Role {
	return Role{Admixture, []string{source}, []string{dest}, "share of " + dest + " that came from " + source}
}

func (q *quantities) flows(g *demography.Graph) {
	for _, m := range g.Migrations {
		source, dest := g.Demes[m.Source].Name, &g.Demes[m.Dest]
		q.add(MigrationRole(source, dest.Name), m.Rate)
		q.add(Role{Kind: Migrants, Words: "number of migrants a generation from " + source + " to " + dest.Name},
			m.Rate*dest.Epochs[len(dest.Epochs)-1].EndSize)
		q.other(m.StartTime, "time since gene flow between %s and %s began", source, dest.Name)
		q.other(m.EndTime, "time since gene flow between %s and %s ended", source, dest.Name)
		if parted := min(dest.StartTime, g.Demes[m.Source].StartTime); !math.IsInf(parted, 0) {
			q.other(m.StartTime/parted, "share of the time since their split that %s and %s have been in contact", source, dest.Name)
		}
	}
	for _, p := range g.Pulses {
		q.other(p.Time, "time since a pulse of migrants entered %s", g.Demes[p.Dest].Name)
		for k, source := range p.Sources {
			q.add(admixtureRole(g.Demes[source].Name, g.Demes[p.Dest].Name), p.Proportions[k])
		}
	}
}
