package observe

import (
	"errors"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// A Mirror gives simulated loci the gaps, errors and filters of a layout. It is one goroutine's memory.
type Mirror struct {
	layout      *Layout
	sieve       *Sieve
	errors      Errors
	calls       []uint64   // a column with every haplotype set
	populations [][]uint64 // a column for each, with its haplotypes set
	donors      []int32
	sequencer   *sequencer
	switched    []uint64 // the individuals whose haplotypes are exchanged so far
	identical   []uint64 // the second haplotypes that are copies of the first
	nulls       []uint64 // the haplotypes of the locus that drop out, or that the assembler loses
	hitter      hitter
	catalogue   catalogue
	ungapped    []uint64 // the locus's alleles before its gaps, for an assembly
	brancher    Brancher
	overdrawn   int     // loci lost to the assembler, beyond those that the kept ones allow for
	filters     bool    // some polymorphic site without gaps may fail the sieve
	active      []*Step // those that act with these errors, other than filters
}

// NewMirror returns a mirror for a valid layout, without errors.
func NewMirror(l *Layout) *Mirror {
	m := &Mirror{
		layout:    l,
		sieve:     NewSieve(l),
		calls:     l.Panel.Mask(0, l.Panel.Haplotypes()),
		donors:    l.Donors,
		switched:  make([]uint64, l.Panel.Words()),
		identical: make([]uint64, l.Panel.Words()),
		nulls:     make([]uint64, l.Panel.Words()),
	}
	for p := range l.Panel.Populations {
		m.populations = append(m.populations, l.Panel.Mask(l.Panel.Range(p)))
	}
	if l.hasRecords() && len(m.donors) == 0 {
		m.donors = l.lociWithRecords()
	}
	m.filters = !m.sieve.idle()
	m.SetErrors(Errors{})
	return m
}

// SetErrors sets the error rates of the next loci.
func (m *Mirror) SetErrors(e Errors) {
	m.errors, m.active, m.ungapped = e, m.active[:0], m.ungapped[:0]
	for i := range steps {
		if s := &steps[i]; !s.IsFilter() && s.acts(m.layout, e) {
			m.active = append(m.active, s)
		}
	}
	if e.Sequencing {
		if m.sequencer == nil {
			m.sequencer = newSequencer(m.layout)
		}
		m.sequencer.setRates(e.Depth, e.ReadError)
	}
}

// Apply turns a locus from the coalescent into what would have been observed in place of locus
// like. Its sites must be sorted and polymorphic; positions may repeat or be masked. Read errors
// can give SNPs to a locus that has none.
func (m *Mirror) Apply(l *genotype.Locus, like int, rng *random.Stream) error {
	if len(l.Positions) == 0 && !m.errors.Sequencing {
		return nil
	}
	return m.apply(l, like, rng)
}

// ApplyBoth is Apply, and also sets plain to what another mirror, that of [Layout.Linear], makes of the same locus.
// The two use the same random numbers, so that their spectra differ by little but the nonlinear steps.
func (m *Mirror) ApplyBoth(linear *Mirror, l, plain *genotype.Locus, like int, rng *random.Stream) error {
	plain.Reset(l.Words)
	plain.Positions = append(plain.Positions, l.Positions...)
	plain.Alleles = append(plain.Alleles, l.Alleles...)
	same := *rng
	return errors.Join(linear.Apply(plain, like, &same), m.Apply(l, like, rng))
}

func (m *Mirror) apply(l *genotype.Locus, like int, rng *random.Stream) error {
	shape := m.layout.bases(like)
	if m.layout.Dropout > 0 {
		m.findNulls(l, shape, rng)
	}
	if len(shape.masked) > 0 || repeats(l.Positions) {
		place(l, shape, rng)
	}
	for _, step := range m.active {
		if err := step.apply(m, l, like, rng); err != nil {
			return err
		}
	}
	if len(m.active) > 0 || m.filters {
		m.sieve.Apply(l, rng)
	}
	return nil
}
