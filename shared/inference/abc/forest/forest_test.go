package forest

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/inference/abc/internal/oracle"
	"github.com/demeflow/demeflow/shared/numeric"
)

// The peer's results are random, so ours must lie within the range of its three seeds, widened on
// each side by a margin: for a location, a share of the posterior's sd.
func TestMatchesAbcrf(t *testing.T) {
	table, observed, records := oracle.Reference(t), oracle.Observed(t), oracle.Records(t, "forest/parameters.tsv")
	f := NewFeatures(oracle.Points(table.Stats, len(table.Statistics)), 2)
	queries := []Query{f.At(observed[0]), f.At(observed[1])}
	for row := range table.Len() {
		queries = append(queries, f.OutOfBag(row))
	}
	for j, name := range oracle.Parameters {
		column, means := table.Column(j), make([]float64, len(queries))
		var rows [2][]int
		var values, weights [2][]float64
		f.Regress(column, queries, 1, 2, func(q int, r []int, w []float64) {
			v := make([]float64, len(r))
			for k, row := range r {
				v[k] = column[row]
			}
			if means[q] = floats.Dot(v, w); q < 2 {
				rows[q], values[q], weights[q] = r, v, w
			}
		})
		for n := range 2 {
			margin := numeric.NewMargin(values[n], weights[n], false)
			s := margin.Summary()
			peers := slices.DeleteFunc(slices.Clone(records), func(r oracle.Record) bool {
				return r["parameter"] != name || r.Number("obs") != float64(n+1)
			})
			// A tail quantile jumps between distant rows from seed to seed, so compare its level. Of 500
			// trees, that has a standard error near 0.007 on each side.
			for _, r := range peers {
				oracle.Within(t, "level of q025", margin.CDF(r.Number("q025")), 0.025, 0.03)
				oracle.Within(t, "level of q975", margin.CDF(r.Number("q975")), 0.975, 0.03)
			}
			var aboutOutOfBag float64
			for k, row := range rows[n] {
				miss := column[row] - means[2+row]
				aboutOutOfBag += weights[n][k] * miss * miss
			}
			mse := math.Pow(floats.Distance(column, means[2:], 2), 2) / float64(len(column))
			for what, c := range map[string]struct{ got, margin float64 }{
				"mean": {s.Mean, 0.2 * s.SD}, "median": {s.Median, 0.25 * s.SD},
				"variance": {aboutOutOfBag, 0.25 * aboutOutOfBag}, "variance_cdf": {s.SD * s.SD, 0.25 * s.SD * s.SD}, "oob_mse": {mse, 0.02 * mse},
			} {
				var seeds []float64
				for _, r := range peers {
					seeds = append(seeds, r.Number(what))
				}
				if !(c.got >= slices.Min(seeds)-c.margin && c.got <= slices.Max(seeds)+c.margin) {
					t.Errorf("%s of %s for data set %d = %.5g, and abcrf gives %.5g", what, name, n+1, c.got, seeds)
				}
			}
		}
	}
}

func TestAnswersDependOnNeitherThreadsNorOtherQueries(t *testing.T) {
	table := oracle.Reference(t).Head(400)
	f := NewFeatures(oracle.Points(table.Stats, len(table.Statistics)), 1)
	answer := func(queries []Query, threads int) (rows []int, weights []float64) {
		f.Regress(table.Column(0), queries, 7, threads, func(q int, r []int, w []float64) {
			if q == len(queries)-1 {
				rows, weights = r, w
			}
		})
		return rows, weights
	}
	var crowd []Query
	for row := range 100 {
		crowd = append(crowd, f.OutOfBag(row))
	}
	rows, weights := answer(crowd[99:], 1)
	if r, w := answer(crowd, 3); !reflect.DeepEqual(r, rows) || !reflect.DeepEqual(w, weights) {
		t.Error("the answer changed")
	}
	if slices.Contains(rows, 99) {
		t.Error("a row that is out of bag has weight in its own answer")
	}
	oracle.Close(t, "total weight", numeric.Mean(weights)*float64(len(weights)), 1, 1e-12)
}
