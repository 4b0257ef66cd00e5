// Package forest grows random forests for ABC: quantile regression for a parameter (Raynal et al.
// 2019) and classification for models (Pudlo et al. 2016), with the defaults of abcrf.
//
// No forest is kept. Each tree is grown only along the branches that hold a query, which gives the
// answers of the whole tree for a small part of the work.
package forest

import (
	"math"
	"slices"
	"sync"

	"github.com/demeflow/demeflow/shared/numeric/parallel"
)

const (
	trees     = 500
	mostDraws = 100_000 // rows drawn for a tree
)

// Regress calls visit with each query's posterior for the parameter whose values in the table are
// given: the rows that share a leaf with it, in table order, and their weights, which add up to 1.
// Visit is called from up to threads goroutines at once.
func (f *Features) Regress(values []float64, queries []Query, seed uint64, threads int,
	visit func(query int, rows []int, weights []float64)) {
	t := task{Features: f, values: values, tries: max(1, len(f.edges)/3), smallestSplit: 6, seed: seed}
	t.answer(queries, threads, func(first, end int, leavesOf func(int) []leaf) {
		sums := make(map[int32]float64)
		for q := first; q < end; q++ {
			weigh(leavesOf(q), func(row int32, weight float64) { sums[row] += weight })
			rows, weights := make([]int, 0, len(sums)), make([]float64, len(sums))
			for row := range sums {
				rows = append(rows, int(row))
			}
			slices.Sort(rows)
			for i, row := range rows {
				weights[i] = sums[int32(row)]
			}
			clear(sums)
			visit(q, rows, weights)
		}
	})
}

// Classify returns, for each query, the share of trees that vote for each class. The shares are
// not probabilities.
func (f *Features) Classify(labels []uint8, classes int, queries []Query, seed uint64, threads int) [][]float64 {
	t := task{Features: f, labels: labels, classes: classes, tries: int(math.Sqrt(float64(len(f.edges)))), smallestSplit: 2, seed: seed}
	votes := make([][]float64, len(queries))
	t.answer(queries, threads, func(first, end int, leavesOf func(int) []leaf) {
		for q := first; q < end; q++ {
			votes[q] = make([]float64, classes)
			weigh(leavesOf(q), func(row int32, weight float64) { votes[q][labels[row]] += weight })
		}
	})
	return votes
}

// weigh gives each leaf an equal weight, which its members share by their draws.
func weigh(leaves []leaf, add func(row int32, weight float64)) {
	for _, l := range leaves {
		var draws int32
		for _, m := range l {
			draws += m.draws
		}
		share := 1 / (float64(draws) * float64(len(leaves)))
		for _, m := range l {
			add(m.row, float64(m.draws)*share)
		}
	}
}

// answer grows the trees and hands ranges of queries to use, which can ask for a query's leaves in
// tree order.
func (t task) answer(queries []Query, threads int, use func(first, end int, leavesOf func(query int) []leaf)) {
	const batch = 8192 // queries whose leaves are held at once
	for start := 0; start < len(queries); start += batch {
		t.queries = queries[start:min(start+batch, len(queries))]
		growers := sync.Pool{New: func() any { return newGrower(&t) }}
		var leaves [trees][]leaf
		parallel.For(trees, 1, threads, func(tree int) {
			g := growers.Get().(*grower)
			leaves[tree] = g.grow(tree)
			growers.Put(g)
		})
		parallel.InChunks(len(t.queries), 32, threads, func(first, end int) {
			use(start+first, start+end, func(query int) (found []leaf) {
				for tree := range leaves {
					if l := leaves[tree][query-start]; l != nil {
						found = append(found, l)
					}
				}
				return found
			})
		})
	}
}
