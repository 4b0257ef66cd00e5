package result

import (
	"fmt"
	"math"

	"github.com/demeflow/demeflow/shared/numeric"
)

// The limits of the verdicts, as shares of the prior's 95% interval.
const (
	wellEstimated  = 1.0 / 3
	hardlyInformed = 0.7
)

// judge fills in the narrowing, the verdict and its note. Squeezes says that the estimator's transform keeps draws off the bounds.
func (p *Parameter) judge(squeezes bool) {
	width := numeric.Distance(p.Q025, p.Q975, p.Log)
	p.Narrowing = 1
	if wide := numeric.Distance(p.Prior95[0], p.Prior95[1], p.Log); wide > 0 {
		p.Narrowing = width / wide
	}
	share := fmt.Sprintf("The 95%% interval is %s%% as wide as the prior's", Number(100*p.Narrowing, 2))
	lower := p.Bounds != nil && p.pressed(numeric.Distance(p.Bounds[0], p.Q025, p.Log), width, squeezes && p.Bounds[0] != 0)
	upper := p.Bounds != nil && p.pressed(numeric.Distance(p.Q975, p.Bounds[1], p.Log), width, squeezes)
	switch {
	case p.Narrowing > hardlyInformed && (!lower || p.Q025 != 0): // A search's rate is often 0 in most of its prior too.
		p.Verdict, p.Note = HardlyInformed, share+": the estimate mostly repeats the prior."
	case lower && p.Bounds[0] == 0:
		p.Verdict, p.Note = AtLowerBound, "The posterior reaches zero, so the data give only an upper limit."
	case lower:
		p.Verdict = AtLowerBound
		p.Note = fmt.Sprintf("The prior's lower bound of %s cuts the posterior off; lower it if smaller values are possible.",
			Number(p.Bounds[0], 4))
	case upper:
		p.Verdict = AtUpperBound
		p.Note = fmt.Sprintf("The prior's upper bound of %s cuts the posterior off; raise it if larger values are possible.",
			Number(p.Bounds[1], 4))
	case p.Narrowing > wellEstimated:
		p.Verdict, p.Note = PartlyInformed, share+": the data narrow it, but the prior still matters."
	default:
		p.Verdict, p.Note = WellEstimated, share+"."
	}
}

// pressed reports whether an interval that stops a gap short of a bound is shaped by that bound.
// A normal posterior cut 1.6 standard deviations from its peak leaves a gap of 5% of the interval.
// A transformed regression never reaches the bound, and instead squeezes the posterior up to it.
func (p *Parameter) pressed(gap, width float64, squeezes bool) bool {
	squeezed := squeezes && gap+width < 0.02*numeric.Distance(p.Bounds[0], p.Bounds[1], p.Log)
	return gap <= 0.05*width || squeezed && gap <= width
}

// Within judges a parameter again, against bounds that its prior did not state.
func (p *Parameter) Within(low, high float64) {
	p.Bounds = &[2]float64{low, high}
	p.judge(false)
}

// WithinLogUniform judges a positive parameter again, as if its prior were log-uniform.
func (p *Parameter) WithinLogUniform(low, high float64) {
	tail, judged := math.Pow(high/low, 0.025), *p
	judged.Log, judged.Prior95 = true, [2]float64{low * tail, high / tail}
	judged.Within(low, high)
	p.Narrowing, p.Verdict, p.Note = judged.Narrowing, judged.Verdict, judged.Note
}

// reachMaximum extends an interval to the likelihood's maximum, which may lie on a bound, or on a peak that holds little of the posterior.
func (p *Parameter) reachMaximum() { p.Q025, p.Q975 = min(p.Q025, p.Mode), max(p.Q975, p.Mode) }
