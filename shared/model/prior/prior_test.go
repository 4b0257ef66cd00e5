package prior_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/demeflow/demeflow/shared/format/document"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/testkit"
)

func read(t *testing.T, text string) *prior.Joint {
	t.Helper()
	root, err := document.Parse("a.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	var r document.Reader
	j, _ := prior.Read(&r, r.Entries(root.Get("parameters")), r.List(root.Get("constraints")))
	if r.Err != nil {
		t.Fatal(r.Err)
	}
	return j
}

const families = `parameters:
  a: {uniform: [-1, 4]}
  b: {loguniform: [1e-10, 1]}
  c: {normal: {mean: 10, sd: 4, min: 8, max: 30}}
  d: {lognormal: {median: 1e4, sdlog: 1.5, min: 100, max: 2e4}}
  e: {gamma: {shape: 2.5, scale: 3, min: 0, max: 9}}
`

// The last three rows are from scipy.stats.
func TestQuantiles(t *testing.T) {
	want := [][3]float64{
		{-0.5, 1.5, 3.5}, {1e-9, 1e-5, 0.1},
		{8.75372092513, 11.5874831456, 15.9287109551}, {1077.85914914, 5376.16258141, 15222.0445003}, {2.0119957697, 4.95717477605, 8.01280492647},
	}
	for i, p := range read(t, families).Free {
		for k, u := range []float64{0.1, 0.5, 0.9} {
			if got := p.Quantile(u); !(math.Abs(got/want[i][k]-1) < 1e-9) {
				t.Errorf("%s: Quantile(%v) = %v, want %v", p, u, got, want[i][k])
			}
		}
	}
}

func TestCDFInvertsQuantileAndItsSlopeIsTheDensity(t *testing.T) {
	free := read(t, families).Free
	testkit.Property(t, func(t *rapid.T) {
		p, u := rapid.SampledFrom(free).Draw(t, "prior"), rapid.Float64Range(0.01, 0.99).Draw(t, "u")
		if got := p.CDF(p.Quantile(u)); !(math.Abs(got-u) < 1e-9) {
			t.Fatalf("CDF(Quantile(%v)) = %v", u, got)
		}
		logConstant := func(u float64) float64 {
			width := p.ToScale(p.Quantile(u+1e-5)) - p.ToScale(p.Quantile(u-1e-5))
			return p.LogDensity(p.Quantile(u)) + math.Log(width)
		}
		if gap := logConstant(u) - logConstant(0.5); !(math.Abs(gap) < 1e-4) {
			t.Fatalf("log density is off by %v at %v", gap, u)
		}
	})
}

// The values are from scipy.stats.
func TestASmallShapeKeepsItsLowQuantiles(t *testing.T) {
	p := read(t, "parameters: {x: {gamma: {shape: 0.05, scale: 2, min: 0, max: 200}}}").Free[0]
	for u, want := range map[float64]float64{0.001: 1.16892641146e-60, 0.1: 1.16892641146e-20, 0.3: 4.07579437747e-11} {
		if got := p.Quantile(u); !(math.Abs(got/want-1) < 1e-9) {
			t.Errorf("Quantile(%v) = %v, want %v", u, got, want)
		}
	}
}

// Ordered uniforms are Beta(1, 2) and Beta(2, 1): means 1/3 and 2/3, variance 1/18.
// Each check has a false-alarm rate of one in a million.
func TestConstraintsRedraw(t *testing.T) {
	j := read(t, "parameters: {k: 2, a: {uniform: [0, 1]}, twice: k * a, b: {uniform: [0, 1]}, gap: 2 * b - twice}\nconstraints: [gap > 0]")
	const draws = 50_000
	rng := random.New(1)
	var a, gap float64
	for range draws {
		values, err := j.Sample(&rng)
		if err != nil || !j.Allows(values) {
			t.Fatalf("drew %v (%v)", values, err)
		}
		a, gap = a+values[0]/draws, gap+j.Derive(values)[1]/draws
	}
	testkit.Near(t, "mean of a", a, 1.0/3, math.Sqrt(1.0/18/draws))
	testkit.Near(t, "mean gap", gap, 2.0/3, 2*math.Sqrt(1.0/18/draws))
	for _, values := range [][]float64{{0.6, 0.5}, {0.5, 1.1}, {math.NaN(), 1}} {
		if j.Allows(values) || !math.IsInf(j.LogDensity(values), -1) {
			t.Errorf("%v is allowed", values)
		}
	}
}

func TestBoundsSurviveTheTripThroughTheLogarithm(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		low := rapid.Float64Range(1e-12, 1e6).Draw(t, "low")
		p := prior.LogUniform("N", low, 3*low)
		if p.FromScale(p.ToScale(p.Low)) < p.Low || p.FromScale(p.ToScale(p.High)) > p.High {
			t.Fatalf("%v leaves its bounds", p)
		}
	})
}
