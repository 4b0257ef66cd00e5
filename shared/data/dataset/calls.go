package dataset

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/demeflow/demeflow/shared/data/audit"
	"github.com/demeflow/demeflow/shared/data/evidence"
	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/format/vcf"
	"github.com/demeflow/demeflow/shared/popgen/observe"
)

// checkCalls looks for what is wrong with the calls, whatever the loci are.
func (in *reading) checkCalls() error {
	if err := in.checkPloidy(); err != nil {
		return err
	}
	d, seen := &in.a.Data, &in.seen
	switch {
	case 2*seen.untyped > seen.listed:
		return fault.At(d.VCF[0], 0, "the SNPs have no GT, only likelihoods or dosages, as ANGSD and bcftools mpileup write them; "+
			"call the genotypes (ANGSD's -doGeno, bcftools call), or give ANGSD's spectrum as data.spectrum")
	case seen.listed >= fewestJudged/2 && seen.missing == seen.records*len(in.roster.samples):
		return fault.At(d.VCF[0], 0, "every call is missing or has no reads behind it, as in the output of CombineGVCFs; "+
			"genotype the samples first, as GenotypeGVCFs does")
	}
	majorREF := seen.spectrum.MajorREF()
	for _, f := range in.headers {
		shown := map[string]bool{}
		for _, remark := range f.Remarks {
			in.Audit.Source = cmp.Or(in.Audit.Source, evidence.Source(remark.Text))
			majorREF = majorREF || evidence.WritesMajorREF(remark.Text)
			if filter := evidence.Unmirrorable(remark.Text); filter != "" && !shown[filter] {
				shown[filter] = true
				in.refuse(fault.At(f.Path, remark.Line, "the header shows %s, "+
					"which simulations cannot mirror and which biases every estimate; use the VCF from before that step", filter))
			}
		}
	}
	if d.Ancestral == "ref" && majorREF {
		in.refuse(in.a.Errorf("data.ancestral", "REF is the major allele at every site, as Stacks, ipyrad, TASSEL and PLINK write it, "+
			"and so is not the ancestral one; set `ancestral: unknown`, or name an outgroup"))
	}
	if d.Phased && 1000*seen.unphased > seen.heterozygous {
		in.refuse(fault.At(d.VCF[seen.firstUnphased.file], seen.firstUnphased.line,
			"this and %.3g%% of all heterozygous calls are unphased, written with /; set `phased: false` under data, or phase the VCF",
			100*share(seen.unphased, seen.heterozygous)))
	}
	if d.Missing > 0 {
		in.note("The simulations take their missing calls from the VCF; data.missing counts only for a design without data.")
	}
	in.checkDepths()
	return nil
}

func (in *reading) checkPloidy() error {
	var wrong []string
	var first place
	haploids := 0
	for i, at := range in.seen.misploid {
		first.keepFirst(at)
		if at.line > 0 {
			wrong = append(wrong, in.roster.samples[i])
		}
		if in.seen.haploid[i].line > 0 {
			haploids++
		}
	}
	if len(wrong) == 0 {
		return nil
	}
	cause, remedy := "are not haploid", "set genome.ploidy: 2 if they are diploid, or add them to data.exclude_samples"
	switch {
	case in.Layout.Panel.Ploidy == 2 && haploids == 0:
		cause, remedy = "are polyploid", "ploidies above 2, and mixed ploidy, are not modelled: add these samples to data.exclude_samples"
	case in.Layout.Panel.Ploidy == 2:
		cause, remedy = "are haploid, or of mixed ploidy", "set genome.ploidy: 1 if all are haploid, "+
			"leave sex chromosomes and organelles out with data.chromosomes, or add the samples to data.exclude_samples"
	}
	return fault.At(in.a.Data.VCF[first.file], first.line,
		"genome.ploidy is %d, but calls of %d of the %d samples %s, from this record on (%s); %s",
		in.Layout.Panel.Ploidy, len(wrong), len(in.roster.samples), cause, audit.List(wrong, 40), remedy)
}

func (in *reading) checkDepths() {
	d, seen := &in.a.Data, &in.seen
	simulated := in.Audit.Source == vcf.Source // whose calls have been through min_depth and min_gq
	if d.MinDepth > 1 && !seen.withDepth && !simulated && seen.records > 0 {
		in.refuse(in.a.Errorf("data.min_depth", "the VCF gives no depth, as DP or AD, to filter on; "+
			"delete min_depth, or use a VCF that has it"))
	}
	if d.MinGQ > 0 && !seen.withGQ && !simulated && seen.records > 0 {
		in.refuse(in.a.Errorf("data.min_gq", "the VCF gives no GQ to filter on; delete min_gq, or use a VCF that has it"))
	}
	if d.Sequencing != nil && d.Sequencing.Observed {
		in.observeDepths()
	}
	for i := range seen.depths {
		in.Audit.AddDepths(i, &seen.depths[i], seen.beyond[i])
	}
	judged := append(slices.Clip(seen.depths), evidence.Sparse(seen.depths))
	worst, loss, affected := "the samples with few calls", 0.0, 0
	for i := range slices.Backward(judged) {
		x := judged[i].Loss(d.MinDepth)
		if x > 0 && i < len(seen.depths) {
			affected++
			if x > loss {
				worst = in.roster.samples[i]
			}
		}
		loss = max(loss, x)
	}
	if loss == 0 || d.Sequencing != nil || in.Layout.Panel.Ploidy == 1 {
		return
	}
	found := fmt.Sprintf("shallow calls miss heterozygotes: they lower the heterozygosity of %s by %.0f%%", worst, 100*loss)
	if affected > 1 {
		found += fmt.Sprintf(", and that of %d samples in all by over 5%%", affected)
	}
	if d.MinDepth > 0 {
		safe := evidence.SafeDepth(judged, d.MinDepth)
		in.Audit.Warn(finding.ShallowCalls, finding.Fields{"min_depth": d.MinDepth, "loss": found, "safe_depth": safe})
		return
	}
	in.shallow = true
	least, kept := evidence.ChooseDepth(judged)
	if kept < 0.25 {
		in.problem("data.vcf", Suggestion{Key: "sequencing", Value: "{depth: observed, error_rate: 0.001}",
			Comment: "the calls are too shallow to filter, so reads are simulated; the rate may have a prior"},
			"%s. `min_depth: %d` would keep only %.0f%% of the calls. To simulate the reads instead,", found, least, 100*kept)
		return
	}
	in.problem("data.vcf", Suggestion{Key: "min_depth", Value: strconv.Itoa(least),
		Comment: fmt.Sprintf("shallower calls miss heterozygotes; %.0f%% of the calls are kept", 100*kept)},
		"%s. Simulate the reads with `sequencing: {depth: observed, error_rate: ...}`, or, to treat those calls as missing,", found)
}

func (in *reading) observeDepths() {
	if in.seen.depths == nil {
		in.refuse(in.a.Errorf("data.sequencing", "the VCF gives no depth, as DP or AD; give a mean in place of `depth: observed`"))
		return
	}
	for i := range in.seen.depths {
		calls := make([]int64, observe.MaxDepth+1)
		for depth := min(in.a.Data.MinDepth, observe.MaxDepth); depth < len(calls); depth++ {
			calls[depth] = int64(in.seen.depths[i][depth].Calls)
		}
		in.Layout.Depths = append(in.Layout.Depths, calls)
	}
}
