package exact

import (
	"cmp"
	"math"
	"slices"
)

// Where any number of demes exchange migrants, the exponential is a Chebyshev series in the rates themselves. A term takes
// the rows level by level, a level being one total degree in those demes. Migration reads sums along the axes from its own level and
// that of two degrees fewer, so only two levels of sums are kept, and they stay in the cache.

const (
	// A series is cut at a weight so far below the rounding allowed, as mutation makes its terms grow.
	lastWeight = 1e-3
	// mostGrowth is the log of how far rounding may be magnified in one series.
	mostGrowth = 8
)

// A groupPlan orders a space's rows in levels, the even ones first.
type groupPlan struct {
	rows    []int32 // the space's, by place
	levels  []level
	belows  []below // by place, then axis
	moves   []move  // by place, then route
	sources []term  // their rows are places
	sums    int     // that are kept; the first is always 0
	degrees int     // of each axis and each route, in the tables of weights
}

// A level is a range of places, and where their sums go.
type level struct{ first, end, sums int }

// A below leads from a row to the sum with two degrees fewer on one axis.
type below struct{ sum, weights int32 }

// A move leads from a row to the sums with a degree fewer where a lineage leaves, and one more or fewer where it arrives.
type move struct{ higher, lower, weights int32 }

// axisWeights are those of one degree a on one axis. A sum is kept times 2a + 1, the factor that its readers need.
type axisWeights struct {
	diagonal, leaving lanes // for the term: on the row itself, and on the sum below it
	own, carried      lanes // likewise for its sum
}

// routeWeights are those of one degree where a route arrives.
type routeWeights struct{ higher, lower lanes }

// A groupTerm is what all rows share, for one term of the series.
type groupTerm struct {
	sums         []lanes
	byAxis       []axisWeights
	byRoute      []routeWeights
	axes, routes int
	weight       float64
}

func (s *space) groupPlan(st *step) *groupPlan {
	var room [64]byte
	key := append(room[:0], byte(len(st.axes)))
	for _, axis := range st.axes {
		key = append(key, byte(axis))
	}
	for _, r := range st.routes {
		key = append(key, byte(r.from), byte(r.to))
	}
	plan, ok := s.groups[string(key)]
	if !ok {
		const mostKept = 8 // A search meets new sets of routes for as long as it lasts.
		if len(s.groups) == mostKept {
			clear(s.groups)
		}
		plan = s.newGroupPlan(st)
		s.groups[string(key)] = plan
	}
	return plan
}

func (s *space) newGroupPlan(st *step) *groupPlan {
	plan, axes, routes := s.levelled(st.axes), len(st.axes), len(st.routes)
	places, sums := make([]int32, len(s.keys)), make([]int32, len(s.keys))
	for _, l := range plan.levels {
		for place := l.first; place < l.end; place++ {
			places[plan.rows[place]] = int32(place)
			sums[plan.rows[place]] = int32(l.sums + axes*(place-l.first))
		}
	}
	sumOf := func(row int32, own int) int32 {
		if row == 0 {
			return 0
		}
		return sums[row] + int32(own)
	}
	weightsOf := func(table int, row int32, own int) int32 {
		return int32(table*plan.degrees + s.degree(int(row), st.axes[own]))
	}
	plan.belows, plan.moves = make([]below, len(plan.rows)*axes), make([]move, len(plan.rows)*routes)
	for own, axis := range st.axes {
		lower := s.rowsBelow(axis)
		for place, row := range plan.rows {
			plan.belows[place*axes+own] = below{sumOf(lower[row], own), weightsOf(own, row, own)}
		}
		for _, t := range s.source(axis) {
			t.row = places[t.row]
			plan.sources = append(plan.sources, t)
		}
	}
	for i, r := range st.routes {
		higher, lower := s.moved(st.axes[r.from], st.axes[r.to])
		for place, row := range plan.rows {
			plan.moves[place*routes+i] = move{sumOf(higher[row], r.from), sumOf(lower[row], r.from), weightsOf(i, row, r.to)}
		}
	}
	return plan
}

