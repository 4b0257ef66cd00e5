package exact

import "math"

// The portable kernels round as the vector ones do, so both give the same bits.

// advanceGo adds weight·newer to sum, and sets older to (2 + scale·diagonal)·newer − older.
func advanceGo(older, newer, diagonal, sum []lanes, weight, scale float64) {
	for row := range older {
		for l, x := range newer[row] {
			sum[row][l] = math.FMA(weight, x, sum[row][l])
			older[row][l] = math.FMA(math.FMA(scale, diagonal[row][l], 2), x, -older[row][l])
		}
	}
}

// sumAlongGo sets each row of dst to that of src plus the row of dst below it.
func sumAlongGo(dst, src []lanes, below []int32) {
	dst[0] = lanes{}
	for row, lower := range below {
		for l, x := range src[row] {
			dst[row][l] = x + dst[lower][l]
		}
	}
}

// addTermsGo adds each term of src, times rate, to dst.
func addTermsGo(dst, src []lanes, terms []term, rate *lanes) {
	for i := range terms {
		t := &terms[i]
		for l, r := range rate {
			x := math.FMA(t.weights[1], src[t.from[1]][l], t.weights[0]*src[t.from[0]][l])
			x = math.FMA(t.weights[2], src[t.from[2]][l], x)
			dst[t.row][l] = math.FMA(r, x, dst[t.row][l])
		}
	}
}

// addSourceGo adds each term's first weight, times rate, to its row.
func addSourceGo(dst []lanes, terms []term, rate *lanes) {
	for i := range terms {
		for l, r := range rate {
			dst[terms[i].row][l] = math.FMA(r, terms[i].weights[0], dst[terms[i].row][l])
		}
	}
}

// toCountsGo takes src's last axis from degrees to counts among n, by the matrix of [bernstein], and makes it dst's first.
func toCountsGo(dst, src []lanes, matrix []float64, n int) {
	lines := len(src) / (n + 1)
	for line := range lines {
		for k := range n/2 + 1 {
			var sums [2]lanes // of even and of odd degrees
			for a, x := range src[line*(n+1):][:n+1] {
				for l := range x {
					sums[a%2][l] = math.FMA(matrix[k*(n+1)+a], x[l], sums[a%2][l])
				}
			}
			for l := range width {
				dst[(n-k)*lines+line][l] = sums[0][l] - sums[1][l]
				dst[k*lines+line][l] = sums[0][l] + sums[1][l]
			}
		}
	}
}
