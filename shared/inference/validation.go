package inference

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/abc/tablefile"
	"github.com/demeflow/demeflow/shared/output/report"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// A validation is the procedure that analyses pseudo-observed data sets, one design after another.
type validation struct {
	in      *Input
	studies []*study.Study
	plans   []Plan
	threads int

	done       []result.Design // the designs assessed so far; the next is in hand
	sheet      *scoresheet     // nil between designs
	references []*reference    // kept for the next design, which may share them
	nest       *nest           // the runs of the design in hand, if it has no table
	orders     []study.Order
	first      []int // for each order of test data, the place of its first data set
	loci       int64
	warnings   []string
	files      map[string][]byte // the first design's tables and test data
}

// A pod is a pseudo-observed data set.
type pod struct {
	step, model int // of the sweep, and of the study that made it
	values      []float64
	sums        sumstat.Sums
}

func newValidation(in *Input, studies []*study.Study, threads int) (*validation, error) {
	v := in.Validation
	if n := steps(v.Fixed); !within(len(v.Designs)-1, maxDesigns) || !within(n-1, maxSteps) || !within(v.Pods-1, maxPods/n) {
		return nil, errors.New("the validation has no design, truth or test data, or too many")
	}
	for _, d := range v.Designs {
		strange := func(truth int) bool {
			return !within(truth, len(studies)) || in.Setups[truth].TestFor == nil || *in.Setups[truth].TestFor != d.Study
		}
		if len(d.Keys) != len(d.Values) || len(d.Truths) != steps(v.Fixed) || slices.ContainsFunc(d.Truths, strange) {
			return nil, errors.New("a design of the validation does not match its studies")
		}
	}
	plans, err := v.Plans(studies)
	return &validation{in: in, studies: studies, plans: plans, threads: threads}, err
}

func (v *validation) design() Design { return v.in.Validation.Designs[len(v.done)] }

func (v *validation) Next() (orders []study.Order, err error) {
	for len(orders) == 0 && len(v.done) < len(v.plans) {
		design := v.design()
		if v.sheet == nil {
			orders, err = v.begin()
		} else {
			orders, err = v.analyse()
		}
		if err != nil {
			return nil, inDesign(design, err)
		}
	}
	for _, order := range orders {
		v.loci += int64(order.Count) * int64(v.studies[order.Study].Loci(order))
	}
	v.orders = orders
	return orders, nil
}

// begin orders a design's test data, and the rows that its tables lack.
func (v *validation) begin() ([]study.Order, error) {
	design, at := v.design(), len(v.done)
	st, plan := v.studies[design.Study], v.plans[at]
	v.sheet, v.first = &scoresheet{validation: v.in.Validation, study: st}, nil
	for _, m := range st.Analysis.Models {
		before, err := result.PriorSample(m.Prior, st.Analysis.Seed)
		if err != nil {
			return nil, err
		}
		v.sheet.priors = append(v.sheet.priors, before)
	}
	var orders []study.Order
	for step, truth := range design.Truths {
		v.sheet.truths = append(v.sheet.truths, v.studies[truth].Analysis)
		weights := modelWeights(v.studies[truth].Analysis)
		counts := make([]int, len(weights))
		for range v.in.Validation.Pods {
			counts[behind(counts, weights)]++
		}
		for m, count := range counts {
			if count > 0 {
				orders = append(orders, study.Order{Purpose: study.Pseudo, Round: step, Study: truth, Model: m, Count: count, Work: map[bool]*study.Work{true: study.Covariances}[plan.Method == Sequential]})
				v.first = append(v.first, len(v.sheet.pods))
				v.sheet.pods = append(v.sheet.pods, slices.Repeat([]pod{{step: step, model: m}}, count)...)
			}
		}
	}
	v.sheet.answers = make([]answer, len(v.sheet.pods))
	if plan.Rows == 0 {
		v.references = nil
		return orders, nil
	}
	names, err := asked(v.in.Setups[design.Study], st)
	if err != nil {
		return nil, err
	}
	if plan.Shared {
		for _, r := range v.references {
			err = errors.Join(err, r.use(names))
		}
		return orders, err
	}
	var earlier [][]byte
	if at == 0 {
		earlier = v.in.Tables
	}
	if v.references, err = newReferences(st, plan.Rows, names, earlier); err != nil {
		return nil, err
	}
	for _, r := range v.references {
		v.loci += int64(r.reused()) * int64(st.Layout.Loci)
	}
	rows, err := openReferences(v.references, nil, plan.settings, v.threads)
	for i := range rows {
		rows[i].Study = design.Study
	}
	return append(orders, rows...), err
}

