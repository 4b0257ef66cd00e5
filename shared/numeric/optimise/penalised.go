// Package optimise finds the least of a sum of squares within bounds.
package optimise

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// Penalised is the cost |r(x)|² + Pull·Σ (Score_j(x_j) − Centre_j)², for residuals that are costly, and cheaper
// several at a time. Coordinates should be scaled so that a step of 1 is a long one, as logarithms are.
type Penalised struct {
	Count int // of the residuals
	// Residuals writes those of each point. A point that fails has NaN.
	Residuals func(residuals, points [][]float64)
	// Probes, if not nil, stands for Residuals around a point that has been accepted, where giving up is not an option.
	Probes    func(residuals, points [][]float64)
	Low, High []float64
	// Score rises from −∞ at a coordinate's Low to +∞ at its High, so the penalty also keeps the bounds.
	Score  func(j int, x float64) float64
	Pull   float64
	Centre []float64 // nil for zeros
	// Slacks appends how far a point is within each further constraint. It may be nil.
	Slacks func(dst, at []float64) []float64
	// Noise, if not nil, is added to the residuals.
	Noise []float64
}

// A Point is a place and what is known there.
type Point struct {
	At, Residuals []float64
	Cost          float64
	// Tangent was taken at this point, or at the one before it.
	Tangent *Tangent
}

// A Tangent is the residuals' derivatives.
type Tangent struct {
	Slopes  [][]float64 // by coordinate, then residual
	Partial bool        // a probe failed, so some coordinate has no slope
	gram    []float64   // their products with each other
}

// Limits say when to stop.
type Limits struct {
	Gain  float64 // a step that gains less, and promises no more, is the last
	Steps int
	// Ceiling, if above 0, abandons a search that at its present pace will stay above this cost.
	Ceiling float64
	Spent   func() bool // if not nil, it can end the search after any step
}

const (
	// abreast is how many dampings are tried at once, each so many times the last.
	abreast, dampingStep = 4, 8
	longestStep          = 2.0
	// corrections is how often a step is bent back towards a curved valley, without a new tangent.
	corrections = 2
	probe       = 1e-5 // of the finite differences
)

func (p *Penalised) centre(j int) float64 {
	if p.Centre == nil {
		return 0
	}
	return p.Centre[j]
}

func (p *Penalised) penalty(at []float64) (sum float64) {
	for j, x := range at {
		if !(x > p.Low[j] && x < p.High[j]) {
			return math.Inf(1)
		}
		u := p.Score(j, x) - p.centre(j)
		sum += u * u
	}
	return p.Pull * sum
}

// Evaluate returns the points at some places. One that fails, or breaks a constraint, has an infinite cost.
func (p *Penalised) Evaluate(places ...[]float64) []Point {
	points, residuals := make([]Point, len(places)), p.rows(len(places))
	p.Residuals(residuals, places)
	for i, at := range places {
		points[i] = p.Point(at, residuals[i])
	}
	return points
}

// Point completes a place whose residuals are known. It adds the noise to them.
func (p *Penalised) Point(at, residuals []float64) Point {
	if p.Noise != nil {
		floats.Add(residuals, p.Noise)
	}
	cost := linear.SquaredNorm(residuals) + p.penalty(at)
	if math.IsNaN(cost) || p.Slacks != nil && slices.ContainsFunc(p.Slacks(nil, at), func(s float64) bool { return !(s >= 0) }) {
		cost = math.Inf(1)
	}
	return Point{At: at, Residuals: residuals, Cost: cost}
}

func (p *Penalised) rows(n int) [][]float64 {
	return slices.Collect(slices.Chunk(make([]float64, n*p.Count), p.Count))
}

// Differentiate returns the tangent at a place.
func (p *Penalised) Differentiate(at []float64) *Tangent {
	d := len(at)
	places, steps := [][]float64{at}, make([]float64, d)
	for j, x := range at {
		moved := slices.Clone(at)
		steps[j] = math.Copysign(probe*min(1, p.High[j]-p.Low[j]), p.Low[j]+p.High[j]-2*x)
		moved[j] = x + steps[j]
		if p.Slacks != nil && slices.ContainsFunc(p.Slacks(nil, moved), func(s float64) bool { return !(s > 0) }) {
			steps[j] = -steps[j]
			moved[j] = x + steps[j]
		}
		places = append(places, moved)
	}
	rows := p.rows(d + 1)
	if p.Probes != nil {
		p.Probes(rows, places)
	} else {
		p.Residuals(rows, places)
	}
	partial := false
	for j, row := range rows[1:] {
		floats.Sub(row, rows[0])
		floats.Scale(1/steps[j], row)
		if floats.HasNaN(row) {
			clear(row)
			partial = true
		}
	}
	t := NewTangent(rows[1:])
	t.Partial = partial
	return t
}

