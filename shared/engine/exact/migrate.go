package exact

import (
	"cmp"
	"math"
	"slices"
)

const mostWork = 3e10 // of one period

// migrate takes a group of demes that exchange migrants through a step.
func (s *Solver) migrate(i, count int) error {
	m := &s.memory
	st := &m.lanes[0].steps[i]
	rates := make([]lanes, len(st.routes))
	for r := range rates {
		for l, lane := range m.lanes {
			rates[r][l] = lane.migration * lane.steps[i].routes[r].migration.Rate
		}
	}
	terms := cmp.Or(s.Patience, mostWork/m.termCost(st))
	return m.stretches(i, count, func(part *stretch) error {
		op := m.newOperator(st, part, rates)
		if len(st.axes) == 2 && s.terms(&op, op.pieces) > s.pairSeries().length() {
			return s.pairExponential(&op, &terms)
		}
		for pieces := op.pieces << s.Refinement; ; pieces *= 2 {
			m.approximate = m.approximate || pieces > 1
			if terms -= s.terms(&op, pieces); !(terms >= 0) {
				return ErrStiff
			}
			if s.exponential(&op, pieces) {
				return nil
			} else if m.space.lowered {
				return errLowCeiling
			}
		}
	})
}

// An operator is a stretch's rates of change times its length, for the rows of the present space.
type operator struct {
	step     *step
	diagonal []lanes // the rate of leaving each row
	rates    []lanes // by route
	// By axis, the rates at which a pair of lineages coalesces and one lineage migrates.
	pairRates, leaving []lanes
	time               lanes
	reach              float64 // bounds the eigenvalues' size
	pieces             int     // in which the series is safe
}

func (m *memory) newOperator(st *step, part *stretch, rates []lanes) operator {
	sp := m.space
	op := operator{step: st, diagonal: m.resized(3, len(sp.keys)), time: part.generations, pairRates: part.pairRates}
	all := make([]lanes, len(rates)+len(st.axes))
	op.rates, op.leaving = all[:len(rates)], all[len(rates):]
	clear(op.diagonal)
	var group struct{ lineages, leaving, skew, size lanes }
	for own, axis := range st.axes {
		leaving := &op.leaving[own]
		for r, route := range st.routes {
			if route.from != own {
				continue
			}
			back := slices.IndexFunc(st.routes, route.reverses)
			for l, rate := range rates[r] {
				op.rates[r][l] = rate * op.time[l]
				leaving[l] += op.rates[r][l]
				if back >= 0 {
					rate -= rates[back][l]
				}
				group.skew[l] = max(group.skew[l], math.Abs(rate)*op.time[l])
			}
		}
		byDegree := m.byDegree[0][:0]
		for a := range sp.most[axis] + 1 {
			byDegree = append(byDegree, op.leavingAt(own, a))
		}
		m.byDegree[0] = byDegree
		for row := range op.diagonal {
			x, more := &op.diagonal[row], &byDegree[sp.degree(row, axis)]
			x[0] += more[0]
			x[1] += more[1]
			x[2] += more[2]
			x[3] += more[3]
		}
		for l := range leaving {
			group.lineages[l] = max(group.lineages[l], float64(sp.most[axis]))
			group.leaving[l] = max(group.leaving[l], leaving[l])
			group.size[l] += 1 / (part.pairRates[own][l] * op.time[l])
		}
	}
	fastest := largest(op.diagonal)
	for l, n := range group.lineages {
		op.reach = max(op.reach, fastest[l]+n*group.leaving[l])
		// Uneven migration spreads the eigenvalues' influence off the real line, where Chebyshev's polynomials grow.
		off, along := n*group.skew[l], n*group.leaving[l]+n*n/2/group.size[l]
		op.pieces = max(op.pieces, 1+int(min(off*off/(4*along)/mostGrowth, 1e9)))
	}
	return op
}

// leavingAt is what a degree on one axis adds to the diagonal.
func (op *operator) leavingAt(own, degree int) (sum lanes) {
	for l := range sum {
		sum[l] = pairs(degree)*op.pairRates[own][l]*op.time[l] + float64(degree)*op.leaving[own][l]
	}
	return sum
}

func (r route) reverses(other route) bool { return other.from == r.to && other.to == r.from }

// largest returns each lane's largest size. The bits of positive numbers have their order, with NaN above all.
func largest(rows []lanes) (sizes lanes) {
	var a, b, c, d uint64
	for i := range rows {
		row := &rows[i]
		a, b = max(a, math.Float64bits(row[0])<<1), max(b, math.Float64bits(row[1])<<1)
		c, d = max(c, math.Float64bits(row[2])<<1), max(d, math.Float64bits(row[3])<<1)
	}
	return lanes{math.Float64frombits(a >> 1), math.Float64frombits(b >> 1), math.Float64frombits(c >> 1), math.Float64frombits(d >> 1)}
}

func scaled(x lanes, factor float64) lanes {
	return lanes{x[0] * factor, x[1] * factor, x[2] * factor, x[3] * factor}
}
