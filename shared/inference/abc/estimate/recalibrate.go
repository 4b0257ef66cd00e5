package estimate

import (
	"cmp"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// Recalibration follows Rodrigues, Prangle & Sisson (2018). If posteriors were right, the rank of
// each probe's true value in its own posterior would be uniform. The ranks that are found say which
// quantile of a draft really has a given level. Ranks are kept as normal scores, which go on past
// the last draw, so that a draft that is too narrow can be widened beyond its own range.

// A polyline is an increasing piecewise linear function, which goes on straight beyond its ends.
type polyline struct{ x, y []float64 }

func (p polyline) at(x float64) float64 {
	i := min(max(sort.SearchFloat64s(p.x, x), 1), len(p.x)-1)
	if p.x[i] == p.x[i-1] {
		return p.y[i]
	}
	return p.y[i-1] + (x-p.x[i-1])*(p.y[i]-p.y[i-1])/(p.x[i]-p.x[i-1])
}

// ranks returns the draws in order of value, and the level at the middle of each one's weight.
func ranks(values, weights []float64) (order []int, levels []float64) {
	type draw struct {
		value float64
		index int
	}
	draws := make([]draw, len(values))
	for i, v := range values {
		draws[i] = draw{v, i}
	}
	slices.SortFunc(draws, func(a, b draw) int { return cmp.Compare(a.value, b.value) })
	order, levels = make([]int, len(draws)), make([]float64, len(draws))
	total, reached := linear.LongSum(weights), 0.0
	for k, d := range draws {
		order[k], levels[k] = d.index, (reached+weights[d.index]/2)/total
		reached += weights[d.index]
	}
	return order, levels
}

// quantiles maps a normal score to a draft's value. In the body it follows the draws, gaps between
// modes included. In the tails, where draws are few, it follows a few of their quantiles; an
// interval that is free to end at a chance cluster would be too short.
func quantiles(values []float64, order []int, levels []float64, effective float64) polyline {
	draws := polyline{levels, make([]float64, len(order))}
	for k, i := range order {
		draws.y[k] = values[i]
	}
	last := min(max(distuv.UnitNormal.Quantile(1-min(4/effective, 0.5)), 1.3), 2.6)
	inner := min(1.2, last-0.5)
	var q polyline
	add := func(z float64) {
		q.x, q.y = append(q.x, z), append(q.y, draws.at(min(max(distuv.UnitNormal.CDF(z), levels[0]), levels[len(levels)-1])))
	}
	const steps = 12
	for step := -steps - 2; step <= steps+2; step++ {
		z := inner * float64(step) / steps
		if beyond := max(step, -step) - steps; beyond > 0 {
			z = (inner + (last-inner)*float64(beyond)/2) * float64(cmp.Compare(step, 0))
		}
		add(z)
	}
	// Past the last quantile, take the slope of the whole tail. A tail of ties takes a little of the body's.
	n := len(q.x)
	least := max((q.y[n-1]-q.y[0])/(2*last)/10, 1e-12)
	low, high := max((q.y[2]-q.y[0])/(last-inner), least), max((q.y[n-1]-q.y[n-3])/(last-inner), least)
	return polyline{slices.Concat([]float64{-last - 1}, q.x, []float64{last + 1}), slices.Concat([]float64{q.y[0] - low}, q.y, []float64{q.y[n-1] + high})}
}

// score returns the normal score of truth among a draft's values.
func score(values, weights []float64, truth float64) float64 {
	var below, total float64
	for i, v := range values {
		total += weights[i]
		if v < truth {
			below += weights[i]
		}
	}
	effective := numeric.EffectiveSize(weights)
	// Counting is enough, and needs no sort, where many draws lie on either side.
	if level := below / total; min(level, 1-level) > max(0.05, 10/effective) {
		return distuv.UnitNormal.Quantile(level)
	}
	order, levels := ranks(values, weights)
	q := quantiles(values, order, levels, effective)
	return polyline{q.y, q.x}.at(truth)
}

// stretch widens every level a little. An HDI ends where a sample happens to be thin, which costs it
// about 0.6 points of coverage; with this it holds 95%, and the central interval 95.7%.
const stretch = 1.03

// recalibrate moves a draft's values, in place and keeping their order, so that each quantile is
// where the scores of the probes say that it belongs. It reorders scores.
func recalibrate(values, weights, scores []float64) {
	slices.Sort(scores)
	n := float64(len(scores))
	correction := polyline{x: []float64{-2, -1, 0, 1, 2}}
	for _, z := range correction.x {
		// A new score falls below the r-th of n with chance r/(n+1).
		rank := distuv.UnitNormal.CDF(stretch*z)*(n+1) - 1
		correction.y = append(correction.y, numeric.SortedQuantile(scores, min(max(rank/(n-1), 0), 1)))
	}
	order, levels := ranks(values, weights)
	q := quantiles(values, order, levels, numeric.EffectiveSize(weights))
	edge := 0.25 / float64(len(values))
	for k, i := range order {
		values[i] = q.at(correction.at(distuv.UnitNormal.Quantile(min(max(levels[k], edge), 1-edge))))
	}
}
