package dataset

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/demeflow/demeflow/shared/data/evidence"
	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/format/regions"
	"github.com/demeflow/demeflow/shared/popgen/observe"
)

// A placement is the stage that decides what the loci are, and gives each its sites and its mask.
type placement struct {
	reading
	contigs        contigs
	loci           []locus
	nameless       int  // further loci, known only to have no record
	invariantKnown bool // the loci include all those without SNPs
	allSites       bool
	emptyExplained bool // a finding says why many loci have no record
	census         observe.Census

	// What the corrections leave for the later stages.
	falseRate      float64 // false heterozygotes a base
	mirroredThirds float64 // share of the SNPs with a third allele whose loss the simulated mutations mirror
	lostToHits     float64 // mutations lost unseen, for each SNP, where no simulated ones share bases
	siteDiversity  float64 // differences between two haplotypes in the restriction site
	onlyNulls      bool    // null alleles explain all the missing calls

	// What the sites have evidently been through.
	independent      bool // the SNPs lie all over a genome
	oneEach, clumped bool
	positions        evidence.Positions
	spaced, thinned  int64 // the least distance between SNPs; and the same, if loci keep several
}

// A locus is a span of a chromosome, and the sites in it.
type locus struct {
	name, chrom string // chrom is empty where the place is unknown
	regions.Span
	sites  []site
	masked []regions.Span // in the chromosome's coordinates
}

func (c *locus) callable() int64 { return c.Len() - regions.Bases(c.masked) }

// A group is the sites of one chromosome, or of one ID, in order.
type group struct {
	name  string
	sites []site
}

// groups sorts the sites, so that the order of records changes nothing.
func (pl *placement) groups(all *names, key func(site) int32) []group {
	groups := make([]group, len(all.list))
	for i, name := range all.list {
		groups[i].name = name
	}
	order := func(a, b site) int { return cmp.Or(cmp.Compare(key(a), key(b)), cmp.Compare(a.pos, b.pos)) }
	sites := pl.store.sites
	if !slices.IsSortedFunc(sites, order) {
		slices.SortFunc(sites, order)
	}
	for len(sites) > 0 {
		k := key(sites[0])
		n := sort.Search(len(sites), func(i int) bool { return key(sites[i]) > k })
		groups[k].sites, sites = sites[:n:n], sites[n:]
	}
	slices.SortFunc(groups, func(a, b group) int { return regions.CompareNames(a.name, b.name) })
	return groups
}

func (pl *placement) errorAt(s *site, format string, args ...any) error {
	return fault.At(pl.a.Data.VCF[s.file], int(s.line), format, args...)
}

// placeLoci decides what the loci are, with and without SNPs, and gives each its sites and mask.
func (pl *placement) placeLoci() error {
	pl.contigs = listContigs(pl.headers)
	var groups []group
	if pl.a.Data.Locus == "id" {
		groups = pl.groups(&pl.store.tags, func(s site) int32 { return s.tag })
	} else {
		groups = pl.groups(&pl.store.chroms, func(s site) int32 { return s.chrom })
	}
	if err := pl.checkNames(); err != nil {
		return err
	}
	pl.settleAllSites(groups)
	place := pl.placeNamed
	if pl.a.Data.Locus == "window" || pl.a.Data.Locus == "bed" {
		place = pl.placeSpans
	}
	if err := place(groups); err != nil {
		return err
	}
	pl.checkSpacing(groups)
	if pl.a.Data.OnlyVariable {
		pl.keepOnlyVariable()
		if pl.a.Genome.Loci > 0 {
			pl.note("With `invariant_loci: absent` the VCF gives the number of loci, so genome.loci counts only for a design without data.")
		}
	} else if !pl.invariantKnown {
		pl.Audit.Loci.Invariant = "unknown"
		pl.problem("data.locus",
			Suggestion{Key: "invariant_loci", Value: "absent", Comment: "the VCF does not say how many loci have no SNP"},
			"the VCF does not say how many loci have no SNP, and a contig's length is not its callable length. Give one of: "+
				"genome.loci, the number of loci surveyed; a BED file of them, as data.locus or data.callable; an all-sites VCF; "+
				"or, if the number is unknown,")
	}
	return nil
}

// keepOnlyVariable has a locus count only if it has a SNP.
func (pl *placement) keepOnlyVariable() {
	pl.Layout.OnlyVariable, pl.invariantKnown, pl.nameless = true, false, 0
	pl.Audit.Loci.Invariant = "left out, of the data and the simulations alike"
}

