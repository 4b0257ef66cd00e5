package starter

import (
	"fmt"
	"math"

	"github.com/demeflow/demeflow/shared/model/expression"
)

// Scales sets wide priors around the size that the observed diversity implies.
type Scales struct {
	low, high float64 // that size, at the highest and the lowest mutation rate
}

// The diversity of most species lies in this range, which stands in when the data do not show theirs.
const leastDiversity, mostDiversity = 5e-4, 1e-2

// NewScales takes a diversity of 0 for one that is unknown.
func NewScales(diversity float64, ploidy int, mutation Range) Scales {
	least, most := diversity, diversity
	if !(diversity > 0) {
		least, most = leastDiversity, mostDiversity
	}
	copies := 2 * float64(ploidy) // π = 2·ploidy·N·μ
	return Scales{low: least / (copies * mutation.High), high: max(most/(copies*mutation.Low), 100)}
}

// Sizes reach further down than up, as pooled diversity overstates them when populations have diverged or
// invariant loci are absent.
func (s Scales) Sizes() Range { return rounded(max(s.low/100, 10), 10*s.high) }

// Size is the one that the diversity implies.
func (s Scales) Size() float64 { return math.Sqrt(s.low * s.high) }

// Times are in generations.
func (s Scales) Times() Range { return rounded(max(s.low/300, 2), 10*s.high) }

func (s Scales) founders() Range { return rounded(2, max(s.high/10, 100)) }

func (s Scales) foundingTimes() Range { return rounded(max(s.low/3000, 2), 2*s.high) }

// Migration gives from 0.01 to 10 migrants a generation, in a deme of the implied size.
func (s Scales) Migration() Range { return rounded(0.01/s.high, min(10/s.low, 0.1)) }

// rounded rounds bounds outwards to one digit.
func rounded(low, high float64) Range {
	round := func(x float64, toWhole func(float64) float64) float64 {
		unit := math.Pow(10, math.Floor(math.Log10(x)))
		return toWhole(math.Round(x/unit*1e6)/1e6) * unit
	}
	return Range{round(low, math.Floor), round(high, math.Ceil)}
}

// A Range is what the user knows of a rate: its bounds, which are equal for a fixed value.
type Range struct{ Low, High float64 }

// String writes the range as the value of a parameter.
func (r Range) String() string {
	if r.Low == r.High {
		return expression.Show(r.Low)
	}
	return fmt.Sprintf("{loguniform: [%s, %s]}", expression.Show(r.Low), expression.Show(r.High))
}
