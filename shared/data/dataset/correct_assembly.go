package dataset

import (
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/data/evidence"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
)

// assemblyError is about the bias that is left in sizes and times, in data assembled by the rules of Stacks.
const assemblyError = 0.02

// mirrorAssembly keeps the loci of which a de novo assembler has left most in one piece, and has the simulations assemble
// theirs and keep the same. It reports whether it did.
func (c *correction) mirrorAssembly() bool {
	if c.oneEach || c.spaced > 0 || c.a.Data.Locus == "window" || c.a.Data.Locus == "bed" ||
		c.bases() > longestTag*float64(len(c.loci)+c.nameless) {
		return false
	}
	limits, sign := c.findAssembly()
	if sign == nil {
		return false
	}
	var enough bool
	if limits.Calls, enough = c.usualCalls(); !enough {
		sign["corrected"] = false
		sign["done"] = "Hardly any locus has calls in most of the populations, so too little is left for a correction."
		c.doubt("data.vcf", finding.AssemblerLimit, sign)
		return false
	}
	kept, doubtful := c.partLoci(limits)
	sign["within"], sign["between"], sign["loci"] = limits.Within, limits.Between, len(doubtful)
	if !c.corrects(finding.AssemblerLimit, sign, "The simulated loci are assembled as by Stacks with M = %d and n = %d. "+
		"On both sides a locus counts only with a SNP and %d individuals or more, which leaves out %d that may be pieces.",
		limits.Within, limits.Between, limits.Calls, len(doubtful)) {
		return false
	}
	for _, l := range doubtful {
		for k := range l.sites {
			if s := &l.sites[k]; s.alleles != none && s.pos >= l.Start {
				c.leaveOut(s, misassembled)
			}
		}
	}
	c.loci, c.Layout.Assembly = kept, limits
	c.Audit.Loci.Recorded += len(doubtful)
	c.keepOnlyVariable() // A count of the loci lacks those that were dropped, and has every piece of those that were split.
	c.uncertain(assemblyError)
	return true
}

// usualCalls returns the median, or more, of the individuals with a call at a locus's first SNP, which says nothing of its other SNPs.
// Pieces of one population may be most of the loci, so only those with calls in most populations count. It reports whether
// they are enough: with fewer, the simulations would lose more loci than they can replace.
func (c *correction) usualCalls() (calls int, enough bool) {
	panel := c.Layout.Panel
	var populations [][]uint64
	for p := range panel.Populations {
		populations = append(populations, panel.Mask(panel.Range(p)))
	}
	var counts []float64
	variable := 0
	for i := range c.snps.Loci() {
		first, end := c.snps.Span(i)
		if first == end {
			continue
		}
		variable++
		present := 0
		for _, members := range populations {
			present += min(c.count(first, members).Called, 1)
		}
		if 2*present > len(populations) {
			counts = append(counts, float64(c.count(first, c.everyone).Called))
		}
	}
	if 25*len(counts) < variable {
		return 0, false
	}
	slices.Sort(counts)
	return c.callsAbovePieces(populations, int(counts[len(counts)/2]), int(counts[len(counts)*9/10])), true
}

// callsAbovePieces raises a number of individuals, up to that of the best-called loci, while the loci with just so many lack far
// more heterozygotes than those do. They are then mostly pieces, which the mirror gives too seldom.
func (c *correction) callsAbovePieces(populations [][]uint64, calls, best int) int {
	const excess = 0.1 // of F_IS
	deficits := make([]evidence.Deficit, best+1)
	for i := range c.snps.Loci() {
		first, end := c.snps.Span(i)
		for site := first; site < end; site++ {
			class := &deficits[min(c.count(first, c.everyone).Called, best)]
			for _, members := range populations {
				class.Add(float64(site)/float64(c.snps.All.Sites()), c.count(site, members))
			}
		}
	}
	usual, usualSE := deficits[best].F()
	for ; calls < best; calls++ {
		if f, se := deficits[calls].F(); f-usual < excess+3*math.Hypot(se, usualSE) {
			break
		}
	}
	return calls
}

// partLoci sets apart the loci that lack as many individuals as a piece would, and the few that got past the limits.
func (c *correction) partLoci(limits observe.Assembly) (kept, doubtful []locus) {
	var brancher observe.Brancher
	var snps genotype.Locus
	for _, l := range c.loci {
		c.store.load(&snps, &l, func(s *site) bool { return s.reason == snp })
		// A locus whose SNPs are all lost is judged too, since it counts in the share of those.
		first := slices.IndexFunc(l.sites, func(s site) bool { return s.alleles != none })
		if first >= 0 && c.calledAlleles(&l.sites[first]) < 2*limits.Calls || !limits.Allows(brancher.Branches(&snps, c.everyone)) {
			doubtful = append(doubtful, l)
		} else {
			kept = append(kept, l)
		}
	}
	return kept, doubtful
}

// assembled reports whether the simulations mirror an assembler.
func (c *correction) assembled() bool { return c.Layout.Assembly != observe.Assembly{} }

// splitDeficit returns the F_IS that the simulated assembly is taken to explain: an individual with a haplotype in
// another piece looks homozygous. That is alike in all populations, and seldom large in the loci that are kept.
func (c *correction) splitDeficit(matings []*mating) float64 {
	const usual, mostDoubted = 0.05, 0.12
	least := mostDoubted
	for _, m := range matings {
		if m.se < 1 {
			least = min(least, max(m.f, 0))
		}
	}
	// The deficit may as well come from null alleles or inbreeding, which would need other corrections.
	c.uncertain(least / 2)
	return min(least, usual)
}