// NewTangent takes the slopes of the residuals along each coordinate.
func NewTangent(slopes [][]float64) *Tangent {
	d := len(slopes)
	t := &Tangent{Slopes: slopes, gram: make([]float64, d*d)}
	for j, row := range slopes {
		for k := range j + 1 {
			t.gram[j*d+k] = floats.Dot(row, slopes[k])
			t.gram[k*d+j] = t.gram[j*d+k]
		}
	}
	return t
}

// Minimise goes down from a point by Levenberg and Marquardt's method. The point's tangent, if it has one, serves the first step.
func (p *Penalised) Minimise(best Point, limits Limits) Point {
	damping, tangent := 0.01, best.Tangent
	for step := 0; step < limits.Steps && len(best.At) > 0 && !math.IsInf(best.Cost, 1); step++ {
		inherited := step == 0 && tangent != nil
		if !inherited {
			tangent = p.Differentiate(best.At)
		}
		best.Tangent = tangent
		_, promised := p.Step(best, 1e-6)
		promised = best.Cost - promised
		if promised < limits.Gain && !inherited {
			break
		}
		next, used := p.search(best, damping, limits.Gain, inherited)
		gain := best.Cost - next.Cost
		if gain > 0 {
			best, damping = next, max(used/dampingStep, 1e-6)
			best.Tangent = tangent
		}
		if inherited {
			continue
		}
		// Twenty more steps like this one, or all that the tangent promises, would not reach the ceiling.
		hopeless := limits.Ceiling > 0 && step > 1 && best.Cost-min(20*gain, 3*promised) > limits.Ceiling
		if gain < limits.Gain/4 || hopeless || limits.Spent != nil && limits.Spent() {
			break
		}
	}
	return best
}

// search tries dampings from the given one upwards, and returns the best point with its damping.
func (p *Penalised) search(from Point, damping, enough float64, once bool) (best Point, used float64) {
	best, used = from, damping
	for ; damping < 1e10; damping *= dampingStep {
		var places [][]float64
		var dampings, promised []float64
		for len(places) < abreast && damping < 1e13 {
			at, cost := p.Step(from, damping)
			if floats.Distance(at, from.At, math.Inf(1)) <= longestStep {
				places, dampings, promised = append(places, at), append(dampings, damping), append(promised, cost)
			}
			damping *= dampingStep
		}
		if len(places) == 0 {
			break
		}
		for round := 0; ; round++ {
			trials, improved := p.Evaluate(places...), false
			for i, trial := range trials {
				if trial.Cost < best.Cost {
					improved = improved || best.Cost-trial.Cost > enough/4
					best, used = trial, dampings[i]
				}
			}
			if round == corrections || round > 0 && !improved || best.Cost-promised[0] < max(enough, 0.3*(from.Cost-promised[0])) {
				break
			}
			for i, trial := range trials {
				trial.Tangent = from.Tangent
				if !math.IsInf(trial.Cost, 1) {
					places[i] = p.correct(trial, from.At, dampings[i])
				}
			}
		}
		if best.Cost < from.Cost || once || from.Cost-promised[len(promised)-1] < enough/4 {
			break
		}
		damping /= dampingStep
	}
	return best, used
}

// Step returns the damped minimum of the cost with the residuals taken as linear, and that cost.
func (p *Penalised) Step(from Point, damping float64) (at []float64, cost float64) {
	return newModel(p, from, from.At, damping).solve()
}

// correct repeats a step from origin with the residuals that were found at its end.
func (p *Penalised) correct(end Point, origin []float64, damping float64) []float64 {
	at, _ := newModel(p, end, origin, damping).solve()
	if floats.Distance(at, origin, math.Inf(1)) > longestStep {
		return end.At
	}
	return at
}

// Laplace takes the residuals to be linear in the scores around a point. It returns the least cost then, and half the
// log-determinant of the cost's curvature over the penalty's: how far the residuals narrow the prior. The log of the
// integral of exp(−|r|²/2) over the prior is about −least/2 − volume.
func (p *Penalised) Laplace(point Point) (least, volume float64) {
	if point.Tangent.Partial { // A missing slope would pass for a parameter that costs no evidence.
		return point.Cost, math.NaN()
	}
	d := len(point.At)
	curvature, gradient := slices.Clone(point.Tangent.gram), make([]float64, d)
	for j, x := range point.At {
		score, slope := p.scoreAndSlope(j, x)
		gradient[j] = floats.Dot(point.Tangent.Slopes[j], point.Residuals) + p.Pull*(score-p.centre(j))*slope
		curvature[j*d+j] += p.Pull * slope * slope
		volume -= math.Log(math.Sqrt(p.Pull) * slope)
	}
	factorise(curvature, d)
	for j := range d {
		volume += math.Log(curvature[j*d+j])
	}
	step := slices.Clone(gradient)
	substitute(curvature, step)
	return point.Cost - dot(step, gradient), volume
}
