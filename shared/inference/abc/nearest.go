package abc

import (
	"math"

	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/parallel"
)

// Queries go in batches, so that each tile of the table is read from memory once for many.
const batch, tile = 50, 64

// Nearest calls visit with the k rows of points that are nearest to each query, in table order.
// When own is not nil, query i leaves out row own[i], unless that is negative.
// Visit is called from up to threads goroutines at once.
func Nearest(points, queries linear.Points, own []int, k, threads int, visit func(query int, rows []Neighbour)) {
	parallel.InChunks(queries.Len(), batch, threads, func(first, end int) {
		lists := make([]*Accepted, end-first)
		for i := range lists {
			lists[i] = NewAccepted(k)
		}
		var buffer [tile]float64
		for start := 0; start < points.Len(); start += tile {
			rows := points.Slice(start, min(start+tile, points.Len()))
			squared := buffer[:rows.Len()]
			for i := range lists {
				rows.SquaredDistances(squared, queries, first+i)
				if own != nil && own[first+i] >= start && own[first+i] < start+len(squared) {
					squared[own[first+i]-start] = math.Inf(1)
				}
				lists[i].Offer(start, squared)
			}
		}
		for i := range lists {
			visit(first+i, lists[i].Rows())
		}
	})
}

// Indices returns the rows' numbers.
func Indices(rows []Neighbour) []int {
	indices := make([]int, len(rows))
	for i, n := range rows {
		indices[i] = n.Row
	}
	return indices
}
