package observe

import (
	"reflect"
	"testing"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

func TestCutKeepsEveryBaseRateAndGap(t *testing.T) {
	data := genotype.Block{
		All:  genotype.Locus{Words: 1, Positions: []int32{0, 99, 200, 299, 7}, Alleles: []uint64{1, 2, 3, 1, 2}, Missing: []uint64{12, 0, 0, 12, 0}},
		Ends: []int32{4, 5},
	}
	whole := &Layout{
		Panel: genotype.Panel{Ploidy: 2, Populations: []genotype.Population{{Name: "a", Individuals: 2}}},
		Loci:  2, Records: data, OnlyVariable: true,
		Shapes: []Shape{
			{Length: 300, Masked: []Interval{{10, 20}, {100, 150}, {150, 200}, {210, 220}}, Recombination: []RateSpan{{100, 1}, {250, 2}, {300, 3}}},
			{Length: 50},
		},
	}
	windows := genotype.Block{All: data.All, Ends: []int32{2, 4, 5}}
	windows.All.Positions = []int32{0, 99, 0, 99, 7}
	want := &Layout{
		Panel: whole.Panel, Loci: 3, Length: 120, Records: windows, Chromosomes: []int32{0, 0, 1},
		Shapes: []Shape{
			{Length: 100, Masked: []Interval{{10, 20}}, Recombination: []RateSpan{{100, 1}}},
			{Length: 100, Masked: []Interval{{10, 20}}, Recombination: []RateSpan{{50, 2}, {100, 3}}},
			{Length: 50},
		},
	}
	got := whole.Cut(120)
	if err := got.Validate(); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%v: got\n%+v, want\n%+v", err, got, want)
	}
	if got := whole.CutGenotypes(&data, 120); !reflect.DeepEqual(*got, windows) {
		t.Errorf("got %+v, want %+v", got, windows)
	}
}
