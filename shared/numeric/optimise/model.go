package optimise

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// A model is a [Penalised] cost with linear residuals and constraints. It is cheap, so its penalty can be exact.
type model struct {
	*Penalised
	from     Point
	origin   []float64 // of the damping
	damping  float64
	squares  float64
	gradient []float64   // of half the squares, at from
	slacks   []float64   // at from
	normals  [][]float64 // their slopes, by constraint
	step     []float64
}

const (
	// barrier weighs the logarithm of each slack. It moves a cost by about as much.
	barrier     = 1e-3
	newtonSteps = 40
	// towardsBound is the most of the way to a bound or a constraint that one of Newton's steps goes.
	towardsBound = 0.95
)

func newModel(p *Penalised, from Point, origin []float64, damping float64) *model {
	d := len(from.At)
	m := &model{Penalised: p, from: from, origin: origin, damping: damping, squares: linear.SquaredNorm(from.Residuals)}
	m.gradient, m.step = make([]float64, d), make([]float64, d)
	for j, slopes := range from.Tangent.Slopes {
		m.gradient[j] = floats.Dot(slopes, from.Residuals)
	}
	if p.Slacks == nil {
		return m
	}
	m.slacks = p.Slacks(nil, from.At)
	for i := range m.slacks {
		m.normals = append(m.normals, make([]float64, d))
		m.slacks[i] += 1e-12 // Keeps the logarithm finite on the constraint itself.
	}
	moved, room := slices.Clone(from.At), []float64(nil)
	for j, x := range from.At {
		h := math.Copysign(probe, p.Low[j]+p.High[j]-2*x)
		moved[j] = x + h
		room = p.Slacks(room[:0], moved)
		moved[j] = x
		for i, s := range room {
			m.normals[i][j] = (s - m.slacks[i]) / h
		}
	}
	return m
}

// cost returns the model's cost, and what the damping and the constraints add to it.
func (m *model) cost(at []float64) (own, added float64) {
	d := len(at)
	floats.SubTo(m.step, at, m.from.At)
	own = m.squares + m.penalty(at)
	for j, s := range m.step {
		own += s * (2*m.gradient[j] + floats.Dot(m.from.Tangent.gram[j*d:][:d], m.step))
		added += m.damping * (at[j] - m.origin[j]) * (at[j] - m.origin[j])
	}
	for i, normal := range m.normals {
		added -= 2 * barrier * math.Log(m.slacks[i]+floats.Dot(normal, m.step))
	}
	return own, added
}

func (p *Penalised) scoreAndSlope(j int, x float64) (score, slope float64) {
	h := 1e-3 * min(x-p.Low[j], p.High[j]-x, 1)
	score = p.Score(j, x)
	return score, max((p.Score(j, x+h)-score)/h, 1e-9)
}

// solve uses Newton's method, from inside the bounds.
func (m *model) solve() (at []float64, cost float64) {
	d := len(m.from.At)
	at = slices.Clone(m.from.At)
	room := make([]float64, d*(d+3))
	gradient, direction, trial, curvature := room[:d], room[d:2*d], room[2*d:3*d], room[3*d:]
	cost, added := m.cost(at)
	for range newtonSteps {
		m.derivatives(gradient, curvature, at)
		factorise(curvature, d)
		copy(direction, gradient)
		substitute(curvature, direction)
		promised := floats.Dot(direction, gradient)
		if !(promised > 1e-5) {
			break
		}
		length, found := m.reach(at, direction), false
		for halvings := 0; halvings < 20 && !found; halvings++ {
			floats.AddScaledTo(trial, at, -length, direction)
			own, more := m.cost(trial)
			found = own+more < cost+added
			if found {
				copy(at, trial)
				cost, added = own, more
			}
			length /= 2
		}
		if !found {
			break
		}
	}
	m.restore(at)
	return at, cost
}

// restore moves a step back across each constraint whose curvature has taken it outside.
// Otherwise only tiny steps could follow such a constraint.
func (m *model) restore(at []float64) {
	const rounds, overshoot = 4, 1.02
	if m.Slacks == nil {
		return
	}
	for range rounds {
		slacks := m.Slacks(nil, at)
		i := slices.IndexFunc(slacks, func(s float64) bool { return s < 0 })
		if i < 0 || linear.SquaredNorm(m.normals[i]) == 0 {
			break
		}
		length := -overshoot * slacks[i] / linear.SquaredNorm(m.normals[i])
		for j, x := range at {
			at[j] = min(max(x+length*m.normals[i][j], (x+m.Low[j])/2), (x+m.High[j])/2)
		}
	}
}

// derivatives writes those of half the cost.
func (m *model) derivatives(gradient, curvature, at []float64) {
	d := len(at)
	floats.SubTo(m.step, at, m.from.At)
	copy(curvature, m.from.Tangent.gram)
	for j, x := range at {
		score, slope := m.scoreAndSlope(j, x)
		off := score - m.centre(j)
		gradient[j] = m.gradient[j] + floats.Dot(curvature[j*d:][:d], m.step) + m.damping*(x-m.origin[j]) + m.Pull*off*slope
		// A normal score bends at the rate score·slope².
		curvature[j*d+j] += m.damping + m.Pull*slope*slope*(1+max(0, off*score))
	}
	for i, normal := range m.normals {
		slack := m.slacks[i] + floats.Dot(normal, m.step)
		floats.AddScaled(gradient, -barrier/slack, normal)
		for j, x := range normal {
			if x != 0 {
				floats.AddScaled(curvature[j*d:][:d], barrier*x/(slack*slack), normal)
			}
		}
	}
}

// reach returns how much of a step against direction stays well inside. It follows derivatives, which sets m.step.
func (m *model) reach(at, direction []float64) float64 {
	const nearest = 1e-9 // to a bound, where rounding begins to show in the scores
	length := 1.0
	for j, x := range at {
		room := x - m.Low[j]
		if direction[j] < 0 {
			room = m.High[j] - x
		}
		if room < nearest {
			direction[j] = 0
		}
		length = min(length, towardsBound*room/math.Abs(direction[j]))
	}
	for i, normal := range m.normals {
		if rate := floats.Dot(normal, direction); rate > 0 {
			length = min(length, towardsBound*(m.slacks[i]+floats.Dot(normal, m.step))/rate)
		}
	}
	return length
}

// factorise replaces the lower triangle by Cholesky's factor. Pivots that rounding has eaten are kept above 0,
// which gonum's would refuse; and at these sizes its calls cost more than the arithmetic.
func factorise(a []float64, d int) {
	for j := range d {
		row := a[j*d:][:j+1]
		for k := range j {
			row[k] = (row[k] - dot(row[:k], a[k*d:])) / a[k*d+k]
		}
		row[j] = math.Sqrt(max(row[j]-dot(row[:j], row), 1e-14*row[j]))
	}
}

// substitute solves L·Lᵀ·x = b in place.
func substitute(factor, b []float64) {
	d := len(b)
	for j := range d {
		b[j] = (b[j] - dot(b[:j], factor[j*d:])) / factor[j*d+j]
	}
	for j := d - 1; j >= 0; j-- {
		b[j] /= factor[j*d+j]
		for k, x := range factor[j*d:][:j] {
			b[k] -= x * b[j]
		}
	}
}

func dot(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}
