package surface

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/numeric/matrix"
)

// Residuals writes the residuals at a place, whose natural values are also given.
type Residuals func(residuals, at, values []float64)

// Minimise returns the local minimum of the sum of n squared residuals that Levenberg and
// Marquardt's method reaches from an allowed place, and that sum. It keeps to the prior's bounds
// and constraints.
func (s *Space) Minimise(start []float64, n int, f Residuals) (at []float64, least float64) {
	const maxSteps, enough = 60, 1e-3
	d := s.Dims()
	m := minimiser{Space: s, f: f, values: make([]float64, d), jacobian: make([]float64, d*n)}
	for _, p := range s.Prior.Free {
		// A bound itself may be a size or a time of 0, which no model allows.
		m.low, m.high = append(m.low, p.Quantile(1e-6)), append(m.high, p.Quantile(1-1e-6))
	}
	m.low, m.high = s.Coordinates(m.low), s.Coordinates(m.high)
	at, trial := slices.Clone(start), make([]float64, d)
	residuals, tried := make([]float64, n), make([]float64, n)
	least = m.evaluate(residuals, at)
	for step, damping := 0, 1e-4; step < maxSteps && d > 0; step++ {
		gradient, curvature := m.linearise(residuals, at)
		sum := math.Inf(1)
		for ; damping < 1e6; damping *= 6 {
			if m.propose(trial, at, gradient, curvature, damping) {
				if sum = m.evaluate(tried, trial); sum < least && s.Prior.Allows(m.values) {
					break
				}
			}
			sum = math.Inf(1)
		}
		if !(sum < least) {
			break
		}
		gain := least - sum
		at, trial, residuals, tried, least, damping = trial, at, tried, residuals, sum, max(damping/10, 1e-10)
		if gain < enough {
			break
		}
	}
	return at, least
}

type minimiser struct {
	*Space
	f         Residuals
	low, high []float64 // the bounds, as coordinates
	values    []float64 // at the place last evaluated
	jacobian  []float64 // parameters by residuals
}

func (m *minimiser) evaluate(residuals, at []float64) float64 {
	m.Values(m.values, at)
	m.f(residuals, at, m.values)
	return matrix.SquaredNorm(residuals)
}

// linearise returns Jᵀr and JᵀJ. A parameter that presses on its bound is left out of both.
func (m *minimiser) linearise(residuals, at []float64) (gradient []float64, curvature *mat.SymDense) {
	d, n := len(at), len(residuals)
	gradient, curvature = make([]float64, d), mat.NewSymDense(d, nil)
	for i, x := range at {
		h := 1e-6 * min(1+math.Abs(x), m.high[i]-m.low[i])
		if x+h > m.high[i] {
			h = -h
		}
		row := m.jacobian[i*n:][:n]
		at[i] = x + h
		m.evaluate(row, at)
		at[i] = x
		floats.Scale(1/h, floats.SubTo(row, row, residuals))
		if gradient[i] = floats.Dot(row, residuals); x <= m.low[i] && gradient[i] > 0 || x >= m.high[i] && gradient[i] < 0 {
			gradient[i] = 0
			clear(row)
		}
		for j := range i + 1 {
			curvature.SetSym(i, j, floats.Dot(row, m.jacobian[j*n:][:n]))
		}
	}
	return gradient, curvature
}

// propose writes the damped step's end, cut to the bounds, and reports whether there is one.
func (m *minimiser) propose(trial, at, gradient []float64, curvature *mat.SymDense, damping float64) bool {
	d := len(at)
	damped := mat.NewSymDense(d, nil)
	damped.CopySym(curvature)
	for i := range d {
		damped.SetSym(i, i, (1+damping)*curvature.At(i, i)+1e-12)
	}
	var chol mat.Cholesky
	if !chol.Factorize(damped) {
		return false
	}
	_ = chol.SolveVecTo(mat.NewVecDense(d, trial), mat.NewVecDense(d, gradient)) // It only reports the condition number.
	for i, x := range at {
		trial[i] = min(max(x-trial[i], m.low[i]), m.high[i])
	}
	return true
}
