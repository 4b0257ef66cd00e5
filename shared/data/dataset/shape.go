package dataset

import (
	"fmt"
	"maps"
	"slices"

	"github.com/demeflow/demeflow/shared/format/regions"
	"github.com/demeflow/demeflow/shared/popgen/observe"
)

// shape gives the layout the loci's lengths, masks, rates and chromosomes.
func (pl *placement) shape() error {
	layout, summary := pl.Layout, &pl.Audit.Loci
	if lengths := pl.inferLengths(); lengths != nil && pl.nameless <= MaxLoci {
		pl.shorten(lengths)
	}
	layout.Loci, layout.Length = len(pl.loci)+pl.nameless, pl.a.Genome.Length
	if len(pl.loci) > 0 {
		layout.Length = int(pl.loci[0].Len())
	}
	if layout.Loci == 0 {
		return pl.a.Errorf("data", "no locus has a callable base; check data.callable, data.exclude and data.chromosomes")
	}
	summary.Count, summary.Callable = layout.Loci, int64(pl.nameless)*int64(layout.Length)
	summary.Shortest = 1 << 31
	if pl.nameless > 0 {
		summary.Shortest, summary.Longest = layout.Length, layout.Length
	}
	alike := pl.a.Genome.Mutation.Map == "" && pl.a.Genome.Recombination.Map == ""
	for _, c := range pl.loci {
		n := c.callable()
		summary.Callable += n
		summary.Shortest, summary.Longest = min(summary.Shortest, int(n)), max(summary.Longest, int(n))
		alike = alike && c.Len() == int64(layout.Length) && len(c.masked) == 0
	}
	if pl.a.Data.Locus == "window" || pl.a.Data.Locus == "bed" {
		pl.link()
	}
	if pl.masks.table != nil && layout.Loci <= len(pl.masks.table) {
		for _, c := range pl.loci {
			pl.names = append(pl.names, c.name)
		}
	}
	if alike {
		return nil
	}
	if layout.Loci > MaxLoci {
		return pl.a.Errorf("genome.loci", "%d loci of unequal length are more than the limit of %d; use a random part of them",
			layout.Loci, MaxLoci)
	}
	mutation, err := pl.rates("genome.mutation_rate", pl.a.Genome.Mutation.Map)
	if err != nil {
		return err
	}
	recombination, err := pl.rates("genome.recombination_rate", pl.a.Genome.Recombination.Map)
	if err != nil {
		return err
	}
	layout.Shapes = make([]observe.Shape, 0, layout.Loci)
	for c := range pl.withNameless {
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
func (pl *placement) link() {
	if len(pl.loci) == 0 {
		return
	}
	var bed []byte
	var last *locus
	number, near := int32(0), 0
	for c := range pl.withNameless {
		if c.Len() > 0 {
			bed = fmt.Appendf(bed, "%s\t%d\t%d\n", c.chrom, c.Start, c.End)
			if last != nil && last.chrom != c.chrom {
				number++
			} else if last != nil && c.Start-last.End < linked {
				near++
			}
			last = c
		}
		pl.Layout.Chromosomes = append(pl.Layout.Chromosomes, number)
	}
	pl.Files["loci.bed"] = bed
	if 2*near > len(pl.loci) {
		pl.note("Most loci lie within %d bases of the next, and may be linked; a gap under data.windows makes them less so.", linked)
	}
}

// rates returns each locus's rates from a map, or nil without one.
func (pl *placement) rates(key, path string) ([][]observe.RateSpan, error) {
	if path == "" {
		return nil, nil
	}
	if pl.nameless > 0 || slices.ContainsFunc(pl.loci, func(c locus) bool { return c.chrom == "" }) {
		return nil, pl.a.Errorf(key, "a map needs the place of every locus, and those without SNPs have none; "+
			"give the loci as a BED file or as windows over data.callable, or set `invariant_loci: absent`")
	}
	rates, err := readFile(pl.draft, key, path, regions.ReadRates)
	if err != nil {
		return nil, err
	}
	all, means := make([][]observe.RateSpan, len(pl.loci)), map[string]float64{}
	var filled, bases int64
	for i, c := range pl.loci {
		spans := rates[c.chrom]
		if unnamed := rates[""]; unnamed != nil && c.chrom == pl.loci[0].chrom {
			spans = unnamed
		}
		if spans == nil {
			return nil, pl.a.Errorf(key, "the map has no chromosome %q, only the likes of %q; "+
				"spell them alike, or choose the map's under data.chromosomes",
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
		return nil, pl.a.Errorf(key, "the map covers only %.0f%% of the loci's bases; "+
			"check that it is on the VCF's assembly, or keep the loci within it", 100-100*float64(filled)/float64(bases))
	case filled > 0:
		pl.note("%d of the loci's %d bases lie outside the map of %s, and take their chromosome's mean rate.", filled, bases, key)
	}
	return all, nil
}
