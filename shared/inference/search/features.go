package search

import (
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/output/result"
)

// features returns, for every feature that a result names, whether the history has it.
func (h *history) features() (all result.Named[bool]) {
	add := func(kind, name string, has bool) {
		// The names that scripts rely on are there even where the search could not add them.
		if h.allows(kind) {
			all.Add(name, has)
		}
	}
	for a, first := range h.names {
		for b := a + 1; b < len(h.names); b++ {
			// flows reports whether some flow between the two populations' lines passes a test.
			flows := func(test func(flow, pair) bool) bool {
				return slices.ContainsFunc(h.orderedFlows(), func(p pair) bool {
					return (p[0].holds(1<<a) && p[1].holds(1<<b) || p[1].holds(1<<a) && p[0].holds(1<<b)) && test(h.flows[p], p)
				})
			}
			into := func(dest int) bool {
				return flows(func(f flow, p pair) bool {
					return slices.ContainsFunc(f.routes(p), func(route pair) bool { return route[1].holds(1 << dest) })
				})
			}
			names := first + "_" + h.names[b]
			add("", "gene_flow_"+names, flows(func(flow, pair) bool { return true }))
			add("", "gene_flow_"+first+"_to_"+h.names[b], into(b))
			add("", "gene_flow_"+h.names[b]+"_to_"+first, into(a))
			add("migration", "migration_"+names, flows(func(f flow, _ pair) bool { return f.timing != pulse }))
			add("migration", "secondary_contact_"+names, flows(func(f flow, _ pair) bool { return f.timing == recent }))
			add("pulse", "pulse_"+names, flows(func(f flow, _ pair) bool { return f.timing == pulse }))
		}
	}
	for p, name := range h.names {
		s := h.shapes[1<<p]
		add("", "size_change_"+name, s != steady)
		add("growth", "growth_"+name, s == growth || s == lateGrowth)
		if len(h.names) > 1 {
			add("founder", "founder_"+name, s == founder)
			add("unsampled_source", "unsampled_source_"+name, h.ghost == 1<<p)
		}
	}
	if len(h.names) > 1 {
		add("", "size_change_ancestor", h.shapes[h.tree.root()] != steady)
	}
	for i, s := range h.family.settings {
		add("", s.kind, h.settings[i])
	}
	return all
}

// who names a branch in a sentence.
func (h *history) who(branch clade) string {
	var names []string
	for p, name := range h.names {
		if branch.holds(1 << p) {
			names = append(names, name)
		}
	}
	switch last := len(names) - 1; {
	case last == 0:
		return names[0]
	case branch == h.tree.root():
		return "the common ancestor"
	default:
		return "the ancestor of " + strings.Join(names[:last], ", ") + " and " + names[last]
	}
}

// words returns a phrase for each of the history's features.
func (h *history) words() []string {
	phrases := []string{}
	for _, p := range h.orderedFlows() {
		f := h.flows[p]
		route, phrase := f.routes(p)[0], timings[f.timing].words
		switch f.direction {
		case uneven:
			phrase += " between " + h.who(p[0]) + " and " + h.who(p[1])
		case even:
			phrase += " between " + h.who(p[0]) + " and " + h.who(p[1]) + " at one rate"
		default:
			phrase += " from " + h.who(route[0]) + " to " + h.who(route[1])
		}
		phrases = append(phrases, phrase)
	}
	for _, branch := range h.tree {
		if s := h.shapes[branch]; s != steady {
			phrases = append(phrases, shapes[s].words+" in "+h.who(branch))
		}
	}
	if h.ghost != 0 {
		phrases = append(phrases, "a pulse from an unsampled source to "+h.who(h.ghost))
	}
	for i, s := range h.family.settings {
		if h.settings[i] {
			phrases = append(phrases, s.words)
		}
	}
	return phrases
}

func (h *history) String() string {
	words := h.words()
	if len(words) == 0 {
		words = []string{"constant sizes"}
	}
	if len(h.names) > 2 {
		return strings.TrimSuffix(h.tree.newick(h.names), ";") + " with " + strings.Join(words, "; ")
	}
	return strings.Join(words, "; ")
}

// sudden reports whether a population's steps of size are changes in their own right, as a walk's and a founder event's are not.
func (h *history) sudden(population int) bool {
	s := h.shapes[1<<population]
	return s == oneChange || s == twoChanges
}
