package dataset

import (
	"fmt"
	"maps"
	"sort"

	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/format/regions"
	"github.com/demeflow/demeflow/shared/model/analysis"
)

// placeSpans makes a locus of each window, or of each row of a BED file.
func (pl *placement) placeSpans(groups []group) error {
	ends := pl.contigEnds(groups)
	spans, err := pl.spans(groups, ends)
	if err != nil {
		return err
	}
	recorded := make(map[string][]site, len(groups))
	for _, g := range groups {
		recorded[g.name] = g.sites
	}
	pl.loci = make([]locus, len(spans))
	for i, r := range spans {
		sites := recorded[r.Chrom]
		first := sort.Search(len(sites), func(i int) bool { return sites[i].pos >= r.Start })
		end := sort.Search(len(sites), func(i int) bool { return sites[i].pos >= r.End })
		// A run of invariant bases may reach in from the left, past the odd indel within it.
		for back := 1; pl.allSites && back <= min(first, 8); back++ {
			if s := &sites[first-back]; s.pos+int64(s.span) > r.Start {
				first -= back
				break
			}
		}
		pl.loci[i] = locus{chrom: r.Chrom, Span: r.Span, sites: sites[first:end:end]}
		if last, ok := ends[r.Chrom]; ok && last < r.End {
			pl.loci[i].masked = []regions.Span{{Start: max(last, r.Start), End: r.End}}
		}
	}
	pl.maskAll()
	if pl.masks.planned == nil && !pl.allSites {
		pl.checkClumps()
	}
	return pl.checkCoverage()
}

// contigEnds returns where the contigs end, unless a mask or the records say which bases were seen. On a
// draft assembly, much of the windows lies past those ends.
func (pl *placement) contigEnds(groups []group) map[string]int64 {
	if pl.masks.planned != nil || pl.allSites {
		return nil
	}
	ends, guesses := map[string]int64{}, map[string]int64{}
	for i, name := range pl.contigs.list {
		if pl.contigs.lengths[i] > 0 {
			ends[name] = pl.contigs.lengths[i]
		}
	}
	var bases int64
	for _, g := range groups {
		if len(g.sites) == 0 {
			continue
		}
		last := g.sites[len(g.sites)-1].pos + 1
		bases += last
		if ends[g.name] < last {
			delete(ends, g.name)
			guesses[g.name] = last + last/int64(len(g.sites)) // One mean spacing follows the last record.
		}
	}
	if 20*int64(len(guesses))*int64(pl.a.Genome.Length) > bases && len(guesses) >= 10 {
		maps.Copy(ends, guesses)
		pl.Audit.Warn(finding.ContigEndsEstimated, finding.Fields{"contigs": len(guesses)})
	}
	return ends
}

func (pl *placement) spans(groups []group, ends map[string]int64) ([]regions.Region, error) {
	d, summary, planned := &pl.a.Data, &pl.Audit.Loci, pl.masks.planned
	summary.Definition, summary.Length = fmt.Sprintf("windows of %d bases, %d apart", pl.a.Genome.Length, d.Windows.Gap), "genome.length"
	if d.Locus == "bed" {
		summary.Definition, summary.Length = "each row of the BED file", "each locus's own, from the BED file"
	}
	switch {
	case pl.allSites:
		summary.Length = "the bases that the all-sites VCF calls"
	case pl.masks.callable != nil:
		summary.Length = "the bases of data.callable"
	}
	switch {
	case d.Locus == "bed":
		return planned, pl.checkCount(len(planned), "the BED file")
	case planned != nil:
		return planned, pl.checkCount(len(planned), "the windows over data.callable")
	case pl.allSites:
		windows, err := pl.masks.tile(pl.called(groups))
		if err != nil {
			return nil, err
		}
		return windows, pl.checkCount(len(windows), "the all-sites VCF")
	case pl.a.Genome.Loci > 0 && !d.OnlyVariable && d.Windows != (analysis.Windows{}):
		return nil, pl.a.Errorf("data.windows", "choosing windows blind to SNPs needs their places, which genome.loci does not give; "+
			"add data.callable, a BED file of what was surveyed, and delete genome.loci")
	}
	if whole := pl.wholeContigs(); whole != nil {
		windows, err := pl.masks.tile(whole)
		pl.invariantKnown, summary.Invariant = true, "counted by genome.loci, which tile the contigs"
		return windows, err
	}
	recorded := pl.recordedWindows(groups, ends)
	if len(recorded) == 0 {
		return nil, pl.countNameless(0)
	}
	if pl.a.Genome.Loci > 0 && !d.OnlyVariable && (pl.masks.chromosomes != nil || len(pl.masks.excluded) > 0) {
		return nil, pl.a.Errorf("genome.loci", "does not say how many of the windows are on the chromosomes or outside the regions "+
			"chosen; add data.callable, a BED file of what was surveyed, and delete genome.loci")
	}
	windows, err := pl.masks.tile(recorded)
	if err != nil {
		return nil, err
	}
	return windows, pl.countNameless(len(windows))
}

