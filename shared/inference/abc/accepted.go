package abc

import (
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// A Neighbour is a table's row and its squared distance from the observed statistics.
type Neighbour struct {
	Row     int
	Squared float64
}

// An Accepted set keeps the nearest rows offered so far, and among ties the first. It collects them and
// is trimmed now and then, which costs less than a heap.
type Accepted struct {
	size    int
	rows    []Neighbour
	bound   float64 // a later row must be nearer than this
	scratch []float64
}

// NewAccepted returns an empty set that keeps size rows.
func NewAccepted(size int) *Accepted {
	return &Accepted{size: size, rows: make([]Neighbour, 0, 2*size+tile), bound: math.Inf(1)}
}

// Offer takes the squared distances of consecutive rows, which must follow all that were offered before.
func (a *Accepted) Offer(firstRow int, squared []float64) {
	bound := a.bound
	for i, d := range squared {
		if d < bound {
			a.rows = append(a.rows, Neighbour{firstRow + i, d})
		}
	}
	if len(a.rows) >= 2*a.size {
		a.Rows()
	}
}

// Rows trims the set and returns it in table order, valid until the next offer.
func (a *Accepted) Rows() []Neighbour {
	if len(a.rows) <= a.size {
		return a.rows
	}
	a.scratch = slices.Grow(a.scratch[:0], cap(a.rows))[:len(a.rows)]
	for i, n := range a.rows {
		a.scratch[i] = n.Squared
	}
	bound, nearer := kthSmallest(a.scratch, a.size-1)
	kept, ties := 0, a.size-nearer
	for _, n := range a.rows {
		a.rows[kept] = n
		if n.Squared < bound {
			kept++
		}
		if n.Squared == bound && ties > 0 {
			kept, ties = kept+1, ties-1
		}
	}
	a.rows, a.bound = a.rows[:kept], bound
	return a.rows
}

// Radius returns the largest squared distance among rows.
func Radius(rows []Neighbour) (squared float64) {
	for _, n := range rows {
		squared = max(squared, n.Squared)
	}
	return squared
}

// Epanechnikov returns the weights 1 − (d/h)², where h is the largest distance. Where ties at h
// leave that kernel with fewer than half of the rows, as exact matches do, the weights are equal.
func Epanechnikov(rows []Neighbour) []float64 {
	radius, inside := Radius(rows), 0
	weights := make([]float64, len(rows))
	for i, n := range rows {
		if n.Squared < radius {
			weights[i] = 1 - n.Squared/radius
			inside++
		}
	}
	if 2*inside < len(rows) {
		return linear.Repeat(1, len(rows))
	}
	return weights
}
