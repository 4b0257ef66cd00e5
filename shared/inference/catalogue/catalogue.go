// Package catalogue lists the methods and the kinds of work. Nothing else outside their packages names them.
package catalogue

import "github.com/demeflow/demeflow/shared/engine/study"

// Works are the kinds of work that the services take.
var Works = []*study.Work{study.Statistics, study.Covariances, study.Spectra, study.Branches}

// Work returns the kind of work of a name, or nil.
func Work(name string) *study.Work {
	for _, w := range Works {
		if w.Name == name {
			return w
		}
	}
	return nil
}
