package observe

import (
	"slices"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// A Branch is the SNPs of a short locus that give every individual the same genotype, as the mutations on one branch
// of its genealogy do. Any step from a haplotype on one side to one on the other has that many mismatches or more.
type Branch struct {
	SNPs         int
	Heterozygous bool // some individual has a haplotype on each side
}

// A Brancher finds branches in unphased diploids. It is one goroutine's memory, and the zero value is ready.
type Brancher struct {
	patterns []uint64 // a column for each branch
	branches []Branch
}

// Branches returns those of a locus, until the next call. everyone is a column with every haplotype.
func (b *Brancher) Branches(l *genotype.Locus, everyone []uint64) []Branch {
	b.patterns, b.branches = b.patterns[:0], b.branches[:0]
	for site := range l.Sites() {
		earlier := len(b.patterns)
		heterozygous, varies := b.appendPattern(l, site, everyone)
		if !varies {
			b.patterns = b.patterns[:earlier]
			continue
		}
		branch := 0
		for !slices.Equal(b.patterns[branch*l.Words:][:l.Words], b.patterns[earlier:]) {
			branch++
		}
		if branch == len(b.branches) {
			b.branches = append(b.branches, Branch{Heterozygous: heterozygous})
		} else {
			b.patterns = b.patterns[:earlier]
		}
		b.branches[branch].SNPs++
	}
	return b.branches
}

// appendPattern appends two bits for each individual: 1 for a heterozygote, 2 for the other homozygote than the first,
// and 3 for no call. It reports whether there is a heterozygote, and whether there are two alleles.
func (b *Brancher) appendPattern(l *genotype.Locus, site int, everyone []uint64) (heterozygous, varies bool) {
	var flip uint64
	settled := false
	for w, alleles := range l.Column(site) {
		var gaps uint64
		if len(l.Missing) > 0 {
			gaps = l.Gaps(site)[w]
		}
		hets := (alleles ^ alleles>>1) & firsts
		homs := everyone[w] &^ gaps & firsts &^ hets
		if !settled && homs != 0 {
			settled = true
			if alleles&homs&-homs != 0 {
				flip = firsts
			}
		}
		others := (alleles ^ flip) & homs
		b.patterns = append(b.patterns, gaps|hets|others<<1)
		heterozygous = heterozygous || hets != 0
		varies = varies || hets|others != 0
	}
	return heterozygous, varies
}
