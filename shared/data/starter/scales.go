package starter

import (
	"fmt"
	"math"

	"github.com/demeflow/demeflow/shared/model/expression"
)

// scales sets wide priors around the size that the observed diversity implies.
type scales struct {
	low, high float64 // that size, at the highest and the lowest mutation rate
}

// The diversity of most species lies in this range, which stands in when the data do not show theirs.
const leastDiversity, mostDiversity = 5e-4, 1e-2

func newScales(diversity float64, ploidy int, mutation Range) scales {
	least, most := diversity, diversity
	if !(diversity > 0) {
		least, most = leastDiversity, mostDiversity
	}
	copies := 2 * float64(ploidy) // π = 2·ploidy·N·μ
	return scales{low: least / (copies * mutation.High), high: max(most/(copies*mutation.Low), 100)}
}

// Pooled diversity overstates the sizes when populations have diverged or invariant loci are
// absent, so the priors reach further down than up.
func (s scales) sizes() string { return logUniform(max(s.low/100, 10), 10*s.high) }

func (s scales) times() string { return logUniform(max(s.low/300, 2), 10*s.high) }

func (s scales) founders() string { return logUniform(2, max(s.high/10, 100)) }

func (s scales) foundingTimes() string { return logUniform(max(s.low/3000, 2), 2*s.high) }

// migrationRates gives from 0.01 to 10 migrants a generation, in a deme of the implied size.
func (s scales) migrationRates() string { return logUniform(0.01/s.high, min(10/s.low, 0.1)) }

// logUniform writes a prior whose bounds are rounded outwards to one digit.
func logUniform(low, high float64) string {
	round := func(x float64, toWhole func(float64) float64) float64 {
		unit := math.Pow(10, math.Floor(math.Log10(x)))
		return toWhole(math.Round(x/unit*1e6)/1e6) * unit
	}
	return Range{round(low, math.Floor), round(high, math.Ceil)}.String()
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
