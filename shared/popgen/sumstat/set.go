package sumstat

import (
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// Config says which statistics to compute, and what the data allows.
type Config struct {
	Panel   genotype.Panel
	Names   []string // sets, classes or single statistics; empty means the default set
	Moments []string // "mean" and "variance"; empty leaves the choice to each set
	Length  int      // bases in a typical locus: it sets the distances at which linkage is measured

	Phased, Polarised bool // the data has haplotypes; it has ancestral alleles
	Linkage           bool // the recombination rate has a prior or a map
	Spread            bool // variation between loci has a prior

	// Tabulate adds the terms that only [Set.Table] needs: every variance, and the statistics
	// that a set leaves out of inference because they repeat others. It changes no name.
	Tabulate bool
}

// A Set is a list of statistics, and the terms behind them. It is safe for concurrent use.
type Set struct {
	plan
	terms   []term
	columns []column
	lines   []line
}

// A term is one of a locus's numbers, or its square.
type term struct {
	slot    slot
	squared bool
}

// A column is one of the values that Finish gives.
type column struct {
	name   string
	terms  []int
	finish formula
}

// A formula makes a statistic from the means of its terms. Loci may be infinite.
type formula func(means []float64, loci float64) float64

// A line is a row of the table.
type line struct {
	mean, variance column // variance has no formula when its terms are not kept
	defined        int    // the term that counts the loci where the statistic is defined, or -1 for all
}

// Names returns the names of the values that Finish gives: pi_pop1 for a mean, var_pi_pop1 for a variance.
func (s *Set) Names() []string {
	names := make([]string, len(s.columns))
	for i, c := range s.columns {
		names[i] = c.name
	}
	return names
}

// Terms returns the length of a locus's vector of terms.
func (s *Set) Terms() int { return len(s.terms) }

// Uses returns the terms on which a statistic depends.
func (s *Set) Uses(statistic int) []int { return slices.Clone(s.columns[statistic].terms) }

// Finish appends the statistics to dst. NaN is undefined.
func (s *Set) Finish(dst []float64, sums Sums) []float64 {
	return s.finish(dst, sums.Terms, float64(sums.Loci), float64(sums.Loci))
}

// FinishMeans appends the statistics of endless loci whose terms have the given means.
func (s *Set) FinishMeans(dst, means []float64) []float64 {
	return s.finish(dst, means, 1, math.Inf(1))
}

func (s *Set) finish(dst, totals []float64, divisor, loci float64) []float64 {
	means := make([]float64, 0, 8)
	for _, c := range s.columns {
		dst = append(dst, c.value(means, totals, divisor, loci))
	}
	return dst
}

func (c column) value(means, totals []float64, divisor, loci float64) float64 {
	if loci == 0 || c.finish == nil {
		return math.NaN()
	}
	for _, t := range c.terms {
		means = append(means, totals[t]/divisor)
	}
	return c.finish(means, loci)
}

// A Line describes one statistic across loci.
type Line struct {
	Statistic      string
	Mean, Variance float64 // NaN is undefined
	Defined        int     // loci
}

// Table describes each statistic. It is complete only for a set made with Tabulate. A statistic
// of all loci together, such as a share of SNPs, has no variance.
func (s *Set) Table(sums Sums) []Line {
	table := make([]Line, len(s.lines))
	loci := float64(sums.Loci)
	for i, l := range s.lines {
		table[i] = Line{
			Statistic: l.mean.name,
			Mean:      l.mean.value(nil, sums.Terms, loci, loci),
			Variance:  l.variance.value(nil, sums.Terms, loci, loci),
			Defined:   sums.Loci,
		}
		if l.defined >= 0 && sums.Loci > 0 {
			table[i].Defined = int(sums.Terms[l.defined])
		}
	}
	return table
}

// Columns returns where each wanted name is among have, and whether all are there. A name
// means the same in every set with the same panel, so a table's columns can be reused.
func Columns(have, want []string) ([]int, bool) {
	columns := make([]int, len(want))
	for i, name := range want {
		if columns[i] = slices.Index(have, name); columns[i] < 0 {
			return nil, false
		}
	}
	return columns, true
}

// mean is the formula of a value and, when some loci lack it, the flag that says it is defined.
func mean(m []float64, _ float64) float64 {
	if share := definedShare(m[1:]); share > 0 {
		return m[0] / share
	}
	return math.NaN()
}

// variance is the formula of a value, its square and perhaps its flag.
func variance(m []float64, loci float64) float64 {
	share := definedShare(m[2:])
	if share <= 0 || share*loci < 1.5 {
		return math.NaN()
	}
	first, second := m[0]/share, m[1]/share
	return max(0, second-first*first) / (1 - 1/(share*loci))
}

func definedShare(flag []float64) float64 {
	if len(flag) == 0 {
		return 1
	}
	return flag[0]
}

// quotient is 0 where there is nothing to divide by, so that no simulation is lost for having no SNP of some kind.
func quotient(a, b float64) float64 {
	if b <= 0 {
		return 0
	}
	return a / b
}
