package dataset

import (
	"slices"

	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
)

// mirrorAssembly keeps the loci that a de novo assembler has evidently left whole, and has the simulations keep only such loci
// too. It reports whether it did.
func (c *correction) mirrorAssembly() bool {
	if c.oneEach || c.spaced > 0 || c.a.Data.Locus == "window" || c.a.Data.Locus == "bed" || c.bases() > longestTag*float64(len(c.loci)+c.nameless) {
		return false
	}
	limits, sign := c.findAssembly()
	if sign == nil {
		return false
	}
	limits.Calls = c.usualCalls()
	whole, doubtful := c.wholeLoci(limits)
	sign["within"], sign["between"], sign["kept"] = limits.Within, limits.Between, len(whole)
	if !c.corrects(finding.AssemblerLimit, sign, "Only the %d best-called of the %d loci with SNPs are used. "+
		"Simulated loci count only if they have a SNP, and stay whole under limits like Stacks's M = %d and n = %d.",
		len(whole), len(whole)+len(doubtful), limits.Within, limits.Between) {
		return false
	}
	for _, l := range doubtful {
		for k := range l.sites {
			if s := &l.sites[k]; s.alleles != none && s.pos >= l.Start {
				c.leaveOut(s, misassembled)
			}
		}
	}
	// A count of the loci lacks those that were dropped, and has each piece of those that were split.
	c.loci, c.Layout.Assembly = whole, limits
	c.keepOnlyVariable()
	return true
}

// wholeLoci parts the loci with SNPs. A piece of a split locus lacks the individuals of the other pieces, so only
// those with the usual number of calls or more are taken as whole.
func (c *correction) wholeLoci(limits observe.Assembly) (whole, doubtful []locus) {
	var brancher observe.Brancher
	var one genotype.Locus
	for _, l := range c.loci {
		c.store.load(&one, &l, func(s *site) bool { return s.reason == snp })
		if one.Sites() == 0 {
			continue
		}
		gaps := 0
		if len(one.Missing) > 0 {
			gaps = ones(one.Gaps(0))
		}
		if (c.Layout.Panel.Haplotypes()-gaps)/2 < limits.Calls || !limits.Allows(brancher.Branches(&one, c.everyone)) {
			doubtful = append(doubtful, l)
		} else {
			whole = append(whole, l)
		}
	}
	return whole, doubtful
}

// usualCalls returns the median of the individuals with a call at a locus's first SNP, which says nothing of its other SNPs.
// Pieces may be most of the loci, so those that lack a population do not count, unless nearly all do.
func (c *correction) usualCalls() int {
	panel := c.Layout.Panel
	var populations [][]uint64
	for p := range panel.Populations {
		populations = append(populations, panel.Mask(panel.Range(p)))
	}
	var all, shared []float64
	for i := range c.snps.Loci() {
		first, end := c.snps.Span(i)
		if first == end {
			continue
		}
		called := float64(c.count(first, c.everyone).Called)
		all = append(all, called)
		if !slices.ContainsFunc(populations, func(members []uint64) bool { return c.count(first, members).Called == 0 }) {
			shared = append(shared, called)
		}
	}
	if 20*len(shared) < len(all) {
		return int(median(all))
	}
	return int(median(shared))
}

// assembled reports whether the simulations mirror an assembler.
func (c *correction) assembled() bool { return c.Layout.Assembly != observe.Assembly{} }

// splitDeficit returns the F_IS that the simulated assembly is taken to explain: an individual with a haplotype in
// another piece looks homozygous. That is alike in all populations, and small in the loci that are kept.
func splitDeficit(matings []*mating) float64 {
	least := 0.05
	for _, m := range matings {
		if m.se < 1 {
			least = min(least, max(m.f, 0))
		}
	}
	return least
}
