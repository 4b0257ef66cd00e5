package coalescent

import (
	"cmp"
	"math"
	"slices"
)

// float follows one lineage back from a time and deme until it meets the tree, and returns the branch
// and the time. Its path is left in smc.path. Above the root, the root's own lineage moves as well.
func (w *Workspace) float(time float64, deme int) (target int, _ float64) {
	t, periods := &w.smc, w.history.periods
	t.path = append(t.path[:0], stop{time, deme})
	t.listCrossings(time)
	root := &t.nodes[t.root]
	root.path = root.path[:1]
	// While the first tree is planted, the root may be a younger sample that has to catch up.
	now, events := min(time, root.time), t.events
	for period := 0; ; {
		for periods[period].end <= now {
			period++
		}
		p := &periods[period]
		next := p.end
		if len(events) > 0 {
			next = min(next, events[0].time)
		}
		for _, start := range [...]float64{time, root.time} {
			if start > now {
				next = min(next, start)
			}
		}
		floating, rootDeme, above := now >= time, root.path[len(root.path)-1].deme, now >= root.time
		meeting, leaving, rootLeaving := math.Inf(1), math.Inf(1), math.Inf(1)
		if floating {
			s, others := &p.demes[deme], t.counts[deme]
			if above && rootDeme == deme {
				others++
			}
			if others > 0 {
				if due := s.intensityTo(now-p.start) + w.rng.Exp()/(float64(others)*w.perSize); due < s.intensity {
					meeting = max(now, p.start+s.timeAt(due))
				}
			}
			leaving = w.departure(s, now)
		}
		if above {
			rootLeaving = w.departure(&p.demes[rootDeme], now)
		}
		switch now = min(next, meeting, leaving, rootLeaving); now {
		case next:
			for ; len(events) > 0 && events[0].time == now; events = events[1:] {
				t.counts[events[0].deme] += events[0].change
			}
			if now == p.end && floating {
				deme = w.passMoves(&periods[period+1], deme)
				t.path = extend(t.path, now, deme)
			}
			if now == p.end && above {
				root.path = extend(root.path, now, w.passMoves(&periods[period+1], rootDeme))
			}
		case meeting:
			if above {
				return t.root, now
			}
			return t.branchIn(deme, now, w.rng.IntN(t.counts[deme])), now
		case leaving:
			deme = p.demes[deme].destination(w.rng.Float64())
			t.path = extend(t.path, now, deme)
		default:
			root.path = extend(root.path, now, p.demes[rootDeme].destination(w.rng.Float64()))
		}
	}
}

func (w *Workspace) departure(s *demePeriod, now float64) float64 {
	if s.leave == 0 {
		return math.Inf(1)
	}
	return now + w.rng.Exp()/(s.leave*w.migration)
}

// passMoves returns where the moves at a period's start take a lineage.
func (w *Workspace) passMoves(p *period, deme int) int {
	for _, m := range p.moves {
		if m.From == deme && w.rng.Float64() < m.Chance {
			deme = m.To
		}
	}
	return deme
}

func extend(path []stop, time float64, deme int) []stop {
	if path[len(path)-1].deme == deme {
		return path
	}
	return append(path, stop{time, deme})
}

// listCrossings counts the lineages below the root in each deme at a time, and lists the later changes in order.
func (t *smc) listCrossings(time float64) {
	clear(t.counts)
	t.events = t.events[:0]
	for i := range t.nodes {
		n := &t.nodes[i]
		if n.parent == none || t.top(n) <= time {
			continue
		}
		first := stopAt(n.path, time)
		for j, s := range n.path[first:] {
			if s.time <= time {
				t.counts[s.deme]++
			} else {
				t.events = append(t.events, crossing{s.time, s.deme, 1})
			}
			end := t.top(n)
			if next := first + j + 1; next < len(n.path) {
				end = n.path[next].time
			}
			t.events = append(t.events, crossing{end, s.deme, -1})
		}
	}
	slices.SortFunc(t.events, func(a, b crossing) int { return cmp.Compare(a.time, b.time) })
}

// branchIn returns the i-th of the branches that are in a deme at a time.
func (t *smc) branchIn(deme int, time float64, i int) int {
	for branch := range t.nodes {
		n := &t.nodes[branch]
		if n.parent != none && n.time <= time && time < t.top(n) && n.path[stopAt(n.path, time)].deme == deme {
			if i == 0 {
				return branch
			}
			i--
		}
	}
	panic("coalescent: the tree's lineages were miscounted")
}
