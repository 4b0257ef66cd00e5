// Package pilot simulates for a few seconds from the prior, to forecast a run's time and to see
// whether the prior can produce the observed statistics.
package pilot

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

const (
	budget = 2 * time.Second
	// A draw's cost can vary a hundredfold over a prior, so the time goes to many draws of few loci.
	mostDraws, fewestDraws, probeDraws = 1000, 50, 16
	// overhead is what the broker adds to simulating and summarising.
	overhead = 1.1
)

// A Pilot is what the simulations showed.
type Pilot struct {
	Draws   int     `json:"draws"`
	Loci    int     `json:"loci_each"` // fewer than a data set's make the ranges wider
	Threads int     `json:"threads"`
	Ranges  []Range `json:"statistics,omitempty"`

	// PerLocus is in wall-clock seconds.
	PerLocus float64 `json:"-"`
}

// A Range sets an observed statistic among the pilot's.
type Range struct {
	Statistic string  `json:"statistic"`
	Observed  float64 `json:"observed"`
	Min       float64 `json:"min"`
	Max       float64 `json:"max"`
	Below     float64 `json:"share_below"` // of the draws
	Outside   bool    `json:"outside"`
}

// A draw is a row of the pilot.
type draw struct {
	model              int
	values, statistics []float64
	distance           float64 // from the observed data, in ranks
}

// Run makes the pilot of a run that simulates data sets from the prior. Observed is nil for a design without data.
func Run(ctx context.Context, st *study.Study, observed *genotype.Block, threads int) (*Pilot, error) {
	p, _, err := run(ctx, st, observed, threads)
	return p, err
}

// Narrowing is [Run] for a run that starts from the prior and closes in on the observed data.
func Narrowing(ctx context.Context, st *study.Study, observed *genotype.Block, threads int) (*Pilot, error) {
	p, draws, err := run(ctx, st, observed, threads)
	if err != nil || observed == nil {
		return p, err
	}
	slices.SortStableFunc(draws, func(a, b draw) int { return cmp.Compare(a.distance, b.distance) })
	return p, p.timeNear(ctx, st, draws[:len(draws)/20])
}

func run(ctx context.Context, st *study.Study, observed *genotype.Block, threads int) (*Pilot, []draw, error) {
	p := &Pilot{Threads: threads}
	// The probe grows until the clock can be trusted.
	for p.Draws, p.Loci = probeDraws, 1; ; p.Loci = min(8*p.Loci, st.Layout.Loci) {
		if _, err := p.overPrior(ctx, st); err != nil {
			return nil, nil, err
		}
		if p.PerLocus*float64(p.Draws*p.Loci) > budget.Seconds()/100 || p.Loci == st.Layout.Loci {
			break
		}
	}
	affordable := int(min(budget.Seconds()/p.PerLocus, 1e9))
	p.Draws = min(mostDraws, max(fewestDraws, affordable/4))
	p.Loci = min(st.Layout.Loci, max(1, affordable/p.Draws))
	draws, err := p.overPrior(ctx, st)
	if err == nil && observed != nil {
		p.place(st.Statistics.Names(), st.Statistics.Finish(nil, st.Summarise(observed)), draws)
	}
	return p, draws, err
}

func (p *Pilot) order(st *study.Study, model, count int) study.Order {
	o := study.Order{Purpose: study.Single, Model: model, Count: count}
	if p.Loci < st.Layout.Loci {
		o.Sampled = p.Loci
	}
	return o
}

// overPrior simulates the pilot's draws, shared equally among the models as a run's are.
func (p *Pilot) overPrior(ctx context.Context, st *study.Study) ([]draw, error) {
	models := len(st.Analysis.Models)
	each := (p.Draws + models - 1) / models
	draws, start := make([]draw, each*models), time.Now()
	for model := range models {
		err := st.Rows(ctx, p.order(st, model, each), p.Threads, func(r study.Row) {
			draws[model*each+r.Index] = draw{model: model, values: r.Values, statistics: st.Statistics.Finish(nil, r.Sums)}
		})
		if err != nil {
			return nil, err
		}
	}
	p.Draws = len(draws)
	p.PerLocus = max(time.Since(start).Seconds(), 1e-6) / float64(p.Draws*p.Loci)
	return draws, nil
}

func (p *Pilot) timeNear(ctx context.Context, st *study.Study, nearest []draw) error {
	start := time.Now()
	for model := range st.Analysis.Models {
		o := p.order(st, model, 0)
		for _, d := range slices.Repeat(nearest, 4) {
			if d.model == model {
				o.Values, o.Count = append(o.Values, d.values), o.Count+1
			}
		}
		if err := st.Rows(ctx, o, p.Threads, func(study.Row) {}); err != nil {
			return err
		}
	}
	const fromPrior = 0.15 // of a narrowing run's loci
	near := time.Since(start).Seconds() / float64(4*len(nearest)*p.Loci)
	p.PerLocus = fromPrior*p.PerLocus + (1-fromPrior)*near
	return nil
}

// place fills in the ranges, and each draw's distance from the observed statistics.
func (p *Pilot) place(names []string, observed []float64, draws []draw) {
	for j, name := range names {
		var values []float64
		for _, d := range draws {
			if x := d.statistics[j]; !math.IsNaN(x) {
				values = append(values, x)
			}
		}
		if len(values) == 0 || math.IsNaN(observed[j]) {
			continue
		}
		slices.Sort(values)
		rank := func(x float64) float64 {
			i, _ := slices.BinarySearch(values, x)
			return float64(i) / float64(len(values))
		}
		r := Range{Statistic: name, Observed: observed[j], Min: values[0], Max: values[len(values)-1], Below: rank(observed[j])}
		r.Outside = r.Observed < r.Min || r.Observed > r.Max
		p.Ranges = append(p.Ranges, r)
		for i := range draws {
			gap := rank(draws[i].statistics[j]) - r.Below
			draws[i].distance += gap * gap
		}
	}
}

// Forecast returns the seconds that a run takes on the pilot's threads, given its loci and the CPU seconds of its other work.
func (p *Pilot) Forecast(loci int64, other float64) float64 {
	const start = 0.2 // CPU seconds for the broker and the report
	return min(overhead*(p.PerLocus*float64(loci)+(start+other)/float64(p.Threads)), 1e9)
}
