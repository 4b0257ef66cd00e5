package observe

import (
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

var (
	inbreedingStep = Step{
		Key: "vcf", Words: says("inbreeding"), Nonlinear: "an inbred individual carries one haplotype twice",
		acts:  func(l *Layout, _ Errors) bool { return len(l.Inbreeding) > 0 },
		apply: (*Mirror).inbreed,
		omit:  func(l *Layout, _ *Errors) { l.Inbreeding = nil },
	}
	dropoutStep = Step{
		Key: "vcf", Words: says("allele dropout"), Nonlinear: "which haplotypes drop out depends on the genealogy",
		acts: func(l *Layout, _ Errors) bool { return l.Dropout > 0 },
		apply: func(m *Mirror, l *genotype.Locus, _ int, _ *random.Stream) error {
			m.dropNulls(l)
			return nil
		},
		omit: func(l *Layout, _ *Errors) { l.Dropout = 0 },
	}
)

// tract is the bases over which an individual's haplotypes are taken to be identical by descent, or not.
const tract = 1 << 20

// inbreed gives each individual, with a chance equal to its coefficient, two copies of its first haplotype.
func (m *Mirror) inbreed(l *genotype.Locus, _ int, rng *random.Stream) error {
	for site, at := range l.Positions {
		if site == 0 || at/tract != l.Positions[site-1]/tract {
			clear(m.identical)
			for i, f := range m.layout.Inbreeding {
				if f > 0 && rng.Float64() < f {
					m.identical[i/32] |= 2 << (2 * i % 64)
				}
			}
		}
		column := l.Column(site)
		for w, second := range m.identical {
			column[w] = column[w]&^second | column[w]<<1&second
		}
	}
	return nil
}

// DropoutBases returns how many masked bases end each locus, and stand for its restriction site.
func (l *Layout) DropoutBases() int32 { return int32(math.Ceil(l.Dropout)) }

// findNulls notes the haplotypes with a mutation in the restriction site, before the mask hides it.
func (m *Mirror) findNulls(l *genotype.Locus, shape bases, rng *random.Stream) {
	clear(m.nulls)
	bases := m.layout.DropoutBases()
	for site := l.Sites() - 1; site >= 0 && l.Positions[site] >= shape.length-bases; site-- {
		if rng.Float64()*float64(bases) < m.layout.Dropout {
			for w, carriers := range l.Column(site) {
				m.nulls[w] |= carriers
			}
		}
	}
}

// dropNulls reads an individual with one null haplotype as homozygous for the other, and one with two as missing.
func (m *Mirror) dropNulls(l *genotype.Locus) {
	if slices.Max(m.nulls) == 0 {
		return
	}
	for len(l.Missing) < len(l.Alleles) {
		l.Missing = append(l.Missing, 0)
	}
	for site := range l.Positions {
		column, gaps := l.Column(site), l.Gaps(site)
		for w, null := range m.nulls {
			other := column[w]&firsts<<1 | column[w]>>1&firsts
			gaps[w] |= null & (null >> 1) & firsts * 3
			column[w] = (column[w]&^null | other&null) &^ gaps[w]
		}
	}
}
