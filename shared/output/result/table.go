package result

import (
	"slices"

	"github.com/demeflow/demeflow/shared/inference/abc/estimate"
)

// FromTable restates the posterior that an estimator found in a table of so many rows.
func FromTable(p *estimate.Posterior, rows int) Posterior {
	t := &Table{
		Rows: rows, Accepted: len(p.Accepted), Threshold: p.Threshold, Components: p.Settings.Components,
		Transform: p.Settings.Transform, Heteroscedastic: p.Settings.Heteroscedastic, Recalibrated: p.Settings.Recalibrated(),
		Used: p.Used, Notes: slices.Clone(p.Notes), Disallowed: p.Dropped,
	}
	if t.Accepted > 0 {
		t.Tolerance, t.Scale = p.Settings.Tolerance, p.Settings.Scale
	}
	return Posterior{Probability: 1, Draws: p.Sample.Draws, Weights: p.Sample.Weights, MarginsOnly: p.Sample.MarginsOnly, Table: t}
}
