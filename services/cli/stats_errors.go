package cli

import (
	"cmp"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// The blocks of a jackknife. Along chromosomes they are few, so that each is longer than the reach of linkage.
const (
	linkedBlocks   = 50
	separateBlocks = 200
	mostBlocks     = 10_000
)

// withF adds every f3 and f4 to the default statistics, which have only those of neighbouring populations.
func (c *statsCommand) withF(names []string, layout *observe.Layout) []string {
	k := len(layout.Panel.Populations)
	if !c.SE || len(names) > 0 || k > sumstat.MaxF4Populations {
		return names
	}
	return []string{"default", "f3", "f4"}[:max(1, min(k-1, 3))]
}

// errors returns the standard errors of the observed statistics, if they were asked for.
func (c *statsCommand) errors(s *study.Study, observed *genotype.Block) []float64 {
	if !c.SE {
		return nil
	}
	linked, blocks := len(s.Layout.Chromosomes) > 0, cmp.Or(c.Blocks, separateBlocks)
	if linked {
		blocks = cmp.Or(c.Blocks, linkedBlocks)
	}
	jackknife := s.Statistics.NewJackknife(blocks)
	var locus genotype.Locus
	for i := range observed.Loci() {
		block := i % blocks // Separate loci are dealt in turn, since those without SNPs may all come last.
		if linked {
			block = i * blocks / observed.Loci()
		}
		observed.View(&locus, i)
		jackknife.Add(block, &locus)
	}
	return jackknife.Errors()
}
