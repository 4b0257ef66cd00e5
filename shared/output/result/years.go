package result

import (
	"math"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/numeric"
)

// YearsSuffix ends the name of a time's twin in years.
const YearsSuffix = "_years"

// TimesByName returns the times of a method that makes its own models, and so names its own parameters.
func (e *Estimate) TimesByName() []string {
	var times []string
	for _, entry := range e.Parameters {
		if strings.HasPrefix(entry.Name, "T_") {
			times = append(times, entry.Name)
		}
	}
	return times
}

// InYears marks the times with their unit, and follows each with its twin in years if the generation time is known. A twin that
// the user has defined stays as it is.
func (e *Estimate) InYears(times []string, unit string, g analysis.GenerationTime) {
	var all Named[Parameter]
	for _, entry := range e.Parameters {
		p, twin := entry.Value, entry.Name+YearsSuffix
		isTime := slices.Contains(times, entry.Name)
		if isTime {
			p.Unit = unit
		}
		all.Add(entry.Name, p)
		if !isTime || g.Years == 0 || slices.Contains(e.Posterior.Names, twin) {
			continue
		}
		e.Posterior = withYears(e.Posterior, entry.Name, g)
		years := p.scaled(g.Years)
		if e.Prior != nil {
			e.Prior = withYears(e.Prior, entry.Name, g)
		}
		if g.Prior != nil {
			years.spread(e, twin, g)
		}
		all.Add(twin, years)
	}
	if all != nil {
		e.Parameters = all
	}
}

// withYears returns a sample with one more column. Each draw has its own generation time, the same for every
// column. Steps of the golden ratio cover its prior evenly, whatever the order of the draws.
func withYears(s *numeric.Sample, time string, g analysis.GenerationTime) *numeric.Sample {
	column := slices.Index(s.Names, time)
	if column < 0 {
		return s
	}
	return withColumn(s, time+YearsSuffix, s.Log[column], func(row int, draw []float64) float64 {
		_, level := math.Modf(0.5 + float64(row)*math.Phi)
		return draw[column] * g.Quantile(level)
	})
}

// scaled returns a time in years, with the same verdict.
func (p Parameter) scaled(years float64) Parameter {
	for _, x := range []*float64{&p.Mean, &p.Median, &p.Mode, &p.Q025, &p.Q975, &p.HDI95[0], &p.HDI95[1], &p.Prior95[0], &p.Prior95[1]} {
		*x *= years
	}
	if p.Robust95 != nil {
		p.Robust95 = &[2]float64{years * p.Robust95[0], years * p.Robust95[1]}
	}
	p.Unit, p.Derived, p.Bounds = Years, true, nil
	return p
}

// spread takes the summaries from a column that holds the generation time's uncertainty.
func (p *Parameter) spread(e *Estimate, name string, g analysis.GenerationTime) {
	s := e.Posterior.Margin(slices.Index(e.Posterior.Names, name)).Summary()
	if p.Robust95 != nil && p.Robust95[0] > 0 {
		// Its draws are gone, so each side widens as that of a log-normal would.
		widen := func(end, level float64) float64 {
			side := math.Log(g.Quantile(level) / g.Years)
			return math.Copysign(math.Hypot(math.Log(p.Robust95[1]/p.Robust95[0])/2, side), end)
		}
		middle := math.Sqrt(p.Robust95[0] * p.Robust95[1])
		p.Robust95 = &[2]float64{middle * math.Exp(widen(-1, 0.025)), middle * math.Exp(widen(1, 0.975))}
	}
	p.Mean, p.Median, p.Q025, p.Q975, p.HDI95 = s.Mean, s.Median, s.Q025, s.Q975, s.HDI95
	p.Mode = s.Mode
	if e.Prior != nil && slices.Contains(e.Prior.Names, name) {
		before := e.Prior.Margin(slices.Index(e.Prior.Names, name))
		p.Prior95 = [2]float64{before.Quantile(0.025), before.Quantile(0.975)}
	}
	if wide := numeric.Distance(p.Prior95[0], p.Prior95[1], p.Log); wide > 0 {
		p.Narrowing = numeric.Distance(p.Q025, p.Q975, p.Log) / wide
	}
	p.Note = "As in generations. The interval also allows for the generation time, which is " + g.Prior.String() + " years."
}

// IsTwin reports whether a parameter repeats another time, in years.
func IsTwin(entry Entry[Parameter]) bool {
	return entry.Value.Unit == Years && entry.Value.Derived && strings.HasSuffix(entry.Name, YearsSuffix)
}
