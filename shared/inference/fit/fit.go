// Package fit tests whether a reference table's model can produce the observed statistics.
//
// The statistics of a model with few parameters lie near a thin surface. A vector's score is its
// squared Mahalanobis distance from the nearest rows of the table, by their own covariance, which is
// wide along that surface and narrow across it. The p-value is the score's rank among the scores of
// rows of the table, each left out in turn. Data from the prior is exchangeable with those rows, so
// its p-value is uniform whatever the statistics' distribution.
package fit

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// MostRows is how many rows of a table a test has use for.
const MostRows = 20_000

// A Test is ready to judge any number of vectors.
type Test struct {
	features   *features
	rows       linear.Points
	neighbours int
	null       []float64 // the scores of the first rows, sorted
	threads    int
}

// New prepares a test on vectors simulated from the prior. There must be at least two.
func New(rows [][]float64, threads int) *Test {
	t := &Test{features: newFeatures(rows), threads: threads}
	t.rows = t.features.points(rows)
	t.neighbours = max(1, min(max(200, 4*t.rows.Dims), len(rows)/2))
	own := make([]int, min(len(rows), max(199, min(999, len(rows)/20))))
	for i := range own {
		own[i] = i
	}
	t.null = t.scores(rows[:len(own)], own)
	slices.Sort(t.null)
	return t
}

// String describes the test for a paper's methods.
func (t *Test) String() string {
	return fmt.Sprintf("The fit's p-value is the rank of the data's Mahalanobis distance from its %d nearest simulations, "+
		"among the same distances of %d simulated data sets.", t.neighbours, len(t.null))
}

// PValues returns, for each vector, the chance that data from the prior lies as far from its neighbours.
func (t *Test) PValues(observed ...[]float64) []float64 {
	ps := t.scores(observed, nil)
	for i, score := range ps {
		smaller, _ := slices.BinarySearch(t.null, score)
		ps[i] = float64(len(t.null)-smaller+1) / float64(len(t.null)+1)
	}
	return ps
}

// Residuals returns how many standard deviations each statistic lies from the value that the
// others predict for it. That of a statistic which the test does not use is 0.
func (t *Test) Residuals(observed []float64) []float64 {
	residuals := make([]float64, len(observed))
	t.compare([][]float64{observed}, nil, func(_ int, offset []float64, solver *linear.Solver) {
		for j, pull := range solver.Solve(offset) {
			if precision := solver.Precision(j); pull != 0 && precision > 0 {
				residuals[t.features.columns[j]] = pull / math.Sqrt(precision)
			}
		}
	})
	return residuals
}

func (t *Test) scores(vectors [][]float64, own []int) []float64 {
	scores := make([]float64, len(vectors))
	t.compare(vectors, own, func(i int, offset []float64, solver *linear.Solver) { scores[i] = solver.Mahalanobis(offset) })
	return scores
}

// compare gives visit each vector's offset from the mean of its neighbours, and their covariance.
// Vector i leaves out the row own[i], when own is not nil.
func (t *Test) compare(vectors [][]float64, own []int, visit func(i int, offset []float64, solver *linear.Solver)) {
	if t.rows.Dims == 0 {
		return
	}
	points := t.features.points(vectors)
	crowding := float64(t.rows.Dims) / float64(t.neighbours)
	abc.Nearest(t.rows, points, own, t.neighbours, t.threads, func(i int, near []abc.Neighbour) {
		moments := linear.NewMoments(nil, t.rows.Pick(abc.Indices(near)))
		// The ridge steadies a covariance learnt from few rows, and keeps collinear statistics invertible.
		ridge := make([]float64, t.rows.Dims)
		for j := range ridge {
			ridge[j] = 0.01*crowding*crowding*moments.Covariance.At(j, j) + 1e-6
		}
		visit(i, floats.SubTo(make([]float64, len(ridge)), points.Row(i), moments.Mean), linear.NewSolver(moments.Covariance, ridge))
	})
}
