package exact

import (
	"math"
	"slices"
	"sync"
)

// Where just two demes exchange migrants, (shift − A)·x = b is solved directly: the moments of one total degree form a
// tridiagonal system, fed by those of two degrees fewer. The exponential is then a Chebyshev series in
// Z = shift·(shift − A)⁻¹, whose length does not depend on the rates (van den Eshof & Hochbruck 2006, SIAM J. Sci. Comput. 27:1438).

// A pairPlan orders a space's rows in chains. Along a chain, lineages pass one by one from the second axis to the first.
// Each chain follows those that feed it.
type pairPlan struct {
	rows    []int32 // the space's, by place
	links   []link  // by place
	lengths []int32 // of the chains
}

// A link says what migration from each of the two axes adds to a row.
type link struct {
	from    [2][3]int32 // places in the chain of two degrees fewer; the last has them fewer on this axis
	weights [2][3]float64
	source  float64
}

// A pairRow is all that the series keeps of one moment.
type pairRow struct {
	pivot, before, after lanes // of the factorised system: on the row itself, and on its neighbours in the chain
	solved               lanes
	legendre             [2]lanes // sums of solved along each axis
	older, newer, sum    lanes
}

// A pairTerm is what all rows share, for one term of the series.
type pairTerm struct {
	rates         [2]lanes // over the shift, as is time
	time          lanes
	weight, twice float64
}

func (s *space) pairPlan(axes [2]int) *pairPlan {
	plan, ok := s.pairs[axes]
	if ok {
		return plan
	}
	plan = &pairPlan{links: make([]link, len(s.keys))}
	along := s.strides[axes[0]] - s.strides[axes[1]]
	before, after, places := s.shifted(-along), s.shifted(along), make([]int32, len(s.keys))
	for first := range s.keys {
		if before[first] != 0 {
			continue
		}
		start := len(plan.rows)
		for row := int32(first); row != 0 || len(plan.rows) == 0; row = after[row] {
			places[row] = int32(len(plan.rows))
			plan.rows = append(plan.rows, row)
		}
		plan.lengths = append(plan.lengths, int32(len(plan.rows)-start))
	}
	for own, axis := range axes {
		for _, t := range s.route(axis, axes[1-own]) {
			l := &plan.links[places[t.row]]
			// The first sum is the neighbour in the chain, plus the sum below that.
			l.from[own] = [3]int32{places[s.rowsBelow(axis)[t.from[0]]], places[t.from[1]], places[t.from[2]]}
			l.weights[own] = t.weights
		}
		for _, t := range s.source(axis) {
			plan.links[places[t.row]].source += t.weights[0]
		}
	}
	s.pairs[axes] = plan
	return plan
}

// A pairSeries has the weights of exp(shift·(1 − 1/Z)) = Σ w_k·T_k(2Z − 1).
type pairSeries struct {
	shift   float64
	weights []float64
	error   float64 // bounds the weights that are left out
}

// Each shift is a little below the best for real eigenvalues, since uneven migration then needs fewer pieces.
var (
	roughSeries = sync.OnceValue(func() *pairSeries { return newPairSeries(26, 14) })
	fineSeries  = sync.OnceValue(func() *pairSeries { return newPairSeries(36, 22) })
)

func newPairSeries(terms int, shift float64) *pairSeries {
	const points = 128 // of the cosine transform
	all := make([]float64, 2*terms)
	for i := range points {
		angle := math.Pi * (float64(i) + 0.5) / points
		tangent := math.Tan(angle / 2)
		for k := range all {
			all[k] += 2 * math.Exp(-shift*tangent*tangent) * math.Cos(float64(k)*angle) / points
		}
	}
	all[0] /= 2
	series := &pairSeries{shift: shift, weights: all[:terms]}
	for _, weight := range all[terms:] {
		series.error = max(series.error, math.Abs(weight))
	}
	return series
}

func (s *Solver) pairSeries() *pairSeries {
	if s.Rough {
		return roughSeries()
	}
	return fineSeries()
}

// pairCost is the work of one row in one term. Factorising takes about as much as pairSetup terms.
const pairCost, pairSetup = 3, 6

// pairExponential is [Solver.exponential] for two demes. Uneven migration can make its terms grow, but only until the
// lineages have settled, so a piece that fails is shortened, and later ones lengthen as far as the error allows.
func (s *Solver) pairExponential(op *operator, spare *float64) error {
	const most = 4 // times by which a piece may be longer or shorter than the last
	m, series := &s.memory, s.pairSeries()
	plan := m.space.pairPlan([2]int(op.step.axes))
	m.pairRows = slices.Grow(m.pairRows[:0], len(plan.rows))[:len(plan.rows)]
	for left, piece := 1.0, 1.0; left > 0; {
		if *spare -= series.length(); !(*spare >= 0) {
			return ErrStiff
		}
		s.Work += series.length() * float64(pairCost*len(plan.rows)+20)
		if left < 1.3*piece {
			piece = left
		}
		sum, miss := m.pairPiece(op, plan, series, piece)
		if !(miss <= s.rounding()) {
			if m.space.lowered {
				return errLowCeiling
			}
			piece /= most
			continue
		}
		m.moments, m.spare[1] = sum, m.moments
		left -= piece
		// The error rises about as the piece's cube.
		piece *= min(max(0.7*math.Cbrt(s.rounding()/miss), 1), most)
	}
	return nil
}

// pairPiece returns the moments after a share of the stretch, and their likely error as a share of the largest.
func (m *memory) pairPiece(op *operator, plan *pairPlan, series *pairSeries, share float64) (sum []lanes, miss float64) {
	rows, scale := m.pairRows, share/series.shift
	term := pairTerm{time: scaled(op.time, scale)}
	for r, route := range op.step.routes {
		for l, rate := range op.rates[r] {
			term.rates[route.from][l] += scale * rate
		}
	}
	factorise(rows, plan, op.diagonal, &term, scale)
	for place, row := range plan.rows {
		r := &rows[place]
		r.older, r.newer, r.sum = lanes{}, m.moments[row], lanes{}
	}
	for k, weight := range series.weights {
		term.weight, term.twice = weight, float64(min(k+1, 2))
		pairStep(rows, plan.links, plan.lengths, &term)
	}
	sum, next := m.resized(1, len(rows)), m.resized(2, len(rows))
	for place, row := range plan.rows {
		sum[row], next[row] = rows[place].sum, rows[place].newer
	}
	sums := largest(sum)
	for l, size := range largest(next) {
		miss = max(miss, series.error*size/sums[l])
	}
	return sum, miss
}

// length is the series' cost in terms.
func (p *pairSeries) length() float64 { return float64(len(p.weights) + pairSetup) }

// factorise eliminates along each chain of 1 − scale·A. It needs no pivoting, as the chain is a Markov process's, rescaled.
func factorise(rows []pairRow, plan *pairPlan, diagonal []lanes, term *pairTerm, scale float64) {
	rows[0].legendre = [2]lanes{}
	first := 0
	for _, length := range plan.lengths {
		var after lanes
		for place := first; place < first+int(length); place++ {
			r, weights, leaving := &rows[place], &plan.links[place].weights, &diagonal[plan.rows[place]]
			for l := range width {
				before := term.rates[0][l] * weights[0][0]
				pivot := 1 / (1 + scale*leaving[l] - before*after[l])
				after[l] = term.rates[1][l] * weights[1][0] * pivot
				r.pivot[l], r.before[l], r.after[l] = pivot, before*pivot, after[l]
			}
		}
		first += int(length)
	}
}
