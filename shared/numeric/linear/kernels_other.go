//go:build !amd64

package linear

func squaredDistances(dst, rows []float64, stride int, query []float64) {
	squaredDistancesGo(dst, rows, stride, query)
}

func addProducts(sums, rows []float64, width int) { addProductsGo(sums, rows, width) }

func addPanel(block []float64, stride int, a []float64, down, across int, panel []float64) {
	addPanelGo(block, stride, a, down, across, panel)
}
