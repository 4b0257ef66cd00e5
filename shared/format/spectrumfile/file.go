package spectrumfile

import "github.com/demeflow/demeflow/shared/popgen/spectrum"

// Project returns the file's SNPs in the bins of a design with no more haplotypes. It masks each of
// the design's cells that a masked cell of the file would add to.
func (f *File) Project(d *spectrum.Design) []float64 {
	from, to := spectrum.NewGrid(&spectrum.Design{Sizes: f.Sizes}), spectrum.NewGrid(d)
	cells, tainted := make([]float64, len(to.Bin)), make([]float64, len(to.Bin))
	projector, derived := to.NewProjector(), make([]int, len(f.Sizes))
	for cell, snps := range f.Cells {
		if from.Bin[cell] < 0 || snps == 0 && !f.Masked[cell] {
			continue
		}
		for p := range derived {
			derived[p] = from.Count(&from.Tables[0], cell, p)
		}
		if f.Masked[cell] {
			projector.Add(tainted, f.Sizes, derived, 1)
		} else {
			projector.Add(cells, f.Sizes, derived, snps)
		}
	}
	d.Masked = make([]bool, len(cells))
	for cell, x := range tainted {
		d.Masked[cell] = x > 0
	}
	return spectrum.NewGrid(d).Gather(cells, 0)
}

// ByMinor returns the SNPs with each count of minor alleles, and whether any cell of that count is unmasked.
func (f *File) ByMinor() (snps []float64, open []bool) {
	g := spectrum.NewGrid(&spectrum.Design{Sizes: f.Sizes})
	t := &g.Tables[0]
	haplotypes := g.Derived(t, t.End-1)
	snps, open = make([]float64, haplotypes/2+1), make([]bool, haplotypes/2+1)
	for cell, x := range f.Cells {
		minor := min(g.Derived(t, cell), haplotypes-g.Derived(t, cell))
		snps[minor], open[minor] = snps[minor]+x, open[minor] || !f.Masked[cell]
	}
	return snps, open
}