// levelled returns a plan that has its rows and levels.
func (s *space) levelled(axes []int) *groupPlan {
	plan := &groupPlan{rows: make([]int32, 0, len(s.keys))}
	var byTotal [][]int32
	for row := range s.keys {
		total := 0
		for _, axis := range axes {
			total += s.degree(row, axis)
			plan.degrees = max(plan.degrees, s.degree(row, axis)+1)
		}
		for len(byTotal) <= total {
			byTotal = append(byTotal, nil)
		}
		byTotal[total] = append(byTotal[total], int32(row))
	}
	widest := len(axes) * len(slices.MaxFunc(byTotal, func(a, b []int32) int { return cmp.Compare(len(a), len(b)) }))
	plan.sums = 1 + 2*widest
	for parity := range 2 {
		for total := parity; total < len(byTotal); total += 2 {
			first := len(plan.rows)
			plan.rows = append(plan.rows, byTotal[total]...)
			if first < len(plan.rows) {
				plan.levels = append(plan.levels, level{first, len(plan.rows), 1 + total/2%2*widest})
			}
		}
	}
	return plan
}

// newGroupTerm returns the weights of an operator, times a scale.
func (m *memory) newGroupTerm(op *operator, plan *groupPlan, scale float64) groupTerm {
	ones := lanes{1, 1, 1, 1}
	m.byAxis, m.byRoute = m.byAxis[:0], m.byRoute[:0]
	for own := range op.step.axes {
		for a := range plan.degrees {
			// The sum below is kept times 2a − 3.
			k := float64(2*a - 1)
			m.byAxis = append(m.byAxis, axisWeights{
				diagonal: scaled(op.leavingAt(own, a), -scale), leaving: scaled(op.leaving[own], -scale*k/(k-2)),
				own: scaled(ones, k+2), carried: scaled(ones, (k+2)/(k-2)),
			})
		}
	}
	for _, rate := range op.rates {
		for a := range plan.degrees {
			up, down := timesY(a)
			m.byRoute = append(m.byRoute, routeWeights{scaled(rate, scale*up), scaled(rate, scale*down)})
		}
	}
	sums := m.resized(2, plan.sums)
	sums[0] = lanes{}
	return groupTerm{sums: sums, byAxis: m.byAxis, byRoute: m.byRoute, axes: len(op.step.axes), routes: len(op.rates)}
}

// terms is about how many [Solver.exponential] takes.
func (s *Solver) terms(op *operator, pieces int) float64 {
	return float64(pieces) * (math.Sqrt(-op.reach/float64(pieces)*math.Log(lastWeight*s.rounding())) + 4)
}

// termCost is the work of one term of a step's series.
func (m *memory) termCost(st *step) float64 {
	return float64(len(m.space.keys)*(1+len(st.axes)+2*len(st.routes))+100) / 2
}

// exponential solves dM/dt = A·M + source over a stretch, by a Chebyshev series for each of so many pieces of it.
// It reports false, and changes nothing, if a series grew so far that rounding could show.
func (s *Solver) exponential(op *operator, pieces int) (done bool) {
	m := &s.memory
	half := max(op.reach/float64(pieces)/2, 1e-3) // The series is in B = 1 + A/half, whose eigenvalues lie in [−1, 1].
	m.weights = besselWeights(m.weights, half, lastWeight*s.rounding())
	s.Work += float64(pieces*len(m.weights)+10) * m.termCost(op.step)

	plan, scale := m.space.groupPlan(op.step), 2/(half*float64(pieces))
	term, time := m.newGroupTerm(op, plan, scale), scaled(op.time, scale)
	rows := len(plan.rows)
	both, sum := m.resized(0, 2*rows), m.resized(1, rows)
	older, newer := both[:rows], both[rows:]
	for place, row := range plan.rows {
		sum[place] = m.moments[row]
	}
	for range pieces {
		copy(newer, sum)
		clear(older)
		clear(sum)
		for k, weight := range m.weights {
			// T_(k+1) = 2B·T_k − T_(k−1), in the place of the last of these.
			term.weight = weight
			for _, l := range plan.levels {
				next := older[l.first:l.end]
				advance(next, newer[l.first:], sum[l.first:], term.sums[l.sums:], plan.belows[l.first*term.axes:], &term)
				addMoves(next, plan.moves[l.first*term.routes:], &term)
			}
			addSource(older, plan.sources, &time)
			if k == 0 { // T_1 is B, not 2B.
				for place := range older {
					older[place] = scaled(older[place], 0.5)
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
	for place, row := range plan.rows {
		m.moments[row] = sum[place]
	}
	return true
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
