package search

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/demeflow/demeflow/shared/inference/composite"
)

// The places and the factors at which a new change of size is tried.
var (
	changePlaces  = []float64{0.25, 0.5, 0.7, 0.88}
	changeFactors = []float64{1.0 / 3, 3}
)

// flowPlaces are those at which a new flow is tried, by its timing.
var flowPlaces = [][]float64{constant: {0}, recent: {0.4, 0.65, 0.85}, early: {0.7, 0.9}, pulse: {0.3, 0.65, 0.9}}

// few is the most populations for which every feature is tried at once. With more, a branch or a pair first gets
// the commonest features, and the others once it has one.
const few = 2

func (h *history) moves(known settings) (all []move) {
	add := func(name string, guesses func() []settings, change func(*history)) {
		all = append(all, move{name, h.with(change), guesses})
	}
	for _, branch := range h.tree {
		for _, s := range h.shapesOf(branch) {
			old := h.shapes[branch]
			common := s == oneChange || !h.allows("size_change") || s == founder && branch.leaf()
			if s != old && (len(h.names) <= few || old != steady || common) {
				guesses := func() []settings { return h.reshaped(known, branch, s) }
				add(fmt.Sprint("shape", branch, old, s), guesses, func(c *history) { c.shapes[branch] = s })
			}
		}
	}
	kinds, _ := h.flowKinds()
	for _, p := range h.pairs() {
		old, present := h.flows[p]
		if present {
			add(fmt.Sprint("no flow", p), fixed(), func(c *history) { delete(c.flows, p) })
		}
		for _, f := range kinds {
			first := f.timing == pulse || f.direction == uneven && (f.timing == constant || len(h.names) <= few)
			near := f.timing == old.timing || f.direction == old.direction || f.timing == pulse || old.timing == pulse && f.direction == uneven
			if present && near && f != old || !present && first {
				to := h.with(func(c *history) { c.flows[p] = f })
				if to.exchanging() <= mostExchanging {
					guesses := func() []settings { return h.reflowed(known, p, f) }
					all = append(all, move{fmt.Sprint("flow", p, present, old, f), to, guesses})
				}
			}
		}
	}
	for p := range h.names {
		if h.ghostChance() > 0 && h.ghost != 1<<p {
			add(fmt.Sprint("ghost", p), ghostGuesses, func(c *history) { c.ghost = 1 << p })
		}
	}
	if h.ghost != 0 {
		add("no ghost", fixed(), func(c *history) { c.ghost = 0 })
	}
	for i, s := range h.family.settings {
		if h.canSet(i) {
			add(fmt.Sprint(s.kind, h.settings[i]), s.guesses, func(c *history) { c.settings[i] = !c.settings[i] })
		}
	}
	if !h.fixedTree {
		all = append(all, h.rearrangements(known)...)
	}
	return all
}

// mostExchanging is the most populations that migration may join, as the cost of a spectrum rises steeply with them.
const mostExchanging = 4

func (h *history) exchanging() (most int) {
	for p := range h.names {
		joined := clade(1) << p
		for range h.flows {
			for pair, f := range h.flows {
				if f.timing != pulse && pair[0].leaf() && pair[1].leaf() && joined&(pair[0]|pair[1]) != 0 {
					joined |= pair[0] | pair[1]
				}
			}
		}
		most = max(most, bits.OnesCount(uint(joined)))
	}
	return most
}

// reshaped returns starts for a branch's new shape.
func (h *history) reshaped(known settings, branch clade, s shape) (guesses []settings) {
	now, before, earlier := at("N", branch), at("N before", branch), at("N earlier", branch)
	change, first := at("T change", branch), at("T earlier", branch)
	mean, old := known[at("N mean", branch)], h.shapes[branch]
	if old != steady && old < founder {
		guesses = append(guesses, nil) // The sizes that it has, where they have a place.
	}
	switch {
	case s == steady:
		return append(guesses, settings{now: mean})
	case s >= smoothWalk:
		return nil
	case s == founder:
		for _, drift := range []float64{0.04, 0.2, 0.8} {
			guesses = append(guesses, settings{at("F", branch): drift}, settings{at("F", branch): drift, now: 2 * mean})
		}
		return guesses
	case s == growth:
		for _, factor := range []float64{0.3, 0.7, 1.5, 3} {
			guesses = append(guesses, settings{now: mean * factor, before: mean / factor})
		}
		return guesses
	}
	for _, place := range changePlaces {
		for _, factor := range changeFactors {
			if s == twoChanges && old == oneChange {
				guesses = append(guesses,
					settings{first + placed: place, earlier: known[before] * factor},
					settings{first: known[change], earlier: known[before], before: known[now], now: known[now] * factor,
						change: known[change] * math.Pow(0.01, 1-place)})
			} else if s == twoChanges {
				guesses = append(guesses, settings{change + placed: place, first + placed: 0.4, now: mean, before: mean * factor, earlier: mean})
			} else {
				guesses = append(guesses,
					settings{change + placed: place, now: mean * factor, before: mean},
					settings{change + placed: place, now: mean, before: mean * factor})
			}
		}
	}
	if old == twoChanges {
		guesses = append(guesses, settings{change: known[first], before: known[earlier], now: known[before]},
			settings{change: known[first], before: known[earlier]}, settings{before: known[earlier]})
	}
	return guesses
}

