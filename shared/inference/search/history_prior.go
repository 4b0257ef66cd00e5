package search

import (
	"maps"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

// flowKinds returns the flows that a pair may have, and each one's share of the prior.
func (f *family) flowKinds() (all []flow, shares []float64) {
	for t := range pulse + 1 {
		for d := range toFirst + 1 {
			switch {
			case t == pulse && d >= toSecond && f.allows("pulse"):
				all, shares = append(all, flow{t, d}), append(shares, timings[t].weight/2)
			case t != pulse && f.allows("migration"):
				all, shares = append(all, flow{t, d}), append(shares, timings[t].weight*directionWeights[d])
			}
		}
	}
	if len(all) > 0 {
		numeric.Normalise(shares)
	}
	return all, shares
}

// flowChance is the prior chance of gene flow for one pair. It falls with their number, so that many
// populations bring no more false edges.
func (f *family) flowChance() float64 {
	if !f.allows("migration") && !f.allows("pulse") {
		return 0
	}
	n := float64(len(f.names))
	return 1 / (1 + n*(n-1)/2)
}

// ghostChance is that of an unsampled source, for all populations together.
func (f *family) ghostChance() float64 {
	if !f.allows("unsampled_source") || len(f.names) == 1 { // For one population it is a change of size by another name.
		return 0
	}
	return 0.1
}

func (h *history) canSet(i int) bool {
	migrates := slices.ContainsFunc(slices.Collect(maps.Values(h.flows)), func(f flow) bool { return f.timing != pulse })
	return migrates || h.family.settings[i].kind != "migration_cv"
}

func (h *history) shapeWeights(branch clade) (all []shape, weights []float64) {
	all = h.shapesOf(branch)
	for _, s := range all {
		weights = append(weights, shapes[s].weight)
	}
	numeric.Normalise(weights)
	return all, weights
}

func (h *history) logPrior() (sum float64) {
	chance := func(present bool, p, share float64) {
		if present {
			sum += math.Log(p * share)
		} else {
			sum += math.Log1p(-p)
		}
	}
	for _, branch := range h.tree {
		all, weights := h.shapeWeights(branch)
		sum += math.Log(weights[slices.Index(all, h.shapes[branch])])
	}
	kinds, shares := h.flowKinds()
	for _, p := range h.pairs() {
		if f, ok := h.flows[p]; ok {
			chance(true, h.flowChance(), shares[slices.Index(kinds, f)])
		} else {
			chance(false, h.flowChance(), 1)
		}
	}
	chance(h.ghost != 0, h.ghostChance(), 1/float64(len(h.names)))
	for i, s := range h.family.settings {
		if h.canSet(i) {
			chance(h.settings[i], s.chance, 1)
		}
	}
	return sum
}

// count returns about how many histories one tree has.
func (f *family) count() float64 {
	t := join(len(f.names), func(_, _ clade) float64 { return 0 })
	h := f.plain(t)
	kinds, _ := f.flowKinds()
	count := math.Pow(float64(1+len(kinds)), float64(len(h.pairs()))) * math.Exp2(float64(len(f.settings)))
	for _, branch := range t {
		count *= float64(len(h.shapesOf(branch)))
	}
	return count * float64(1+len(f.names)*oneIf(f.ghostChance() > 0))
}

// random draws a history from the prior, on a given tree or on one of random joins.
func (f *family) random(t tree, rng *random.Stream) *history {
	pick := func(weights []float64) int {
		i, u := 0, rng.Float64()
		for ; i < len(weights)-1 && u >= weights[i]; i++ {
			u -= weights[i]
		}
		return i
	}
	if !f.fixedTree {
		t = join(len(f.names), func(_, _ clade) float64 { return rng.Float64() })
	}
	return f.plain(t).with(func(h *history) {
		for _, branch := range t {
			all, weights := h.shapeWeights(branch)
			h.shapes[branch] = all[pick(weights)]
		}
		kinds, shares := f.flowKinds()
		for _, p := range h.pairs() {
			if rng.Float64() < f.flowChance() {
				h.flows[p] = kinds[pick(shares)]
			}
		}
		if rng.Float64() < f.ghostChance() {
			h.ghost = 1 << rng.IntN(len(f.names))
		}
		for i, s := range f.settings {
			h.settings[i] = rng.Float64() < s.chance
		}
	})
}
