package dataset

import (
	"slices"

	"github.com/demeflow/demeflow/shared/data/audit"
	"github.com/demeflow/demeflow/shared/finding"
)

// fewestJudged is the number of calls among which the lack of a kind of genotype is no accident.
const fewestJudged = 100

// checkGenotypes refuses samples and populations that lack a kind of genotype which every diploid population has.
func (pl *placement) checkGenotypes() {
	calls := func(i int) int { return int(float64(pl.Audit.Sites.Kept) * (1 - pl.Audit.Samples[i].Missing)) }
	var unreferenced, homozygous []string
	first, most := 0, 0
	for _, pop := range pl.Layout.Panel.Populations {
		end, before := first+pop.Individuals, len(unreferenced)
		for i := first; i < end; i++ {
			s := &pl.Audit.Samples[i]
			if !pl.seen.referenced[s.Name] && 2*calls(i) >= fewestJudged && s.Missing > 0.2 {
				unreferenced = append(unreferenced, s.Name)
			}
		}
		if p := pl.seen.populations[pop.Name]; len(unreferenced) == before && p.reference == 0 && min(p.called, p.lacking) >= fewestJudged/2 {
			unreferenced = append(unreferenced, "the whole of "+pop.Name)
		}
		// A population that has lost all its variation has no heterozygotes, but no SNPs either.
		varying := pl.Audit.Loci.Variable
		if pop.Individuals > 1 && slices.ContainsFunc(pl.Audit.Samples[first:end], func(s audit.Sample) bool { return s.Heterozygosity == 0 }) {
			varying = pl.varyingWithin(first, end)
		}
		for i := first; i < end && pl.Layout.Panel.Ploidy == 2; i++ {
			s := &pl.Audit.Samples[i]
			if s.Heterozygosity == 0 && float64(varying)*(1-s.Missing) >= fewestJudged+10*float64(pop.Individuals) {
				homozygous, most = append(homozygous, s.Name), max(most, calls(i))
			}
		}
		first = end
	}
	if len(unreferenced) > 0 {
		pl.doubt("data.vcf", finding.NoReferenceCalls, finding.Fields{"who": unreferenced})
	}
	// Inbred samples grade into the others. One with a few heterozygotes shows that none is no break.
	graded := false
	for i, s := range pl.Audit.Samples {
		graded = graded || s.Heterozygosity > 0 && s.Heterozygosity*float64(calls(i)) < 20 && 4*calls(i) > 3*most
	}
	// Along a stretch of one chromosome two haplotypes are identical with a chance of about 1/θ, however many loci it is cut into.
	const manyLinked = 50_000 // SNPs
	if len(homozygous) > 0 && (!graded && (pl.independent || most >= manyLinked) || 4*len(homozygous) > len(pl.Audit.Samples)) {
		pl.doubt("data.vcf", finding.NoHeterozygotes, finding.Fields{"samples": homozygous, "snps": most})
	}
}

// varyingWithin counts the loci with a SNP that varies among the individuals [first, end).
func (pl *placement) varyingWithin(first, end int) (loci int) {
	panel, all := pl.Layout.Panel, &pl.Observed.All
	members := panel.Mask(first*panel.Ploidy, end*panel.Ploidy)
	for i := range pl.Observed.Loci() {
		from, to := pl.Observed.Span(i)
		for site := from; site < to; site++ {
			var ones, zeros uint64
			for w, alleles := range all.Column(site) {
				called := members[w]
				if len(all.Missing) > 0 {
					called &^= all.Gaps(site)[w]
				}
				ones, zeros = ones|called&alleles, zeros|called&^alleles
			}
			if ones != 0 && zeros != 0 {
				loci++
				break
			}
		}
	}
	return loci
}

// A presence counts a population's records of SNPs by its calls there.
type presence struct {
	called, lacking int // some calls; none
	reference       int // some calls, and all of them REF
}

// tallyReference notes the samples and populations that are called REF at a SNP which others carry.
func (g *gatherer) tallyReference() {
	if !g.anyALT(g.called) {
		return
	}
	for w, ref := range g.ref {
		both := ref & (ref>>1 | g.calls.Haploid[w])
		g.homozygous[w] |= both & g.called[w] & firsts
	}
	for p, members := range g.samplesAt.populations {
		var called, other uint64
		for w, mask := range members {
			called, other = called|mask&g.called[w], other|mask&g.called[w]&^g.ref[w]
		}
		switch at := &g.presences[p]; {
		case called == 0:
			at.lacking++
		case other == 0:
			at.reference++
		default:
			at.called++
		}
	}
}

// addReference adds a gatherer's tallies, which are in its file's order, by name.
func (in *reading) addReference(g *gatherer) {
	for i, sample := range g.samplesAt.sample {
		if g.homozygous[sample/32]>>(2*sample%64)&1 == 1 {
			in.seen.referenced[in.roster.samples[i]] = true
		}
	}
	for p, pop := range in.Layout.Panel.Populations {
		sum, part := in.seen.populations[pop.Name], g.presences[p]
		in.seen.populations[pop.Name] = presence{sum.called + part.called, sum.lacking + part.lacking, sum.reference + part.reference}
	}
}
