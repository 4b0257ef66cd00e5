package observe

import (
	"math"
	"math/bits"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

var switchStep = Step{
	Key: "switch_error", Words: says("switch errors in phase"),
	acts:  func(l *Layout, e Errors) bool { return e.Switch > 0 && l.Panel.Ploidy == 2 },
	apply: (*Mirror).switchPhase,
}

// switchPhase exchanges an individual's haplotypes from a heterozygous site onward, with the same
// chance at each such site.
func (m *Mirror) switchPhase(l *genotype.Locus, _ int, rng *random.Stream) error {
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
	return nil
}
