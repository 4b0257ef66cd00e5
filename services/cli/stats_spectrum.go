package cli

import (
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/format/spectrumfile"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
)

// printSpectrum writes the joint spectrum of all populations, and says on the side what it is of.
func (c *statsCommand) printSpectrum(console Console, a *analysis.Analysis, data *dataset.Dataset) error {
	grid, bins, err := wholeSpectrum(a, data)
	if err != nil {
		return err
	}
	if data.Observed != nil {
		cells := make([]float64, len(grid.Bin))
		grid.NewCounter(data.Layout.Panel).Count(cells, &data.Observed.All)
		bins = grid.Gather(cells, 0)
	}
	names := data.Layout.Panel.Names()
	snps, invariant := floats.Sum(bins), 0.0
	fmt.Fprintf(console.Err, "The spectrum has %v haplotypes of %v, and %.0f SNPs", grid.Sizes, names, snps)
	if !grid.Relative && a.Genome.Mutation.Map == "" {
		invariant = max(0, grid.Exposure-snps)
		fmt.Fprintf(console.Err, " in %.0f bases", grid.Exposure)
	}
	fmt.Fprintln(console.Err, ".")
	if c.Format == "dadi" {
		_, err = console.Out.Write(spectrumfile.Dadi(grid, names, bins))
	} else {
		_, err = console.Out.Write(spectrumfile.Fastsimcoal(grid, bins, invariant))
	}
	return err
}

// wholeSpectrum returns the joint spectrum of all populations, and a bare spectrum's counts in it.
func wholeSpectrum(a *analysis.Analysis, data *dataset.Dataset) (*spectrum.Grid, []float64, error) {
	design, _, _, err := dataset.Design(a, data)
	if err != nil {
		return nil, nil, err
	}
	if design.Cells() > spectrum.MaxCells {
		return nil, nil, a.Errorf("data.projection", "the spectrum of %v haplotypes has more than the limit of %d cells; give smaller sizes here",
			design.Sizes, spectrum.MaxCells)
	}
	var bins []float64
	if data.Spectrum != nil {
		bins = data.Spectrum.Project(design)
	}
	return spectrum.NewGrid(design), bins, nil
}
