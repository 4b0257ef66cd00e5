package pls

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/numeric/linear"
)

func (m *Model) crossValidate(y linear.Points) {
	const folds = 10
	x, most := m.straight, len(m.Components)
	rows, q := x.Len(), x.Dims
	for range most + 1 {
		m.Errors, m.heldOut = append(m.Errors, make([]float64, y.Dims)), append(m.heldOut, linear.NewPoints(rows, y.Dims))
	}
	centred, predicted := make([]float64, q), make([]float64, y.Dims)
	for fold := range folds {
		first, end := fold*rows/folds, (fold+1)*rows/folds
		weights := linear.Repeat(1, rows)
		clear(weights[first:end])
		training := linear.NewMoments(weights, x, y)
		components := extract(training, q, most)
		for i := first; i < end; i++ {
			floats.SubTo(centred, x.Row(i), training.Mean[:q])
			copy(predicted, training.Mean[q:])
			for a, sums := range m.Errors {
				if a > 0 && a <= len(components) {
					floats.AddScaled(predicted, floats.Dot(centred, components[a-1].Projection), components[a-1].Slopes)
				}
				copy(m.heldOut[a].Row(i), predicted)
				for j, truth := range y.Row(i) {
					sums[j] += (truth - predicted[j]) * (truth - predicted[j])
				}
			}
		}
	}
	for _, sums := range m.Errors {
		for j := range sums {
			sums[j] = math.Sqrt(sums[j] / float64(rows))
		}
	}
}

// Enough returns the fewest components that bring every parameter's cross-validated error within
// 2% of its least.
func (m *Model) Enough() int {
	enough := min(1, len(m.Components))
	for j := range m.Errors[0] {
		least := math.Inf(1)
		for _, errors := range m.Errors {
			least = min(least, errors[j])
		}
		for a, errors := range m.Errors {
			if errors[j] <= 1.02*least {
				enough = max(enough, a)
				break
			}
		}
	}
	return enough
}

// HeldOutScores returns the first scores of the rows that the model learnt from, each moved as little as
// will make it predict what cross-validation did. Their own scores know their parameters better than those
// of new data do, so posteriors drawn from them are too narrow.
func (m *Model) HeldOutScores(components int) linear.Points {
	p := m.heldOut[0].Dims
	gram := mat.NewSymDense(p, nil)
	for _, c := range m.Components[:components] {
		gram.SymRankOne(gram, c.SD*c.SD, mat.NewVecDense(p, c.Slopes))
	}
	// The ridge leaves alone the combinations of parameters that the scores hardly predict.
	solver := linear.NewSolver(gram, linear.Repeat(1/float64(m.straight.Len()), p))
	scores, gap := linear.NewPoints(m.straight.Len(), components), make([]float64, p)
	for i := range scores.Len() {
		row := scores.Row(i)
		copy(gap, m.heldOut[components].Row(i))
		for a, c := range m.Components[:components] {
			row[a] = floats.Dot(m.straight.Row(i), c.Projection)
			floats.AddScaled(gap, -row[a], c.Slopes)
		}
		pull := solver.Solve(gap)
		for a, c := range m.Components[:components] {
			row[a] += c.SD * c.SD * floats.Dot(c.Slopes, pull)
		}
	}
	return scores
}
