package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/numeric/parallel"
)

// A gain is what a move added to the evidence, and the distance from the data of the candidate that it was made from.
type gain struct{ evidence, distance float64 }

// from returns what the move may gain from another candidate. One that lost much, as by dropping a feature, may lose
// nothing once another feature explains the same thing.
func (g gain) from(w *weighed) float64 {
	const priceOfAFeature = 6 // What a move loses beyond this, it loses in fit.
	closer := max(0, g.distance-w.Distance) / 2
	if g.evidence > -priceOfAFeature {
		closer /= 8
	}
	return max(g.evidence, min(g.evidence+2*closer, hope))
}

// An option is a move, with what every round asks of its end.
type option struct {
	move
	key            string
	logPrior, cost float64
}

// listOptions gives some candidates their options.
func (e *explorer) listOptions(candidates []*weighed) {
	lacking := slices.DeleteFunc(slices.Clone(candidates), func(w *weighed) bool { return w.next != nil })
	parallel.For(len(lacking), 1, e.Threads, func(i int) {
		w := lacking[i]
		for _, m := range w.moves(w.known) {
			w.next = append(w.next, option{m, m.to.key(), m.to.logPrior(), m.to.cost(e.haplotypes)})
		}
	})
}

// A proposal is an option of a fitted candidate, and the score that it is expected to reach.
type proposal struct {
	*option
	from     *weighed
	expected float64
}

// promising returns the moves that may come near the best candidate, the most promising first.
func (e *explorer) promising() (all []proposal) {
	best := e.all[:min(parents, e.within(window))]
	e.listOptions(best)
	for _, from := range best {
		own := from.cost(e.haplotypes)
		for i := range from.next {
			o, gain := &from.next[i], hope
			// A costly candidate waits for its turn, and one of which the budget allows too few spectra never has one.
			if o.cost*e.usual*fewestSpectra > e.budget && o.cost > own {
				continue
			}
			if last, made := e.gains[o.name]; made {
				gain = last.from(from)
			}
			expected := from.Evidence() + gain + o.logPrior - math.Log1p(o.cost)/2
			if expected <= e.all[0].score-window {
				continue
			}
			// A candidate with more parameters that fits worse was caught in a poor optimum.
			if old := e.byKey[o.key]; old == nil || old.tries == 1 && len(old.Values) > len(from.Values) && old.Distance >= from.Distance+3 {
				all = append(all, proposal{o, from, expected})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b proposal) int { return cmp.Compare(b.expected, a.expected) })
	return all
}

// propose returns a round's moves. Rounds grow with the search: late ones teach the next little, and a large one keeps more threads busy.
func (e *explorer) propose(least int) (chosen []proposal) {
	const growth = 12 // A round adds at most one part in so many to the candidates.
	most := max(least, len(e.all)/growth)
	made, reached := map[string]int{}, map[string]bool{}
	for _, p := range e.promising() {
		// A new move is made once in a round, so that the next knows its worth.
		times := 1
		if _, known := e.gains[p.name]; known {
			times += len(e.all) / (growth * least)
		}
		if made[p.name] < times && !reached[p.key] && len(chosen) < most {
			made[p.name]++
			reached[p.key] = true
			chosen = append(chosen, p)
		}
	}
	// The slowest fits go first, so that the threads finish together.
	slices.SortStableFunc(chosen, func(a, b proposal) int { return cmp.Compare(b.cost, a.cost) })
	return chosen
}

// costly lists what makes a candidate's spectrum cost more.
type costly struct {
	migration, growth, ghost bool
	exchanging               int // demes
	loci                     int // kinds of variation between them
}

func (c costly) cost(haplotypes int) float64 {
	cost := math.Pow(4, float64(c.loci))
	if !c.migration {
		return cost / 10
	}
	// Each further deme that lineages can be in adds an axis.
	for axes := 3; axes <= max(c.exchanging, 2)+oneIf(c.ghost); axes++ {
		cost *= 1 + float64(haplotypes)/float64(2*axes)
	}
	if c.growth {
		cost *= 2.5
	}
	return cost
}
