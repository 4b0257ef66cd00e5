package observe_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
	"github.com/demeflow/demeflow/shared/testkit"
)

// readEveryBase is the sequencing model without shortcuts: every read, at every base, for each
// allele that could be false. Gaps is the pattern of the locus's record, if it has one.
func readEveryBase(layout *observe.Layout, e observe.Errors, truth *genotype.Locus, gaps string, rng *rand.Rand) string {
	panel := layout.Panel
	sources := make([][]int, panel.Individuals()) // the haplotype of each read
	for i := range sources {
		depth, least := 0, max(1, layout.Filter.MinDepth)
		for first := true; first || gaps != "" && depth < least; first = false {
			depth = int(distuv.Poisson{Lambda: e.Depth, Src: rng}.Rand())
		}
		if depth < least || gaps != "" && gaps[i*panel.Ploidy] == '.' {
			continue
		}
		for range depth {
			sources[i] = append(sources[i], i*panel.Ploidy+rng.IntN(panel.Ploidy))
		}
	}
	var sites []string
	for at := range int32(layout.Length) {
		alleles, tries := strings.Repeat("0", panel.Haplotypes()), 3
		if site := slices.Index(truth.Positions, at); site >= 0 {
			alleles, tries = calls(panel, truth, site), 1
		}
		for range tries {
			if called, ok := callBase(layout, e.ReadError, alleles, sources, rng); ok {
				sites = append(sites, fmt.Sprintf("%d:%s", at, called))
				break
			}
		}
	}
	return strings.Join(sites, " ")
}

func callBase(layout *observe.Layout, rate float64, alleles string, sources [][]int, rng *rand.Rand) (string, bool) {
	wrong, fewest := 0.01/3, 2
	if rate == 0 {
		wrong, fewest = 1e-30, 1
	}
	genotypes := map[int][]string{1: {"0", "1"}, 2: {"00", "01", "11"}}[layout.Panel.Ploidy]
	var called []byte
	var supported [2]bool
	for _, reads := range sources {
		var seen [2]int
		for _, h := range reads {
			seen[int(alleles[h]-'0')^int(flag(rng.Float64() < rate/3))]++
		}
		best, first, second := 0, 0.0, 0.0
		for g := range genotypes {
			share := wrong + (1-2*wrong)*float64(g)/float64(len(genotypes)-1)
			other := wrong + (1-2*wrong)*float64(len(genotypes)-1-g)/float64(len(genotypes)-1)
			p := math.Pow(share, float64(seen[1])) * math.Pow(other, float64(seen[0]))
			second = max(second, min(p, first))
			if p > first {
				best, first = g, p
			}
		}
		for allele, n := range seen {
			supported[allele] = supported[allele] ||
				first > second && n >= fewest && strings.IndexByte(genotypes[best], '0'+byte(allele)) >= 0
		}
		if first == second || math.Round(10*math.Log10(first/second)) < float64(layout.Filter.MinGQ) {
			called = append(called, ".."[:layout.Panel.Ploidy]...)
		} else {
			called = append(called, genotypes[best]...)
		}
	}
	return string(called), supported[0] && supported[1] && slices.Contains(called, '0') && slices.Contains(called, '1')
}

// features counts sites, alleles, gaps and heterozygotes, apart for true SNPs and for false ones.
func features(panel genotype.Panel, l, truth *genotype.Locus) (x [8]float64) {
	for site, at := range l.Positions {
		text, kind := calls(panel, l, site), 4*int(flag(slices.Contains(truth.Positions, at)))
		x[kind]++
		x[kind+1] += float64(strings.Count(text, "1"))
		x[kind+2] += float64(strings.Count(text, "."))
		for h := 0; h < len(text); h += panel.Ploidy {
			x[kind+3] += flag(text[h] != text[h+panel.Ploidy-1])
		}
	}
	return x
}

