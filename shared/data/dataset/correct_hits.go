package dataset

import (
	"math"
	"math/bits"
	"slices"

	"github.com/demeflow/demeflow/shared/data/evidence"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/popgen/observe"
)

// Shares of the SNPs with a third allele. Thinning mirrors the loss of one mutation for each, where about three are lost.
const (
	someThirds = 0.005 // from which that shortfall is as large as the error of a large data set
	manyThirds = 0.02  // from which it is worth a warning
)

// missedThirds is how many third alleles must be expected, for their absence not to be chance.
const missedThirds = 10

// mirrorHits has simulated mutations share bases, as often as the third alleles show.
func (c *correction) mirrorHits() {
	if !c.whole() {
		return
	}
	var variable, thirds, neighbours float64
	var biallelic evidence.Changes
	for i := range c.loci {
		l, n := &c.loci[i], 0.0
		for k := range l.sites {
			switch s := &l.sites[k]; {
			case s.pos < l.Start || s.alleles == none:
			case s.reason == multiallelic:
				n, thirds = n+1, thirds+1
			case s.reason == snp && k > 0 && c.splits(&l.sites[k-1], s):
				thirds++
			case s.reason == snp:
				n++
				biallelic.Add(s.flags&transition != 0)
			}
		}
		variable, neighbours = variable+n, neighbours+n*(n-1)/float64(max(l.callable()-1, 1))
	}
	if biallelic.SNPs < 10*fewestJudged || neighbours == 0 {
		return
	}
	// An error gives a true SNP a third allele two times in three, and meets another error as often.
	errors := c.falseRate * c.bases()
	byError, density := min(thirds, c.falseRate*(2*variable+errors)/3), neighbours/variable
	if c.falseKept {
		variable = max(variable-errors, variable/10)
		byError, density = min(thirds, c.falseRate*(2*variable+errors)/3), max((neighbours-c.falseRate*(2*variable+errors))/variable, 1e-6)
	}
	transitions := biallelic.Transitions / biallelic.SNPs
	hits := evidence.Hits{
		Density: min(density, 0.9), Third: (thirds - byError) / variable,
		Transitions: min(max(transitions, 1.0/3), 0.95), SameBranch: c.sameBranch(),
	}
	least := hits.ThirdAt(1000)
	mirrored := observe.Hits{Shape: hits.Shape(), Transitions: hits.Transitions}
	evident := hits.Third * math.Sqrt(variable) // about the bias, in standard errors of a size or time
	const done = "Simulated mutations share bases, whose rates vary with a gamma shape of %.2g."
	switch {
	case thirds == 0 && transitions > 0.4 && transitions < 0.9 && // not made-up alleles
		(least > manyThirds/2 || least*variable > missedThirds && c.hitsMakeShared(hits.Parallel(least), variable)):
		// Equal rates and a shape of 0.3 lie within two such errors. Too many hits would make more shared SNPs than
		// there are, which no history could undo, so where those are the concern the rates vary less.
		mirrored.Shape = 0.7
		if c.hitsMakeShared(hits.Parallel(least), variable) {
			mirrored.Shape = 2
		}
		if c.corrects(finding.MultipleHitsUnseen, finding.Fields{"percent": 100 * least}, done, mirrored.Shape) {
			c.Layout.Hits = mirrored
			c.uncertain(5 * least)
		}
		return
	case hits.Third < max(least/2, byError/variable):
		return
	case hits.Third >= manyThirds:
		if !c.corrects(finding.MultipleHits, finding.Fields{"percent": 100 * hits.Third, "shape": mirrored.Shape}, done, mirrored.Shape) {
			return
		}
	case c.accepts(finding.MultipleHits):
		return
	// An assembler leaves the age of a split to the few SNPs that populations share.
	case (hits.Third < someThirds || evident < 0.8) && !c.assembled() && !c.hitsMakeShared(hits.Parallel(hits.Third), variable):
		c.thinForHits(hits, evident)
		return
	default:
		c.Audit.Corrected = append(c.Audit.Corrected, finding.MultipleHits.Code)
		c.note("%.2g%% of the SNPs have a third allele. "+done, 100*hits.Third, mirrored.Shape)
	}
	c.Layout.Hits, c.mirroredThirds = mirrored, 1-byError/thirds
	// The correction is about three times the share of third alleles, and rates are only roughly gamma.
	c.uncertain(3 * hits.Third * math.Hypot(1/math.Sqrt(thirds), 0.05))
}

// hitsMakeShared reports whether bases that had the same mutation twice, a share of the variable ones, evidently add to the SNPs
// that some two populations share. After an old split few others do, and those few tell the ancestor's size.
func (c *correction) hitsMakeShared(parallel, variable float64) bool {
	const errors = 0.5 // Poisson standard errors of the shared SNPs, which linkage makes a smaller part of the true one
	panel, sites := c.Layout.Panel, c.snps.All.Sites()
	varies := make([][]uint64, len(panel.Populations)) // a bit for each sampled SNP
	for p := range varies {
		members := panel.Mask(panel.Range(p))
		varies[p] = make([]uint64, sites/64+1)
		for site := range sites {
			varies[p][site/64] |= uint64(min(c.count(site, members).Minor(), 1)) << (site % 64)
		}
		for q := range p {
			both := 0
			for w, set := range varies[p] {
				both += bits.OnesCount64(set & varies[q][w])
			}
			made := 2 * parallel * share(ones(varies[p]), sites) * share(ones(varies[q]), sites) * variable
			if made > errors*math.Sqrt(share(both, sites)*variable+1) {
				return true
			}
		}
	}
	return false
}

// thinForHits allows for hits that are too few to repay simulating: their first effect is only that SNPs are lost.
func (c *correction) thinForHits(hits evidence.Hits, evident float64) {
	if evident < 0.15 { // Such a bias costs a 95% interval a quarter of a point.
		return
	}
	c.Audit.Corrected = append(c.Audit.Corrected, finding.MultipleHits.Code)
	c.lostToHits = hits.Lost() - hits.Third // The SNPs with a third allele count as lost already.
	c.note("%.2g%% of the SNPs have a third allele, so about %.2g%% of the mutations are lost at bases that had several. "+
		"The simulations lose as many.", 100*hits.Third, 100*hits.Lost())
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
