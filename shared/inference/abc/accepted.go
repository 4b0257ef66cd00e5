package abc

import (
	"slices"
)

// A Neighbour is a table's row and its squared distance from the observed statistics.
type Neighbour struct {
	Row     int
	Squared float64
}

func (a Neighbour) nearer(b Neighbour) bool {
	return a.Squared < b.Squared || a.Squared == b.Squared && a.Row < b.Row
}

// An Accepted set keeps the nearest rows offered so far: a bounded max-heap, ordered by distance and
// then by row, so that it does not depend on the order of the offers.
type Accepted struct{ heap []Neighbour }

// NewAccepted returns an empty set that holds at most size rows.
func NewAccepted(size int) *Accepted { return &Accepted{make([]Neighbour, 0, size)} }

// Offer keeps n if it is among the nearest.
func (a *Accepted) Offer(n Neighbour) {
	h := a.heap
	if len(h) < cap(h) {
		i := len(h)
		h = h[:i+1]
		for ; i > 0 && h[(i-1)/2].nearer(n); i = (i - 1) / 2 {
			h[i] = h[(i-1)/2]
		}
		h[i], a.heap = n, h
		return
	}
	if !n.nearer(h[0]) {
		return
	}
	i := 0
	for child := 1; child < len(h); child = 2*i + 1 {
		if child+1 < len(h) && h[child].nearer(h[child+1]) {
			child++
		}
		if !n.nearer(h[child]) {
			break
		}
		h[i], i = h[child], child
	}
	h[i] = n
}

// Rows returns a copy of the set, in table order.
func (a *Accepted) Rows() []Neighbour {
	rows := slices.Clone(a.heap)
	slices.SortFunc(rows, func(a, b Neighbour) int { return a.Row - b.Row })
	return rows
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
		for i := range weights {
			weights[i] = 1
		}
	}
	return weights
}
