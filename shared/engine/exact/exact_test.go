package exact

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/demeflow/demeflow/shared/model/demography"
)

// model samples the named demes at the present.
func model(t testing.TB, text string, sampled ...string) Model {
	t.Helper()
	g, err := demography.Read("model.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	m := Model{Graph: g, Ploidy: 2}
	for _, name := range sampled {
		deme := slices.IndexFunc(g.Demes, func(d demography.Deme) bool { return d.Name == name })
		m.Samples = append(m.Samples, demography.Sample{Deme: deme})
	}
	return m
}

func solver(t testing.TB, folded bool, tables ...[]int) *Solver {
	t.Helper()
	s, err := NewSolver(tables, folded)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *Solver) one(m Model) ([]float64, error) {
	cells := make([]float64, s.Cells())
	return cells, s.Spectra([][]float64{cells}, []Model{m})
}

func bounded(t testing.TB, m Model, haplotypes ...int) ([]float64, float64) {
	t.Helper()
	s := solver(t, false, haplotypes)
	cells := make([]float64, s.Cells())
	bound, err := s.Bounded(cells, m, 1e-6)
	if err != nil {
		t.Fatal(err)
	}
	return cells, bound
}

func near(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*math.Abs(want)) {
		t.Errorf("%s = %.12g, want %.12g within %g of it", what, got, want, tolerance)
	}
}

const lone = "time_units: generations\ndemes: [{name: A, epochs: [{start_size: 1000, end_time: 300}, {start_size: 1000}]}]"

// Fu (1995): the branches above k of any number of haplotypes have a mean length of 4N/k.
func TestOneDemeMatchesTheory(t *testing.T) {
	sizes := []int{601}
	for n := 2; n <= 120; n++ {
		sizes = append(sizes, n)
	}
	for _, n := range sizes {
		for ploidy := 1; ploidy <= 2; ploidy++ {
			m := model(t, lone, "A")
			m.Ploidy = ploidy
			cells, _ := bounded(t, m, n)
			for k := 1; k < n; k++ {
				near(t, fmt.Sprintf("cell %d of %d", k, n), cells[k], 2000*float64(ploidy)/float64(k), 1e-8)
			}
		}
	}
}

// Two islands for ever: a pair meets after 4N generations within one, and 1/2m later between them (Strobeck 1987).
func TestIslandsMatchTheory(t *testing.T) {
	m := model(t, `{time_units: generations, defaults: {epoch: {start_size: 1000}},
demes: [{name: A}, {name: B}], migrations: [{demes: [A, B], rate: 1e-4}]}`, "A", "B")
	within, _ := bounded(t, m, 2, 0)
	between, _ := bounded(t, m, 1, 1)
	near(t, "within", within[1], 2*4000, 1e-8)
	near(t, "between", between[1], 4000+5000, 1e-8)

	// With gamma factors the mean of 1/m is 1/(1 − cv²) times as large.
	m.SizeCV, m.MigrationCV = 0.8, 0.3
	between, bound := bounded(t, m, 1, 1)
	near(t, "between, with loci that vary", between[1], 4000+5000/(1-0.09), bound)
}

func TestAnAncientSampleMatchesTheory(t *testing.T) {
	m := model(t, lone, "A", "A")
	m.Samples[1].Time = 700
	cells, _ := bounded(t, m, 1, 1)
	near(t, "the ancient branch", cells[1], 2000, 1e-9)
	near(t, "the modern branch", cells[2], 2700, 1e-9)
}

// A pair's mean time to meet is the integral of its chance of not having met, here over time and over the loci.
func TestGrowthAndVaryingSizesMatchIntegrals(t *testing.T) {
	m := model(t, "{time_units: generations, demes: [{name: A, epochs: [{start_size: 500, end_time: 4000}, {end_size: 50000}]}]}", "A")
	rate := math.Log(100) / 4000
	meeting := func(factor float64) float64 {
		apart := func(t float64) float64 { return math.Exp(-math.Expm1(rate*t) / (rate * 1e5 * factor)) }
		return quad.Fixed(apart, 0, 4000, 400, nil, 0) + apart(4000)*1000*factor
	}
	cells, bound := bounded(t, m, 2)
	near(t, "growth", cells[1], 2*meeting(1), bound)
	for _, cv := range []float64{0.05, 0.5, 1, 2} {
		m.SizeCV = cv
		shape := 1 / (cv * cv)
		norm, _ := math.Lgamma(shape)
		want := 2 * quad.Fixed(func(x float64) float64 {
			return meeting(math.Exp(x)) * math.Exp(shape*(math.Log(shape)+x-math.Exp(x))-norm)
		}, -12*cv*max(1, cv), 8*min(cv, 0.7), 600, nil, 0)
		cells, bound = bounded(t, m, 2)
		near(t, fmt.Sprint("cv ", cv), cells[1], want, bound)
		cells, _ = solver(t, false, []int{2}).one(m)
		near(t, fmt.Sprint("unrefined, cv ", cv), cells[1], want, 0.02*cv*cv)
	}
}

