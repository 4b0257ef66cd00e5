package abc

import (
	"math"
	"slices"
)

// Comparisons of random numbers are branches that a processor cannot predict. These routines avoid
// them, and are about three times as fast as the library's. They need finite values.

// sortFinite sorts x.
func sortFinite(x []float64) {
	for len(x) > 8 {
		pivot := choosePivot(x)
		below := partition(x, pivot)
		if below == 0 { // The pivot is the least value, so all its copies are in place once they are first.
			x = x[partition(x, math.Nextafter(pivot, math.Inf(1))):]
			continue
		}
		sortFinite(x[:below])
		x = x[below:]
	}
	slices.Sort(x)
}

// kthSmallest returns the value that sorting would put at x[k], and how many are smaller. It reorders x.
func kthSmallest(x []float64, k int) (value float64, smaller int) {
	for {
		pivot := choosePivot(x)
		below := partition(x, pivot)
		if k < below {
			x = x[:below]
			continue
		}
		upTo := below + partition(x[below:], math.Nextafter(pivot, math.Inf(1)))
		if k < upTo {
			return pivot, smaller + below
		}
		x, k, smaller = x[upTo:], k-upTo, smaller+upTo
	}
}

func choosePivot(x []float64) float64 {
	a, b, c := x[len(x)/4], x[len(x)/2], x[3*len(x)/4]
	return max(min(a, b), min(max(a, b), c))
}

// partition moves the values below pivot to the front, and counts them.
func partition(x []float64, pivot float64) (below int) {
	for i, v := range x {
		x[i], x[below] = x[below], v
		step := 0
		if v < pivot {
			step = 1
		}
		below += step
	}
	return below
}
