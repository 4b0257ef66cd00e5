package dataset

import (
	"math/bits"
	"slices"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// A sorter turns columns in a file's order into columns in the panel's. It transposes 64 at a time, so that
// a haplotype moves as one word and not bit by bit.
type sorter struct {
	at      *sampleColumns
	used    []int        // the file's words that hold a chosen sample
	waiting [][64]uint64 // by used word, then by column
	sorted  [][64]uint64 // by word of the panel
	count   int          // columns, the waiting ones included
	columns []uint64
}

func newSorter(at *sampleColumns, words int) sorter {
	s := sorter{at: at, sorted: make([][64]uint64, words)}
	for w, chosen := range at.chosen {
		if chosen != 0 {
			s.used = append(s.used, w)
		}
	}
	s.waiting = make([][64]uint64, len(s.used))
	return s
}

// add takes the chosen bits of a column, and returns its number.
func (s *sorter) add(column []uint64) int32 {
	for i, w := range s.used {
		s.waiting[i][s.count&63] = column[w]
	}
	if s.count++; s.count%64 == 0 {
		s.sort(64)
	}
	return int32(s.count - 1)
}

// take returns the columns so far, which are valid until the next is added, and numbers those from 0 again.
func (s *sorter) take() []uint64 {
	if n := s.count % 64; n > 0 {
		s.sort(n)
	}
	all := s.columns
	s.columns, s.count = s.columns[:0], 0
	return all
}

// sort appends the first n waiting columns.
func (s *sorter) sort(n int) {
	clear(s.sorted)
	for i, w := range s.used {
		genotype.Transpose(&s.waiting[i])
		for chosen := s.at.chosen[w]; chosen != 0; chosen &= chosen - 1 {
			bit := bits.TrailingZeros64(chosen)
			h := uint32(s.at.haplotype[64*w+bit])
			s.sorted[h/64][h%64] = s.waiting[i][bit&63]
		}
	}
	first, words := len(s.columns), len(s.sorted)
	s.columns = slices.Grow(s.columns, n*words)[:first+n*words]
	for w := range s.sorted {
		genotype.Transpose(&s.sorted[w])
		for k, word := range s.sorted[w][:n] {
			s.columns[first+k*words+w] = word
		}
	}
}