func (v *validation) Add(order int, row study.Row) {
	switch {
	case v.nest != nil:
		v.nest.add(order, row)
	case order < len(v.first):
		p := &v.sheet.pods[v.first[order]+row.Index]
		p.values, p.sums = row.Values, row.Sums
	default:
		v.references[v.orders[order].Model].add(row)
	}
}

// analyse works on the test data of the design in hand, and scores it once no more simulation is needed.
func (v *validation) analyse() ([]study.Order, error) {
	design, plan := v.design(), v.plans[len(v.done)]
	if plan.Rows == 0 {
		if v.nest == nil {
			v.nest = &nest{sheet: v.sheet, design: design}
		}
		if orders := v.nest.next(); len(orders) > 0 {
			return orders, nil
		}
	} else if err := v.sheet.answerFromTables(v.references, plan.settings, v.threads); err != nil {
		return nil, err
	}
	if len(v.done) == 0 {
		if err := v.keep(); err != nil {
			return nil, err
		}
	}
	assessed := result.Design{Label: design.Label()}
	for i, key := range design.Keys {
		assessed.Settings.Add(key, design.Values[i])
	}
	var warnings []string
	var err error
	if assessed.Assessment, warnings, err = v.sheet.assess(); err != nil {
		return nil, err
	}
	assessed.Method, assessed.MethodReason, assessed.Simulations = plan.Method, plan.Reason, plan.Rows*len(v.references)
	for _, warning := range append(warnings, plan.unused...) {
		if assessed.Label != "" {
			warning = "With " + assessed.Label + ": " + warning
		}
		v.warnings = append(v.warnings, warning)
	}
	v.done, v.sheet, v.nest = append(v.done, assessed), nil, nil
	return nil, nil
}

// keep saves what the first design simulated, so that other settings can be tried without simulating again.
func (v *validation) keep() (err error) {
	v.files = map[string][]byte{}
	if len(v.references) > 0 {
		r := v.references[0]
		test := abc.NewTable(nil, r.names, len(v.sheet.pods))
		for i, p := range v.sheet.pods {
			test.Set(i, nil, r.vector(p.sums))
		}
		if v.files[result.TestDataFile], err = tablefile.Encode(test, v.threads); err != nil {
			return err
		}
	}
	return keepTables(v.files, v.in.record(v.studies), v.references, v.threads)
}

func (v *validation) Progress() study.Progress {
	at := len(v.done)
	if at == len(v.plans) {
		return study.Progress{Stage: "scoring"}
	}
	p := study.Progress{Stage: "test data and reference table"}
	if v.plans[at].Rows == 0 {
		pods, started := v.in.Validation.Pods*len(v.design().Truths), 0
		p.Stage = "test data"
		if v.nest != nil {
			started = v.nest.started - len(v.nest.active)/2
			p.Stage = fmt.Sprintf("%d of %d test data sets analysed", v.nest.started-len(v.nest.active), pods)
		}
		p.LaterLoci = v.plans[at].Loci / int64(pods) * int64(pods-started)
	}
	if len(v.plans) > 1 {
		p.Stage = fmt.Sprintf("design %d of %d: %s", at+1, len(v.plans), p.Stage)
	}
	for _, plan := range v.plans[at+1:] {
		p.LaterLoci += plan.Loci
	}
	return p
}

func (v *validation) Files() (map[string][]byte, error) {
	request, a := v.in.Validation, v.studies[0].Analysis
	out := result.Validation{
		Version: result.Version(), Description: a.Description, Seed: a.Seed, LociSimulated: v.loci,
		Assessment: v.done[0].Assessment, Designs: v.done, Analysis: string(v.in.Setups[0].Analysis), Warnings: v.warnings,
	}
	for _, truth := range request.Fixed {
		out.Fixed.Add(truth.Name, truth.Values)
	}
	if request.Other {
		out.Truth = string(v.in.Setups[request.Designs[0].Truths[0]].Analysis)
	}
	page, err := report.Validation(&out)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{result.ScoresFile: out.ScoresTSV(), result.PodsFile: out.PodsTSV()}
	maps.Copy(files, v.files)
	maps.Copy(files, page)
	files[result.ValidationFile], err = out.JSON()
	return files, err
}
