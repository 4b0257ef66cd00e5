// Package sumstat summarises loci. Each locus yields a vector of terms, terms add up over loci,
// and every statistic is a smooth function of the sums.
package sumstat

// Sums are the totals over some loci. They merge by addition.
type Sums struct {
	Loci     int
	Terms    []float64 // Σ x, with x the terms of one locus
	Products []float64 // Σ x·xᵀ, the lower triangle row by row; only on request
}

// Add merges other into s. Floating-point sums depend on the order, so callers add blocks in order.
func (s *Sums) Add(other Sums) {
	s.Loci += other.Loci
	s.Terms = add(s.Terms, other.Terms)
	s.Products = add(s.Products, other.Products)
}

func add(dst, src []float64) []float64 {
	if len(dst) == 0 {
		return append(dst, src...)
	}
	for i, x := range src {
		dst[i] += x
	}
	return dst
}
