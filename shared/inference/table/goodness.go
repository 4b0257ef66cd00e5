package table

import (
	"cmp"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/fit"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/result"
)

// NewFitTest prepares the goodness of fit of the models together, their rows mixed in proportion to weights.
func NewFitTest(tables []*abc.Table, weights []float64, threads int) *fit.Test {
	var rows [][]float64
	taken := make([]int, len(tables))
	for len(rows) < fit.MostRows {
		m := analysis.Apportion(taken, weights)
		if taken[m] == tables[m].Len() {
			break
		}
		_, stats := tables[m].Row(taken[m])
		rows = append(rows, stats)
		taken[m]++
	}
	return fit.New(rows, threads)
}

// goodnessOfFit joins the test's p-value to the posterior predictive checks.
func goodnessOfFit(test *fit.Test, names []string, observed []float64, predicted [][]float64) *result.Fit {
	f := &result.Fit{PValue: test.PValues(observed)[0], Test: test.String(), Draws: len(predicted), Checks: result.Checks(names, observed, predicted)}
	residuals := test.Residuals(observed)
	var worst []*result.Check
	for i := range f.Checks {
		f.Checks[i].GivenOthers = residuals[slices.Index(names, f.Checks[i].Statistic)]
		worst = append(worst, &f.Checks[i])
	}
	// A wide posterior predicts each statistic loosely, so the data can be impossible as a whole
	// while no statistic is so alone. The ones most at odds with the others are then the misfits.
	if f.PValue <= result.PoorFit {
		const most = 5
		slices.SortStableFunc(worst, func(a, b *result.Check) int { return cmp.Compare(math.Abs(b.GivenOthers), math.Abs(a.GivenOthers)) })
		for _, c := range worst[:min(most, len(worst))] {
			c.Misfit = c.Misfit || math.Abs(c.GivenOthers) > result.ZLimit(len(names))
		}
	}
	f.Misfits = result.Misfits(f.Checks)
	return f
}