// called returns the bases of an all-sites VCF that have calls.
func (pl *placement) called(groups []group) regions.Set {
	set := regions.Set{}
	for _, g := range groups {
		var spans []regions.Span
		for i := range g.sites {
			if s := &g.sites[i]; s.alleles != none || s.reason.observed() && s.reason != uncalled {
				spans = append(spans, regions.Span{Start: max(s.pos, 0), End: s.pos + int64(s.span)})
			}
		}
		set[g.name] = regions.Merge(spans)
	}
	return set
}

// wholeContigs returns the header's contigs, if genome.loci says that windows cover them entirely.
func (pl *placement) wholeContigs() regions.Set {
	set, length := regions.Set{}, int64(pl.a.Genome.Length)
	var windows int64
	for i, bases := range pl.contigs.lengths {
		if bases <= 0 || bases > 1<<40 {
			return nil
		}
		set[pl.contigs.list[i]], windows = []regions.Span{{End: bases}}, windows+(bases+length-1)/length
	}
	if windows == 0 || windows != int64(pl.a.Genome.Loci) || pl.a.Data.OnlyVariable {
		return nil
	}
	return set
}

// recordedWindows returns the windows of the grid that hold a record.
func (pl *placement) recordedWindows(groups []group, ends map[string]int64) regions.Set {
	set, length := regions.Set{}, int64(pl.a.Genome.Length)
	stride := length + int64(pl.a.Data.Windows.Gap)
	for _, g := range groups {
		var spans []regions.Span
		for i := range g.sites {
			pos := g.sites[i].pos
			if start := pos - pos%stride; pos >= 0 && pos < start+length && (len(spans) == 0 || spans[len(spans)-1].Start < start) {
				spans = append(spans, regions.Span{Start: start, End: start + length})
			}
		}
		if len(spans) > 0 {
			if end, ok := ends[g.name]; ok {
				spans[len(spans)-1].End = min(spans[len(spans)-1].End, end)
			}
			set[g.name] = regions.Merge(spans)
		}
	}
	return set
}

// checkClumps refuses to take whole windows for callable when their SNPs come in tight clumps, as
// those of RAD-seq or capture do. SNPs spread at random have a twentieth of their distances under a
// twentieth of the mean, and varying genealogies raise that to a fifth or so.
func (pl *placement) checkClumps() {
	pairs, tight := 0, 0
	for _, c := range pl.loci {
		for i := 1; i < len(c.sites); i++ {
			pairs++
			if 20*(c.sites[i].pos-c.sites[i-1].pos)*int64(len(c.sites)+1) < c.callable() {
				tight++
			}
		}
	}
	pl.clumped = pairs >= 100 && 2*tight > pairs
	if pl.clumped {
		pl.problems = append(pl.problems, Problem{
			Err: pl.a.Errorf("data.locus", "the SNPs lie in tight clumps, so only small parts of each window were evidently sequenced, "+
				"and every size and time would be far too small; "+
				"give those parts as a BED file, under data.callable or as data.locus"),
			Fixes: []Suggestion{{Key: "callable", Value: "callable.bed", Comment: "you must make this BED file of what was sequenced: " +
				"the SNPs lie in clumps"}},
		})
	}
}
