package exact

import (
	"math"
	"sync"
)

// transform turns the present's moments into the table's cells, one axis at a time.
func (s *Solver) transform(t *table) []lanes {
	m := &s.memory
	from, to := m.resized(0, t.cells), m.resized(1, t.cells)
	clear(from)
	for row := range m.moments {
		cell := 0
		for axis, n := range t.sizes {
			cell = cell*(n+1) + m.space.degree(row, axis)
		}
		from[cell] = m.moments[row]
	}
	// Each pass reads the last axis and writes it first, so that after all of them the order is as before.
	for axis := len(t.sizes) - 1; axis >= 0; axis-- {
		n := t.sizes[axis]
		toCounts(to, from, bernstein(n), n)
		from, to = to, from
		s.Work += float64(t.cells*(n+8)) / 6
	}
	return from
}

var bernsteins sync.Map // of functions that return a matrix, by haplotypes

// bernstein returns, for k up to n/2, the coefficients of H_0 … H_n in the chance of k derived alleles among n.
// Those of n − k are the same, with the odd ones negated.
func bernstein(n int) []float64 {
	matrix, ok := bernsteins.Load(n)
	if !ok {
		matrix, _ = bernsteins.LoadOrStore(n, sync.OnceValue(func() []float64 { return newBernstein(n) }))
	}
	return matrix.(func() []float64)()
}

// newBernstein uses H_a′ = (2a−1)·P_(a−1): the coefficient of H_a is the mean over [−1, 1] of the chance's slope
// times P_(a−1). Gauss's rule of n points gives it exactly, from terms that are all of ordinary size.
func newBernstein(n int) []float64 {
	matrix := make([]float64, (n/2+1)*(n+1))
	legendre, chances := make([]float64, n), make([]float64, n+2)
	for i := range n {
		y, weight := gaussPoint(legendre, i)
		binomial(chances[1:n+1], (1+y)/2, (1-y)/2)
		for k := range n/2 + 1 {
			slope := weight / 2 * float64(n) / 2 * (chances[k] - chances[k+1])
			row := matrix[k*(n+1)+1:][:n]
			for a, p := range legendre {
				row[a] += slope * p
			}
		}
	}
	matrix[0] = 0.5 // Only H_0 and H_1 differ from 0 at the ends, and only the chance of none at one of them.
	return matrix
}

// gaussPoint returns the i-th root of P_n and its weight, by Newton's method, and sets legendre to P_0 … P_(n−1) there.
// Gonum's table of these is wrong for n = 26.
func gaussPoint(legendre []float64, i int) (y, weight float64) {
	const steps = 6 // The first guess has two digits, and each step doubles them.
	n := float64(len(legendre))
	y = math.Cos(math.Pi * (float64(i) + 0.75) / (n + 0.5))
	for step := 0; ; step++ {
		before, p := 0.0, 1.0
		for a := range legendre {
			legendre[a] = p
			before, p = p, (float64(2*a+1)*y*p-float64(a)*before)/float64(a+1)
		}
		slope := n * (before - y*p) / ((1 - y) * (1 + y))
		if step == steps {
			return y, 2 / ((1 - y) * (1 + y) * slope * slope)
		}
		y -= p / slope
	}
}

// binomial sets the chances of each number of successes, outwards from the likeliest.
func binomial(chances []float64, p, q float64) {
	n := len(chances) - 1
	mode := min(n, int(p*float64(n+1)))
	chances[mode] = 1
	total := 1.0
	for k := mode; k < n; k++ {
		chances[k+1] = chances[k] * float64(n-k) / float64(k+1) * p / q
		total += chances[k+1]
	}
	for k := mode; k > 0; k-- {
		chances[k-1] = chances[k] * float64(k) / float64(n-k+1) * q / p
		total += chances[k-1]
	}
	for k := range chances {
		chances[k] /= total
	}
}
