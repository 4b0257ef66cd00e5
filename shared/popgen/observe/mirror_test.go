package observe_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
	"github.com/demeflow/demeflow/shared/testkit"
)

// mirror returns a function that mirrors the sites of a text as the given locus.
func mirror(t *testing.T, layout *observe.Layout, e observe.Errors) func(like int, text string) *genotype.Locus {
	t.Helper()
	if err := layout.Validate(); err != nil {
		t.Fatal(err)
	}
	m, rng := observe.NewMirror(layout), random.New(1)
	m.SetErrors(e)
	return func(like int, text string) *genotype.Locus {
		l := parse(layout.Panel, text)
		if err := m.Apply(l, like, &rng); err != nil {
			t.Fatal(err)
		}
		return l
	}
}

func records(panel genotype.Panel, loci ...string) (block genotype.Block) {
	block.Reset(panel.Words())
	for _, text := range loci {
		block.Append(parse(panel, text))
	}
	return block
}

func TestSitesGetCallableBasesOfTheirOwn(t *testing.T) {
	panel := diploids(1)
	apply := mirror(t, &observe.Layout{Panel: panel, Loci: 3, Shapes: []observe.Shape{
		{Length: 10},
		{Length: 10, Masked: []observe.Interval{{0, 2}, {4, 6}, {6, 7}, {9, 10}}},
		{Length: 10, Masked: []observe.Interval{{0, 10}}},
	}}, observe.Errors{})
	for _, c := range []struct {
		like    int
		in, out []int32
	}{
		{0, []int32{0, 4, 9}, []int32{0, 4, 9}},
		{0, []int32{3, 3, 4, 8}, []int32{3, 4, 5, 8}},
		{0, []int32{0, 8, 9, 9}, []int32{0, 7, 8, 9}},
		{1, []int32{0, 1, 2, 4, 6, 7, 9}, []int32{2, 7}},
		{1, []int32{3, 3, 5, 5}, []int32{3, 7}},
		{1, []int32{2, 2, 3, 3, 8, 8}, []int32{2, 3, 7, 8}},
		{2, []int32{1, 1}, nil},
	} {
		var text string
		for _, at := range c.in {
			text += fmt.Sprintf(" %d:01", at)
		}
		if l := apply(c.like, text); !slices.Equal(l.Positions, c.out) || len(l.Alleles) != len(c.out) {
			t.Errorf("%v became %v, want %v", c.in, l.Positions, c.out)
		}
	}
}

func TestCrowdedSitesAreTreatedAlike(t *testing.T) {
	const draws = 20_000
	panel, first := diploids(2), map[string]float64{}
	apply := mirror(t, &observe.Layout{Panel: panel, Loci: 1, Length: 2}, observe.Errors{})
	for range draws {
		first[calls(panel, apply(0, "1:1000 1:1100 1:1110"), 0)]++
	}
	for _, site := range []string{"1000", "1100", "1110"} {
		wantShare(t, site, first[site], draws, 1.0/3)
	}
}

func TestSitesTakeTheGapsOfTheNearestRecord(t *testing.T) {
	panel := diploids(3)
	layout := &observe.Layout{Panel: panel, Loci: 4, Shapes: []observe.Shape{{Length: 100}, {Length: 1000}, {Length: 100}, {Length: 100}}}
	layout.Records = records(panel, "10:..0000 20:000000 50:0000..", "", "5:00..00")
	apply := mirror(t, layout, observe.Errors{})
	got := format(panel, apply(0, "0:111000 5:110000 15:101010 16:101010 35:101010 36:101010 99:111101"))
	if want := "0:..1000 15:..1010 16:101010 35:101010 36:1010.."; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	const draws = 5000
	seen := map[string]float64{}
	for range draws {
		seen[format(panel, apply(1, "100:101010 200:101010"))]++
		seen[format(panel, apply(3, "90:101010"))]++
	}
	for _, want := range []string{"100:..1010 200:101010", "100:10..10 200:10..10", "90:1010..", "90:10..10"} {
		wantShare(t, "borrowed "+want, seen[want], draws, 0.5)
	}
}

