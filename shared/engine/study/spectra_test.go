package study

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
	"github.com/demeflow/demeflow/shared/testkit"
)

// Each comparison in this file fails for about one seed in a million.

func studyOf(t *testing.T, text string, layout observe.Layout, d *spectrum.Design) *Study {
	t.Helper()
	a, err := analysis.Parse("a.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	s, err := New(a, &layout)
	if err == nil && d != nil {
		rng := random.New(1)
		d.Exposure = layout.Coverage(&rng).Exposure(d.Sizes)
		err = s.UseSpectrum(d)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// meanSpectrum returns each bin's mean over an order's draws and its standard error.
func meanSpectrum(t *testing.T, s *Study, o Order) (means, errors []float64) {
	t.Helper()
	o.Work, o.Count = Spectra, 400
	columns := make([][]float64, s.Spectrum.Bins)
	err := s.Rows(t.Context(), o, 1, func(row Row) {
		for bin, x := range row.Sums.Terms {
			columns[bin] = append(columns[bin], x)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, column := range columns {
		mean, sd := stat.MeanStdDev(column, nil)
		means, errors = append(means, mean), append(errors, sd/math.Sqrt(float64(o.Count))+1e-9*mean)
	}
	return means, errors
}

func panel(individuals ...int) genotype.Panel {
	p := genotype.Panel{Ploidy: 2}
	for i, n := range individuals {
		p.Populations = append(p.Populations, genotype.Population{Name: string(rune('a' + i)), Individuals: n})
	}
	return p
}

const tangled = `
demography:
  time_units: generations
  demes:
    - {name: a, epochs: [{start_size: 1000, end_time: 900}, {start_size: 500, end_size: 3000}]}
    - {name: b, ancestors: [a], start_time: 1500, epochs: [{start_size: 800}]}
    - {name: c, ancestors: [a, b], proportions: [0.3, 0.7], start_time: 400, epochs: [{start_size: 100, end_size: 900, size_function: linear}]}
  migrations: [{source: a, dest: b, rate: 5e-4, start_time: 1000}]
samples: {a: 1, b: {individuals: 1, time: 200}, c: 1}
genome: {length: 1, recombination_rate: 1e-6, mutation_rate: 2e-6, size_cv: 0.4, migration_cv: 0.5}
data: {ancestral: ref, ancestral_error: 0.1}
`

// Exact branch lengths at the projected sizes must give what mutations, gaps, filters and projection give.
func TestExpectedSpectrumMirrorsTheData(t *testing.T) {
	shapes := slices.Repeat([]observe.Shape{{Length: 100}, {Length: 200, Masked: []observe.Interval{{Start: 20, End: 170}}}}, 150)
	for name, c := range map[string]struct {
		observe.Layout
		spectrum.Design
	}{
		"joint":    {observe.Layout{Loci: 300, Length: 100}, spectrum.Design{Sizes: []int{2, 1, 3}}},
		"pairs":    {observe.Layout{Loci: 300, Shapes: shapes, SNPLoss: 0.2}, spectrum.Design{Sizes: []int{4, 3, 2}, Pairwise: true, Folded: true}},
		"capped":   {observe.Layout{Loci: 300, Length: 100, Missing: 0.1}, spectrum.Design{Sizes: []int{4, 5, 2}, Cap: 2, SingleCap: 4}},
		"filtered": {observe.Layout{Loci: 300, Length: 100, Missing: 0.3, Filter: observe.Filter{MinMAC: 2, MaxMissing: new(0.25)}}, spectrum.Design{Sizes: []int{2, 2, 2}, MinMinor: 2}},
	} {
		c.Panel, c.Polarised = panel(3, 3, 3), true
		s := studyOf(t, tangled, c.Layout, &c.Design)
		want, wantErrors := meanSpectrum(t, s, Order{Purpose: Pseudo})
		got, _, err := s.ExpectedSpectrum(0, nil)
		if err != nil {
			t.Fatal(err)
		}
		for bin := range want {
			testkit.Near(t, fmt.Sprint(name, ", bin ", bin), got[bin], want[bin], wantErrors[bin])
		}
		if ratio := floats.Sum(got) / floats.Sum(want); math.Abs(ratio-1) > 0.035 {
			t.Errorf("%s: the totals' ratio is %.3f", name, ratio)
		}
	}
}

// Only b has calls, and its pair has θ = 0.08. Given a SNP, it has 1 + θ of them.
func TestALocusThatLacksAPopulationIsSimulatedWithoutIt(t *testing.T) {
	const loci, theta = 20_000, 0.08
	layout := observe.Layout{Panel: panel(40, 1), Loci: loci, Length: 1000, OnlyVariable: true}
	layout.Records.Reset(2)
	for range loci {
		layout.Records.Append(&genotype.Locus{Words: 2, Positions: []int32{0}, Alleles: make([]uint64, 2), Missing: layout.Panel.Mask(0, 80)})
	}
	s := studyOf(t, `
parameters: {N: {uniform: [500, 2000]}}
demography: {time_units: generations, demes: [{name: a, epochs: [{start_size: N}]}, {name: b, ancestors: [a], start_time: 500, epochs: [{start_size: N}]}]}
genome: {length: 1, recombination_rate: 0, mutation_rate: 2e-8}`, layout, nil)
	var snps, first float64
	eachLocus(t, s, Order{}, func(l *genotype.Locus) {
		for site := range l.Sites() {
			snps, first = snps+1, first+float64(l.Column(site)[1]>>16&1)
		}
	})
	testkit.Near(t, "SNPs a locus", snps/loci, 1+theta, math.Sqrt((theta+theta*theta)/loci))
	testkit.Near(t, "share on the first haplotype", first/snps, 0.5, 0.5/math.Sqrt(snps))
}
