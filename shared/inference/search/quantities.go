package search

import (
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/model/demography"
)

// A summary names the quantities that any history of some populations has, and finds them in a graph.
type summary struct {
	populations []string
	names       []string
	log         []bool
}

func newSummary(populations []string) *summary {
	s := &summary{populations: populations}
	s.each(nil, nil, func(name string, log bool, _ func() float64) {
		unique(&s.names, name)
		s.log = append(s.log, log)
	})
	return s
}

// of returns NaN for a quantity that the graph lacks. Sudden says whether a population's steps of size count as changes.
func (s *summary) of(g *demography.Graph, sudden func(population int) bool) (values []float64) {
	s.each(g, sudden, func(_ string, _ bool, value func() float64) { values = append(values, value()) })
	return values
}

func (s *summary) each(g *demography.Graph, sudden func(int) bool, visit func(name string, log bool, value func() float64)) {
	deme := func(p int) int {
		return slices.IndexFunc(g.Demes, func(d demography.Deme) bool { return d.Name == s.populations[p] })
	}
	generations := func(time float64) float64 { return time / g.GenerationTime }
	pairs := func(visit func(a, b int, names string)) {
		for a, first := range s.populations {
			for b, second := range s.populations[a+1:] {
				visit(a, a+1+b, first+"_"+second)
			}
		}
	}
	lastSplit := func(a int) float64 {
		time := math.Inf(1)
		for b := range s.populations {
			if b != a {
				time = min(time, splitTime(g, deme(a), deme(b)))
			}
		}
		return time
	}
	pairs(func(a, b int, names string) {
		visit("T_"+names, true, func() float64 { return generations(splitTime(g, deme(a), deme(b))) })
	})
	for a, name := range s.populations {
		change := func() (time, before float64) {
			if !sudden(a) {
				return math.NaN(), math.NaN()
			}
			return largestChange(g, deme(a), lastSplit(a))
		}
		visit("N_"+name, true, func() float64 { return g.SizeAlong(deme(a), g.Demes[deme(a)].EndTime()) })
		if len(s.populations) > 1 {
			visit("N_mean_"+name, true, func() float64 { return harmonicSize(g, deme(a), g.Demes[deme(a)].EndTime(), lastSplit(a)) })
		}
		visit("T_change_"+name, true, func() float64 { time, _ := change(); return generations(time) })
		visit("N_before_"+name, true, func() float64 { _, before := change(); return before })
	}
	pairs(func(a, b int, names string) {
		visit("N_ancestor_"+names, true, func() float64 {
			if time := splitTime(g, deme(a), deme(b)); !math.IsInf(time, 1) {
				return g.SizeAlong(deme(a), time)
			}
			return math.NaN()
		})
	})
	pairs(func(a, b int, names string) {
		for _, way := range [][2]int{{a, b}, {b, a}} {
			visit("m_"+s.populations[way[0]]+"_to_"+s.populations[way[1]], false, func() float64 {
				rate, _ := present(g, deme(way[0]), deme(way[1]))
				return rate
			})
		}
		visit("T_contact_"+names, true, func() float64 {
			_, forth := present(g, deme(a), deme(b))
			_, back := present(g, deme(b), deme(a))
			if since := max(forth, back); since > 0 && since < min(g.Demes[deme(a)].StartTime, g.Demes[deme(b)].StartTime) {
				return generations(since)
			}
			return math.NaN()
		})
	})
}

// splitTime returns when two demes' lines meet, back in time.
func splitTime(g *demography.Graph, a, b int) float64 {
	time := math.Inf(1)
	for i := range g.Demes {
		if start := g.Demes[i].StartTime; start < time && g.Line(a, start) == g.Line(b, start) {
			time = start
		}
	}
	return time
}

// present returns the rate of migration now, and since when it has flowed.
func present(g *demography.Graph, source, dest int) (rate, since float64) {
	for _, m := range g.Migrations {
		if m.Source == source && m.Dest == dest && m.Flows(0) {
			return m.Rate, m.StartTime
		}
	}
	return 0, 0
}

// alongLine visits the epochs of a deme's line that lie in [young, old), youngest first, each with the part that does.
func alongLine(g *demography.Graph, deme int, young, old float64, visit func(e *demography.Epoch, young, old float64)) {
	for young < old {
		e := g.Demes[g.Line(deme, young)].EpochAt(young)
		visit(e, young, min(old, e.StartTime))
		young = e.StartTime
	}
}

func harmonicSize(g *demography.Graph, deme int, young, old float64) float64 {
	drift := 0.0
	alongLine(g, deme, young, old, func(e *demography.Epoch, young, old float64) {
		a, b := e.SizeAt(young), e.SizeAt(old)
		switch {
		case math.Abs(a-b) < 1e-9*a:
			drift += (old - young) / a
		case e.SizeFunction == demography.Linear:
			drift += (old - young) * math.Log(b/a) / (b - a)
		default:
			drift += (old - young) * (1/a - 1/b) / math.Log(b/a)
		}
	})
	return (old - young) / drift
}

// largestChange returns the time of the largest step of size on a deme's line since a time, and the size before it.
func largestChange(g *demography.Graph, deme int, since float64) (time, before float64) {
	time, before = math.NaN(), math.NaN()
	largest := 1e-9
	alongLine(g, deme, g.Demes[deme].EndTime(), since, func(e *demography.Epoch, _, old float64) {
		if old < since {
			earlier := g.SizeAlong(deme, old)
			if step := math.Abs(math.Log(earlier / e.SizeAt(old))); step > largest {
				largest, time, before = step, old, earlier
			}
		}
	})
	return time, before
}
