package abc

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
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
	slices.SortFunc(draws, func(a, b draw) int {
		if a.value < b.value {
			return -1
		} else if a.value > b.value {
			return 1
		}
		return 0
	})
	n := len(draws)
	m := Margin{values: make([]float64, n), weights: make([]float64, n), below: make([]float64, n), even: true}
	var reached float64
	for i, d := range draws {
		reached += d.weight
		m.values[i], m.weights[i], m.below[i] = d.value, d.weight/total, reached/total
		m.even = m.even && d.weight == draws[0].weight
	}
	m.scaled = m.values
	if m.log = log && m.values[0] > 0; m.log {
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
	s := Summary{Mean: math.NaN(), SD: math.NaN(), Median: m.Quantile(0.5), Mode: m.Mode(), Q025: m.Quantile(0.025), Q975: m.Quantile(0.975)}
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

// Mode returns the peak of a Gaussian kernel density on the prior's own scale, with Silverman's
// bandwidth, on 512 points.
func (m Margin) Mode() float64 {
	const points = 512
	n := len(m.values)
	if n == 0 {
		return math.NaN()
	}
	// Draws of negligible weight, which an importance sample has far afield, would coarsen the grid.
	x, weights := m.scaled, m.weights
	if EffectiveSize(weights) < float64(n)/4 {
		x, weights = make([]float64, 0, n), make([]float64, n)
		for k, i := range Resample(m.weights, n) {
			x, weights[k] = append(x, m.scaled[i]), 1
		}
		n = int(math.Ceil(EffectiveSize(m.weights)))
	}
	spread := min(stat.StdDev(x, nil), (SortedQuantile(x, 0.75)-SortedQuantile(x, 0.25))/1.34)
	if !(spread > 0) {
		return m.Quantile(0.5)
	}
	bandwidth := 0.9 * spread * math.Pow(float64(n), -0.2)
	// A tail far from the body is cut, so that the grid still resolves the kernel.
	centre := SortedQuantile(x, 0.5)
	first, last := max(x[0], centre-200*bandwidth)-3*bandwidth, min(x[len(x)-1], centre+200*bandwidth)+3*bandwidth
	step := (last - first) / (points - 1)
	var binned, density [points + 1]float64
	for i, v := range x {
		if at := (v - first) / step; at >= 0 && at < points {
			bin := int(at)
			binned[bin] += weights[i] * (1 - (at - float64(bin)))
			binned[bin+1] += weights[i] * (at - float64(bin))
		}
	}
	for lag := 0; lag < points && float64(lag)*step < 5*bandwidth; lag++ {
		z := float64(lag) * step / bandwidth
		kernel := math.Exp(-z * z / 2)
		floats.AddScaled(density[lag:points], kernel, binned[:points-lag])
		if lag > 0 {
			floats.AddScaled(density[:points-lag], kernel, binned[lag:points])
		}
	}
	mode := first + step*float64(floats.MaxIdx(density[:points]))
	if m.log {
		mode = math.Exp(mode)
	}
	return min(max(mode, m.values[0]), m.values[len(m.values)-1])
}
