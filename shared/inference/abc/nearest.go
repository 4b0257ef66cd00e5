package abc

import (
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// Nearest calls visit with the k rows of points that are nearest to each query, in table order: the
// rows that an [Accepted] set would hold. When own is not nil, query i leaves out row own[i], unless
// that is negative. Visit is called from up to threads goroutines at once.
func Nearest(points, queries linear.Points, own []int, k, threads int, visit func(query int, rows []Neighbour)) {
	// Queries go in batches, so that each tile of the table is read from memory once for many.
	const batch, tile = 50, 64
	InChunks(queries.Len(), batch, threads, func(first, end int) {
		lists := make([]shortlist, end-first)
		for i := range lists {
			lists[i] = shortlist{rows: make([]Neighbour, 0, 2*k+tile), bound: math.Inf(1)}
		}
		var buffer [tile]float64
		var scratch []float64
		for start := 0; start < points.Len(); start += tile {
			rows := points.Slice(start, min(start+tile, points.Len()))
			squared := buffer[:rows.Len()]
			for i := range lists {
				rows.SquaredDistances(squared, queries, first+i)
				if own != nil && own[first+i] >= start && own[first+i] < start+len(squared) {
					squared[own[first+i]-start] = math.Inf(1)
				}
				if lists[i].add(start, squared); len(lists[i].rows) >= 2*k {
					scratch = lists[i].trim(k, scratch)
				}
			}
		}
		for i := range lists {
			scratch = lists[i].trim(k, scratch)
			visit(first+i, lists[i].rows)
		}
	})
}

// A shortlist collects rows in table order and is trimmed now and then, which costs less than a heap.
type shortlist struct {
	rows  []Neighbour
	bound float64 // a later row must be nearer than this
}

func (s *shortlist) add(firstRow int, squared []float64) {
	bound := s.bound
	for i, d := range squared {
		if d < bound {
			s.rows = append(s.rows, Neighbour{firstRow + i, d})
		}
	}
}

// trim keeps the k nearest rows, and among ties the first.
func (s *shortlist) trim(k int, scratch []float64) []float64 {
	if len(s.rows) <= k {
		return scratch
	}
	scratch = slices.Grow(scratch[:0], len(s.rows))[:len(s.rows)]
	for i, n := range s.rows {
		scratch[i] = n.Squared
	}
	bound, nearer := kthSmallest(scratch, k-1)
	kept, ties := 0, k-nearer
	for _, n := range s.rows {
		s.rows[kept] = n
		if n.Squared < bound {
			kept++
		}
		if n.Squared == bound && ties > 0 {
			kept, ties = kept+1, ties-1
		}
	}
	s.rows, s.bound = s.rows[:kept], bound
	return scratch
}

// Indices returns the rows' numbers.
func Indices(rows []Neighbour) []int {
	indices := make([]int, len(rows))
	for i, n := range rows {
		indices[i] = n.Row
	}
	return indices
}
