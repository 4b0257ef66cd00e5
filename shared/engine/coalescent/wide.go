package coalescent

import (
	"math/bits"
	"slices"
)

// wideMasks hold more than 64 bins for each lineage, by its id, where ρ is large. The work on a mask
// keeps to the words under the lineage's interval; the others, and those of unused ids, are zero.
type wideMasks struct {
	used        bool
	log         uint // of the words in a mask
	shift       uint // from a point on the axis to its bin
	words       []uint64
	once, twice []uint64
}

func (m *wideMasks) reset(log, ids int) {
	if m.used = log > 0; m.used {
		m.log, m.shift = uint(log), binShift-uint(log)
		m.words = resize(m.words, ids<<log)
		clear(m.words)
	}
}

func (m *wideMasks) mask(id uint32) []uint64 { return m.words[int(id)<<m.log:][:1<<m.log] }

// under returns the words [first, end) that a lineage may use. Its last bin may start at hi,
// after a breakpoint on a bin's edge.
func (m *wideMasks) under(l *lineage) (first, end uint32) {
	return l.lo >> m.shift / 64, min(l.hi, axis-1)>>m.shift/64 + 1
}

func (m *wideMasks) fill(id uint32) {
	for i := range m.mask(id) {
		m.mask(id)[i] = ^uint64(0)
	}
}

func (m *wideMasks) holds(l *lineage, x uint32) bool {
	bin := x >> m.shift
	return m.mask(l.id)[bin/64]>>(bin%64)&1 != 0
}

// merge moves b's bins to a.
func (m *wideMasks) merge(a, b *lineage) {
	to, from := m.mask(a.id), m.mask(b.id)
	for i, end := m.under(b); i < end; i++ {
		to[i] |= from[i]
		from[i] = 0
	}
}

// split moves a's bins from the point x on to b, and sets the two new ends.
func (m *wideMasks) split(a, b *lineage, x uint32) {
	if have, need := len(m.words), int(b.id+1)<<m.log; have < need {
		m.words = resize(m.words, need)
		clear(m.words[have:])
	}
	left, right := m.mask(a.id), m.mask(b.id)
	word, bin := x>>m.shift/64, x>>m.shift%64
	left[word], right[word] = left[word]&(2<<bin-1), left[word]>>bin<<bin
	_, end := m.under(a)
	for i := word + 1; i < end; i++ {
		left[i], right[i] = 0, left[i]
	}
	a.hi, b.lo, b.bins = min(x, m.end(left, word)), max(x, m.start(right, word)), a.bins
}

// start returns the point where the first bin in or after a word starts. There must be one.
func (m *wideMasks) start(mask []uint64, word uint32) uint32 {
	for mask[word] == 0 {
		word++
	}
	return (64*word + uint32(bits.TrailingZeros64(mask[word]))) << m.shift
}

// end returns the point where the last bin in or before a word ends. There must be one.
func (m *wideMasks) end(mask []uint64, word uint32) uint32 {
	for mask[word] == 0 {
		word--
	}
	return (64*word + uint32(bits.Len64(mask[word]))) << m.shift
}

// findShared finds the bins that two lineages hold, and reports whether any is held by only one.
func (m *wideMasks) findShared(demes []*deme) bool {
	m.once, m.twice = resize(m.once, 1<<m.log), resize(m.twice, 1<<m.log)
	clear(m.once)
	clear(m.twice)
	for _, d := range demes {
		for j := range d.lineages[:d.k] {
			l := &d.lineages[j]
			mask := m.mask(l.id)
			for i, end := m.under(l); i < end; i++ {
				m.twice[i] |= m.once[i] & mask[i]
				m.once[i] |= mask[i]
			}
		}
	}
	return !slices.Equal(m.once, m.twice)
}

// keepShared clears a lineage's other bins and returns the extent of what is left, or zeros.
func (m *wideMasks) keepShared(l *lineage) (lo, hi uint32) {
	mask := m.mask(l.id)
	first, end := m.under(l)
	var left uint64
	for i := first; i < end; i++ {
		mask[i] &= m.twice[i]
		left |= mask[i]
	}
	if left == 0 {
		return 0, 0
	}
	return m.start(mask, first), m.end(mask, end-1)
}
