package cli

import (
	"fmt"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/format/spectrumfile"
	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// printExpected writes the exact expected spectrum in the bins that `stats --format dadi` has.
func printExpected(console Console, s *study.Study, model int, data *dataset.Dataset) error {
	a := s.Analysis
	scenario, err := a.Scenario(model, nil)
	if err != nil {
		return err
	}
	const remedy = "leave it out, or simulate a VCF and give that to `demeflow stats --format dadi`"
	if steps := s.Layout.Nonlinear(s.Errors(&scenario)); len(steps) > 0 {
		return a.Errorf("data."+steps[0].Key, "no exact spectrum mirrors this: %s; %s", steps[0].Nonlinear, remedy)
	}
	if s.Layout.OnlyVariable {
		return a.Errorf("data.invariant_loci", "no exact spectrum has the counts of variable loci alone; %s", remedy)
	}
	grid, _, err := wholeSpectrum(a, data)
	if err != nil {
		return err
	}
	s.Spectrum = grid
	bins, bound, err := s.ExpectedSpectrum(model, nil)
	if err != nil {
		return err
	}
	names := s.Layout.Panel.Names()
	fmt.Fprintf(console.Err, "The spectrum has %v haplotypes of %v, and expects %.6g SNPs. The relative error of a cell is at most %.0e.\n",
		grid.Sizes, names, linear.Sum(bins), 1.5*bound)
	_, err = console.Out.Write(spectrumfile.Dadi(grid, names, bins))
	return err
}
