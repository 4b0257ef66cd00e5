package coalescent

import (
	"fmt"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/model/demography"
)

// A History is a Demes graph as lineages meet it, going back from the present: periods in which
// nothing changes but sizes. It is prepared once for a draw and read by any number of workspaces.
type History struct {
	periods    []period
	demes      int
	haplotypes int
	// reach, in generations, bounds twice the time for which two lineages recombine without meeting:
	// 4N in a lone diploid deme. Times a locus's recombination rate it is the ρ that sizes the masks.
	reach float64
	depth float64 // a rough total branch length
	// early bounds the branches' length before the last period, when one deme of lastSize haplotypes
	// is left. It is infinite if there is migration.
	early, lastSize float64
}

// A period covers [start, end) in generations. Its entries, then its moves, happen at start.
type period struct {
	start, end float64
	entries    []entry
	moves      []demography.Move
	demes      []demePeriod // by deme; only those in a group are set
	groups     [][]int      // the demes that lineages can reach, joined where they exchange migrants
	pending    bool         // older samples are still to enter
}

// An entry adds the haplotypes [first, first+count) to a deme.
type entry struct{ deme, first, count int }

// NewHistory prepares a graph for samples of the given ploidy. Haplotypes are numbered in the order of samples.
func NewHistory(g *demography.Graph, samples []demography.Sample, ploidy int) (*History, error) {
	h := &History{demes: len(g.Demes)}
	if err := g.Supports(samples); err != nil {
		return nil, err
	}
	times := g.ChangeTimes(samples)
	for _, s := range samples {
		h.haplotypes += s.Haplotypes
	}
	h.periods = make([]period, len(times)-1)
	demes := make([]demePeriod, len(h.periods)*h.demes)
	occupied := make([]bool, h.demes)
	for i := range h.periods {
		p := &h.periods[i]
		p.start, p.end = times[i]/g.GenerationTime, times[i+1]/g.GenerationTime
		p.demes = demes[i*h.demes:][:h.demes]
		p.addEntries(samples, times[i], occupied)
		p.addMoves(g, times[i], occupied)
		p.addRoutes(g, times[i], occupied)
		for _, group := range p.groups {
			for _, d := range group {
				p.demes[d].setSize(&g.Demes[d], times[i], times[i+1], g.GenerationTime, ploidy, h.haplotypes)
			}
		}
	}
	h.measure()
	return h, h.periods[len(h.periods)-1].checkMeeting(g)
}

func (p *period) addEntries(samples []demography.Sample, time float64, occupied []bool) {
	first := 0
	for _, s := range samples {
		if s.Time == time {
			p.entries = append(p.entries, entry{s.Deme, first, s.Haplotypes})
			occupied[s.Deme] = true
		}
		p.pending = p.pending || s.Time > time
		first += s.Haplotypes
	}
}

// addMoves keeps the moves of one time that can meet a lineage.
func (p *period) addMoves(g *demography.Graph, time float64, occupied []bool) {
	var room [8]demography.Move
	for _, m := range g.AppendMoves(room[:0], time) {
		if occupied[m.From] {
			p.moves = append(p.moves, m)
			occupied[m.To], occupied[m.From] = true, m.Chance < 1
		}
	}
}

// addRoutes follows migration back in time from the occupied demes, and groups the demes that it joins.
func (p *period) addRoutes(g *demography.Graph, time float64, occupied []bool) {
	for _, m := range g.Migrations {
		if m.Flows(time) {
			s := &p.demes[m.Dest]
			s.leave += m.Rate
			s.routes = append(s.routes, route{m.Source, s.leave})
		}
	}
	p.spread(occupied)
	label := make([]int, len(occupied))
	for d := range label {
		label[d] = d
	}
	for d := range label {
		for _, r := range p.demes[d].routes {
			if from, to := label[d], label[r.to]; occupied[d] && from != to {
				for i := range label {
					if label[i] == from {
						label[i] = to
					}
				}
			}
		}
	}
	members := make([]int, 0, len(label))
	for leader := range label {
		first := len(members)
		for d, l := range label {
			if l == leader && occupied[d] {
				members = append(members, d)
			}
		}
		if len(members) > first {
			p.groups = append(p.groups, members[first:])
		}
	}
}

// spread marks every deme that a lineage in a marked one can migrate to.
func (p *period) spread(marked []bool) {
	for grew := true; grew; {
		grew = false
		for d := range marked {
			for _, r := range p.demes[d].routes {
				if marked[d] && !marked[r.to] {
					marked[r.to], grew = true, true
				}
			}
		}
	}
}

// checkMeeting requires that the last period has a deme that every lineage can reach.
func (p *period) checkMeeting(g *demography.Graph) error {
	demes := slices.Concat(p.groups...)
	if len(demes) == 1 {
		return nil
	}
	reach := make([][]bool, len(demes))
	for i, d := range demes {
		reach[i] = make([]bool, len(p.demes))
		reach[i][d] = true
		p.spread(reach[i])
		for j, other := range reach[:i] {
			if !slices.ContainsFunc(demes, func(d int) bool { return other[d] && reach[i][d] }) {
				return fmt.Errorf("lineages in demes %s and %s can never meet; give them a common ancestor, or migration that has no start_time", g.Demes[demes[j]].Name, g.Demes[d].Name)
			}
		}
	}
	return nil
}

func (h *History) measure() {
	var largest, sum float64
	for i := range h.periods {
		p := &h.periods[i]
		var size, demes float64
		for _, group := range p.groups {
			for _, d := range group {
				size += max(p.demes[d].young, p.demes[d].old)
				demes++
			}
			h.lastSize = p.demes[group[0]].young
			if len(group) > 1 {
				h.early = math.Inf(1)
			}
		}
		span := 2 * min(size, p.end-p.start)
		largest, sum = max(largest, 2*size), sum+span
		if i < len(h.periods)-1 {
			h.depth += demes * (p.end - p.start)
			h.early += float64(h.haplotypes) * (p.end - p.start)
		}
	}
	h.reach = min(largest, sum)
	h.depth += h.reach * math.Log(float64(h.haplotypes)+1)
}
