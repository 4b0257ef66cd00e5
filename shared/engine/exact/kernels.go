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

// pairStepGo solves (1 − A/shift)·x = newer + source, down each chain and back up. It adds weight·newer to sum,
// and makes twice·(2x − newer) − older the newer term.
func pairStepGo(rows []pairRow, links []link, lengths []int32, t *pairTerm) {
	first := 0
	for _, length := range lengths {
		end := first + int(length)
		for l := range width {
			x := 0.0
			for place := first; place < end; place++ {
				r, k := &rows[place], &links[place]
				b := math.FMA(k.source, t.time[l], r.newer[l])
				for own, from := range k.from {
					fed := k.weights[own][0] * rows[from[0]].legendre[own][l]
					fed = math.FMA(k.weights[own][1], rows[from[1]].legendre[own][l], fed)
					fed = math.FMA(k.weights[own][2], rows[from[2]].legendre[own][l], fed)
					b = math.FMA(t.rates[own][l], fed, b)
				}
				x = math.FMA(r.before[l], x, b*r.pivot[l])
				r.solved[l] = x
			}
			x = 0
			for place := end - 1; place >= first; place-- {
				r := &rows[place]
				x = math.FMA(r.after[l], x, r.solved[l])
				for own, from := range links[place].from {
					r.legendre[own][l] = x + rows[from[2]].legendre[own][l]
				}
				r.sum[l] = math.FMA(t.weight, r.newer[l], r.sum[l])
				r.older[l], r.newer[l] = r.newer[l], math.FMA(t.twice, x+x-r.newer[l], -r.older[l])
			}
		}
		first = end
	}
}
