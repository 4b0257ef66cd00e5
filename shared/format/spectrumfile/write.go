package spectrumfile

import (
	"fmt"
	"strconv"

	"github.com/demeflow/demeflow/shared/popgen/spectrum"
)

// entries lays the bins of a grid with one table out as both programs do. Folded, a bin goes to
// its cell with fewer derived alleles, or half to each if they have as many.
func entries(g *spectrum.Grid, bins []float64) (cells []float64, masked []bool) {
	t := &g.Tables[0]
	cells, masked = g.Margin(bins, t.Populations...), make([]bool, t.End)
	haplotypes := g.Derived(t, t.End-1)
	for cell := range cells {
		masked[cell] = g.Bin[cell] < 0
		switch twice := 2 * g.Derived(t, cell); {
		case g.Folded && twice < haplotypes:
			cells[cell] *= 2
		case g.Folded && twice > haplotypes:
			cells[cell], masked[cell] = 0, true
		}
	}
	return cells, masked
}

// Dadi returns the file of dadi and moments for a grid with one table.
func Dadi(g *spectrum.Grid, names []string, bins []float64) []byte {
	var text []byte
	for _, size := range g.Sizes {
		text = fmt.Appendf(text, "%d ", size+1)
	}
	if !g.Folded {
		text = append(text, "un"...)
	}
	text = append(text, "folded"...)
	for _, name := range names {
		text = fmt.Appendf(text, " %q", name)
	}
	cells, masked := entries(g, bins)
	flags := make([]float64, len(cells))
	for cell := range flags {
		if masked[cell] {
			flags[cell] = 1
		}
	}
	return appendRow(appendRow(append(text, '\n'), cells, ' '), flags, ' ')
}

// Fastsimcoal returns fastsimcoal2's file for a grid with one table: its table for one or two
// populations, and otherwise its multidimensional format. The first cell holds the invariant sites.
func Fastsimcoal(g *spectrum.Grid, bins []float64, invariant float64) []byte {
	cells, _ := entries(g, bins)
	cells[0] = invariant
	if len(g.Sizes) > 2 {
		text := fmt.Appendf(nil, "1 observations. No. of demes and sample sizes are on next line\n%d", len(g.Sizes))
		for _, size := range g.Sizes {
			text = fmt.Appendf(text, "\t%d", size)
		}
		return appendRow(append(text, '\n'), cells, '\t')
	}
	text := []byte("1 observation\n")
	for count := range g.Sizes[0] + 1 {
		if count > 0 || len(g.Sizes) == 2 {
			text = append(text, '\t')
		}
		text = fmt.Appendf(text, "d0_%d", count)
	}
	text = append(text, '\n')
	if len(g.Sizes) == 1 {
		return appendRow(text, cells, '\t')
	}
	row := make([]float64, g.Sizes[0]+1)
	for count := range g.Sizes[1] + 1 {
		for i := range row {
			row[i] = cells[i*(g.Sizes[1]+1)+count]
		}
		text = appendRow(fmt.Appendf(text, "d1_%d\t", count), row, '\t')
	}
	return text
}

func appendRow(text []byte, row []float64, separator byte) []byte {
	for _, x := range row {
		text = append(strconv.AppendFloat(text, x, 'g', 12, 64), separator)
	}
	text[len(text)-1] = '\n'
	return text
}