// Half of the loci are seen in 4 individuals and half in 20. Those with a SNP are mostly of the
// second kind: without a filter, borrowing evenly from them gives 40% of the first.
func TestBorrowedGapsAreNotThoseOfVariableLociAlone(t *testing.T) {
	const loci, theta = 20_000, 0.1
	for name, c := range map[string]struct{ earlier, declared observe.Filter }{
		"no filter":            {},
		"filters applied here": {declared: observe.Filter{MinMAC: 3, MaxMissing: new(0.5)}},
		"one SNP a locus":      {earlier: observe.Filter{SNPsPerLocus: "random"}},
		"an earlier count":     {observe.Filter{MinMAC: 2}, observe.Filter{MinMAC: 2}},
		"an earlier frequency": {observe.Filter{MinMAF: 0.1}, observe.Filter{MinMAF: 0.1}},
	} {
		panel, rng := diploids(20), random.New(2)
		layout, earlier := &observe.Layout{Panel: panel, Loci: loci, Length: 100,
			Filter: c.declared}, observe.NewSieve(&observe.Layout{Panel: panel, Filter: c.earlier})
		layout.Records.Reset(1)
		var census observe.Census
		for i := range loci {
			n, text, scale := 8+i%2*32, "", theta*rng.Gamma(4)/4
			for copies := 1; copies < n; copies++ {
				for range rng.Poisson(scale / float64(copies)) {
					text += " 0:" + strings.Repeat("1", copies) + strings.Repeat("0", n-copies) + strings.Repeat(".", 40-n)
				}
			}
			l := parse(panel, text)
			earlier.Apply(l, &rng)
			census.Add(l, 0)
			layout.Records.Append(l)
		}
		layout.ChooseDonors(&census)
		layout.Filter = observe.Filter{}
		apply, sparse := mirror(t, layout, observe.Errors{}), 0.0
		for i := range loci {
			sparse += flag(strings.Contains(calls(panel, apply(i, "0:1"), 0), "."))
		}
		// The estimate rests on 3,000 variable loci or more, and the draws add to its error.
		testkit.Near(t, name+": share of sparse loci", sparse/loci, 0.5, math.Sqrt(0.25/3000+0.25/loci))
	}
}

func TestCallsGoMissingIndependently(t *testing.T) {
	const draws, share = 3000, 0.3
	for _, ploidy := range []int{1, 2} {
		panel := diploids(70)
		panel.Ploidy = ploidy
		apply := mirror(t, &observe.Layout{Panel: panel, Loci: 1, Length: 10, Missing: share}, observe.Errors{})
		site := strings.Repeat("01", 35*ploidy)
		var gaps, neighbours, twice float64
		for range draws {
			l := apply(0, "1:"+site+" 2:"+site)
			a, b := calls(panel, l, 0), calls(panel, l, 1)
			for h := 0; h < len(a); h += 2 * ploidy {
				if strings.Contains(a, "!") || (a[h] == '.') != (a[h+ploidy-1] == '.') {
					t.Fatalf("a broken call in %s", a)
				}
				gaps += flag(a[h] == '.')
				neighbours += flag(a[h] == '.' && a[h+ploidy] == '.')
				twice += flag(a[h] == '.' && b[h] == '.')
			}
		}
		wantShare(t, "missing", gaps, 35*draws, share)
		wantShare(t, "neighbours missing", neighbours, 35*draws, share*share)
		wantShare(t, "missing at both sites", twice, 35*draws, share*share)
	}
}