// The reference values come from another basis, and another way to take the exponential.
func TestAgreesWithTheReference(t *testing.T) {
	for _, c := range []struct {
		name       string
		demes      []string
		haplotypes []int
		unrefined  float64
	}{
		{"sudden", []string{"A", "B", "C"}, []int{4, 3, 3}, 1e-7},
		{"growth", []string{"A", "B"}, []int{6, 5}, 2e-4},
	} {
		read := func(suffix string) string {
			text, err := os.ReadFile("testdata/" + c.name + suffix)
			if err != nil {
				t.Fatal(err)
			}
			return string(text)
		}
		m := model(t, read(".yaml"), c.demes...)
		cells, bound := bounded(t, m, c.haplotypes...)
		folded, err := solver(t, true, c.haplotypes).one(m)
		if err != nil || bound > 1e-6 {
			t.Fatalf("%s: the bound is %g, with error %v", c.name, bound, err)
		}
		rough := solver(t, false, c.haplotypes)
		rough.Rough = true
		coarse, _ := rough.one(m)
		_, values, _ := strings.Cut(read(".txt"), "\n")
		for i, field := range strings.Fields(values) {
			want, _ := strconv.ParseFloat(field, 64)
			near(t, fmt.Sprint(c.name, " cell ", i), cells[i], want, 1e-6)
			near(t, fmt.Sprint(c.name, " rough cell ", i), coarse[i], want, 50*c.unrefined)
			near(t, fmt.Sprint(c.name, " folded cell ", i), folded[i], (cells[i]+cells[len(cells)-1-i])/2, c.unrefined)
		}
	}
}

// Two islands forget their split, so a long one must give Strobeck's lengths, and for the work of a short one.
func TestAStiffPairCostsNoMore(t *testing.T) {
	const pair = `{time_units: generations, demes: [{name: A, epochs: [{start_size: 1000}]},
{name: B, ancestors: [A], start_time: %g, epochs: [{start_size: 1000}]}], migrations: [{demes: [A, B], rate: 1e-4}]}`
	var works []float64
	for _, time := range []float64{2e3, 1e6, 1e9} {
		s := solver(t, false, []int{12, 12})
		cells, err := s.one(model(t, fmt.Sprintf(pair, time), "A", "B"))
		works = append(works, s.Work)
		if err != nil || s.Work > works[0] {
			t.Errorf("after %g generations the work is %g, with error %v", time, works, err)
		}
		between := 0.0
		for cell, length := range cells {
			a, b := float64(cell/13)/12, float64(cell%13)/12
			between += length * (a*(1-b) + b*(1-a))
		}
		if time >= 1e6 {
			near(t, "between", between, 2*(4000+5000), 1e-9)
		}
	}
}

func TestFailuresAreNamedAndSpareTheOtherModels(t *testing.T) {
	const trio = `{time_units: generations, demes: [{name: A, epochs: [{start_size: 1000}]},
{name: B, ancestors: [A], start_time: 1e7, epochs: [{start_size: %g}]}, {name: C, ancestors: [A], start_time: 1e7, epochs: [{start_size: 1e5}]}],
migrations: [{demes: [A, B, C], rate: 1e-6}]}`
	apart := model(t, "{time_units: generations, defaults: {epoch: {start_size: 9}}, demes: [{name: A}, {name: B}]}", "A", "B")
	sound, stiff := model(t, fmt.Sprintf(trio, 1e5), "A", "B"), model(t, fmt.Sprintf(trio, 1e-6), "A", "B")
	s := solver(t, false, []int{6, 6})
	s.Patience = 1e5
	if _, err := s.one(apart); !errors.Is(err, errNeverMeet) {
		t.Errorf("demes apart: %v", err)
	}
	want, _ := s.one(sound)
	dst := [][]float64{make([]float64, s.Cells()), make([]float64, s.Cells())}
	if err := s.Spectra(dst, []Model{stiff, sound}); !errors.Is(err, ErrStiff) || !math.IsNaN(dst[0][1]) || !slices.Equal(dst[1], want) {
		t.Errorf("a stiff model beside a sound one: %v, %g, %g", err, dst[0][1], dst[1][1])
	}
	if _, err := NewSolver([][]int{{200, 200, 200}}, false); err == nil {
		t.Error("a table past the limit was taken")
	}
}

// BenchmarkSpectrum times one spectrum. Four of one form take as long.
func BenchmarkSpectrum(b *testing.B) {
	for _, haplotypes := range [][]int{{20, 20}, {10, 10, 10}, {20, 20, 20}, {8, 8, 8, 8}, {100, 100}} {
		text, names := "time_units: generations\ndemes:\n- {name: d0, epochs: [{start_size: 10000}]}\n", []string{"d0"}
		for d := 1; d < len(haplotypes); d++ {
			names = append(names, fmt.Sprint("d", d))
			text += fmt.Sprintf("- {name: d%d, ancestors: [d%d], start_time: %d, epochs: [{start_size: 8000}]}\n", d, d-1, 6000/d)
		}
		text += "migrations: [{rate: 5e-5, demes: [" + strings.Join(names, ",") + "]}]"
		m, s := model(b, text, names...), solver(b, false, haplotypes)
		b.Run(fmt.Sprint(len(haplotypes), "x", haplotypes[0]), func(b *testing.B) {
			before := s.Work
			for b.Loop() {
				if _, err := s.one(m); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric((s.Work-before)/float64(b.N), "work/op")
		})
	}
}
