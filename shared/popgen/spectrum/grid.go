// Package spectrum holds joint site frequency spectra: their cells, and their projection to fewer haplotypes.
package spectrum

import (
	"cmp"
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
	// Cap, if above 0, is the most haplotypes of a population in those tables. A population with more also has
	// a table to itself, of at most SingleCap, since rare alleles tell most about its recent past.
	Cap       int `json:"Cap,omitempty"`
	SingleCap int `json:"SingleCap,omitempty"`
	// MinMinor leaves out the cells with fewer minor alleles. A site that a frequency filter removed
	// can only project to those, so the others need no correction. But see [Design.MasksFilter].
	MinMinor int    `json:"MinMinor"`
	Masked   []bool `json:"Masked"` // further cells to leave out; or none

	// Exposure is the bases at which a SNP would be counted. With a mutation map it is the sum of their rates.
	Exposure float64 `json:"Exposure"`
	Relative bool    `json:"Relative"` // the exposure is unknown, so only the spectrum's shape counts
}

// Cells returns the cells in all of the design's tables, or some number above [MaxCells].
func (d *Design) Cells() (cells int) {
	for _, t := range d.Shapes() {
		n := 1
		for _, size := range t.Sizes {
			n = min(n*(size+1), MaxCells+1)
		}
		cells += n
	}
	return cells
}

// Shapes lists, without their places, the single populations' tables, and then the joint ones.
func (d *Design) Shapes() (tables []Table) {
	var all Table
	var pairs []Table
	for p, size := range d.Sizes {
		if single := min(size, d.SingleCap); d.Cap > 0 && single > d.Cap {
			tables = append(tables, Table{Populations: []int{p}, Sizes: []int{single}})
		}
		size = min(size, cmp.Or(d.Cap, size))
		for q, other := range all.Sizes {
			pairs = append(pairs, Table{Populations: []int{q, p}, Sizes: []int{other, size}})
		}
		all.Populations = append(all.Populations, p)
		all.Sizes = append(all.Sizes, size)
	}
	if d.Pairwise {
		return append(tables, pairs...)
	}
	return append(tables, all)
}

// leastMinor is the fewest minor alleles of a cell that counts. MinMinor would leave little of a capped table, so there it
// leaves out only the cells that a filtered site often reaches: up to two standard deviations above its mean count.
func (d *Design) leastMinor(t *Table) int {
	all := 0
	for _, p := range t.Populations {
		all += d.Sizes[p]
	}
	mean := float64((d.MinMinor-1)*t.Haplotypes()) / float64(all)
	return max(1, min(d.MinMinor, 1+int(math.Ceil(mean+2*math.Sqrt(max(0, mean*(1-float64(t.Haplotypes())/float64(all))))))))
}

// MasksFilter reports whether no site that the frequency filter removed could have reached a cell that counts.
func (d *Design) MasksFilter() bool {
	return !slices.ContainsFunc(d.Shapes(), func(t Table) bool { return d.leastMinor(&t) < d.MinMinor })
}

// Validate checks a design for a likelihood, as one from the wire may be anything.
func (d *Design) Validate(populations int) error {
	const most = 70 // with one haplotype each, more pairs than fit
	if len(d.Sizes) != populations || populations < 1 || populations > most ||
		slices.Min(d.Sizes) < 1 || slices.Max(d.Sizes) > MaxFittedCells ||
		d.Cap < 0 || d.Pairwise && populations < 2 || d.Cells() > MaxFittedCells || len(d.Masked) != 0 && len(d.Masked) != d.Cells() ||
		!(d.Exposure > 0 && d.Exposure < math.MaxFloat64) {
		return errors.New("the spectrum's design does not fit the samples, or is past the limits")
	}
	return nil
}

// A Table is the joint spectrum of some populations. The last one's count changes fastest along its cells.
type Table struct {
	Populations, Sizes, Strides []int
	First, End                  int // among the grid's cells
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
	for _, t := range d.Shapes() {
		t.Strides, t.First = make([]int, len(t.Sizes)), first
		cells := 1
		for i, size := range slices.Backward(t.Sizes) {
			t.Strides[i] = cells
			cells *= size + 1
		}
		haplotypes, least := t.Haplotypes(), d.leastMinor(&t)
		t.End = first + cells
		for cell := first; cell < t.End; cell++ {
			derived, mirror := g.Derived(&t, cell), t.Mirror(cell)
			switch {
			case min(derived, haplotypes-derived) < least, len(d.Masked) > 0 && (d.Masked[cell] || d.Folded && d.Masked[mirror]):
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

// Haplotypes returns those of all the table's populations.
func (t *Table) Haplotypes() (n int) {
	for _, size := range t.Sizes {
		n += size
	}
	return n
}

// Mirror returns the cell that has the two alleles exchanged.
func (t *Table) Mirror(cell int) int { return t.End - 1 - (cell - t.First) }

// Count returns a cell's derived alleles in the table's i-th population.
func (g *Grid) Count(t *Table, cell, i int) int {
	return (cell - t.First) / t.Strides[i] % (t.Sizes[i] + 1)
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
	return g.GatherTo(make([]float64, g.Bins), cells, misread)
}

// GatherTo is Gather into bins, which it returns.
func (g *Grid) GatherTo(bins, cells []float64, misread float64) []float64 {
	clear(bins)
	for i := range g.Tables {
		t := &g.Tables[i]
		for cell := t.First; cell < t.End; cell++ {
			if bin := g.Bin[cell]; bin >= 0 {
				bins[bin] += (1-misread)*cells[cell] + misread*cells[t.Mirror(cell)]
			}
		}
	}
	return bins
}

// Holding returns the first table that has all of some populations.
func (g *Grid) Holding(populations ...int) *Table {
	return &g.Tables[slices.IndexFunc(g.Tables, func(t Table) bool {
		return !slices.ContainsFunc(populations, func(p int) bool { return !slices.Contains(t.Populations, p) })
	})]
}

// Size returns the haplotypes of one of the table's populations.
func (t *Table) Size(population int) int { return t.Sizes[slices.Index(t.Populations, population)] }

// Margin sums bins into the joint spectrum of some populations, which must be in order and in one
// table. If the design is folded, a cell and its mirror image each get half of their SNPs.
func (g *Grid) Margin(bins []float64, populations ...int) []float64 {
	t := g.Holding(populations...)
	size := 1
	for _, p := range populations {
		size *= t.Size(p) + 1
	}
	margin := make([]float64, size)
	for cell := t.First; cell < t.End; cell++ {
		if g.Bin[cell] < 0 {
			continue
		}
		at, snps := 0, bins[g.Bin[cell]]
		for _, p := range populations {
			at = at*(t.Size(p)+1) + g.Count(t, cell, slices.Index(t.Populations, p))
		}
		if g.Folded && t.Mirror(cell) != cell {
			snps /= 2
		}
		margin[at] += snps
	}
	return margin
}
