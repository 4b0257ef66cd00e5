package inference

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/abc/tablefile"
	"github.com/demeflow/demeflow/shared/inference/method"
	"github.com/demeflow/demeflow/shared/inference/reference"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/report"
	"github.com/demeflow/demeflow/shared/output/result"
)

// A validation is the procedure that analyses pseudo-observed data sets, one design after another.
type validation struct {
	in      *Input
	studies []*study.Study
	plans   []Plan
	threads int

	done    []result.Design    // the designs assessed so far; the next is in hand
	test    *method.Test       // nil between designs
	first   []int              // for each order of test data, the place of its first data set
	stages  method.Stages      // the method's; nil while the test data is simulated
	tables  []*reference.Table // kept for the next design, which may share them
	loci    int64
	remarks result.Remarks
	files   map[string][]byte // the first design's tables and test data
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

func (v *validation) OtherSeconds() (seconds float64) {
	for _, plan := range v.plans {
		seconds += plan.Seconds
	}
	return seconds
}

func (v *validation) design() Design { return v.in.Validation.Designs[len(v.done)] }

func (v *validation) Next() (orders []study.Order, err error) {
	for len(orders) == 0 && len(v.done) < len(v.plans) {
		design := v.design()
		if v.test == nil {
			orders, err = v.begin()
		} else {
			orders, err = v.analyse()
		}
		if err != nil {
			return nil, inDesign(design, err)
		}
	}
	for _, order := range orders {
		v.loci += v.studies[order.Study].Simulated(order)
	}
	return orders, nil
}

// begin orders a design's test data.
func (v *validation) begin() ([]study.Order, error) {
	design, plan := v.design(), v.plans[len(v.done)]
	task, err := v.task()
	if err != nil {
		return nil, err
	}
	v.test, v.tables, v.first = &method.Test{Task: task}, task.Tables, nil
	a := task.Study.Analysis
	for _, m := range a.Models {
		before, err := result.PriorSample(m.Prior, a.Seed)
		if err != nil {
			return nil, err
		}
		v.test.Priors = append(v.test.Priors, before)
	}
	var orders []study.Order
	for step, truth := range design.Truths {
		origin := v.studies[truth]
		weights := origin.Analysis.Weights()
		counts := make([]int, len(weights))
		for range v.in.Validation.Pods {
			counts[analysis.Apportion(counts, weights)]++
		}
		for m, count := range counts {
			if count == 0 {
				continue
			}
			orders = append(orders, study.Order{Work: plan.Method.TestWork, Purpose: study.Pseudo, Round: step, Study: truth, Model: m, Count: count})
			v.first = append(v.first, len(v.test.Pods))
			analyst := 0
			if len(a.Models) > 1 {
				analyst = slices.Index(a.Names(), origin.Analysis.Models[m].Name)
			}
			for range count {
				v.test.Pods = append(v.test.Pods, &method.Pod{
					Index: len(v.test.Pods), Origin: origin, OriginIndex: truth, Model: m, Step: step, Analyst: analyst,
				})
			}
		}
	}
	return orders, nil
}

// task gives the design in hand its tables: those of the design before, of an earlier run, or new ones.
func (v *validation) task() (method.Task, error) {
	at := v.design().Study
	plan, setup, st := v.plans[len(v.done)], v.in.Setups[at], v.studies[at]
	var earlier [][]byte
	if len(v.done) == 0 {
		earlier = v.in.Tables
	}
	task, err := plan.task(setup, st, earlier, v.threads)
	if err != nil || !plan.Shared {
		v.loci += reusedLoci(task)
		return task, err
	}
	for m, table := range v.tables {
		err = errors.Join(err, table.Use(task.Tables[m].Names))
	}
	task.Tables = v.tables
	return task, err
}

func (v *validation) Add(order int, row study.Row) {
	if v.stages != nil {
		v.stages.Add(order, row)
		return
	}
	p := v.test.Pods[v.first[order]+row.Index]
	p.Draw = row.Index
	p.Values, p.Sums, p.Truth = row.Values, row.Sums, map[string]float64{}
	joint := p.Origin.Analysis.Models[p.Model].Prior
	for j, x := range joint.AppendVariables(nil, p.Values) {
		p.Truth[joint.Names()[j]] = x
	}
	// These include what --set fixed, and the expressions that became constants with it.
	for _, constant := range joint.Fixed {
		p.Truth[constant.Name] = constant.Value
	}
}

// analyse lets the method work on the test data of the design in hand, and scores it once that has ended.
func (v *validation) analyse() (orders []study.Order, err error) {
	design, plan := v.design(), v.plans[len(v.done)]
	if v.stages == nil {
		if v.stages, err = plan.Method.Validate(v.test); err != nil {
			return nil, err
		}
	}
	if orders, err = v.stages.Next(); err != nil || len(orders) > 0 {
		for i := range orders {
			if orders[i].Purpose != study.Pseudo {
				orders[i].Study = design.Study
			}
		}
		return orders, err
	}
	if len(v.done) == 0 {
		if err := v.keep(); err != nil {
			return nil, err
		}
	}
	assessment, found, err := v.in.Validation.assess(v.test)
	if err != nil {
		return nil, err
	}
	assessed := result.Design{Label: design.Label(), Assessment: assessment}
	for i, key := range design.Keys {
		assessed.Settings.Add(key, design.Values[i])
	}
	assessed.Method, assessed.MethodReason, assessed.Words = plan.Method.Name, plan.Reason, plan.Method.Words
	assessed.Simulations = plan.Rows * len(v.tables)
	for _, f := range append(found, plan.unused...) {
		if assessed.Label != "" {
			f.Message = "With " + assessed.Label + ": " + f.Message
		}
		v.remarks.Warn([]finding.Finding{f})
	}
	v.done = append(v.done, assessed)
	v.test, v.stages = nil, nil
	return nil, nil
}

// keep saves what the first design simulated, so that other settings can be tried without simulating again.
func (v *validation) keep() (err error) {
	v.files = map[string][]byte{}
	if len(v.tables) > 0 {
		test := abc.NewTable(nil, v.tables[0].Names, len(v.test.Pods))
		for i, p := range v.test.Pods {
			test.Set(i, nil, v.tables[0].Vector(p.Sums))
		}
		if v.files[result.TestDataFile], err = tablefile.Encode(test, v.threads); err != nil {
			return err
		}
	}
	return reference.Keep(v.files, v.in.record(v.studies), v.tables, v.threads)
}

func (v *validation) Progress() study.Progress {
	at := len(v.done)
	if at == len(v.plans) {
		return study.Progress{Stage: "scoring"}
	}
	p := study.Progress{Stage: "test data", LaterLoci: v.plans[at].Loci}
	switch {
	case v.stages == nil:
	case v.plans[at].Method.Table:
		p = study.Progress{Stage: "reference table"}
	default:
		pods, done := len(v.test.Pods), 0
		for _, pod := range v.test.Pods {
			if pod.Done {
				done++
			}
		}
		p.Stage = fmt.Sprintf("%d of %d test data sets analysed", done, pods)
		// Those under way are half done.
		p.LaterLoci = p.LaterLoci / int64(pods) * int64(pods-done-min(method.Abreast, pods-done)/2)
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
		Assessment: v.done[0].Assessment, Designs: v.done, Analysis: string(a.Resolved()), Remarks: v.remarks,
	}
	for _, truth := range request.Fixed {
		out.Fixed.Add(truth.Name, truth.Values)
	}
	if request.Other {
		// The study has the analyst's seed in place of its own, so the text is read again.
		setup := v.in.Setups[request.Designs[0].Truths[0]]
		truth, err := analysis.Parse(setup.File, setup.Analysis)
		if err != nil {
			return nil, err
		}
		out.Truth = string(truth.Resolved())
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
