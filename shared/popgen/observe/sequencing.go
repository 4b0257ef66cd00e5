package observe

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

var sequencingStep = Step{
	Key: "sequencing", Words: says("reads and genotype calls"), Nonlinear: "branch lengths have no reads",
	acts:  func(_ *Layout, e Errors) bool { return e.Sequencing },
	apply: (*Mirror).sequence,
	omit:  func(_ *Layout, e *Errors) { e.Sequencing = false },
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
	if m.layout.hasGaps() {
		m.addGaps(l, like, rng)
	} else {
		l.Missing = append(l.Missing[:0], make([]uint64, len(l.Alleles))...)
	}
	s.call(l, rng)
	return nil
}

// A sequencer simulates reads and genotype calls (Elleouet & Aitken 2018). Every read spans its
// locus and comes from one of the individual's haplotypes.
//
// Invariant bases are not visited. An error matters there only when one individual has enough
// wrong reads to support a false allele, so those rare events are drawn directly, as suspects.
type sequencer struct {
	layout   *Layout
	mean     float64 // depth; 0 for the observed ones
	rate     float64 // of wrong reads
	flip     float64 // the chance that a read shows one given wrong base
	floor    int     // the least depth of a call
	poisson  depthTable
	observed []depthTable
	caller   *caller
	clean    [MaxDepth + 1]float64 // by depth: the chance that no read flips
	misled   [MaxDepth + 1]float64 // and that flips support a false allele; negative until needed

	depths, fromFirst []uint8   // by individual: reads, and those of its first haplotype
	risks             []float64 // running sum of misled over individuals
	suspects          []int32   // positions
	culprits          []int32   // by site: the individual that supports a false allele, or -1 at a true SNP
}

func newSequencer(l *Layout) *sequencer {
	n := l.Panel.Individuals()
	s := &sequencer{
		layout: l, floor: min(max(1, l.Filter.MinDepth), MaxDepth),
		depths: make([]uint8, n), fromFirst: make([]uint8, n), risks: make([]float64, n),
		observed: make([]depthTable, len(l.Depths)),
	}
	for i, calls := range l.Depths {
		s.observed[i].set(s.floor, func(depth int) float64 {
			if depth < len(calls) {
				return float64(calls[depth])
			}
			return 0
		})
	}
	return s
}

func (s *sequencer) setRates(mean, rate float64) {
	if mean > 0 && mean != s.mean {
		least := 0
		if s.layout.hasRecords() { // Their gaps already hold the calls that had too few reads.
			least = s.floor
		}
		s.poisson.setPoisson(least, mean)
	}
	if s.caller == nil || (rate == 0) != (s.rate == 0) {
		s.caller = newCaller(s.layout.Panel.Ploidy, s.layout.Filter.MinGQ, rate == 0)
	}
	s.mean, s.rate, s.flip = mean, rate, rate/3
	clean := 1.0
	for depth := range s.clean {
		s.clean[depth], s.misled[depth] = clean, -1
		clean *= 1 - s.flip
	}
}

func (s *sequencer) drawDepths(rng *random.Stream) {
	risk := 0.0
	for i := range s.depths {
		table := &s.poisson
		if s.mean == 0 {
			table = &s.observed[i]
		}
		depth := table.draw(rng)
		if int(depth) < s.floor {
			depth = 0
		}
		if s.misled[depth] < 0 {
			_, s.misled[depth] = s.misleading(int(depth), 2)
		}
		risk += s.misled[depth]
		s.depths[i], s.risks[i] = depth, risk
	}
}

// misleading adds up the chances of the numbers of flips that support a false allele, until they
// pass limit. It returns the last such number, and the sum.
func (s *sequencer) misleading(depth int, limit float64) (flips int, chance float64) {
	p := s.clean[depth]
	for k, v := range s.caller[depth] {
		if v&supports1 != 0 {
			flips, chance = k, chance+p
			if chance > limit {
				break
			}
		}
		p *= s.nextFlips(depth, k)
	}
	return flips, chance
}

// nextFlips is the chance of k+1 flips among some reads, over that of k.
func (s *sequencer) nextFlips(reads, k int) float64 {
	return float64(reads-k) * s.flip / (float64(k+1) * (1 - s.flip))
}

