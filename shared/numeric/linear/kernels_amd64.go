package linear

import "golang.org/x/sys/cpu"

var vectors = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// fourDistancesAVX2 does the work of squaredDistancesGo for 4·groups rows.
//
//go:noescape
func fourDistancesAVX2(dst, rows, query *float64, stride, width, groups int)

// addBlockAVX2 adds to a 4 × 8 block of sums the product of 4 rows, from left, and 8 columns, from right.
// The other arguments are distances in elements: between the block's rows, left's rows, left's columns and right's rows.
//
//go:noescape
func addBlockAVX2(sums, left, right *float64, stride, down, across, step, depth int)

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
			addBlockAVX2(&sums[a*width+b], &rows[a], &rows[b], width, 1, width, width, len(rows)/width)
		}
	}
}

func addPanel(block []float64, stride int, a []float64, down, across int, panel []float64) {
	if !vectors {
		addPanelGo(block, stride, a, down, across, panel)
		return
	}
	depth := len(panel) / panelWidth
	_ = block[(blockRows-1)*stride+panelWidth-1]
	_ = a[(blockRows-1)*down+(depth-1)*across]
	addBlockAVX2(&block[0], &a[0], &panel[0], stride, down, across, panelWidth, depth)
}
