package inference

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/demeflow/demeflow/shared/data/audit"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/sfs"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/report"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// A run is the procedure that analyses observed data: a method, and the files made from its outcome.
type run struct {
	method
	in         *Input
	study      *study.Study
	plan       Plan
	names      []string     // of the statistics in use
	references []*reference // none for a method without a table
	audit      audit.Audit
	threads    int
	loci       int64
}

func newRun(in *Input, st *study.Study, threads int) (*run, error) {
	r := &run{in: in, study: st, threads: threads}
	var err error
	if r.plan, err = NewPlan(st); err != nil {
		return nil, err
	}
	if r.names, err = asked(in.Setups[0], st); err != nil {
		return nil, err
	}
	var observed *genotype.Block
	if r.plan.Method != SFS || len(in.Counts) == 0 {
		observed = &genotype.Block{}
		if err := observed.UnmarshalBinary(in.Observed); err != nil {
			return nil, fmt.Errorf("the observed data: %w", err)
		}
		if !observed.Fits(st.Layout.Panel) || observed.Loci() != st.Layout.Loci {
			return nil, errors.New("the observed data does not have the samples and loci of its layout")
		}
	}
	if len(in.Audit) > 0 {
		if err := json.Unmarshal(in.Audit, &r.audit); err != nil {
			return nil, fmt.Errorf("the data's audit: %w", err)
		}
	}
	if r.plan.Method == SFS {
		data, err := observedSpectrum(st, in.Counts, observed)
		if err == nil {
			r.method, err = sfs.New(st, data, st.Analysis.Seed)
		}
		r.names = nil
		return r, err
	}
	sums := st.Summarise(observed)
	if r.plan.Method == Sequential {
		r.method, err = newSequential(st, observed, sums, st.Analysis.Seed)
		return r, err
	}
	tables, err := newTableMethod(st, r.plan, r.names, in.Tables, sums, threads)
	if err != nil {
		return nil, err
	}
	r.method, r.references = tables, tables.references
	for _, reference := range r.references {
		r.loci += int64(reference.reused()) * int64(st.Layout.Loci)
	}
	return r, nil
}

func (r *run) Next() ([]study.Order, error) {
	orders, err := r.method.Next()
	for _, order := range orders {
		shape, _ := r.study.Shape(order)
		r.loci += int64(order.Count) * int64(shape.Loci)
	}
	return orders, err
}

func (r *run) Files() (map[string][]byte, error) {
	out, err := r.Outcome()
	if err != nil {
		return nil, err
	}
	a := r.study.Analysis
	files := map[string][]byte{}
	maps.Copy(files, r.in.Files)
	whole := result.Result{
		Version: result.Version(), Description: a.Description, Method: r.plan.Method, MethodReason: r.plan.Reason,
		Seed: a.Seed, Algorithm: a.Genome.Algorithm, LociSimulated: r.loci, Caveats: append(caveats(r.study), out.Caveats...), Statistics: r.names,
		Analysis: string(r.in.Setups[0].Analysis), Checksums: r.in.Checksums,
	}
	parts := whole
	if len(a.Models) > 1 {
		whole.Choice = newChoice(a, out)
	}
	for i, m := range a.Models {
		e, err := r.describe(i, out.Models[i], files)
		if err != nil {
			return nil, inModel(m.Name, err)
		}
		own := slices.Concat(boundWarnings(e.Parameters), out.Models[i].Warnings)
		if m.Name != "" {
			part := parts
			part.Estimate, part.Fit = e, cmp.Or(out.Models[i].Fit, out.Fit)
			part.Warnings = slices.Concat(fitWarning(part.Fit, 1), own, r.audit.Warnings)
			if files[modelPath(m, result.ResultFile)], err = part.JSON(); err != nil {
				return nil, err
			}
			whole.Models.Add(m.Name, result.Model{Support: newSupport(out, out.Models[i].Probability, m.Weight), Group: m.Group, Estimate: e, Fit: part.Fit})
		}
		if whole.Choice == nil || whole.Choice.Best == m.Name {
			whole.Estimate, whole.Warnings = e, own
			for _, name := range []string{result.PosteriorFile, result.FittedFile} {
				files[name] = files[modelPath(m, name)]
			}
		}
	}
	whole.Fit, whole.Audit = out.Fit, r.in.Audit
	whole.Warnings = slices.Concat(fitWarning(out.Fit, len(a.Models)), whole.Warnings, out.Warnings, r.plan.unused, r.audit.Warnings)
	if files[result.ResultFile], err = whole.JSON(); err != nil {
		return nil, err
	}
	page, err := report.Run(&whole)
	if err != nil {
		return nil, err
	}
	maps.Copy(files, page)
	return files, keepTables(files, runRecord(r.study), r.references, r.threads)
}

// describe summarises a model's posterior, and adds its posterior.tsv and fitted.yaml to files.
func (r *run) describe(model int, p result.Posterior, files map[string][]byte) (result.Estimate, error) {
	a := r.study.Analysis
	m := a.Models[model]
	before, err := result.PriorSample(m.Prior, a.Seed)
	if err != nil {
		return result.Estimate{}, err
	}
	e := result.Summarise(m.Prior, p, before)
	e.Model = m.Name
	for i := range e.Parameters {
		e.Parameters[i].Value.DependsOn = fixedRates(a, p.Likelihood == nil)
	}
	joint := e.Posterior
	if p.MarginsOnly {
		joint = p.Joint
	}
	point := p.Maximum
	if p.Likelihood == nil {
		point = joint.Densest(len(m.Prior.Free))
	}
	for j, x := range point {
		e.Fitted.Add(m.Prior.Free[j].Name, x)
	}
	scenario, err := a.Scenario(model, point)
	if err != nil {
		return e, err
	}
	files[modelPath(m, result.PosteriorFile)] = result.PosteriorTSV(e.Posterior)
	files[modelPath(m, result.FittedFile)] = scenario.Graph.YAML()
	return e, nil
}

// fixedRates returns the rates that the analysis takes as known. Recombination matters only to a method that sees linkage.
func fixedRates(a *analysis.Analysis, linkage bool) result.Named[string] {
	var rates result.Named[string]
	add := func(key string, rate analysis.Rate) {
		switch {
		case rate.Map != "":
			rates.Add(key, "the map "+rate.Map)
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

func boundWarnings(parameters result.Named[result.Parameter]) []string {
	var warnings []string
	for _, entry := range parameters {
		// No prior can be widened below zero.
		if p := entry.Value; p.Verdict == result.AtUpperBound || p.Verdict == result.AtLowerBound && p.Bounds[0] != 0 {
			warnings = append(warnings, entry.Name+": "+p.Note)
		}
	}
	return warnings
}
