package coalescent

import (
	"math/bits"

	"github.com/demeflow/demeflow/shared/numeric/random"
)

// A Tally sums the expected lengths of branches, in generations, by the haplotypes below them.
// A branch's cell is the sum of those haplotypes' steps. Rounding may leave a trace, of either
// sign, in a cell that should be empty, and the cell of all haplotypes means nothing.
type Tally struct {
	Steps   []int32 // by haplotype
	Lengths []float64
}

// exactLineages is the most lineages whose every subset is worth visiting.
const exactLineages = 8

// branches is the memory for following one genealogy's lineages.
type branches struct {
	timed   bool      // the counting engine records when things happen
	times   []float64 // of the log's coalescences and entries, in order
	members [][]int32 // by deme, the cell of each lineage

	// Where the history ends in one deme of constant size, the log stops on entering it.
	last            *deme
	since, lastPair float64 // the time of that entry, and a pair's mean time to coalesce there
}

// Branches adds one genealogy to each tally. Size and migration are the locus's factors.
func (w *Workspace) Branches(tallies []Tally, h *History, size, migration float64, rng *random.Stream) error {
	w.reset(h, &Locus{Size: size, Migration: migration}, rng)
	w.counting, w.timed, w.times, w.last = true, true, w.times[:0], nil
	w.goBack()
	if w.timed = false; w.tooLarge {
		return ErrTooLarge
	}
	for i := range tallies {
		w.follow(&tallies[i])
	}
	*rng = w.rng
	return nil
}

// timePeriod runs a deme without migrants through a period, and records when its lineages coalesce.
func (w *Workspace) timePeriod(d *deme, s *demePeriod, start float64, endless bool) {
	inverse, scale, k := w.reciprocals(d.k), 2/w.perSize, d.k
	if endless {
		// Lengths are linear in the waiting times, so their means serve and add no noise.
		for ; k > exactLineages; k-- {
			start += inverse[k] * inverse[k-1] * scale * s.young
			w.times = append(w.times, start)
		}
		w.last, w.since, w.lastPair = d, start, s.young/w.perSize
	}
	for spent := 0.0; k > 1 && !endless; k-- {
		if spent += w.rng.Exp() * inverse[k] * inverse[k-1] * scale; spent >= s.intensity {
			break
		}
		w.times = append(w.times, start+s.timeAt(spent))
	}
	w.countCoalescences(d, d.k-k)
}

// follow reads the log back in time, and draws the lineages that it left unnamed. A branch's cell
// loses the time at which it starts and gains that at which it ends, so lineages need no ages.
func (w *Workspace) follow(t *Tally) {
	w.members = resize(w.members, 2*w.history.demes)
	for d := range w.members {
		w.members[d] = w.members[d][:0]
	}
	times, lengths, rng := w.times, t.Lengths, w.rng
	for _, s := range w.steps {
		cells, n := w.members[s.deme], int(s.value)
		switch s.kind {
		case entered:
			cells = append(cells, t.Steps[s.other:][:n]...)
			lengths[t.Steps[s.other]] -= float64(n) * times[0] // A sample's haplotypes have one step.
			times = times[1:]
		case moved:
			rest := len(cells) - n
			for last := len(cells) - 1; last >= rest && rest > 0; last-- {
				i, _ := bits.Mul64(rng.Uint64(), uint64(last+1))
				cells[i], cells[last] = cells[last], cells[i]
			}
			cells, w.members[s.other] = cells[:rest], append(w.members[s.other], cells[rest:]...)
		default:
			for _, now := range times[:n] {
				last := len(cells) - 1
				i, rest := bits.Mul64(rng.Uint64(), uint64(last+1))
				j, _ := bits.Mul64(rest, uint64(last))
				x := cells[i]
				cells[i] = cells[last]
				y := cells[j]
				cells[j], cells = x+y, cells[:last]
				lengths[x] += now
				lengths[y] += now
				lengths[x+y] -= now
			}
			times = times[n:]
		}
		w.members[s.deme] = cells
	}
	if w.rng = rng; w.last != nil {
		w.addExpected(lengths, w.members[w.last.index])
	}
}

// addExpected ends k lineages in the last deme, and adds the mean of all that could follow: the
// branches above j of them are 2/j pair times long (Fu 1995), shared equally among the subsets of j.
// The deepest branches are the longest, so this removes most of a genealogy's noise.
func (w *Workspace) addExpected(lengths []float64, cells []int32) {
	var (
		each [exactLineages + 1]float64
		sums [1 << exactLineages]int32
	)
	k, subsets := len(cells), 1.0
	for j := 1; j < k; j++ {
		subsets *= float64(k-j+1) / float64(j)
		each[j] = 2 * w.lastPair / (float64(j) * subsets)
	}
	for i, cell := range cells {
		lengths[cell] += w.since
		for set, sum := range sums[:1<<i] {
			sums[1<<i+set] = sum + cell
			lengths[sum+cell] += each[bits.OnesCount(uint(set))+1]
		}
	}
}
