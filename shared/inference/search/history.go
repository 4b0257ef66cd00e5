package search

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/demeflow/demeflow/shared/model/analysis"
)

// A shape is how a branch's size changes.
type shape uint8

const (
	steady shape = iota
	oneChange
	twoChanges
	growth     // exponential, along the whole branch
	lateGrowth // constant, and then exponential
	founder    // a short bottleneck as the branch begins
	// The walks are for one population: many epochs, whose log sizes are a random walk. Each is twice as rough as the last.
	smoothWalk
	// swings is the roughest of them, drawn back to a level.
	swings = smoothWalk + 4
)

// shapes gives each one's kind of feature, its weight in the prior, and its words.
var shapes = [swings + 1]struct {
	kind   string
	weight float64
	words  string
}{
	steady: {"", 0.33, ""}, oneChange: {"size_change", 0.37, "one change of size"}, twoChanges: {"size_change", 0.1, "two changes of size"},
	growth: {"growth", 0.08, "exponential change of size"}, lateGrowth: {"growth", 0.06, "late exponential change of size"},
	founder:    {"founder", 0.06, "a founder event"},
	smoothWalk: {"size_change", 0.03, "many slight changes of size"}, smoothWalk + 1: {"size_change", 0.03, "many small changes of size"},
	smoothWalk + 2: {"size_change", 0.03, "many changes of size"}, smoothWalk + 3: {"size_change", 0.03, "many large changes of size"},
	swings: {"size_change", 0.06, "swings of size about one level"},
}

// A timing is when genes flow between two branches.
type timing uint8

const (
	constant timing = iota
	recent          // since some time
	early           // until some time
	pulse
)

var timings = [...]struct {
	weight float64
	words  string
}{{0.35, "constant migration"}, {0.25, "recent migration"}, {0.15, "early migration"}, {0.25, "a pulse of admixture"}}

// A direction is which way they flow, between the first and the second branch of a pair.
type direction uint8

const (
	uneven direction = iota // both ways, at two rates
	even
	toSecond
	toFirst
)

var directionWeights = [...]float64{0.3, 0.3, 0.2, 0.2}

type pair [2]clade // the first holds the earlier population

type flow struct {
	timing    timing
	direction direction
}

// A family is the histories that one search may propose.
type family struct {
	names                   []string // of the populations
	kinds                   []string
	fixedTree               bool
	ownSizes                bool // the user gave their prior
	sizes, times, migration analysis.Range
	size                    float64 // that the diversity implies
	ploidy                  int
	settings                []*setting // those of [genomeSettings] that are searched
}

func (f *family) allows(kind string) bool { return kind == "" || slices.Contains(f.kinds, kind) }

// A history is a tree and its features. It is never changed: a move makes a copy.
type history struct {
	*family
	tree     tree
	shapes   map[clade]shape // without the steady ones
	flows    map[pair]flow
	ghost    clade // the population that received a pulse from an unsampled source, or 0
	settings []bool
	text     string // its key
}

func (f *family) plain(t tree) *history {
	return &history{family: f, tree: t, shapes: map[clade]shape{}, flows: map[pair]flow{}, settings: make([]bool, len(f.settings))}
}

// with returns a changed copy, without the features that the change leaves no place for.
func (h *history) with(change func(*history)) *history {
	c := *h
	c.shapes, c.flows, c.settings, c.text = maps.Clone(h.shapes), maps.Clone(h.flows), slices.Clone(h.settings), ""
	change(&c)
	maps.DeleteFunc(c.shapes, func(branch clade, s shape) bool {
		return s == steady || !slices.Contains(c.tree, branch) || !slices.Contains(c.shapesOf(branch), s)
	})
	pairs := c.pairs()
	maps.DeleteFunc(c.flows, func(p pair, _ flow) bool { return !slices.Contains(pairs, p) })
	for i := range c.settings {
		c.settings[i] = c.settings[i] && c.canSet(i)
	}
	return &c
}

func (h *history) key() string {
	if h.text == "" {
		h.text = fmt.Sprint(h.tree, h.shapes, h.flows, h.ghost, h.settings) // Maps print in order.
	}
	return h.text
}

func (h *history) outline() string { return fmt.Sprint(h.tree, h.orderedFlows(), h.ghost) }

// shapesOf returns those that a branch may have.
func (h *history) shapesOf(branch clade) (all []shape) {
	for s := range swings + 1 {
		needsStart := s == growth || s == founder
		if h.allows(shapes[s].kind) && (!needsStart || branch != h.tree.root()) && (s < smoothWalk || len(h.names) == 1) {
			all = append(all, s)
		}
	}
	return all
}

// pairs returns the branches that are sure to live at one time: any two populations, and sisters.
func (h *history) pairs() (all []pair) {
	for _, a := range h.tree {
		for _, b := range h.tree {
			if a&b == 0 && a.first() < b.first() && (a.leaf() && b.leaf() || h.tree.sibling(a) == b) {
				all = append(all, pair{a, b})
			}
		}
	}
	return all
}

// label names a branch: a population, "ancestor" for the root, or the ancestor of the first population on each side.
func (h *history) label(branch clade) string {
	if branch.leaf() {
		return h.names[branch.first()]
	}
	if branch == h.tree.root() {
		return "ancestor"
	}
	return "ancestor_" + h.sides(branch)
}

func (h *history) sides(branch clade) string {
	a, b := h.tree.children(branch)
	return h.names[a.first()] + "_" + h.names[b.first()]
}

// orderedFlows returns the pairs that have one.
func (h *history) orderedFlows() []pair {
	return slices.SortedFunc(maps.Keys(h.flows), func(p, q pair) int { return cmp.Or(cmp.Compare(p[0], q[0]), cmp.Compare(p[1], q[1])) })
}

// routes returns a flow's sources and destinations, forward in time.
func (f flow) routes(p pair) []pair {
	switch f.direction {
	case toSecond:
		return []pair{p}
	case toFirst:
		return []pair{{p[1], p[0]}}
	}
	return []pair{p, {p[1], p[0]}}
}

func (h *history) cost(haplotypes int) float64 {
	var with costly
	for _, f := range h.flows {
		with.migration = with.migration || f.timing != pulse
	}
	for branch, s := range h.shapes {
		migrates := slices.ContainsFunc(h.orderedFlows(), func(p pair) bool {
			return slices.Contains(p[:], branch) && h.flows[p].timing != pulse
		})
		with.growth = with.growth || migrates && (s == growth || s == lateGrowth)
	}
	for i, s := range h.family.settings {
		with.loci += oneIf(h.settings[i] && s.kind != "ancestral_error")
	}
	with.ghost, with.exchanging = h.ghost != 0, h.exchanging()
	return with.cost(haplotypes)
}
