package linear

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/numeric/parallel"
)

// Products are made here because gonum's kernels have no AVX2, and take threads that nobody gave them.
// Each element is summed in order by fused multiply-adds, so neither threads nor the kernel change a bit.
const (
	blockRows, panelWidth = 4, 8    // a block of the result, which stays in registers
	chunkRows, chunkDepth = 32, 256 // A chunk of A stays in the second cache, and its part of a panel in the first.
	leastShared           = 1 << 20 // multiplications; fewer take less time than waking a thread
)

// A view is a matrix or its transpose: element (i, j) is data[i*down+j*across].
type view struct {
	data                     []float64
	rows, cols, down, across int
}

func viewOf(m mat.Matrix) view {
	switch m := m.(type) {
	case *mat.Dense:
		raw := m.RawMatrix()
		return view{raw.Data, raw.Rows, raw.Cols, raw.Stride, 1}
	case mat.Transpose:
		v := viewOf(m.Matrix)
		return view{v.data, v.cols, v.rows, v.across, v.down}
	}
	return viewOf(mat.DenseCopyOf(m))
}

// A Packed is a matrix laid out to be the right side of many products. It is safe for concurrent use.
type Packed struct {
	rows, cols int
	// panels hold eight columns each, row after row. Zeros at the end are cut, so a triangle costs half.
	panels [][]float64
}

// Pack copies a matrix.
func Pack(b mat.Matrix) *Packed {
	v := viewOf(b)
	p := &Packed{rows: v.rows, cols: v.cols}
	for first := 0; first < v.cols; first += panelWidth {
		panel := make([]float64, v.rows*panelWidth)
		width := min(panelWidth, v.cols-first)
		for i := range v.rows {
			from := v.data[i*v.down+first*v.across:]
			for j := range width {
				panel[i*panelWidth+j] = from[j*v.across]
			}
		}
		for len(panel) > 0 && [panelWidth]float64(panel[len(panel)-panelWidth:]) == [panelWidth]float64{} {
			panel = panel[:len(panel)-panelWidth]
		}
		p.panels = append(p.panels, panel)
	}
	return p
}

// Weighted sets dst to the matrix with each row multiplied by its weight, and returns it.
func (p *Packed) Weighted(dst *Packed, weights []float64) *Packed {
	dst.rows, dst.cols = p.rows, p.cols
	dst.panels = slices.Grow(dst.panels[:0], len(p.panels))[:len(p.panels)]
	for j, panel := range p.panels {
		dst.panels[j] = slices.Grow(dst.panels[j][:0], len(panel))[:len(panel)]
		for i, w := range weights[:len(panel)/panelWidth] {
			x := (*[panelWidth]float64)(panel[i*panelWidth:])
			*(*[panelWidth]float64)(dst.panels[j][i*panelWidth:]) = [...]float64{
				w * x[0], w * x[1], w * x[2], w * x[3], w * x[4], w * x[5], w * x[6], w * x[7],
			}
		}
	}
	return dst
}

// After returns A times the packed matrix. It reuses the memory of dst, which may be nil.
func (p *Packed) After(dst *mat.Dense, a mat.Matrix) *mat.Dense {
	v := viewOf(a)
	if dst == nil {
		dst = new(mat.Dense)
	}
	dst.Reset()
	dst.ReuseAs(v.rows, p.cols)
	for first := 0; first < v.rows; first += chunkRows {
		p.addRows(dst.RawMatrix().Data, v, first, min(v.rows, first+chunkRows))
	}
	return dst
}

// addRows adds the rows [first, end) of the product to dst.
func (p *Packed) addRows(dst []float64, a view, first, end int) {
	if a.cols != p.rows {
		panic(mat.ErrShape)
	}
	var edge [blockRows * panelWidth]float64
	for depth := 0; depth < p.rows; depth += chunkDepth {
		for j, panel := range p.panels {
			if len(panel) <= depth*panelWidth {
				continue
			}
			panel = panel[depth*panelWidth : min(len(panel), (depth+chunkDepth)*panelWidth)]
			width := min(panelWidth, p.cols-j*panelWidth)
			for i := first; i < end; {
				to, from := dst[i*p.cols+j*panelWidth:], a.data[i*a.down+depth*a.across:]
				if i+blockRows <= end && width == panelWidth {
					addPanel(to, p.cols, from, a.down, a.across, panel)
					i += blockRows
					continue
				}
				// A block at an edge goes through a copy, and a lone row stands in for four.
				rows, down := blockRows, a.down
				if i+blockRows > end {
					rows, down = 1, 0
				}
				for r := range rows {
					copy(edge[r*panelWidth:], to[r*p.cols:][:width])
				}
				addPanel(edge[:], panelWidth, from, down, a.across, panel)
				for r := range rows {
					copy(to[r*p.cols:][:width], edge[r*panelWidth:])
				}
				i += rows
			}
		}
	}
}

// Threads is how many goroutines a large product may use. Zero is one.
type Threads int

// Product returns AB.
func (t Threads) Product(a, b mat.Matrix) *mat.Dense { return t.Times(a, Pack(b)) }

// Times returns A times a packed matrix.
func (t Threads) Times(a mat.Matrix, p *Packed) *mat.Dense {
	v := viewOf(a)
	dst := mat.NewDense(v.rows, p.cols, nil)
	if v.rows*v.cols*p.cols < leastShared {
		t = 1
	}
	parallel.InChunks(v.rows, chunkRows, int(t), func(first, end int) { p.addRows(dst.RawMatrix().Data, v, first, end) })
	return dst
}

// Gram returns AᵀA/divisor.
func (t Threads) Gram(a *mat.Dense, divisor float64) *mat.Dense {
	gram := t.Product(a.T(), a)
	gram.Scale(1/divisor, gram)
	return gram
}

// Product returns AB, on one thread.
func Product(a, b mat.Matrix) *mat.Dense { return Pack(b).After(nil, a) }

// Gram returns AᵀA/divisor, on one thread.
func Gram(a *mat.Dense, divisor float64) *mat.Dense { return Threads(1).Gram(a, divisor) }

// Sandwich returns AᵀCA.
func Sandwich(c, a mat.Matrix) *mat.Dense { return Product(a.T(), Product(c, a)) }
