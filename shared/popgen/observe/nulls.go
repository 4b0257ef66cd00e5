package observe

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/numeric/random"
)

// AddRestrictionSites ends each locus with the masked bases in which mutations make null alleles. The simulations then make
// some gaps themselves, so those are taken out of the ones that they copy: all, or what a site of that diversity explains.
func (l *Layout) AddRestrictionSites(all bool, diversity float64, rng *random.Stream) {
	if len(l.Shapes) == 0 {
		l.Shapes, l.Length = slices.Repeat([]Shape{{Length: int32(l.Length)}}, l.Loci), 0
	}
	for i := range l.Shapes {
		s := &l.Shapes[i]
		s.Masked = append(s.Masked, Interval{Start: s.Length, End: s.Length + l.DropoutBases()})
		s.Length += l.DropoutBases()
		for _, rates := range [][]RateSpan{s.Mutation, s.Recombination} {
			if len(rates) > 0 {
				rates[len(rates)-1].End = s.Length
			}
		}
	}
	if all {
		clear(l.Records.All.Missing)
	} else if l.hasRecords() {
		l.restoreNulls(diversity, rng)
	}
}

// restoreNulls gives back the calls that null alleles took. Those gather at a few loci, and are not a share of every locus's gaps.
func (l *Layout) restoreNulls(diversity float64, rng *random.Stream) {
	loci, records := l.lociWithRecords(), &l.Records.All
	n := min(l.Panel.Individuals(), 50)
	classes, counts := make([]int, len(loci)), make([]float64, n+1)
	for i, locus := range loci {
		first, end := l.Records.Span(int(locus))
		gaps := ones(records.Missing[first*records.Words : end*records.Words])
		classes[i] = int(math.Round(float64(n*gaps) / float64((end-first)*l.Panel.Haplotypes())))
		counts[classes[i]]++
	}
	causes, chances := splitGaps(counts, diversity)
	restored := make([]uint64, records.Words)
	for i, locus := range loci {
		c, u := 0, rng.Float64()
		for ; c < len(causes)-1 && u >= chances[classes[i]][c]; c++ {
			u -= chances[classes[i]][c]
		}
		clear(restored)
		for k := range l.Panel.Individuals() {
			if rng.Float64()*causes[c].missing() >= causes[c].other {
				restored[k/32] |= 3 << (2 * k % 64)
			}
		}
		for record, end := l.Records.Span(int(locus)); record < end; record++ {
			for w, calls := range restored {
				records.Gaps(record)[w] &^= calls
			}
		}
	}
}

// A gapCause is the share of a locus's individuals with two null alleles, and the share that is missing for other reasons.
type gapCause struct{ null, other float64 }

func (c gapCause) missing() float64 { return 1 - (1-c.null)*(1-c.other) }

// splitGaps takes the loci by their number of missing individuals, and returns the chance of each cause given that number.
// Null alleles have the spectrum of any mutation, less the loci that they leave without a record. The other gaps'
// distribution over loci is fitted by expectation-maximisation.
func splitGaps(loci []float64, diversity float64) (causes []gapCause, chances [][]float64) {
	const grid, rounds = 20, 200
	n := float64(len(loci) - 1)
	var nulls, others [grid]float64 // the weights of the grid's points
	for i := range grid {
		if x := float64(i) / grid; i > 1 { // Rarer alleles are hardly ever homozygous.
			nulls[i] = min(diversity, 0.4) * (1 - math.Pow(x, 8)) / x / grid
		}
		others[i] = 1
		for j := range grid {
			causes = append(causes, gapCause{float64(i*i) / (grid * grid), (float64(j*j) + 0.1) / (grid * grid)})
		}
	}
	nulls[0] = 1 - floats.Sum(nulls[:])
	likelihoods := make([][]float64, len(loci))
	for k := range loci {
		for _, c := range causes {
			likelihoods[k] = append(likelihoods[k], math.Pow(c.missing(), float64(k))*math.Pow(1-c.missing(), n-float64(k)))
		}
		chances = append(chances, make([]float64, len(causes)))
	}
	for range rounds {
		var next [grid]float64
		for k, row := range chances {
			for c := range row {
				row[c] = likelihoods[k][c] * nulls[c/grid] * others[c%grid]
			}
			floats.Scale(1/floats.Sum(row), row)
			for c, chance := range row {
				next[c%grid] += chance * (loci[k] + 1e-6)
			}
		}
		others = next
	}
	return causes, chances
}
