package inference

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/fit"
	"github.com/demeflow/demeflow/shared/output/result"
)

// poorFit is the p-value at or below which a fit is called poor.
const poorFit = 0.05

// NewFitTest prepares the goodness of fit of the models together, their rows mixed in proportion to weights.
func NewFitTest(tables []*abc.Table, weights []float64, threads int) *fit.Test {
	var rows [][]float64
	taken := make([]int, len(tables))
	for len(rows) < fit.MostRows {
		m := behind(taken, weights)
		if taken[m] == tables[m].Len() {
			break
		}
		_, stats := tables[m].Row(taken[m])
		rows = append(rows, stats)
		taken[m]++
	}
	return fit.New(rows, threads)
}

// behind returns the model whose count is furthest behind its weight. Taking that one each time
// keeps every run of choices in proportion (Webster's method).
func behind(counts []int, weights []float64) int {
	next := 0
	for m := range counts {
		if weights[m]*(float64(counts[next])+0.5) > weights[next]*(float64(counts[m])+0.5) {
			next = m
		}
	}
	return next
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
	if f.PValue <= poorFit {
		const most = 5
		slices.SortStableFunc(worst, func(a, b *result.Check) int { return cmp.Compare(math.Abs(b.GivenOthers), math.Abs(a.GivenOthers)) })
		for _, c := range worst[:min(most, len(worst))] {
			c.Misfit = c.Misfit || math.Abs(c.GivenOthers) > result.ZLimit(len(names))
		}
	}
	f.Misfits = result.Misfits(f.Checks)
	return f
}

// fitWarning returns nothing for a good fit.
func fitWarning(f *result.Fit, models int) []string {
	if f == nil || f.PValue > poorFit && len(f.Misfits) == 0 {
		return nil
	}
	const most = 6
	named := strings.Join(f.Misfits[:min(most, len(f.Misfits))], ", ")
	if len(f.Misfits) > most {
		named += fmt.Sprintf(" and %d more", len(f.Misfits)-most)
	}
	if f.PValue > poorFit {
		return []string{fmt.Sprintf("The data as a whole fit (p = %s), but simulations from the posterior do not reproduce %s.", result.Number(f.PValue, 2), named)}
	}
	text := result.PoorFit + " (p = %s), so the estimates describe its nearest approach to the data and may be wrong by more than their intervals."
	if models > 1 {
		text = result.NoneFits + " (p = %s), so the probabilities only rank them, and the estimates may be wrong by more than their intervals."
	}
	text = fmt.Sprintf(text, result.Number(f.PValue, 2))
	if named != "" {
		text += " The statistics that misfit: " + named + "."
	}
	return []string{text}
}
