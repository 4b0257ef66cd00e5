package figure

import (
	"math"

	"github.com/demeflow/demeflow/shared/numeric"
)

// An Axis runs from Low to High, or through the names of Categories at 0, 1, 2 and so on.
type Axis struct {
	Label      string
	Low, High  float64
	Log        bool
	Whole      bool // ticks only at whole numbers
	Bare       bool // no ticks: the heights mean nothing by themselves
	Categories []string
}

// Span returns an axis with a margin around the finite values. It is linear if one of them has no logarithm.
func Span(label string, log bool, values ...float64) Axis {
	a := Axis{Label: label, Low: math.Inf(1), High: math.Inf(-1)}
	for _, x := range values {
		if numeric.Defined(x) {
			a.Low, a.High = min(a.Low, x), max(a.High, x)
		}
	}
	if a.Low > a.High {
		a.Low, a.High = 0, 1
	}
	a.Log = log && a.Low > 0
	low, high := a.ToScale(a.Low), a.ToScale(a.High)
	margin := 0.05 * (high - low)
	if margin <= 1e-10*math.Abs(low) {
		margin = max(0.05*math.Abs(low), 1e-12)
	}
	if a.Log || a.Low != 0 {
		a.Low = a.FromScale(low - margin)
	}
	a.High = a.FromScale(high + margin)
	if low == 0 && high == 0 {
		a.High = a.FromScale(1)
	}
	return a
}

// Named returns an axis of categories.
func Named(label string, names []string) Axis {
	return Axis{Label: label, Low: -0.5, High: float64(len(names)) - 0.5, Categories: names}
}

// ToScale moves a value to the scale on which the axis is even.
func (a Axis) ToScale(x float64) float64 {
	if a.Log {
		return math.Log10(x)
	}
	return x
}

// FromScale undoes ToScale.
func (a Axis) FromScale(y float64) float64 {
	if a.Log {
		return math.Pow(10, y)
	}
	return y
}

// Share returns how far along the axis a value lies, from 0 to 1.
func (a Axis) Share(x float64) float64 {
	return (a.ToScale(x) - a.ToScale(a.Low)) / (a.ToScale(a.High) - a.ToScale(a.Low))
}

// A Tick is a labelled value.
type Tick struct {
	Value float64
	Text  string
}

// Ticks returns the most round values that fit along a length, where each label needs room(text).
func (a Axis) Ticks(length float64, room func(text string) float64) []Tick {
	var ticks []Tick
	if a.Bare {
		return nil
	}
	for i, name := range a.Categories {
		ticks = append(ticks, Tick{float64(i), name})
	}
	if ticks != nil {
		return ticks
	}
	apart := func(x, y Tick) bool {
		return math.Abs(a.Share(x.Value)-a.Share(y.Value))*length >= (room(x.Text)+room(y.Text))/2
	}
	for _, candidate := range a.candidates() {
		fits := true
		for i := 1; i < len(candidate); i++ {
			fits = fits && apart(candidate[i-1], candidate[i])
		}
		if len(candidate) == 0 || len(candidate) == 1 && len(ticks) > 1 { // One tick gives no scale.
			continue
		}
		ticks = candidate
		if fits {
			return ticks
		}
	}
	// No round set fits, so leave out the labels that would touch the one before.
	var kept []Tick
	for _, tick := range ticks {
		if n := len(kept); n == 0 || apart(kept[n-1], tick) {
			kept = append(kept, tick)
		}
	}
	return kept
}

// candidates lists sets of ticks, from fine to coarse.
func (a Axis) candidates() [][]Tick {
	low, high := min(a.Low, a.High), max(a.Low, a.High)
	if !(high > low) || math.IsInf(high-low, 0) {
		return nil
	}
	var sets [][]Tick
	if a.Log && high/low > 6 {
		if high/low < 150 {
			sets = append(sets, logTicks(low, high, 1, 1, 2, 5), logTicks(low, high, 1, 1, 3))
		}
		for _, decades := range []int{1, 2, 3, 5, 10, 50, 200} {
			sets = append(sets, logTicks(low, high, decades, 1))
		}
		return sets
	}
	unit := math.Pow(10, math.Floor(math.Log10((high-low)/7)))
	for _, multiple := range []float64{1, 2, 5, 10, 20, 30, 40, 50, 100} {
		step := unit * multiple
		if (high-low)/step > 8 || a.Whole && step < 1 && multiple < 100 {
			continue
		}
		var set []Tick
		first := math.Ceil(low/step - 1e-9)
		for i := 0.0; i < 10 && (first+i)*step <= high+1e-9*step; i++ {
			set = append(set, Tick{(first + i) * step, Number((first+i)*step, 10)})
		}
		sets = append(sets, set)
	}
	return sets
}

func logTicks(low, high float64, decades int, multiples ...float64) []Tick {
	var ticks []Tick
	powers := len(multiples) == 1 && (high > 9999 || low < 0.001)
	for e := int(math.Floor(math.Log10(low))); float64(e) <= math.Log10(high)+1e-9; e++ {
		for _, m := range multiples {
			x := m * math.Pow(10, float64(e))
			switch {
			case e%decades != 0 || x < low*(1-1e-9) || x > high*(1+1e-9):
			case powers:
				ticks = append(ticks, Tick{x, powerOfTen(e)})
			default:
				ticks = append(ticks, Tick{x, Number(x, 2)})
			}
		}
	}
	return ticks
}

// Across is the room that a label needs on a level axis.
func Across(text string) float64 { return TextWidth(text) + 6 }

// Stacked is the room that a label needs on an upright axis.
func Stacked(string) float64 { return 2.2 * FontSize }
