package exact

import (
	"cmp"
	"math"
	"slices"
)

const (
	// A Chebyshev series is cut at a weight so far below the rounding allowed, as mutation makes its terms grow.
	lastWeight = 1e-3
	// mostGrowth is the log of how far rounding may be magnified in one series.
	mostGrowth = 8
	mostWork   = 3e10 // of one period
)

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
			}
		}
	})
}

// An operator is a stretch's rates of change times its length, for the rows of the present space.
type operator struct {
	step     *step
	diagonal []lanes // the rate of leaving each row
	rates    []lanes // by route
	time     lanes
	reach    float64 // bounds the eigenvalues' size
	pieces   int     // in which the series is safe
}

func (m *memory) newOperator(st *step, part *stretch, rates []lanes) operator {
	sp := m.space
	op := operator{step: st, diagonal: m.resized(3, len(sp.keys)), time: part.generations, rates: make([]lanes, len(rates))}
	clear(op.diagonal)
	var group struct{ lineages, leaving, skew, size lanes }
	for own, axis := range st.axes {
		var leaving lanes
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
			var sum lanes
			for l := range sum {
				sum[l] = pairs(a)*part.pairRates[own][l]*op.time[l] + float64(a)*leaving[l]
			}
			byDegree = append(byDegree, sum)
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

// termCost is the work of one term of a step's series.
func (m *memory) termCost(st *step) float64 {
	return float64(len(m.space.keys)*(1+len(st.axes)+2*len(st.routes))+100) / 2
}

// terms is about how many [Solver.exponential] takes.
func (s *Solver) terms(op *operator, pieces int) float64 {
	return float64(pieces) * (math.Sqrt(-op.reach/float64(pieces)*math.Log(lastWeight*s.rounding())) + 4)
}

// exponential solves dM/dt = A·M + source over a stretch, by a Chebyshev series for each of so many pieces of it.
// It reports false, and changes nothing, if a series grew so far that rounding could show.
func (s *Solver) exponential(op *operator, pieces int) (done bool) {
	m := &s.memory
	sp, st := m.space, op.step
	half := max(op.reach/float64(pieces)/2, 1e-3) // The series is in B = 1 + A/half, whose eigenvalues lie in [−1, 1].
	m.weights = besselWeights(m.weights, half, lastWeight*s.rounding())
	s.Work += float64(pieces*len(m.weights)+10) * m.termCost(st)

	scale := 2 / (half * float64(pieces))
	rates := make([]lanes, len(op.rates))
	for r := range rates {
		rates[r] = scaled(op.rates[r], scale)
	}
	time := scaled(op.time, scale)
	terms := make([][]term, len(st.routes))
	for r, route := range st.routes {
		terms[r] = sp.route(st.axes[route.from], st.axes[route.to])
	}
	rows := len(sp.keys)
	both := m.resized(0, 2*rows)
	older, newer := both[:rows], both[rows:]
	sum, legendre := m.resized(1, rows), m.resized(2, rows)
	copy(sum, m.moments)
	for range pieces {
		copy(newer, sum)
		clear(older)
		clear(sum)
		for k, weight := range m.weights {
			// T_(k+1) = 2B·T_k − T_(k−1), in the place of the last of these.
			advance(older, newer, op.diagonal, sum, weight, -scale)
			for own, axis := range st.axes {
				summed := false
				for r, route := range st.routes {
					if route.from != own {
						continue
					}
					if !summed {
						sumAlong(legendre, newer, sp.rowsBelow(axis))
						summed = true
					}
					addTerms(older, legendre, terms[r], &rates[r])
				}
				addSource(older, sp.source(axis), &time)
			}
			if k == 0 { // T_1 is B, not 2B.
				for row := range older {
					older[row] = scaled(older[row], 0.5)
				}
			}
			older, newer = newer, older
		}
		terms, sums := largest(newer), largest(sum)
		for l := range width {
			// Mutation alone makes a term some tens of times the sum.
			if !(terms[l]*lastWeight <= sums[l]) {
				return false
			}
		}
	}
	m.moments, m.spare[1] = sum, m.moments
	return true
}

func scaled(x lanes, factor float64) lanes {
	return lanes{x[0] * factor, x[1] * factor, x[2] * factor, x[3] * factor}
}

// besselWeights returns the weights of exp(z·(B − 1)) = Σ w_k·T_k(B), which are 2·e⁻ᶻ·I_k(z) and half that for k = 0.
// Miller's recurrence runs down from beyond the last that matters, and they add up to 1.
func besselWeights(weights []float64, z, last float64) []float64 {
	top := int(10*math.Sqrt(z)) + 25
	weights = slices.Grow(weights[:0], top+2)[:top+2]
	weights[top], weights[top+1] = 1e-250, 0
	total := 0.0
	for k := top; k > 0; k-- {
		weights[k-1] = weights[k+1] + 2*float64(k)/z*weights[k]
		total += 2 * weights[k]
	}
	total += weights[0]
	weights[0] /= 2
	end := 0
	for ; end < 2 || 2*weights[end]/total > last; end++ {
		weights[end] *= 2 / total
	}
	return weights[:end]
}
