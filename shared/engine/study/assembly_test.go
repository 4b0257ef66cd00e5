package study

import (
	"math"
	"reflect"
	"testing"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
	"github.com/demeflow/demeflow/shared/testkit"
)

func assembledPairs(loci int) observe.Layout {
	return observe.Layout{Loci: loci, Length: 1000, OnlyVariable: true, Assembly: observe.Assembly{Within: 2, Between: 2, Calls: 1}}
}

// A pair's SNPs are geometric with a ratio of q = θ/(1+θ), so of the loci with one or two, q/(1+q) have two. At θ = 16,
// eight loci in nine are lost. The check fails once in a million.
func TestAssembledLociFollowTheory(t *testing.T) {
	const n, q = 20_000, 16.0 / 17
	const want = q / (1 + q)
	two := 0.0
	eachLocus(t, pairStudy(t, "mutation_rate: 4e-6", assembledPairs(n)), Order{Purpose: Single, Count: 1}, func(l *genotype.Locus) {
		if l.Sites() > 2 {
			t.Fatalf("a locus has %d SNPs", l.Sites())
		}
		two += float64(l.Sites()-1) / n
	})
	testkit.Near(t, "the share with two SNPs", two, want, math.Sqrt(want*(1-want)/n))
}

// At θ = 400 one locus in 200 stays whole, and a block stops looking for those after some hundreds.
func TestABlockGivesUpOnAHistoryThatSplitsNearlyAllLoci(t *testing.T) {
	s := pairStudy(t, "mutation_rate: 1e-4", assembledPairs(500))
	simulator := s.NewSimulator()
	if err := simulator.Prepare(Order{Purpose: Single, Count: 1}, 0, []float64{1000}); err != nil {
		t.Fatal(err)
	}
	var first, again genotype.Block
	for _, block := range []*genotype.Block{&first, &again} {
		if err := simulator.Block(block, 0); err != nil {
			t.Fatal(err)
		}
	}
	if each := first.All.Sites() / first.Loci(); each < 200 {
		t.Errorf("a locus has %d SNPs, want about 400", each)
	}
	if !reflect.DeepEqual(first, again) {
		t.Error("a block depends on the one before it")
	}
}
