// Package surface fits polynomials to simulations as functions of a model's parameters, and finds
// the parameters at which a fit comes nearest to a target.
package surface

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/optimise"
	"github.com/demeflow/demeflow/shared/output/result"
)

// A Space gives a model's parameters coordinates. Sizes, times and rates act through their
// products, so in logarithms most ridges are straight.
type Space struct {
	Prior *prior.Joint
	axes  []axis
}

type axis struct {
	log   bool    // the coordinate is log(x + shift); otherwise x
	shift float64 // keeps a bound of 0 at a finite distance
}

// NewSpace returns the coordinates of a prior.
func NewSpace(joint *prior.Joint) *Space {
	s := &Space{Prior: joint, axes: make([]axis, len(joint.Free))}
	for i, p := range joint.Free {
		if p.Low < 0 {
			continue
		}
		s.axes[i].log = true
		if near := p.Quantile(0.01); !p.Log && p.Low < near/100 {
			s.axes[i].shift = near
		}
	}
	return s
}

// Dims returns the number of parameters.
func (s *Space) Dims() int { return len(s.axes) }

// Coordinates returns the place of a vector of natural values.
func (s *Space) Coordinates(values []float64) []float64 {
	at := slices.Clone(values)
	for i, a := range s.axes {
		if a.log {
			at[i] = math.Log(values[i] + a.shift)
		}
	}
	return at
}

// Values writes the natural values at a place, and returns them.
func (s *Space) Values(dst, at []float64) []float64 {
	copy(dst, at)
	for i, a := range s.axes {
		if a.log {
			dst[i] = math.Exp(at[i]) - a.shift
		}
	}
	return dst
}

// LogPrior returns the prior's unnormalised log density in the coordinates.
func (s *Space) LogPrior(at, values []float64) float64 {
	density := s.Prior.LogDensity(values)
	for i, a := range s.axes {
		if a.log && !s.Prior.Free[i].Log {
			density += at[i]
		}
	}
	return density
}

// LogEdges is the log of a weight that favours the ends of each prior, much as Chebyshev's nodes
// do. A polynomial is at its worst at the edges of its data, and models change fastest there.
func (s *Space) LogEdges(values []float64) float64 {
	const margin, power = 0.003, 0.4
	spread := 1.0
	for i := range s.Prior.Free {
		u := s.Prior.Free[i].CDF(values[i])
		spread *= 4 * (u + margin) * (1 - u + margin)
	}
	return -power * math.Log(spread)
}

// Intervals summarises each parameter of weighted draws.
func (s *Space) Intervals(draws [][]float64, weights []float64) (intervals result.Named[result.Interval]) {
	column := make([]float64, len(draws))
	for j, parameter := range s.Prior.Free {
		for i, values := range draws {
			column[i] = values[j]
		}
		m := numeric.NewMargin(column, weights, parameter.Log)
		intervals.Add(parameter.Name, result.Interval{Median: m.Quantile(0.5), Q025: m.Quantile(0.025), Q975: m.Quantile(0.975)})
	}
	return intervals
}

// Minimise returns a local minimum, within the prior's bounds and constraints, of the sum of the n
// squared residuals that f writes for a place; and that sum.
func (s *Space) Minimise(start []float64, n int, f func(residuals, at []float64)) (at []float64, least float64) {
	const (
		inset = 1e-6 // A bound itself may be a size or a time of 0, which no model allows.
		// The search spans each prior in coordinates from 0 to width, and keeps within them by a pull too slight for a chi-squared to show.
		width, pull = 4, 1e-4
		gain, steps = 1e-2, 60 // In a chi-squared, less is no evidence.
	)
	d := s.Dims()
	low, unit, values, first := make([]float64, d), make([]float64, d), make([]float64, d), make([]float64, d)
	for i, p := range s.Prior.Free {
		low[i], unit[i] = p.Quantile(inset), p.Quantile(1-inset)
	}
	low, unit = s.Coordinates(low), s.Coordinates(unit)
	floats.Scale(1.0/width, floats.SubTo(unit, unit, low))
	for i := range first {
		first[i] = min(max((start[i]-low[i])/unit[i], inset), width-inset)
	}
	place := func(x []float64) []float64 {
		at := floats.MulTo(make([]float64, d), x, unit)
		return floats.AddTo(at, at, low)
	}
	cost := optimise.Penalised{
		Count: n, Low: make([]float64, d), High: linear.Repeat(width, d), Pull: pull,
		Score:  func(_ int, x float64) float64 { return math.Log(x / (width - x)) },
		Slacks: func(dst, x []float64) []float64 { return s.Prior.AppendSlacks(dst, s.Values(values, place(x))) },
		Residuals: func(residuals, points [][]float64) {
			for i, x := range points {
				f(residuals[i], place(x))
			}
		},
	}
	end := cost.Minimise(cost.Evaluate(first)[0], optimise.Limits{Gain: gain, Steps: steps})
	return place(end.At), linear.SquaredNorm(end.Residuals)
}
