package inference

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/inference/method"
	"github.com/demeflow/demeflow/shared/model/analysis"
)

// A Request is a validation as the command line asks for it.
type Request struct {
	Pods      int
	Set, Vary []string           // the flags' values
	Truth     *analysis.Analysis // makes the test data; nil leaves that to the analysis
}

// A designer builds the input of a validation.
type designer struct {
	in      *Input
	request Request
	threads int
	layouts map[string]int // by digest, so that designs share equal ones
}

// PrepareValidation checks a validation and returns its input.
func PrepareValidation(ctx context.Context, a *analysis.Analysis, request Request, threads int) (*Input, error) {
	v := &Validation{Pods: request.Pods, Other: request.Truth != nil}
	var err error
	if v.Fixed, err = parseTruths(request.Set); err != nil {
		return nil, err
	}
	if v.Designs, err = parseDesigns(request.Vary); err != nil {
		return nil, err
	}
	switch n := steps(v.Fixed); {
	case v.Pods < 1 || v.Pods > maxPods/n:
		return nil, fault.Usage("--pods is %d; give a number from 1 to %d", v.Pods, maxPods/n)
	case len(v.Designs)*(n+1) > maxSetups:
		return nil, fault.Usage("%d designs at %d truths are more than the %d studies that a validation can hold; ask for fewer", len(v.Designs), n, maxSetups)
	}
	d := designer{in: &Input{Validation: v}, request: request, threads: threads, layouts: map[string]int{}}
	for i := range v.Designs {
		if err := d.add(ctx, a, &v.Designs[i]); err != nil {
			return nil, inDesign(v.Designs[i], err)
		}
		for j, value := range v.Designs[i].Values {
			if filepath.IsAbs(value) { // The value is now only a label, for others to read.
				v.Designs[i].Values[j] = filepath.Base(value)
			}
		}
	}
	studies, err := Studies(d.in)
	if err != nil {
		return nil, err
	}
	for _, design := range v.Designs {
		for _, truth := range design.Truths {
			if studies[truth].Analysis.Search != nil {
				continue
			}
			if err := studies[truth].Check(); err != nil {
				return nil, err
			}
		}
	}
	_, err = v.Plans(studies)
	return d.in, err
}

func inDesign(design Design, err error) error {
	if len(design.Keys) == 0 {
		return err
	}
	return fmt.Errorf("with %s: %w", design.Label(), err)
}

// add makes the studies of one design: the one that analyses, and those that make its test data.
func (d *designer) add(ctx context.Context, base *analysis.Analysis, design *Design) error {
	a, err := vary(base, *design, false)
	if err != nil {
		return err
	}
	if err := a.Check(); err != nil {
		return err
	}
	if a.Data.Spectrum != "" {
		return a.Errorf("data.spectrum", "test data needs loci, which a bare spectrum lacks; remove the key, and keep samples and genome as the design")
	}
	layout, err := d.load(ctx, a)
	if err != nil {
		return err
	}
	setup, _, _, err := newSetup(a, &dataset.Dataset{Layout: d.in.Layouts[layout]})
	if err != nil {
		return err
	}
	setup.Layout, design.Study = layout, len(d.in.Setups)
	d.in.Setups = append(d.in.Setups, setup)

	truth, fixed := a, d.in.Validation.Fixed
	if d.request.Truth != nil {
		if truth, layout, err = d.otherTruth(ctx, a, layout, *design); err != nil {
			return err
		}
	}
	for step := range steps(fixed) {
		at := truth
		for i, value := range truthAt(fixed, step) {
			if at, err = fix(at, fixed[i].Name, value); err != nil {
				return err
			}
		}
		if err := at.Check(); err != nil {
			return err
		}
		design.Truths = append(design.Truths, len(d.in.Setups))
		setup := describe(at)
		setup.Layout, setup.TestFor = layout, new(design.Study)
		d.in.Setups = append(d.in.Setups, setup)
	}
	return nil
}

// otherTruth returns the analysis of --truth and its layout. A file without a `data` section gives
// only the history and the rates, and takes the samples, loci, gaps and filters of the analysis.
func (d *designer) otherTruth(ctx context.Context, a *analysis.Analysis, layout int, design Design) (*analysis.Analysis, int, error) {
	own := d.request.Truth.Has("data")
	truth, err := vary(d.request.Truth, design, true)
	if err != nil {
		return nil, 0, err
	}
	if own || truth.Genome.Mutation.Map+truth.Genome.Recombination.Map+a.Genome.Mutation.Map+a.Genome.Recombination.Map != "" {
		layout, err = d.load(ctx, truth)
		return truth, layout, err
	}
	like := d.in.Layouts[layout]
	differs := func(x, y int) bool { return x != 0 && x != y }
	for _, s := range truth.Samples {
		for _, pop := range like.Panel.Populations {
			if pop.Name == s.Deme && differs(s.Individuals, pop.Individuals) {
				return nil, 0, truth.Errorf("samples."+s.Deme, "the test data must have the %d individuals of %s; change the number", pop.Individuals, a.File)
			}
		}
	}
	if differs(truth.Genome.Loci, like.Loci) || differs(truth.Genome.Length, a.Genome.Length) {
		return nil, 0, truth.Errorf("genome", "the test data must have the loci and length of %s; make them equal", a.File)
	}
	return truth, layout, nil
}

