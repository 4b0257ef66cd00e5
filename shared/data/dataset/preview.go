package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/demeflow/demeflow/shared/format/variant"
	"github.com/demeflow/demeflow/shared/model/analysis"
)

// A preview is what the columns before the calls say about how a VCF is laid out.
type preview struct {
	records, ancestral int
	stacksIDs          int
	position, column   int64 // the largest
	diploid, haploid   bool

	into *preview // the whole, of which this is a chunk
}

func (g *preview) read(ctx context.Context, path string, threads int) error {
	f, err := variant.Open(ctx, path, threads)
	if err != nil {
		return err
	}
	return errors.Join(f.Scan(ctx, func() variant.Gatherer { return &preview{into: g} }), f.Close())
}

// Add takes a record.
func (g *preview) Add(r *variant.Record) error {
	g.records++
	g.position = max(g.position, r.Pos+int64(len(r.Alleles[0]))-1)
	if r.Ancestral() != nil {
		g.ancestral++
	}
	if parts := locusID.FindSubmatch(r.ID); parts != nil {
		column, _ := variant.Position(parts[2])
		g.stacksIDs, g.column = g.stacksIDs+1, max(g.column, column)
	}
	if g.records > 16 {
		return nil
	}
	calls, err := r.Calls(false)
	if err != nil {
		return err
	}
	for allele := 1; allele < len(r.Alleles); allele++ {
		for w, carriers := range calls.Carriers(allele) {
			g.haploid, g.diploid = g.haploid || carriers&calls.Haploid[w] != 0, g.diploid || carriers&^calls.Haploid[w] != 0
		}
	}
	return nil
}

// Flush adds a chunk to the whole.
func (g *preview) Flush() error {
	all := g.into
	all.records, all.ancestral, all.stacksIDs = all.records+g.records, all.ancestral+g.ancestral, all.stacksIDs+g.stacksIDs
	all.position, all.column = max(all.position, g.position), max(all.column, g.column)
	all.haploid, all.diploid = all.haploid || g.haploid, all.diploid || g.diploid
	*g = preview{into: all}
	return nil
}

// suggest decides what a locus is, and sets the analysis to match.
func (g *preview) suggest(a *analysis.Analysis, known Known) *Findings {
	const (
		longestLocus = 5000 // bases; a longer CHROM is taken for a chromosome
		window, gap  = 10_000, 10_000
	)
	found, longest := &Findings{}, g.position
	a.Genome.Ploidy = 2
	if g.haploid && !g.diploid {
		a.Genome.Ploidy = 1
		found.Genome = append(found.Genome, Suggestion{Key: "ploidy", Value: "1", Comment: "the calls are haploid"})
	}
	locus := Suggestion{Key: "locus", Value: "chrom", Comment: "each CHROM is a locus"}
	switch {
	case known.BED != "":
		a.Data.Locus, a.Data.LocusBED = "bed", known.BED
		found.Data = append(found.Data, Suggestion{Key: "locus", Comment: "each interval is a locus, with or without SNPs"})
		return found
	case g.position <= longestLocus && !known.ByID:
	case known.ByID || g.stacksIDs == g.records && g.column <= longestLocus:
		locus.Value, locus.Comment, longest = "id", "the ID column names each locus", g.column
	default:
		locus.Value, locus.Comment = "window", "CHROM is a chromosome; "+
			"for RAD-seq or capture data, give a BED file of the loci here instead"
	}
	a.Data.Locus, a.Genome.Length, found.Data = locus.Value, int(max(longest, 1)), append(found.Data, locus)
	length := Suggestion{Key: "length",
		Comment: fmt.Sprintf("callable bases in a locus; SNPs reach base %d. If loci differ, give a table or FASTA file of them", longest)}
	if locus.Value == "window" {
		a.Genome.Length, length.Comment = window, "bases in a window"
		found.Data = append(found.Data,
			Suggestion{"windows", fmt.Sprintf("{gap: %d}", gap), "a gap makes neighbouring windows less linked", true})
	}
	if known.Length != 0 {
		a.Genome.Length, length.Comment = known.Length, "bases in a locus, as you gave it"
	}
	length.Value = strconv.Itoa(a.Genome.Length)
	found.Genome = slices.Insert(found.Genome, 0, length)
	return found
}
