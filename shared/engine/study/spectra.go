package study

import (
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

// Takes returns an error for an order that the study cannot take.
func (s *Study) Takes(o Order) error {
	if (o.Spectrum || o.Purpose == Genealogies) && (s.Spectrum == nil || !o.Spectrum || o.Products) {
		return errors.New("the order is for a spectrum that the run does not have")
	}
	return nil
}

// Terms returns the length of the sums of an order's draws.
func (s *Study) Terms(o Order) int {
	if o.Spectrum {
		return s.Spectrum.Bins
	}
	return s.Statistics.Terms()
}

// A Summariser sums blocks of genotypes as their orders ask. It is one goroutine's memory.
type Summariser struct {
	study      *Study
	statistics *sumstat.Summariser
	counter    *spectrum.Counter
}

// NewSummariser returns a summariser for the study's orders.
func (s *Study) NewSummariser() *Summariser {
	z := &Summariser{study: s, statistics: s.Statistics.NewSummariser()}
	if s.Spectrum != nil {
		z.counter = s.Spectrum.NewCounter(s.Layout.Panel)
	}
	return z
}

// Block returns the sums of one block of an order.
func (z *Summariser) Block(o Order, b *genotype.Block) sumstat.Sums {
	if !o.Spectrum {
		return z.statistics.Block(b, o.Products)
	}
	cells := make([]float64, len(z.study.Spectrum.Bin))
	z.counter.Count(cells, &b.All)
	return sumstat.Sums{Loci: b.Loci(), Terms: z.study.Spectrum.Gather(cells, 0)}
}

// Branches simulates a block of the prepared draw of [Genealogies]. Its terms are the SNPs that each
// bin of the spectrum expects for one unit of exposure, summed over the genealogies.
func (s *Simulator) Branches(block int) (sumstat.Sums, error) {
	grid, c := s.study.Spectrum, &s.scenario
	if s.lengths == nil {
		s.layTallies()
	}
	clear(s.lengths)
	s.rng = s.study.stream(s.order, s.index, forLoci, block)
	first, end := s.study.Span(s.order, block)
	for range end - first {
		if err := s.workspace.Branches(s.tallies, s.history, s.factor(c.SizeCV), s.factor(c.MigrationCV), &s.rng); err != nil {
			return sumstat.Sums{}, s.failure("demography", err)
		}
	}
	for cell, length := range s.lengths {
		s.lengths[cell] = max(0, length)
	}
	bins := grid.Gather(s.lengths, c.AncestralError)
	if s.study.Analysis.Genome.Mutation.Map == "" {
		floats.Scale(c.MutationRate, bins)
	}
	return sumstat.Sums{Loci: end - first, Terms: bins}, nil
}

func (s *Simulator) layTallies() {
	grid := s.study.Spectrum
	s.lengths = make([]float64, len(grid.Bin))
	for _, table := range grid.Tables {
		t := coalescent.Tally{Lengths: s.lengths[table.First:table.End]}
		for p, size := range grid.Sizes {
			step := 0
			if i := slices.Index(table.Populations, p); i >= 0 {
				step = table.Strides[i]
			}
			t.Steps = append(t.Steps, slices.Repeat([]int32{int32(step)}, size)...)
		}
		s.tallies = append(s.tallies, t)
	}
}
