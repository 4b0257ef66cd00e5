package inference

import (
	"fmt"
	"slices"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/abc/choice"
	"github.com/demeflow/demeflow/shared/inference/abc/estimate"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// A method takes observed data to an outcome, in stages of simulation like a [study.Procedure].
type method interface {
	Next() ([]study.Order, error)
	Add(order int, row study.Row)
	Progress() study.Progress
	Outcome() (*result.Outcome, error)
}

type stage int

const (
	starting   stage = iota
	filling          // the reference tables
	predicting       // data sets from the posteriors
	finished
)

// tableMethod is every method that estimates from a reference table for each model.
type tableMethod struct {
	study      *study.Study
	plan       Plan
	threads    int
	references []*reference
	observed   []float64

	stage     stage
	orders    []study.Order
	outcome   result.Outcome
	tables    []*abc.Table  // of the statistics in use, once they are full
	predicted [][][]float64 // by model and draw
	progress  study.Progress
}

// newReferences starts a table for each model. Earlier tables are by model too, or there are none.
func newReferences(st *study.Study, rows int, names []string, earlier [][]byte) ([]*reference, error) {
	var references []*reference
	for m := range st.Analysis.Models {
		var text []byte
		if m < len(earlier) {
			text = earlier[m]
		}
		r, err := newReference(st, m, rows, names, text)
		if err != nil {
			return nil, err
		}
		references = append(references, r)
	}
	return references, nil
}

// openReferences returns the orders for the rows that the tables lack.
func openReferences(references []*reference, observed []float64, settings abc.Settings, threads int) ([]study.Order, error) {
	var orders []study.Order
	for _, r := range references {
		order, err := r.open(observed, settings, threads)
		if err != nil {
			return nil, err
		}
		if order.Count > 0 {
			orders = append(orders, order)
		}
	}
	return orders, nil
}

func newTableMethod(st *study.Study, plan Plan, names []string, earlier [][]byte, observed sumstat.Sums, threads int) (*tableMethod, error) {
	references, err := newReferences(st, plan.Rows, names, earlier)
	if err != nil {
		return nil, err
	}
	return &tableMethod{study: st, plan: plan, threads: threads, references: references, observed: references[0].vector(observed)}, nil
}

func (t *tableMethod) Next() (orders []study.Order, err error) {
	for len(orders) == 0 && err == nil && t.stage < finished {
		t.stage++
		switch t.stage {
		case filling:
			orders, err = openReferences(t.references, t.observed, t.plan.settings, t.threads)
		case predicting:
			orders, err = t.estimate()
		}
	}
	t.orders = orders
	return orders, err
}

func (t *tableMethod) Add(order int, row study.Row) {
	r := t.references[t.orders[order].Model]
	if t.stage == filling {
		r.add(row)
	} else {
		t.predicted[r.model][row.Index] = r.vector(row.Sums)
	}
}

func (t *tableMethod) Progress() study.Progress {
	if t.stage > filling {
		return t.progress
	}
	p := study.Progress{
		Stage:     "reference table",
		LaterLoci: int64(len(t.references)*predictiveDraws(t.plan.Rows)) * int64(t.study.Layout.Loci),
	}
	for _, r := range t.references {
		if r.stream != nil {
			t.show(&p, r.model, r.stream.Provisional())
		}
	}
	return p
}

// show adds a model's estimates, if it has any yet, to a view of the progress.
func (t *tableMethod) show(p *study.Progress, model int, posterior *estimate.Posterior) {
	if posterior == nil {
		return
	}
	m := t.study.Analysis.Models[model]
	if p.Threshold == 0 || posterior.Threshold < p.Threshold {
		p.Threshold = posterior.Threshold
	}
	for j, name := range freeNames(m) {
		margin := posterior.Sample.Margin(j)
		p.Estimates = append(p.Estimates, study.Estimate{
			Model: m.Name, Parameter: name, Median: margin.Quantile(0.5), Q025: margin.Quantile(0.025), Q975: margin.Quantile(0.975),
		})
	}
}

// estimate finds each model's posterior, and orders data sets from it.
func (t *tableMethod) estimate() ([]study.Order, error) {
	var orders []study.Order
	t.progress = study.Progress{Stage: "predictive checks"}
	for _, r := range t.references {
		t.tables = append(t.tables, r.table())
		p, err := t.posterior(r)
		if err != nil {
			return nil, inModel(t.study.Analysis.Models[r.model].Name, err)
		}
		t.outcome.Models, r.stream = append(t.outcome.Models, p), nil // The stream holds a scaled copy of the table.

		draws, weights := p.Draws, p.Weights
		if p.MarginsOnly {
			draws, weights = p.Joint.Draws, p.Joint.Weights
		}
		order := study.Order{Purpose: study.Predictive, Model: r.model, Count: predictiveDraws(t.plan.Rows)}
		for _, i := range numeric.Resample(weights, order.Count) {
			order.Values = append(order.Values, draws[i][:len(r.whole.Parameters)])
		}
		orders, t.predicted = append(orders, order), append(t.predicted, make([][]float64, order.Count))
	}
	return orders, nil
}

func (t *tableMethod) posterior(r *reference) (result.Posterior, error) {
	m, table := t.study.Analysis.Models[r.model], t.tables[r.model]
	out := result.Posterior{Probability: 1, Table: &result.Table{Rows: r.rows, Reused: r.reused()}}
	if len(m.Prior.Free) == 0 {
		out.Draws, out.Weights = [][]float64{{}}, []float64{1}
		return out, nil
	}
	var p *estimate.Posterior
	var err error
	if r.stream != nil {
		p, err = r.stream.Posterior()
	} else {
		p, err = estimate.One(table, m.Prior, t.observed, t.plan.settings, t.threads)
	}
	if err != nil {
		return out, err
	}
	t.show(&t.progress, r.model, p)
	out = p.Result(r.rows)
	out.Table.Reused, out.Warnings = r.reused(), p.Warnings
	if r.earlier > r.rows {
		out.Table.Notes = append(out.Table.Notes, fmt.Sprintf("The first %d of the table's %d rows were used; `simulations: %d` would use them all.",
			r.rows, r.earlier, r.earlier*len(t.references)))
	}
	if out.MarginsOnly {
		// Predictions and the fitted model need whole draws, which a forest does not give.
		joint, err := estimate.One(table, m.Prior, t.observed, abc.Settings{Seed: t.plan.settings.Seed}, t.threads)
		if err != nil {
			return out, err
		}
		out.Joint = joint.Sample
	}
	return out, nil
}

func (t *tableMethod) Outcome() (*result.Outcome, error) {
	out := t.outcome
	out.Models = slices.Clone(out.Models)
	names, weights := t.references[0].names, modelWeights(t.study.Analysis)
	if len(t.tables) == 1 {
		out.Fit = goodnessOfFit(NewFitTest(t.tables, weights, t.threads), names, t.observed, t.predicted[0])
		return &out, nil
	}
	chosen, err := choice.Choose(t.tables, weights, [][]float64{t.observed}, t.plan.settings, t.threads)
	if err != nil {
		return nil, err
	}
	probabilities := chosen.Probabilities[0]
	for m := range out.Models {
		out.Models[m].Probability = probabilities[m]
		out.Models[m].Fit = goodnessOfFit(NewFitTest(t.tables[m:m+1], []float64{1}, t.threads), names, t.observed, t.predicted[m])
	}
	out.Fit = goodnessOfFit(NewFitTest(t.tables, weights, t.threads), names, t.observed, t.predicted[largest(probabilities)])
	out.Choice = "Model probabilities came from a random forest (Pudlo et al. 2016), calibrated on simulations that its trees had not seen."
	if chosen.Method == abc.Rejection {
		out.Choice = "Each model's probability came from its share of the accepted simulations."
	}
	models := modelNames(t.study.Analysis)
	out.Confusion = &result.Confusion{True: models, Chosen: models, Counts: chosen.Confusion, Accuracy: 1 - chosen.PriorError}
	return &out, nil
}

func largest(values []float64) int { return slices.Index(values, slices.Max(values)) }

func inModel(name string, err error) error {
	if name == "" {
		return err
	}
	return fmt.Errorf("model %s: %w", name, err)
}
