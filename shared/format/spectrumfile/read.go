// Package spectrumfile reads and writes the frequency spectra of dadi, moments and fastsimcoal2, and reads ANGSD's.
package spectrumfile

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/tabular"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
)

// A File is one joint spectrum as another program saves it.
type File struct {
	Names  []string // of the populations, where the file has them
	Sizes  []int
	Cells  []float64
	Masked []bool // by cell; a folded file's mask is the same at a cell and its mirror image
	Folded bool
	Bases  float64 // that ANGSD counted, with or without a SNP; 0 when unknown
}

type line struct {
	number int
	text   string
}

type reader struct {
	stated  bool // the header says whether it is folded
	path    string
	sampled []int // haplotypes of each population
	lines   []line
	File
}

// Read parses a spectrum in dadi's format, in any of fastsimcoal2's three, or as ANGSD's bare row, which
// needs the haplotypes that were sampled from each population.
func Read(r io.Reader, path string, sampled []int) (*File, error) {
	in := &reader{path: path, sampled: sampled}
	err := tabular.Lines(r, path, func(number int, text string) error {
		in.lines = append(in.lines, line{number, text})
		return nil
	})
	if err != nil {
		return nil, err
	}
	parse := in.dadi
	switch {
	case len(in.lines) > 0 && len(sampled) > 0 && in.isBare():
		parse = in.bare
	case len(in.lines) < 2:
		return nil, fault.At(path, 0, "has no spectrum; give a file of dadi's (.fs), fastsimcoal2's (.obs) or ANGSD's (.sfs)")
	case strings.Contains(strings.ToLower(in.lines[0].text), "observation"):
		parse = in.fastsimcoal
	}
	if err := parse(); err != nil {
		return nil, err
	}
	return &in.File, in.settleFolding()
}

func (in *reader) dadi() error {
	head := in.lines[0]
	words, labels, _ := strings.Cut(head.text, `"`)
	fields := strings.Fields(words)
	if last := len(fields) - 1; last >= 0 && strings.HasSuffix(fields[last], "folded") {
		in.Folded, in.stated, fields = fields[last] == "folded", true, fields[:last]
	}
	cells, err := in.setSizes(head, fields, 1)
	if err != nil {
		return err
	}
	for i, name := range strings.Split(labels, `"`) {
		if i%2 == 0 && name != "" {
			in.Names = append(in.Names, name)
		}
	}
	if len(in.Names) != 0 && len(in.Names) != len(in.Sizes) {
		return fault.At(in.path, head.number, "names %d populations and has %d dimensions; make them agree", len(in.Names), len(in.Sizes))
	}
	if err := in.addCells(in.lines[1], strings.Fields(in.lines[1].text), cells); err != nil || len(in.lines) == 2 {
		return err
	}
	mask := strings.Fields(in.lines[2].text)
	if len(in.lines) > 3 || len(mask) != cells || slices.ContainsFunc(mask, func(s string) bool { return s != "0" && s != "1" }) {
		return fault.At(in.path, in.lines[2].number, "after the spectrum comes at most one line, a mask of %d zeros and ones; "+
			"remove anything else", cells)
	}
	for cell, flag := range mask {
		in.Masked[cell] = in.Masked[cell] || flag == "1"
	}
	return nil
}

// fields splits a line of a table that may have been through a spreadsheet.
func (l line) fields() []string {
	return strings.FieldsFunc(strings.ToLower(l.text), func(r rune) bool { return unicode.IsSpace(r) || r == ';' || r == '"' })
}

func (in *reader) fastsimcoal() error {
	in.lines = slices.DeleteFunc(in.lines, func(l line) bool { return len(l.fields()) == 0 })
	if in.lines[0].fields()[0] != "1" || len(in.lines) < 3 {
		return fault.At(in.path, in.lines[0].number, "the file must hold exactly 1 observation; keep the one to analyse")
	}
	head, rows := in.lines[1].fields(), in.lines[2:]
	sizes := head[1:]
	if strings.HasPrefix(head[0], "d") {
		column, err := in.population(head, slices.Repeat(in.lines[1:2], len(head)))
		if err != nil {
			return err
		} else if strings.HasPrefix(rows[0].fields()[0], "d") {
			return in.fastsimcoalPair(column, len(head), rows)
		}
		sizes = []string{strconv.Itoa(len(head) - 1)}
	} else if n, err := strconv.Atoi(head[0]); err == nil && n > 0 && n < len(sizes) && sizes[n][0]-'0' > 9 {
		sizes = sizes[:n] // A note follows them.
	} else if head[0] != strconv.Itoa(len(sizes)) {
		return fault.At(in.path, in.lines[1].number,
			"expected labels such as d0_0, or the number of populations and the haplotypes of each, with tabs between; correct the line")
	}
	cells, err := in.setSizes(in.lines[1], sizes, 0)
	if err != nil {
		return err
	}
	if len(rows) > 1 {
		return fault.At(in.path, rows[1].number, "the spectrum must be on one line; join the lines, or keep one observation")
	}
	return in.addCells(rows[0], rows[0].fields(), cells)
}