// sameDesign returns an error unless one study's data can be analysed by another.
func sameDesign(test, analyst *study.Study) error {
	x, y := test.Layout, analyst.Layout
	if x.Loci == y.Loci && x.Panel.Ploidy == y.Panel.Ploidy && slices.Equal(x.Panel.Populations, y.Panel.Populations) {
		return nil
	}
	return test.Analysis.Errorf("samples", "the test data must have the samples and loci of %s, which are %v and %d, not %v and %d; make them equal",
		analyst.Analysis.File, y.Panel.Populations, y.Loci, x.Panel.Populations, x.Loci)
}

func (d *designer) load(ctx context.Context, a *analysis.Analysis) (int, error) {
	data, err := dataset.Load(ctx, a, d.threads)
	if err != nil {
		return 0, err
	}
	key := digest(data.Layout)
	if _, ok := d.layouts[key]; !ok {
		d.layouts[key], d.in.Layouts = len(d.in.Layouts), append(d.in.Layouts, data.Layout)
	}
	return d.layouts[key], nil
}

// vary applies a design's settings; to the truth, only those that describe the study. The key
// "samples" sets every sampled deme.
func vary(a *analysis.Analysis, design Design, truth bool) (*analysis.Analysis, error) {
	for i, key := range design.Keys {
		section, _, _ := strings.Cut(key, ".")
		if len(a.Data.VCF) > 0 && (section == "samples" || key == "genome.loci" || key == "genome.length") {
			return nil, fault.Usage("--vary %s: the VCF of %s fixes that; to compare designs, replace data.vcf by samples and genome.loci", key, a.File)
		}
		if truth && section != "samples" && section != "data" && key != "genome.loci" && key != "genome.length" {
			continue
		}
		keys := []string{key}
		if key == "samples" {
			keys = nil
			for _, s := range a.Samples {
				keys = append(keys, "samples."+s.Deme)
			}
		}
		for _, key := range keys {
			var err error
			if a, err = a.With(key, design.Values[i]); err != nil {
				return nil, err
			}
		}
	}
	return a, nil
}

// fix makes a parameter a constant, in every model that has it. The value may lie outside the prior.
func fix(a *analysis.Analysis, name string, value float64) (*analysis.Analysis, error) {
	var keys, known []string
	for _, m := range a.Models {
		if key := parameterKey(a, m, name); a.Has(key) && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
		if slices.Contains(m.Prior.Derived, name) {
			return nil, fault.Usage("--set %s: that is an expression in %s; set the parameters that it depends on", name, a.File)
		}
		known = append(known, m.Free()...)
	}
	if keys == nil {
		known = slices.Compact(slices.Sorted(slices.Values(known)))
		return nil, fault.Usage("--set %s: %s has no such parameter; it has %s", name, a.File, cmp.Or(strings.Join(known, ", "), "none with a prior"))
	}
	for _, key := range keys {
		var err error
		if a, err = a.With(key, strconv.FormatFloat(value, 'g', -1, 64)); err != nil {
			return nil, err
		}
	}
	return a, nil
}

// Plans returns the plan of each design, with the loci that all its test data sets will take.
func (v *Validation) Plans(studies []*study.Study) ([]Plan, error) {
	var plans []Plan
	for i, design := range v.Designs {
		st := studies[design.Study]
		plan, err := NewPlan(st, method.Data{})
		if err != nil {
			return nil, inDesign(design, err)
		}
		pods, loci := int64(v.Pods*len(design.Truths)), int64(st.Layout.Loci)
		switch {
		case !plan.Method.Table:
			plan.Loci *= pods
			plan.Seconds *= float64(pods)
		case i > 0 && sameTables(st, plan, studies[v.Designs[i-1].Study], plans[i-1]):
			plan.Loci, plan.Shared = 0, true
		case i == 0:
			plan.Loci = int64(plan.Rows*len(st.Analysis.Models)-v.Reused) * loci
		default:
			plan.Loci = int64(plan.Rows*len(st.Analysis.Models)) * loci
		}
		plan.Loci += pods * loci
		plans = append(plans, plan)
	}
	return plans, nil
}

// sameTables reports whether a design can use the tables of another, as when only the method differs.
func sameTables(st *study.Study, plan Plan, other *study.Study, otherPlan Plan) bool {
	return plan.Rows == otherPlan.Rows && st.Layout == other.Layout && string(st.Analysis.Identity()) == string(other.Analysis.Identity()) &&
		slices.Equal(st.Statistics.Names(), other.Statistics.Names())
}
