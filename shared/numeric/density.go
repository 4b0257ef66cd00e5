package numeric

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// kernelReach is the number of bandwidths beyond which a Gaussian kernel counts as 0.
const kernelReach = 5

// A density is a Gaussian kernel estimate on a margin's own scale.
type density struct {
	x, weights []float64 // sorted by x
	bandwidth  float64   // by Silverman's rule; 0 or NaN when most draws are equal
}

func (m Margin) density() density {
	d, n := density{x: m.scaled, weights: m.weights}, len(m.values)
	// Draws of negligible weight, which an importance sample has far afield, would widen the kernel.
	if effective := EffectiveSize(m.weights); effective < float64(n)/4 {
		d = density{weights: linear.Repeat(1, n)}
		for _, i := range Resample(m.weights, n) {
			d.x = append(d.x, m.scaled[i])
		}
		n = int(math.Ceil(effective))
	}
	spread := min(math.Sqrt(Variance(d.x)), (SortedQuantile(d.x, 0.75)-SortedQuantile(d.x, 0.25))/1.34)
	d.bandwidth = 0.9 * spread * math.Pow(float64(n), -0.2)
	return d
}

// onGrid returns the unnormalised estimate at evenly spaced points, from the draws that lie among them.
func (d density) onGrid(first, step float64, points int) []float64 {
	binned, heights := make([]float64, points+1), make([]float64, points)
	for i, v := range d.x {
		if at := (v - first) / step; at >= 0 && at < float64(points) {
			bin := int(at)
			binned[bin] += d.weights[i] * (1 - (at - float64(bin)))
			binned[bin+1] += d.weights[i] * (at - float64(bin))
		}
	}
	for lag := 0; lag < points && float64(lag)*step < kernelReach*d.bandwidth; lag++ {
		z := float64(lag) * step / d.bandwidth
		kernel := math.Exp(-z * z / 2)
		floats.AddScaled(heights[lag:], kernel, binned[:points-lag])
		if lag > 0 {
			floats.AddScaled(heights[:points-lag], kernel, binned[lag:points])
		}
	}
	return heights
}

// Mode returns the peak of the density on the prior's own scale.
func (m Margin) Mode() float64 {
	// A tail is cut so many bandwidths from the median, so that the grid still resolves the kernel.
	const points, longestTail = 512, 200
	if len(m.values) == 0 {
		return math.NaN()
	}
	d := m.density()
	if !(d.bandwidth > 0) {
		return m.Quantile(0.5)
	}
	centre := SortedQuantile(d.x, 0.5)
	first := max(d.x[0], centre-longestTail*d.bandwidth) - 3*d.bandwidth
	last := min(d.x[len(d.x)-1], centre+longestTail*d.bandwidth) + 3*d.bandwidth
	step := (last - first) / (points - 1)
	mode := first + step*float64(floats.MaxIdx(d.onGrid(first, step, points)))
	if m.log {
		mode = math.Exp(mode)
	}
	return min(max(mode, m.values[0]), m.values[len(m.values)-1])
}

// Density returns the density at the steps+1 points that divide [0, 1] evenly, smoothed over at least a step.
// Near the bounds low and high, which may be infinite, it is scaled up by the part of the kernel that
// falls outside, so that a posterior against a bound does not seem to fall away from it.
func (m Margin) Density(steps int, low, high float64) []float64 {
	const perBandwidth, leastInside = 8, 0.25 // grid points; and a limit on the scaling, beyond a bound
	if len(m.values) == 0 {
		return nil
	}
	d := m.density()
	if !(d.bandwidth > 1/float64(steps)) {
		d.bandwidth = 1 / float64(steps)
	}
	first, step := -kernelReach*d.bandwidth, d.bandwidth/perBandwidth
	grid, area := d.onGrid(first, step, int((1-2*first)/step)+1), linear.Sum(d.weights)*d.bandwidth*math.Sqrt(2*math.Pi)
	heights := make([]float64, steps+1)
	for i := range heights {
		x := float64(i) / float64(steps)
		kernel := distuv.Normal{Mu: x, Sigma: d.bandwidth}
		cell, part := math.Modf((x - first) / step)
		heights[i] = ((1-part)*grid[int(cell)] + part*grid[int(cell)+1]) / area / max(kernel.CDF(high)-kernel.CDF(low), leastInside)
	}
	return heights
}

// Densest returns the draw at which the joint density of the first columns is highest, on
// their own scales. A draw lies on any ridge and obeys the constraints, where a vector of modes may not.
func (s *Sample) Densest(columns int) []float64 {
	const most = 2000 // draws compared, each with every other
	rows := Resample(s.Weights, min(most, 2*len(s.Draws)))
	points := make([]float64, len(rows)*columns)
	// Twice Scott's bandwidth: a peak needs more smoothing than a density does.
	bandwidth := 2 * math.Pow(min(EffectiveSize(s.Weights), most), -1/float64(columns+4))
	for j := range columns {
		m := s.Margin(j)
		spread := Distance(m.Quantile(0.16), m.Quantile(0.84), s.Log[j]) / 2
		if spread == 0 {
			continue
		}
		for i, row := range rows {
			points[i*columns+j] = Distance(s.Draws[0][j], s.Draws[row][j], s.Log[j]) / (spread * bandwidth)
		}
	}
	density := make([]float64, len(rows))
	for a := range rows {
		for b := range a {
			squared := 0.0
			for j := range columns {
				d := points[a*columns+j] - points[b*columns+j]
				squared += d * d
			}
			kernel := math.Exp(-squared / 2)
			density[a] += kernel
			density[b] += kernel
		}
	}
	return s.Draws[rows[slices.Index(density, slices.Max(density))]][:columns]
}
