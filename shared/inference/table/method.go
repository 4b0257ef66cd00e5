// Package table holds the methods that estimate from a reference table: it joins the estimators of package abc to a study.
package table

import (
	"errors"
	"math"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/method"
	"github.com/demeflow/demeflow/shared/inference/pilot"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/result"
)

// Methods has one for each estimator.
var Methods = []*method.Method{
	newMethod(abc.Rejection), newMethod(abc.LocalLinear), newMethod(abc.Ridge), newMethod(abc.GLM), newMethod(abc.Forest),
}

// Words returns an estimator's words for a report.
func Words(name string) result.Words {
	return result.Words{
		Approach: "approximate Bayesian computation", Simulated: "loci", Replicates: "draws from the posterior predictive distribution",
		Estimator: map[string]string{
			abc.Rejection:   "rejection (Pritchard et al. 1999)",
			abc.LocalLinear: "rejection with a local-linear regression adjustment (Beaumont et al. 2002)",
			abc.Ridge:       "rejection with a ridge regression adjustment (Blum et al. 2013)",
			abc.GLM:         "a general linear model of the accepted statistics (Leuenberger & Wegmann 2010)",
			abc.Forest:      "quantile regression forests (Raynal et al. 2019)",
		}[name],
	}
}

func newMethod(name string) *method.Method {
	return &method.Method{
		Name: name, Words: Words(name), Table: true, Pilot: pilot.Run,
		Suits: func(*study.Study) (bool, string) { return name == abc.LocalLinear, "" },
		Cost: func(st *study.Study, _ method.Data) (method.Cost, error) {
			return cost(st, settings(name, st.Analysis))
		},
		Start: func(t method.Task, data method.Data) (method.Run, error) {
			observed := t.Tables[0].Vector(t.Study.Summarise(data.Genotypes))
			return &run{filler: filler{Task: t, settings: settings(name, t.Study.Analysis), observed: observed}}, nil
		},
		Validate: func(t *method.Test) (method.Stages, error) {
			return &validation{filler: filler{Task: t.Task, settings: settings(name, t.Study.Analysis)}, test: t}, nil
		},
	}
}

func settings(name string, a *analysis.Analysis) abc.Settings {
	in := a.Inference
	return abc.Settings{
		Method: name, Tolerance: in.Tolerance, Reduce: in.Reduce, Components: in.Components, Transform: in.Transform, Scale: in.Scale,
		Heteroscedastic: in.Heteroscedastic, Recalibrate: in.Recalibrate, Seed: a.Seed,
	}
}

// maxCells bounds the numbers in a run's tables, which the estimator holds in memory: 8 GB.
const maxCells = 1_000_000_000

func cost(st *study.Study, settings abc.Settings) (method.Cost, error) {
	a := st.Analysis
	models, free := len(a.Models), 0
	for _, m := range a.Models {
		free = max(free, len(m.Prior.Free))
	}
	rows := (a.Inference.Simulations + models - 1) / models
	if rows == 0 {
		rows = defaultRows(st)
	}
	if columns := free + len(st.Statistics.Names()); rows > maxCells/models/columns {
		return method.Cost{}, a.Errorf("inference.simulations",
			"a table of %d columns can have at most %d rows; ask for fewer simulations or statistics", columns, maxCells/columns)
	}
	_, err := settings.Resolve(rows, free)
	loci := int64(models*(rows+predictiveDraws(rows))) * int64(st.Layout.Loci)
	return method.Cost{Rows: rows, Loci: loci, Seconds: estimating(st, settings.Method, rows)}, locate(a, err)
}

// estimating returns the seconds that a run takes besides simulating. They matter where data sets are small, or forests are grown.
func estimating(st *study.Study, estimator string, rows int) float64 {
	const perCell, perForestCell, mostTreeRows = 5e-7, 6e-7, 100_000
	models, statistics := st.Analysis.Models, float64(len(st.Statistics.Names()))
	forest := func(rows int) float64 {
		n := float64(min(rows, mostTreeRows))
		return perForestCell * n * math.Log2(n+1) * statistics
	}
	seconds := perCell * float64(rows*len(models)) * statistics
	for _, m := range models {
		if estimator == abc.Forest {
			seconds += forest(rows) * float64(len(m.Prior.Free))
		}
	}
	if len(models) > 1 && estimator != abc.Rejection {
		seconds += forest(rows * len(models))
	}
	return seconds
}

// defaultRows spends about a hundred million short loci, which is a few minutes on a laptop. It
// looks at the layout and never at the clock, so that a result does not depend on the machine.
func defaultRows(st *study.Study) int {
	const budget, fewest, most, fewestEach = 1e8, 10_000, 50_000, 4000
	bases := float64(st.Layout.Length) * float64(st.Layout.Loci)
	if len(st.Layout.Shapes) > 0 {
		bases = 0
		for _, shape := range st.Layout.Shapes {
			bases += float64(shape.Length)
		}
	}
	total := min(most, max(fewest, budget/max(float64(st.Layout.Loci), bases/500)))
	return max(fewestEach, int(total)/len(st.Analysis.Models)/1000*1000)
}

// predictiveDraws is how many data sets are simulated from a posterior: 2% of a table, within limits.
func predictiveDraws(rows int) int { return min(200, max(40, rows/50)) }

// locate puts each of an estimator's complaints about a setting at its line of the analysis.
func locate(a *analysis.Analysis, err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var errs []error
		for _, one := range joined.Unwrap() {
			errs = append(errs, locate(a, one))
		}
		return errors.Join(errs...)
	}
	setting, ok := errors.AsType[*abc.SettingError](err)
	switch {
	case !ok:
		return err
	case len(a.Models) > 1 && (setting.Key == "simulations" || setting.Key == "tolerance"):
		return a.Errorf("inference."+setting.Key, "for each of the %d models, %v", len(a.Models), setting)
	}
	return a.Errorf("inference."+setting.Key, "%v", setting)
}
