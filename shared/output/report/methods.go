package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/figure"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/popgen/observe"
)

// prose gathers the sentences of a paragraph.
type prose []string

func (p *prose) say(format string, args ...any) { *p = append(*p, fmt.Sprintf(format, args...)) }

func (r *run) methods() {
	res := r.result
	r.section("methods", "Methods")
	var data, estimation prose
	data.say("We inferred demographic history by %s with demeflow, version %s, and the random seed %d.",
		res.Words.Approach, res.Version, res.Seed)
	if a := r.audit; a != nil && len(a.Samples) > 0 {
		data.say("The data were %s SNPs in %s loci, genotyped in %d individuals (%s); %s of calls were missing.",
			figure.Count(a.Sites.Kept), figure.Count(a.Loci.Count), len(a.Samples), individuals(a), percent(a.Sites.Missing))
	}
	if res.Likelihood != nil {
		data.say("Demography was specified in the Demes format (Gower et al. 2022).")
		if filters := describeFilters(dataset.Declared(r.analysis)); len(filters) > 0 {
			data.say("We kept %s.", and(filters))
		}
		estimation.spectrum(res.Likelihood)
	} else if r.analysis != nil {
		data.simulations(r.analysis)
	}
	if len(res.Statistics) > 0 {
		estimation.say("Each data set was summarised by %d statistics.", len(res.Statistics))
	}
	estimation.say("%s were estimated by %s.", r.say("Posteriors", "Parameters"), res.Words.Estimator)
	if res.Table != nil {
		estimation.table(res.Table)
	}
	if len(res.Rounds) > 0 {
		estimation.say("The method ran for %d rounds.", len(res.Rounds))
	}
	if res.LociSimulated > 0 {
		estimation.say("In all, %s %s were simulated.", figure.Count(res.LociSimulated), res.Words.Simulated)
	}
	if res.Choice != nil {
		estimation.say("We compared %d models. %s", len(res.Models), res.Choice.Method)
	}
	if res.Fit != nil && res.Fit.Draws > 0 {
		estimation.say("Fit was checked against %s %s.", figure.Count(res.Fit.Draws), res.Words.Replicates)
		if res.Words.Test != "" {
			estimation.say("%s", res.Words.Test)
		}
	}
	estimation.say("We report %s.", r.say("posterior medians and central 95% credible intervals", "the maximum and central 95% bootstrap intervals"))
	r.cite(data, estimation)

	r.add(block{Heading: "To repeat this run"})
	var notes []string
	if res.MethodReason != "" {
		notes = append(notes, "Method: "+res.Method+". "+res.MethodReason)
	}
	if res.Table != nil {
		notes = append(notes, res.Table.Notes...)
	}
	if len(res.Parameters) > 0 {
		notes = append(notes, fmt.Sprintf("The weighted draws of posterior.tsv are worth %s equal ones.", figure.Number(res.EffectiveDraws, 3)))
	}
	r.add(block{List: notes})
	if r.analysis != nil {
		r.add(block{Folded: "The analysis file, resolved", Listing: string(r.analysis.Listing())})
	}
	var sums strings.Builder
	for _, key := range slices.Sorted(maps.Keys(res.Checksums)) {
		fmt.Fprintf(&sums, "%s  %s\n", res.Checksums[key], key)
	}
	if sums.Len() > 0 {
		r.add(block{Folded: "Checksums of the inputs", Listing: sums.String()})
	}
}

func (p *prose) simulations(a *analysis.Analysis) {
	process := "the coalescent with recombination (Hudson 1983)"
	if a.Genome.Algorithm == "smc-prime" {
		process = "the SMC′ approximation to the coalescent with recombination (Marjoram & Wall 2006)"
	}
	p.say("Demography was specified in the Demes format (Gower et al. 2022), and independent loci were simulated under %s.", process)
	past := strings.NewReplacer(" is ", " was ", " are ", " were ", " varies ", " varied ", " follows ", " followed ")
	p.say("%s", typeset(past.Replace(strings.Join(a.Genome.Describe(), " "))))
	d := &a.Data
	if len(d.VCF) > 0 {
		p.say("Simulated loci were given the lengths and the missing calls of the observed ones.")
	}
	if d.MinDepth > 0 {
		p.say("Calls with fewer than %d reads were set to missing.", d.MinDepth)
	}
	if d.MinGQ > 0 {
		p.say("Calls with a genotype quality below %d were set to missing.", d.MinGQ)
	}
	if d.Sequencing != nil {
		p.say("Reads and genotype calls were simulated, with a read error rate of %s.", d.Sequencing.ErrorRate.Text)
	}
	if filters := describeFilters(dataset.Declared(a)); len(filters) > 0 {
		p.say("In observed and simulated data alike, we kept %s.", and(filters))
	}
	phase, alleles := "unphased", "the ancestral allele as unknown"
	if d.Phased {
		phase = "phased"
	}
	if d.Ancestral != "unknown" {
		alleles = map[string]string{
			"AA": "the VCF's AA allele", "ref": "the reference allele", "outgroup": "the allele of the outgroup " + d.Outgroup,
		}[d.Ancestral] + " as ancestral"
	}
	p.say("Genotypes were treated as %s, and %s.", phase, alleles)
}

func describeFilters(layout *observe.Layout) []string {
	var kept prose
	for _, step := range layout.Steps(observe.Errors{}) {
		if step.IsFilter() {
			kept.say("%s", step.Words(layout))
		}
	}
	if layout.OnlyVariable {
		kept.say("only loci with at least one SNP")
	}
	return kept
}

func (p *prose) table(t *result.Table) {
	if t.Accepted > 0 {
		p.say("Of %s data sets simulated from the prior, the %s nearest to the observed statistics were accepted.", figure.Count(t.Rows), figure.Count(t.Accepted))
	} else {
		p.say("The reference table held %s data sets simulated from the prior.", figure.Count(t.Rows))
	}
	if t.Components > 0 && t.Accepted == 0 {
		p.say("The statistics were supplemented by %d partial least squares components (Wegmann et al. 2009).", t.Components)
	} else if t.Components > 0 {
		p.say("The statistics were first reduced to %d partial least squares components (Wegmann et al. 2009).", t.Components)
	}
	if name := map[string]string{"logtan": "log-tangent", "logit": "logit", "log": "logarithmic"}[t.Transform]; name != "" {
		p.say("Parameters were adjusted on a %s scale.", name)
	}
	if t.Heteroscedastic {
		p.say("The adjustment allowed for unequal variances (Blum & François 2010).")
	}
	if t.Recalibrated {
		p.say("Posteriors were recalibrated on simulated data sets of known truth (Rodrigues et al. 2018).")
	}
}
