package estimator

import (
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
	"github.com/demeflow/demeflow/shared/testkit"
)

// blockSums are so unlike in size that any other order of addition rounds differently.
func blockSums(block int) sumstat.Sums {
	return sumstat.Sums{Loci: 1, Terms: []float64{[]float64{1e16, 1, -1e16, 0.1, 3, 1e-9, 7e15}[block%7]}}
}

// vectors does what the statistics service does with a span of a lot.
func vectors(lot contracts.Lot, span contracts.Span) *contracts.Vectors {
	v := &contracts.Vectors{Ticket: contracts.Ticket{Span: span}}
	for at := span.First; at < span.End; {
		piece := contracts.Piece{Blocks: 1}
		if (at-lot.First)%lot.Blocks == 0 {
			piece = contracts.Piece{Blocks: min(lot.Blocks, span.End-at), Values: []float64{float64(at)}}
		}
		var sums sumstat.Sums
		for range piece.Blocks {
			sums.Add(blockSums(at))
			at++
		}
		piece.Loci, piece.Terms = sums.Loci, sums.Terms
		v.Pieces = append(v.Pieces, piece)
	}
	return v
}

func TestRowsComeOnceWithTheSameBitsHoweverJobsAreCutAndRepeated(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		a := &assembler{open: map[int]*draw{}}
		want, got := map[[2]int]study.Row{}, map[[2]int]study.Row{}
		var messages []*contracts.Vectors
		for order := range rapid.IntRange(1, 3).Draw(t, "orders") {
			blocks := rapid.IntRange(1, 6).Draw(t, "blocks")
			a.order(study.Order{First: 10, Count: rapid.IntRange(0, 4).Draw(t, "draws")}, study.Shape{Blocks: blocks, Loci: blocks, Terms: 1, Values: 1})
			lot := a.stage.Lots[order]
			for i, piece := range vectors(lot, lot.Span).Pieces {
				want[[2]int{order, 10 + i}] = study.Row{Index: 10 + i, Values: piece.Values, Sums: sumstat.Sums{Loci: piece.Loci, Terms: piece.Terms}}
			}
			for range rapid.IntRange(1, 3).Draw(t, "times") {
				for at := lot.First; at < lot.End; {
					span := contracts.Span{First: at, End: rapid.IntRange(at+1, min(at+8, lot.End)).Draw(t, "end")}
					messages, at = append(messages, vectors(lot, span)), span.End
				}
			}
		}
		for _, v := range rapid.Permutation(messages).Draw(t, "sequence") {
			err := a.add(v, func(order int, row study.Row) {
				if _, again := got[[2]int{order, row.Index}]; again {
					t.Fatalf("row %d came twice", row.Index)
				}
				got[[2]int{order, row.Index}] = row
			})
			if err != nil {
				t.Fatal(err)
			}
		}
		if !reflect.DeepEqual(got, want) || !a.complete() || len(a.open) > 0 || a.lociDone != a.loci {
			t.Fatalf("rows %v, want %v; %d draws are open", got, want, len(a.open))
		}
	})
}

func TestVectorsThatDoNotFitChangeNothing(t *testing.T) {
	a := &assembler{open: map[int]*draw{}}
	a.order(study.Order{Count: 2}, study.Shape{Blocks: 3, Loci: 30, Terms: 1, Values: 1})
	for name, damage := range map[string]func(*contracts.Vectors){
		"past the stage":       func(v *contracts.Vectors) { v.First, v.End = 6, 12 },
		"past the lot":         func(v *contracts.Vectors) { v.First, v.End = 3, 9 },
		"summed mid-draw":      func(v *contracts.Vectors) { v.Pieces[0].Blocks, v.Pieces[1].Blocks = 1, 5 },
		"a term too many":      func(v *contracts.Vectors) { v.Pieces[1].Terms = []float64{1, 2} },
		"products not ordered": func(v *contracts.Vectors) { v.Pieces[1].Products = []float64{1} },
		"no values":            func(v *contracts.Vectors) { v.Pieces[1].Values = nil },
	} {
		v := vectors(a.stage.Lots[0], a.stage.Lots[0].Span)
		damage(v)
		if err := a.add(v, func(int, study.Row) { t.Errorf("%s: gave a row", name) }); !contracts.IsRejection(err) || len(a.done) > 0 {
			t.Errorf("%s: %v, with %v done", name, err, a.done)
		}
	}
}
