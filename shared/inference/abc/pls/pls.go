// Package pls projects many statistics onto a few that predict the parameters: a Box-Cox
// transformation of each, then partial least squares (Wegmann, Leuenberger & Excoffier 2009).
package pls

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/parallel"
)

// A Component is one direction among the transformed statistics X.
type Component struct {
	Weights    []float64 // w: the leading left singular vector of what is left of XᵀY
	Projection []float64 // r: the scores are X·r
	Loadings   []float64 // p: X regressed on the scores
	Slopes     []float64 // c: the standardised parameters regressed on the scores
	SD         float64   // of the scores
}

// A Model is a fitted projection. It is safe for concurrent use.
type Model struct {
	BoxCox     []BoxCox
	Components []Component
	// Errors[a][j] is the root mean squared error of standardised parameter j with a components,
	// by cross-validation over ten consecutive blocks.
	Errors [][]float64

	transforms []func(float64) float64
	straight   linear.Points   // the transformed statistics that it learnt from
	heldOut    []linear.Points // for each number of components, the predictions of cross-validation
}

// Fit learns up to most components from statistics x and parameters y. There are fewer when the
// statistics have no more independent directions.
func Fit(x, y linear.Points, most, threads int) *Model {
	return fit(x, y, most, threads, goldenSection)
}

func fit(x, y linear.Points, most, threads int, find search) *Model {
	rows := x.Len()
	standard, columns := linear.NewPoints(rows, y.Dims), make([][]float64, y.Dims)
	for j := range columns {
		columns[j] = y.Column(j)
		mean, sd := numeric.MeanSD(columns[j])
		for i, v := range columns[j] {
			columns[j][i] = (v - mean) / max(sd, math.SmallestNonzeroFloat64)
			standard.Row(i)[j] = columns[j][i]
		}
	}
	solver := linear.NewSolver(linear.NewMoments(nil, standard).Covariance, nil)
	m := &Model{BoxCox: make([]BoxCox, x.Dims), transforms: make([]func(float64) float64, x.Dims)}
	straight := linear.NewPoints(rows, x.Dims)
	parallel.For(x.Dims, 1, threads, func(j int) {
		column := x.Column(j)
		m.BoxCox[j] = fitBoxCox(column, columns, solver, find)
		m.transforms[j] = m.BoxCox[j].compile()
		for i, s := range column {
			straight.Row(i)[j] = m.transforms[j](s)
		}
	})
	whole := linear.NewMoments(nil, straight, standard)
	m.Components = extract(whole, x.Dims, most)
	m.straight = straight
	m.crossValidate(standard)
	return m
}

// extract runs the kernel algorithm (Dayal & MacGregor 1997) on the moments of q statistics and
// then the parameters.
func extract(m linear.Moments, q, most int) []Component {
	p := len(m.Mean) - q
	left := mat.NewDense(q, p, nil)
	for j := range p {
		left.SetCol(j, m.Cross(q+j, 0, q))
	}
	var components []Component
	for range min(most, q) {
		var svd mat.SVD
		if !svd.Factorize(left, mat.SVDThinU) || svd.Values(nil)[0] < 1e-9 {
			break
		}
		var u mat.Dense
		svd.UTo(&u)
		weights := mat.Col(nil, 0, &u)
		c := Component{Weights: weights, Projection: slices.Clone(weights), Loadings: make([]float64, q), Slopes: make([]float64, p)}
		for _, earlier := range components {
			floats.AddScaled(c.Projection, -floats.Dot(earlier.Loadings, c.Weights), earlier.Projection)
		}
		r, loadings, slopes := mat.NewVecDense(q, c.Projection), mat.NewVecDense(q, c.Loadings), mat.NewVecDense(p, c.Slopes)
		loadings.MulVec(m.Block(0, q), r)
		variance := mat.Dot(r, loadings)
		if variance < 1e-10 {
			break
		}
		loadings.ScaleVec(1/variance, loadings)
		slopes.MulVec(left.T(), r)
		slopes.ScaleVec(1/variance, slopes)
		left.RankOne(left, -variance, loadings, slopes)
		c.SD = math.Sqrt(variance)
		components = append(components, c)
	}
	return components
}

// Project sets dst to the first len(dst) scores of the statistics x, which it overwrites.
func (m *Model) Project(dst, x []float64) {
	for j, transform := range m.transforms {
		x[j] = transform(x[j])
	}
	for a := range dst {
		dst[a] = floats.Dot(x, m.Components[a].Projection)
	}
}
