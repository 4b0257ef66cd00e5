package coalescent

import "github.com/demeflow/demeflow/shared/numeric/random"

// A step is an entry of the counting engine's log. It names no lineage, since those of a deme are alike.
type step struct {
	kind  stepKind
	deme  int32
	other int32  // the deme moved to, or the first haplotype entered
	value uint32 // a number of lineages, or a point on the axis
}

type stepKind uint8

const (
	coalesced stepKind = iota
	mutated
	recombined
	moved
	entered
)

// firstHit holds the random numbers that decide a locus's first mutation or recombination. Drawn
// before anything else, they often show that there is none, whatever the genealogy.
type firstHit struct {
	wait float64 // exponential: the hits to be expected before the next, in periods without migration
	last float64 // uniform, for the last deme

	// quiet is the chance of no hit if every haplotype reached the last deme. It is kept for its odds.
	quiet, odds float64
	haplotypes  int
}

// mayHaveHit reports whether the locus may have a hit.
func (w *Workspace) mayHaveHit() bool {
	h, f := w.history, &w.firstHit
	f.wait, f.last = w.rng.Exp(), w.rng.Float64()
	if f.wait < h.early*w.ruler.rate {
		return true
	}
	if odds := 2 * w.ruler.rate * h.lastSize / w.perSize; odds != f.odds || h.haplotypes != f.haplotypes {
		growth := 1.0
		for _, inverse := range w.reciprocals(h.haplotypes - 1)[1:] {
			growth *= 1 + odds*inverse
		}
		f.quiet, f.odds, f.haplotypes = 1/growth, odds, h.haplotypes
	}
	return f.last >= f.quiet
}

// countPeriod runs a deme without migrants through a period, in its own coalescent time. It only
// coalesces until a mutation or recombination is due. That is drawn at the present number of
// lineages, which can only fall meanwhile, and is thinned by how far it fell.
func (w *Workspace) countPeriod(d *deme, s *demePeriod, duration float64, alone bool) {
	for t, spent := 0.0, 0.0; !w.tooLarge; {
		before, inverse := d.k, w.reciprocals(d.k)
		t += w.firstHit.wait * inverse[before] / w.ruler.rate
		limit := s.intensity
		if t < duration {
			limit, w.firstHit.wait = s.intensityTo(t), w.rng.Exp()
		} else {
			w.firstHit.wait = (t - duration) * float64(before) * w.ruler.rate
		}
		k, rng := before, w.rng
		for left := (limit - spent) * w.perSize / 2; k > 1; k-- {
			u := rng.Uint64()
			wait, ok := random.QuickExp(u)
			if !ok {
				w.rng = rng
				wait = w.rng.FinishExp(u)
				rng = w.rng
			}
			if left -= wait * (inverse[k] * inverse[k-1]); left < 0 {
				break
			}
		}
		w.rng, spent = rng, limit
		w.countCoalescences(d, before-k)
		if t >= duration || alone && k == 1 {
			return
		}
		if w.rng.IntN(before) < k {
			w.countHit(d)
		}
	}
}

// countToEnd runs the last deme, whose size is constant, so that only the order of events matters.
// Among k lineages the next event is a coalescence with chance 1/(1 + odds/(k−1)), and one uniform
// number finds the length of a whole run of them.
func (w *Workspace) countToEnd(d *deme, s *demePeriod) {
	odds := 2 * w.ruler.rate * s.young / w.perSize
	for u := w.firstHit.last; !w.tooLarge; u = w.rng.Float64() {
		k, inverse := d.k, w.reciprocals(d.k)
		for ; k > 1; k-- {
			if u *= 1 + odds*inverse[k-1]; u >= 1 {
				break
			}
		}
		w.countCoalescences(d, d.k-k)
		if k == 1 {
			return
		}
		w.countHit(d)
	}
}

// reciprocals returns 1/i for i up to k.
func (w *Workspace) reciprocals(k int) []float64 {
	for len(w.reciprocal) <= k {
		w.reciprocal = append(w.reciprocal, 1/float64(len(w.reciprocal)))
	}
	return w.reciprocal[:k+1]
}

func (w *Workspace) countCoalescences(d *deme, n int) {
	if n > 0 {
		w.steps = append(w.steps, step{kind: coalesced, deme: int32(d.index), value: uint32(n)})
		d.add(-n)
		w.lineages -= n
	}
}

// countHit records a mutation or a recombination.
func (w *Workspace) countHit(d *deme) {
	u := w.rng.Uint64()
	x, kind := uint32(u>>(64-axisBits)), recombined
	if uint64(uint32(u)) < w.ruler.piece(x).mutation {
		w.mutations, kind = append(w.mutations, x), mutated
	} else {
		d.add(1)
		w.lineages++
	}
	w.steps = append(w.steps, step{kind: kind, deme: int32(d.index), value: x})
	w.tooLarge = len(w.steps) > maxEvents
}

func (w *Workspace) countMove(from, to *deme, n int) {
	if n > 0 {
		w.steps = append(w.steps, step{moved, int32(from.index), int32(to.index), uint32(n)})
		w.tooLarge = len(w.steps) > maxEvents
		from.add(-n)
		to.add(n)
	}
}

// add changes the number of lineages, all of which carry the whole locus.
func (d *deme) add(n int) {
	d.k += n
	d.span += int64(n) * axis
}
