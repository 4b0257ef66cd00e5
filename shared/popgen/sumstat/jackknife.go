package sumstat

import (
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// A Jackknife sums loci in blocks of about equal size, for standard errors.
type Jackknife struct {
	set        *Set
	summariser *Summariser
	blocks     []Sums
	one        genotype.Block
}

// NewJackknife starts with so many empty blocks.
func (s *Set) NewJackknife(blocks int) *Jackknife {
	return &Jackknife{set: s, summariser: s.NewSummariser(), blocks: make([]Sums, blocks)}
}

// Add puts a locus in a block.
func (j *Jackknife) Add(block int, l *genotype.Locus) {
	j.one.Reset(l.Words)
	j.one.Append(l)
	j.blocks[block].Add(j.summariser.Block(&j.one, false))
}

// Errors returns the standard error of each mean in [Set.Table], from leaving out each of the n blocks in turn:
// √((n−1)/n · Σ (xᵢ − x̄)²). It is NaN with fewer than two blocks, or where one block alone defines the statistic.
func (j *Jackknife) Errors() []float64 {
	blocks := slices.DeleteFunc(slices.Clone(j.blocks), func(s Sums) bool { return s.Loci == 0 })
	var total Sums
	for _, b := range blocks {
		total.Add(b)
	}
	values := make([][]float64, len(j.set.lines))
	for _, b := range blocks {
		rest := Sums{Loci: total.Loci - b.Loci, Terms: slices.Clone(total.Terms)}
		for t, x := range b.Terms {
			rest.Terms[t] -= x
		}
		for i, line := range j.set.Table(rest) {
			values[i] = append(values[i], line.Mean)
		}
	}
	errors, n := make([]float64, len(values)), float64(len(blocks))
	for i := range errors {
		errors[i] = math.NaN()
		if n > 1 {
			errors[i] = math.Sqrt((n - 1) / n * max(0, numeric.Squares(values[i])))
		}
	}
	return errors
}
