package dataset

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/demeflow/demeflow/shared/data/audit"
	"github.com/demeflow/demeflow/shared/data/evidence"
	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/vcf"
	"github.com/demeflow/demeflow/shared/popgen/observe"
)

// checkCalls looks for what is wrong with the calls, whatever the loci are.
func (l *loader) checkCalls() error {
	if err := l.checkPloidy(); err != nil {
		return err
	}
	d, seen := &l.a.Data, &l.seen
	majorREF := seen.spectrum.MajorREF()
	for _, f := range l.headers {
		shown := map[string]bool{}
		for _, remark := range f.Remarks {
			l.Audit.Source = cmp.Or(l.Audit.Source, evidence.Source(remark.Text))
			majorREF = majorREF || evidence.WritesMajorREF(remark.Text)
			if filter := evidence.Unmirrorable(remark.Text); filter != "" && !shown[filter] {
				shown[filter] = true
				l.refuse(fault.At(f.Path, remark.Line, "the header shows %s, which simulations cannot mirror and which biases every estimate; use the VCF from before that step", filter))
			}
		}
	}
	if d.Ancestral == "ref" && majorREF {
		l.refuse(l.a.Errorf("data.ancestral", "REF is the major allele at every site, as Stacks, ipyrad, TASSEL and PLINK write it, and so is not the ancestral one; set `ancestral: unknown`, or name an outgroup"))
	}
	if d.Phased && 1000*seen.unphased > seen.heterozygous {
		l.refuse(fault.At(d.VCF[seen.firstUnphased.file], seen.firstUnphased.line,
			"this and %.3g%% of all heterozygous calls are unphased, written with /; set `phased: false` under data, or phase the VCF", 100*share(seen.unphased, seen.heterozygous)))
	}
	if d.Missing > 0 {
		l.note("The simulations take their missing calls from the VCF; data.missing counts only for a design without data.")
	}
	l.checkDepths()
	return nil
}

func (l *loader) checkPloidy() error {
	var wrong []string
	var first place
	haploids := 0
	for i, at := range l.seen.misploid {
		if first.keepFirst(at); at.line > 0 {
			wrong = append(wrong, l.roster.names[i])
		}
		if l.seen.haploid[i].line > 0 {
			haploids++
		}
	}
	if len(wrong) == 0 {
		return nil
	}
	cause, remedy := "are not haploid", "set genome.ploidy: 2 if they are diploid, or add them to data.exclude_samples"
	switch {
	case l.Layout.Panel.Ploidy == 2 && haploids == 0:
		cause, remedy = "are polyploid", "ploidies above 2, and mixed ploidy, are not modelled: add these samples to data.exclude_samples"
	case l.Layout.Panel.Ploidy == 2:
		cause, remedy = "are haploid, or of mixed ploidy", "set genome.ploidy: 1 if all are haploid, leave sex chromosomes and organelles out with data.chromosomes, or add the samples to data.exclude_samples"
	}
	return fault.At(l.a.Data.VCF[first.file], first.line, "genome.ploidy is %d, but calls of %d of the %d samples %s, from this record on (%s); %s",
		l.Layout.Panel.Ploidy, len(wrong), len(l.roster.names), cause, audit.List(wrong, 40), remedy)
}

func (l *loader) checkDepths() {
	d, seen := &l.a.Data, &l.seen
	simulated := l.Audit.Source == vcf.Source // whose calls have been through min_depth and min_gq
	if d.MinDepth > 1 && !seen.withDepth && !simulated && seen.records > 0 {
		l.refuse(l.a.Errorf("data.min_depth", "the VCF gives no depth, as DP or AD, to filter on; delete min_depth, or use a VCF that has it"))
	}
	if d.MinGQ > 0 && !seen.withGQ && !simulated && seen.records > 0 {
		l.refuse(l.a.Errorf("data.min_gq", "the VCF gives no GQ to filter on; delete min_gq, or use a VCF that has it"))
	}
	if d.Sequencing != nil && d.Sequencing.Observed {
		l.observeDepths()
	}
	for i := range seen.depths {
		l.Audit.AddDepths(i, &seen.depths[i], seen.reads[i])
	}
	judged := append(slices.Clip(seen.depths), evidence.Sparse(seen.depths))
	worst, loss, affected := "the samples with few calls", 0.0, 0
	for i := range slices.Backward(judged) {
		x := judged[i].Loss(d.MinDepth)
		if x > 0 && i < len(seen.depths) {
			if affected++; x > loss {
				worst = l.roster.names[i]
			}
		}
		loss = max(loss, x)
	}
	if loss == 0 || d.Sequencing != nil || l.Layout.Panel.Ploidy == 1 {
		return
	}
	safe := evidence.SafeDepth(judged, d.MinDepth)
	found := fmt.Sprintf("shallow calls miss heterozygotes: they lower the heterozygosity of %s by %.0f%%", worst, 100*loss)
	if affected > 1 {
		found += fmt.Sprintf(", and that of %d samples in all by over 5%%", affected)
	}
	if d.MinDepth > 0 {
		l.warn("At min_depth: %d, %s. min_depth: %d would leave those calls out.", d.MinDepth, found, safe)
		return
	}
	l.shallow = true
	l.problem("data.vcf", Suggestion{Key: "min_depth", Value: strconv.Itoa(safe), Comment: "shallower calls miss heterozygotes"},
		"%s. Simulate the reads with `sequencing: {depth: observed, error_rate: ...}`, or, to treat those calls as missing,", found)
}

