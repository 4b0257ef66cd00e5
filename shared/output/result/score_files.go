package result

import (
	"math"
	"slices"
	"strconv"

	"github.com/demeflow/demeflow/shared/numeric"
)

// ScoresTSV returns validation.tsv: a line for each design and parameter, each step of a sweep, and each model.
func (v *Validation) ScoresTSV() []byte {
	text := []byte("design\tparameter\ttruth\tpods\trpe\trpe_mode\tcoverage95\thdi_coverage95\twidth95\twidth_over_prior\tmean_error\tbias\tpower\n")
	none := math.NaN()
	for _, d := range v.Designs {
		line := func(name string, truth float64, s Score) {
			text = appendLine(text, d.Label, name, truth, float64(s.Pods), s.RPE, s.RPEMode, s.Coverage, s.HDICover, s.Width, s.Narrowing,
				s.MeanError, s.Bias, none)
		}
		for _, entry := range d.Parameters {
			line(entry.Name, none, entry.Value)
			for _, step := range entry.Value.Sweep {
				line(entry.Name, step.Truth, step.Score)
			}
		}
		for _, entry := range d.Power {
			text = appendLine(text, d.Label, "model "+entry.Name, append(slices.Repeat([]float64{none}, 10), entry.Value)...)
		}
	}
	return text
}

// PodsTSV returns pods.tsv: a line for each design, parameter and test data set.
func (v *Validation) PodsTSV() []byte {
	text := []byte("design\tparameter\tpod\ttruth\tmean\tmedian\tmode\tq025\tq975\thdi_low\thdi_high\trank\n")
	for _, d := range v.Designs {
		for _, entry := range d.Parameters {
			for _, t := range entry.Value.Trials {
				text = appendLine(text, d.Label, entry.Name, float64(t.Pod), t.Truth, t.Mean, t.Median, t.Mode, t.Q025, t.Q975, t.HDI95[0],
					t.HDI95[1], t.Rank)
			}
		}
	}
	return text
}

func appendLine(text []byte, design, name string, numbers ...float64) []byte {
	if design == "" {
		design = "NA"
	}
	text = append(text, Cell(design)+"\t"+Cell(name)...)
	for _, x := range numbers {
		if text = append(text, '\t'); numeric.Defined(x) {
			text = strconv.AppendFloat(text, x, 'g', 8, 64)
		} else {
			text = append(text, "NA"...)
		}
	}
	return append(text, '\n')
}
