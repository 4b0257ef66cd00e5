package dataset

import (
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
	rng := random.New(0xda7a, forCoverage) // Every seed must meet the same likelihood.
	coverage = layout.Coverage(&rng)
	sizing := coverage
	if layout.Dropout > 0 && d.Observed != nil { // The layout then lacks the gaps that null alleles make.
		seen := observe.Layout{Panel: panel, Loci: layout.Loci, Shapes: layout.Shapes, Records: *d.Observed}
		sizing = seen.Coverage(&rng)
	}
	design = &spectrum.Design{
		Sizes: sizing.BestSizes(given, panel.Ploidy), Folded: !layout.Polarised, Relative: layout.OnlyVariable,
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
