package exact

import (
	"errors"
)

// Migration lets every lineage reach one deme, but they seldom gather there before they coalesce. The degrees that only such
// a gathering needs are many, and they are the stiffest, so they are left out as far as no cell can show it.

// ceilingStep rounds ceilings up, so that similar models share their spaces.
const ceilingStep = 4

// errLowCeiling asks for a solution without ceilings. They can make a series grow, where many lineages migrate one way.
var errLowCeiling = errors.New("a series grew under a ceiling")

// ceilings returns, for each widening step of a form, the greatest degree that matters on each of its older axes.
// They suit all the lanes.
func (s *Solver) ceilings(t *table, all []lane) [][]int {
	steps := all[0].steps
	ceilings := make([][]int, len(steps))
	for i := range steps {
		if steps[i].kind != widening {
			continue
		}
		before, _ := axesAt(steps, i, len(t.sizes))
		for axis, reached := range steps[i].older {
			start := 0
			if axis < len(before) {
				start = t.spaces.haplotypes(before[axis])
			}
			degree := lastDegree(start, t.spaces.haplotypes(reached), inflow(all, i, axis), lastWeight*s.rounding())
			ceilings[i] = append(ceilings[i], (degree+ceilingStep-1)/ceilingStep*ceilingStep)
		}
	}
	return ceilings
}

// inflow returns the most that a lineage's rate of moving to an axis is, over the rate at which a pair coalesces there,
// from one step until the axes next change.
func inflow(all []lane, from, axis int) (most float64) {
	for _, l := range all {
		for i := from + 1; i < len(l.steps) && l.steps[i].older == nil; i++ {
			st := &l.steps[i]
			for _, r := range st.routes {
				if e := st.epochs[r.to]; st.axes[r.to] == axis {
					size := l.haplotypesEach() * max(e.SizeAt(st.young), e.SizeAt(st.old))
					most = max(most, l.migration*r.migration.Rate*size)
				}
			}
		}
	}
	return most
}

// lastDegree returns the greatest degree whose weight in any cell can pass a least one, in a deme that starts with some of
// so many lineages. The chance of n there is at most that of a process of births and deaths, at balance. Among n, degree a
// has a weight of at most about the root of Π (n − i + 1)/(n + i + 1) over i ≤ a, the Bernstein–Durrmeyer eigenvalue.
func lastDegree(start, lineages int, inflow, least float64) int {
	degree, chance := start, 1.0
	for n := start + 1; n <= lineages && chance > least; n++ {
		if n > 1 {
			chance = min(1, chance*inflow*float64(lineages-n+1)/pairs(n))
		}
		eigenvalue, enough := 1.0, (least/chance)*(least/chance)
		for a := 1; a <= n && eigenvalue > enough; a++ {
			eigenvalue *= float64(n-a+1) / float64(n+a+1)
			if eigenvalue > enough {
				degree = max(degree, a)
			}
		}
	}
	return degree
}
