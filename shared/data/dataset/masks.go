package dataset

import (
	"cmp"
	"maps"
	"slices"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/regions"
	"github.com/demeflow/demeflow/shared/format/variant"
	"github.com/demeflow/demeflow/shared/model/analysis"
)

// masks are what files say about the genome before any record is read.
type masks struct {
	*draft
	chromosomes map[string]bool // nil for all
	callable    regions.Set     // nil for everything
	excluded    regions.Set
	table       []regions.Locus // in order of name

	planned []regions.Region // the loci, in order, when they do not depend on the VCF
	inside  regions.Set      // their bases; nil without a plan
}

func (mk *masks) read() error {
	d := &mk.a.Data
	if len(d.Chromosomes) > 0 {
		mk.chromosomes = setOf(d.Chromosomes)
	}
	if d.Callable != "" {
		mask, err := readFile(mk.draft, "data.callable", d.Callable, regions.ReadSurveyed)
		if err != nil {
			return err
		}
		mk.callable = regions.NewSet(mask, 0)
	}
	var avoid []regions.Region
	for i, path := range d.Exclude {
		some, err := readFile(mk.draft, listKey("data.exclude", i), path, regions.ReadAvoided)
		if err != nil {
			return err
		}
		avoid = append(avoid, some...)
	}
	mk.excluded = regions.NewSet(avoid, int64(d.Flank))

	var err error
	if path := mk.a.Genome.LengthFile; path != "" {
		if d.Locus == "window" || d.Locus == "bed" {
			return mk.a.Errorf("genome.length", "a file of lengths names its loci, which needs data.locus: chrom or id; "+
				"give a number for windows, and nothing for a BED file")
		}
		if mk.table, err = readFile(mk.draft, "genome.length", path, regions.ReadLengths); err != nil {
			return err
		}
		slices.SortFunc(mk.table, func(a, b regions.Locus) int { return regions.CompareNames(a.Name, b.Name) })
	}
	switch {
	case d.Locus == "bed":
		err = mk.planBED()
	case d.Locus == "window" && mk.a.Genome.Length == 0:
		err = mk.a.Errorf("data.locus", "windows need a length; add genome.length")
	case d.Locus == "window" && mk.callable != nil:
		mk.planned, err = mk.tile(mk.callable)
	default:
		return nil
	}
	mk.inside = regions.NewSet(mk.planned, 0)
	return err
}

func compareRegions(a, b regions.Region) int {
	if a.Chrom == b.Chrom {
		return cmp.Compare(a.Start, b.Start)
	}
	return regions.CompareNames(a.Chrom, b.Chrom)
}

func (mk *masks) planBED() error {
	path := mk.a.Data.LocusBED
	loci, err := readFile(mk.draft, "data.locus", path, regions.ReadSurveyed)
	if err != nil {
		return err
	}
	slices.SortStableFunc(loci, compareRegions)
	for i, r := range loci {
		switch {
		case r.Len() == 0 || r.Len() > analysis.MaxLength:
			return fault.At(path, r.Line, "the locus has %d bases, and must have from 1 to %d; BED counts from 0 and leaves out the end",
				r.Len(), analysis.MaxLength)
		case i > 0 && loci[i-1].Chrom == r.Chrom && loci[i-1].End > r.Start:
			return fault.At(path, r.Line, "the locus overlaps that of line %d, so its SNPs would count twice; "+
				"join them with bedtools merge", loci[i-1].Line)
		}
	}
	mk.planned = loci
	return nil
}

