package coalescent

import (
	"math"

	"github.com/demeflow/demeflow/shared/numeric/random"
)

// The kinds of event in a race.
const (
	coalescence = iota // at the window's low rate
	hits               // mutation and recombination
	migration
	thinned // coalescence above the low rate, which the size at that moment decides
	kinds
)

// A racer is a deme's state in a race.
type racer struct {
	period       *demePeriod
	window       int
	low, more    float64 // an ordered pair's rate in this window is at least low, and at most more above it
	leave, dwell float64 // one lineage's rate of migration, and its inverse
	rates        [kinds]float64
	bound
}

// race runs a group of demes through a period, event by event (Gillespie 1977). Changing sizes are
// met by thinning against each window's bounds.
func (w *Workspace) race(p *period, demes []int, alone bool) {
	group := w.group[:0]
	for _, i := range demes {
		d := &w.demes[i]
		d.period, d.leave, d.window = &p.demes[i], p.demes[i].leave*w.migration, 0
		d.dwell = 1 / d.leave
		w.setBounds(d)
		group = append(group, d)
	}
	w.group = group
	t, duration := 0.0, p.end-p.start
	if !w.counting && !w.wide.used && len(w.ruler.pieces) == 1 && w.manyPays(spareProposals) {
		if t = w.raceMany(duration, alone); t >= duration {
			return
		}
	}
	w.resetRates()
	until, sums := w.passWindows(t), &w.sums
	for peak := 0.0; !w.tooLarge && (w.lineages > 1 || !alone); {
		u, point := w.rng.Uint64(), w.rng.Float64()
		wait, ok := random.QuickExp(u)
		if !ok {
			wait = w.rng.FinishExp(u)
		}
		local, mixed := sums[coalescence]+sums[hits], false
		total := local + (sums[migration] + sums[thinned])
		if total > peak {
			peak = total
		} else if total < peak*1e-6 {
			// The sums are kept by differences, so what rounding left of a far larger rate could now count.
			w.resetRates()
			peak = 0
			continue
		}
		if others := local + sums[thinned]; sums[migration] > mixingGain*others && w.mixingBound() > 0 {
			total = w.mixingBound()
			w.mix(min(wait/total, until-t))
			local, mixed = sums[coalescence]+sums[hits], true
		}
		if t += wait / total; !(t < until) {
			if until >= duration {
				return
			}
			t, until = until, w.passWindows(until)
			continue
		}
		var d *deme
		point *= total
		switch {
		case point < sums[coalescence]:
			if d = pick(group, coalescence, point); d.k > 1 {
				w.join(d)
			}
			if !w.counting && alone && w.pruneDue() && w.prune() {
				w.resetRates()
			}
		case point < local:
			if d = pick(group, hits, point-sums[coalescence]); d.span > 0 && w.counting {
				w.countHit(d)
			} else if d.span > 0 {
				w.hit(d, false)
			}
		case point-local < sums[thinned]:
			d = pick(group, thinned, point-local)
			if d.rates[thinned] > 0 && d.accepts(t, w.rng.Float64(), w.perSize) {
				w.join(d)
			}
		case mixed:
			continue
		default:
			if d = pick(group, migration, point-local-sums[thinned]); d.rates[migration] > 0 {
				w.migrate(d)
			}
		}
		w.setRates(d)
	}
}

// accepts decides, by a uniform u, whether a coalescence proposed above the window's low rate happens at time t.
func (d *deme) accepts(t, u, perSize float64) bool {
	return d.period.exceeds(d.window, t, (d.low+d.more*u)*2/perSize)
}

// pick returns the deme at a point along the sum of one kind's rates. That is the number of running
// sums that the point has passed, which sign bits give without a branch. Through rounding, the deme
// may have no such event.
func pick(group []*deme, kind int, point float64) *deme {
	sum, passed := 0.0, len(group)-1
	for _, d := range group[:passed] {
		sum += d.rates[kind]
		passed -= int(math.Float64bits(point-sum) >> 63)
	}
	return group[passed]
}

func (w *Workspace) join(d *deme) {
	if !w.counting {
		w.coalesce(d)
		return
	}
	w.countCoalescences(d, 1)
}

func (w *Workspace) migrate(from *deme) {
	to := &w.demes[from.period.destination(w.rng.Float64())]
	if w.counting {
		w.countMove(from, to, 1)
	} else {
		from.send(w.rng.IntN(from.k), to)
	}
	w.setRates(to)
}

// passWindows moves each deme to its window at time t, and returns the first of their ends.
func (w *Workspace) passWindows(t float64) float64 {
	until := math.Inf(1)
	for _, d := range w.group {
		windows := d.period.windows
		for windows[d.window].end <= t && d.window+1 < len(windows) {
			d.window++
			w.setBounds(d)
			w.setRates(d)
		}
		if end := windows[d.window].end; end < until {
			until = end
		}
	}
	return until
}

func (w *Workspace) setBounds(d *deme) {
	now := &d.period.windows[d.window]
	d.low, d.more = now.low*w.perSize/2, (now.high-now.low)*w.perSize/2
}

// resetRates sums the group's rates afresh.
func (w *Workspace) resetRates() {
	w.sums = [kinds]float64{}
	for _, d := range w.group {
		if d.rates = [kinds]float64{}; d.k > 0 {
			w.setRates(d)
		}
	}
}

// setRates brings a deme's rates, and the group's sums of them, up to date.
func (w *Workspace) setRates(d *deme) {
	pairs := float64(d.k * (d.k - 1))
	set := func(kind int, rate float64) {
		w.sums[kind] += rate - d.rates[kind]
		d.rates[kind] = rate
	}
	set(coalescence, pairs*d.low)
	set(hits, float64(d.span)*(w.ruler.rate/axis))
	set(migration, float64(d.k)*d.leave)
	set(thinned, pairs*d.more)
}
