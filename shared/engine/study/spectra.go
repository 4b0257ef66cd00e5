package study

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/engine/coalescent"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// UseSpectrum lets the study take orders for spectra. Call it before any other use.
func (s *Study) UseSpectrum(d *spectrum.Design) error {
	if err := d.Validate(len(s.Layout.Panel.Populations)); err != nil {
		return err
	}
	s.Spectrum = spectrum.NewGrid(d)
	return nil
}

// The work on a study's spectrum.
var (
	// Spectra counts the SNPs of simulated loci in each bin.
	Spectra = &Work{Name: "spectra", Shape: spectrumShape, NewSummariser: newSpectrumCounter}
	// Branches simulates Sampled genealogies, without genotypes. Its terms are the SNPs that each
	// bin expects for one unit of exposure, summed over the genealogies.
	Branches = &Work{Name: "branches", Shape: branchesShape, NewHandler: newBranchesHandler}
)

func spectrumShape(s *Study, o Order) (Shape, error) {
	if s.Spectrum == nil {
		return Shape{}, errors.New("the order is for a spectrum that the run does not have")
	}
	return s.genotypeShape(o, s.Spectrum.Bins)
}

func newSpectrumCounter(s *Study) Summariser {
	counter := s.Spectrum.NewCounter(s.Layout.Panel)
	return func(b *genotype.Block) sumstat.Sums {
		cells := make([]float64, len(s.Spectrum.Bin))
		counter.Count(cells, &b.All)
		return sumstat.Sums{Loci: b.Loci(), Terms: s.Spectrum.Gather(cells, 0)}
	}
}

func branchesShape(s *Study, o Order) (Shape, error) {
	shape, err := spectrumShape(s, o)
	if err == nil {
		shape.Blocks = (shape.Loci + s.blockGenealogies() - 1) / s.blockGenealogies()
	}
	return shape, err
}

// blockBranches makes a block as large as a short job, since each block's spectrum may cross the broker.
const blockBranches = 2_000_000

func (s *Study) blockGenealogies() int {
	branches := 0
	for _, size := range s.Spectrum.Sizes {
		branches += size * len(s.Spectrum.Tables)
	}
	return 1 + blockBranches/branches
}

func newBranchesHandler(s *Study) Handler {
	simulator := s.NewSimulator()
	simulator.haplotypes = s.Spectrum.Sizes
	lengths, tallies := newTallies(s.Spectrum)
	return func(_ context.Context, o Order, index int, values []float64, block int) (sumstat.Sums, error) {
		if err := simulator.Prepare(o, index, values); err != nil {
			return sumstat.Sums{}, err
		}
		clear(lengths)
		c := &simulator.scenario
		simulator.rng = s.stream(o, index, forLoci, block)
		genealogies := min(s.blockGenealogies(), s.Loci(o)-block*s.blockGenealogies())
		for range genealogies {
			size, migration := simulator.factor(c.SizeCV), simulator.factor(c.MigrationCV)
			if err := simulator.workspace.Branches(tallies, simulator.history, size, migration, &simulator.rng); err != nil {
				return sumstat.Sums{}, simulator.failure("demography", err)
			}
		}
		for cell, length := range lengths {
			lengths[cell] = max(0, length)
		}
		bins := s.Spectrum.Gather(lengths, c.AncestralError)
		if s.Analysis.Genome.Mutation.Map == "" {
			floats.Scale(c.MutationRate, bins)
		}
		return sumstat.Sums{Loci: genealogies, Terms: bins}, nil
	}
}

// newTallies returns the branch lengths of a spectrum's cells, and the tally of each of its tables.
func newTallies(grid *spectrum.Grid) (lengths []float64, tallies []coalescent.Tally) {
	lengths = make([]float64, len(grid.Bin))
	for _, table := range grid.Tables {
		t := coalescent.Tally{Lengths: lengths[table.First:table.End]}
		for p, size := range grid.Sizes {
			step := 0
			if i := slices.Index(table.Populations, p); i >= 0 {
				step = table.Strides[i]
			}
			t.Steps = append(t.Steps, slices.Repeat([]int32{int32(step)}, size)...)
		}
		tallies = append(tallies, t)
	}
	return lengths, tallies
}
