package dataset

import (
	"cmp"
	"maps"
	"slices"

	"github.com/demeflow/demeflow/shared/format/regions"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// design lays out a study that has no VCF yet.
func (pl *placement) design() error {
	d := &pl.a.Data
	if d.Sequencing != nil && d.Sequencing.Observed {
		return pl.a.Errorf("data.sequencing", "`depth: observed` needs a VCF; give a mean depth, or data.vcf")
	}
	if d.Sequencing == nil && (d.MinDepth > 1 || d.MinGQ > 0) {
		pl.note("Without data.sequencing, simulated calls have no reads, so min_depth and min_gq remove none of them.")
	}
	pl.Layout.Missing = d.Missing
	if err := pl.designPanel(); err != nil {
		return err
	}
	if err := pl.designLoci(); err != nil {
		return err
	}
	if n := pl.a.Genome.Loci; pl.nameless == 0 && n > 0 && len(pl.loci) > 0 {
		if n > MaxLoci {
			return pl.a.Errorf("genome.loci", "%d loci of their own lengths are more than the limit of %d; use fewer", n, MaxLoci)
		}
		// A design may ask for more loci than a file gives, or for fewer.
		pl.loci = append(slices.Repeat(pl.loci, n/len(pl.loci)), choose(pl.draft, forWindows, pl.loci, n%len(pl.loci))...)
	}
	pl.Audit.Loci.Invariant = "simulated like the others"
	if d.OnlyVariable {
		pl.Audit.Loci.Invariant = "left out"
	}
	return nil
}

func (pl *placement) designPanel() error {
	if pl.a.Data.Popmap != "" {
		return pl.roster.choose(nil)
	}
	panel := genotype.Panel{Ploidy: pl.a.Genome.Ploidy}
	for _, s := range pl.a.Samples {
		if s.Individuals == 0 {
			return pl.a.Errorf("samples."+s.Deme, "has no number of individuals; give one, or data.popmap")
		}
		panel.Populations = append(panel.Populations, genotype.Population{Name: s.Deme, Individuals: s.Individuals})
	}
	return pl.roster.setPanel(panel, "samples")
}

func (pl *placement) designLoci() error {
	g, genome := &pl.masks, &pl.a.Genome
	switch path := cmp.Or(genome.Recombination.Map, genome.Mutation.Map); {
	case g.planned != nil:
		return pl.placeSpans(nil)
	case g.table != nil || g.callable != nil && pl.a.Data.Locus != "id":
		return pl.placeNamed(nil)
	case genome.Length == 0:
		return pl.a.Errorf("genome", "genome.length is missing; give the bases in a locus")
	case path != "":
		rates, err := readFile(pl.draft, "map", path, regions.ReadRates)
		delete(pl.Checksums, "map") // It is read again, under its own key.
		if err != nil {
			return err
		}
		mapped := regions.Set{}
		for _, chrom := range slices.Sorted(maps.Keys(rates)) {
			spans := rates[chrom]
			mapped[cmp.Or(chrom, "1")] = []regions.Span{{Start: spans[0].Start, End: spans[len(spans)-1].End}}
		}
		if g.planned, err = g.tile(mapped); err != nil {
			return err
		}
		return pl.placeSpans(nil)
	case len(g.excluded) > 0 || g.callable != nil:
		return pl.a.Errorf("data", "regions to keep or avoid need loci that have places; "+
			"give data.locus as a BED file, or as windows over data.callable")
	}
	pl.nameless = cmp.Or(genome.Loci, pl.a.Data.Windows.Count)
	if pl.nameless == 0 && pl.a.Data.Spectrum != "" {
		pl.nameless = 1
		if !pl.a.Data.OnlyVariable {
			return pl.a.Errorf("genome", "genome.loci is missing; "+
				"give the loci behind the spectrum, with or without SNPs, or set `invariant_loci: absent` under data to fit only its shape")
		}
	} else if pl.nameless == 0 {
		return pl.a.Errorf("genome", "genome.loci is missing; give the number of loci to simulate, or data.vcf")
	}
	pl.Audit.Loci.Definition, pl.Audit.Loci.Length = "independent loci", "genome.length"
	return nil
}
