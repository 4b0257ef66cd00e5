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
