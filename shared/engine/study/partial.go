package study

import (
	"slices"

	"github.com/demeflow/demeflow/shared/engine/coalescent"
	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// A locus that only a small population has calls for can take hundreds of tries to show a SNP, and
// nearly all their work is on lineages that nobody sees. After so many tries those are left out.
// The genealogy of the others is the same either way.
const triesWithAll = 2

// A partial is the prepared draw's history for some of the populations.
type partial struct {
	history *coalescent.History
	places  []int // in the panel, of each of its haplotypes
}

// partial returns the history of the populations that a locus has calls for, or nil if that is all of them.
func (s *Simulator) partial(like int) *partial {
	s.seen = s.mirror.Called(s.seen[:0], like)
	if !slices.Contains(s.seen, 0) || !slices.Contains(s.seen, 1) {
		return nil
	}
	p, ok := s.partials[string(s.seen)]
	if ok {
		return p
	}
	all, _ := s.study.Samples(&s.scenario) // Prepare has checked them.
	var samples []demography.Sample
	p = &partial{}
	for i, sample := range all {
		if s.seen[i] == 1 {
			samples = append(samples, sample)
			for h, end := s.study.Layout.Panel.Range(i); h < end; h++ {
				p.places = append(p.places, h)
			}
		}
	}
	var err error
	if p.history, err = coalescent.NewHistory(s.scenario.Graph, samples, s.study.Layout.Panel.Ploidy); err != nil {
		p = nil
	}
	s.partials[string(s.seen)] = p
	return p
}

// widen replaces dst by a locus of the partial's haplotypes, in columns of so many words for the whole panel.
func (p *partial) widen(dst, l *genotype.Locus, words int) {
	dst.Reset(words)
	dst.Positions = append(dst.Positions, l.Positions...)
	dst.Alleles = append(dst.Alleles, make([]uint64, l.Sites()*words)...)
	for site := range l.Sites() {
		from, to := l.Column(site), dst.Column(site)
		for h, place := range p.places {
			to[place/64] |= from[h/64] >> (h % 64) & 1 << (place % 64)
		}
	}
}
