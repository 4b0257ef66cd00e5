package dataset

import (
	"errors"
	"slices"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
)

// Design returns the whole joint spectrum of a data set, with the sizes that keep most, and the
// sizes that the analysis gives, 0 where it gives none.
func Design(a *analysis.Analysis, d *Dataset) (design *spectrum.Design, given []int, coverage spectrum.Coverage, err error) {
	layout, panel := d.Layout, d.Layout.Panel
	given = make([]int, len(panel.Populations))
	for _, p := range a.Data.Projection {
		i := slices.IndexFunc(panel.Populations, func(pop genotype.Population) bool { return pop.Name == p.Deme })
		if i < 0 || p.Haplotypes > panel.Populations[i].Individuals*panel.Ploidy {
			return nil, nil, coverage, a.Errorf("data.projection."+p.Deme, "no population of this name has %d haplotypes; "+
				"name a sampled one, and give at most its haplotypes", p.Haplotypes)
		}
		given[i] = p.Haplotypes
	}
	rng := random.New(a.Seed, 0xda7a, forCoverage)
	coverage = layout.Coverage(&rng)
	design = &spectrum.Design{
		Sizes: coverage.BestSizes(given, panel.Ploidy), Folded: !layout.Polarised, Relative: layout.OnlyVariable,
		MinMinor: layout.Filter.LeastMinor(panel.Haplotypes()),
	}
	if d.Spectrum != nil {
		for p, size := range d.Spectrum.Sizes {
			if given[p] > size {
				return nil, nil, coverage, a.Errorf("data.projection", "the spectrum has only %v haplotypes; give at most those",
					d.Spectrum.Sizes)
			}
			design.Sizes[p] = min(design.Sizes[p], size)
		}
	}
	design.Exposure = coverage.Exposure(design.Sizes)
	if design.Exposure == 0 {
		err = a.Errorf("data.projection", "no site has calls for %v haplotypes of the populations; "+
			"give smaller sizes here, or leave out the population with the fewest calls", design.Sizes)
	}
	return design, given, coverage, err
}

// FittedDesign returns the spectrum for a composite likelihood, and a bare spectrum's counts in its
// bins. It refuses the settings that an expected spectrum cannot mirror.
func FittedDesign(a *analysis.Analysis, d *Dataset) (*spectrum.Design, []float64, error) {
	if err := refuseUnmirrored(a, d.Layout); err != nil {
		return nil, nil, err
	}
	design, given, coverage, err := Design(a, d)
	if err != nil {
		return nil, nil, err
	}
	if !design.Shrink(given) {
		return nil, nil, a.Errorf("data.projection", "the spectra of these populations have more than the limit of %d cells; "+
			"give smaller sizes here, or use fewer populations", spectrum.MaxFittedCells)
	}
	design.Exposure = coverage.Exposure(design.Sizes)
	var counts []float64
	if d.Spectrum != nil {
		counts = d.Spectrum.Project(design)
	}
	if spectrum.NewGrid(design).Bins < 2 {
		return nil, nil, a.Errorf("data", "fewer than two cells of the spectrum of %v haplotypes are left; "+
			"give larger sizes under data.projection, or a lower min_mac or min_maf", design.Sizes)
	}
	return design, counts, nil
}

func refuseUnmirrored(a *analysis.Analysis, layout *observe.Layout) (err error) {
	for _, step := range layout.Nonlinear(observe.Errors{Sequencing: a.Data.Sequencing != nil}) {
		const refusal = "an expected spectrum cannot mirror this: %s; use the data from before it, or a method that simulates genotypes"
		err = errors.Join(err, a.Errorf("data."+step.Key, refusal, step.Nonlinear))
	}
	return err
}
