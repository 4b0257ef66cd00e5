package fit

import (
	"math"
	"slices"
	"testing"

	"github.com/demeflow/demeflow/shared/numeric/random"
)

// simulate gives statistics on a curved surface of two parameters, with skewed noise that grows
// with them, and a constant, a collinear and a sometimes undefined statistic.
func simulate(rng *random.Stream, n int) [][]float64 {
	rows := make([][]float64, n)
	for i := range rows {
		size, time := math.Exp(4*rng.Float64()), rng.Float64()
		for j := range 8 {
			rows[i] = append(rows[i], size*(1+math.Sin(float64(j)+2*time)/2)*(1+0.02*rng.Exp()))
		}
		rows[i] = append(rows[i], 7, rows[i][0]+rows[i][1], math.Sqrt(time-0.02))
	}
	return rows
}

// The null sample (199) and the tests (500) are two samples of one distribution. Their
// Kolmogorov distance passes 0.226 for one seed in a million.
func TestPValuesAreUniformUnderTheModel(t *testing.T) {
	rng := random.New(1)
	test := New(simulate(&rng, 2000), 2)
	ps := test.PValues(simulate(&rng, 500)...)
	slices.Sort(ps)
	for i, p := range ps {
		if share := float64(i+1) / 500; !(math.Abs(p-share) < 0.226) {
			t.Fatalf("%.2f of the p-values are at most %.2f", share, p)
		}
	}
}

// A shift of 30% is invisible in the statistic's own range, which spans a factor of a hundred.
func TestAStatisticAtOddsWithTheOthersIsFoundAndNamed(t *testing.T) {
	rng := random.New(2)
	test := New(simulate(&rng, 2000), 1)
	found := 0
	for _, row := range simulate(&rng, 100) {
		row[4] *= 1.3
		if z := test.Residuals(row); test.PValues(row)[0] <= 0.05 && z[4] == slices.Max(z) {
			found++
		}
	}
	if found < 90 {
		t.Errorf("found %d of 100", found)
	}
}

func TestATableWithoutVariationFitsAnything(t *testing.T) {
	if p := New([][]float64{{1, math.NaN()}, {1, math.NaN()}}, 1).PValues([]float64{1, 2})[0]; p != 1 {
		t.Errorf("p = %v", p)
	}
}