// flips draws how many of some reads show the other allele.
func (s *sequencer) flips(reads int, rng *random.Stream) (k int) {
	p := s.clean[uint8(reads)]
	for u := rng.Float64(); u >= p && k < reads; k++ {
		u -= p
		p *= s.nextFlips(reads, k)
	}
	return k
}

// addSuspects adds an invariant site wherever an individual supports one of a base's three false alleles.
func (s *sequencer) addSuspects(l *genotype.Locus, b bases, rng *random.Stream) error {
	const mostWords = 1 << 24
	risk := s.risks[len(s.risks)-1]
	s.suspects = s.suspects[:0]
	if risk > 0 {
		spacing, callable := 1/(3*risk), float64(b.callable())
		if callable/spacing*float64(l.Words) > mostWords {
			return fmt.Errorf("an error rate of %v makes about %.0f false SNPs in one locus, which is too many; "+
				"lower it or shorten the loci", s.rate, callable/spacing)
		}
		for at := rng.Exp() * spacing; at < callable; at += rng.Exp() * spacing {
			s.suspects = append(s.suspects, int32(at))
		}
		b.unrank(s.suspects)
	}
	// Merge from the end, so that no true site is overwritten before it has moved.
	unmoved, sites := l.Sites(), l.Sites()+len(s.suspects)
	l.Positions = append(l.Positions, s.suspects...)
	l.Alleles = slices.Grow(l.Alleles, len(s.suspects)*l.Words)[:sites*l.Words]
	s.culprits = slices.Grow(s.culprits[:0], sites)[:sites]
	for site := sites - 1; site >= 0; site-- {
		suspect := site - unmoved
		if suspect < 0 || unmoved > 0 && l.Positions[unmoved-1] > s.suspects[suspect] {
			unmoved--
			moveSite(l, site, unmoved)
			s.culprits[site] = -1
			continue
		}
		culprit, _ := slices.BinarySearch(s.risks, (1-rng.Float64())*risk)
		l.Positions[site], s.culprits[site] = s.suspects[suspect], int32(culprit)
		clear(l.Column(site))
	}
	return nil
}

// call replaces the genotypes by the called ones, and keeps the sites where both alleles have support.
func (s *sequencer) call(l *genotype.Locus, rng *random.Stream) {
	for i, depth := range s.depths {
		first := 0
		for left := int(depth); left > 0; left -= 64 {
			first += bits.OnesCount64(rng.Uint64() >> max(0, 64-left))
		}
		s.fromFirst[i] = uint8(first)
	}
	kept := 0
	for site, at := range l.Positions {
		taken := kept > 0 && l.Positions[kept-1] == at // by a true SNP, which comes first, or by another suspect
		if !taken && s.callSite(l.Column(site), l.Gaps(site), int(s.culprits[site]), rng) {
			moveSite(l, kept, site)
			kept++
		}
	}
	truncate(l, kept)
}

func (s *sequencer) callSite(column, gaps []uint64, culprit int, rng *random.Stream) (reported bool) {
	ploidy := s.layout.Panel.Ploidy
	whole := uint64(1)<<ploidy - 1
	var site verdict
	for i, reads := range s.depths {
		word, shift := i*ploidy>>6, i*ploidy&63
		if gaps[word]>>shift&whole != 0 {
			if i == culprit {
				return false
			}
			continue
		}
		depth, truth := int(reads), column[word]>>shift&whole
		var ones int
		switch {
		case i == culprit:
			// A false allele that several support would be drawn once for each: only the first counts.
			if site&supports1 != 0 {
				return false
			}
			ones, _ = s.misleading(depth, rng.Float64()*s.misled[depth])
		case truth == 0:
			ones = s.flips(depth, rng)
		case truth == whole:
			ones = depth - s.flips(depth, rng)
		default:
			ones = int(s.fromFirst[i])
			if truth == 2 {
				ones = depth - ones
			}
			ones += s.flips(depth-ones, rng) - s.flips(ones, rng)
		}
		v := s.caller[depth][ones]
		site |= v
		called := truth
		switch {
		case v&unsure != 0:
			called = 0
			gaps[word] |= whole << shift
		case v&carries1 == 0:
			called = 0
		case v&carries0 == 0:
			called = whole
		case truth == 0 || truth == whole: // A false heterozygote has no true phase.
			called = 1 + rng.Uint64()>>63
		}
		column[word] ^= (truth ^ called) << shift
	}
	return site&supports0 != 0 && site&supports1 != 0
}
