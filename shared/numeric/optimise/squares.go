// Package optimise finds the least of a sum of squares within bounds.
package optimise

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/numeric/linear"
)

const (
	maxSteps   = 60
	enoughGain = 1e-3 // for a chi-squared, in which less is no evidence
	// The damping starts near Gauss and Newton's step. It rises after a failed trial, and falls after a step.
	firstDamping, leastDamping, mostDamping = 1e-4, 1e-10, 1e6
	dampingRise, dampingFall                = 6, 10
	difference                              = 1e-6  // of the finite differences, relative to the coordinate or its range
	ridge                                   = 1e-12 // lets a coordinate have no effect
)

// Squares is a sum of squared residuals over a box.
type Squares struct {
	Count     int                           // of the residuals
	Residuals func(residuals, at []float64) // writes them
	Low, High []float64
	Allows    func(at []float64) bool // any further constraint; may be nil
}

// Minimise returns the local minimum that Levenberg and Marquardt's method reaches from an allowed
// start, and the sum there.
func (s Squares) Minimise(start []float64) (at []float64, least float64) {
	at, trial := slices.Clone(start), make([]float64, len(start))
	residuals, tried := make([]float64, s.Count), make([]float64, s.Count)
	jacobian := make([]float64, len(at)*s.Count) // coordinates by residuals
	s.Residuals(residuals, at)
	least = linear.SquaredNorm(residuals)
	for step, damping := 0, firstDamping; step < maxSteps && len(at) > 0; step++ {
		gradient, curvature := s.linearise(jacobian, residuals, at)
		for ; damping < mostDamping; damping *= dampingRise {
			if s.propose(trial, at, gradient, curvature, damping) {
				s.Residuals(tried, trial)
				if linear.SquaredNorm(tried) < least && (s.Allows == nil || s.Allows(trial)) {
					break
				}
			}
		}
		if damping >= mostDamping {
			break
		}
		at, trial, residuals, tried = trial, at, tried, residuals
		before := least
		least, damping = linear.SquaredNorm(residuals), max(damping/dampingFall, leastDamping)
		if before-least < enoughGain {
			break
		}
	}
	return at, least
}

// linearise returns Jᵀr and JᵀJ. A coordinate that presses on its bound is left out of both.
func (s Squares) linearise(jacobian, residuals, at []float64) (gradient []float64, curvature *mat.SymDense) {
	d, n := len(at), len(residuals)
	gradient, curvature = make([]float64, d), mat.NewSymDense(d, nil)
	for i, x := range at {
		h := difference * min(1+math.Abs(x), s.High[i]-s.Low[i])
		if x+h > s.High[i] {
			h = -h
		}
		row := jacobian[i*n:][:n]
		at[i] = x + h
		s.Residuals(row, at)
		at[i] = x
		floats.Scale(1/h, floats.SubTo(row, row, residuals))
		gradient[i] = floats.Dot(row, residuals)
		if x <= s.Low[i] && gradient[i] > 0 || x >= s.High[i] && gradient[i] < 0 {
			gradient[i] = 0
			clear(row)
		}
		for j := range i + 1 {
			curvature.SetSym(i, j, floats.Dot(row, jacobian[j*n:][:n]))
		}
	}
	return gradient, curvature
}

// propose writes the damped step's end, cut to the bounds, and reports whether there is one.
func (s Squares) propose(trial, at, gradient []float64, curvature *mat.SymDense, damping float64) bool {
	d := len(at)
	damped := mat.NewSymDense(d, nil)
	damped.CopySym(curvature)
	for i := range d {
		damped.SetSym(i, i, (1+damping)*curvature.At(i, i)+ridge)
	}
	var chol mat.Cholesky
	if !chol.Factorize(damped) {
		return false
	}
	_ = chol.SolveVecTo(mat.NewVecDense(d, trial), mat.NewVecDense(d, gradient)) // It only reports the condition number.
	for i, x := range at {
		trial[i] = min(max(x-trial[i], s.Low[i]), s.High[i])
	}
	return true
}
