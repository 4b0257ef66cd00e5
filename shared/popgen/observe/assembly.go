package observe

import (
	"slices"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// An Assembly is a de novo assembler's limits on mismatches, and the loci that count after it. As in Stacks 2, two haplotypes are
// in one piece of a locus if steps within the limits lead from one to the other. The zero value is no limit.
type Assembly struct {
	Within  int `json:"Within"`  // between an individual's two haplotypes: Stacks's M
	Between int `json:"Between"` // between any two: Stacks's n
	// Heterozygous, if above 0, is the most such sites at which an individual is still called at a locus.
	Heterozygous int `json:"Heterozygous"`
	Calls        int `json:"Calls"` // the fewest individuals that a locus must have
}

// IsZero reports that there is no limit. Messages and stored layouts then leave the key out.
func (a Assembly) IsZero() bool { return a == Assembly{} }

// Allows reports whether the limits can have left all of a locus's branches in one piece.
func (a Assembly) Allows(branches []Branch) bool {
	return !slices.ContainsFunc(branches, func(b Branch) bool { return b.SNPs > a.Within || !b.Heterozygous && b.SNPs > a.Between })
}

var assemblyStep = Step{
	Key: "vcf", Words: says("the splitting of diverged loci by the assembler"),
	Nonlinear: "whether an assembler splits a locus depends on all its SNPs",
	acts:      func(l *Layout, _ Errors) bool { return l.Assembly != Assembly{} },
	apply:     (*Mirror).assemble,
	omit:      func(l *Layout, _ *Errors) { l.Assembly = Assembly{} },
}

// Under a history that splits nearly every locus, the search for the others would not end. So once a block has lost
// mostLostEach for each that it kept, and spareLosses more, its other loci stay as they come. That is far from any data
// with a limit. Where nine loci in ten are lost, it happens to less than one block in a million.
const mostLostEach, spareLosses = 32, 200

// StartBlock forgets the loci so far, so that a block does not depend on those before it.
func (m *Mirror) StartBlock() { m.overdrawn = 0 }

// assemble leaves a locus its largest piece. If that does not count it takes all the SNPs, so that the locus is simulated again.
func (m *Mirror) assemble(l *genotype.Locus, _ int, _ *random.Stream) error {
	switch {
	case m.overdrawn > spareLosses:
	case m.keepPiece(l):
		m.overdrawn -= mostLostEach
	default:
		m.overdrawn++
		truncate(l, 0)
	}
	return nil
}

// keepPiece reads the haplotypes outside the largest piece as null alleles, and reports whether the locus then counts.
func (m *Mirror) keepPiece(l *genotype.Locus) bool {
	limits := m.layout.Assembly
	if l.Sites() <= limits.Between {
		return true
	}
	m.catalogue.build(l, limits, m.layout.Panel.Haplotypes())
	if m.catalogue.largest(m.nulls) < limits.Calls || m.losesPopulation() {
		return false
	}
	if m.replaceLost(l) {
		m.catalogue.build(l, limits, m.layout.Panel.Haplotypes())
		m.catalogue.largest(m.nulls)
	}
	m.dropNulls(l)
	branches := m.brancher.Branches(l, m.calls)
	return len(branches) > 0 && limits.Allows(branches)
}

// losesPopulation reports whether the piece lacks a population that the copied gaps left some calls. The data's
// pieces of that kind are among the loci whose gaps cover the population.
func (m *Mirror) losesPopulation() bool {
	for p := range m.layout.Panel.Populations {
		called, kept := false, false
		for h, end := m.layout.Panel.Range(p); h < end && !kept; h++ {
			called = called || m.catalogue.kindOf[h] != uncalled
			kept = m.nulls[h/64]>>(h%64)&1 == 0
		}
		if called && !kept {
			return true
		}
	}
	return false
}

// replaceLost puts individuals that the copied gaps hid in the places of those that the piece lost, and reports whether there were
// any. The observed gaps include the assembler's, so the simulated loci would otherwise lack too many calls.
func (m *Mirror) replaceLost(l *genotype.Locus) (replaced bool) {
	for p := range m.layout.Panel.Populations {
		first, end := m.layout.Panel.Range(p)
		hidden := first
		for h := first; h < end && len(m.ungapped) > 0; h += 2 {
			if m.catalogue.kindOf[h] == uncalled || m.nulls[h/64]>>(h%64)&3 != 3 {
				continue
			}
			for hidden < end && m.catalogue.kindOf[hidden] != uncalled {
				hidden += 2
			}
			if hidden == end {
				break
			}
			for site := range l.Sites() {
				pair := m.ungapped[site*l.Words+hidden/64] >> (hidden % 64) & 3
				word := &l.Column(site)[h/64]
				*word = (*word&^(3<<(h%64)) | pair<<(h%64)) &^ l.Gaps(site)[h/64]
			}
			hidden += 2
			replaced = true
		}
	}
	return replaced
}
