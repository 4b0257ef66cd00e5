package inference

import (
	"errors"
	"slices"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/model/analysis"
)

// The methods that need no reference table.
const (
	Sequential = "sequential"
	SFS        = "sfs"
)

// maxCells bounds the numbers in a run's tables, which the estimator holds in memory: 8 GB.
const maxCells = 1_000_000_000

// A Plan is the method that a run will use, and the simulation that it will take.
type Plan struct {
	Method, Reason string
	Rows           int   // of each model's reference table; 0 without one
	Loci           int64 // simulated in all; an estimate where there is no table. For sfs, genealogies
	Shared         bool  // in a validation, the design uses the tables of the one before

	settings abc.Settings
	unused   []string // notes on settings that the method has no use for
}

// NewPlan chooses the method and fills in its defaults. Its errors are mistakes in the analysis.
func NewPlan(st *study.Study) (Plan, error) {
	a := st.Analysis
	if err := errors.Join(a.Check(), checkNames(st)); err != nil {
		return Plan{}, err
	}
	p := Plan{Method: a.Inference.Method, Reason: "The analysis asks for it."}
	switch {
	case usesSpectrum(a):
		if p.Method == "" {
			p.Method, p.Reason = SFS, "The data is a spectrum."
		}
		return p, p.planSpectrum(st)
	case a.Data.Spectrum != "":
		return p, a.Errorf("inference.method", "a bare spectrum has only the method sfs; write that, or give data.vcf")
	case p.Method == "":
		p.Method, p.Reason = defaultMethod(st)
	}
	if p.Method == Sequential {
		return p, p.planSequential(st)
	}
	return p, p.planTables(st)
}

func (p *Plan) planTables(st *study.Study) error {
	a := st.Analysis
	models, free := len(a.Models), 0
	for _, m := range a.Models {
		free = max(free, len(m.Prior.Free))
	}
	p.Rows = (a.Inference.Simulations + models - 1) / models
	if p.Rows == 0 {
		p.Rows = defaultRows(st)
	}
	if columns := free + len(st.Statistics.Names()); p.Rows > maxCells/models/columns {
		return a.Errorf("inference.simulations", "a table of %d columns can have at most %d rows; ask for fewer simulations or statistics",
			columns, maxCells/columns)
	}
	p.Loci = int64(models*(p.Rows+predictiveDraws(p.Rows))) * int64(st.Layout.Loci)
	p.settings = abc.Settings{
		Method: p.Method, Tolerance: a.Inference.Tolerance, Reduce: a.Inference.Reduce, Components: a.Inference.Components,
		Transform: a.Inference.Transform, Scale: a.Inference.Scale, Heteroscedastic: a.Inference.Heteroscedastic,
		Recalibrate: a.Inference.Recalibrate, Seed: a.Seed,
	}
	_, err := p.settings.Resolve(p.Rows, free)
	return locate(a, err)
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

// checkNames finds parameters that leave nothing to estimate, or that a table cannot tell from a statistic.
func checkNames(st *study.Study) error {
	a := st.Analysis
	if len(a.Models) == 1 && len(a.Models[0].Prior.Free) == 0 {
		return a.Errorf("parameters", "no parameter has a prior, so there is nothing to estimate; give one, such as {uniform: [1, 10]}")
	}
	for _, m := range a.Models {
		for _, name := range freeNames(m) {
			if slices.Contains(st.Statistics.Names(), name) {
				return a.Errorf(parameterKey(a, m, name), "a statistic is named %s too, and the table needs a column for each; rename the parameter", name)
			}
		}
	}
	return nil
}

// parameterKey returns the key under which a model's parameter stands in the analysis.
func parameterKey(a *analysis.Analysis, m analysis.Model, name string) string {
	if m.Name != "" && a.Has("models."+m.Name+".parameters."+name) {
		return "models." + m.Name + ".parameters." + name
	}
	return "parameters." + name
}
