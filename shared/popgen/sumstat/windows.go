package sumstat

import "math/bits"

// windowBases is the reach of a window of HAW, as in Li & Jakobsson (2012).
const windowBases = 10_000

// buildHAW declares the mean haplotype heterozygosity of the windows that start at each SNP.
func buildHAW(b *builder) {
	first := b.scan("HAW", len(b.populations), func() scanner { return new(windowScanner).scan })
	for i, s := range b.populations {
		b.perLocus("HAW"+s.suffix, first+slot(i), b.positive(segs(b, b.pooled)))
	}
}

// narrowWindow is the most columns for which splitting sets of haplotypes beats hashing them.
const narrowWindow = 15

type windowScanner struct {
	windows []window
	keys    []uint64
	groups  groups
	columns []smallSet
	parts   [256]part // no more than the haplotypes, and one spare
}

// A smallSet holds the haplotypes of a population of at most 128.
type smallSet struct{ low, high uint64 }

// A part is haplotypes that agree so far.
type part struct {
	smallSet
	size int
}

// A window is the columns [first, end).
type window struct{ first, end int }

func (w *windowScanner) scan(l *locus, out []float64) {
	h := l.haplotypes()
	w.windows = w.windows[:0]
	first, end := 0, 0
	for site, at := range l.Positions {
		if at > l.Positions[first] {
			first = site
		}
		for end < l.Sites() && l.Positions[end]-at <= windowBases {
			end++
		}
		w.windows = append(w.windows, window{h.column(first), h.column(end)})
	}
	for i := range out {
		s := &h.plan.populations[i]
		n := s.size()
		out[i] = quotient(float64(w.mismatches(h, s)), float64(n*(n-1)*l.Sites()))
	}
}

// mismatches counts the ordered pairs of a population's haplotypes that differ in a window,
// summed over the windows. Those that end together are done in one sweep, from the narrowest.
func (w *windowScanner) mismatches(h *haplotypes, s *sample) (total int) {
	n, small := s.size(), s.size() <= 128
	everyone := smallSet{1<<n - 1, 1<<max(0, n-64) - 1}
	if small {
		w.columns = s.align(w.columns, h.alleles, h.stride/64)
	}
	var done window
	var parts, pairs int
	for i := len(w.windows) - 1; i >= 0; i-- {
		span := w.windows[i]
		if !small || span.end-span.first > narrowWindow {
			total += n*n - w.hashedMatches(h, s, span)
			continue
		}
		if span.end != done.end {
			done, parts, pairs, w.parts[0] = window{span.end, span.end}, 1, 0, part{everyone, n}
		}
		parts, pairs = w.split(w.columns[span.first:done.first], parts, pairs)
		done.first = span.first
		total += 2 * pairs
	}
	return total
}

// align returns a small sample's part of each column, moved down to bit 0. Other samples' bits
// may follow it.
func (s *sample) align(dst []smallSet, columns []uint64, words int) []smallSet {
	dst = resized(dst, len(columns)/words)
	first, second, third, shift := s.word, min(s.word+1, words-1), min(s.word+2, words-1), s.first&63
	for i := range dst {
		x, y, z := columns[i*words+first], columns[i*words+second], columns[i*words+third]
		dst[i] = smallSet{x>>shift | y<<1<<(63-shift), y>>shift | z<<1<<(63-shift)}
	}
	return dst
}

// split divides the parts by each column, and adds the pairs of haplotypes that it separates.
// It has no branch on the data: a new part is always written, and counted if it is one.
func (w *windowScanner) split(columns []smallSet, parts, pairs int) (int, int) {
	for _, column := range columns {
		for i := range parts {
			p := &w.parts[uint8(i)]
			low, high := p.low&column.low, p.high&column.high
			size := bits.OnesCount64(low) + bits.OnesCount64(high)
			separated := size * (p.size - size)
			divided := -separated >> 63 // all ones, or 0
			w.parts[uint8(parts)] = part{smallSet{low, high}, size}
			p.low, p.high, p.size = p.low^low&uint64(divided), p.high^high&uint64(divided), p.size-size&divided
			parts, pairs = parts-divided, pairs+separated
		}
	}
	return parts, pairs
}

// hashedMatches counts the ordered pairs that agree in a window, visiting each distinct haplotype once.
func (w *windowScanner) hashedMatches(h *haplotypes, s *sample, span window) int {
	g := h.of(s.index)
	w.keys = resized(w.keys, len(g.members))
	for i, haplotype := range g.members {
		w.keys[i] = h.key(int(haplotype), span.first, span.end)
	}
	h.grouper.tally(&w.groups, h.grouper.identify(w.keys), g.weights)
	return w.groups.matches()
}