// population checks that labels run dX_0, dX_1 and so on, and returns the population's number X.
func (in *reader) population(labels []string, at []line) (number int, err error) {
	digits, _, _ := strings.Cut(labels[0][1:], "_")
	number, _ = strconv.Atoi(digits) // Any mistake shows below.
	for count, label := range labels {
		if want := fmt.Sprintf("d%d_%d", number, count); label != want {
			return 0, fault.At(in.path, at[count].number, "found %.20q where the label %s belongs; "+
				"keep only the spectrum, in order and with tabs between", label, want)
		}
	}
	return number, nil
}

// fastsimcoalPair reads a table of two populations, and puts the one with the lower number first.
func (in *reader) fastsimcoalPair(column, columns int, rows []line) error {
	if _, err := in.setSizes(in.lines[1], []string{strconv.Itoa(len(rows)), strconv.Itoa(columns)}, 1); err != nil {
		return err
	}
	var labels []string
	for _, row := range rows {
		fields := row.fields()
		if err := in.addCells(row, fields[1:], columns); err != nil {
			return err
		}
		labels = append(labels, fields[0])
	}
	row, err := in.population(labels, rows)
	if err == nil && row == column {
		err = fault.At(in.path, rows[0].number, "rows and columns need labels of two populations, such as d1_0 and d0_0; correct them")
	}
	if row > column {
		cells, masked := slices.Clone(in.Cells), slices.Clone(in.Masked)
		for cell := range cells {
			to := cell%columns*len(rows) + cell/columns
			in.Cells[to], in.Masked[to] = cells[cell], masked[cell]
		}
		slices.Reverse(in.Sizes)
	}
	return err
}

// setSizes takes numbers that exceed the haplotypes by extra, and returns the cells that they make.
func (in *reader) setSizes(at line, fields []string, extra int) (cells int, err error) {
	const mostPopulations = 23 // with one haplotype each, more cells than the limit
	for _, field := range fields[:min(len(fields), mostPopulations+1)] {
		n, err := strconv.Atoi(field)
		if err != nil || n-extra < 1 || n > spectrum.MaxCells {
			return 0, fault.At(in.path, at.number, "found %.20q for the size of a dimension, which needs at least one haplotype; "+
				"check that this is a spectrum of dadi's or fastsimcoal2's", field)
		}
		in.Sizes = append(in.Sizes, n-extra)
	}
	cells = (&spectrum.Design{Sizes: in.Sizes}).Cells()
	if len(fields) == 0 || cells > spectrum.MaxCells {
		return 0, fault.At(in.path, at.number, "a spectrum needs from 2 to %d cells; project it down, or give the VCF", spectrum.MaxCells)
	}
	return cells, nil
}

func (in *reader) addCells(at line, fields []string, want int) error {
	if len(fields) != want {
		return fault.At(in.path, at.number, "has %d numbers where the header calls for %d; check the sizes, and that the file is whole",
			len(fields), want)
	}
	for _, field := range fields {
		x, err := strconv.ParseFloat(field, 64)
		if err != nil || x < 0 || x > 1e15 {
			return fault.At(in.path, at.number, "found %.20q for a number of SNPs; write a number from 0, with a decimal point", field)
		}
		masked := math.IsNaN(x) // as dadi's older files have it
		if masked {
			x = 0
		}
		in.Cells, in.Masked = append(in.Cells, x), append(in.Masked, masked)
	}
	return nil
}

// settleFolding recognises a folded spectrum by its empty half, and gives that half the other's mask.
func (in *reader) settleFolding() error {
	g := spectrum.NewGrid(&spectrum.Design{Sizes: in.Sizes})
	t, last := &g.Tables[0], len(in.Cells)-1
	haplotypes, minor, major := g.Derived(t, last), 0.0, 0.0
	hidden := false // the header says unfolded, and a mask may be what empties the upper half
	for cell := 1; cell < last; cell++ {
		if in.Masked[cell] {
			hidden = hidden || in.stated && in.Cells[cell] > 0 && 2*g.Derived(t, cell) > haplotypes
			in.Cells[cell] = 0
		}
		if 2*g.Derived(t, cell) > haplotypes {
			major += in.Cells[cell]
		} else {
			minor += in.Cells[cell]
		}
	}
	if minor+major == 0 {
		return fault.At(in.path, 0, "the spectrum has no SNP outside its mask; check the file")
	}
	if in.Folded && major+in.Cells[last] > 0 && len(in.sampled) == 1 && slices.Equal(in.Sizes, []int{in.sampled[0] / 2}) {
		in.pad()
		return in.settleFolding()
	}
	if in.Folded && major > 0 {
		return fault.At(in.path, in.lines[0].number, "says folded, but has SNPs in its upper half, as a folded spectrum cannot. "+
			"If it has only the cells of minor alleles, as ANGSD's may, pad it with zeros to one cell more than the haplotypes, "+
			"and correct the header; otherwise write unfolded")
	}
	in.Folded = in.Folded || major == 0 && haplotypes > 2 && !hidden
	if in.Folded && major == 0 {
		for cell := range in.Cells {
			if 2*g.Derived(t, cell) > haplotypes {
				in.Masked[cell] = in.Masked[t.Mirror(cell)]
			}
		}
	}
	in.Masked[0], in.Masked[last] = false, false // No design counts the invariant sites.
	return nil
}