func TestSequencingMatchesReadingEveryBase(t *testing.T) {
	const draws, sites = 2500, "1:1000000000 4:0110110100 5:1111111011"
	haploids := genotype.Panel{Ploidy: 1, Populations: diploids(10).Populations}
	for name, c := range map[string]struct {
		panel       genotype.Panel
		depth, rate float64
		filter      observe.Filter
		gaps        string
	}{
		"perfect reads":  {panel: diploids(5), depth: 2},
		"errors":         {panel: diploids(5), depth: 4, rate: 0.06},
		"filtered calls": {panel: diploids(5), depth: 6, rate: 0.06, filter: observe.Filter{MinDepth: 3, MinGQ: 13}},
		"observed gaps":  {panel: diploids(5), depth: 3, rate: 0.06, filter: observe.Filter{MinDepth: 2}, gaps: "00..00..00"},
		"haploids":       {panel: haploids, depth: 2, rate: 0.09},
	} {
		layout := &observe.Layout{Panel: c.panel, Loci: 1, Length: 9, Filter: c.filter}
		if c.gaps != "" {
			layout.Records = records(c.panel, "0:"+c.gaps)
		}
		e, truth := observe.Errors{Sequencing: true, Depth: c.depth, ReadError: c.rate}, parse(c.panel, sites)
		apply, rng := mirror(t, layout, e), rand.New(rand.NewPCG(1, 1))
		var differences [8][]float64
		for range draws {
			got := features(c.panel, apply(0, sites), truth)
			for i, want := range features(c.panel, parse(c.panel, readEveryBase(layout, e, truth, c.gaps, rng)), truth) {
				differences[i] = append(differences[i], got[i]-want)
			}
		}
		for i, d := range differences {
			if mean, sd := stat.MeanStdDev(d, nil); mean != 0 {
				testkit.Near(t, fmt.Sprintf("%s, feature %d", name, i), mean, 0, sd/math.Sqrt(draws))
			}
		}
	}
}

// With perfect reads, a heterozygote at depth d is seen as one with chance 1 − 2^(1−d).
func TestObservedDepthsAreEachIndividualsOwn(t *testing.T) {
	const draws = 10_000
	panel := diploids(3)
	deep := append(make([]int64, observe.MaxDepth), 1)
	apply := mirror(t, &observe.Layout{Panel: panel, Loci: 1, Length: 1, Depths: [][]int64{deep, {0, 3, 0, 1}, {0, 0, 9}}},
		observe.Errors{Sequencing: true})
	var hets [3]float64
	for range draws {
		text := calls(panel, apply(0, "0:010110"), 0)
		for i := range hets {
			hets[i] += flag(text[2*i:2*i+2] == "010110"[2*i:2*i+2])
		}
	}
	if hets[0] != draws {
		t.Errorf("%v of %d deep heterozygotes kept their phase", hets[0], draws)
	}
	wantShare(t, "depths 1 and 3", hets[1], draws, 0.25*0.75)
	wantShare(t, "depth 2", hets[2], draws, 0.5)
}

func TestFalseSNPsFallOnCallableBasesInOrder(t *testing.T) {
	panel, seen := diploids(40), map[int32]bool{}
	layout := &observe.Layout{Panel: panel, Loci: 1, Shapes: []observe.Shape{{Length: 8, Masked: []observe.Interval{{0, 2}, {4, 7}}}}}
	apply := mirror(t, layout, observe.Errors{Sequencing: true, Depth: 4, ReadError: 0.05})
	for range 300 {
		l := apply(0, "")
		for site, at := range l.Positions {
			seen[at] = true
			if site > 0 && at <= l.Positions[site-1] {
				t.Fatalf("positions %v", l.Positions)
			}
		}
	}
	if len(seen) != 3 || !seen[2] || !seen[3] || !seen[7] {
		t.Errorf("false SNPs at %v, want 2, 3 and 7", seen)
	}
}

func TestImpossibleSequencingIsAnError(t *testing.T) {
	panel, rng := diploids(100), random.New(1)
	for want, e := range map[string]observe.Errors{
		"has no depth":      {Sequencing: true},
		"error rate of NaN": {Sequencing: true, Depth: 4, ReadError: math.NaN()},
		"which is too many": {Sequencing: true, Depth: 4, ReadError: 0.3},
	} {
		m := observe.NewMirror(&observe.Layout{Panel: panel, Loci: 1, Length: 100_000_000})
		m.SetErrors(e)
		if err := m.Apply(parse(panel, "0:1"), 0, &rng); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