func flag(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

func TestSNPsAreLostAndMisreadAtTheirRates(t *testing.T) {
	const draws = 20_000
	panel, seen := diploids(3), map[string]float64{}
	layout := &observe.Layout{Panel: panel, Loci: 1, Length: 10, SNPLoss: 0.1, Records: records(panel, "0:0000..")}
	apply := mirror(t, layout, observe.Errors{Ancestral: 0.2})
	for range draws {
		seen[format(panel, apply(0, "3:100010"))]++
	}
	for site, want := range map[string]float64{"": 0.1, "3:1000..": 0.9 * 0.8, "3:0111..": 0.9 * 0.2} {
		wantShare(t, site, seen[site], draws, want)
	}
}

func TestPhaseSwitchesBetweenHeterozygousSites(t *testing.T) {
	const draws, rate = 1000, 0.15
	panel := diploids(40)
	apply := mirror(t, &observe.Layout{Panel: panel, Loci: 1, Length: 10}, observe.Errors{Switch: rate})
	hets, homs := strings.Repeat("01", 40), strings.Repeat("0011", 20)
	var near, far float64
	for range draws {
		l := apply(0, "1:"+hets+" 2:"+homs+" 3:"+hets+" 4:"+hets)
		a, b, c := calls(panel, l, 0), calls(panel, l, 2), calls(panel, l, 3)
		for h := 0; h < 80; h += 2 {
			if calls(panel, l, 1) != homs || b[h] == b[h+1] {
				t.Fatalf("a genotype changed: %s", format(panel, l))
			}
			near, far = near+flag(a[h] != b[h]), far+flag(a[h] != c[h])
		}
	}
	wantShare(t, "switches between neighbours", near, 40*draws, rate)
	wantShare(t, "switches over two steps", far, 40*draws, 2*rate*(1-rate))
}

func TestAWarmMirrorAllocatesNothing(t *testing.T) {
	panel, rng := diploids(3), random.New(1)
	m := observe.NewMirror(&observe.Layout{Panel: panel, Loci: 1, Length: 100, SNPLoss: 0.1, Records: records(panel, "0:0000..")})
	m.SetErrors(observe.Errors{Switch: 0.1, Ancestral: 0.1, Sequencing: true, Depth: 4, ReadError: 0.02})
	var l genotype.Locus
	if n := testing.AllocsPerRun(10, func() {
		for range 1000 {
			l.Reset(1)
			l.Positions, l.Alleles = append(l.Positions, 3, 3, 50), append(l.Alleles, 1, 3, 5)
			if err := m.Apply(&l, 0, &rng); err != nil {
				t.Fatal(err)
			}
		}
	}); n > 0 {
		t.Errorf("%v allocations in 1,000 loci", n)
	}
}

func TestAnInconsistentLayoutIsRefused(t *testing.T) {
	panel := diploids(2)
	for want, spoil := range map[string]func(l *observe.Layout){
		"ploidy 3":             func(l *observe.Layout) { l.Panel.Ploidy = 3 },
		"0 individuals":        func(l *observe.Layout) { l.Panel.Populations = nil },
		"a share of NaN":       func(l *observe.Layout) { l.SNPLoss = math.NaN() },
		"loci of 0 bases":      func(l *observe.Layout) { l.Shapes = nil },
		"shapes for 2 of 3":    func(l *observe.Layout) { l.Loci = 3 },
		"mask of locus 2":      func(l *observe.Layout) { l.Shapes[1].Masked = []observe.Interval{{5, 11}} },
		"do not cover":         func(l *observe.Layout) { l.Shapes[1].Mutation = []observe.RateSpan{{End: 9}} },
		"records do not fit":   func(l *observe.Layout) { l.Records.Ends[1] = 7 },
		"records of locus 1":   func(l *observe.Layout) { l.Records.All.Positions[0] = 9 },
		"outside the samples":  func(l *observe.Layout) { l.Records.All.Missing[0] = 1 << 4 },
		"locus 2 lends gaps":   func(l *observe.Layout) { l.Donors = []int32{1} },
		"depths for 1 of 2":    func(l *observe.Layout) { l.Depths = [][]int64{{1}} },
		`snps_per_locus "one"`: func(l *observe.Layout) { l.Filter.SNPsPerLocus = "one" },
	} {
		l := &observe.Layout{Panel: panel, Loci: 2, Shapes: []observe.Shape{{Length: 10}, {Length: 10}},
			Records: records(panel, "1:..00 2:0000", "")}
		spoil(l)
		if err := l.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