func (l *loader) observeDepths() {
	if l.seen.depths == nil {
		l.refuse(l.a.Errorf("data.sequencing", "the VCF gives no depth, as DP or AD; give a mean in place of `depth: observed`"))
		return
	}
	for i := range l.seen.depths {
		calls := make([]int64, observe.MaxDepth+1)
		for depth := min(l.a.Data.MinDepth, observe.MaxDepth); depth < len(calls); depth++ {
			calls[depth] = int64(l.seen.depths[i][depth].Calls)
		}
		l.Layout.Depths = append(l.Layout.Depths, calls)
	}
}

// checkFrequencies compares the declared frequency filter with the one that the VCF has evidently
// passed. That one saw all the samples and calls, so where some are now left out, the same
// frequency is a lower count, and lets through sites that the VCF has lost.
func (l *loader) checkFrequencies() {
	declared, earlier := evidence.Floor{MAC: l.a.Data.MinMAC, MAF: l.a.Data.MinMAF}, l.seen.spectrum.Floor()
	if earlier == (evidence.Floor{}) || declared.MAC == 1 {
		return
	}
	type calls struct{ all, chosen int }
	sites, total, highest := map[calls]int{}, 0, 0
	for _, c := range l.loci {
		for i := range c.sites {
			if s := &c.sites[i]; s.flags&listed != 0 && s.reason.observed() {
				sites[calls{int(s.called), l.calledAlleles(s)}]++
				total, highest = total+1, max(highest, earlier.Least(int(s.called)))
			}
		}
	}
	mirrors := func(f evidence.Floor) bool {
		lost := int64(0) // in millionths, which add up alike in any order
		for c, n := range sites {
			lost += int64(n) * int64(1e6*evidence.Unmirrored(earlier.Least(c.all), f.Least(c.chosen), c.chosen))
		}
		return lost <= 30_000*int64(total)
	}
	if mirrors(declared) {
		return
	}
	var found []string
	var fixes []Suggestion
	byCount := func(n int) Suggestion {
		return Suggestion{Key: "min_mac", Value: strconv.Itoa(n), Comment: "the VCF has lost rarer alleles"}
	}
	if earlier.MAF > 0 {
		found = append(found, fmt.Sprintf("frequency below %g", earlier.MAF))
		fixes = append(fixes, Suggestion{Key: "min_maf", Value: fmt.Sprint(earlier.MAF), Comment: "the VCF has lost rarer alleles"})
	}
	if earlier.MAC > 0 {
		found, fixes = append(found, fmt.Sprintf("count below %d", earlier.MAC)), append(fixes, byCount(earlier.MAC))
	}
	text := fmt.Sprintf("the VCF has evidently been filtered: in all its samples, few or no sites have a minor allele %s, and min_maf and min_mac do not mirror that. "+
		"It would read as a decline in size. Use the unfiltered VCF if you can; `min_mac: 1` states that there was no filter. ", strings.Join(found, " or "))
	if earlier.MAF > 0 && (l.shallow || !mirrors(earlier)) {
		fixes = []Suggestion{byCount(highest)}
		text += "That filter saw samples or calls that this analysis leaves out, so only a count can mirror it;"
	} else {
		text += "To mirror the filter,"
	}
	l.problemWith("data.vcf", fixes, text)
}

