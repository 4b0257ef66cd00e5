// Package catalogue lists the methods and the kinds of work. Nothing else outside their packages names them.
package catalogue

import (
	"cmp"
	"slices"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/composite"
	"github.com/demeflow/demeflow/shared/inference/method"
	"github.com/demeflow/demeflow/shared/inference/search"
	"github.com/demeflow/demeflow/shared/inference/sequential"
	"github.com/demeflow/demeflow/shared/inference/sfs"
	"github.com/demeflow/demeflow/shared/inference/table"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/result"
)

// Methods are the methods of inference. The default is the first that suits the study.
var Methods = append([]*method.Method{
	search.Method,
	sfs.Method,
	sequential.Method,
}, table.Methods...)

// Works are the kinds of work that the services take.
var Works = []*study.Work{
	study.Statistics, study.Covariances, sequential.Windows, study.Spectra,
	composite.Fits, composite.Draws, composite.Simulations, composite.ValuesOnly,
}

// Work returns the kind of work of a name, or nil.
func Work(name string) *study.Work {
	for _, w := range Works {
		if w.Name == name {
			return w
		}
	}
	return nil
}

// Names returns the names of the methods.
func Names() []string {
	var names []string
	for _, m := range Methods {
		names = append(names, m.Name)
	}
	return names
}

// Asked returns the method that an analysis names, or nil if it names none.
func Asked(a *analysis.Analysis) (*method.Method, error) {
	name, err := a.Choice("inference.method", Names()...)
	if name == "" {
		return nil, err
	}
	return Methods[slices.Index(Names(), name)], nil
}

// Choose returns the method for a study, and the reason as a sentence.
func Choose(st *study.Study) (m *method.Method, reason string, err error) {
	if m, err = Asked(st.Analysis); m != nil || err != nil {
		return m, "The analysis asks for it.", err
	}
	for _, m := range Methods {
		if m.Suits == nil {
			continue
		}
		ok, why := m.Suits(st)
		// A method that suits any study is there because the one before it declined.
		reason = cmp.Or(why, reason)
		if ok {
			return m, reason, nil
		}
	}
	return nil, "", st.Analysis.Errorf("inference.method", "no method suits this analysis by default; name one")
}

// SecondOpinion returns a fast method that shares neither the statistics nor the estimator of the one that ran, or nil.
func SecondOpinion(ran string, a *analysis.Analysis) *method.Method {
	i := slices.Index(Names(), ran)
	if i < 0 || Methods[i].OwnModels || a.Data.Spectrum != "" {
		return nil
	}
	for _, m := range Methods {
		if !m.Table && !m.OwnModels && (m.Spectrum == nil) != (Methods[i].Spectrum == nil) {
			return m
		}
	}
	return nil
}

// After returns the run that follows a method's, which tries the neighbours of the user's models.
func After(m *method.Method, t method.Task, data method.Data, out *result.Outcome) method.Run {
	if m.OwnModels || t.Study.Analysis.Inference.Alone {
		return method.Scripted(func(*method.Script) (*result.Outcome, error) { return out, nil })
	}
	return search.Neighbours(t, data, out)
}

// AfterSeconds forecasts the CPU time of [After].
func AfterSeconds(m *method.Method, st *study.Study, data method.Data) float64 {
	if m.OwnModels || st.Analysis.Inference.Alone {
		return 0
	}
	return search.NeighboursSeconds(st, data)
}
