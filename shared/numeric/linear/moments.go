package linear

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Moments are the weighted mean and covariance of some columns. The covariance divides by the total weight.
type Moments struct {
	Mean       []float64
	Covariance *mat.SymDense
}

// NewMoments describes the columns of the parts, side by side. Nil weights are equal.
func NewMoments(weights []float64, parts ...Points) Moments {
	const tile = 64 // rows that stay in the first cache
	rows, dims := parts[0].Len(), 0
	for _, part := range parts {
		dims += part.Dims
	}
	if weights == nil {
		weights = Repeat(1, rows)
	}
	// Sums about a row of the data lose no digits to a large mean, and make a constant column exactly 0.
	// A last column of ones collects the first moments in the same pass.
	origin := make([]float64, 0, dims)
	for _, part := range parts {
		origin = append(origin, part.Row(floats.MaxIdx(weights))...)
	}
	width := (dims + 1 + 7) &^ 7
	buffer, sums := make([]float64, tile*width), make([]float64, width*width)
	for first := 0; first < rows; first += tile {
		n := min(tile, rows-first)
		for i := range n {
			root, at := math.Sqrt(weights[first+i]), 0
			for _, part := range parts {
				row := part.Row(first + i)
				dst, from := buffer[i*width+at:][:len(row)], origin[at:][:len(row)]
				for j, x := range row {
					dst[j] = (x - from[j]) * root
				}
				at += len(row)
			}
			buffer[i*width+dims] = root
		}
		addProducts(sums, buffer[:n*width], width)
	}
	total := sums[dims*width+dims]
	m := Moments{origin, mat.NewSymDense(dims, nil)}
	for a := range dims {
		shift := sums[a*width+dims] / total
		for b := a; b < dims; b++ {
			m.Covariance.SetSym(a, b, sums[a*width+b]/total-shift*sums[b*width+dims]/total)
		}
		m.Mean[a] += shift
	}
	return m
}

// Block returns a view of the covariance of the columns [first, end).
func (m Moments) Block(first, end int) mat.Symmetric { return m.Covariance.SliceSym(first, end) }

// Cross copies the covariances of one column with the columns [first, end).
func (m Moments) Cross(column, first, end int) []float64 {
	cross := make([]float64, end-first)
	for j := range cross {
		cross[j] = m.Covariance.At(first+j, column)
	}
	return cross
}
