package observe

import (
	"math"
	"math/bits"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// Removed counts sites by the first filter that they failed.
type Removed struct {
	Invariant    int // one allele, or none, among the calls
	Missing      int // max_missing
	Heterozygous int // max_obs_het
	Rare         int // min_mac and min_maf
	Thinned      int // thin
	Surplus      int // snps_per_locus
}

// A Sieve applies a layout's filters. It is one goroutine's memory.
type Sieve struct {
	Removed Removed // so far

	filter      Filter
	haplotypes  int
	fewestCalls int
	fewestMinor []int32 // by the number of haplotypes called
	mostHets    []int32 // likewise; empty without that filter
}

// slack keeps a site that is exactly at a limit, which decimal fractions may miss by rounding.
const slack = 1e-9

// firsts marks each diploid's first haplotype in a word.
const firsts = 0x5555555555555555

// NewSieve returns the filters of a layout, of which it reads Panel and Filter.
func NewSieve(l *Layout) *Sieve {
	f, haplotypes := l.Filter, l.Panel.Haplotypes()
	s := &Sieve{filter: f, haplotypes: haplotypes}
	if f.MaxMissing != nil {
		s.fewestCalls = haplotypes - int(*f.MaxMissing*float64(haplotypes)+slack)
	}
	for n := range haplotypes + 1 {
		s.fewestMinor = append(s.fewestMinor, int32(min(f.LeastMinor(n), max(haplotypes, 1))))
		if f.MaxObsHet != nil && l.Panel.Ploidy == 2 {
			s.mostHets = append(s.mostHets, int32(*f.MaxObsHet*float64(n/2)+slack))
		}
	}
	return s
}

// idle reports whether every polymorphic site without gaps passes.
func (s *Sieve) idle() bool {
	return s.fewestMinor[s.haplotypes] == 1 && len(s.mostHets) == 0 && s.filter.Thin <= 1 && !s.filter.keepsOne()
}

// Apply removes, in place, the sites that are invariant among the calls or that fail a filter.
// Only `snps_per_locus: random` uses rng.
func (s *Sieve) Apply(l *genotype.Locus, rng *random.Stream) {
	kept, gaps := 0, len(l.Missing) > 0
	for site := range l.Positions {
		column, n := l.Column(site), s.haplotypes
		if gaps {
			n -= ones(l.Gaps(site))
		}
		c := ones(column)
		switch minor := min(c, n-c); {
		case minor <= 0:
			s.Removed.Invariant++
		case n < s.fewestCalls:
			s.Removed.Missing++
		case len(s.mostHets) > 0 && heterozygotes(column) > int(s.mostHets[n]):
			s.Removed.Heterozygous++
		case minor < int(s.fewestMinor[n]):
			s.Removed.Rare++
		case s.filter.Thin > 0 && kept > 0 && int(l.Positions[site]-l.Positions[kept-1]) < s.filter.Thin:
			s.Removed.Thinned++
		default:
			moveSite(l, kept, site)
			kept++
		}
	}
	if kept > 1 && s.filter.keepsOne() {
		if s.filter.SNPsPerLocus == "random" {
			moveSite(l, 0, rng.IntN(kept))
		}
		s.Removed.Surplus += kept - 1
		kept = 1
	}
	truncate(l, kept)
}

func ones(column []uint64) (n int) {
	for _, word := range column {
		n += bits.OnesCount64(word)
	}
	return n
}

func heterozygotes(column []uint64) (n int) {
	for _, word := range column {
		n += bits.OnesCount64((word ^ word>>1) & firsts)
	}
	return n
}

// moveSite copies a site over another. Columns are too short for copy to pay.
func moveSite(l *genotype.Locus, to, from int) {
	l.Positions[to] = l.Positions[from]
	to, from = to*l.Words, from*l.Words
	for w := range l.Words {
		l.Alleles[to+w] = l.Alleles[from+w]
		if len(l.Missing) > 0 {
			l.Missing[to+w] = l.Missing[from+w]
		}
	}
}

func truncate(l *genotype.Locus, sites int) {
	l.Positions, l.Alleles = l.Positions[:sites], l.Alleles[:sites*l.Words]
	l.Missing = l.Missing[:min(len(l.Missing), sites*l.Words)]
}

// LeastMinor returns the lowest minor allele count that passes, among so many called alleles.
func (f Filter) LeastMinor(called int) int {
	return max(1, f.MinMAC, int(math.Ceil(f.MinMAF*float64(called)-slack)))
}
