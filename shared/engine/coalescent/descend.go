package coalescent

import (
	"math/bits"
	"slices"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// descend reads the counting engine's log forward in time, and draws the lineages that it left unnamed.
// Each pass carries 64 mutations, and repeats the same random choices.
func (w *Workspace) descend(dst *genotype.Locus) {
	w.sorter.sort(w.mutations)
	w.useRows(w.history.haplotypes)
	demes := w.demes[:2*w.history.demes]
	// Until the oldest mutation all lineages are blank, and only their numbers matter.
	oldest := len(w.steps) - 1
	for ; w.steps[oldest].kind != mutated; oldest-- {
		switch s := &w.steps[oldest]; s.kind {
		case coalesced:
			demes[s.deme].k += int(s.value)
		case recombined:
			demes[s.deme].k--
		case moved:
			demes[s.deme].k += int(s.value)
			demes[s.other].k -= int(s.value)
		case entered:
			demes[s.deme].k -= int(s.value)
			clear(w.rows[s.other:][:s.value])
		}
	}
	start := w.rng
	for first := 0; first < len(w.mutations); first += 64 {
		for i := range demes {
			demes[i].carried = resize(demes[i].carried, demes[i].k)
			clear(demes[i].carried)
		}
		w.rng = start
		w.descendWord(w.steps[:oldest+1], first)
		w.emit(dst, w.rows, first)
	}
}

// descendWord carries the mutations from the first-th. It keeps each deme's lineages in a uniformly
// random order, so that "the last ones" is a random choice.
func (w *Workspace) descendWord(steps []step, first int) {
	for i := len(steps) - 1; i >= 0; i-- {
		s := &steps[i]
		d := &w.demes[s.deme]
		k, n := len(d.carried), int(s.value)
		switch s.kind {
		case coalesced:
			d.carried = resize(d.carried, k+n)
			w.rng = branch(d.carried, k, w.rng)
		case mutated:
			d.carried[w.rng.IntN(k)] |= 1 << uint(w.sorter.rank(s.value)-first)
		case recombined:
			right := ^uint64(0) << max(0, w.sorter.rank(s.value)-first)
			child := d.carried[k-1]&^right | d.carried[k-2]&right
			d.carried = w.insert(d.carried[:k-2], child)
		case moved:
			from := &w.demes[s.other]
			rest := len(from.carried) - n
			if n > 1 && k == 0 {
				d.carried = append(d.carried, from.carried[rest:]...)
			} else {
				for _, carried := range from.carried[rest:] {
					d.carried = w.insert(d.carried, carried)
				}
			}
			from.carried = from.carried[:rest]
		case entered:
			copy(w.rows[s.other:], d.carried[k-n:])
			d.carried = d.carried[:k-n]
		}
	}
}

// branch fills lineages from the k-th on: each time a random one has a second child, in a random place.
func branch(lineages []uint64, k int, rng random.Stream) random.Stream {
	if !slices.ContainsFunc(lineages[1:k], func(l uint64) bool { return l != lineages[0] }) {
		for i := k; i < len(lineages); i++ {
			lineages[i] = lineages[0]
		}
		rng.Skip(len(lineages) - k) // The pass for another word may need these choices.
		return rng
	}
	for ; k < len(lineages); k++ {
		parent, rest := bits.Mul64(rng.Uint64(), uint64(k))
		place, _ := bits.Mul64(rest, uint64(k+1))
		child := lineages[parent]
		lineages[k] = lineages[place]
		lineages[place] = child
	}
	return rng
}

func (w *Workspace) insert(lineages []uint64, carried uint64) []uint64 {
	place := w.rng.IntN(len(lineages) + 1)
	lineages = append(lineages, carried)
	lineages[len(lineages)-1], lineages[place] = lineages[place], carried
	return lineages
}
