package dataset

import (
	"fmt"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/data/audit"
	"github.com/demeflow/demeflow/shared/data/evidence"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// A correction is the stage that measures the flaws which no analysis declares. It removes what can be
// told apart, and has the simulations mirror the rest.
type correction struct {
	*placement
	everyone []uint64 // a column with every haplotype

	// snps has the SNPs of some loci, evenly spaced, from before the filters.
	snps    genotype.Block
	sampled []*locus

	groups            []audit.Group // of each population
	falseKept         bool          // the false SNPs are still among the others
	singletonsDropped bool          // by the filter
	readsJudged       bool          // allele depths have shown how many there are
}

// correct takes the flaws in an order in which none passes for a later one. Paralogs make samples
// look related, errors add third alleles, and relatives and errors change F_IS.
func (pl *placement) correct() error {
	c := &correction{placement: pl}
	c.sample()
	diploid := pl.Layout.Panel.Ploidy == 2
	calledFromReads := pl.a.Data.Sequencing != nil // The simulated caller then makes the errors, and misses heterozygotes.
	if diploid && c.removeParalogs() {
		c.sample()
	}
	if diploid && !calledFromReads && c.removeFalseHeterozygotes() {
		c.sample()
	}
	c.removeSamples()
	if diploid && c.mirrorAssembly() {
		c.sample()
	}
	if diploid && !calledFromReads {
		c.dropSingletons()
	}
	c.mirrorHits()
	if diploid {
		c.mirrorHomozygosity(!calledFromReads)
	}
	c.checkEmptyLoci()
	return nil
}

// corrects reports a flaw with what is done about it, and whether to do that.
func (c *correction) corrects(kind finding.Kind, fields finding.Fields, format string, args ...any) bool {
	fields["corrected"], fields["done"] = !c.accepts(kind), fmt.Sprintf(format, args...)
	if c.accepts(kind) {
		fields["done"] = "data.accept leaves it uncorrected."
	} else {
		c.Audit.Corrected = append(c.Audit.Corrected, kind.Code)
	}
	c.Audit.Warn(kind, fields)
	return !c.accepts(kind)
}

// uncertain adds a correction's standard error, as a share of every size and time.
func (c *correction) uncertain(se float64) {
	c.Audit.ScaleError = math.Round(1e4*math.Hypot(c.Audit.ScaleError, se)) / 1e4
}

// longestTag is the most bases that a RAD locus has, on average.
const longestTag = 1000

// mostSampled is the number of SNPs that measure a flaw to within a fraction of a percent.
const mostSampled = 200_000

func (c *correction) sample() {
	panel := c.Layout.Panel
	c.everyone, c.sampled = panel.Mask(0, panel.Haplotypes()), c.sampled[:0]
	c.snps.Reset(c.store.words)
	stride := 1 + c.seen.reasons[snp]/min(mostSampled, max(5000, 4*mostSampled/(c.store.words*c.store.words)))
	stride = min(stride, 1+len(c.loci)/200)
	all, words := &c.snps.All, c.store.words*c.seen.reasons[snp]/stride*11/10
	all.Alleles, all.Missing = slices.Grow(all.Alleles, words), slices.Grow(all.Missing, words)
	var one genotype.Locus
	for i := 0; i < len(c.loci); i += stride {
		c.store.load(&one, &c.loci[i], func(s *site) bool { return s.reason == snp })
		c.snps.Append(&one)
		c.sampled = append(c.sampled, &c.loci[i])
	}
}

// genotypes counts everyone's calls at a SNP of the store.
func (c *correction) genotypes(s *site) evidence.Genotypes { return c.genotypesOf(s, c.everyone) }

func (c *correction) genotypesOf(s *site, members []uint64) evidence.Genotypes {
	var gaps []uint64
	if s.gaps != none {
		gaps = c.store.column(s.gaps)
	}
	return evidence.Count(c.store.column(s.alleles), gaps, members)
}

// count counts some members' calls at a sampled SNP.
func (c *correction) count(site int, members []uint64) evidence.Genotypes {
	var gaps []uint64
	if len(c.snps.All.Missing) > 0 {
		gaps = c.snps.All.Gaps(site)
	}
	return evidence.Count(c.snps.All.Column(site), gaps, members)
}

// allSNPs yields the SNPs of every locus.
func (c *correction) allSNPs(yield func(*site) bool) {
	for i := range c.loci {
		for k := range c.loci[i].sites {
			if s := &c.loci[i].sites[k]; s.reason == snp && s.pos >= c.loci[i].Start && !yield(s) {
				return
			}
		}
	}
}

// leaveOut gives a site another reason, and keeps the audit's count.
func (c *correction) leaveOut(s *site, why reason) {
	if s.flags&unlisted == 0 {
		c.seen.reasons[s.reason]--
		c.seen.reasons[why]++
	}
	s.reason, s.alleles = why, none
}

// bases returns the callable bases of all loci.
func (pl *placement) bases() float64 {
	bases := int64(pl.nameless) * int64(pl.a.Genome.Length)
	for i := range pl.loci {
		bases += pl.loci[i].callable()
	}
	return float64(max(bases, 1))
}

// whole reports whether the VCF has all the SNPs of its loci, as far as can be told.
func (c *correction) whole() bool {
	return !c.oneEach && c.spaced == 0 && c.seen.spectrum.Floor() == evidence.Floor{}
}
