package abc

import "github.com/demeflow/demeflow/shared/numeric"

// Sample is [numeric.Sample].
type Sample = numeric.Sample

// Defined is [numeric.Defined].
func Defined(x float64) bool { return numeric.Defined(x) }

// NewMargin is [numeric.NewMargin].
func NewMargin(values, weights []float64, log bool) numeric.Margin {
	return numeric.NewMargin(values, weights, log)
}

// Resample is [numeric.Resample].
func Resample(weights []float64, n int) []int { return numeric.Resample(weights, n) }

// Summary is [numeric.Summary].
type Summary = numeric.Summary

// SortedQuantile is [numeric.SortedQuantile].
func SortedQuantile(sorted []float64, level float64) float64 {
	return numeric.SortedQuantile(sorted, level)
}
