package dataset

import (
	"fmt"
	"math/bits"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/data/evidence"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
)

// findAssembly looks for a de novo assembler's limits on the differences within a locus. It returns them with the
// plainest sign of them, which is nil if there is none.
func (c *correction) findAssembly() (limits observe.Assembly, sign finding.Fields) {
	// shows returns the limit that some counts show, or 0.
	shows := func(d *evidence.Differences, least int, what string) int {
		limit, seen, fewest := d.Limit(least)
		if limit > 0 && sign == nil {
			sign = finding.Fields{"limit": limit, "what": what, "seen": int(seen), "fewest": int(fewest)}
		}
		return limit
	}
	panel := c.Layout.Panel
	for p := range panel.Populations {
		for q := range p {
			what := fmt.Sprintf("differences fixed between %s and %s", panel.Populations[q].Name, panel.Populations[p].Name)
			shows(c.fixedDifferences(panel.Mask(panel.Range(p)), panel.Mask(panel.Range(q))), 1, what)
		}
	}
	// A branch or an individual without a SNP is not seen, so that class says nothing.
	homozygous, heterozygous := c.branches()
	shows(&heterozygous, 2, "SNPs with the same genotypes")
	shows(&homozygous, 2, "SNPs with the same genotypes")
	var everyone evidence.Differences
	for i, d := range c.heterozygousSites() {
		shows(&d, 2, "heterozygous sites in "+c.roster.samples[i])
		floats.Add(everyone[:], d[:])
	}
	if sign == nil {
		return limits, nil
	}
	limits.Within = heterozygous.End(1)
	limits.Between = homozygous.EndBeside(&heterozygous, limits.Within)
	limits.Within = max(limits.Within, limits.Between)
	// Splitting alone leaves some individuals above the limit, whose alleles other individuals have joined.
	if limit, seen, fewest := everyone.Limit(2); 20*seen < fewest {
		limits.Heterozygous = limit
	}
	return limits, sign
}

// branches counts those of the sampled loci by their SNPs: the ones that part no individual's haplotypes, and the others.
func (c *correction) branches() (homozygous, heterozygous evidence.Differences) {
	var brancher observe.Brancher
	var l genotype.Locus
	for i := range c.snps.Loci() {
		c.snps.View(&l, i)
		for _, b := range brancher.Branches(&l, c.everyone) {
			if b.Heterozygous {
				heterozygous.Add(b.SNPs)
			} else {
				homozygous.Add(b.SNPs)
			}
		}
	}
	return homozygous, heterozygous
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
