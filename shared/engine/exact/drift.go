package exact

import (
	"math"
	"slices"
)

// rest sets the moments of one deme at equilibrium. That of degree 1 counts fixed sites, which no cell holds.
func (s *Solver) rest(i int) {
	m := &s.memory
	m.moments = slices.Grow(m.moments[:0], len(m.space.keys))[:len(m.space.keys)]
	clear(m.moments)
	for l, lane := range m.lanes {
		haplotypes := lane.haplotypesEach() * lane.steps[i].epochs[0].EndSize
		for row := range m.moments {
			if a := m.space.degree(row, 0); a > 1 {
				m.moments[row][l] = haplotypes * mutation(a) / pairs(a)
			}
		}
	}
}

func pairs(lineages int) float64 { return float64(lineages*(lineages-1)) / 2 }

// drift takes a deme without migrants through a step. Each degree decays by itself, and gains what mutation brings.
func (s *Solver) drift(i, count int) {
	m := &s.memory
	axis := m.lanes[0].steps[i].axes[0]
	degrees := m.space.most[axis] + 1
	for k := range m.byDegree {
		m.byDegree[k] = slices.Grow(m.byDegree[k][:0], degrees)[:degrees]
	}
	kept, gained := m.byDegree[0], m.byDegree[1]
	for a := range kept {
		kept[a], gained[a] = lanes{1, 1, 1, 1}, lanes{}
	}
	_ = m.stretches(i, count, func(st *stretch) error { // It never fails.
		for l, generations := range st.generations {
			gained[1][l] += generations
			// 1 − exp(−pairs·rate·time) comes from a recurrence that loses no digits when it is small.
			size := 1 / st.pairRates[0][l]
			one, more, lost := -math.Expm1(-generations/size), 0.0, 0.0
			for a := 2; a < degrees; a++ {
				more += (1 - more) * one
				lost += (1 - lost) * more
				kept[a][l] *= 1 - lost
				gained[a][l] += lost * (size/pairs(a) - gained[a][l])
			}
		}
		return nil
	})
	for row := range m.moments {
		x, factor := &m.moments[row], &kept[m.space.degree(row, axis)]
		x[0] *= factor[0]
		x[1] *= factor[1]
		x[2] *= factor[2]
		x[3] *= factor[3]
	}
	for _, t := range m.space.source(axis) {
		for l, x := range gained[m.space.degree(int(t.row), axis)] {
			m.moments[t.row][l] += t.weights[0] * x
		}
	}
	s.Work += float64(2*len(m.moments) + (1+2*count)*(200+12*degrees))
}
