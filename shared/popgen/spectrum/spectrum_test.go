package spectrum

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestSizesTradeSitesForHaplotypes(t *testing.T) {
	c := Coverage{Calls: [][]int{{20, 20}, {16, 20}, {4, 20}}, Bases: []float64{10, 85, 5}}
	if got := c.BestSizes([]int{0, 0}, 2); !slices.Equal(got, []int{16, 20}) || c.Exposure(got) != 95 {
		t.Errorf("got %v", got)
	}
}

// A filter of 11 among 200 haplotypes puts a removed site's count among 40 at 2 on average, and seldom above 5.
func TestACappedTableLeavesOutTheCellsThatAFilterReaches(t *testing.T) {
	for limit, want := range map[int]int{0: 11, 20: 6} {
		d := &Design{Sizes: []int{100, 100}, Cap: limit, MinMinor: 11}
		g := NewGrid(d)
		if least := slices.IndexFunc(g.Bin, func(bin int32) bool { return bin >= 0 }); least != want || d.MasksFilter() != (limit == 0) {
			t.Errorf("with a cap of %d, the first cell that counts has %d alleles", limit, least)
		}
	}
}

// Projection keeps the neutral spectrum of one population, in which a cell's SNPs are shared hypergeometrically.
func TestProjectingAGridKeepsTheNeutralSpectrum(t *testing.T) {
	neutral := func(g *Grid) []float64 {
		cells := make([]float64, len(g.Bin))
		for _, table := range g.Tables {
			for cell := table.First + 1; cell < table.End; cell++ {
				derived := g.Derived(&table, cell)
				ways := -logChoose(table.Haplotypes(), derived)
				for i, size := range table.Sizes {
					ways += logChoose(size, g.Count(&table, cell, i))
				}
				cells[cell] = math.Exp(ways) / float64(derived)
			}
		}
		return g.Gather(cells, 0)
	}
	whole := NewGrid(&Design{Sizes: []int{6, 5, 3}, Folded: true})
	pairs := &Design{Sizes: []int{6, 5, 3}, Folded: true, Pairwise: true, Cap: 2, SingleCap: 4}
	got := whole.Project(neutral(whole), pairs)
	if want := neutral(NewGrid(pairs)); !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
}
