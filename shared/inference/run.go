package inference

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/demeflow/demeflow/shared/data/audit"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/inference/catalogue"
	"github.com/demeflow/demeflow/shared/inference/method"
	"github.com/demeflow/demeflow/shared/inference/reference"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/answer"
	"github.com/demeflow/demeflow/shared/output/report"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// A run is the procedure that analyses observed data: a method, and the files made from its outcome.
type run struct {
	method.Run
	in    *Input
	task  method.Task
	plan  Plan
	audit audit.Audit
	loci  int64
	data  method.Data
	// followed says that the method has ended, and Run is what follows it.
	followed bool
}

func newRun(in *Input, st *study.Study, threads int) (r *run, err error) {
	r = &run{in: in}
	if r.plan, err = NewPlan(st, method.Data{}); err != nil {
		return nil, err
	}
	data := method.Data{Counts: in.Counts}
	if r.plan.Method.Spectrum == nil || len(in.Counts) == 0 {
		data.Genotypes = &genotype.Block{}
		if err := data.Genotypes.UnmarshalBinary(in.Observed); err != nil {
			return nil, fmt.Errorf("the observed data: %w", err)
		}
		if !data.Genotypes.Fits(st.Layout.Panel) || data.Genotypes.Loci() != st.Layout.Loci {
			return nil, errors.New("the observed data does not have the samples and loci of its layout")
		}
	}
	if len(in.Audit) > 0 {
		if err := json.Unmarshal(in.Audit, &r.audit); err != nil {
			return nil, fmt.Errorf("the data's audit: %w", err)
		}
	}
	if r.audit.Findings == nil { // An older demeflow made the submission.
		for _, warning := range r.audit.Warnings {
			r.audit.Findings = append(r.audit.Findings, finding.Submitted.With(finding.Fields{"warning": warning}))
		}
	}
	if r.task, err = r.plan.task(in.Setups[0], st, in.Tables, threads); err != nil {
		return nil, err
	}
	r.loci, r.task.ScaleError = reusedLoci(r.task), r.audit.ScaleError
	r.data = data
	r.Run, err = r.plan.Method.Start(r.task, data)
	return r, err
}

func (r *run) OtherSeconds() float64 { return r.plan.Seconds }

func (r *run) Next() ([]study.Order, error) {
	orders, err := r.Run.Next()
	if r.followed || err != nil {
		return orders, err
	}
	for _, order := range orders {
		r.loci += r.task.Study.Simulated(order)
	}
	if len(orders) > 0 {
		return orders, nil
	}
	r.followed = true
	out, err := r.Outcome()
	if err != nil {
		return nil, err
	}
	r.Run = catalogue.After(r.plan.Method, r.task, r.data, out)
	return r.Run.Next()
}

func (r *run) Files() (map[string][]byte, error) {
	out, err := r.Outcome()
	if err != nil {
		return nil, err
	}
	st, a := r.task.Study, r.task.Study.Analysis
	files := map[string][]byte{}
	maps.Copy(files, r.in.Files)
	whole := result.Result{
		Version: result.Version(), Description: a.Description, Method: r.plan.Method.Name, MethodReason: r.plan.Reason,
		Words: r.plan.Method.Words, Seed: a.Seed, Algorithm: a.Genome.Algorithm, LociSimulated: r.loci,
		Caveats: append(caveats(st), out.Caveats...), Analysis: string(a.Resolved()), Checksums: r.in.Checksums,
		GenerationTime: a.GenerationTime.Years,
	}
	for _, p := range st.Layout.Panel.Populations {
		whole.Populations = append(whole.Populations, p.Name)
	}
	if r.plan.Method.Spectrum == nil {
		if whole.Statistics, err = asked(r.in.Setups[0], st); err != nil {
			return nil, err
		}
	}
	own, err := r.addModels(&whole, out, files)
	if err != nil {
		return nil, err
	}
	whole.Audit = r.in.Audit
	whole.Reject(whole.Fit)
	whole.Warn(whole.Fit.Findings(whole.AllRejected()), whole.Lacks(), whole.Bounded(), own, out.Findings, r.plan.unused, r.audit.Findings)
	if out.Amend != nil {
		out.Amend(&whole)
	}
	r.complete(&whole.Estimate, whole.Populations)
	told := whole // Without a generation time, what the model implies is told but gets no column.
	if !r.plan.Method.OwnModels {
		addImplied(a, &told.Estimate, whole.Populations)
	}
	whole.Answer = answer.Sentences(&told)
	files[result.PosteriorFile] = result.PosteriorTSV(whole.Posterior)
	if whole.Scenario != nil {
		files[result.FittedFile] = whole.Scenario.Graph.YAML()
	}
	if files[result.ResultFile], err = whole.JSON(); err != nil {
		return nil, err
	}
	page, err := report.Run(&whole)
	if err != nil {
		return nil, err
	}
	maps.Copy(files, page)
	maps.Copy(files, out.Files)
	if whole.Search != nil {
		files[result.SizesFile] = whole.Search.SizesTSV(a.GenerationTime.Years)
	}
	return files, reference.Keep(files, runRecord(st), r.task.Tables, r.task.Threads)
}

