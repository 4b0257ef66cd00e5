// Package numeric describes weighted samples: their moments, quantiles and density, and resampling.
// The packages below it hold random streams, linear algebra and the optimiser.
package numeric

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// A Sample is a posterior: weighted draws of the free parameters, then of the derived ones.
type Sample struct {
	Names   []string
	Log     []bool      // the column's own scale is the logarithm
	Draws   [][]float64 // a row for each draw, in natural units
	Weights []float64   // not negative; they add up to 1
	// MarginsOnly says that each column is a posterior but a row is not a joint draw, as for forests.
	MarginsOnly bool
}

// Margin returns the distribution of one column.
func (s *Sample) Margin(column int) Margin {
	values := make([]float64, len(s.Draws))
	for i, draw := range s.Draws {
		values[i] = draw[column]
	}
	return NewMargin(values, s.Weights, s.Log[column])
}

// Summaries describes each column.
func (s *Sample) Summaries() []Summary {
	out := make([]Summary, len(s.Names))
	for j := range out {
		out[j] = s.Margin(j).Summary()
	}
	return out
}

// Normalise scales weights to add up to 1.
func Normalise(weights []float64) { floats.Scale(1/linear.LongSum(weights), weights) }

// Softmax turns the logarithms of weights, in place, into weights that add up to 1.
func Softmax(logs []float64) []float64 {
	top := floats.Max(logs)
	for i, x := range logs {
		logs[i] = math.Exp(x - top)
	}
	Normalise(logs)
	return logs
}

// EffectiveSize returns (Σw)²/Σw², the number of equal draws that weights are worth (Kish 1965).
func EffectiveSize(weights []float64) float64 {
	var sum, squares float64
	for _, w := range weights {
		sum += w
		squares += w * w
	}
	return sum * sum / squares
}

// Resample returns n indices in order, each about as often as its weight asks (systematic resampling).
func Resample(weights []float64, n int) []int {
	total, picks := linear.Sum(weights), make([]int, 0, n)
	var reached float64
	for i, w := range weights {
		reached += w
		for len(picks) < n && (float64(len(picks))+0.5)*total < reached*float64(n) {
			picks = append(picks, i)
		}
	}
	return picks
}
