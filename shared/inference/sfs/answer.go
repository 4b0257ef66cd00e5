package sfs

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/output/result"
)

// An answer is what a search ends with.
type answer struct {
	maximum []float64
	draws   [][]float64
	doubt   float64 // the emulator's variance over the data's
	settled bool

	expected   []float64 // SNPs in each bin at the maximum
	likelihood result.Likelihood
}

// conclude finds the maximum and the intervals on the last emulator.
func (s *search) conclude(b *bootstrap, moved float64) error {
	places, err := b.refit(draws, b.doubt, 1, &s.rng)
	if err != nil {
		return err
	}
	// Every model meets the same replicates, so that noise leaves the differences of their penalties alone.
	at, common := b.maximise(s.study.Spectrum.Relative), random.New(s.seed, streamKey, forPenalty)
	s.likelihood.Parameters = b.effectiveParameters(at, &common)
	s.maximum, s.draws, s.settled = s.natural([][]float64{at})[0], s.natural(places), moved < 1
	values, _ := linear.Eigen(b.doubt)
	s.doubt = values[0] / b.dispersion
	s.record("maximum and bootstrap", places)
	last := &s.rounds[len(s.rounds)-1]
	last.Draws, last.Loci = finalRows, finalRows*int64(s.plan.finalTrees())
	return nil
}

// evaluate takes the spectra simulated at the maximum.
func (s *search) evaluate() {
	counts, l := s.data.counts, &s.likelihood
	s.expected = make([]float64, len(counts))
	for i := range finalRows {
		floats.AddScaled(s.expected, 1.0/finalRows, s.spectra.RawRowView(i))
	}
	scale := s.data.snps / max(linear.Sum(s.expected), 1e-300)
	if s.study.Spectrum.Relative {
		floats.Scale(scale, s.expected)
		s.spectra.Scale(scale, s.spectra)
		scale = 1
	}
	// A bin that no genealogy reached gets about what one short branch would have given it.
	least, slopes := 0.1*s.data.snps/float64(finalRows*s.plan.finalTrees()), make([]float64, len(counts))
	for c, x := range counts {
		s.expected[c] = max(s.expected[c], least)
		l.Log += logPoisson(x, s.expected[c])
		l.Multinomial += logPoisson(x, scale*s.expected[c])
		l.Saturated += logPoisson(x, x)
		slopes[c] = x/s.expected[c] - 1
	}
	effects := make([]float64, finalRows)
	for i := range effects {
		effects[i] = floats.Dot(slopes, s.spectra.RawRowView(i))
	}
	l.Error, l.Criterion = stat.StdDev(effects, ones(finalRows))/math.Sqrt(finalRows), 2*(l.Parameters-l.Log)
}

func logPoisson(count, mean float64) float64 {
	if count == 0 {
		return -mean
	}
	factorial, _ := math.Lgamma(count + 1)
	return count*math.Log(mean) - mean - factorial
}
