package coalescent

import (
	"math/bits"
	"slices"

	"github.com/demeflow/demeflow/shared/numeric/random"
)

// Among many lineages one event hardly changes the rates, yet a race waits for the new ones before it chooses the next.
// So events are proposed as if each deme had a fixed number of lineages, a little above its own, and each lineage the
// whole axis. A proposal that meets no lineage, or misses its interval, does nothing. That thinning is exact.
const (
	manyLineages  = 16  // in each deme, on average; with fewer the bounds change too often
	mostProposals = 256 // on one set of bounds
	// A plain race is faster once it takes more proposals than this to make an edit. Chance is allowed some more.
	proposalsPerEdit, spareProposals = 3, 40
)

// A bound is a deme's state while the lineages are many.
type bound struct {
	most, fewest int // lineages, beyond which it is set anew
	// A proposal is a number below 2⁶², and each kind ends at one of these. They follow those of the deme before.
	recombines, coalesces, thins, mutates, migrates int64
}

// raceMany runs the group from a period's start for as long as that pays, and returns the time reached.
func (w *Workspace) raceMany(duration float64, alone bool) (t float64) {
	spare := spareProposals
	for until := w.passWindows(0); t < duration && !w.tooLarge && w.manyPays(spare); {
		edits, lineages := len(w.edits), w.inGroup()
		reached, proposals := w.propose(t, until, w.setProposals())
		if t = reached; t >= until {
			t, until = until, w.passWindows(until)
		}
		spare = min(spareProposals, spare+proposalsPerEdit*(len(w.edits)-edits)-proposals)
		w.lineages += w.inGroup() - lineages
		w.tooLarge = len(w.edits) > maxEvents
		if alone && w.untilPrune <= 0 {
			w.prune()
		}
	}
	for _, d := range w.group {
		d.span = 0
		for _, l := range d.lineages[:d.k] {
			d.span += int64(l.hi - l.lo)
		}
	}
	return t
}

func (w *Workspace) manyPays(spare int) bool {
	if w.alwaysMany {
		return w.inGroup() > 1
	}
	return spare > 0 && w.inGroup() >= manyLineages*len(w.group)
}

func (w *Workspace) inGroup() (lineages int) {
	for _, d := range w.group {
		lineages += d.k
	}
	return lineages
}

// setProposals bounds each deme, and returns the mean time between proposals.
func (w *Workspace) setProposals() float64 {
	total := 0.0
	for _, d := range w.group {
		slack := 2 + d.k/24 // More would waste proposals, and less would bring us back here too soon.
		d.most, d.fewest = d.k+slack, d.k-slack
		d.reserve(slack + 2)
		n := float64(d.most)
		total += n * (w.ruler.rate + (n-1)*(d.low+d.more) + d.leave)
	}
	end, mean := int64(0), 1/total
	for _, d := range w.group {
		n := float64(d.most)
		next := func(rate float64) int64 {
			end += int64(n * rate * mean * 0x1p62)
			return end
		}
		d.recombines, d.coalesces, d.thins = next(w.ruler.recombination), next((n-1)*d.low), next((n-1)*d.more)
		d.mutates, d.migrates = next(w.ruler.rate-w.ruler.recombination), next(d.leave)
	}
	return mean
}

// propose makes events from time t until a bound is passed. It returns the time reached, which may be past until.
// It leaves the demes' spans and the total of lineages behind.
func (w *Workspace) propose(t, until, mean float64) (reached float64, proposals int) {
	logged, rng := len(w.edits), w.rng
	edits := slices.Grow(w.edits, mostProposals)[:logged+mostProposals]
	// Each is drawn an event ahead, so that the processor has it after a wrong guess at a branch.
	next, nextPoint := pickBound(w.group, rng.Uint64())
	for ; proposals < mostProposals; proposals++ {
		d, point, u := next, nextPoint, rng.Uint64()
		wait, ok := random.QuickExp(u)
		if !ok {
			w.rng = rng
			wait = w.rng.FinishExp(u)
			rng = w.rng
		}
		if t += wait * mean; t >= until {
			break
		}
		next, nextPoint = pickBound(w.group, rng.Uint64())
		k, lineages := uint64(d.k), d.lineages
		i, rest := bits.Mul64(rng.Uint64(), uint64(d.most))
		a, x := &lineages[i], uint32(rest>>(64-axisBits))
		switch {
		case point < d.recombines:
			// Half may miss, so that is no branch: a miss is written past the last lineage, and not counted.
			hit := (i - k) & (uint64(x-a.lo) - uint64(a.hi-a.lo)) >> 63
			edits[logged] = edit{a.id, uint32(w.ids), x}
			left, right := &lineages[k+1-(k+1-i)&-hit], &lineages[k]
			right.hi, right.id = a.hi, uint32(w.ids)
			split(left, right, a.bins, x)
			logged += int(hit)
			w.ids += int(hit)
			if d.k += int(hit); d.k <= d.most {
				continue
			}
		case point < d.thins:
			j, _ := bits.Mul64(rest, uint64(d.most-1))
			if max(i, j+1) >= k || point >= d.coalesces && !d.accepts(t, rng.Float64(), w.perSize) {
				continue
			}
			b := *a
			*a = lineages[k-1]
			lineages[j].merge(&b)
			edits[logged] = edit{b.id, lineages[j].id, 0}
			logged++
			w.untilPrune--
			if d.k--; d.k >= d.fewest {
				continue
			}
		case i >= k || point >= d.migrates: // Rounding leaves a few points past the last deme's.
			continue
		case point < d.mutates:
			if x-a.lo < a.hi-a.lo && a.inBins(x) {
				w.mutations = append(w.mutations, x)
				edits[logged] = edit{a.id, a.id, x}
				logged++
			}
			continue
		default:
			to := &w.demes[d.period.destination(rng.Float64())]
			if d.send(int(i), to); to.k <= to.most {
				continue
			}
		}
		break
	}
	w.edits, w.rng = edits[:logged], rng
	return t, proposals
}

// pickBound turns random bits into a proposal, and finds its deme without a branch.
func pickBound(group []*deme, u uint64) (*deme, int64) {
	point, passed := int64(u>>2), len(group)-1
	for _, d := range group[:passed] {
		passed += int((point - d.migrates) >> 63)
	}
	return group[passed], point
}
