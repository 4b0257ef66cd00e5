package sequential

import (
	"math"
	"slices"
)

func square(x float64) float64 { return x * x }

// logMeanExp returns log(mean(exp(values))) without overflow.
func logMeanExp(values []float64) float64 {
	top, total := slices.Max(values), 0.0
	for _, v := range values {
		total += math.Exp(v - top)
	}
	return top + math.Log(total/float64(len(values)))
}

// each returns f of every item.
func each[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}
