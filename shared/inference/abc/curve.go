package abc

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"
)

// A curve is a smooth increasing map from a statistic to its normal score in the pilot. Under a
// log-uniform prior most statistics span orders of magnitude, and any one scale either lets the largest
// values rule the distance or cannot tell the small ones apart.
//
// It is a monotone cubic through a few quantiles: following every rank would add their noise to the
// statistic. Past the last it grows logarithmically, so an outlier stands out without ruling.
type curve struct {
	knots  [32]float64 // infinite after the last
	last   float64
	pieces [32]cubic // from each knot to the next
	ends   [2]cubic
}

// A cubic holds the coefficients of the powers of the distance from its knot.
type cubic [4]float64

// newCurve needs sorted values that are not all equal.
func newCurve(sorted []float64) *curve {
	const outermost, step = 2.25, 0.25
	n := float64(len(sorted))
	var knots []float64
	for z := -outermost; z <= outermost; z += step {
		knots = append(knots, sorted[int(distuv.UnitNormal.CDF(z)*n)])
	}
	// Values that differ by rounding alone are one value.
	knots = slices.CompactFunc(knots, func(a, b float64) bool { return math.Abs(a-b) <= 1e-12*math.Abs(a)+1e-100 })
	if len(knots) < 2 {
		knots = slices.Compact([]float64{sorted[0], knots[0], sorted[len(sorted)-1]})
	}
	scores := make([]float64, len(knots))
	for i, x := range knots {
		below, upTo := sort.SearchFloat64s(sorted, x), sort.Search(len(sorted), func(k int) bool { return sorted[k] > x })
		scores[i] = distuv.UnitNormal.Quantile(float64(below+upTo) / 2 / n)
	}
	last := len(knots) - 1
	secant := func(i int) float64 { return (scores[i+1] - scores[i]) / (knots[i+1] - knots[i]) }
	// The harmonic mean of the secants on either side keeps a cubic increasing (Fritsch & Butland 1984).
	slope := func(i int) float64 { return 2 / (1/secant(max(i-1, 0)) + 1/secant(min(i, last-1))) }
	c := &curve{last: knots[last], ends: [2]cubic{{scores[0], slope(0)}, {scores[last], slope(last)}}}
	copy(c.knots[:], slices.Concat(knots, slices.Repeat([]float64{math.Inf(1)}, len(c.knots))))
	for i := range last {
		width, a, b := knots[i+1]-knots[i], slope(i), slope(i+1)
		c.pieces[i] = cubic{scores[i], a, (3*secant(i) - 2*a - b) / width, (a + b - 2*secant(i)) / width / width}
	}
	return c
}

func (c *curve) at(x float64) float64 {
	if first := c.knots[0]; x < first {
		return c.ends[0][0] - math.Log(1+min((first-x)*c.ends[0][1], farthest))
	}
	if x >= c.last {
		return c.ends[1][0] + math.Log(1+min((x-c.last)*c.ends[1][1], farthest))
	}
	// A binary search with no branch to mispredict: the sign bit of a difference takes each step.
	step := func(i, by uint64) uint64 { return i + by&(math.Float64bits(x-c.knots[(i+by)%32])>>63-1) }
	i := step(step(step(step(step(0, 16), 8), 4), 2), 1) % 32
	p, d := &c.pieces[i], x-c.knots[i]
	return p[0] + d*(p[1]+d*(p[2]+d*p[3]))
}
