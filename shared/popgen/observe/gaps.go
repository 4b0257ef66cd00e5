package observe

import (
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

var gapStep = Step{
	Key: "missing", Words: says("missing calls"),
	acts: func(l *Layout, e Errors) bool { return l.hasGaps() && !e.Sequencing }, // which adds the gaps itself
	apply: func(m *Mirror, l *genotype.Locus, like int, rng *random.Stream) error {
		if m.layout.Assembly != (Assembly{}) {
			m.ungapped = append(m.ungapped[:0], l.Alleles...)
		}
		m.addGaps(l, like, rng)
		return nil
	},
}

func (l *Layout) hasGaps() bool { return l.hasRecords() || l.Missing > 0 }

func (l *Layout) hasRecords() bool { return len(l.Records.All.Missing) > 0 }

// recordSpan returns a locus's records, [first, end), within Records.All.
func (l *Layout) recordSpan(locus int) (first, end int) {
	if locus < 0 || locus >= l.Records.Loci() {
		return 0, 0
	}
	return l.Records.Span(locus)
}

func (l *Layout) lociWithRecords() (loci []int32) {
	for i := range l.Records.Loci() {
		if first, end := l.Records.Span(i); first < end {
			loci = append(loci, int32(i))
		}
	}
	return loci
}

// Called appends a byte for each population: 0 if no SNP at a locus can have a call for it, and otherwise 1.
func (m *Mirror) Called(dst []byte, like int) []byte {
	first, end := m.layout.recordSpan(like)
	for _, mask := range m.populations {
		var calls uint64
		for record := first; record < end && m.layout.hasRecords(); record++ {
			for w, gaps := range m.layout.Records.All.Gaps(record) {
				calls |= mask[w] &^ gaps
			}
		}
		if calls == 0 && first < end && m.layout.hasRecords() {
			dst = append(dst, 0)
		} else {
			dst = append(dst, 1)
		}
	}
	return dst
}

// addGaps makes calls missing.
func (m *Mirror) addGaps(l *genotype.Locus, like int, rng *random.Stream) {
	l.Missing = slices.Grow(l.Missing[:0], len(l.Alleles))[:len(l.Alleles)]
	if m.layout.hasRecords() {
		m.copyGaps(l, like, rng)
	} else {
		m.drawGaps(l, rng)
	}
	for i, gaps := range l.Missing {
		l.Alleles[i] &^= gaps
	}
}

// copyGaps gives each site the gaps of the nearest record. A locus without records is laid over
// a donor, stretched to its length.
func (m *Mirror) copyGaps(l *genotype.Locus, like int, rng *random.Stream) {
	layout, stretch := m.layout, 1.0
	record, end := layout.recordSpan(like)
	if record == end {
		donor := int(m.donors[rng.IntN(len(m.donors))])
		record, end = layout.recordSpan(donor)
		if len(layout.Shapes) > 0 {
			stretch = float64(layout.Shapes[donor].Length) / float64(layout.Shapes[like].Length)
		}
	}
	records, words := &layout.Records.All, l.Words
	for site, at := range l.Positions {
		twice := int64(2 * stretch * float64(at))
		for record+1 < end && int64(records.Positions[record])+int64(records.Positions[record+1]) < twice {
			record++
		}
		for w := range words {
			l.Missing[site*words+w] = records.Missing[record*words+w]
		}
	}
}

// drawGaps makes each individual's call missing independently.
func (m *Mirror) drawGaps(l *genotype.Locus, rng *random.Stream) {
	individuals, spread := ^uint64(0), uint64(1)
	if m.layout.Panel.Ploidy == 2 {
		individuals, spread = firsts, 3
	}
	chance := uint64(min(m.layout.Missing, math.Nextafter(1, 0))*0x1p63) << 1
	for site := range l.Positions {
		for w, calls := range m.calls {
			l.Missing[site*l.Words+w] = spread * pickBits(calls&individuals, chance, rng)
		}
	}
}

// pickBits keeps each of the set bits with a chance given in units of 2⁻⁶⁴. It compares a uniform
// number for every bit with the chance, one binary digit at a time, until each differs.
func pickBits(undecided, chance uint64, rng *random.Stream) (picked uint64) {
	for ; undecided != 0; chance <<= 1 {
		differ := undecided & rng.Uint64()
		picked |= differ & uint64(int64(chance)>>63)
		undecided &^= differ
	}
	return picked
}
