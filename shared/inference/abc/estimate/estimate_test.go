package estimate_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/abc/estimate"
	"github.com/demeflow/demeflow/shared/inference/abc/internal/oracle"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

var methods = []string{abc.Rejection, abc.LocalLinear, abc.Ridge, abc.GLM, abc.Forest}

// awkward returns a prior with a constraint and an expression, and a table whose statistics are
// heavy-tailed, repeated, constant, and undefined for small N.
func awkward(t testing.TB, rows int, seed uint64) (*abc.Table, *prior.Joint) {
	a, err := analysis.Parse("test.yaml", []byte(`
parameters: {N: {loguniform: [100, 1000000]}, T1: {uniform: [0, 1]}, T2: {uniform: [0, 1]}, gap: T2 - T1}
constraints: [T1 < T2]`))
	if err != nil {
		t.Fatal(err)
	}
	joint, rng := a.Models[0].Prior, random.New(seed)
	table := abc.NewTable([]string{"N", "T1", "T2"}, []string{"pi", "twice", "constant", "d", "t1", "t2"}, rows)
	for i := range rows {
		v, err := joint.Sample(&rng)
		if err != nil {
			t.Fatal(err)
		}
		pi, d := v[0]*math.Exp(0.2*rng.Normal()), math.NaN()
		if pi > 1000 {
			d = rng.Normal()
		}
		table.Set(i, v, []float64{pi, 2 * pi, 7, d, v[1] + 0.1*rng.Normal(), v[2] + 0.1*rng.Normal()})
	}
	return table, joint
}

func each(t *testing.T, table *abc.Table, joint *prior.Joint, observed [][]float64, s abc.Settings) []*estimate.Posterior {
	t.Helper()
	e, err := estimate.New(table, joint, s, 3)
	if err != nil {
		t.Fatal(err)
	}
	posteriors := make([]*estimate.Posterior, len(observed))
	if err := e.Each(observed, func(i int, p *estimate.Posterior) { posteriors[i] = p }); err != nil {
		t.Fatal(err)
	}
	return posteriors
}

func TestOrderThreadsAndCompanyChangeNothing(t *testing.T) {
	for _, s := range []abc.Settings{{Method: abc.Rejection}, {Tolerance: 0.01}, {Method: abc.GLM, Reduce: abc.PLS, Tolerance: 0.01}, {Method: abc.Forest}} {
		rows := abc.PilotRows + 500
		if s.Method == abc.Forest {
			rows = 150
		}
		table, joint := awkward(t, rows, 1)
		observed := [][]float64{{5e4, 1e5, 7, 0.3, 0.2, 0.6}, {300, 600, 7, math.NaN(), math.NaN(), 0.5}}
		together := each(t, table, joint, observed, s)
		for i, vector := range observed {
			stream, err := estimate.NewStream(joint, table.Statistics, rows, vector, s, 1)
			if err != nil {
				t.Fatal(err)
			}
			// Rows arrive shuffled within a window, and some twice.
			order, rng := make([]int, rows), rand.New(rand.NewPCG(1, 2))
			for k := range order {
				other := max(k-rng.IntN(300), 0)
				order[k], order[other] = order[other], k
			}
			for k, row := range slices.Concat(order, order[:5]) {
				values, stats := table.Row(row)
				if stream.Add(row, values, stats); k%4000 == 2400 || k == rows-2 {
					if stream.Provisional() == nil && rows > 1000 {
						t.Errorf("%s: no provisional posterior after %d rows", s.Method, k)
					}
					if _, err := stream.Posterior(); err == nil {
						t.Errorf("%s: a posterior from %d of %d rows", s.Method, k+1, rows)
					}
				}
			}
			if got, err := stream.Posterior(); err != nil || !reflect.DeepEqual(got, together[i]) {
				t.Errorf("%s, vector %d: the stream's posterior differs, or %v", s.Method, i, err)
			}
		}
	}
}

func TestNoDrawLeavesThePriorOrBreaksAConstraint(t *testing.T) {
	table, joint := awkward(t, 300, 2)
	// On the constraint's edge, against it, beyond the bounds, and absurd.
	observed := [][]float64{{5e4, 1e5, 7, 0, 0.5, 0.5}, {5e4, 1e5, 7, 0, 1.2, -0.2}, {1e8, 2e8, 7, 0, -1, 2}, {-1e300, 1e300, 0, 1e300, 1e-300, 0}}
	settings := []abc.Settings{{Transform: abc.None}, {Heteroscedastic: true, Transform: abc.Logarithm}, {Reduce: abc.PLS, Scale: abc.None}}
	for _, method := range methods {
		settings = append(settings, abc.Settings{Method: method, Recalibrate: new(true)}, abc.Settings{Method: method, Recalibrate: new(false)})
	}
	for _, s := range settings {
		for i, p := range each(t, table, joint, observed, s) {
			bad := slices.IndexFunc(p.Sample.Draws, func(draw []float64) bool { return !joint.Allows(draw[:3]) || !numeric.Defined(draw[3]) })
			if bad >= 0 || len(p.Sample.Draws) < 10 || !numeric.Defined(p.Sample.Margin(0).Summary().Mean) {
				t.Errorf("%+v, vector %d: %d draws, and draw %d is not allowed", s, i, len(p.Sample.Draws), bad)
			}
		}
	}
}

