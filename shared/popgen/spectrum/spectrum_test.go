package spectrum

import (
	"slices"
	"testing"
)

func TestSizesTradeSitesForHaplotypes(t *testing.T) {
	c := Coverage{Calls: [][]int{{20, 20}, {16, 20}, {4, 20}}, Bases: []float64{10, 85, 5}}
	if got := c.BestSizes([]int{0, 0}, 2); !slices.Equal(got, []int{16, 20}) || c.Exposure(got) != 95 {
		t.Errorf("got %v", got)
	}
}