// checkSpacing looks for thinning, and for loci cut to one SNP.
func (l *loader) checkSpacing(groups []group) {
	d, counts := &l.a.Data, l.snpCounts()
	var spacing evidence.Spacing
	for _, g := range groups {
		last := int64(math.MinInt64)
		for i := range g.sites {
			if s := &g.sites[i]; s.flags&listed != 0 {
				if last != math.MinInt64 {
					spacing.Add(s.pos - last)
				}
				last = s.pos
			}
		}
	}
	longest, position := int64(0), 0.0
	for _, c := range l.loci {
		if longest = max(longest, c.Len()); len(c.sites) > 0 {
			position += (float64(c.sites[0].pos-c.Start)+0.5)/float64(c.Len()) - 0.5
		}
	}
	distance, slack := spacing.Thinned()
	switch {
	case counts.OneEach(l.invariantKnown && !d.OnlyVariable):
		if l.oneEach = d.SNPsPerLocus != "all"; d.SNPsPerLocus == "" && int64(d.Thin) < longest {
			rule := "random"
			if position < -3*math.Sqrt(float64(counts[1])/12) { // Uniform positions have variance 1/12.
				rule = "first"
			}
			l.problem("data.vcf", Suggestion{Key: "snps_per_locus", Value: rule, Comment: "the VCF has one SNP a locus"},
				"each of the %d loci with a SNP has just one, so the others were evidently removed. Use the VCF with all its SNPs if you can; `snps_per_locus: all` states that none was removed. To mirror the choice,", counts[1])
		}
	case distance > 0 && d.Thin != 1:
		if l.thinned = distance; int64(d.Thin) < distance-slack && l.Layout.Filter.SNPsPerLocus == "" {
			l.problem("data.vcf", Suggestion{Key: "thin", Value: fmt.Sprint(distance), Comment: "the VCF has no SNPs closer than this"},
				"no two SNPs are closer than %d bases, so the VCF was evidently thinned. Use the unthinned VCF if you can; `thin: 1` states that it was not thinned. To mirror the thinning,", distance)
		}
	default:
		l.warnOfCounts(counts)
	}
	l.spaced = distance
	// A short locus goes whole, which `invariant_loci: absent` allows for. A window only loses some of its SNPs.
	biases := l.invariantKnown && !d.OnlyVariable || d.Locus == "window" || d.Locus == "bed"
	if ceiling := l.seen.spectrum.Ceiling(); ceiling > 0 && biases && !l.allSites && l.Audit.Source != vcf.Source {
		l.warn("Sites with over about %.0f%% of their calls missing were evidently removed from the VCF, and what is left cannot show how many. "+
			"Unless their loci or bases are also left out of genome.loci or the mask, every size and time is too small; the VCF from before that filter, with max_missing, is mirrored exactly.", 100*ceiling)
	}
}

// warnOfCounts doubts a number of loci that the user gave.
func (l *loader) warnOfCounts(counts evidence.SNPCounts) {
	if least := counts.Invariant(); l.invariantKnown && !l.a.Data.OnlyVariable && counts[2] >= 50 && least > 0.1*float64(len(l.loci)) && float64(counts[0]) < least/2 {
		l.warn("%d loci have no SNP, but the %d with one and the %d with two imply about %.0f or more. If loci without SNPs are missing from the count, every size and time is too large; `invariant_loci: absent` needs no count.",
			counts[0], counts[1], counts[2], least)
	}
}

// checkThinned refuses thinning that the mirror would do in another order, or over other bases.
// Simulated SNPs are filtered and then thinned, locus by locus.
func (m *assembly) checkThinned() {
	absent := Suggestion{Key: "invariant_loci", Value: "absent", Comment: "thinning has emptied loci that had SNPs"}
	removed := m.sieve.Removed
	later := removed.Missing + removed.Heterozygous + removed.Rare + m.unvarying
	part, counted := share(later, later+m.observed.All.Sites()), m.invariantKnown
	const order = "the VCF was thinned, and this analysis's samples and filters then remove %.0f%% of the SNPs that were left, which no simulated SNP replaces. Use the unthinned VCF"
	switch spans := m.a.Data.Locus == "window" || m.a.Data.Locus == "bed"; {
	case m.thinned > 2 && part > 0.05 && m.Layout.Filter.SNPsPerLocus == "" && float64(m.thinned)*m.density() > 0.3:
		m.refuse(m.a.Errorf("data.vcf", order+", or the samples and filters from before the thinning", 100*part))
	case m.oneEach && counted && part > 0.05:
		m.problem("data.vcf", absent, order+", or, to use only the SNPs' frequencies,", 100*part)
	case spans && counted && m.spaced > 0 && m.a.Data.Thin != 1 && m.reachesAcross(m.spaced):
		m.problem("data.vcf", absent, "the VCF was thinned to %d bases along whole chromosomes, so SNPs outside a locus removed SNPs within it. "+
			"Use the unthinned VCF, or loci ten times that long, or, to use only the SNPs' frequencies, `snps_per_locus: random` and", m.spaced)
	}
}

// density returns the SNPs a base, before this analysis's filters.
func (m *assembly) density() float64 {
	bases := int64(m.nameless) * int64(m.a.Genome.Length)
	for _, c := range m.loci {
		bases += c.Len()
	}
	return float64(m.offered) / float64(max(bases, 1))
}

// reachesAcross reports whether thinning to a distance, along a chromosome, matters at the edges of the loci.
func (m *assembly) reachesAcross(distance int64) bool {
	exposed := 0
	for i, c := range m.loci {
		if 10*distance > c.Len() && (m.a.Data.Locus == "window" || i > 0 && m.loci[i-1].chrom == c.chrom && c.Start-m.loci[i-1].End < distance) {
			exposed++
		}
	}
	return 10*exposed > len(m.loci)
}

// warnOfScale says when the data holds no measure of diversity.
func (l *loader) warnOfScale() {
	f := l.Layout.Filter
	if l.Layout.OnlyVariable && (f.SNPsPerLocus != "" || f.Thin >= l.Audit.Loci.Longest) {
		l.warn("With one SNP a locus and no count of the loci without SNPs, the data cannot give absolute sizes or times. Ratios are estimated; their scale comes from the priors.")
	}
}
