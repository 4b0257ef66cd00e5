package forest

import (
	"slices"
	"sort"

	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/parallel"
)

const bins = 256

// Features are a table's statistics, each cut at its quantiles into 256 bins, so that the best
// threshold comes from a histogram and no node sorts.
type Features struct {
	edges  [][]float64 // a value's bin is the number of edges below it
	binned []uint8     // row after row
}

// NewFeatures bins the rows of x.
func NewFeatures(x linear.Points, threads int) *Features {
	const edgeRows = 20_000
	f := &Features{edges: make([][]float64, x.Dims), binned: make([]uint8, x.Len()*x.Dims)}
	sample := x.Pick(abc.Spread(x.Len(), edgeRows))
	parallel.For(x.Dims, 1, threads, func(j int) {
		column := sample.Column(j)
		slices.Sort(column)
		for b := 1; b < bins; b++ {
			// An edge lies midway between a quantile and the next larger value.
			below := column[max(b*len(column)/bins-1, 0)]
			if next := sort.Search(len(column), func(i int) bool { return column[i] > below }); next < len(column) {
				f.edges[j] = append(f.edges[j], below+(column[next]-below)/2)
			}
		}
		f.edges[j] = slices.Compact(f.edges[j])
	})
	parallel.For(x.Len(), 4096, threads, func(i int) { f.bin(f.row(i), x.Row(i)) })
	return f
}

func (f *Features) rows() int { return len(f.binned) / len(f.edges) }

func (f *Features) row(i int) []uint8 { return f.binned[i*len(f.edges):][:len(f.edges)] }

func (f *Features) bin(dst []uint8, x []float64) {
	for j, edges := range f.edges {
		b, _ := slices.BinarySearch(edges, x[j])
		dst[j] = uint8(b)
	}
}

// A Query is a point at which a forest is asked.
type Query struct {
	binned []uint8
	row    int // the table's row that it is, or -1
}

// At returns a query for new statistics, which every tree answers.
func (f *Features) At(x []float64) Query {
	q := Query{make([]uint8, len(f.edges)), -1}
	f.bin(q.binned, x)
	return q
}

// OutOfBag returns a query for one of the table's rows, which only the trees that did not draw it answer.
func (f *Features) OutOfBag(row int) Query { return Query{f.row(row), row} }
