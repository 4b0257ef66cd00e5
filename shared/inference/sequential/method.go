package sequential

import (
	"fmt"
	"strings"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/method"
	"github.com/demeflow/demeflow/shared/output/figure"
	"github.com/demeflow/demeflow/shared/output/result"
)

const estimator = "a synthetic likelihood (Wood 2010), whose mean and covariance were emulated from simulations in successive rounds"

// Method is the sequential method, as the catalogue lists it.
var Method = &method.Method{
	Name: "sequential",
	Words: result.Words{
		Approach: "approximate Bayesian computation", Estimator: estimator, Simulated: "loci",
		Replicates: "emulated data sets around the fitted model",
		Test:       "Its p-value came from a chi-squared test under the synthetic likelihood.",
	},
	Suits: func(st *study.Study) (bool, string) {
		if keys := method.TableKeys(st.Analysis); len(keys) > 0 {
			return false, fmt.Sprintf("The analysis sets %s, which only a table method has.", strings.Join(keys, " and "))
		}
		return Suits(st)
	},
	Cost:  cost,
	Pilot: timeLoci,
	Start: func(t method.Task, data method.Data) (method.Run, error) {
		return New(Config{Task: t, Observed: data.Genotypes})
	},
	TestWork: study.Covariances,
	Validate: method.OneByOne(func(t method.Task, p *method.Pod) (method.Run, error) {
		if meanLength(t.Study.Layout) < leastLong {
			return New(Config{Task: t, Sums: p.Sums})
		}
		observed, err := p.Genotypes() // to be measured and cut, as real data is
		if err != nil {
			return nil, err
		}
		return New(Config{Task: t, Observed: observed})
	}),
}

// describe corrects the methods paragraph of a result.
func (p *problem) describe(r *result.Result) {
	describeFallback(r)
	if p.window > 0 {
		r.Words.Simulated = "windows"
		r.Words.Estimator += fmt.Sprintf(". Loci were cut into %s linked windows of up to %s bases, and statistics are those of a window",
			figure.Count(p.loci), figure.Count(p.window))
	}
}

// describeFallback corrects the methods paragraph of a result whose posterior is not the emulated likelihood's.
func describeFallback(r *result.Result) {
	if n := len(r.Rounds); n > 0 && r.Rounds[n-1].Kind == result.FallbackRound {
		r.Words.Estimator = fmt.Sprintf("importance-weighted rejection (Pritchard et al. 1999), on %s data sets. "+
			"Most were drawn around a region found by %s, which failed its own check", figure.Count(r.Rounds[n-1].Draws), estimator)
	}
}
