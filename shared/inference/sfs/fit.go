package sfs

import (
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/output/result"
)

// fit compares the residuals with those of bootstrap replicates around the expected spectrum, so
// the test allows for linkage. The replicates are not fitted again, which makes it conservative.
func (s *search) fit() *result.Fit {
	const replicates = 199
	rng := random.New(s.seed, streamKey, forFit)
	// Adding 1 keeps the many bins that expect next to nothing from deciding.
	distance := func(spectrum []float64) (sum float64) {
		for c, x := range spectrum {
			sum += (x - s.expected[c]) * (x - s.expected[c]) / (s.expected[c] + 1)
		}
		return sum
	}
	spectra, observed := linear.Product(s.data.resample(replicates, &rng), s.data.deviations), distance(s.data.counts)
	simulated, further := make([][]float64, replicates), 1.0
	for i := range replicates {
		// The expected spectrum has an error too, which one of its rows shows on a larger scale.
		const share = 0.23 // 1/√(finalRows−1)
		row := spectra.RawRowView(i)
		floats.AddScaled(row, 1-share, s.expected)
		floats.AddScaled(row, share, s.spectra.RawRowView(i%finalRows))
		if distance(row) >= observed {
			further++
		}
		_, simulated[i] = s.classes(row)
	}
	names, classes := s.classes(s.data.counts)
	checks := result.Checks(names, classes, simulated)
	return &result.Fit{
		PValue: further / (replicates + 1), Checks: checks, Misfits: result.Misfits(checks), Draws: replicates,
		Test: fmt.Sprintf("The spectrum's %d cells lie at a chi-squared of %.1f from their expected counts, which is ranked among those of %d bootstrap replicates.",
			len(s.expected), observed, replicates),
	}
}

// classes sums a spectrum by each population's count of alleles, in ranges that double.
func (s *search) classes(bins []float64) (names []string, sums []float64) {
	grid := s.study.Spectrum
	for p, population := range s.study.Layout.Panel.Populations {
		margin, last := grid.Margin(bins, p), grid.Sizes[p]
		if grid.Folded {
			for last = grid.Sizes[p] / 2; len(margin) > last+1; margin = margin[:len(margin)-1] {
				margin[grid.Sizes[p]+1-len(margin)] += margin[len(margin)-1]
			}
		}
		for low := 0; low <= last; {
			high := min(last, max(low, 2*low-2))
			name := fmt.Sprintf("snps_%dto%d_%s", low, high, population.Name)
			if low == high {
				name = fmt.Sprintf("snps_%d_%s", low, population.Name)
			}
			names, sums, low = append(names, name), append(sums, linear.Sum(margin[low:high+1])), high+1
		}
	}
	return names, sums
}