// Given pi, ln N is normal with sd 0.2, so its interval is 0.78 wide. Coverage of 300 data sets has a
// standard error of 1.4%, the probes' own included; one of the 12 falls below 88.5% for a seed in 10,000.
func TestDefaultIntervalsAreCalibratedAndSharp(t *testing.T) {
	table, joint := awkward(t, 1000, 3)
	tests, _ := awkward(t, 300, 4)
	for _, method := range methods[1:] {
		var held [3]float64
		var widths []float64
		for i, p := range each(t, table, joint, oracle.Rows(tests), abc.Settings{Method: method}) {
			truth, _ := tests.Row(i)
			for j := range held {
				m := p.Sample.Margin(j)
				if math.Abs(m.CDF(truth[j])-0.5) <= 0.475 {
					held[j]++
				}
				if j == 0 {
					widths = append(widths, math.Log(m.Quantile(0.975)/m.Quantile(0.025)))
				}
			}
		}
		if width := numeric.Mean(widths); slices.Min(held[:]) < 0.885*300 || width > 1.5*0.78 {
			t.Errorf("%s: %v of 300 intervals hold the truth, and ln N's are %.2f wide", method, held, width)
		}
	}
}

// On msABC's table the published procedure covers 90 to 93%. The limit is 3.5 standard errors below 95%.
func TestRecalibrationMendsLocalLinear(t *testing.T) {
	whole := oracle.Reference(t)
	table := &abc.Table{Parameters: whole.Parameters, Statistics: whole.Statistics, Values: whole.Values[3000:], Stats: whole.Stats[10_000:]}
	coverage := func(recalibrate bool) (share float64) {
		s := abc.Settings{Tolerance: 0.05, Heteroscedastic: true, Recalibrate: &recalibrate}
		for i, p := range each(t, table, oracle.Prior(), oracle.Rows(whole.Head(1000)), s) {
			truth, _ := whole.Row(i)
			for j, x := range truth {
				if math.Abs(p.Sample.Margin(j).CDF(x)-0.5) <= 0.475 {
					share += 1.0 / 3000
				}
			}
		}
		return share
	}
	if before, after := coverage(false), coverage(true); before > 0.92 || math.Abs(after-0.95) > 0.02 {
		t.Errorf("coverage %.3f as published and %.3f recalibrated", before, after)
	}
}

// No simulation has many segregating sites in population 1 and little diversity there.
func TestImpossibleDataWidensAndWarns(t *testing.T) {
	table, observed := oracle.Reference(t), oracle.Observed(t)[0]
	odd := slices.Clone(observed)
	odd[0], odd[2] = 25, 1.5
	for _, method := range []string{abc.LocalLinear, abc.Ridge, abc.GLM} {
		p := each(t, table, oracle.Prior(), [][]float64{observed, odd}, abc.Settings{Method: method})
		usual, held := p[0].Sample.Margin(0).Summary(), p[1].Sample.Margin(0).Summary()
		if len(p[0].Findings) > 0 || len(p[1].Findings) != 1 || !finding.OutsideSimulations.In(p[1].Findings) || held.SD < 1.5*usual.SD {
			t.Errorf("%s: theta %.2f ± %.2f against the usual ± %.2f, with warnings %q and %q", method, held.Mean, held.SD, usual.SD, p[1].Findings, p[0].Findings)
		}
	}
}

func TestChoicesAreRecorded(t *testing.T) {
	table, joint := awkward(t, 400, 5)
	p := one(t, table, joint, []float64{5e4, 1e5, 8, 0, math.NaN(), 0.5}, abc.Settings{Method: abc.GLM, Tolerance: 0.1, Transform: abc.Logit})
	text := fmt.Sprint(p.Notes, p.Findings)
	for _, want := range []string{"transform is unused", "5 statistics were projected by PLS", "so of no use: t1.", "does not produce: constant."} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
	if p.Settings.Reduce != abc.PLS || p.Settings.Components == 0 || !slices.Equal(p.Used, []string{"pi", "twice", "d", "t2"}) {
		t.Errorf("settings %+v, statistics %v", p.Settings, p.Used)
	}
}

func TestTablesThatCannotServeAreRefused(t *testing.T) {
	table := oracle.Reference(t)
	for want, err := range map[string]error{
		"no statistic varies": second(estimate.New(abc.NewTable(oracle.Parameters, []string{"s"}, 200), oracle.Prior(), abc.Settings{}, 1)),
		"too few to regress":  second(estimate.New(table, oracle.Prior(), abc.Settings{Tolerance: 0.007, Reduce: abc.None}, 1)),
		"too few for glm":     second(estimate.New(table.Head(50), oracle.Prior(), abc.Settings{Method: abc.GLM}, 1)),
	} {
		if !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func second(_ *estimate.Estimator, err error) error { return err }

// A projection learnt from few rows and many statistics fits those rows better than new data. Coverage
// over 3 × 400 intervals has a standard error near 0.9%, the probes' own included.
func TestSmallTableWithManyStatisticsIsCalibrated(t *testing.T) {
	const rows, tests, idle = 500, 400, 110
	source, rng := oracle.Reference(t), random.New(6)
	whole := abc.NewTable(source.Parameters, slices.Concat(source.Statistics, make([]string, idle)), rows+tests)
	for i := range whole.Len() {
		values, stats := source.Row(i)
		for range idle {
			stats = append(stats, rng.Normal())
		}
		whole.Set(i, values, stats)
	}
	for _, method := range []string{abc.LocalLinear, abc.GLM} {
		var share float64
		for i, p := range each(t, whole.Head(rows), oracle.Prior(), oracle.Rows(whole)[rows:], abc.Settings{Method: method}) {
			truth, _ := whole.Row(rows + i)
			for j, x := range truth {
				if math.Abs(p.Sample.Margin(j).CDF(x)-0.5) <= 0.475 {
					share += 1.0 / (3 * tests)
				}
			}
		}
		if math.Abs(share-0.95) > 0.035 {
			t.Errorf("%s: coverage %.3f", method, share)
		}
	}
}
