package coalescent

import (
	"math"

	"github.com/demeflow/demeflow/shared/model/demography"
)

// A demePeriod is one deme during one period. Times count from the period's start, in generations, and
// sizes count haplotypes, so that a pair of lineages coalesces at the rate 1/size.
type demePeriod struct {
	young, old float64 // sizes at the period's two ends
	shape      shape
	slope      float64 // per generation back in time: of the log size if exponential, of the size if linear
	intensity  float64 // ∫ 1/size over the period
	windows    []window
	only       [1]window // the memory of windows, for a constant size

	leave  float64 // a lineage's rate of migration, back in time
	routes []route
}

type shape uint8

const (
	constant shape = iota
	exponential
	linear
)

// A window bounds 1/size from the end of the window before it up to end, for thinning.
// Since 1/size is convex, it lies under its chord, and at most sag below it.
type window struct {
	end, high, low float64
	chord, slope   float64 // the chord's value at end, and its slope
	sag            float64
}

// A route leads to a deme. upTo is the sum of the rates of this route and those before it.
type route struct {
	to   int
	upTo float64
}

// setSize takes the sizes of d over [start, end), in the graph's units, which lie within one epoch.
func (s *demePeriod) setSize(d *demography.Deme, start, end, generationTime float64, ploidy, haplotypes int) {
	e := d.EpochAt(start)
	s.young, s.old = float64(ploidy)*e.SizeAt(start), float64(ploidy)*e.SizeAt(end)
	duration := end/generationTime - start/generationTime // To the bit, as the period has it.
	if s.young == s.old || duration == 0 {
		s.intensity = duration / s.young
		s.only[0] = window{end: duration, high: 1 / s.young, low: 1 / s.young}
		s.windows = s.only[:]
		return
	}
	change := math.Log(s.old / s.young)
	s.shape, s.slope = exponential, change/duration
	if e.SizeFunction == demography.Linear {
		s.shape, s.slope = linear, (s.old-s.young)/duration
	}
	s.intensity = s.intensityTo(duration)

	// A window costs a few rejected coalescences, and the square root balances the two. The bound stays
	// within a factor of four, unless the sample would hardly coalesce here even at the smallest size.
	n, steepness := float64(haplotypes), math.Abs(change)
	count := math.Ceil(max(steepness/math.Log(4), math.Sqrt(steepness*min(n, n*n/2*s.intensity)/4)))
	if n*n/2*duration/min(s.young, s.old) < 8 || count < 1 {
		count = 1
	}
	s.windows = make([]window, int(count))
	from, size, step := 0.0, s.young, math.Exp(change/count)
	for i := range s.windows {
		next := size * step
		end := duration * float64(i+1) / count
		if s.shape == linear {
			end = min(duration, (next-s.young)/s.slope)
		}
		high, low := 1/min(size, next), 1/max(size, next)
		s.windows[i] = window{end, high, low, 1 / next, (1/next - 1/size) / (end - from), (high - low) * (high - low) / (4 * low)}
		from, size = end, next
	}
	s.windows[len(s.windows)-1].end = duration
}

// exceeds reports whether 1/size is above rate at time t, which lies in the given window.
func (s *demePeriod) exceeds(window int, t, rate float64) bool {
	w := &s.windows[window]
	if gap := w.chord + w.slope*(t-w.end) - rate; gap < 0 || gap > w.sag {
		return gap > 0
	}
	if s.shape == exponential {
		return rate*s.young < math.Exp(-s.slope*t)
	}
	return rate*(s.young+s.slope*t) < 1
}

// intensityTo returns ∫ 1/size from the period's start to t: the deme's own coalescent time.
func (s *demePeriod) intensityTo(t float64) float64 {
	switch s.shape {
	case exponential:
		return -math.Expm1(-s.slope*t) / (s.slope * s.young)
	case linear:
		return math.Log1p(s.slope*t/s.young) / s.slope
	}
	return t / s.young
}

// timeAt is the inverse of intensityTo.
func (s *demePeriod) timeAt(intensity float64) float64 {
	switch s.shape {
	case exponential:
		return -math.Log1p(-intensity*s.slope*s.young) / s.slope
	case linear:
		return math.Expm1(intensity*s.slope) * s.young / s.slope
	}
	return intensity * s.young
}

// destination picks a route for a u that is uniform in [0, 1).
func (s *demePeriod) destination(u float64) int {
	passed := len(s.routes) - 1
	for _, r := range s.routes[:passed] {
		passed -= int(math.Float64bits(u*s.leave-r.upTo) >> 63)
	}
	return s.routes[passed].to
}
