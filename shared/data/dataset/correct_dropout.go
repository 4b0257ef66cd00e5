package dataset

import (
	"math"

	"github.com/demeflow/demeflow/shared/data/evidence"
	"github.com/demeflow/demeflow/shared/finding"
)

// mirrorDropout gives simulated loci a restriction site, if heterozygotes are lacking most where calls
// are missing too. It returns the F_IS that this explains.
func (c *correction) mirrorDropout(matings []*mating) float64 {
	// The site's length is measured against the diversity, which a thinned VCF does not show.
	if c.oneEach || c.spaced > 0 || len(c.loci) == 0 || c.bases() > longestTag*float64(len(c.loci)+c.nameless) ||
		len(c.loci)+c.nameless > MaxLoci {
		return 0
	}
	// Dropout is alike in all populations, so those with a far greater deficit are inbred as well.
	least := math.Inf(1)
	for _, m := range matings {
		least = min(least, m.f+m.se)
	}
	var kinds [2]evidence.Deficit
	var judged, everywhere evidence.Deficit
	individuals := 0
	for _, m := range matings {
		if m.f < least+0.05 && m.se < 1 {
			kinds[0].Join(&m.deep[0])
			kinds[1].Join(&m.deep[1])
			everywhere.Join(&m.all)
			individuals += m.end - m.first
		}
	}
	judged.Join(&kinds[0])
	judged.Join(&kinds[1])
	few, fewSE := kinds[0].F()
	many, manySE := kinds[1].F()
	f, se := judged.F()
	if f < 0.01 || f < 3*se || many-few < max(4*math.Hypot(fewSE, manySE), f/2) || judged.Expected() < everywhere.Expected()/3 {
		return 0
	}
	sampledBases := c.bases() * float64(len(c.sampled)) / float64(len(c.loci))
	if counts := c.snpCounts(); c.a.Data.OnlyVariable {
		sampledBases *= 1 + max(counts.Invariant()-float64(counts[0]), 0)/float64(len(c.loci))
	}
	diversity := everywhere.Expected() / float64(individuals) / sampledBases / (1 - c.missingShare())
	nullShare := c.homozygousDerived() / sampledBases // of calls, for each base of the site
	// The deficit and the missing calls each give the site's bases, unless calls are missing for other reasons too.
	site, most := nullDiversity(f)/diversity, c.missingShare()/nullShare
	if c.onlyNulls = site > 0.7*most; c.onlyNulls {
		site = math.Sqrt(min(site, 1.5*most) * most)
	}
	c.emptyExplained = true // Null alleles take whole loci.
	site = math.Round(100*min(site, 100)) / 100
	if !(site > 0) {
		return 0
	}
	if !c.corrects(finding.AlleleDropout, finding.Fields{"f_is": f, "bases": site},
		"Simulated haplotypes drop out as often, by a mutation in any of %.2g bases.", site) {
		return f
	}
	c.uncertain(nullDiversity(f) * math.Hypot(se/f, dropoutError))
	if !c.onlyNulls { // Which gaps are null alleles' is then uncertain too.
		c.uncertain(nullDiversity(f) * dropoutError)
	}
	// A site is homozygous across populations by its total diversity, and not by that within them.
	c.Layout.Dropout, c.siteDiversity = site, site*c.differences()/sampledBases
	return f
}

// nullDiversity returns the differences between two haplotypes in the restriction site that give an F_IS. The
// curve is fitted to simulations of constant size, growth and decline.
func nullDiversity(f float64) float64 { return 1.1 * f / (1 - f/2) }

// dropoutError is the share by which that differs between histories, about.
const dropoutError = 0.12

// missingShare returns the share of calls that are missing at the sampled SNPs.
func (c *correction) missingShare() float64 {
	return share(ones(c.snps.All.Missing), c.snps.All.Sites()*c.Layout.Panel.Haplotypes())
}

// differences returns those between two haplotypes of the whole panel, at the sampled SNPs.
func (c *correction) differences() (sum float64) {
	for site := range c.snps.All.Sites() {
		g := c.count(site, c.everyone)
		sum += g.Expected() / float64(max(g.Called, 1))
	}
	return sum
}

// homozygousDerived adds up, over the sampled SNPs, the share of individuals with two derived alleles. An allele is derived with
// a chance equal to the other's frequency. It also counts by that frequency, as the SNPs that a null allele leaves in sight do.
func (c *correction) homozygousDerived() (sum float64) {
	for site := range c.snps.All.Sites() {
		g := c.count(site, c.everyone)
		p, ones := share(g.Derived, 2*g.Called), (g.Derived-g.Heterozygous)/2
		sum += (1-p)*(1-p)*share(ones, g.Called) + p*p*share(g.Called-g.Heterozygous-ones, g.Called)
	}
	return sum
}
