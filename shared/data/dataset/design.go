package dataset

import (
	"cmp"
	"maps"
	"slices"

	"github.com/demeflow/demeflow/shared/format/regions"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// design lays out a study that has no VCF yet.
func (l *loader) design() error {
	d := &l.a.Data
	if d.Sequencing != nil && d.Sequencing.Observed {
		return l.a.Errorf("data.sequencing", "`depth: observed` needs a VCF; give a mean depth, or data.vcf")
	}
	if d.Sequencing == nil && (d.MinDepth > 1 || d.MinGQ > 0) {
		l.note("Without data.sequencing, simulated calls have no reads, so min_depth and min_gq remove none of them.")
	}
	l.Layout.Missing = d.Missing
	if err := l.designPanel(); err != nil {
		return err
	}
	if err := l.designLoci(); err != nil {
		return err
	}
	if n := l.a.Genome.Loci; l.nameless == 0 && n > 0 && len(l.loci) > 0 {
		if n > MaxLoci {
			return l.a.Errorf("genome.loci", "%d loci of their own lengths are more than the limit of %d; use fewer", n, MaxLoci)
		}
		// A design may ask for more loci than a file gives, or for fewer.
		l.loci = append(slices.Repeat(l.loci, n/len(l.loci)), choose(l, forWindows, l.loci, n%len(l.loci))...)
	}
	if l.Audit.Loci.Invariant = "simulated like the others"; d.OnlyVariable {
		l.Audit.Loci.Invariant = "left out"
	}
	return nil
}

func (l *loader) designPanel() error {
	if l.a.Data.Popmap != "" {
		return l.enrol(nil)
	}
	panel := genotype.Panel{Ploidy: l.a.Genome.Ploidy}
	for _, s := range l.a.Samples {
		if s.Individuals == 0 {
			return l.a.Errorf("samples."+s.Deme, "has no number of individuals; give one, or data.popmap")
		}
		panel.Populations = append(panel.Populations, genotype.Population{Name: s.Deme, Individuals: s.Individuals})
	}
	return l.setPanel(panel, "samples")
}

func (l *loader) designLoci() error {
	g, genome := &l.ground, &l.a.Genome
	switch path := cmp.Or(genome.Recombination.Map, genome.Mutation.Map); {
	case g.planned != nil:
		return l.placeSpans(nil)
	case g.table != nil || g.callable != nil && l.a.Data.Locus != "id":
		return l.placeNamed(nil)
	case genome.Length == 0:
		return l.a.Errorf("genome", "genome.length is missing; give the bases in a locus")
	case path != "":
		rates, err := readFile(l, "map", path, regions.ReadRates)
		delete(l.Checksums, "map") // It is read again, under its own key.
		if err != nil {
			return err
		}
		mapped := regions.Set{}
		for _, chrom := range slices.Sorted(maps.Keys(rates)) {
			spans := rates[chrom]
			mapped[cmp.Or(chrom, "1")] = []regions.Span{{Start: spans[0].Start, End: spans[len(spans)-1].End}}
		}
		if g.planned, err = l.tile(mapped); err != nil {
			return err
		}
		return l.placeSpans(nil)
	case len(g.excluded) > 0 || g.callable != nil:
		return l.a.Errorf("data", "regions to keep or avoid need loci that have places; give data.locus as a BED file, or as windows over data.callable")
	}
	if l.nameless = cmp.Or(genome.Loci, l.a.Data.Windows.Count); l.nameless == 0 && l.a.Data.Spectrum != "" {
		if l.nameless = 1; !l.a.Data.OnlyVariable {
			return l.a.Errorf("genome", "genome.loci is missing; give the loci behind the spectrum, with or without SNPs, or set `invariant_loci: absent` under data to fit only its shape")
		}
	} else if l.nameless == 0 {
		return l.a.Errorf("genome", "genome.loci is missing; give the number of loci to simulate, or data.vcf")
	}
	l.Audit.Loci.Definition, l.Audit.Loci.Length = "independent loci", "genome.length"
	return nil
}
