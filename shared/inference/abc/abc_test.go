package abc

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/testkit"
)

func TestStreamAndSearchKeepWhatASortWould(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		// Few distinct values make many ties.
		values := rapid.SliceOfN(rapid.IntRange(-6, 6), 2, 400).Draw(t, "values")
		k, own := rapid.IntRange(1, len(values)-1).Draw(t, "k"), rapid.IntRange(-1, len(values)-1).Draw(t, "own")
		points := linear.NewPoints(len(values), 1)
		var all []Neighbour
		for i, v := range values {
			if points.Row(i)[0] = float64(v); i != own {
				all = append(all, Neighbour{i, float64(v * v)})
			}
		}
		streamed := NewAccepted(k)
		for _, n := range all {
			streamed.Offer(n.Row, []float64{n.Squared})
		}
		slices.SortStableFunc(all, func(a, b Neighbour) int { return cmp.Compare(a.Squared, b.Squared) })
		want := all[:k]
		slices.SortFunc(want, func(a, b Neighbour) int { return a.Row - b.Row })
		var found []Neighbour
		Nearest(points, linear.NewPoints(1, 1), []int{own}, k, 1, func(_ int, rows []Neighbour) { found = rows })
		if !slices.Equal(streamed.Rows(), want) || !slices.Equal(found, want) {
			t.Fatalf("streamed %v, search %v, want %v", streamed.Rows(), found, want)
		}
	})
}

func TestSortAgreesWithTheLibrary(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		x := rapid.SliceOfN(rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, 1})), 20, 300).Draw(t, "x")
		want := slices.Sorted(slices.Values(x))
		if sortFinite(x); !slices.Equal(x, want) {
			t.Fatalf("got %v", x)
		}
	})
}

func TestExactMatchesGetEqualWeights(t *testing.T) {
	if got := Epanechnikov([]Neighbour{{0, 0}, {1, 0}, {2, 0}}); !slices.Equal(got, []float64{1, 1, 1}) {
		t.Errorf("weights %v", got)
	}
}

func TestAxesComeBackAndStayWithinThePrior(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		low := math.Exp(rapid.Float64Range(-25, 15).Draw(t, "low"))
		p := prior.Parameter{Low: low, High: low * rapid.Float64Range(1.01, 1e4).Draw(t, "ratio"), Log: rapid.Bool().Draw(t, "log")}
		x := p.Low + (p.High-p.Low)*rapid.Float64Range(1e-4, 1-1e-4).Draw(t, "u")
		for _, transform := range []string{None, Logarithm, Logit, LogTangent} {
			a := NewAxis(p, transform, 1000)
			if back := a.Back(a.Forward(x)); math.Abs(back/x-1) > 1e-9 || !numeric.Defined(a.Forward(p.Low)+a.Forward(p.High)) {
				t.Fatalf("%s: %v came back as %v, or a bound is infinite", transform, x, back)
			}
			if back := a.Back(rapid.Float64().Draw(t, "y")); (transform == Logit || transform == LogTangent) && !(back >= p.Low && back <= p.High) {
				t.Fatalf("%s: %v left the prior", transform, back)
			}
		}
	})
}

func TestCurveIsFiniteAndNeverFalls(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		value := rapid.OneOf(rapid.Float64(), rapid.Float64Range(0, 1), rapid.Just(0.0))
		table := &Table{Statistics: []string{"s"}, Stats: rapid.SliceOfN(value, 2, 200).Draw(t, "column")}
		space, asked := NewSpace(table, Normal, nil), append(rapid.SliceOfN(value, 0, 50).Draw(t, "asked"), table.Stats...)
		slices.Sort(asked)
		z, last := []float64{0}, math.Inf(-1)
		for _, x := range asked {
			if space.Apply(z, []float64{x}); !numeric.Defined(z[0]) || z[0] < last-1e-9 {
				t.Fatalf("%v maps to %v, after %v", x, z[0], last)
			}
			last = z[0]
		}
	})
}

func TestCurveMakesAHeavyTailNormal(t *testing.T) {
	rng, column := random.New(1), make([]float64, PilotRows)
	for i := range column {
		column[i] = math.Exp(2 * rng.Normal())
	}
	slices.Sort(column)
	c := newCurve(column)
	for z := -2.2; z < 2.2; z += 0.07 {
		// A score's standard error is at most 0.034 here.
		if got := c.at(math.Exp(2 * z)); math.Abs(got-z) > 0.15 {
			t.Errorf("the score at %.2f is %.2f", z, got)
		}
	}
}

func TestRuleForConstantAndUndefinedStatistics(t *testing.T) {
	nan := math.NaN()
	table := &Table{Statistics: []string{"constant", "never", "gappy", "same gaps", "mostly zero", "plain"}, Stats: []float64{
		7, nan, 1, 5, 0, 1,
		7, nan, 2, 5, 0, 2,
		7, nan, 3, 5, 0, 3,
		7, nan, nan, math.Inf(1), 4, 4,
	}}
	space := NewSpace(table, MAD, nil)
	got := make([]float64, space.Dims())
	space.Apply(got, []float64{9, 9, nan, nan, 4, 2.5})
	// The median for gappy, sd in place of a MAD of 0, plain at its median, and one mark for both gaps.
	if want := []float64{0, 2, 0, undefinedStep}; !slices.Equal(got, want) {
		t.Errorf("coordinates %v, want %v", got, want)
	}
	lacking := []float64{7, nan, nan, 5, 0, nan}
	if unforeseen := space.Unforeseen(lacking); !slices.Equal(unforeseen, []int{5}) || NewSpace(table, MAD, lacking).Uses(5) {
		t.Errorf("unforeseen %v, or a statistic that only the data lack is used", unforeseen)
	}
}

func TestSettings(t *testing.T) {
	if k := (Settings{Tolerance: 0.07}).Accepted(100); k != 7 {
		t.Errorf("7%% of 100 rows is %d", k)
	}
	for rows, want := range map[int]int{1000: 200, 20_000: 500, 100_000: 1000, 1_000_000: 2000} {
		if s, err := (Settings{}).Resolve(rows, 4); err != nil || s.Accepted(rows) != want || !s.Recalibrated() {
			t.Errorf("%d rows: %+v, %v", rows, s, err)
		}
	}
	for _, c := range []struct {
		key string
		s   Settings
	}{
		{"method", Settings{Method: "neuralnet"}}, {"scale", Settings{Scale: "rank"}}, {"reduce", Settings{Reduce: "pca"}},
		{"tolerance", Settings{Tolerance: math.NaN()}}, {"tolerance", Settings{Tolerance: 0.001}},
		{"components", Settings{Reduce: None, Components: 3}}, {"heteroscedastic", Settings{Method: GLM, Heteroscedastic: true}},
	} {
		_, err := c.s.Resolve(1000, 4)
		if e, ok := errors.AsType[*SettingError](err); !ok || e.Key != c.key {
			t.Errorf("%+v: got %v, want a mistake in %s", c.s, err, c.key)
		}
	}
}