// tile lays windows over the bases that were surveyed, on a grid that no SNP influences, and
// chooses among them.
func (mk *masks) tile(surveyed regions.Set) ([]regions.Region, error) {
	w, length := mk.a.Data.Windows, int64(mk.a.Genome.Length)
	stride := length + int64(w.Gap)
	var most int64
	for chrom, spans := range surveyed {
		if mk.uses(chrom) {
			most += regions.Bases(spans) / stride
		}
	}
	if most > MaxLoci {
		return nil, mk.a.Errorf("data.locus", "the genome holds %d windows, more than the limit of %d; "+
			"set a longer genome.length, or a gap under data.windows", most, MaxLoci)
	}
	var windows []regions.Region
	for _, chrom := range slices.SortedFunc(maps.Keys(surveyed), regions.CompareNames) {
		next := int64(0)
		for _, s := range surveyed[chrom] {
			for next = max(next, s.Start/stride); mk.uses(chrom) && next*stride < s.End; next++ {
				window := regions.Span{Start: next * stride, End: next*stride + length}
				masked := mk.masked(regions.Outside(nil, surveyed[chrom], window), chrom, window)
				if usable := length - regions.Bases(masked); usable > 0 && float64(usable) >= w.MinCallable*float64(length) {
					windows = append(windows, regions.Region{Chrom: chrom, Span: window})
				}
			}
		}
	}
	switch {
	case len(windows) == 0:
		return nil, mk.a.Errorf("data.locus",
			"no window has enough callable bases; check data.callable, data.exclude, data.chromosomes and data.windows")
	case w.Count > len(windows):
		return nil, mk.a.Errorf("data.windows", "only %d windows qualify, fewer than the count of %d; "+
			"lower the count, the gap or min_callable", len(windows), w.Count)
	case w.Count > 0:
		return choose(mk.draft, forWindows, windows, w.Count), nil
	}
	return windows, nil
}

// choose returns a seeded sample of n items, in their order.
func choose[T any](dr *draft, use uint64, items []T, n int) []T {
	rng, chosen := dr.stream(use), make([]T, 0, n)
	for i, item := range items {
		if rng.IntN(len(items)-i) < n-len(chosen) {
			chosen = append(chosen, item)
		}
	}
	return chosen
}

func (mk *masks) uses(chrom string) bool { return mk.chromosomes == nil || mk.chromosomes[chrom] }

// masked adds to dst the bases of a span that the mask, the regions to avoid or the choice of
// chromosomes rule out.
func (mk *masks) masked(dst []regions.Span, chrom string, within regions.Span) []regions.Span {
	if !mk.uses(chrom) {
		return append(dst[:0], within)
	}
	if mk.callable != nil {
		dst = regions.Outside(dst, mk.callable[chrom], within)
	}
	return regions.Merge(regions.Clip(dst, mk.excluded[chrom], within))
}

// A scope is the part of one chromosome whose records may matter.
type scope struct {
	nowhere                    bool
	callable, inside, excluded []regions.Span // the first two are nil for everything
}

func (mk *masks) scopeOf(chrom string) scope {
	if mk.a.Data.Locus == "id" { // Such a locus is kept or dropped whole, once its place is known.
		return scope{nowhere: !mk.uses(chrom)}
	}
	s := scope{callable: mk.callable[chrom], inside: mk.inside[chrom], excluded: mk.excluded[chrom]}
	s.nowhere = !mk.uses(chrom) || mk.callable != nil && s.callable == nil || mk.inside != nil && s.inside == nil
	return s
}

func (s *scope) overlaps(span regions.Span) bool {
	touches := func(spans []regions.Span) bool { return spans == nil || len(regions.Overlapping(spans, span)) > 0 }
	return !s.nowhere && touches(s.callable) && touches(s.inside) &&
		(s.excluded == nil || len(regions.Outside(nil, s.excluded, span)) > 0)
}

// contigs are the ##contig lines of all the files, each once. A RAD-seq VCF may have a million.
type contigs struct {
	names
	lengths []int64
}

func listContigs(files []*variant.File) (all contigs) {
	for _, f := range files {
		if all.number == nil {
			all.number = make(map[string]int32, len(f.Contigs))
		}
		for _, c := range f.Contigs {
			if i := int(all.add(c.Name)); i < len(all.lengths) {
				all.lengths[i] = c.Length
			} else {
				all.lengths = append(all.lengths, c.Length)
			}
		}
	}
	return all
}

// length returns 0 for a name that is not declared, or has no length.
func (c *contigs) length(name string) int64 {
	if i, ok := c.number[name]; ok {
		return c.lengths[i]
	}
	return 0
}