// reflowed returns starts for a pair's new flow.
func (h *history) reflowed(known settings, p pair, f flow) (guesses []settings) {
	time, forth, back := at("T flow", p[0], p[1]), at("m", p[0], p[1]), at("m", p[1], p[0])
	places := flowPlaces[f.timing]
	if old, ok := h.flows[p]; ok && old.timing != pulse && f.timing != pulse {
		larger := max(known[forth], known[back])
		kept := settings{forth: cmp.Or(known[forth], larger), back: cmp.Or(known[back], larger)}
		guesses = append(guesses, kept, settings{forth: larger / 2, back: larger / 2})
		if f.timing == old.timing {
			return guesses
		}
		for _, place := range places {
			for _, factor := range []float64{1, 3} {
				guesses = append(guesses, settings{time + placed: place, forth: factor * kept[forth], back: factor * kept[back]})
			}
		}
		return guesses
	}
	split := at("T", h.tree.parent(p[0]))
	for _, place := range places {
		for _, strength := range []float64{0.2, 1, 5} {
			rate := 0.15 * strength / h.size
			guess := settings{time + placed: place, at("f", p[0], p[1]): 0.08 * strength, forth: rate, back: rate}
			if h.tree.sibling(p[0]) == p[1] { // Gene flow makes a split look younger than it is.
				guess[split] = known[split] * (1 + 0.2*strength)
			}
			guesses = append(guesses, guess)
		}
	}
	return guesses
}

func ghostGuesses() (guesses []settings) {
	for _, time := range []float64{0.5, 0.85} {
		for _, start := range []float64{0.3, 0.6} {
			for _, share := range []float64{0.03, 0.2} {
				guesses = append(guesses, settings{"/ghost time" + placed: time, "/ghost start" + placed: start, "/ghost share": share})
			}
		}
	}
	return guesses
}

// rearrangements exchanges each inner branch's sister with one of its daughters, and lets an admixed
// population follow its other source.
func (h *history) rearrangements(known settings) (all []move) {
	carry := func(from map[clade]clade) (settings, map[clade]shape) {
		guess, kept := settings{}, map[clade]shape{}
		for now, old := range from {
			kept[now] = h.shapes[old]
			for _, what := range []string{"T", "N", "N before", "N earlier", "T change", "T earlier", "F"} {
				if x, ok := known[at(what, old)]; ok {
					guess[at(what, now)] = x
				}
			}
		}
		return guess, kept
	}
	varied := func(guess settings, branch clade) (guesses []settings) {
		for _, place := range []float64{0.75, 0.9, 0.97} {
			guesses = append(guesses, maps.Clone(guess))
			guesses[len(guesses)-1][at("T", branch)+placed] = place
		}
		return guesses
	}
	for _, branch := range h.tree[:len(h.tree)-1] {
		if branch.leaf() {
			continue
		}
		a, b := h.tree.children(branch)
		for _, kept := range []clade{a, b} {
			joined := kept | h.tree.sibling(branch)
			guess := settings{at("N", joined): known[at("N mean", h.tree.parent(branch))]}
			exchanged := h.with(func(c *history) {
				c.tree = slices.Clone(h.tree)
				c.tree[slices.Index(c.tree, branch)] = joined
				slices.Sort(c.tree)
			})
			all = append(all, move{fmt.Sprint("join", branch, joined), exchanged, fixed(varied(guess, joined)...)})
			// Admixture can make two populations look like sisters. Neither the exchange nor the pulse then gains alone.
			if kept.leaf() && h.allows("pulse") {
				q, f := pulseInto(kept, branch&^kept)
				var guesses []settings
				for _, share := range []float64{0.15, 0.35} {
					admixed := maps.Clone(guess)
					admixed[at("f", q[0], q[1])], admixed[at("T flow", q[0], q[1])+placed] = share, 0.85
					guesses = append(guesses, varied(admixed, joined)...)
				}
				to := exchanged.with(func(c *history) { c.flows[q] = f })
				all = append(all, move{fmt.Sprint("join admixed", branch, joined), to, fixed(guesses...)})
			}
		}
	}
	for _, p := range h.orderedFlows() {
		route := h.flows[p].routes(p)[0]
		source, dest, sister := route[0], route[1], h.tree.sibling(route[1])
		if h.flows[p].timing != pulse || !source.leaf() || !dest.leaf() || sister == source {
			continue
		}
		t, from := h.tree.regraft(dest, source)
		guess, kept := carry(from)
		q, f := pulseInto(dest, sister)
		guess[at("f", q[0], q[1])], guess[at("T flow", q[0], q[1])+placed] = 0.3, 0.9
		all = append(all, move{fmt.Sprint("regraft", dest, source), h.with(func(c *history) {
			delete(c.flows, p)
			c.tree, c.shapes, c.flows[q] = t, kept, f
		}), fixed(append(varied(guess, dest|source), guess)...)})
	}
	return all
}

// pulseInto returns a pulse into a population from the first one of a clade.
func pulseInto(dest, from clade) (pair, flow) {
	donor := clade(1) << from.first()
	if dest < donor {
		return pair{dest, donor}, flow{pulse, toFirst}
	}
	return pair{donor, dest}, flow{pulse, toSecond}
}

// derive adds each branch's harmonic mean size, and for one population its size at each time of a walk.
func (f *family) derive(fit composite.Fit, known settings) {
	c, err := fit.Scenario(fit.Values)
	if err != nil {
		return
	}
	g := c.Graph
	below := make([]clade, len(g.Demes))
	for i, d := range slices.Backward(g.Demes) {
		if p := slices.Index(f.names, d.Name); p >= 0 {
			below[i] = 1 << p
		}
		if len(d.Ancestors) > 0 {
			below[d.Ancestors[0]] |= below[i]
		}
		known[at("N mean", below[i])] = harmonicSize(g, i, d.EndTime(), min(d.StartTime, d.EndTime()+2*f.size))
	}
	for k := 0; len(f.names) == 1 && k < walkEpochs; k++ {
		known["/walk "+strconv.Itoa(k)] = g.SizeAlong(0, 0.9*f.walkTime(k))
	}
}
