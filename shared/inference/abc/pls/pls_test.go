package pls

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/inference/abc/internal/oracle"
	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// scriptGrid tries the 100 powers that ABCtoolbox's find_pls.r does.
func scriptGrid(loss func(float64) float64) float64 {
	powers, losses := floats.Span(make([]float64, 100), lowestPower, highestPower), make([]float64, 100)
	for i, lambda := range powers {
		losses[i] = loss(lambda)
	}
	return powers[floats.MinIdx(losses)]
}

func reference(t *testing.T) (x, y linear.Points) {
	table := oracle.Reference(t)
	return oracle.Points(table.Stats, len(table.Statistics)), oracle.Points(table.Values, len(table.Parameters))
}

func TestMatchesABCtoolboxAndPls(t *testing.T) {
	x, y := reference(t)
	m := fit(x, y, 10, 2, scriptGrid)
	for j, line := range strings.Split(strings.TrimSpace(string(oracle.Text(t, "pls/definition.txt"))), "\n") {
		b, fields := m.BoxCox[j], strings.Fields(line)
		for k, got := range []float64{b.Max, b.Min, b.Lambda, b.G, b.Mean, b.SD} {
			want, _ := strconv.ParseFloat(fields[1+k], 64)
			oracle.Close(t, "Box-Cox of "+fields[0], got, want, 1e-8)
		}
	}
	for a, row := range oracle.Records(t, "pls/rmsep.tsv") {
		training := linear.Repeat(float64(x.Len()-1)/float64(x.Len()), y.Dims)
		for j, name := range oracle.Parameters {
			for _, c := range m.Components[:a] {
				training[j] -= c.SD * c.SD * c.Slopes[j] * c.Slopes[j]
			}
			oracle.Close(t, "training error of "+name, math.Sqrt(training[j]), row.Number("train_"+name), 1e-8)
			if a > 0 { // Without components the peer leaves out rows, not blocks.
				oracle.Close(t, "cross-validated error of "+name, m.Errors[a][j], row.Number("cv_"+name), 1e-8)
			}
		}
	}
	transformed := oracle.Rows(oracle.Table(t, "pls/transformed-table.txt.gz", oracle.Parameters...))
	for a, c := range m.Components[:5] {
		column := "comp" + strconv.Itoa(a+1)
		sign := math.Copysign(1, c.Weights[0]*oracle.Records(t, "pls/loading-weights.tsv")[0].Number(column))
		scores := make([]float64, 50)
		for i := range scores {
			row, all := slices.Clone(x.Row(i)), make([]float64, 5)
			m.Project(all, row)
			scores[i] = all[a]
			// The peer's transformer multiplies by the loadings, and prints six digits.
			oracle.Within(t, "transformed "+column, sign*floats.Dot(row, c.Loadings), transformed[i][a], 2e-5)
		}
		for file, got := range map[string][]float64{"loading-weights": c.Weights, "loadings": c.Loadings, "projection": c.Projection, "y-loadings": c.Slopes, "scores-first50": scores} {
			for j, row := range oracle.Records(t, "pls/"+file+".tsv") {
				oracle.Close(t, file+" "+column, sign*got[j], row.Number(column), 1e-8)
			}
		}
	}
}

func TestFinerSearchAgreesWithTheGrid(t *testing.T) {
	x, y := reference(t)
	coarse, fine := fit(x, y, 10, 2, scriptGrid), Fit(x, y, 10, 2)
	for j := range fine.BoxCox {
		oracle.Within(t, "power", fine.BoxCox[j].Lambda, coarse.BoxCox[j].Lambda, 130.0/99)
	}
}

func TestFindsTheComponentsThatMatter(t *testing.T) {
	// Each of two parameters is measured three times over, twice by the same numbers, beside a constant.
	_, y := reference(t)
	x, two := linear.NewPoints(y.Len(), 7), linear.NewPoints(y.Len(), 2)
	for i := range y.Len() {
		a, b, noise := y.Row(i)[0]/10, y.Row(i)[1], y.Row(i)[2]/10
		other := y.Row((i + 1) % y.Len())[2] / 10
		copy(x.Row(i), []float64{a + noise, a + noise, 2 * (a + noise), b + other, b + other, -b - other, 5})
		copy(two.Row(i), []float64{a, b})
	}
	m := Fit(x, two, 7, 1)
	if m.Enough() != 2 {
		t.Errorf("chose %d components, want 2; errors %v", m.Enough(), m.Errors)
	}
	scores := make([]float64, 2)
	if m.Project(scores, []float64{-1e6, 1e6, 0, 0, 0, 0, 9}); !(floats.Norm(scores, 2) < 1e8) {
		t.Errorf("values far outside the table give the scores %v", scores)
	}
}
