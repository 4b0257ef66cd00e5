package coalescent

import (
	"fmt"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/model/demography"
)

// A Sample is a number of haplotypes taken from a deme, at a time in the graph's units.
type Sample struct {
	Deme       int
	Time       float64
	Haplotypes int
}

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
	moves      []move
	demes      []demePeriod // by deme; only those in a group are set
	groups     [][]int      // the demes that lineages can reach, joined where they exchange migrants
	pending    bool         // older samples are still to enter
}

// An entry adds the haplotypes [first, first+count) to a deme.
type entry struct{ deme, first, count int }

// A move sends each lineage of one deme to another with the given chance.
type move struct {
	from, to int
	chance   float64
}

// NewHistory prepares a graph for samples of the given ploidy. Haplotypes are numbered in the order of samples.
func NewHistory(g *demography.Graph, samples []Sample, ploidy int) (*History, error) {
	h := &History{demes: len(g.Demes)}
	if err := checkSupported(g, samples); err != nil {
		return nil, err
	}
	times := changeTimes(g, samples)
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

func checkSupported(g *demography.Graph, samples []Sample) error {
	for _, d := range g.Demes {
		for _, e := range d.Epochs {
			switch {
			case e.SelfingRate != 0:
				return fmt.Errorf("deme %s has a selfing_rate, which is not simulated; remove it, or model one haplotype of each inbred individual with `ploidy: 1`", d.Name)
			case e.CloningRate != 0:
				return fmt.Errorf("deme %s has a cloning_rate, which is not simulated; remove it", d.Name)
			}
		}
	}
	for _, s := range samples {
		d := &g.Demes[s.Deme]
		if end := d.Epochs[len(d.Epochs)-1].EndTime; !(s.Time >= end && s.Time < d.StartTime) {
			return fmt.Errorf("deme %s is sampled at time %g but exists only from %g to %g; change the sample's time, or add a constraint", d.Name, s.Time, d.StartTime, end)
		}
	}
	return nil
}

// changeTimes lists when anything changes, from the youngest sample to infinity, in the graph's units.
func changeTimes(g *demography.Graph, samples []Sample) []float64 {
	times := append(make([]float64, 0, 16), math.Inf(1))
	for _, s := range samples {
		times = append(times, s.Time)
	}
	youngest := slices.Min(times)
	for _, d := range g.Demes {
		for _, e := range d.Epochs {
			times = append(times, e.StartTime, e.EndTime)
		}
	}
	for _, m := range g.Migrations {
		times = append(times, m.StartTime, m.EndTime)
	}
	for _, p := range g.Pulses {
		times = append(times, p.Time)
	}
	slices.Sort(times)
	times = slices.Compact(times)
	return times[slices.Index(times, youngest):]
}

func (p *period) addEntries(samples []Sample, time float64, occupied []bool) {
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

// addMoves undoes what happened at one time: the pulses, last first, and then the founding of demes.
func (p *period) addMoves(g *demography.Graph, time float64, occupied []bool) {
	// Each move takes its share of the lineages that the moves before it have left.
	share := func(from int, sources []int, proportions []float64, rest float64) {
		for i := len(sources) - 1; i >= 0; i-- {
			if proportions[i] > 0 && occupied[from] {
				left := rest
				for _, x := range proportions[:i+1] {
					left += x
				}
				p.moves = append(p.moves, move{from, sources[i], proportions[i] / left})
				occupied[sources[i]], occupied[from] = true, proportions[i] < left
			}
		}
	}
	for _, pulse := range slices.Backward(g.Pulses) {
		if pulse.Time == time {
			rest := 1.0
			for _, x := range pulse.Proportions {
				rest -= x
			}
			share(pulse.Dest, pulse.Sources, pulse.Proportions, max(0, rest))
		}
	}
	for i, d := range g.Demes {
		if d.StartTime == time {
			share(i, d.Ancestors, d.Proportions, 0)
		}
	}
}

// addRoutes follows migration back in time from the occupied demes, and groups the demes that it joins.
func (p *period) addRoutes(g *demography.Graph, time float64, occupied []bool) {
	for _, m := range g.Migrations {
		if m.Rate > 0 && m.EndTime <= time && time < m.StartTime {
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
