package dataset

import (
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/data/evidence"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/popgen/observe"
)

// manyThirds is the share of SNPs with a third allele from which thinning no longer mirrors their loss to within 2%.
const manyThirds = 0.015

// mirrorHits has simulated mutations share bases, as often as the third alleles show.
func (c *correction) mirrorHits() {
	if !c.whole() {
		return
	}
	var variable, thirds, neighbours, transitions, biallelic float64
	for i := range c.loci {
		l, n := &c.loci[i], 0.0
		for k := range l.sites {
			switch s := &l.sites[k]; {
			case s.pos < l.Start || s.alleles == none:
			case s.reason == multiallelic || s.reason == snp && k > 0 && c.splits(&l.sites[k-1], s):
				thirds++
				if s.reason == multiallelic {
					n++
				}
			case s.reason == snp:
				n, biallelic = n+1, biallelic+1
				if s.flags&transition != 0 {
					transitions++
				}
			}
		}
		variable, neighbours = variable+n, neighbours+n*(n-1)/float64(max(l.callable()-1, 1))
	}
	if variable < 10*fewestJudged || c.singletonsDropped && thirds < 0.05*variable {
		return
	}
	// An error gives a true SNP a third allele two times in three, and meets another error as often.
	errors := c.falseRate * c.bases()
	byError := min(thirds, c.falseRate*(2*variable+errors)/3)
	hits := evidence.Hits{
		Density: min(neighbours/variable, 0.9), Third: (thirds - byError) / variable,
		Transitions: min(max(transitions/biallelic, 1.0/3), 0.95), SameBranch: c.sameBranch(),
	}
	switch least := hits.ThirdAt(1000); {
	case hits.Density == 0:
	case thirds == 0 && least > 2*manyThirds && transitions > 0.4*biallelic && transitions < 0.9*biallelic: // not made-up alleles
		c.Audit.Warn(finding.MultipleHitsUnseen, finding.Fields{"percent": 100 * least})
	case hits.Third >= manyThirds && hits.Third > least/2:
		shape := hits.Shape()
		if c.corrects(finding.MultipleHits, finding.Fields{"percent": 100 * hits.Third, "shape": shape},
			"Simulated mutations share bases as often, with rates that vary between bases (gamma shape %.2g).", shape) {
			c.Layout.Hits = observe.Hits{Shape: shape, Transitions: hits.Transitions}
			// The correction is about three times the share of third alleles, and rates are only roughly gamma.
			c.uncertain(3 * hits.Third * math.Hypot(1/math.Sqrt(thirds), 0.05))
			c.mirroredThirds = 1 - byError/thirds
		}
	}
}

// splits reports whether two SNPs are the parts of one site with three alleles, as bcftools norm writes them.
func (c *correction) splits(a, b *site) bool {
	return a.pos == b.pos && a.reason == snp && !slices.Equal(c.store.column(a.alleles), c.store.column(b.alleles))
}

// sameBranch returns the share of neighbouring SNPs that part the samples alike.
func (c *correction) sameBranch() float64 {
	const near = 200 // bases
	all, pairs, alike := &c.snps.All, 0, 0
	for i := range c.snps.Loci() {
		first, end := c.snps.Span(i)
		for a := first; a < end; a++ {
			for b := a + 1; b < end && all.Positions[b]-all.Positions[a] < near; b++ {
				var differ, agree uint64
				for w, called := range c.everyone {
					if len(all.Missing) > 0 {
						called &^= all.Gaps(a)[w] | all.Gaps(b)[w]
					}
					// Calls may be unphased, so genotypes are compared.
					x, y := all.Column(a)[w], all.Column(b)[w]
					hets, ones := (x^x>>1)^(y^y>>1), x&(x>>1)^y&(y>>1)
					if c.Layout.Panel.Ploidy == 1 {
						differ, agree = differ|(x^y)&called, agree|^(x^y)&called
					} else {
						differ, agree = differ|(hets|ones)&called&firsts, agree|(hets|^(x^x>>1)&^ones)&called&firsts
					}
				}
				if pairs++; differ == 0 || agree == 0 {
					alike++
				}
			}
		}
	}
	return min(share(alike, pairs), 0.9)
}
