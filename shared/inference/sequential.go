package inference

import (
	"fmt"
	"strings"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/sequential"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// defaultMethod is the sequential method where that is known to be safe, and otherwise a table method.
func defaultMethod(st *study.Study) (method, reason string) {
	a := st.Analysis
	if keys := tableSettings(a); len(keys) > 0 {
		return abc.LocalLinear, fmt.Sprintf("The analysis sets %s, which only a table method has.", strings.Join(keys, " and "))
	}
	ok, why := sequential.Suits(st)
	if !ok {
		return abc.LocalLinear, why
	}
	return Sequential, why
}

// tableSettings returns the keys of the analysis that have a use only with a reference table.
func tableSettings(a *analysis.Analysis) []string {
	var keys []string
	for _, key := range []string{"tolerance", "reduce", "components", "transform", "scale", "heteroscedastic", "recalibrate"} {
		if a.Has("inference." + key) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (p *Plan) planSequential(st *study.Study) error {
	a := st.Analysis
	for _, key := range tableSettings(a) {
		p.unused = append(p.unused, key+" is unused: the sequential method has no table and no accepted set.")
	}
	if p.Loci = sequential.ExpectedLoci(st, a.Inference.Simulations); p.Loci > 0 {
		return nil
	}
	_, err := newSequential(st, nil, sumstat.Sums{}, a.Seed)
	return a.Errorf("inference.method", "%v", err)
}

func newSequential(st *study.Study, observed *genotype.Block, sums sumstat.Sums, seed uint64) (method, error) {
	return sequential.New(sequential.Config{Study: st, Observed: observed, Sums: sums, Seed: seed, Simulations: st.Analysis.Inference.Simulations})
}
