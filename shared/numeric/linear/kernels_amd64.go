package linear

import "golang.org/x/sys/cpu"

var vectors = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// fourDistancesAVX2 does the work of squaredDistancesGo for 4·groups rows.
//
//go:noescape
func fourDistancesAVX2(dst, rows, query *float64, stride, width, groups int)

// addBlockAVX2 adds to a 4 × 8 block of sums the products of 4 columns, from left, with 8, from right.
//
//go:noescape
func addBlockAVX2(sums, left, right *float64, width, rows int)

func squaredDistances(dst, rows []float64, stride int, query []float64) {
	done := 0
	if vectors && len(dst) >= 4 {
		done = len(dst) &^ 3
		_ = rows[(done-1)*stride+len(query)-1]
		fourDistancesAVX2(&dst[0], &rows[0], &query[0], stride, len(query), done/4)
	}
	if done < len(dst) {
		squaredDistancesGo(dst[done:], rows[done*stride:], stride, query)
	}
}

func addProducts(sums, rows []float64, width int) {
	if !vectors || len(rows) == 0 {
		addProductsGo(sums, rows, width)
		return
	}
	_ = sums[width*width-1]
	for a := 0; a < width; a += 4 {
		for b := a &^ 7; b < width; b += 8 {
			addBlockAVX2(&sums[a*width+b], &rows[a], &rows[b], width, len(rows)/width)
		}
	}
}
