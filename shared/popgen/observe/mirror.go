package observe

import (
	"errors"
	"fmt"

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

	gaps      bool // from records, or at random
	placeOnly bool // nothing follows placing the sites
}

// NewMirror returns a mirror for a valid layout, without errors.
func NewMirror(l *Layout) *Mirror {
	m := &Mirror{
		layout:   l,
		sieve:    NewSieve(l),
		calls:    l.Panel.Mask(0, l.Panel.Haplotypes()),
		donors:   l.Donors,
		switched: make([]uint64, l.Panel.Words()),
		gaps:     l.hasRecords() || l.Missing > 0,
	}
	for p := range l.Panel.Populations {
		m.populations = append(m.populations, l.Panel.Mask(l.Panel.Range(p)))
	}
	if l.hasRecords() && len(m.donors) == 0 {
		m.donors = l.lociWithRecords()
	}
	m.SetErrors(Errors{})
	return m
}

// SetErrors sets the error rates of the next loci.
func (m *Mirror) SetErrors(e Errors) {
	if m.layout.Panel.Ploidy == 1 {
		e.Switch = 0
	}
	m.errors = e
	m.placeOnly = !m.gaps && !e.Sequencing && e.Switch == 0 && e.Ancestral == 0 && m.layout.SNPLoss == 0 && m.sieve.idle()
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

func (m *Mirror) apply(l *genotype.Locus, like int, rng *random.Stream) error {
	shape := m.layout.bases(like)
	if len(shape.masked) > 0 || repeats(l.Positions) {
		place(l, shape, rng)
	}
	if m.placeOnly {
		return nil
	}
	switch {
	case m.errors.Sequencing:
		if err := m.sequence(l, like, rng); err != nil {
			return err
		}
	case m.gaps:
		m.addGaps(l, like, rng)
	}
	if m.layout.SNPLoss > 0 {
		loseSites(l, m.layout.SNPLoss, rng)
	}
	if m.errors.Switch > 0 {
		m.switchPhase(l, rng)
	}
	if m.errors.Ancestral > 0 {
		m.misreadAncestors(l, rng)
	}
	m.sieve.Apply(l, rng)
	return nil
}

// sequence replaces the true genotypes by those called from reads.
func (m *Mirror) sequence(l *genotype.Locus, like int, rng *random.Stream) error {
	e, s := m.errors, m.sequencer
	switch {
	case !(e.Depth >= 0 && e.ReadError >= 0 && e.ReadError <= 1):
		return fmt.Errorf("sequencing has a depth of %v and an error rate of %v; they must be positive and at most 1", e.Depth, e.ReadError)
	case e.Depth == 0 && len(m.layout.Depths) == 0:
		return errors.New("sequencing has no depth; give a mean above 0, or a VCF with depths")
	case l.Sites() == 0 && e.ReadError == 0:
		return nil
	}
	s.drawDepths(rng)
	if err := s.addSuspects(l, m.layout.bases(like), rng); err != nil || l.Sites() == 0 {
		return err
	}
	if m.gaps {
		m.addGaps(l, like, rng)
	} else {
		l.Missing = append(l.Missing[:0], make([]uint64, len(l.Alleles))...)
	}
	s.call(l, rng)
	return nil
}

func loseSites(l *genotype.Locus, share float64, rng *random.Stream) {
	kept := 0
	for site := range l.Positions {
		if rng.Float64() >= share {
			moveSite(l, kept, site)
			kept++
		}
	}
	truncate(l, kept)
}
