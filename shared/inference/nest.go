package inference

import (
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/output/result"
)

const (
	// abreast is how many runs share a stage, so that a cluster has work while one of them plans.
	abreast = 8
	// roundsEach sets the random streams of one data set's run apart from the next one's.
	roundsEach = 1000
)

// A nest analyses each test data set by a run of its own.
type nest struct {
	sheet  *scoresheet
	design Design

	started int
	active  []nested
	routes  []route // for each order of the stage
}

type nested struct {
	method
	pod int
}

type route struct {
	to    method
	order int
}

// next advances every run by a stage, starting new ones as others end. It returns no order when all have ended.
func (n *nest) next() []study.Order {
	var orders []study.Order
	waiting := n.active
	n.active, n.routes = nil, nil
	for len(waiting) > 0 || len(n.active) < abreast && n.started < len(n.sheet.pods) {
		var run nested
		var own []study.Order
		var err error
		if len(waiting) > 0 {
			run, waiting = waiting[0], waiting[1:]
		} else {
			run.pod = n.started
			n.started++
			seeds := random.New(n.sheet.study.Analysis.Seed, uint64(study.Pseudo), uint64(run.pod))
			if st, p := n.sheet.study, n.sheet.pods[run.pod]; st.Spectrum != nil {
				run.method = newSpectrumPod(st, n.design.Truths[p.step], p, seeds.Uint64())
			} else {
				run.method, err = newSequential(st, nil, p.sums, seeds.Uint64())
			}
		}
		if err == nil {
			own, err = run.Next()
		}
		if err != nil || len(own) == 0 {
			n.finish(run, err)
			continue
		}
		n.active = append(n.active, run)
		for i, order := range own {
			if order.Round += roundsEach * (run.pod + 1); order.Purpose != study.Pseudo {
				order.Study = n.design.Study
			}
			orders, n.routes = append(orders, order), append(n.routes, route{run.method, i})
		}
	}
	return orders
}

func (n *nest) add(order int, row study.Row) { n.routes[order].to.Add(n.routes[order].order, row) }

func (n *nest) finish(run nested, err error) {
	var out *result.Outcome
	if err == nil {
		out, err = run.Outcome()
	}
	answer := &n.sheet.answers[run.pod]
	if answer.err = err; err != nil {
		return
	}
	answer.pValue = out.Fit.PValue
	for _, p := range out.Models {
		answer.probabilities = append(answer.probabilities, p.Probability)
	}
	if m := n.sheet.analyst(run.pod); m >= 0 {
		n.sheet.try(run.pod, result.NewSample(n.sheet.study.Analysis.Models[m].Prior, out.Models[m].Draws, out.Models[m].Weights), out.Models[m].Maximum)
	}
}
