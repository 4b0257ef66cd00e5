package pilot

import (
	"math"
	"slices"
	"testing"
)

func TestPlace(t *testing.T) {
	var draws []draw
	for i := range 10 {
		draws = append(draws, draw{statistics: []float64{float64(i), float64(-i), math.NaN()}})
	}
	p := &Pilot{}
	p.place([]string{"inside", "above", "undefined"}, []float64{2.5, 1, 0}, draws)
	if want := []Range{{"inside", 2.5, 0, 9, 0.3, false}, {"above", 1, -9, 0, 1, true}}; !slices.Equal(p.Ranges, want) {
		t.Errorf("got %v, want %v", p.Ranges, want)
	}
	if draws[1].distance >= draws[6].distance {
		t.Error("a draw near the observed statistics is not the nearer")
	}
}
