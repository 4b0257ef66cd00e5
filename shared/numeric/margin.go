package numeric

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat"

	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// A Summary describes one parameter's posterior, in natural units. The mode and the HDI are found
// on the prior's own scale.
type Summary struct {
	Mean, SD     float64
	Median, Mode float64
	Q025, Q975   float64
	HDI95        [2]float64
}

// A Margin is a weighted sample of one quantity, sorted.
type Margin struct {
	values, scaled []float64 // in natural units, and on the prior's own scale
	weights, below []float64 // normalised; below[i] includes weights[i]
	log, even      bool
}

// NewMargin sorts a copy of values. Nil weights are equal, and log says that the prior's own scale
// is the logarithm. Values that are not finite are left out; with none left, every summary is NaN.
func NewMargin(values, weights []float64, log bool) Margin {
	if !slices.ContainsFunc(weights, func(w float64) bool { return w != weights[0] }) {
		values = slices.Clone(values)
		slices.Sort(values) // Bare numbers sort three times as fast as the pairs, which are then in order.
	}
	type draw struct{ value, weight float64 }
	draws := make([]draw, 0, len(values))
	var total float64
	for i, v := range values {
		w := 1.0
		if weights != nil {
			w = weights[i]
		}
		if Defined(v) {
			draws = append(draws, draw{v, w})
			total += w
		}
	}
	if !(total > 0) {
		return Margin{}
	}
	slices.SortFunc(draws, func(a, b draw) int { return cmp.Compare(a.value, b.value) })
	n := len(draws)
	m := Margin{values: make([]float64, n), weights: make([]float64, n), below: make([]float64, n), even: true}
	var reached float64
	for i, d := range draws {
		reached += d.weight
		m.values[i], m.weights[i], m.below[i] = d.value, d.weight/total, reached/total
		m.even = m.even && d.weight == draws[0].weight
	}
	m.scaled, m.log = m.values, log && m.values[0] > 0
	if m.log {
		m.scaled = make([]float64, n)
		for i, v := range m.values {
			m.scaled[i] = math.Log(v)
		}
	}
	return m
}

// Defined reports whether x is a finite number.
func Defined(x float64) bool { return x-x == 0 }

// Summary returns the usual summaries.
func (m Margin) Summary() Summary {
	s := Summary{Mean: math.NaN(), SD: math.NaN(), Median: m.Quantile(0.5), Mode: m.Mode()}
	s.Q025, s.Q975 = m.Quantile(0.025), m.Quantile(0.975)
	s.HDI95[0], s.HDI95[1] = m.HDI(0.95)
	if len(m.values) > 0 {
		var variance float64
		s.Mean, variance = stat.PopMeanVariance(m.values, m.weights)
		s.SD = math.Sqrt(max(0, variance))
	}
	return s
}

// Quantile returns the smallest value whose cumulative weight reaches level. With equal weights it
// interpolates between neighbours, as R does.
func (m Margin) Quantile(level float64) float64 {
	switch {
	case len(m.values) == 0:
		return math.NaN()
	case m.even:
		return SortedQuantile(m.values, level)
	}
	return m.values[min(sort.SearchFloat64s(m.below, level), len(m.values)-1)]
}

// SortedQuantile interpolates at position level·(n−1) of sorted values.
func SortedQuantile(sorted []float64, level float64) float64 {
	at := level * float64(len(sorted)-1)
	i := int(at)
	if i >= len(sorted)-1 {
		return sorted[len(sorted)-1]
	}
	return sorted[i] + (at-float64(i))*(sorted[i+1]-sorted[i])
}

// CDF returns the weight below x, and half of the weight at x. At the truth it is the rank that
// is uniform when posteriors are calibrated.
func (m Margin) CDF(x float64) float64 {
	var sum float64
	i := sort.SearchFloat64s(m.values, x)
	if i > 0 {
		sum = m.below[i-1]
	}
	for ; i < len(m.values) && m.values[i] == x; i++ {
		sum += m.weights[i] / 2
	}
	return min(sum, 1)
}

// HDI returns the interval that holds mass and is shortest on the prior's own scale.
func (m Margin) HDI(mass float64) (low, high float64) {
	low, high = math.NaN(), math.NaN()
	shortest, j := math.Inf(1), 0
	for i := range m.values {
		before := m.below[i] - m.weights[i]
		for j < len(m.values) && m.below[j]-before < mass-1e-12 {
			j++
		}
		if j == len(m.values) {
			break
		}
		if width := m.scaled[j] - m.scaled[i]; width < shortest {
			shortest, low, high = width, m.values[i], m.values[j]
		}
	}
	return low, high
}

// Mean returns the mean of equally weighted values.
func Mean(x []float64) float64 { return linear.LongSum(x) / float64(len(x)) }

// Squares returns the sum of squared deviations from the mean, by the corrected two-pass rule (Chan, Golub & LeVeque 1983).
func Squares(x []float64) float64 {
	mean, squares, drift := Mean(x), 0.0, 0.0
	for _, v := range x {
		squares += (v - mean) * (v - mean)
		drift += v - mean
	}
	return squares - drift*drift/float64(len(x))
}

// Variance returns the unbiased variance.
func Variance(x []float64) float64 { return Squares(x) / float64(len(x)-1) }

// MeanSD returns the mean and the root of [Variance].
func MeanSD(x []float64) (mean, sd float64) { return Mean(x), math.Sqrt(Variance(x)) }

// Distance returns to − from on a quantity's own scale.
func Distance(from, to float64, log bool) float64 {
	if log {
		return math.Log(to / from)
	}
	return to - from
}
