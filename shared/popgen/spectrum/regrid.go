package spectrum

import "slices"

// Project returns a grid's SNPs in the bins of a design with no more haplotypes, each of whose tables lies within one
// of the grid's. It masks each of the design's cells that a cell which is left out would add to.
func (g *Grid) Project(bins []float64, d *Design) []float64 {
	d.Masked = nil
	to := NewGrid(d)
	cells, tainted := make([]float64, len(to.Bin)), make([]float64, len(to.Bin))
	for _, t := range to.Tables {
		from := g.Holding(t.Populations...)
		sizes, derived := make([]int, len(from.Sizes)), make([]int, len(from.Sizes))
		for i, p := range t.Populations {
			sizes[slices.Index(from.Populations, p)] = t.Sizes[i]
		}
		projector := NewGrid(&Design{Sizes: sizes}).NewProjector()
		for i, snps := range g.Margin(bins, from.Populations...) {
			for k := range derived {
				derived[k] = g.Count(from, from.First+i, k)
			}
			if g.Bin[from.First+i] < 0 {
				projector.Add(tainted[t.First:], from.Sizes, derived, 1)
			} else if snps > 0 {
				projector.Add(cells[t.First:], from.Sizes, derived, snps)
			}
		}
	}
	for _, x := range tainted {
		d.Masked = append(d.Masked, x > 0)
	}
	return NewGrid(d).Gather(cells, 0)
}
