package dataset

import (
	"fmt"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/data/evidence"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/format/regions"
)

// That a base without a record is invariant is a claim. The checks here test it against the records that there are.

// checkCoverage refuses loci that the VCF evidently does not cover, which would pass for invariant ones.
func (pl *placement) checkCoverage() error {
	if pl.a.Data.OnlyVariable || pl.allSites || len(pl.a.Data.VCF) == 0 {
		return nil
	}
	if pl.checkChromosomes() {
		return nil
	}
	recorded, first, longest := 0, 0, pl.loci[:0]
	before := 0 // the longest run that a record ends
	for i, c := range pl.loci {
		if len(c.sites) > 0 {
			recorded, first, before = recorded+1, i+1, len(longest)
		} else if i+1-first > len(longest) {
			longest = pl.loci[first : i+1]
		}
	}
	// Neighbouring loci are linked, so an empty run must be long as well as improbable. A file is cut at its end.
	empty := 1 - float64(recorded)/float64(len(pl.loci)-len(longest)+1)
	long := 10*len(longest) >= len(pl.loci) || 50*len(longest) >= len(pl.loci) && len(longest) > 5*before
	if len(longest) == 0 || !long || float64(len(longest))*math.Log10(empty) > -20 {
		return nil
	}
	from, to, key := longest[0], longest[len(longest)-1], "data.callable"
	if from.name != "" {
		return pl.a.Errorf("data.vcf", "the VCF has no record in %d loci in a row, from %s to %s, which would count as invariant; "+
			"give every part of the VCF, or list only the loci that it covers, or add "+
			"`invariant_loci: absent` under data", len(longest), from.name, to.name)
	}
	if pl.a.Data.Locus == "bed" {
		key = "data.locus"
	}
	return pl.a.Errorf(key, "the VCF has no record in %d loci in a row, from %s:%d to %s:%d, which would count as invariant; "+
		"keep only what the VCF covers in the BED file, or list its chromosomes under data.chromosomes", len(longest), from.chrom,
		from.Start+1, to.chrom, to.End)
}

// checkChromosomes reports chromosomes without a record that are too long for it: twice as long as
// any stretch without one on the others, or long enough for thousands of SNPs.
func (pl *placement) checkChromosomes() (found bool) {
	type chromosome struct {
		name  string
		bases int64
	}
	var bare []chromosome
	var records, covered, all, widest int64
	for first, end := 0, 0; first < len(pl.loci); first = end {
		var bases, last, sites, gap int64
		for ; end < len(pl.loci) && pl.loci[end].chrom == pl.loci[first].chrom; end++ {
			c := &pl.loci[end]
			for i := range c.sites {
				at := bases + (c.sites[i].pos-c.Start)*c.callable()/c.Len()
				gap, last, sites = max(gap, at-last), at, sites+1
			}
			bases += c.callable()
		}
		all += bases
		if sites > 0 {
			records, covered, widest = records+sites, covered+bases, max(widest, gap, bases-last)
		} else if name := pl.loci[first].chrom; name != "" {
			bare = append(bare, chromosome{name, bases})
		}
	}
	density := float64(records) / float64(max(covered, 1))
	var names []string
	var bases int64
	for _, c := range bare {
		if expected := density * float64(c.bases); expected >= 25 && c.bases > 2*widest || expected >= 2000 {
			names, bases = append(names, c.name), bases+c.bases
		}
	}
	if 100*bases < all || len(names) == 0 {
		return false
	}
	pl.doubt("data.vcf", finding.ChromosomesUnrecorded, finding.Fields{
		"chromosomes": names, "expected": density * float64(bases), "percent": 100 * float64(bases) / float64(all),
	})
	pl.emptyExplained = true
	return true
}

// checkEmptyLoci compares the loci without SNPs with the number that the others imply.
func (pl *placement) checkEmptyLoci() {
	if !pl.invariantKnown || pl.allSites || pl.emptyExplained || pl.oneEach || pl.spaced > 0 || pl.clumped {
		return
	}
	var yields evidence.Yields
	yields.Add(int64(pl.a.Genome.Length), 0, pl.nameless)
	for i := range pl.loci {
		yields.Add(pl.loci[i].callable(), pl.loci[i].listedSNPs(), 1)
	}
	if empty, implied := yields.Surplus(); implied >= 0 {
		pl.doubt("data.vcf", finding.TooManyEmptyLoci, finding.Fields{
			"empty": empty, "loci": len(pl.loci) + pl.nameless, "implied": int(math.Round(implied)),
		})
	}
}

// isAllSites reports whether the records give invariant bases too: most have no SNP, and they lie end to end.
func isAllSites(groups []group) bool {
	var bases, runs, variants int64
	for _, g := range groups {
		end := int64(-2)
		for i := range g.sites {
			s := &g.sites[i]
			if s.pos > end {
				runs++
			}
			if s.flags&(absent|unlisted) == 0 {
				variants += int64(s.span)
			}
			next := max(end, s.pos+int64(s.span))
			bases, end = bases+next-max(end, s.pos), next
		}
	}
	return bases > 0 && bases >= 5*runs && bases > 2*variants
}

// settleAllSites decides whether the records say which bases were surveyed. They do not where SNPs
// stand alone, without an invariant base near them.
func (pl *placement) settleAllSites(groups []group) {
	if pl.allSites = isAllSites(groups); !pl.allSites {
		return
	}
	const near = 10 // bases
	snps, alone := 0, 0
	var first *site
	for _, g := range groups {
		var surveyed []regions.Span
		for i := range g.sites {
			if s := &g.sites[i]; s.alleles == none && (s.reason == star && pl.calledAlleles(s) > 0 || s.reason.observed() && s.reason != uncalled) {
				surveyed = append(surveyed, regions.Span{Start: s.pos - near, End: s.pos + int64(s.span) + near})
			}
		}
		surveyed = regions.Merge(surveyed)
		for i := range g.sites {
			s := &g.sites[i]
			if s.reason != snp {
				continue
			}
			snps++
			if len(regions.Overlapping(surveyed, regions.Span{Start: s.pos, End: s.pos + 1})) > 0 {
				continue
			}
			if alone++; first == nil {
				first = s
			}
		}
	}
	switch {
	case alone < 10 || 20*alone < snps:
	case pl.masks.callable != nil:
		pl.allSites = false
		pl.note("The VCF lacks the invariant records near many SNPs, so data.callable alone says which bases were surveyed.")
		return
	default:
		pl.doubt("data.vcf", finding.InvariantRecordsLacking, finding.Fields{
			"percent": 100 * share(alone, snps), "place": fmt.Sprintf("%s:%d", pl.store.chroms.list[first.chrom], first.pos+1),
		})
	}
	// Among all sites, a base that some samples lack is a base with gaps. Among variants it is no sample of the SNPs' gaps.
	for i := range pl.store.sites {
		if s := &pl.store.sites[i]; s.reason == star && pl.calledAlleles(s) > 0 {
			s.reason = invariant
		}
	}
}

// listedSNPs counts a locus's records of SNPs, as the VCF's maker saw them.
func (c *locus) listedSNPs() (n int) {
	for s := range slices.Values(c.sites) {
		if s.flags&listed != 0 {
			n++
		}
	}
	return n
}
