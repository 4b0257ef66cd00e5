package composite

import (
	"cmp"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/engine/exact"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
)

// A Budget bounds the [Cost] of one expected spectrum.
type Budget struct {
	Whole  float64 // for the joint spectrum of all haplotypes
	Capped float64 // for the tables that replace it, if it costs more
	Demes  int     // the most that exchange migrants at once
}

// FitBudget suits tens of fits of an analysis's own models: about 50 ms for the whole spectrum.
func FitBudget(a *analysis.Analysis) Budget {
	b := Budget{Whole: 2.5e7, Capped: 4e6, Demes: 1}
	rng := random.New(0)
	for m, model := range a.Models {
		for range 8 {
			values, err := model.Prior.Sample(&rng)
			if err != nil {
				break // The study's own check reports it.
			}
			if c, err := a.Scenario(m, values); err == nil {
				b.Demes = max(b.Demes, c.Graph.Exchanging())
			}
		}
	}
	return b
}

// coarseBudget suits the many starts of those fits.
func coarseBudget(a *analysis.Analysis, d *spectrum.Design) Budget {
	populations, demes := len(d.Sizes), FitBudget(a).Demes
	return Budget{Capped: 5e4 * float64(populations*(populations-1)*demes) / 2, Demes: demes}
}

// smaller returns a design with fewer haplotypes within the budget, or nil if that gains little.
func (b Budget) smaller(d *spectrum.Design) *spectrum.Design {
	if Cost(d, b.Demes) < 2*b.Capped {
		return nil
	}
	design := new(*d)
	design.Masked = nil
	b.shrink(design)
	if design.Cap == 0 || design.Cap >= cmp.Or(d.Cap, math.MaxInt) {
		return nil
	}
	return design
}

// SearchBudget suits thousands of fits of histories of so many populations.
func SearchBudget(populations int) Budget {
	cost := 2e5 * float64(max(1, (populations-1)*(populations-1)))
	return Budget{Whole: 2 * cost, Capped: 2 * cost, Demes: min(populations, 3)}
}

// Cost is roughly the [exact.Solver.Work] of one spectrum, when so many demes exchange migrants for an ordinary time.
func Cost(d *spectrum.Design, demes int) (cost float64) {
	for _, t := range d.Shapes() {
		cost += tableCost(&t, demes, d.Folded)
	}
	return cost
}

func tableCost(t *spectrum.Table, demes int, folded bool) float64 {
	cells, n := 1.0, t.Haplotypes()
	for _, size := range t.Sizes {
		cells *= float64(size + 1)
	}
	if demes < 2 {
		return cells * float64(n+40) / 4
	}
	return max(exact.Moments(n, demes, folded), cells/2) * float64(n) * 5 * float64(demes)
}

// mostAlone is the most haplotypes in a table. More add little but cost.
const mostAlone = 500

// NewDesign chooses the tables that stand for a data set, and returns a bare spectrum's counts in their bins.
func NewDesign(a *analysis.Analysis, data *dataset.Dataset, b Budget) (*spectrum.Design, []float64, error) {
	d, given, coverage, err := dataset.Design(a, data)
	if err != nil {
		return nil, nil, err
	}
	for p, size := range d.Sizes {
		d.Sizes[p] = min(size, cmp.Or(given[p], mostAlone), exact.MaxHaplotypes)
	}
	// With all of a locus's SNPs, their number tells of the scale, though loci without any are unknown.
	filter := data.Layout.Filter
	d.Relative = d.Relative && (filter.SNPsPerLocus != "" || data.Spectrum != nil)
	// Each kind of variation between loci takes four spectra.
	for _, cv := range []analysis.Quantity{a.Genome.SizeCV, a.Genome.MigrationCV} {
		if (cv.Free || cv.Value > 0) && b.Demes > 1 {
			b.Whole, b.Capped = b.Whole/4, b.Capped/4
		}
	}
	// A frequency filter takes most of a small table.
	if d.MinMinor > 2 {
		b.Whole, b.Capped = max(b.Whole, 4*b.Capped), 4*b.Capped
	}
	if !b.shrink(d) {
		return nil, nil, a.Errorf("data", "the spectra of all pairs of %d populations have more than the limit of %d cells; "+
			"use fewer populations", len(d.Sizes), spectrum.MaxFittedCells)
	}
	d.Exposure = coverage.Exposure(d.Sizes)
	var counts []float64
	if data.Spectrum != nil {
		counts = data.Spectrum.Project(d)
	}
	if spectrum.NewGrid(d).Bins < 2 {
		return nil, nil, a.Errorf("data", "fewer than two cells of the spectrum of %v haplotypes are left; "+
			"give larger sizes under data.projection, or a lower min_mac or min_maf", d.Sizes)
	}
	return d, counts, nil
}

// shrink turns to pairs of populations, and caps their haplotypes, until the design is within the budget and the limit.
func (b Budget) shrink(d *spectrum.Design) bool {
	within := func(cost float64) bool { return d.Cells() <= spectrum.MaxFittedCells && Cost(d, b.Demes) <= cost }
	if len(d.Sizes) == 1 || within(b.Whole) {
		return true
	}
	const fewest = 4 // haplotypes, below which a pair tells little
	d.Pairwise = len(d.Sizes) > 2
	for d.Cap = slices.Max(d.Sizes); ; d.Cap-- {
		d.SingleCap = 2 * d.Cap
		if within(b.Capped) || d.Cap <= fewest {
			break
		}
	}
	return d.Cells() <= spectrum.MaxFittedCells
}
