// Package spectrum holds joint site frequency spectra: their cells, their projection to fewer
// haplotypes, and the files of dadi and fastsimcoal2.
package spectrum

import (
	"errors"
	"math"
	"slices"
)

// Limits on the cells of a spectrum: in a file, and in a likelihood.
const (
	MaxCells       = 10_000_000
	MaxFittedCells = 10_000
)

// A Design says which spectrum stands for a data set. It is plain data that travels with a run.
type Design struct {
	Sizes    []int `json:"Sizes"`    // haplotypes of each population, after projection
	Pairwise bool  `json:"Pairwise"` // each pair of populations has a table, in place of one for all
	Folded   bool  `json:"Folded"`
	// MinMinor leaves out the cells with fewer minor alleles. A site that a frequency filter removed
	// can only project to those, so the others need no correction.
	MinMinor int    `json:"MinMinor"`
	Masked   []bool `json:"Masked"` // further cells to leave out; or none

	// Exposure is the bases at which a SNP would be counted. With a mutation map it is the sum of their rates.
	Exposure float64 `json:"Exposure"`
	Relative bool    `json:"Relative"` // the exposure is unknown, so only the spectrum's shape counts
}

// Cells returns the cells in all of the design's tables, or some number above [MaxCells].
func (d *Design) Cells() (cells int) {
	for _, populations := range d.tables() {
		n := 1
		for _, p := range populations {
			n = min(n*(d.Sizes[p]+1), MaxCells+1)
		}
		cells += n
	}
	return cells
}

func (d *Design) tables() (tables [][]int) {
	all := make([]int, len(d.Sizes))
	for i := range all {
		all[i] = i
		for j := range i {
			tables = append(tables, []int{j, i})
		}
	}
	if !d.Pairwise {
		return [][]int{all}
	}
	return tables
}

// Validate checks a design for a likelihood, as one from the wire may be anything.
func (d *Design) Validate(populations int) error {
	const most = 70 // with one haplotype each, more pairs than fit
	if len(d.Sizes) != populations || populations < 1 || populations > most || slices.Min(d.Sizes) < 1 || slices.Max(d.Sizes) > MaxFittedCells ||
		d.Pairwise && populations < 2 || d.Cells() > MaxFittedCells || len(d.Masked) != 0 && len(d.Masked) != d.Cells() ||
		!(d.Exposure > 0 && d.Exposure < math.MaxFloat64) {
		return errors.New("the spectrum's design does not fit the samples, or is past the limits")
	}
	return nil
}

// A Table is the joint spectrum of some populations. The last one's count changes fastest along its cells.
type Table struct {
	Populations, Strides []int
	First, End           int // among the grid's cells
}

// A Grid numbers a design's cells, and gathers those that count into bins.
type Grid struct {
	*Design
	Tables []Table
	Bin    []int32 // by cell; -1 for one that is left out
	Bins   int
}

// NewGrid lays out a design of at most [MaxCells]. Folding puts a cell in one bin with its mirror image.
func NewGrid(d *Design) *Grid {
	g := &Grid{Design: d, Bin: make([]int32, d.Cells())}
	first := 0
	for _, populations := range d.tables() {
		t, cells, haplotypes := Table{Populations: populations, Strides: make([]int, len(populations)), First: first}, 1, 0
		for i, p := range slices.Backward(populations) {
			t.Strides[i], cells, haplotypes = cells, cells*(d.Sizes[p]+1), haplotypes+d.Sizes[p]
		}
		t.End = first + cells
		for cell := first; cell < t.End; cell++ {
			derived, mirror := g.Derived(&t, cell), t.Mirror(cell)
			switch {
			case min(derived, haplotypes-derived) < max(1, d.MinMinor), len(d.Masked) > 0 && (d.Masked[cell] || d.Folded && d.Masked[mirror]):
				g.Bin[cell] = -1
			case d.Folded && mirror < cell:
				g.Bin[cell] = g.Bin[mirror]
			default:
				g.Bin[cell] = int32(g.Bins)
				g.Bins++
			}
		}
		g.Tables, first = append(g.Tables, t), t.End
	}
	return g
}

// Mirror returns the cell that has the two alleles exchanged.
func (t *Table) Mirror(cell int) int { return t.End - 1 - (cell - t.First) }

// Count returns a cell's derived alleles in the table's i-th population.
func (g *Grid) Count(t *Table, cell, i int) int {
	return (cell - t.First) / t.Strides[i] % (g.Sizes[t.Populations[i]] + 1)
}

// Derived returns a cell's derived alleles in all of the table's populations.
func (g *Grid) Derived(t *Table, cell int) (derived int) {
	for i := range t.Populations {
		derived += g.Count(t, cell, i)
	}
	return derived
}

// Gather sums cells into bins, after a share of each has been misread as its mirror image.
func (g *Grid) Gather(cells []float64, misread float64) []float64 {
	bins := make([]float64, g.Bins)
	for _, t := range g.Tables {
		for cell := t.First; cell < t.End; cell++ {
			if bin := g.Bin[cell]; bin >= 0 {
				bins[bin] += (1-misread)*cells[cell] + misread*cells[t.Mirror(cell)]
			}
		}
	}
	return bins
}

// Margin sums bins into the joint spectrum of some populations, which must be in order and in one
// table. If the design is folded, a cell and its mirror image each get half of their SNPs.
func (g *Grid) Margin(bins []float64, populations ...int) []float64 {
	t := &g.Tables[slices.IndexFunc(g.Tables, func(t Table) bool {
		return !slices.ContainsFunc(populations, func(p int) bool { return !slices.Contains(t.Populations, p) })
	})]
	size := 1
	for _, p := range populations {
		size *= g.Sizes[p] + 1
	}
	margin := make([]float64, size)
	for cell := t.First; cell < t.End; cell++ {
		if g.Bin[cell] < 0 {
			continue
		}
		at, snps := 0, bins[g.Bin[cell]]
		for _, p := range populations {
			at = at*(g.Sizes[p]+1) + g.Count(t, cell, slices.Index(t.Populations, p))
		}
		if g.Folded && t.Mirror(cell) != cell {
			snps /= 2
		}
		margin[at] += snps
	}
	return margin
}
