package optimise

import (
	"math"
	"testing"
)

func TestRosenbrocksValley(t *testing.T) {
	valley := func(r, at []float64) { r[0], r[1] = 1000*(at[1]-at[0]*at[0]), 100*(1-at[0]) }
	for _, c := range []struct{ high, want float64 }{{5, 1}, {0.5, 0.5}} {
		at, _ := Squares{Count: 2, Residuals: valley, Low: []float64{-5, -5}, High: []float64{c.high, 5}}.Minimise([]float64{-1.2, 1})
		if math.Abs(at[0]-c.want) > 1e-3 || math.Abs(at[1]-c.want*c.want) > 1e-3 {
			t.Errorf("with x up to %g: %v", c.high, at)
		}
	}
	left := Squares{Count: 2, Residuals: valley, Low: []float64{-5, -5}, High: []float64{5, 5}}
	left.Allows = func(at []float64) bool { return at[0] < 0 }
	// The search stops where it meets a constraint, rather than follow it.
	if at, least := left.Minimise([]float64{-1.2, 1}); !(at[0] < 0 && at[0] > -0.01) {
		t.Errorf("with x below 0: %v, sum %g", at, least)
	}
}
