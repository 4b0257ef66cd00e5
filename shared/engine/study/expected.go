package study

import (
	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/engine/exact"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
)

// Exact returns a scenario as the exact engine takes it.
func (s *Study) Exact(c *analysis.Scenario) (exact.Model, error) {
	samples, err := s.Samples(c)
	if err != nil {
		return exact.Model{}, err
	}
	return exact.Model{Graph: c.Graph, Samples: samples, Ploidy: s.Layout.Panel.Ploidy, SizeCV: c.SizeCV, MigrationCV: c.MigrationCV}, nil
}

// NewSolver returns the exact engine for a grid's tables.
func NewSolver(grid *spectrum.Grid) (*exact.Solver, error) {
	var tables [][]int
	for _, t := range grid.Tables {
		haplotypes := make([]int, len(grid.Sizes))
		for i, p := range t.Populations {
			haplotypes[p] = t.Sizes[i]
		}
		tables = append(tables, haplotypes)
	}
	return exact.NewSolver(tables, grid.Folded)
}

// Expected sets bins to the SNPs that the cells' branch lengths give, after the flaws that are linear.
func (s *Study) Expected(bins []float64, grid *spectrum.Grid, lengths []float64, c *analysis.Scenario) {
	scale := grid.Exposure
	if s.Analysis.Genome.Mutation.Map == "" {
		scale *= c.MutationRate
	}
	floats.Scale(scale, grid.GatherTo(bins, lengths, c.AncestralError))
}

// ExpectedSpectrum returns the SNPs in each bin of the study's spectrum, and the [exact.Solver.Bounded] bound on their error.
func (s *Study) ExpectedSpectrum(model int, values []float64) (bins []float64, bound float64, err error) {
	const tolerance = 1e-5
	c, err := s.Analysis.Scenario(model, values)
	if err != nil {
		return nil, 0, err
	}
	m, err := s.Exact(&c)
	if err != nil {
		return nil, 0, s.Analysis.Errorf("samples", "%v", err)
	}
	solver, err := NewSolver(s.Spectrum)
	if err != nil {
		return nil, 0, s.Analysis.Errorf("samples", "%v", err)
	}
	lengths, bins := make([]float64, solver.Cells()), make([]float64, s.Spectrum.Bins)
	if bound, err = solver.Bounded(lengths, m, tolerance); err != nil {
		return nil, 0, s.Analysis.Errorf("demography", "%v", err)
	}
	s.Expected(bins, s.Spectrum, lengths, &c)
	return bins, bound, nil
}
