package linear

import "math"

// The portable kernels add in the order of the vector ones, so both give the same bits.

// squaredDistancesGo sets dst[i] to the squared distance from query to the i-th row of rows.
// The query's length is a multiple of 4.
func squaredDistancesGo(dst, rows []float64, stride int, query []float64) {
	for i := range dst {
		row := rows[i*stride:][:len(query)]
		var a, b, c, d float64
		for j := 0; j+3 < len(query); j += 4 {
			w, x, y, z := query[j]-row[j], query[j+1]-row[j+1], query[j+2]-row[j+2], query[j+3]-row[j+3]
			a, b, c, d = math.FMA(w, w, a), math.FMA(x, x, b), math.FMA(y, y, c), math.FMA(z, z, d)
		}
		dst[i] = (a + b) + (c + d)
	}
}

// addProductsGo adds rowsᵀ·rows to the upper triangle of sums. The width is a multiple of 8.
func addProductsGo(sums, rows []float64, width int) {
	for ; len(rows) > 0; rows = rows[width:] {
		for a, x := range rows[:width] {
			dst := sums[a*width+a : (a+1)*width]
			for b, y := range rows[a:][:len(dst)] {
				dst[b] = math.FMA(x, y, dst[b])
			}
		}
	}
}

// addPanelGo adds, to a 4 × 8 block whose rows are stride apart, four rows of a matrix times a panel of eight columns.
func addPanelGo(block []float64, stride int, a []float64, down, across int, panel []float64) {
	for i := range blockRows {
		s := (*[panelWidth]float64)(block[i*stride:])
		s0, s1, s2, s3, s4, s5, s6, s7 := s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7]
		for at, b := i*down, panel; len(b) >= panelWidth; at, b = at+across, b[panelWidth:] {
			x := a[at]
			s0, s1, s2, s3 = math.FMA(x, b[0], s0), math.FMA(x, b[1], s1), math.FMA(x, b[2], s2), math.FMA(x, b[3], s3)
			s4, s5, s6, s7 = math.FMA(x, b[4], s4), math.FMA(x, b[5], s5), math.FMA(x, b[6], s6), math.FMA(x, b[7], s7)
		}
		*s = [panelWidth]float64{s0, s1, s2, s3, s4, s5, s6, s7}
	}
}
