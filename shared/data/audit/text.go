package audit

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// List joins up to most names, and counts the rest.
func List(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// Plural counts a noun.
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// Label returns the class's range of reads.
func (d Depth) Label() string {
	if d.To == 0 {
		return fmt.Sprintf("%d+", d.From)
	}
	return fmt.Sprintf("%d-%d", d.From, d.To)
}

// Omitted returns a line for each kind of sample that is not used, or "".
func (a *Audit) Omitted() string {
	text := ""
	for _, kind := range []struct {
		label string
		names []string
	}{{"Only in the VCF", a.OnlyInVCF}, {"Only in the map", a.OnlyInMap}, {"Excluded", a.Excluded}} {
		if len(kind.names) > 0 {
			text += fmt.Sprintf("%s, and not used: %s\n", kind.label, List(kind.names, 10))
		}
	}
	return printable(text)
}

// FindingsText returns a line for each finding, with its code.
func (a *Audit) FindingsText() (text string) {
	for _, f := range a.Findings {
		text += fmt.Sprintf("Warning (%s): %s\n", f.Code, f)
	}
	return printable(text)
}

// printable keeps names, which come from files, from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Text returns the audit for a terminal.
func (a *Audit) Text() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	a.writeLoci(w)
	if a.Sites.Records > 0 {
		a.writeSites(w)
		a.writeSpectrum(w)
		a.writeSamples(w)
		a.writePCA(w)
	}
	for _, f := range a.Inbreeding {
		fmt.Fprintf(w, "F_IS of %s: %.3f ± %.3f\n", f.Population, f.F, f.SE)
	}
	for _, p := range a.Pairs[:min(len(a.Pairs), 20)] {
		fmt.Fprintf(w, "Likely %s: %s and %s (kinship %.2f)\n", p.Relation, p.A, p.B, p.Kinship)
	}
	for _, m := range a.Mislabelled {
		fmt.Fprintf(w, "Likely mislabelled: %s is in %s, but resembles %s\n", m.Sample, m.Labelled, m.Resembles)
	}
	for _, note := range a.Notes {
		fmt.Fprintf(w, "Note: %s\n", note)
	}
	for _, warning := range a.Warnings {
		fmt.Fprintf(w, "Warning: %s\n", warning)
	}
	_ = w.Flush() // A strings.Builder takes everything.
	return printable(strings.TrimRight(text.String(), "\n") + "\n")
}

func (a *Audit) writeLoci(w io.Writer) {
	var sizes []string
	for _, p := range a.Populations {
		sizes = append(sizes, fmt.Sprintf("%s %d", p.Name, p.Individuals))
	}
	row := func(label, text string) {
		if text != "" {
			fmt.Fprintf(w, "%s\t%s\n", label, text)
		}
	}
	row("Source", a.Source)
	row("Individuals", strings.Join(sizes, ", "))
	l := a.Loci
	count, length := fmt.Sprintf("%d: %s", l.Count, l.Definition), strconv.Itoa(l.Shortest)
	if a.Sites.Records > 0 {
		count += fmt.Sprintf("; %d have records in the VCF, and %d a SNP that is kept", l.Recorded, l.Variable)
	}
	if l.Longest > l.Shortest {
		length += fmt.Sprintf(" to %d", l.Longest)
	}
	row("Loci", count)
	row("Loci without SNPs", l.Invariant)
	row("Callable length", fmt.Sprintf("%s bases a locus, %d in all: %s", length, l.Callable, l.Length))
	fmt.Fprintln(w, a.Omitted())
}

