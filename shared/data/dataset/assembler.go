package dataset

import (
	"fmt"
	"math/bits"

	"github.com/demeflow/demeflow/shared/data/evidence"
	"github.com/demeflow/demeflow/shared/finding"
)

// checkAssembler looks for a de novo assembler's limit on the differences within a locus, which takes the most diverged loci.
func (c *correction) checkAssembler() {
	if c.oneEach || c.spaced > 0 || c.Layout.Panel.Ploidy != 2 || c.a.Data.Locus == "window" || c.a.Data.Locus == "bed" {
		return
	}
	report := func(d *evidence.Differences, least int, what string) bool {
		limit, seen, fewest := d.Limit(least)
		if limit > 0 {
			c.Audit.Warn(finding.AssemblerLimit, finding.Fields{"limit": limit, "what": what, "seen": int(seen), "fewest": int(fewest)})
		}
		return limit > 0
	}
	panel := c.Layout.Panel
	for p := range panel.Populations {
		for q := range p {
			what := fmt.Sprintf("differences fixed between %s and %s", panel.Populations[q].Name, panel.Populations[p].Name)
			if report(c.fixedDifferences(panel.Mask(panel.Range(p)), panel.Mask(panel.Range(q))), 1, what) {
				return
			}
		}
	}
	// A locus with no heterozygous site may have no record, so that class says nothing.
	for i, d := range c.heterozygousSites() {
		if report(&d, 2, "heterozygous sites in "+c.roster.samples[i]) {
			return
		}
	}
}

// fixedDifferences counts the sampled loci at which two populations have calls. A locus counts only if it has another SNP,
// and so would have a record with no fixed difference too.
func (c *correction) fixedDifferences(first, second []uint64) *evidence.Differences {
	var d evidence.Differences
	for i := range c.snps.Loci() {
		fixed, others := 0, 0
		for site, end := c.snps.Span(i); site < end; site++ {
			switch a, b := c.count(site, first), c.count(site, second); {
			case a.Called == 0 || b.Called == 0:
			case a.Minor()+b.Minor() == 0 && (a.Derived == 0) != (b.Derived == 0):
				fixed++
			default:
				others++
			}
		}
		if others > 0 {
			d.Add(fixed)
		}
	}
	return &d
}

// heterozygousSites counts, for each individual, the sampled loci at which it has any.
func (c *correction) heterozygousSites() []evidence.Differences {
	n := c.Layout.Panel.Individuals()
	all, here := make([]evidence.Differences, n), make([]int, n)
	var some []int // the individuals with a count here
	for i := range c.snps.Loci() {
		for site, end := c.snps.Span(i); site < end; site++ {
			for w, alleles := range c.snps.All.Column(site) {
				for hets := (alleles ^ alleles>>1) & firsts; hets != 0; hets &= hets - 1 {
					who := 32*w + bits.TrailingZeros64(hets)/2
					if here[who]++; here[who] == 1 {
						some = append(some, who)
					}
				}
			}
		}
		for _, who := range some {
			all[who].Add(here[who])
			here[who] = 0
		}
		some = some[:0]
	}
	return all
}
