package exact

import "math"

// The portable kernels round as the vector ones do, so both give the same bits.

// advanceGo adds weight·newer to sum, and sets the rows' sums along each axis. It sets older to 2·newer − older,
// plus all that the term has from a row itself and from those below it.
func advanceGo(older, newer, sum, along []lanes, belows []below, t *groupTerm) {
	for row := range older {
		for l, x := range newer[row] {
			sum[row][l] = math.FMA(t.weight, x, sum[row][l])
			kept, carried := x+x-older[row][l], 0.0
			for axis, b := range belows[row*t.axes:][:t.axes] {
				w, lower := &t.byAxis[b.weights], t.sums[b.sum][l]
				kept = math.FMA(w.diagonal[l], x, kept)
				carried = math.FMA(w.leaving[l], lower, carried)
				along[row*t.axes+axis][l] = math.FMA(w.own[l], x, w.carried[l]*lower)
			}
			older[row][l] = kept + carried
		}
	}
}

// addMovesGo adds what lineages bring that migrate.
func addMovesGo(dst []lanes, moves []move, t *groupTerm) {
	for row := range dst {
		for l, higher := range dst[row] {
			lower := 0.0
			for _, m := range moves[row*t.routes:][:t.routes] {
				w := &t.byRoute[m.weights]
				higher = math.FMA(w.higher[l], t.sums[m.higher][l], higher)
				lower = math.FMA(w.lower[l], t.sums[m.lower][l], lower)
			}
			dst[row][l] = higher + lower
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
