package estimate

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/abc/forest"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/parallel"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

// forestDraws is how many equal draws stand for a forest's weights.
const forestDraws = 2000

// A leafMargin is one forest's answer for one target.
type leafMargin struct {
	rows      []int32 // of the table, each about as often as its weight asks
	quantiles []float64
}

// eachByForest grows a forest for each parameter. Derived ones get their own, since margins do not
// determine them.
func (e *Estimator) eachByForest(observed [][]float64, targets linear.Points, visit func(int, *Posterior)) {
	features := forest.NewFeatures(e.features(e.table.Vector, e.points), e.threads)
	probes, asked := e.chooseProbes(targets), e.features(func(i int) []float64 { return observed[i] }, targets)
	var queries []forest.Query
	for i := range observed {
		queries = append(queries, features.At(asked.Row(i)))
	}
	for _, row := range probes.rows {
		queries = append(queries, features.OutOfBag(row))
	}
	parameters, columns := e.responses()
	margins := make([][]leafMargin, len(observed))
	for i := range margins {
		margins[i] = make([]leafMargin, len(parameters))
	}
	for j, parameter := range parameters {
		for i, m := range e.growForest(features, queries, probes, parameter, columns[j], uint64(j)) {
			margins[i][j] = m
		}
	}
	parallel.For(len(observed), 1, e.threads, func(i int) {
		p := e.record(observed[i])
		draws := e.pair(margins[i], columns)
		p.Dropped = forestDraws - len(draws)
		p.Sample = e.sample(draws, linear.Repeat(1, len(draws)))
		p.Sample.MarginsOnly = true
		visit(i, p)
	})
}

// features gives a forest the scaled statistics and, after a projection, its linear prediction of
// each parameter and its first components too: trees cannot add statistics up for themselves.
func (e *Estimator) features(stats func(i int) []float64, points linear.Points) linear.Points {
	if e.projection == nil {
		return points
	}
	q, p := e.space.Dims(), len(e.joint.Free)
	return linear.Fill(points.Len(), q+p+min(p, points.Dims), e.threads, func(row []float64, i int) {
		e.space.Apply(row[:q], stats(i))
		for a, score := range points.Row(i) {
			floats.AddScaled(row[q:q+p], score/e.gains[a], e.projection.Components[a].Slopes)
		}
		copy(row[q+p:], points.Row(i))
	})
}

// responses returns the free parameters and then the derived ones, with their values in the table.
func (e *Estimator) responses() (parameters []prior.Parameter, columns [][]float64) {
	parameters = slices.Clone(e.joint.Free)
	for j := range parameters {
		columns = append(columns, e.table.Column(j))
	}
	derived := make([][]float64, len(e.joint.Derived))
	for i := range e.table.Len() {
		values, _ := e.table.Row(i)
		for j, v := range e.joint.Derive(values) {
			derived[j] = append(derived[j], v)
		}
	}
	for j, column := range derived {
		if slices.ContainsFunc(column, func(v float64) bool { return !numeric.Defined(v) }) {
			median := numeric.NewMargin(column, nil, false).Quantile(0.5)
			for i, v := range column {
				if !numeric.Defined(v) {
					column[i] = median
				}
			}
		}
		parameters = append(parameters, span(e.joint.Derived[j], column, slices.Min(column) > 0))
	}
	return parameters, append(columns, derived...)
}

// growForest answers the targets, which are the first queries; the probes are the rest.
func (e *Estimator) growForest(features *forest.Features, queries []forest.Query, probes *probes,
	parameter prior.Parameter, column []float64, key uint64) []leafMargin {
	unit, axis := abc.NewAxis(parameter, abc.None, len(column)), abc.NewAxis(parameter, abc.LogTangent, len(column))
	response, stretched := make([]float64, len(column)), make([]float64, len(column))
	for i, v := range column {
		response[i] = unit.Forward(v)
		stretched[i] = axis.FromUnit(response[i])
	}
	margins, scores := make([]leafMargin, len(probes.usedBy)), make([]float64, len(probes.rows))
	seed := random.New(e.settings.Seed, forestStream, key)
	features.Regress(response, queries, seed.Uint64(), e.threads, func(q int, rows []int, weights []float64) {
		values := make([]float64, len(rows))
		for k, row := range rows {
			values[k] = stretched[row]
		}
		order, _ := ranks(values, weights)
		sortedWeights := make([]float64, len(order))
		for k, i := range order {
			sortedWeights[k] = weights[i]
		}
		m := leafMargin{make([]int32, forestDraws), make([]float64, forestDraws)}
		for k, place := range numeric.Resample(sortedWeights, forestDraws) {
			m.rows[k], m.quantiles[k] = int32(rows[order[place]]), values[order[place]]
		}
		if probe := q - len(margins); probe >= 0 {
			scores[probe] = score(m.quantiles, linear.Repeat(1, forestDraws), stretched[probes.rows[probe]])
		} else {
			margins[q] = m
		}
	})
	probes.scores = [][]float64{scores}
	parallel.For(len(margins), 16, e.threads, func(i int) {
		m := margins[i]
		if len(scores) == 0 {
			for k, row := range m.rows {
				m.quantiles[k] = column[row]
			}
			return
		}
		recalibrate(m.quantiles, linear.Repeat(1, forestDraws), probes.near(i)[0])
		for k, y := range m.quantiles {
			m.quantiles[k] = axis.Back(y)
		}
		slices.Sort(m.quantiles)
	})
	return margins
}

// pair arranges the margins into rows that satisfy the constraints. It gives them the ranks of table
// rows that the forests weigh, which makes a row a plausible point though not a joint draw.
func (e *Estimator) pair(margins []leafMargin, columns [][]float64) [][]float64 {
	free := len(e.joint.Free)
	draws, pattern := make([][]float64, forestDraws), make([]int32, forestDraws)
	for k := range draws {
		draws[k], pattern[k] = make([]float64, len(margins)), margins[k%free].rows[k]
	}
	values, even := make([]float64, forestDraws), linear.Repeat(1, forestDraws)
	for j, m := range margins {
		for k, row := range pattern {
			values[k] = columns[j][row]
		}
		order, _ := ranks(values, even)
		for rank, k := range order {
			draws[k][j] = m.quantiles[rank]
		}
	}
	// Swapping a value between two rows can mend one without changing any margin.
	const attempts = 200
	allowed := func(draw []float64) bool { return e.joint.Allows(draw[:free]) }
	rng := random.New(e.settings.Seed, pairingStream)
	for _, draw := range draws {
		for attempt := 0; attempt < attempts && !allowed(draw); attempt++ {
			other, j := draws[rng.IntN(len(draws))], rng.IntN(free)
			draw[j], other[j] = other[j], draw[j]
			if !allowed(draw) || !allowed(other) {
				draw[j], other[j] = other[j], draw[j]
			}
		}
	}
	if draws = slices.DeleteFunc(draws, func(draw []float64) bool { return !allowed(draw) }); len(draws) >= forestDraws/2 {
		return draws
	}
	// The margins contradict the constraints, so give the table's own rows.
	draws = make([][]float64, forestDraws)
	for k, row := range pattern {
		for _, column := range columns {
			draws[k] = append(draws[k], column[row])
		}
	}
	return draws
}
