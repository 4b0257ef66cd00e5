// Package sfs is the method that fits an analysis's models to the joint frequency spectrum.
package sfs

import (
	"slices"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/composite"
	"github.com/demeflow/demeflow/shared/inference/method"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
)

// MostParameters is the limit on one model's parameters.
const MostParameters = 60

// Method is the composite likelihood, as the catalogue lists it.
var Method = &method.Method{
	Name: "sfs",
	Words: result.Words{
		Approach:  "composite likelihood",
		Estimator: "combining the priors with a composite likelihood (Nielsen 2000), whose expected spectrum was computed exactly",
		Simulated: "loci", Replicates: "blocks of loci",
	},
	Spectrum: func(a *analysis.Analysis, data *dataset.Dataset) (*spectrum.Design, []float64, error) {
		return composite.NewDesign(a, data, composite.FitBudget(a))
	},
	Suits:    suits,
	Cost:     cost,
	Pilot:    composite.Pilot,
	Start:    composite.Start(run),
	TestWork: composite.ValuesOnly,
	Validate: composite.Validate(run, composite.Simulated),
}

func suits(st *study.Study) (bool, string) {
	a := st.Analysis
	if a.Data.Spectrum != "" {
		return true, "The data is a spectrum."
	}
	large := slices.ContainsFunc(a.Models, func(m analysis.Model) bool { return len(m.Prior.Free) > MostParameters })
	const mostExchanging = 5 // demes; the spectra of more take longer than simulations
	large = large || len(a.Models) > 1 && composite.FitBudget(a).Demes > mostExchanging
	if len(a.Models) == 1 || large || len(st.Layout.Panel.Populations) > 8 ||
		a.Has("statistics") || a.Has("inference.simulations") || len(method.TableKeys(a)) > 0 {
		return false, ""
	}
	return true, "It is the default for a choice among models, whose evidence it finds from the exact spectrum."
}

func cost(st *study.Study, data method.Data) (method.Cost, error) {
	a := st.Analysis
	work := 0.0
	for i, m := range a.Models {
		if len(m.Prior.Free) > MostParameters {
			return method.Cost{}, a.Errorf("parameters",
				"the method sfs takes at most %d parameters in a model; use fewer, or another method", MostParameters)
		}
		maximum, step := composite.MaximumWork(st, i)
		// Of many models, most are lost.
		work += maximum + composite.PosteriorWork(len(m.Prior.Free), step, max(lostEffort, 1/float64(i+1)))
	}
	return composite.Forecast(st, data, work)
}
