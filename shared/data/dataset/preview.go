package dataset

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/demeflow/demeflow/shared/data/audit"
	"github.com/demeflow/demeflow/shared/format/variant"
	"github.com/demeflow/demeflow/shared/model/analysis"
)

// A preview is what the columns before the calls say about how a VCF is laid out.
type preview struct {
	records, ancestral int
	stacksIDs          int
	position, column   int64 // the largest
	dartIDs            int
	chroms             []chromosome
	names              names // of the chromosomes, in the whole

	into *preview // the whole, of which this is a chunk
}

// A chromosome is a CHROM, and the ploidy of its ALT calls.
type chromosome struct {
	name             string
	records          int
	haploid, diploid bool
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
	if id, ok := parseID(r.ID); ok {
		g.stacksIDs, g.column = g.stacksIDs+1, max(g.column, id.column)
		if id.dart {
			g.dartIDs++
		}
	}
	if n := len(g.chroms); n == 0 || g.chroms[n-1].name != string(r.Chrom) {
		g.chroms = append(g.chroms, chromosome{name: string(r.Chrom)})
	}
	chrom := &g.chroms[len(g.chroms)-1]
	if len(r.Alleles) == 2 && variant.IsUnseen(r.Alleles[1]) {
		return nil
	}
	calls, err := r.Calls(false)
	if err != nil {
		return err
	}
	// A bare dot is no haploid call, and some callers write a bare 0 in place of one.
	for allele := 1; allele < len(r.Alleles); allele++ {
		for w, carriers := range calls.Carriers(allele) {
			chrom.haploid = chrom.haploid || carriers&calls.Haploid[w] != 0
			chrom.diploid = chrom.diploid || carriers&^calls.Haploid[w] != 0
		}
	}
	chrom.records++
	return nil
}

// Flush adds a chunk to the whole.
func (g *preview) Flush() error {
	all := g.into
	all.records, all.ancestral, all.stacksIDs = all.records+g.records, all.ancestral+g.ancestral, all.stacksIDs+g.stacksIDs
	all.position, all.column = max(all.position, g.position), max(all.column, g.column)
	all.dartIDs += g.dartIDs
	for _, c := range g.chroms {
		if i := int(all.names.add(c.name)); i < len(all.chroms) {
			sum := &all.chroms[i]
			sum.records, sum.haploid, sum.diploid = sum.records+c.records, sum.haploid || c.haploid, sum.diploid || c.diploid
		} else {
			all.chroms = append(all.chroms, c)
		}
	}
	*g = preview{into: all}
	return nil
}

// suggest decides what a locus is, and sets the analysis to match.
func (g *preview) suggest(a *analysis.Analysis, known Known) *Findings {
	const (
		longestLocus = 5000 // bases; a longer CHROM is taken for a chromosome
		dartTag      = 69   // bases
		window, gap  = 10_000, 10_000
	)
	found, longest := &Findings{}, g.position
	g.suggestPloidy(a, found)
	locus := Suggestion{Key: "locus", Value: "chrom", Comment: "each CHROM is a locus"}
	switch {
	case known.BED != "":
		a.Data.Locus, a.Data.LocusBED = "bed", known.BED
		found.Data = append(found.Data, Suggestion{Key: "locus", Comment: "each interval is a locus, with or without SNPs"})
		return found
	case g.position <= longestLocus && !known.ByID && g.dartIDs < g.records:
	case known.ByID || g.stacksIDs == g.records && g.column <= longestLocus:
		locus.Value, locus.Comment, longest = "id", "the ID column names each locus", g.column
	default:
		locus.Value, locus.Comment = "window", "CHROM is a chromosome; "+
			"for RAD-seq or capture data, give a BED file of the loci here instead"
	}
	if locus.Value == "id" && g.dartIDs == g.records {
		longest = max(longest, dartTag)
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

// uniparental matches the usual names of sex chromosomes and organelles.
var uniparental = regexp.MustCompile(`(?i)^(chr(om(osome)?)?|lg|super)?[-_.]?([xyzw]|xy|m|mt|mito(chondrion)?|pt|pltd|chloroplast)$`)

// suggestPloidy sets the ploidy, and leaves out chromosomes that are not inherited like the rest: by
// their names, or by their haploid calls.
func (g *preview) suggestPloidy(a *analysis.Analysis, found *Findings) {
	const mostListed = 1000
	a.Genome.Ploidy = 2
	if !slices.ContainsFunc(g.chroms, func(c chromosome) bool { return c.diploid }) &&
		slices.ContainsFunc(g.chroms, func(c chromosome) bool { return c.haploid }) {
		a.Genome.Ploidy = 1
		found.Genome = append(found.Genome, Suggestion{Key: "ploidy", Value: "1", Comment: "the calls are haploid"})
	}
	var used, quoted, others []string
	records := 0
	for _, c := range g.chroms {
		if uniparental.MatchString(c.name) || c.haploid && a.Genome.Ploidy == 2 {
			others = append(others, c.name)
		} else {
			used, quoted, records = append(used, c.name), append(quoted, yamlText(c.name)), records+c.records
		}
	}
	if len(others) > 0 && records > 0 && len(used) <= mostListed {
		a.Data.Chromosomes, found.OtherChromosomes = used, others
		found.Data = append(found.Data, Suggestion{Key: "chromosomes", Value: "[" + strings.Join(quoted, ", ") + "]",
			Comment: "left out, as sex chromosomes or organelles: " + strings.Map(graphic, audit.List(others, 8))})
	}
}

var plainName = regexp.MustCompile(`^[A-Za-z]+[\w.-]*\d$`)

// yamlText quotes a name unless it is plainly text.
func yamlText(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return strconv.Quote(name)
}

func graphic(r rune) rune {
	if unicode.IsGraphic(r) {
		return r
	}
	return unicode.ReplacementChar
}
