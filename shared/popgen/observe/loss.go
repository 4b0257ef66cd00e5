package observe

import (
	"fmt"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

var lossStep = Step{
	Key:   "failed_snps",
	Words: func(l *Layout) string { return fmt.Sprintf("the loss of %.2g%% of SNPs", 100*l.SNPLoss) },
	acts:  func(l *Layout, _ Errors) bool { return l.SNPLoss > 0 },
	apply: (*Mirror).loseSites,
}

func (m *Mirror) loseSites(l *genotype.Locus, _ int, rng *random.Stream) error {
	kept := 0
	for site := range l.Positions {
		if rng.Float64() >= m.layout.SNPLoss {
			moveSite(l, kept, site)
			kept++
		}
	}
	truncate(l, kept)
	return nil
}
