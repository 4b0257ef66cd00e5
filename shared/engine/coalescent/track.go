package coalescent

import (
	"math"
	"math/bits"
)

// A lineage may hold ancestral material in [lo, hi) on the axis, and there only in its bins.
// Both ends of the interval lie in bins that it holds.
type lineage struct {
	bins   uint64 // unless the masks are wide
	lo, hi uint32
	id     uint32 // names its haplotype in the log, and its wide mask
}

func (a *lineage) inBins(x uint32) bool { return a.bins>>(x>>binShift&63)&1 != 0 }

func (a *lineage) merge(b *lineage) {
	a.bins, a.lo, a.hi = a.bins|b.bins, min(a.lo, b.lo), max(a.hi, b.hi)
}

// split shares bins between the two sides of x. Both keep the bin of x, and shrink to the bins that they hold.
func split(left, right *lineage, bins uint64, x uint32) {
	bin := uint64(1) << (x >> binShift & 63)
	l, r := bins&(2*bin-1), bins&-bin
	left.bins, left.hi = l, min(x, uint32(bits.Len64(l|1))<<binShift)
	right.bins, right.lo = r, max(x, uint32(bits.TrailingZeros64(r|1<<63))<<binShift)
}

// An edit says that, forward in time, haplotype dst takes haplotype src's alleles from the point cut on.
// A coalescence cuts at 0. A mutation has dst for src, and sets the allele at cut.
type edit struct{ dst, src, cut uint32 }

// A tracker is the state of the engine that follows each lineage's material.
type tracker struct {
	edits      []edit
	free       []uint32 // ids of lineages that have ended
	ids        int
	untilPrune int // coalescences
	wide       wideMasks
	alwaysMany bool // Tests have few lineages taken for many.

	// In the last deme, the next event is a hit if the span passes bar for each ordered pair. Odds is its rate for a point, over theirs.
	odds, bar float64
}

const (
	binShift = axisBits - 6
	// With more than about two units of ρ in a bin, the superset drifts from the truth and lineages multiply.
	rhoPerWord = 100
	maxWords   = 1 << 9
)

func (w *Workspace) startTracking(rho float64) {
	w.edits, w.free, w.ids = w.edits[:0], w.free[:0], w.history.haplotypes
	w.untilPrune = w.history.haplotypes / 2
	w.wide.reset(bits.Len(uint(min(maxWords-1, math.Floor(rho/rhoPerWord)))), w.ids)
}

// whole returns a sampled lineage.
func (w *Workspace) whole(id uint32) lineage {
	if w.wide.used {
		w.wide.fill(id)
	}
	return lineage{^uint64(0), 0, axis, id}
}

// coalesce joins two random lineages of a deme.
func (w *Workspace) coalesce(d *deme) {
	lineages := d.lineages[:d.k]
	last := len(lineages) - 1
	i, rest := bits.Mul64(w.rng.Uint64(), uint64(len(lineages)))
	j, _ := bits.Mul64(rest, uint64(last))
	b := lineages[i]
	lineages[i] = lineages[last]
	a := &lineages[j]
	if w.wide.used {
		w.wide.merge(a, &b)
		w.free = append(w.free, b.id)
	}
	// The union's length is the two lengths less their overlap, which is negative across a gap.
	d.span -= int64(min(a.hi, b.hi)) - int64(max(a.lo, b.lo))
	a.merge(&b)
	d.k--
	w.lineages--
	w.edits = append(w.edits, edit{b.id, a.id, 0})
}

// hit puts a mutation or a recombination at a point that is uniform over the deme's intervals.
// It searches among few lineages, and otherwise tries random points of random ones.
func (w *Workspace) hit(d *deme, few bool) {
	d.reserve(1)
	lineages, rng := d.lineages[:d.k], w.rng
	var a *lineage
	var x uint32
	var u uint64
	if few {
		for length := uint64(d.span>>unitShift+int64(d.k)) << unitShift; a == nil; u = rng.Uint64() {
			point, _ := bits.Mul64(rng.Uint64(), length)
			a, x = search(lineages, point)
		}
	} else {
		for {
			i, rest := bits.Mul64(rng.Uint64(), uint64(len(lineages)))
			a, x = &lineages[i], uint32(rest>>(64-axisBits))
			if x-a.lo < a.hi-a.lo {
				break
			}
		}
		u = rng.Uint64()
	}
	w.rng, w.tooLarge = rng, len(w.edits) > maxEvents
	if u>>32 < w.ruler.piece(x).mutation {
		if a.inBins(x) && (!w.wide.used || w.wide.holds(a, x)) {
			w.mutations = append(w.mutations, x)
			w.edits = append(w.edits, edit{a.id, a.id, x})
		}
		return
	}
	b := &d.lineages[d.k]
	b.hi = a.hi
	if n := len(w.free) - 1; n >= 0 {
		b.id, w.free = w.free[n], w.free[:n]
	} else {
		b.id = uint32(w.ids)
		w.ids++
	}
	if w.wide.used {
		w.wide.split(a, b, x)
	} else {
		split(a, b, a.bins, x)
	}
	d.span -= int64(b.lo - a.hi)
	d.k++
	w.lineages++
	w.edits = append(w.edits, edit{a.id, b.id, x})
}

// send moves the i-th lineage to another deme.
func (d *deme) send(i int, to *deme) {
	to.reserve(1)
	l := d.lineages[i]
	d.k--
	d.lineages[i], to.lineages[to.k] = d.lineages[d.k], l
	to.k++
	d.span -= int64(l.hi - l.lo)
	to.span += int64(l.hi - l.lo)
}

func (w *Workspace) pruneDue() bool {
	w.untilPrune--
	return w.untilPrune <= 0
}

// prune clears the bins that only one lineage holds, where the common ancestor is reached, and drops
// the lineages that are left with none. The group must hold every lineage. It reports any change.
func (w *Workspace) prune() bool {
	demes := w.group
	w.untilPrune = w.lineages
	var twice uint64
	if w.wide.used {
		if !w.wide.findShared(demes) {
			return false
		}
	} else {
		var once uint64
		for _, d := range demes {
			for i := range d.lineages[:d.k] {
				twice |= once & d.lineages[i].bins
				once |= d.lineages[i].bins
			}
		}
		if once == twice {
			return false
		}
	}
	for _, d := range demes {
		kept, span := 0, int64(0)
		for _, l := range d.lineages[:d.k] {
			var lo, hi uint32
			if w.wide.used {
				lo, hi = w.wide.keepShared(&l)
			} else {
				l.bins &= twice
				lo, hi = uint32(bits.TrailingZeros64(l.bins))<<binShift, uint32(bits.Len64(l.bins))<<binShift
			}
			if hi == 0 {
				if w.wide.used {
					w.free = append(w.free, l.id)
				}
				continue
			}
			l.lo, l.hi = max(l.lo, lo), min(l.hi, hi)
			d.lineages[kept] = l
			kept++
			span += int64(l.hi - l.lo)
		}
		w.lineages -= d.k - kept
		d.k, d.span = kept, span
	}
	return true
}
