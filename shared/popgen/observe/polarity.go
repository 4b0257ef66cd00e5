package observe

import (
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

var polarityStep = Step{
	Key: "ancestral_error", Words: says("misread ancestral alleles"),
	acts:  func(_ *Layout, e Errors) bool { return e.Ancestral > 0 },
	apply: (*Mirror).misreadAncestors,
}

// misreadAncestors takes the derived allele for the ancestral one at a share of the sites.
func (m *Mirror) misreadAncestors(l *genotype.Locus, _ int, rng *random.Stream) error {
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
	return nil
}
