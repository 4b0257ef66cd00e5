// Package coalescent simulates the exact coalescent with recombination (Hudson 1983) under a Demes model.
//
// Following material that is ancestral to nobody wastes events but changes nothing about the sample,
// so a lineage may carry any superset of its ancestral material. Two supersets are used:
//
//   - Where recombination is rare, every lineage carries the whole locus (Griffiths & Marjoram 1997).
//     Lineages in a deme are then alike, so the way back only counts them (count.go), and who descends
//     from whom is drawn on the way forward, if there was a mutation at all (descend.go).
//   - Otherwise a lineage carries an interval and a mask of bins (track.go). Events go to a log, which
//     is replayed forward on 64 mutations at a time (replay.go).
//
// Both take their events from race.go where demes exchange migrants; the second from many.go while lineages are many.
// SMC′, an approximation for long loci, is a separate engine (smc.go).
package coalescent

import (
	"errors"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// Limits for one locus. They bound a workspace's memory to a few hundred megabytes.
const (
	maxEvents        = 1 << 24
	maxMutationWords = 1 << 25 // mutations times lineages, over 64
)

// ErrTooLarge is returned for a locus past those limits, which ρ above about 15,000 reaches.
var ErrTooLarge = errors.New("a locus has too many recombinations, migrations or mutations to simulate; " +
	"use shorter loci or narrower priors, or set `genome.algorithm: smc-prime`")

// Counting is the faster engine up to these values of ρ and of mutations a locus.
const (
	countRho       = 2.5
	countMutations = 200
)

// A Workspace is scratch memory for one goroutine. The zero value is ready, and a warm one allocates nothing.
type Workspace struct {
	rng       random.Stream
	ruler     ruler
	history   *History
	perSize   float64        // 1 over the locus's factor on sizes
	migration float64        // the locus's factor on migration
	demes     []deme         // the history's, and then for each a buffer of arrivals (mix.go)
	group     []*deme        // those that run together
	sums      [kinds]float64 // of the group's rates
	lineages  int            // in all demes
	counting  bool           // which engine runs
	tooLarge  bool
	mutations []uint32 // points on the axis

	steps      []step // the counting engine's log
	firstHit   firstHit
	reciprocal []float64 // 1/i
	tracker
	sorter sorter
	rows   []uint64 // a word for each haplotype, with a bit for each of 64 mutations
	matrix []uint64 // rows of several words, where there are many mutations

	smc smc
}

// A deme is the state of one deme's lineages.
type deme struct {
	k        int       // lineages
	span     int64     // their intervals' total length on the axis
	lineages []lineage // the first k, when tracking
	carried  []uint64  // the mutations that each lineage carries, when descending
	index    int
	racer
}

// Simulate replaces dst by the SNPs of one locus, in order of position. Two may share a base.
func (w *Workspace) Simulate(dst *genotype.Locus, h *History, l *Locus, rng *random.Stream) error {
	if !w.begin(dst, h, l, rng) {
		return nil
	}
	rho := w.ruler.recombination * h.reach * max(1, l.Size)
	w.counting = rho <= countRho && (w.ruler.rate-w.ruler.recombination)*h.depth*max(1, l.Size) <= countMutations
	return w.run(dst, rho, rng)
}

// begin readies the workspace for a locus, and reports whether it can have a SNP.
func (w *Workspace) begin(dst *genotype.Locus, h *History, l *Locus, rng *random.Stream) bool {
	dst.Reset((h.haplotypes + 63) / 64)
	w.reset(h, l, rng)
	return w.ruler.rate > w.ruler.recombination && h.haplotypes > 1
}

func (w *Workspace) reset(h *History, l *Locus, rng *random.Stream) {
	w.rng, w.history, w.perSize, w.migration = *rng, h, 1/l.Size, l.Migration
	w.ruler.use(l.Spans)
	for len(w.demes) < 2*h.demes {
		w.demes = append(w.demes, deme{index: len(w.demes)})
	}
	for i := range w.demes[:2*h.demes] {
		w.demes[i].k, w.demes[i].span = 0, 0
	}
	w.lineages, w.tooLarge, w.mutations, w.steps = 0, false, w.mutations[:0], w.steps[:0]
}

func (w *Workspace) run(dst *genotype.Locus, rho float64, rng *random.Stream) error {
	if !w.counting {
		w.startTracking(rho)
	} else if !w.mayHaveHit() {
		*rng = w.rng
		return nil
	}
	w.goBack()
	switch {
	case w.tooLarge || len(w.mutations) == 0:
	case w.counting:
		w.descend(dst)
	default:
		w.replay(dst)
	}
	*rng = w.rng
	if w.tooLarge {
		return ErrTooLarge
	}
	return nil
}

// goBack follows the lineages through the periods until no part of the locus has two.
func (w *Workspace) goBack() {
	for i := range w.history.periods {
		p := &w.history.periods[i]
		for _, e := range p.entries {
			w.enter(e)
		}
		for _, m := range p.moves {
			w.move(m)
		}
		// Groups exchange no migrants, so each runs to the period's end by itself.
		for _, group := range p.groups {
			k := 0
			for _, d := range group {
				k += w.demes[d].k
			}
			// Only a group that holds every lineage can tell that a common ancestor is reached.
			alone := k == w.lineages && !p.pending
			d, s := &w.demes[group[0]], &p.demes[group[0]]
			switch endless := math.IsInf(p.end, 1); {
			case k == 0 || alone && k == 1:
			case len(group) == 1 && w.counting && endless:
				w.countToEnd(d, s)
			case len(group) == 1 && w.counting:
				w.countPeriod(d, s, p.end-p.start, alone)
			case len(group) == 1 && endless:
				w.trackToEnd(d, s)
			default:
				w.race(p, group, alone)
			}
			if w.tooLarge || w.lineages <= 1 && !p.pending {
				return
			}
		}
	}
}

func (w *Workspace) enter(e entry) {
	d := &w.demes[e.deme]
	if w.counting {
		w.steps = append(w.steps, step{entered, int32(e.deme), int32(e.first), uint32(e.count)})
	} else {
		d.reserve(e.count)
		for i := range e.count {
			d.lineages[d.k+i] = w.whole(uint32(e.first + i))
		}
	}
	d.k += e.count
	d.span += int64(e.count) * axis
	w.lineages += e.count
}

func (w *Workspace) move(m demography.Move) {
	from, to := &w.demes[m.From], &w.demes[m.To]
	if !w.counting {
		for i := from.k - 1; i >= 0; i-- {
			if m.Chance >= 1 || w.rng.Float64() < m.Chance {
				from.send(i, to)
			}
		}
		return
	}
	n := from.k
	if m.Chance < 1 {
		n = 0
		for range from.k {
			if w.rng.Float64() < m.Chance {
				n++
			}
		}
	}
	w.countMove(from, to, n)
}

// reserve makes room for n more lineages.
func (d *deme) reserve(n int) {
	if d.k+n > len(d.lineages) {
		d.lineages = resize(d.lineages, 2*(d.k+n))
	}
}

// resize returns s with length n, keeping its contents.
func resize[T any](s []T, n int) []T {
	if n > cap(s) {
		s = slices.Grow(s, n-len(s))
	}
	return s[:n]
}
