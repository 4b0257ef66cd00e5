package search

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A neighbour is a user's model with some additions.
type neighbour struct {
	*menu
	added     []int // rising
	sizesOnly *bool // its moves add nothing else, for now
}

// mostAdded keeps a neighbour near.
const mostAdded = 4

func (n *neighbour) key() string { return fmt.Sprint(n.added) }

// outline keeps the user's own model apart, as its draws are its method's.
func (n *neighbour) outline() string {
	slots := []string{fmt.Sprint(len(n.added) > 0)}
	for _, i := range n.added {
		if !n.additions[i].sizes {
			slots = append(slots, n.additions[i].slot)
		}
	}
	return fmt.Sprint(slots)
}

func (n *neighbour) logPrior() (sum float64) {
	for _, i := range n.added {
		none := 1.0
		for _, other := range n.additions {
			if other.slot == n.additions[i].slot {
				none -= other.chance
			}
		}
		sum += math.Log(n.additions[i].chance / none)
	}
	return sum
}

func (n *neighbour) write(w *writer) {
	w.graph = *n.sketch
	w.graph.Demes = slices.Clone(w.graph.Demes)
	w.graph.Migrations, w.graph.Pulses = slices.Clone(w.graph.Migrations), slices.Clone(w.graph.Pulses)
	for d := range w.graph.Demes {
		w.graph.Demes[d].Epochs = slices.Clone(w.graph.Demes[d].Epochs)
	}
	for _, i := range n.added {
		n.additions[i].write(w)
	}
}

func (n *neighbour) cost(haplotypes int) float64 {
	all := costly{migration: len(n.sketch.Migrations) > 0}
	joined := map[string]bool{}
	for _, m := range n.sketch.Migrations {
		joined[m.Source], joined[m.Dest] = true, true
	}
	for _, i := range n.added {
		a := &n.additions[i]
		all.migration, all.growth, all.ghost = all.migration || a.with.migration, all.growth || a.with.growth, all.ghost || a.with.ghost
		all.loci += a.with.loci
		for _, name := range strings.Fields(a.slot)[1:] {
			if a.with.migration {
				joined[name] = true
			}
		}
	}
	all.exchanging = min(len(joined), len(n.sampled))
	return all.cost(haplotypes)
}

func (n *neighbour) moves(settings) (all []move) {
	for i, a := range n.additions {
		others := slices.DeleteFunc(slices.Clone(n.added), func(j int) bool { return n.additions[j].slot == a.slot })
		switch {
		case slices.Contains(n.added, i):
			all = append(all, move{fmt.Sprint("drop ", i), &neighbour{n.menu, others, n.sizesOnly}, fixed()})
		case len(others) < mostAdded && (a.sizes || !*n.sizesOnly):
			name, guesses := fmt.Sprint("add ", i, len(others) < len(n.added)), fixed(append([]settings{nil}, a.guesses...)...)
			all = append(all, move{name, &neighbour{n.menu, slices.Sorted(slices.Values(append(others, i))), n.sizesOnly}, guesses})
		}
	}
	return all
}

// words returns a phrase for each addition.
func (n *neighbour) words() (phrases []string) {
	for _, i := range n.added {
		phrases = append(phrases, n.additions[i].words)
	}
	return phrases
}
