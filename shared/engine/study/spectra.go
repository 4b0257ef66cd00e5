package study

import (
	"errors"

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

// Spectra counts the SNPs of simulated loci in each bin of the study's spectrum.
var Spectra = &Work{Name: "spectra", Shape: spectrumShape, NewSummariser: newSpectrumCounter}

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
