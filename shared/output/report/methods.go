package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/data/audit"
	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/figure"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/popgen/observe"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// prose gathers the sentences of a paragraph.
type prose []string

func (p *prose) say(format string, args ...any) { *p = append(*p, fmt.Sprintf(format, args...)) }

func (r *run) methods() {
	res := r.result
	r.section("methods", "Methods")
	var data, model, estimation prose
	data.say("We inferred demographic history by %s with demeflow, version %s, and the random seed %d.",
		res.Words.Approach, res.Version, res.Seed)
	if a := r.audit; a != nil && len(a.Samples) > 0 {
		loci, missing := "loci", percent(a.Sites.Missing)+" of calls were"
		if r.analysis != nil && r.analysis.Data.Locus == "window" {
			loci = "windows of " + figure.Count(r.analysis.Genome.Length) + " bases"
		}
		if a.Sites.Missing == 0 {
			missing = "no call was"
		}
		data.say("The data were %s SNPs in %s %s, genotyped in %d individuals (%s); %s missing.",
			figure.Count(a.Sites.Kept), figure.Count(a.Loci.Count), loci, len(a.Samples), individuals(a), missing)
		if a.Source != "" {
			data.say("The VCF was written by %s.", a.Source)
		}
	}
	if r.analysis != nil {
		data.filters(r.analysis)
		data.corrections(r.audit)
		r.models(&model)
		model.rates(r.analysis, res.Likelihood == nil)
	}
	if res.Likelihood != nil {
		estimation.spectrum(res.Likelihood)
	} else if r.analysis != nil {
		estimation.simulations(r.analysis)
	}
	estimation.statistics(res.Statistics, res.Populations)
	estimation.say("Posteriors were estimated by %s.", res.Words.Estimator)
	if res.Table != nil {
		estimation.table(res.Table)
	}
	if len(res.Rounds) > 0 {
		estimation.say("The method ran for %d rounds.", len(res.Rounds))
	}
	if res.LociSimulated > 0 && res.Likelihood != nil {
		estimation.say("To allow for linkage and for the data's gaps and filters, %s loci were simulated.", figure.Count(res.LociSimulated))
	} else if res.LociSimulated > 0 {
		estimation.say("In all, %s %s were simulated.", figure.Count(res.LociSimulated), res.Words.Simulated)
	}
	if res.Choice != nil {
		estimation.say("%s", res.Choice.Method)
	}
	if res.Fit != nil && res.Likelihood != nil {
		estimation.say("Fit was judged by a chi-squared test on the spectrum that allows for linkage (%s).", pValue(res.Fit.PValue))
	} else if res.Fit != nil && res.Fit.Draws > 0 {
		estimation.say("Fit was checked with %s %s.", figure.Count(res.Fit.Draws), res.Words.Replicates)
		if res.Words.Test != "" {
			estimation.say("%s", res.Words.Test)
		}
	}
	estimation.say("We report posterior medians and central 95%% credible intervals.")
	if n := res.Neighbours; n != nil {
		estimation.say("Because the model may lack something, we also fitted to the frequency spectrum %s models that add changes of size, "+
			"gene flow or an unsampled source to it, and give robust intervals that are averaged over them by their probabilities.",
			figure.Count(n.Fitted))
	}
	r.cite(data, model, estimation)

	r.add(block{Heading: "To repeat this run"})
	var notes []string
	if res.MethodReason != "" {
		notes = append(notes, "Method: "+res.Method+". "+res.MethodReason)
	}
	if res.Table != nil {
		notes = append(notes, res.Table.Notes...)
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
	p.say("Independent loci were simulated under %s.", process)
	if len(a.Data.VCF) > 0 {
		p.say("They were given the lengths, the missing calls and the filters of the observed ones.")
	}
}

func (p *prose) statistics(names, populations []string) {
	var kinds []string
	for _, name := range names {
		n, ok := sumstat.ParseName(name, populations)
		if !ok { // A part of the list would pass for the whole.
			kinds = nil
			break
		}
		if !slices.Contains(kinds, n.Kind()) {
			kinds = append(kinds, n.Kind())
		}
	}
	switch {
	case len(kinds) > 0:
		p.say("Each data set was summarised by %d statistics: %s.", len(names), and(kinds))
	case len(names) > 0:
		p.say("Each data set was summarised by %d statistics.", len(names))
	}
}

func (p *prose) filters(a *analysis.Analysis) {
	d := &a.Data
	if len(d.ExcludeSamples) > 0 {
		p.say("We left out %s.", some(d.ExcludeSamples, 8))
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
		p.say("We kept %s.", and(filters))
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
	if d.Spectrum != "" {
		return
	}
	p.say("Genotypes were treated as %s, and %s.", phase, alleles)
}

// correctionWords say what was done about each flaw.
var correctionWords = map[string]string{
	finding.FalseHeterozygotes.Code: "SNPs whose allele balance marked them as false heterozygotes were removed",
	finding.SingletonExcess.Code:    "the rarest SNPs were left out because many seemed to be errors",
	finding.MultipleHits.Code:       "repeated mutation at a base was allowed for",
	finding.MultipleHitsUnseen.Code: "repeated mutation at a base was allowed for",
	finding.Paralogs.Code:           "loci that behaved as collapsed paralogs were left out",
	finding.RelatedSamples.Code:     "duplicates and close relatives were left out",
	finding.MislabelledSamples.Code: "samples that resembled another population than their own were left out",
	finding.SingletonsInDoubt.Code:  "the rarest SNPs were left out, since they may be due to errors or to growth",
	finding.Inbreeding.Code:         "inbreeding was allowed for",
	finding.AlleleDropout.Code:      "allele dropout was allowed for",
	finding.AssemblerLimit.Code:     "the assembler's limit on mismatches was allowed for, in the better-called variable loci",
}

func (p *prose) corrections(a *audit.Audit) {
	if a == nil {
		return
	}
	var done []string
	for _, code := range a.Corrected {
		if words := cmp.Or(correctionWords[code], "the flaw "+code+" was corrected"); !slices.Contains(done, words) {
			done = append(done, words)
		}
	}
	if len(done) > 0 {
		p.say("After an audit of the calls, %s.", and(done))
	}
	if a.ScaleError > 0 {
		p.say("For this the intervals include a standard error of %s in all sizes and times.", percent(a.ScaleError))
	}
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
		p.say("Of %s data sets simulated from the prior, the %s nearest to the observed statistics were accepted.", figure.Count(t.Rows),
			figure.Count(t.Accepted))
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
