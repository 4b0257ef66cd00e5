package dataset

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/demeflow/demeflow/shared/data/evidence"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/format/vcf"
)

const (
	unmirroredShare = 0.03 // of SNPs, that an earlier frequency filter may have taken: about a large data set's own error
	replacedShare   = 0.05 // of thinned SNPs, that later filters may remove before the order of the two matters
	crowded         = 0.3  // SNPs within the distance of thinning, below which thinning removed few
)

// checkFrequencies compares the declared frequency filter with the one that the VCF has evidently
// passed. That one saw all the samples and calls, so where some are now left out, the same
// frequency is a lower count, and lets through sites that the VCF has lost.
func (pl *placement) checkFrequencies() {
	declared, earlier := evidence.Floor{MAC: pl.a.Data.MinMAC, MAF: pl.a.Data.MinMAF}, pl.seen.spectrum.Floor()
	if earlier == (evidence.Floor{}) || declared.MAC == 1 {
		return
	}
	type calls struct{ all, chosen int }
	sites, total, highest := map[calls]int{}, 0, 0
	for _, c := range pl.loci {
		for i := range c.sites {
			if s := &c.sites[i]; s.flags&listed != 0 && s.reason.observed() {
				sites[calls{int(s.called), pl.calledAlleles(s)}]++
				total, highest = total+1, max(highest, earlier.Least(int(s.called)))
			}
		}
	}
	mirrors := func(f evidence.Floor) bool {
		lost := int64(0) // in millionths, which add up alike in any order
		for c, n := range sites {
			lost += int64(n) * int64(1e6*evidence.Unmirrored(earlier.Least(c.all), f.Least(c.chosen), c.chosen))
		}
		return lost <= 1e6*unmirroredShare*int64(total)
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
	text := fmt.Sprintf("the VCF has evidently been filtered: "+
		"in all its samples, few or no sites have a minor allele %s, and min_maf and min_mac do not mirror that. "+
		"It would read as a decline in size. Use the unfiltered VCF if you can; "+
		"`min_mac: 1` states that there was no filter. ", strings.Join(found, " or "))
	if earlier.MAF > 0 && (pl.shallow || !mirrors(earlier)) {
		fixes = []Suggestion{byCount(highest)}
		text += "That filter saw samples or calls that this analysis leaves out, so only a count can mirror it;"
	} else {
		text += "To mirror the filter,"
	}
	pl.problemWith("data.vcf", fixes, text)
}

// checkSpacing looks for thinning, and for loci cut to one SNP.
func (pl *placement) checkSpacing(groups []group) {
	d, counts := &pl.a.Data, pl.snpCounts()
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
	for _, c := range pl.loci {
		longest = max(longest, c.Len())
		if len(c.sites) > 0 {
			position += (float64(c.sites[0].pos-c.Start)+0.5)/float64(c.Len()) - 0.5
		}
	}
	distance, slack := spacing.Thinned()
	switch {
	case counts.OneEach(pl.invariantKnown && !d.OnlyVariable):
		pl.oneEach = d.SNPsPerLocus != "all"
		if d.SNPsPerLocus == "" && int64(d.Thin) < longest {
			rule := "random"
			if position < -3*math.Sqrt(float64(counts[1])/12) { // Uniform positions have variance 1/12.
				rule = "first"
			}
			pl.problem("data.vcf", Suggestion{Key: "snps_per_locus", Value: rule, Comment: "the VCF has one SNP a locus"},
				"each of the %d loci with a SNP has just one, so the others were evidently removed. Use the VCF with all its SNPs if you "+
					"can; `snps_per_locus: all` states that none was removed. To mirror the choice,", counts[1])
		}
	case distance > 0 && d.Thin != 1:
		pl.thinned = distance
		if int64(d.Thin) < distance-slack && pl.Layout.Filter.SNPsPerLocus == "" {
			pl.problem("data.vcf", Suggestion{Key: "thin", Value: fmt.Sprint(distance), Comment: "the VCF has no SNPs closer than this"},
				"no two SNPs are closer than %d bases, so the VCF was evidently thinned. Use the unthinned VCF if you can; "+
					"`thin: 1` states that it was not thinned. To mirror the thinning,", distance)
		}
	default:
		pl.warnOfCounts(counts)
	}
	pl.spaced = distance
	// A short locus goes whole, which `invariant_loci: absent` allows for. A window only loses some of its SNPs.
	biases := pl.invariantKnown && !d.OnlyVariable || d.Locus == "window" || d.Locus == "bed"
	if ceiling := pl.seen.spectrum.Ceiling(); ceiling > 0 && biases && !pl.allSites && pl.Audit.Source != vcf.Source {
		pl.Audit.Warn(finding.IncompleteSitesRemoved, finding.Fields{"percent": int(math.Round(100 * ceiling))})
	}
}

// warnOfCounts questions a number of loci that the user gave.
func (pl *placement) warnOfCounts(counts evidence.SNPCounts) {
	if least := counts.Invariant(); pl.invariantKnown && !pl.a.Data.OnlyVariable && counts[2] >= 50 && least > 0.1*float64(len(pl.loci)) &&
		float64(counts[0]) < least/2 {
		pl.Audit.Warn(finding.FewInvariantLoci, finding.Fields{
			"invariant": counts[0], "with_one": counts[1], "with_two": counts[2], "implied": int(math.Round(least)),
		})
	}
}

// checkThinned refuses thinning that the mirror would do in another order, or over other bases.
// Simulated SNPs are filtered and then thinned, locus by locus.
func (m *assembly) checkThinned() {
	absent := Suggestion{Key: "invariant_loci", Value: "absent", Comment: "thinning has emptied loci that had SNPs"}
	removed := m.sieve.Removed
	later := removed.Missing + removed.Heterozygous + removed.Rare + m.unvarying
	part, counted := share(later, later+m.observed.All.Sites()), m.invariantKnown
	order := "the VCF was thinned, and this analysis's samples and filters then remove %.0f%% of the SNPs that were left, " +
		"which no simulated SNP replaces. "
	for _, kind := range []finding.Kind{finding.SingletonExcess, finding.SingletonsInDoubt} {
		if slices.Contains(m.Audit.Corrected, kind.Code) {
			order += "The rarest SNPs are among them, since many may be errors; if you trust them, list " + kind.Code + " under data.accept. "
		}
	}
	order += "Use the unthinned VCF"
	switch spans := m.a.Data.Locus == "window" || m.a.Data.Locus == "bed"; {
	case m.thinned > 2 && part > replacedShare && m.Layout.Filter.SNPsPerLocus == "" && float64(m.thinned)*m.density() > crowded:
		m.refuse(m.a.Errorf("data.vcf", order+", or the samples and filters from before the thinning", 100*part))
	case m.oneEach && counted && part > replacedShare:
		m.problem("data.vcf", absent, order+", or, to use only the SNPs' frequencies,", 100*part)
	case spans && counted && m.spaced > 0 && m.a.Data.Thin != 1 && m.reachesAcross(m.spaced):
		m.problem("data.vcf", absent,
			"the VCF was thinned to %d bases along whole chromosomes, so SNPs outside a locus removed SNPs within it. "+
				"Use the unthinned VCF, or loci ten times that long, or, to use only the SNPs' frequencies, "+
				"`snps_per_locus: random` and", m.spaced)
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
		if 10*distance > c.Len() &&
			(m.a.Data.Locus == "window" || i > 0 && m.loci[i-1].chrom == c.chrom && c.Start-m.loci[i-1].End < distance) {
			exposed++
		}
	}
	return 10*exposed > len(m.loci)
}

// warnOfScale says when the data holds no measure of diversity.
func (pl *placement) warnOfScale() {
	f := pl.Layout.Filter
	if pl.Layout.OnlyVariable && (f.SNPsPerLocus != "" || f.Thin >= pl.Audit.Loci.Longest) {
		pl.Audit.Warn(finding.NoAbsoluteScale, nil)
	}
}
