package observe

import (
	"fmt"
	"math/bits"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
)

// Coverage returns the bases at which a SNP would be seen, by the calls that it would have. With a
// mutation map each base counts as its rate. Gaps are those that simulated SNPs would get, sampled
// at enough bases to err by about a thousandth.
func (l *Layout) Coverage(rng *random.Stream) spectrum.Coverage {
	const fewestProbes = 200_000
	m, loci, probes := NewMirror(l), l.Loci, 1
	if len(l.Shapes) == 0 && !l.hasRecords() {
		loci = 1 // All are alike.
	}
	if l.hasGaps() {
		probes += fewestProbes / loci
	}
	var coverage spectrum.Coverage
	patterns := map[string]int{}
	probe := genotype.Locus{Words: l.Panel.Words(), Positions: []int32{0}, Alleles: make([]uint64, l.Panel.Words()),
		Missing: make([]uint64, l.Panel.Words())}
	for like := range loci {
		shape, weight := l.bases(like), l.mutable(like)*(1-l.SNPLoss)*float64(l.Loci/loci)/float64(probes)
		for i := 0; i < probes && weight > 0; i++ {
			if l.hasGaps() {
				probe.Positions[0] = int32(rng.IntN(int(shape.callable())))
				shape.unrank(probe.Positions)
				m.addGaps(&probe, like, rng)
			}
			if l.Panel.Haplotypes()-ones(probe.Missing) < m.sieve.fewestCalls {
				continue
			}
			calls := make([]int, len(m.populations))
			for p, mask := range m.populations {
				for w, called := range mask {
					calls[p] += bits.OnesCount64(called &^ probe.Missing[w])
				}
			}
			key := fmt.Sprint(calls)
			if _, ok := patterns[key]; !ok {
				patterns[key] = len(coverage.Calls)
				coverage.Calls, coverage.Bases = append(coverage.Calls, calls), append(coverage.Bases, 0)
			}
			coverage.Bases[patterns[key]] += weight
		}
	}
	return coverage
}

// mutable returns a locus's callable bases, or the sum of their rates if it has a mutation map.
func (l *Layout) mutable(locus int) (total float64) {
	shape := l.bases(locus)
	if len(l.Shapes) == 0 || len(l.Shapes[locus].Mutation) == 0 {
		return float64(shape.callable())
	}
	start, masked := int32(0), shape.masked
	for _, span := range l.Shapes[locus].Mutation {
		open := span.End - start
		for len(masked) > 0 && masked[0].End <= start {
			masked = masked[1:]
		}
		for i := 0; i < len(masked) && masked[i].Start < span.End; i++ {
			open -= min(masked[i].End, span.End) - max(masked[i].Start, start)
		}
		total, start = total+float64(open)*span.Rate, span.End
	}
	return total
}
