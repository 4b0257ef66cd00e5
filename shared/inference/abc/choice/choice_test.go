package choice

import (
	"math"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/abc/internal/oracle"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

func choose(t *testing.T, tables []*abc.Table, weights []float64, observed [][]float64, s abc.Settings, threads int) *Result {
	t.Helper()
	r, err := Choose(tables, weights, observed, s, threads)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func references(t *testing.T) []*abc.Table {
	return []*abc.Table{oracle.Reference(t), oracle.Table(t, "table-migration.tsv.gz", oracle.Parameters...)}
}

func TestRejectionMatchesRabc(t *testing.T) {
	r := choose(t, references(t), []float64{0.5, 0.5}, oracle.Observed(t), abc.Settings{Method: abc.Rejection, Tolerance: 0.05}, 2)
	for n, want := range oracle.Records(t, "rabc/model-choice-rejection.tsv") {
		oracle.Close(t, "isolation", r.Probabilities[n][0]*300, want.Number("isolation"), 1e-12)
		oracle.Close(t, "migration", r.Probabilities[n][1]*300, want.Number("migration"), 1e-12)
	}
}

// abcrf's probabilities for the second data set range from 0.79 to 0.85 between seeds. Its error rate is
// over all 6,000 rows and ours over half of them, which adds a standard error of 0.0036.
func TestForestMatchesAbcrf(t *testing.T) {
	r := choose(t, references(t), []float64{0.5, 0.5}, oracle.Observed(t), abc.Settings{Recalibrate: new(false)}, 2)
	for _, want := range oracle.Records(t, "forest/model-choice.tsv") {
		p := r.Probabilities[int(want.Number("obs"))-1]
		if chosen := []string{"isolation", "migration"}[floats.MaxIdx(p)]; chosen != want["chosen"] {
			t.Errorf("chose %s for data set %s", chosen, want["obs"])
		}
		oracle.Within(t, "probability", floats.Max(p), want.Number("posterior"), 0.01+0.5*(1-want.Number("posterior")))
		oracle.Within(t, "prior error", r.PriorError, want.Number("oob_error"), 0.012)
	}
}

// normalModel has one statistic that is normal about mean, and three of noise.
func normalModel(mean float64, rows int, seed uint64) *abc.Table {
	table, rng := abc.NewTable(nil, []string{"signal", "a", "b", "c"}, rows), random.New(seed)
	for i := range rows {
		table.Set(i, nil, []float64{mean + rng.Normal(), rng.Normal(), rng.Normal(), rng.Normal()})
	}
	return table
}

// Tables of unequal length and unequal weights, against Bayes' rule. A forest's answer for one vector is
// noisy, so answers are averaged in bands of the stated probability. With at least 200 in a band, the mean
// exact probability has a standard error near 0.01, and the calibration's own is about 0.012.
func TestStatedProbabilitiesAreRight(t *testing.T) {
	means, weights := []float64{0, 1.5, 3}, []float64{0.5, 0.2, 0.3}
	tables := []*abc.Table{normalModel(0, 1500, 1), normalModel(1.5, 2500, 2), normalModel(3, 1500, 3)}
	var observed [][]float64
	for m, mean := range means {
		observed = append(observed, oracle.Rows(normalModel(mean, int(1500*weights[m]), uint64(10+m)))...)
	}
	r := choose(t, tables, weights, observed, abc.Settings{}, 2)
	var stated, exact, count [5]float64
	for i, p := range r.Probabilities {
		bayes := make([]float64, 3)
		for m, mean := range means {
			z := observed[i][0] - mean
			bayes[m] = weights[m] * math.Exp(-z*z/2)
		}
		for m := range p {
			band := min(int(5*p[m]), 4)
			stated[band], exact[band], count[band] = stated[band]+p[m], exact[band]+bayes[m]/linear.LongSum(bayes), count[band]+1
		}
	}
	for band, n := range count {
		oracle.Within(t, "stated probability", stated[band]/n, exact[band]/n, 0.06)
	}
}

func TestModelsThatNeverOverlapOrAlwaysDo(t *testing.T) {
	observed, even := [][]float64{{0, 0, 0, 0}}, []float64{0.5, 0.5}
	apart := []*abc.Table{normalModel(0, 500, 1), normalModel(100, 500, 2)}
	r := choose(t, apart, even, observed, abc.Settings{}, 1)
	if p := r.Probabilities[0][0]; p < 0.99 || p > 0.9999 || r.PriorError != 0 {
		t.Errorf("probability %v and error %v; 500 rows can show about 0.998", p, r.PriorError)
	}
	if again := choose(t, apart, even, observed, abc.Settings{}, 3); !reflect.DeepEqual(r, again) {
		t.Error("threads changed the result")
	}
	same := choose(t, []*abc.Table{normalModel(0, 500, 1), normalModel(0, 500, 2)}, even, observed, abc.Settings{}, 2)
	oracle.Within(t, "probability of a twin", same.Probabilities[0][0], 0.5, 0.15)
}

// Discriminant axes that had seen the rows would separate these twins, and give new data extreme odds.
func TestManyIdleStatisticsGiveNoConfidence(t *testing.T) {
	noise := func(rows int, seed uint64) *abc.Table {
		table, rng := abc.NewTable(nil, make([]string, 120), rows), random.New(seed)
		for i := range table.Stats {
			table.Stats[i] = rng.Normal()
		}
		return table
	}
	r := choose(t, []*abc.Table{noise(150, 1), noise(150, 2)}, []float64{0.5, 0.5}, oracle.Rows(noise(50, 3)), abc.Settings{}, 2)
	var stated float64
	for _, p := range r.Probabilities {
		stated += floats.Max(p) / 50
	}
	// The error of 300 rows has a standard error of about 0.04.
	if stated > 0.62 || r.PriorError < 0.35 {
		t.Errorf("the chosen twin gets %.2f, and the error is said to be %.2f", stated, r.PriorError)
	}
}
