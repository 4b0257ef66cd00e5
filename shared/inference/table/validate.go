package table

import (
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/abc/choice"
	"github.com/demeflow/demeflow/shared/inference/abc/estimate"
	"github.com/demeflow/demeflow/shared/inference/method"
)

// A validation fills the tables once, and analyses every test data set with them.
type validation struct {
	filler
	test   *method.Test
	opened bool
}

func (v *validation) Next() ([]study.Order, error) {
	if !v.opened {
		v.opened = true
		if orders, err := v.open(); err != nil || len(orders) > 0 {
			return orders, err
		}
	}
	a, pods := v.Study.Analysis, v.test.Pods
	var vectors [][]float64
	for _, p := range pods {
		vectors = append(vectors, v.Tables[0].Vector(p.Sums))
	}
	var tables []*abc.Table
	for m, t := range v.Tables {
		tables = append(tables, t.InUse())
		if err := v.estimate(m, tables[m], vectors); err != nil {
			return nil, a.Models[m].Wrap(err)
		}
	}
	if len(tables) > 1 {
		chosen, err := choice.Choose(tables, a.Weights(), vectors, v.settings, v.Threads)
		if err != nil {
			return nil, err
		}
		for i, p := range pods {
			p.Probabilities = chosen.Probabilities[i]
		}
	}
	for i, p := range NewFitTest(tables, a.Weights(), v.Threads).PValues(vectors...) {
		pods[i].PValue = p
	}
	return nil, nil
}

// estimate tries the data sets that fall to one model.
func (v *validation) estimate(model int, table *abc.Table, vectors [][]float64) error {
	var own []*method.Pod
	var observed [][]float64
	for i, p := range v.test.Pods {
		if p.Analyst == model {
			own = append(own, p)
			observed = append(observed, vectors[i])
		}
	}
	joint := v.Study.Analysis.Models[model].Prior
	if len(own) == 0 || len(joint.Free) == 0 {
		return nil
	}
	estimator, err := estimate.New(table, joint, v.settings, v.Threads)
	if err != nil {
		return err
	}
	return estimator.Each(observed, func(k int, p *estimate.Posterior) { v.test.Try(own[k], p.Sample, nil) })
}
