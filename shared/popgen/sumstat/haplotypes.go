package sumstat

import (
	"slices"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// haplotypes are a locus's calls by row, and its distinct rows in each sample.
//
// A missing call takes its population's major allele. Where there is none it is a third allele,
// held in a column of its own, so that nothing depends on which allele is called 1.
type haplotypes struct {
	plan    *plan
	ready   bool
	alleles []uint64 // the columns
	columns int
	starts  []int32  // each site's first column, and one past the last; empty when columns are sites
	filled  []uint64 // holds the columns when calls are missing
	rows    []uint64 // a tile for each 64 columns, with a word for each haplotype
	stride  int      // of a tile
	keys    []uint64
	units   []int32 // all 1

	populations []groups // their members are haplotypes, and the same one in every population
	pooled      groups
	joined      groups // the populations' groups, end to end
	grouper     grouper
}

// haplotypes groups the locus's haplotypes, once however many statistics ask.
func (l *locus) haplotypes() *haplotypes {
	h := &l.grouped
	if h.ready {
		return h
	}
	if h.populations == nil {
		h.populations, h.units = make([]groups, len(h.plan.populations)), slices.Repeat([]int32{1}, h.plan.pooled.size())
	}
	h.ready, h.alleles, h.starts, h.pooled.members = true, l.Alleles, h.starts[:0], h.pooled.members[:0]
	if len(l.Missing) > 0 {
		h.alleles = h.fill(&l.Locus)
	}
	h.transpose(l.Words)
	keys := h.rows[:len(h.units)]
	if h.columns > 64 {
		h.keys = resized(h.keys, len(keys))
		keys = h.keys
		for i := range keys {
			keys[i] = h.key(i, 0, h.columns)
		}
	}
	leaders := h.grouper.identify(keys)
	for i := range h.populations {
		s := &h.plan.populations[i]
		h.grouper.tally(&h.populations[i], leaders[s.first:s.end], h.units)
	}
	return h
}

// of returns the distinct haplotypes of a sample.
func (h *haplotypes) of(sample int) *groups {
	if sample < len(h.populations) {
		return &h.populations[sample]
	}
	if len(h.pooled.members) == 0 {
		all := groups{h.joined.members[:0], h.joined.weights[:0]}
		for _, g := range h.populations {
			all = groups{append(all.members, g.members...), append(all.weights, g.weights...)}
		}
		h.joined = all
		h.grouper.tally(&h.pooled, all.members, all.weights)
	}
	return &h.pooled
}

// column returns a site's first column.
func (h *haplotypes) column(site int) int {
	if len(h.starts) == 0 {
		return site
	}
	return int(h.starts[site])
}

func (h *haplotypes) fill(l *genotype.Locus) []uint64 {
	h.filled = h.filled[:0]
	for site := range l.Sites() {
		at := len(h.filled)
		h.starts = append(h.starts, int32(at/l.Words))
		h.filled = append(append(h.filled, l.Column(site)...), l.Gaps(site)...)
		alleles, third := h.filled[at:], h.filled[at+l.Words:]
		var undecided uint64
		for i := range h.plan.populations {
			s := &h.plan.populations[i]
			x := s.count(l, site)
			for w, mask := range s.mask {
				gaps := third[s.word+w] & mask
				if 2*x.c == x.n {
					undecided |= gaps
					continue
				}
				third[s.word+w] &^= gaps
				if 2*x.c > x.n {
					alleles[s.word+w] |= gaps
				}
			}
		}
		if undecided == 0 {
			h.filled = h.filled[:at+l.Words]
		}
	}
	h.starts = append(h.starts, int32(len(h.filled)/l.Words))
	return h.filled
}

// transpose fills rows. The few columns of a short locus share a square with those of the next words.
func (h *haplotypes) transpose(words int) {
	h.columns, h.stride = len(h.alleles)/words, 64*words
	tiles := max(1, (h.columns+63)/64)
	h.rows = resized(h.rows, tiles*h.stride)
	for tile := range tiles {
		n, columns := min(64, h.columns-64*tile), h.alleles[64*tile*words:]
		together := min(words, 64/max(n, 1))
		for first := 0; first < words; first += together {
			var square [64]uint64
			last := min(first+together, words)
			for w := first; w < last; w++ {
				part := square[(w-first)*n:][:n]
				for i := range part {
					part[i] = columns[i*words+w]
				}
			}
			genotype.Transpose(&square)
			for w := first; w < last; w++ {
				rows, shift, mask := (*[64]uint64)(h.rows[tile*h.stride+64*w:]), (w-first)*n&63, uint64(1)<<n-1
				for i := 0; i < 64; i += 2 {
					rows[i], rows[i+1] = square[i]>>shift&mask, square[i+1]>>shift&mask
				}
			}
		}
	}
}

// key identifies a haplotype's alleles in the columns [first, end): exactly if they lie in one
// tile, and otherwise by a 64-bit hash.
func (h *haplotypes) key(haplotype, first, end int) (key uint64) {
	for ; first < end; first = first&^63 + 64 {
		word := h.rows[first/64*h.stride+haplotype] >> (first & 63)
		if end-first < 64 {
			word &= 1<<(end-first) - 1
		}
		key = (key ^ key>>31) * 0xbf58476d1ce4e5b9
		key = (key^key>>29)*0x94d049bb133111eb ^ word
	}
	return key
}
