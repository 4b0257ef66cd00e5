package study

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
	"github.com/demeflow/demeflow/shared/testkit"
)

// pairStudy samples two haplotypes from 1,000 diploids, so that θ is 4,000 times a locus's mutation rate.
func pairStudy(t *testing.T, genome string, layout observe.Layout) *Study {
	t.Helper()
	a, err := analysis.Parse("a.yaml", []byte(`
parameters: {N: {uniform: [500, 2000]}}
demography: {time_units: generations, demes: [{name: a, epochs: [{start_size: N}]}]}
samples: {a: 1}
genome: {loci: 1, length: 1, recombination_rate: 0, `+genome+"}"))
	if err != nil {
		t.Fatal(err)
	}
	layout.Panel = genotype.Panel{Populations: []genotype.Population{{Name: "a", Individuals: 1}}, Ploidy: 2}
	s, err := New(a, &layout)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func eachLocus(t *testing.T, s *Study, o Order, visit func(*genotype.Locus)) {
	t.Helper()
	var block genotype.Block
	var locus genotype.Locus
	simulator := s.NewSimulator()
	if err := simulator.Prepare(o, 0, []float64{1000}); err != nil {
		t.Fatal(err)
	}
	for b := range s.Blocks(o) {
		if err := simulator.Block(&block, b); err != nil {
			t.Fatal(err)
		}
		for i := range block.Loci() {
			block.View(&locus, i)
			visit(&locus)
		}
	}
}

// A pair's SNPs are Poisson given θ·f·T, with T exponential and f the locus's factor. So E[S] = θ and
// E[S(S−1)] = 2θ²(1+cv²). Given S > 0, S is 1 plus a copy of itself. Each check fails once in a million.
func TestLociFollowTheory(t *testing.T) {
	const n, theta = 200_000, 0.4
	for name, c := range map[string]struct {
		genome       string
		onlyVariable bool
		mean, pairs  float64
	}{
		"plain":                 {"mutation_rate: 1e-7", false, theta, 2 * theta * theta},
		"mutation rates vary":   {"mutation_rate: {mean: 1e-7, cv: 0.7}", false, theta, 2 * theta * theta * 1.49},
		"sizes vary":            {"mutation_rate: 1e-7, size_cv: 1.2", false, theta, 2 * theta * theta * 2.44},
		"only loci with a SNP":  {"mutation_rate: 1e-7", true, 1 + theta, 2*theta*theta + 2*theta},
		"SMC′ with those alone": {"mutation_rate: 1e-7, algorithm: smc-prime", true, 1 + theta, 2*theta*theta + 2*theta},
	} {
		var sum, squares [2]float64
		eachLocus(t, pairStudy(t, c.genome, observe.Layout{Loci: n, Length: 1000, OnlyVariable: c.onlyVariable}), Order{}, func(l *genotype.Locus) {
			for i, x := range [2]float64{float64(l.Sites()), float64(l.Sites() * (l.Sites() - 1))} {
				sum[i], squares[i] = sum[i]+x/n, squares[i]+x*x/n
			}
		})
		for i, want := range [2]float64{c.mean, c.pairs} {
			testkit.Near(t, name, sum[i], want, math.Sqrt((squares[i]-sum[i]*sum[i])/n))
		}
	}
}

// Half the loci are short and plain; the others mutate only in their second half, three times as fast.
func TestSampledLociFollowTheLayoutsShapes(t *testing.T) {
	layout := observe.Layout{Loci: 10}
	for range 5 {
		layout.Shapes = append(layout.Shapes, observe.Shape{Length: 500},
			observe.Shape{Length: 2000, Mutation: []observe.RateSpan{{End: 1000}, {End: 2000, Rate: 3e-7}}})
	}
	const n = 100_000
	var snps [4]float64
	eachLocus(t, pairStudy(t, "mutation_rate: 1e-7", layout), Order{Sampled: n}, func(l *genotype.Locus) {
		for _, position := range l.Positions {
			snps[position/500] += 2.0 / n
		}
	})
	for i, theta := range [4]float64{0.2, 0, 0.6, 0.6} {
		testkit.Near(t, "SNPs in a quarter", snps[i], theta, math.Sqrt((theta+theta*theta)/(n/2)))
	}
}

func TestARowDependsOnlyOnItsIndex(t *testing.T) {
	s := pairStudy(t, "mutation_rate: 1e-7, size_cv: 0.5", observe.Layout{Loci: 20_000, Length: 100})
	rows := func(o Order, threads int) (rows []Row) {
		if err := s.Rows(t.Context(), o, threads, func(r Row) { rows = append(rows, r) }); err != nil {
			t.Fatal(err)
		}
		slices.SortFunc(rows, func(a, b Row) int { return a.Index - b.Index })
		return rows
	}
	all := rows(Order{Purpose: Table, Count: 6}, 1)
	if some := rows(Order{Purpose: Table, First: 3, Count: 3}, 3); !reflect.DeepEqual(some, all[3:]) {
		t.Errorf("rows 3 to 5 alone = %v, want %v", some, all[3:])
	}
	if other := rows(Order{Purpose: Pseudo, Count: 1}, 1); other[0].Values[0] == all[0].Values[0] {
		t.Error("test data repeats a row of the table")
	}
}

func TestAWarmSimulatorAllocatesNothing(t *testing.T) {
	s := pairStudy(t, "mutation_rate: 1e-7, size_cv: 0.5", observe.Layout{Loci: 500, Length: 1000, Missing: 0.1})
	simulator := s.NewSimulator()
	err := simulator.Prepare(Order{}, 0, []float64{1000})
	var block genotype.Block
	if n := testing.AllocsPerRun(2, func() { err = simulator.Block(&block, 0) }); n > 0 || err != nil {
		t.Errorf("%v allocations for a block, error %v", n, err)
	}
}
