package observe

import (
	"math"
	"math/bits"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// switchPhase exchanges an individual's haplotypes from a heterozygous site onward, with the same
// chance at each such site.
func (m *Mirror) switchPhase(l *genotype.Locus, rng *random.Stream) {
	clear(m.switched)
	spacing := -1 / math.Log1p(-min(m.errors.Switch, 1))
	draw := func() int { return int(min(rng.Exp()*spacing, 1<<30)) }
	skip := draw() // heterozygous calls before the next switch
	for site := range l.Positions {
		column := l.Column(site)
		for w, word := range column {
			hets := (word ^ word>>1) & firsts
			rest := hets
			for ; skip < bits.OnesCount64(rest); skip = draw() {
				for range skip {
					rest &= rest - 1
				}
				m.switched[w] ^= rest & -rest
				rest &= rest - 1
			}
			skip -= bits.OnesCount64(rest)
			column[w] ^= 3 * (hets & m.switched[w])
		}
	}
}

// misreadAncestors takes the derived allele for the ancestral one at a share of the sites.
func (m *Mirror) misreadAncestors(l *genotype.Locus, rng *random.Stream) {
	for site := range l.Positions {
		if rng.Float64() >= m.errors.Ancestral {
			continue
		}
		column := l.Column(site)
		for w, called := range m.calls {
			if len(l.Missing) > 0 {
				called &^= l.Gaps(site)[w]
			}
			column[w] ^= called
		}
	}
}