// addModels sets the result's estimate and any choice of models, and adds the files of named models. It returns
// what the method found about the model whose estimate that is.
func (r *run) addModels(whole *result.Result, out *result.Outcome, files map[string][]byte) (own []finding.Finding, err error) {
	a, head := r.task.Study.Analysis, *whole
	if out.Estimate != nil {
		whole.Estimate, whole.Fit = *out.Estimate, out.Fit
		whole.Assume(fixedRates(a, r.plan.Method.Spectrum == nil))
		return nil, nil
	}
	if len(a.Models) > 1 {
		whole.Choice = newChoice(a, out)
	}
	for i, m := range a.Models {
		p, part := out.Models[i], head
		if part.Estimate, err = r.describe(i, p); err != nil {
			return nil, m.Wrap(err)
		}
		// A choice's own test mixes its models, so the winner's stands for it.
		part.Fit = cmp.Or(p.Fit, out.Fit).With(p.SpectrumFit)
		part.Reject(part.Fit)
		if whole.Choice == nil || whole.Choice.Best == m.Name {
			whole.Estimate, whole.Fit, own = part.Estimate, part.Fit, p.Findings
		}
		if m.Name == "" {
			continue
		}
		r.complete(&part.Estimate, whole.Populations)
		part.Warn(part.Fit.Findings(false), part.Lacks(), part.Bounded(), p.Findings, r.audit.Findings)
		if files[m.Path(result.ResultFile)], err = part.JSON(); err != nil {
			return nil, err
		}
		files[m.Path(result.PosteriorFile)] = result.PosteriorTSV(part.Posterior)
		files[m.Path(result.FittedFile)] = part.Scenario.Graph.YAML()
		support := newSupport(p.Probability, m.Weight)
		whole.Models.Add(m.Name, result.Model{Support: support, Group: m.Group, Estimate: part.Estimate, Fit: part.Fit})
	}
	if whole.AllRejected() {
		whole.Choice.Best = ""
	}
	return own, nil
}

// describe summarises a model's posterior.
func (r *run) describe(model int, p result.Posterior) (result.Estimate, error) {
	a := r.task.Study.Analysis
	m := a.Models[model]
	before, err := result.PriorSample(m.Prior, a.Seed)
	if err != nil {
		return result.Estimate{}, err
	}
	var scaling *analysis.Scaling
	if a.Genome.Mutation.Mean.Free && !p.MarginsOnly {
		scaling = r.scaling(model, p.Draws)
	}
	rescaled := scaling != nil && scaling.Pivot >= 0
	if rescaled {
		p.Draws = rescale(m.Prior, scaling, p.Draws, a.Seed)
	}
	p.Draws = r.blur(model, p.Draws)
	e := result.Summarise(m.Prior, p, before)
	if n := p.Neighbourhood; n != nil {
		if rescaled {
			n.Draws = rescale(m.Prior, scaling, n.Draws, a.Seed)
		}
		n.Draws = r.blur(model, n.Draws)
		e.Widen(m.Prior, n)
	}
	e.Model = m.Name
	e.Assume(fixedRates(a, r.plan.Method.Spectrum == nil))
	joint := e.Posterior
	if p.MarginsOnly {
		joint = p.Joint
	}
	point := p.Maximum
	if point == nil {
		point = joint.Densest(len(m.Prior.Free))
	}
	if rescaled { // Every point along the line fits as well, so take the one in the middle.
		middle := slide(m.Prior, scaling, make([]float64, len(point)), point, e.Posterior.Margin(scaling.Pivot).Quantile(0.5))
		if m.Prior.Allows(middle) {
			point = middle
		}
	}
	for j, x := range point {
		e.Fitted.Add(m.Prior.Free[j].Name, x)
	}
	scenario, err := a.Scenario(model, point)
	e.Scenario = &scenario
	return e, err
}

// complete adds what follows from a method's last word on an estimate.
func (r *run) complete(e *result.Estimate, populations []string) {
	a := r.task.Study.Analysis
	if r.plan.Method.OwnModels {
		e.InYears(e.TimesByName(), result.Generations, a.GenerationTime)
		roles := answer.RolesByName(populations)
		maps.Copy(roles, a.Models[0].Roles(populations))
		answer.Explain(e, roles)
		e.Sensitivity.Priors = e.OtherPriors(e.PriorsByName())
		e.Follow(e.PowersByName())
		return
	}
	model := slices.Index(a.Names(), e.Model)
	m := &a.Models[model]
	e.InYears(m.Times(), m.TimeUnits(), a.GenerationTime)
	answer.Explain(e, m.Roles(populations))
	if a.GenerationTime.Years > 0 {
		addImplied(a, e, populations)
	}
	e.Sensitivity.Priors = e.OtherPriors(m.Prior.Free)
	if s := r.scaling(model, e.Posterior.Draws); s != nil {
		e.Follow(s.Powers)
	}
}

// fixedRates returns the rates that the analysis takes as known. Recombination matters only to a method that sees linkage.
func fixedRates(a *analysis.Analysis, linkage bool) result.Named[string] {
	var rates result.Named[string]
	add := func(key string, rate analysis.Rate) {
		switch {
		case rate.Map != "":
			rates.Add(key, "the map "+path.Base(rate.Map))
		case !rate.Mean.Free:
			rates.Add(key, result.Number(rate.Mean.Value, 6))
		}
	}
	add("mutation_rate", a.Genome.Mutation)
	if linkage {
		add("recombination_rate", a.Genome.Recombination)
	}
	return rates
}

func caveats(st *study.Study) []string {
	if oneSNP := st.Layout.Filter.SNPsPerLocus; (oneSNP == "first" || oneSNP == "random") && st.Layout.OnlyVariable {
		return []string{"With one SNP a locus and no count of the loci without SNPs, the data say almost nothing of absolute sizes and times. " +
			"Ratios of them are estimated; their common scale comes from the priors."}
	}
	return nil
}
