// Package linear is the linear algebra: sums, small dense matrices, long tables of points with their
// distances and covariance, and a solver that tolerates constant and collinear columns.
package linear

import "github.com/demeflow/demeflow/shared/numeric/parallel"

// Points are rows of Dims numbers. Each row is padded with zeros to a whole number of vector registers.
type Points struct {
	Dims   int
	rows   int
	stride int
	data   []float64
}

func padded(dims int) int { return max(4, (dims+3)&^3) }

// NewPoints returns rows of zeros.
func NewPoints(rows, dims int) Points {
	return Points{dims, rows, padded(dims), make([]float64, rows*padded(dims))}
}

// Fill returns the rows that set writes. It is called from up to threads goroutines at once.
func Fill(rows, dims, threads int, set func(dst []float64, row int)) Points {
	p := NewPoints(rows, dims)
	parallel.For(rows, 4096, threads, func(i int) { set(p.Row(i), i) })
	return p
}

// Len returns the number of rows.
func (p Points) Len() int { return p.rows }

// Row returns a view of a row.
func (p Points) Row(i int) []float64 { return p.data[i*p.stride:][:p.Dims:p.Dims] }

// Slice returns a view of the rows [first, end).
func (p Points) Slice(first, end int) Points {
	return Points{p.Dims, end - first, p.stride, p.data[first*p.stride:]}
}

// Every returns a view of the rows 0, step, 2·step and so on.
func (p Points) Every(step int) Points {
	return Points{p.Dims, (p.rows + step - 1) / step, p.stride * step, p.data}
}

// Pick copies the given rows.
func (p Points) Pick(rows []int) Points {
	var out Points
	p.PickTo(&out, rows)
	return out
}

// PickTo is [Points.Pick] into the memory of dst, which may be the zero value or an earlier pick.
func (p Points) PickTo(dst *Points, rows []int) {
	if dst.Dims != p.Dims || dst.rows != len(rows) || dst.data == nil {
		*dst = NewPoints(len(rows), p.Dims)
	}
	for i, row := range rows {
		copy(dst.Row(i), p.Row(row))
	}
}

// Column copies a column.
func (p Points) Column(j int) []float64 {
	column := make([]float64, p.Len())
	for i := range column {
		column[i] = p.data[i*p.stride+j]
	}
	return column
}

// SquaredDistances sets dst[i] to the squared distance from row i of p to row j of from.
// A distance does not depend on the other rows, nor on whether the processor has vector instructions.
func (p Points) SquaredDistances(dst []float64, from Points, j int) {
	if from.Dims != p.Dims {
		panic("linear: points of different dimensions")
	}
	squaredDistances(dst[:p.Len()], p.data, p.stride, from.data[j*from.stride:][:padded(p.Dims)])
}
