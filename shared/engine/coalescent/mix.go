package coalescent

import "github.com/demeflow/demeflow/shared/model/demography"

// Where migration is far more frequent than anything else, a race spends its time on updating rates.
// But until something else happens lineages move independently. So that next event is proposed at a
// rate which holds wherever they are, each lineage walks until then by itself, and the proposal is thinned.

// mixingBound returns the rate of those proposals, or 0 if mixing would not pay.
func (w *Workspace) mixingBound() float64 {
	k, high := 0, 0.0
	for _, d := range w.group {
		k += d.k
		if d.low+d.more > high {
			high = d.low + d.more
		}
	}
	if bound := float64(k*(k-1))*high + w.sums[hits]; w.sums[migration] > bound*float64(mixingGain+k/2) {
		return bound
	}
	return 0
}

// mixingGain is the fewest migrations for each other event at which mixing is considered.
const mixingGain = 6

// mix lets the group's lineages migrate for some time. Those that end elsewhere wait in that deme's
// buffer until all have walked, so that none is picked twice.
func (w *Workspace) mix(duration float64) {
	arrivals := w.demes[w.history.demes:]
	for _, from := range w.group {
		for i := from.k - 1; i >= 0; i-- {
			at := from
			for left := duration - w.rng.Exp()*at.dwell; left > 0; left -= w.rng.Exp() * at.dwell {
				at = &w.demes[at.period.destination(w.rng.Float64())]
			}
			if at != from && w.counting {
				w.countMove(from, &arrivals[at.index], 1)
			} else if at != from {
				from.send(i, &arrivals[at.index])
			}
		}
	}
	for _, d := range w.group {
		w.move(demography.Move{From: arrivals[d.index].index, To: d.index, Chance: 1})
	}
	w.resetRates()
}
