package dataset

import (
	"fmt"
	"maps"
	"slices"

	"github.com/demeflow/demeflow/shared/format/regions"
	"github.com/demeflow/demeflow/shared/popgen/observe"
)

// shape gives the layout the loci's lengths, masks, rates and chromosomes.
func (l *loader) shape() error {
	layout, summary := l.Layout, &l.Audit.Loci
	if lengths := l.inferLengths(); lengths != nil && l.nameless <= MaxLoci {
		l.shorten(lengths)
	}
	layout.Loci, layout.Length = len(l.loci)+l.nameless, l.a.Genome.Length
	if len(l.loci) > 0 {
		layout.Length = int(l.loci[0].Len())
	}
	if layout.Loci == 0 {
		return l.a.Errorf("data", "no locus has a callable base; check data.callable, data.exclude and data.chromosomes")
	}
	summary.Count, summary.Callable = layout.Loci, int64(l.nameless)*int64(layout.Length)
	if summary.Shortest = 1 << 31; l.nameless > 0 {
		summary.Shortest, summary.Longest = layout.Length, layout.Length
	}
	alike := l.a.Genome.Mutation.Map == "" && l.a.Genome.Recombination.Map == ""
	for _, c := range l.loci {
		n := c.callable()
		summary.Callable, summary.Shortest, summary.Longest = summary.Callable+n, min(summary.Shortest, int(n)), max(summary.Longest, int(n))
		alike = alike && c.Len() == int64(layout.Length) && len(c.masked) == 0
	}
	if l.a.Data.Locus == "window" || l.a.Data.Locus == "bed" {
		l.link()
	}
	if l.ground.table != nil && layout.Loci <= len(l.ground.table) {
		for _, c := range l.loci {
			l.names = append(l.names, c.name)
		}
	}
	if alike {
		return nil
	}
	if layout.Loci > MaxLoci {
		return l.a.Errorf("genome.loci", "%d loci of unequal length are more than the limit of %d; use a random part of them", layout.Loci, MaxLoci)
	}
	mutation, err := l.rates("genome.mutation_rate", l.a.Genome.Mutation.Map)
	if err != nil {
		return err
	}
	recombination, err := l.rates("genome.recombination_rate", l.a.Genome.Recombination.Map)
	if err != nil {
		return err
	}
	layout.Shapes = make([]observe.Shape, 0, layout.Loci)
	for c := range l.withNameless {
		s := observe.Shape{Length: int32(c.Len())}
		if c.Len() == 0 {
			s.Length = int32(layout.Length)
		}
		for _, m := range c.masked {
			s.Masked = append(s.Masked, observe.Interval{Start: int32(m.Start - c.Start), End: int32(m.End - c.Start)})
		}
		if i := len(layout.Shapes); mutation != nil {
			s.Mutation = mutation[i]
		}
		if i := len(layout.Shapes); recombination != nil {
			s.Recombination = recombination[i]
		}
		layout.Shapes = append(layout.Shapes, s)
	}
	layout.Length = 0
	return nil
}

// link records which loci share a chromosome, and where they lie.
func (l *loader) link() {
	if len(l.loci) == 0 {
		return
	}
	var bed []byte
	var last *locus
	number, near := int32(0), 0
	for c := range l.withNameless {
		if c.Len() > 0 {
			bed = fmt.Appendf(bed, "%s\t%d\t%d\n", c.chrom, c.Start, c.End)
			if last != nil && last.chrom != c.chrom {
				number++
			} else if last != nil && c.Start-last.End < linked {
				near++
			}
			last = c
		}
		l.Layout.Chromosomes = append(l.Layout.Chromosomes, number)
	}
	if l.Files["loci.bed"] = bed; 2*near > len(l.loci) {
		l.note("Most loci lie within %d bases of the next, and may be linked; a gap under data.windows makes them less so.", linked)
	}
}

// rates returns each locus's rates from a map, or nil without one.
func (l *loader) rates(key, path string) ([][]observe.RateSpan, error) {
	if path == "" {
		return nil, nil
	}
	if l.nameless > 0 || slices.ContainsFunc(l.loci, func(c locus) bool { return c.chrom == "" }) {
		return nil, l.a.Errorf(key, "a map needs the place of every locus, and those without SNPs have none; give the loci as a BED file or as windows over data.callable, or set `invariant_loci: absent`")
	}
	rates, err := readFile(l, key, path, regions.ReadRates)
	if err != nil {
		return nil, err
	}
	all, means := make([][]observe.RateSpan, len(l.loci)), map[string]float64{}
	var filled, bases int64
	for i, c := range l.loci {
		spans := rates[c.chrom]
		if unnamed := rates[""]; unnamed != nil && c.chrom == l.loci[0].chrom {
			spans = unnamed
		}
		if spans == nil {
			return nil, l.a.Errorf(key, "the map has no chromosome %q, only the likes of %q; spell them alike, or choose the map's under data.chromosomes",
				c.chrom, slices.Min(slices.Collect(maps.Keys(rates))))
		}
		if _, ok := means[c.chrom]; !ok {
			means[c.chrom] = regions.Mean(spans)
		}
		covering, n := regions.Cover(spans, c.Span, means[c.chrom])
		for _, s := range covering {
			all[i] = append(all[i], observe.RateSpan{End: int32(s.End - c.Start), Rate: s.Rate})
		}
		filled, bases = filled+n, bases+c.Len()
	}
	switch {
	case 2*filled > bases:
		return nil, l.a.Errorf(key, "the map covers only %.0f%% of the loci's bases; check that it is on the VCF's assembly, or keep the loci within it", 100-100*float64(filled)/float64(bases))
	case filled > 0:
		l.note("%d of the loci's %d bases lie outside the map of %s, and take their chromosome's mean rate.", filled, bases, key)
	}
	return all, nil
}
