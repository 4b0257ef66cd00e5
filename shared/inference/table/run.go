package table

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/abc/choice"
	"github.com/demeflow/demeflow/shared/inference/abc/estimate"
	"github.com/demeflow/demeflow/shared/inference/method"
	"github.com/demeflow/demeflow/shared/inference/reference"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/output/result"
)

type stage int

const (
	starting   stage = iota
	filling          // the reference tables
	predicting       // data sets from the posteriors
	finished
)

// A filler orders the rows that the tables lack, and takes them.
type filler struct {
	method.Task
	settings abc.Settings
	observed []float64 // nil in a validation
	orders   []study.Order
}

func (f *filler) open() ([]study.Order, error) {
	for _, t := range f.Tables {
		order, err := t.Open(f.observed, f.settings, f.Threads)
		if err != nil {
			return nil, err
		}
		if order.Count > 0 {
			f.orders = append(f.orders, order)
		}
	}
	return f.orders, nil
}

func (f *filler) Add(order int, row study.Row) { f.Tables[f.orders[order].Model].Add(row) }

// A run estimates from a reference table for each model.
type run struct {
	filler
	stage     stage
	outcome   result.Outcome
	tables    []*abc.Table  // of the statistics in use, once they are full
	predicted [][][]float64 // by model and draw
	progress  study.Progress
}

func (t *run) Next() (orders []study.Order, err error) {
	for len(orders) == 0 && err == nil && t.stage < finished {
		t.stage++
		switch t.stage {
		case filling:
			orders, err = t.open()
		case predicting:
			orders, err = t.estimate()
		}
	}
	return orders, err
}

func (t *run) Add(order int, row study.Row) {
	if t.stage == filling {
		t.filler.Add(order, row)
	} else {
		t.predicted[order][row.Index] = t.Tables[order].Vector(row.Sums)
	}
}

func (t *run) Progress() study.Progress {
	if t.stage > filling {
		return t.progress
	}
	p := study.Progress{
		Stage:     "reference table",
		LaterLoci: int64(len(t.Tables)*predictiveDraws(t.Tables[0].Rows)) * int64(t.Study.Layout.Loci),
	}
	for _, r := range t.Tables {
		if r.Stream != nil {
			t.show(&p, r.Model, r.Stream.Provisional())
		}
	}
	return p
}

// show adds a model's estimates, if it has any yet, to a view of the progress.
func (t *run) show(p *study.Progress, model int, posterior *estimate.Posterior) {
	if posterior == nil {
		return
	}
	m := t.Study.Analysis.Models[model]
	if p.Threshold == 0 || posterior.Threshold < p.Threshold {
		p.Threshold = posterior.Threshold
	}
	for j, name := range m.Free() {
		margin := posterior.Sample.Margin(j)
		p.Estimates = append(p.Estimates, study.Estimate{
			Model: m.Name, Parameter: name, Median: margin.Quantile(0.5), Q025: margin.Quantile(0.025), Q975: margin.Quantile(0.975),
		})
	}
}

// estimate finds each model's posterior, and orders data sets from it.
func (t *run) estimate() ([]study.Order, error) {
	var orders []study.Order
	t.progress = study.Progress{Stage: "predictive checks"}
	for _, r := range t.Tables {
		t.tables = append(t.tables, r.InUse())
		p, err := t.posterior(r)
		if err != nil {
			return nil, t.Study.Analysis.Models[r.Model].Wrap(err)
		}
		t.outcome.Models = append(t.outcome.Models, p)
		r.Stream = nil // The stream holds a scaled copy of the table.

		draws, weights := p.Draws, p.Weights
		if p.MarginsOnly {
			draws, weights = p.Joint.Draws, p.Joint.Weights
		}
		order := study.Order{Purpose: study.Predictive, Model: r.Model, Count: predictiveDraws(t.Tables[0].Rows)}
		for _, i := range numeric.Resample(weights, order.Count) {
			order.Values = append(order.Values, draws[i][:len(t.tables[r.Model].Parameters)])
		}
		orders = append(orders, order)
		t.predicted = append(t.predicted, make([][]float64, order.Count))
	}
	return orders, nil
}

func (t *run) posterior(r *reference.Table) (result.Posterior, error) {
	m, table := t.Study.Analysis.Models[r.Model], t.tables[r.Model]
	out := result.Posterior{Probability: 1, Table: &result.Table{Rows: r.Rows, Reused: r.Reused()}}
	if len(m.Prior.Free) == 0 {
		out.Draws, out.Weights = [][]float64{{}}, []float64{1}
		return out, nil
	}
	var p *estimate.Posterior
	var err error
	if r.Stream != nil {
		p, err = r.Stream.Posterior()
	} else {
		p, err = estimate.One(table, m.Prior, t.observed, t.settings, t.Threads)
	}
	if err != nil {
		return out, err
	}
	t.show(&t.progress, r.Model, p)
	out = p.Result(r.Rows)
	out.Table.Reused, out.Findings = r.Reused(), p.Findings
	if r.Earlier > r.Rows {
		out.Table.Notes = append(out.Table.Notes, fmt.Sprintf("The first %d of the table's %d rows were used; `simulations: %d` would use them all.",
			r.Rows, r.Earlier, r.Earlier*len(t.Tables)))
	}
	if out.MarginsOnly {
		// Predictions and the fitted model need whole draws, which a forest does not give.
		joint, err := estimate.One(table, m.Prior, t.observed, abc.Settings{Seed: t.settings.Seed}, t.Threads)
		if err != nil {
			return out, err
		}
		out.Joint = joint.Sample
	}
	return out, nil
}

func (t *run) Outcome() (*result.Outcome, error) {
	out := t.outcome
	out.Models = slices.Clone(out.Models)
	names, weights := t.Tables[0].Names, t.Study.Analysis.Weights()
	if len(t.tables) == 1 {
		out.Fit = goodnessOfFit(NewFitTest(t.tables, weights, t.Threads), names, t.observed, t.predicted[0])
		return &out, nil
	}
	chosen, err := choice.Choose(t.tables, weights, [][]float64{t.observed}, t.settings, t.Threads)
	if err != nil {
		return nil, err
	}
	probabilities := chosen.Probabilities[0]
	for m := range out.Models {
		out.Models[m].Probability = probabilities[m]
		out.Models[m].Fit = goodnessOfFit(NewFitTest(t.tables[m:m+1], []float64{1}, t.Threads), names, t.observed, t.predicted[m])
	}
	out.Fit = goodnessOfFit(NewFitTest(t.tables, weights, t.Threads), names, t.observed, t.predicted[floats.MaxIdx(probabilities)])
	out.Choice = "Model probabilities came from a random forest (Pudlo et al. 2016), calibrated on simulations that its trees had not seen."
	if chosen.Method == abc.Rejection {
		out.Choice = "Each model's probability came from its share of the accepted simulations."
	}
	models := t.Study.Analysis.Names()
	out.Confusion = &result.Confusion{True: models, Chosen: models, Counts: chosen.Confusion, Accuracy: 1 - chosen.PriorError}
	return &out, nil
}
