package spectrumfile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
)

// isBare reports whether the file is rows of numbers without a header, as ANGSD's realSFS writes.
func (in *reader) isBare() bool {
	first := strings.Fields(in.lines[0].text)
	_, err := strconv.ParseFloat(first[len(first)-1], 64)
	return err == nil && len(first) > 1 && len(first) == len(strings.Fields(in.lines[len(in.lines)-1].text)) &&
		(len(in.lines) == 1 || strings.Contains(in.lines[0].text, "."))
}

// bare reads a row of cells, whose sizes are those of the samples.
func (in *reader) bare() error {
	row := in.lines[0]
	if len(in.lines) > 1 {
		return fault.At(in.path, in.lines[1].number, "the file has several spectra, of bootstraps or of parts of the genome; "+
			"keep the one to analyse, or add the parts together")
	}
	fields, cells := strings.Fields(row.text), (&spectrum.Design{Sizes: in.sampled}).Cells()
	in.Sizes = slices.Clone(in.sampled)
	half := len(in.sampled) == 1 && len(fields) == in.sampled[0]/2+1
	if len(fields) != cells && !half || cells > spectrum.MaxCells {
		return fault.At(in.path, row.number, "has %d numbers and no header, where the samples' %v haplotypes call for %d; "+
			"correct `samples`, or add a first line of dadi's that gives the sizes", len(fields), in.sampled, cells)
	}
	if err := in.addCells(row, fields, len(fields)); err != nil {
		return err
	}
	for _, x := range in.Cells {
		in.Bases += x
	}
	if 2*in.Cells[0] < in.Bases { // Only SNPs were counted.
		in.Bases = 0
	}
	if half {
		in.pad()
	}
	return nil
}

// pad completes a folded spectrum that has only the cells of minor alleles.
func (in *reader) pad() {
	in.Sizes, in.Folded = slices.Clone(in.sampled), true
	more := in.sampled[0] + 1 - len(in.Cells)
	in.Cells, in.Masked = append(in.Cells, make([]float64, more)...), append(in.Masked, make([]bool, more)...)
}
