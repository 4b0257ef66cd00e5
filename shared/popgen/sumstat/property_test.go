package sumstat_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

func everything(d sampleData, names ...string) sumstat.Config {
	return sumstat.Config{Panel: d.panel, Names: names, Length: testLength, Phased: true, Polarised: true, Linkage: true, Spread: true}
}

func statistics(set *sumstat.Set, block *genotype.Block) []float64 {
	return set.Finish(nil, set.NewSummariser().Block(block, false))
}

func wantSame(t *testing.T, what string, names []string, got, want []float64) {
	t.Helper()
	for i, name := range names {
		if !near(got[i], want[i]) {
			t.Fatalf("%s: %s = %v, want %v", what, name, got[i], want[i])
		}
	}
}

// Each exchange is something that the data does not know, so no default statistic may see it.
func TestDefaultStatisticsIgnoreWhatIsUnknown(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	exchanges := []struct {
		name              string
		phased, polarised bool
		apply             func(d sampleData)
	}{
		{"REF and ALT", true, false, func(d sampleData) {
			for _, s := range slices.Concat(d.loci...) {
				flip := rng.IntN(2)
				for h, call := range s.calls {
					if call != missing {
						s.calls[h] ^= flip
					}
				}
			}
		}},
		{"the alleles of a genotype", false, true, func(d sampleData) {
			for _, s := range slices.Concat(d.loci...) {
				for calls := range slices.Chunk(s.calls, d.panel.Ploidy) {
					if rng.IntN(2) == 0 {
						slices.Reverse(calls)
					}
				}
			}
		}},
		{"individuals within a population", true, true, func(d sampleData) {
			for pop, p := range d.panel.Populations {
				order, ploidy := rng.Perm(p.Individuals), d.panel.Ploidy
				for _, s := range slices.Concat(d.loci...) {
					before := slices.Clone(d.of(s, pop))
					for to, from := range order {
						copy(d.of(s, pop)[to*ploidy:], before[from*ploidy:][:ploidy])
					}
				}
			}
		}},
		{"loci", true, true, func(d sampleData) { slices.Reverse(d.loci) }},
	}
	for _, e := range exchanges {
		for range 100 {
			d := randomData(rng)
			config := everything(d)
			config.Phased, config.Polarised, config.Linkage = e.phased, e.polarised, rng.IntN(4) > 0
			set := newSet(t, config)
			before := statistics(set, d.block())
			if i := slices.IndexFunc(before, math.IsNaN); i >= 0 {
				t.Fatalf("%s is undefined", set.Names()[i])
			}
			e.apply(d)
			wantSame(t, "exchanging "+e.name, set.Names(), statistics(set, d.block()), before)
		}
	}
}

// A block of one locus shares nothing, so this also checks what is remembered of loci with one SNP.
func TestTermsAndProductsAddUpOverLoci(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	for trial := range 30 {
		d := randomData(rng)
		config := everything(d, "default", "msabc", "li-jakobsson")
		if trial%3 == 0 {
			config = sumstat.Config{Panel: d.panel}
		}
		set, block := newSet(t, config), d.block()
		var want sumstat.Sums
		for i := range block.Loci() {
			one := set.NewSummariser().Block(oneLocus(block, i), false)
			for a, x := range one.Terms {
				for _, y := range one.Terms[:a+1] {
					one.Products = append(one.Products, x*y)
				}
			}
			want.Add(one)
		}
		got := set.NewSummariser().Block(block, true)
		wantSame(t, "terms", termNames(set), got.Terms, want.Terms)
		if got.Loci != want.Loci || !slices.EqualFunc(got.Products, want.Products, near) {
			t.Fatalf("trial %d: the products differ from those of single loci", trial)
		}
	}
}

func TestAStatisticNeedsOnlyTheMeansOfItsOwnTerms(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for range 5 {
		d := randomData(rng)
		set := newSet(t, everything(d, "default", "msabc"))
		sums := set.NewSummariser().Block(d.block(), false)
		const copies = 1e12
		many := sumstat.Sums{Loci: sums.Loci * copies}
		for _, x := range sums.Terms {
			many.Terms = append(many.Terms, x*copies)
		}
		want := set.Finish(nil, many)
		for i, name := range set.Names() {
			means := slices.Repeat([]float64{math.NaN()}, set.Terms())
			for _, term := range set.Uses(i) {
				means[term] = sums.Terms[term] / float64(sums.Loci)
			}
			if got := set.FinishMeans(nil, means)[i]; !near(got, want[i]) {
				t.Errorf("%s = %v from its terms' means, want %v", name, got, want[i])
			}
		}
	}
}

// Eight large populations with gaps give more kinds of site than the summariser remembers.
func TestSumsDoNotDependOnEarlierBlocks(t *testing.T) {
	layout := observe.Layout{Panel: newPanel(2, slices.Repeat([]int{20}, 8)...), Loci: 3000, Length: 100_000, Missing: 0.2}
	short := simulate(t, &layout, 0.2, 0)
	layout.Loci = 2
	long := simulate(t, &layout, 500, 0)
	for _, config := range []sumstat.Config{{}, {Names: []string{"default", "msabc-unphased", "NOA"}, Phased: true, Polarised: true}} {
		config.Panel = layout.Panel
		set := newSet(t, config)
		used := set.NewSummariser()
		for i, block := range []*genotype.Block{short, long, short, oneLocus(short, 0), short} {
			got := used.Block(block, false)
			if !slices.Equal(got.Terms, set.NewSummariser().Block(block, false).Terms) {
				t.Errorf("block %d differs after others", i)
			}
			if segs := got.Terms[set.Uses(slices.Index(set.Names(), "segs"))[0]]; int(segs) != block.All.Sites() {
				t.Errorf("block %d has %d sites, but segs is %v", i, block.All.Sites(), segs)
			}
		}
	}
}

func TestAWarmSummariserAllocatesOnlyItsResult(t *testing.T) {
	layout := observe.Layout{Panel: newPanel(2, 10, 10), Loci: 200, Length: testLength, Missing: 0.1}
	block := simulate(t, &layout, 2, 2)
	summariser := newSet(t, everything(sampleData{panel: layout.Panel}, "default", "msabc", "li-jakobsson")).NewSummariser()
	if n := testing.AllocsPerRun(3, func() { summariser.Block(block, false) }); n != 1 {
		t.Errorf("%v allocations for a block, want 1", n)
	}
}

// termNames calls each term after a statistic that uses it.
func termNames(set *sumstat.Set) []string {
	names := make([]string, set.Terms())
	for i, name := range set.Names() {
		for _, term := range set.Uses(i) {
			names[term] = "a term of " + name
		}
	}
	return names
}