// checkNames finds chromosomes that the VCF spells otherwise, for which a setting would do nothing.
func (pl *placement) checkNames() error {
	has := func(name string) bool {
		_, recorded := pl.store.chroms.number[name]
		_, declared := pl.contigs.number[name]
		return recorded || declared
	}
	if len(pl.store.chroms.list) == 0 {
		return nil
	}
	example := pl.store.chroms.list[0]
	for _, name := range pl.a.Data.Chromosomes {
		if !has(name) {
			return pl.a.Errorf("data.chromosomes", "the VCF has no chromosome %q; spell it as the VCF does, like %q", name, example)
		}
	}
	for _, file := range []struct {
		key string
		set regions.Set
	}{{"data.locus", pl.masks.inside}, {"data.callable", pl.masks.callable}, {"data.exclude", pl.masks.excluded}} {
		chroms := slices.SortedFunc(maps.Keys(file.set), regions.CompareNames)
		if len(chroms) == 0 || slices.ContainsFunc(chroms, has) || file.key == "data.locus" && pl.a.Data.Locus != "bed" {
			continue
		}
		respelt := func(name string) bool {
			return has("chr"+name) || has(strings.TrimPrefix(strings.ToLower(name), "chr"))
		}
		if file.key != "data.exclude" || slices.ContainsFunc(chroms, respelt) {
			return pl.a.Errorf(file.key, "the file names chromosomes like %q, and the VCF like %q; spell them alike", chroms[0], example)
		}
		pl.Audit.Warn(finding.ExcludeUnmatched, finding.Fields{"excluded": chroms[0], "recorded": example})
	}
	return nil
}

// mask finds the bases of a locus that were not observed.
func (pl *placement) mask(c *locus) {
	if pl.a.Data.Locus != "id" {
		c.masked = pl.masks.masked(c.masked, c.chrom, c.Span)
	}
	var seen, unseen, snps []regions.Span
	for i := range c.sites {
		s := &c.sites[i]
		span := regions.Span{Start: s.pos, End: s.pos + int64(s.span)}
		switch {
		case s.alleles != none && (s.reason != failed || pl.a.Data.FailedSNPs != "errors"):
			// Masking the base of a true SNP would not mirror its loss. Thinning does.
			if len(c.masked) > 0 || len(unseen) > 0 || pl.allSites || i+1 < len(c.sites) && c.sites[i+1].pos == s.pos {
				snps = append(snps, span)
			}
		case !s.reason.observed() || s.reason == uncalled && pl.allSites:
			unseen = append(unseen, span)
		case pl.allSites:
			seen = append(seen, span)
		}
	}
	if pl.allSites {
		unseen = regions.Outside(nil, regions.Merge(append(seen, snps...)), c.Span)
	}
	if len(c.masked)+len(unseen) == 0 {
		return
	}
	all := regions.Clip(nil, regions.Merge(append(c.masked, unseen...)), c.Span)
	c.masked, snps = nil, regions.Merge(snps)
	for _, span := range all {
		c.masked = regions.Outside(c.masked, snps, span)
	}
}

// maskAll masks every locus, and drops those with no base left.
func (pl *placement) maskAll() {
	for i := range pl.loci {
		pl.mask(&pl.loci[i])
	}
	before := len(pl.loci)
	pl.loci = slices.DeleteFunc(pl.loci, func(c locus) bool { return c.callable() == 0 })
	if len(pl.loci) < before {
		pl.note("%d loci have no callable base, and are left out.", before-len(pl.loci))
	}
}

// snpCounts counts the loci by their records of SNPs, as the VCF's maker saw them.
func (pl *placement) snpCounts() evidence.SNPCounts {
	counts := evidence.SNPCounts{pl.nameless}
	for _, c := range pl.loci {
		counts.Add(c.listedSNPs())
	}
	return counts
}

// checkCount compares genome.loci with a number of loci that is known otherwise.
func (pl *placement) checkCount(n int, source string) error {
	if want := pl.a.Genome.Loci; want > 0 && want != n && !pl.a.Data.OnlyVariable && len(pl.a.Data.VCF) > 0 {
		return pl.a.Errorf("genome.loci", "is %d, but %s gives %d loci; delete genome.loci, or make the two agree", want, source, n)
	}
	pl.invariantKnown, pl.Audit.Loci.Invariant = true, "known from "+source
	return nil
}

// countNameless takes from genome.loci the number of loci beyond those that have records.
func (pl *placement) countNameless(recorded int) error {
	if pl.a.Genome.Loci == 0 || pl.a.Data.OnlyVariable {
		return nil
	}
	pl.nameless = pl.a.Genome.Loci - recorded
	if pl.nameless < 0 {
		return pl.a.Errorf("genome.loci", "is %d, but the VCF has records in %d loci; "+
			"give the number of all the loci surveyed, with or without SNPs", pl.a.Genome.Loci, recorded)
	}
	pl.invariantKnown, pl.Audit.Loci.Invariant = true, "counted by genome.loci"
	return nil
}
