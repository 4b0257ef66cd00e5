package inference

import (
	"errors"
	"slices"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/inference/catalogue"
	"github.com/demeflow/demeflow/shared/inference/method"
	"github.com/demeflow/demeflow/shared/inference/reference"
	"github.com/demeflow/demeflow/shared/model/analysis"
)

// A Plan is the method that a run will use, and the work that it will take.
type Plan struct {
	Method *method.Method
	Reason string
	method.Cost
	Shared bool // in a validation, the design uses the tables of the one before

	unused []finding.Finding // the settings that the method has no use for
}

// NewPlan chooses the method. Its errors are mistakes in the analysis. The data may be empty.
func NewPlan(st *study.Study, data method.Data) (p Plan, err error) {
	a := st.Analysis
	if p.Method, p.Reason, err = catalogue.Choose(st); err != nil {
		return p, err
	}
	m := p.Method
	if a.Search == nil {
		if err := errors.Join(a.Check(), checkNames(st)); err != nil {
			return p, err
		}
	}
	switch {
	case a.Search != nil && !m.OwnModels:
		return p, a.Errorf("inference.method", "the method %s needs a demography; leave the method out, "+
			"and give it the best.yaml that the search writes", m.Name)
	case m.Spectrum == nil && a.Data.Spectrum != "":
		return p, a.Errorf("inference.method", "the method %s needs genotypes, which a bare spectrum lacks; "+
			"leave the method out, or give data.vcf", m.Name)
	case m.Spectrum != nil && st.Spectrum == nil:
		return p, errors.New("the run has no design for its spectrum")
	}
	unused := func(key, because string) {
		p.unused = append(p.unused, finding.SettingUnused.With(finding.Fields{"key": key, "method": m.Name, "because": because}))
	}
	if !m.Table {
		for _, key := range method.TableKeys(a) {
			unused(key, "has no table and no accepted set")
		}
	}
	if m.Spectrum != nil && a.Has("inference.simulations") {
		unused("simulations", "computes the expected spectrum")
	}
	if m.Spectrum != nil && a.Has("statistics") {
		unused("statistics", "fits the spectrum itself")
	}
	if p.Cost, err = m.Cost(st, data); err == nil && (data.Genotypes != nil || data.Counts != nil) {
		p.Seconds += catalogue.AfterSeconds(m, st, data)
	}
	return p, err
}

// newSetup checks the study of an analysis and describes it. It returns a bare spectrum's counts too.
func newSetup(a *analysis.Analysis, data *dataset.Dataset) (setup Setup, st *study.Study, counts []float64, err error) {
	setup = describe(a)
	if st, err = study.New(a, data.Layout); err != nil {
		return setup, nil, nil, err
	}
	m, _, err := catalogue.Choose(st)
	if err == nil && m.Spectrum != nil {
		if setup.Spectrum, counts, err = m.Spectrum(a, data); err == nil {
			err = st.UseSpectrum(setup.Spectrum)
		}
	}
	if err == nil && a.Search == nil {
		err = st.Check()
	}
	return setup, st, counts, err
}

// task returns what the method works with. Earlier holds the texts of tables, by model, or nothing.
func (p Plan) task(setup Setup, st *study.Study, earlier [][]byte, threads int) (t method.Task, err error) {
	t = method.Task{Study: st, Seed: st.Analysis.Seed, Threads: threads}
	if !p.Method.Table {
		return t, nil
	}
	names, err := asked(setup, st)
	if err == nil {
		t.Tables, err = reference.New(st, p.Rows, names, earlier)
	}
	return t, err
}

// reusedLoci counts the loci behind the rows that a task's tables take from earlier ones.
func reusedLoci(t method.Task) (loci int64) {
	for _, table := range t.Tables {
		loci += int64(table.Reused()) * int64(t.Study.Layout.Loci)
	}
	return loci
}

// checkNames finds parameters that leave nothing to estimate, or that a table cannot tell from a statistic.
func checkNames(st *study.Study) error {
	a := st.Analysis
	if len(a.Models) == 1 && len(a.Models[0].Prior.Free) == 0 {
		return a.Errorf("parameters", "no parameter has a prior, so there is nothing to estimate; give one, such as {uniform: [1, 10]}")
	}
	for _, m := range a.Models {
		for _, name := range m.Free() {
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