func (a *Audit) writeSites(w io.Writer) {
	s := a.Sites
	fmt.Fprintf(w, "%9d records, with %.1f%% of the calls missing\n", s.Records, 100*s.MissingInFile)
	if s.Split > 0 {
		fmt.Fprintf(w, "%9d more sites, from records of several SNPs\n", s.Split)
	}
	for _, c := range s.LeftOut {
		fmt.Fprintf(w, "%9d left out: %s\n", c.Sites, c.Text)
	}
	fmt.Fprintf(w, "%9d SNPs kept, with %.1f%% of the calls missing; %d are complete, and %d lack a whole population\n",
		s.Kept, 100*s.Missing, s.Complete, s.LackingAPopulation)
	if s.SNPLoss > 0 {
		fmt.Fprintf(w, "%8.2f%% of true SNPs were left out, and the simulations lose the same share\n", 100*s.SNPLoss)
	}
	fmt.Fprintln(w)
}

// writeSpectrum draws the mean number of SNPs a count, in classes that double in width from 8 on.
func (a *Audit) writeSpectrum(w io.Writer) {
	if a.Sites.Kept == 0 {
		return
	}
	fmt.Fprintln(w, "Minor allele count\tSNPs")
	for from := 1; from < len(a.Spectrum); {
		end, label, sites := from+1, strconv.Itoa(from), 0
		if from >= 8 && end < len(a.Spectrum) {
			end = min(2*from, len(a.Spectrum))
			label += "-" + strconv.Itoa(end-1)
		}
		for _, n := range a.Spectrum[from:end] {
			sites += n
		}
		fmt.Fprintf(w, "%s\t%-7d %s\n", label, sites, strings.Repeat("#", 40*sites/(end-from)/slices.Max(a.Spectrum)))
		from = end
	}
	fmt.Fprintln(w)
}

func (a *Audit) writeSamples(w io.Writer) {
	fmt.Fprint(w, "Sample\tPopulation\tMissing\tHeterozygous")
	if len(a.Depths) > 0 {
		fmt.Fprint(w, "\tDepth\tHeterozygous at depth:")
	}
	for _, d := range a.Depths {
		fmt.Fprintf(w, "\t%s", d.Label())
	}
	for _, s := range a.Samples {
		fmt.Fprintf(w, "\n%s\t%s\t%.1f%%\t%.1f%%", s.Name, s.Population, 100*s.Missing, 100*s.Heterozygosity)
		if len(s.Depths) > 0 {
			fmt.Fprintf(w, "\t%.1f\t", s.MeanDepth)
		}
		for _, d := range s.Depths {
			if d.Calls < 20 {
				fmt.Fprint(w, "\t-")
			} else {
				fmt.Fprintf(w, "\t%.0f%%", 100*ratio(d.Heterozygous, d.Calls))
			}
		}
	}
	fmt.Fprint(w, "\n\n")
}

func (a *Audit) writePCA(w io.Writer) {
	const width, height, marks = 60, 14, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	if len(a.Explained) < 2 {
		return
	}
	cell := func(axis, cells int) func(Sample) int {
		low, high := 0.0, 1e-12
		for _, s := range a.Samples {
			low, high = min(low, s.PC[axis]), max(high, s.PC[axis])
		}
		return func(s Sample) int { return min(int((s.PC[axis]-low)/(high-low)*float64(cells)), cells-1) }
	}
	column, row := cell(0, width), cell(1, height)
	grid := []byte(strings.Repeat(" ", width*height))
	var legend []string
	samples := a.Samples
	for p, pop := range a.Populations {
		mark := marks[p%len(marks)]
		legend = append(legend, fmt.Sprintf("%c %s", mark, pop.Name))
		for _, s := range samples[:pop.Individuals] {
			if at := &grid[(height-1-row(s))*width+column(s)]; *at == ' ' || *at == mark {
				*at = mark
			} else {
				*at = '*'
			}
		}
		samples = samples[pop.Individuals:]
	}
	fmt.Fprintf(w, "PCA: PC1 across (%.0f%% of the variance), PC2 up (%.0f%%). %s, * several\n",
		100*a.Explained[0], 100*a.Explained[1], strings.Join(legend, ", "))
	border := "+" + strings.Repeat("-", width) + "+\n"
	fmt.Fprint(w, border)
	for line := range slices.Chunk(grid, width) {
		fmt.Fprintf(w, "|%s|\n", line)
	}
	fmt.Fprint(w, border, "\n")
}
