package report

import (
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/output/figure"
	"github.com/demeflow/demeflow/shared/output/result"
)

// intervalPanel draws estimates of one quantity, a row for each: the median, the 95% interval, and any robust one as a thin line.
func intervalPanel(title, unit string, names []string, estimates []result.Parameter) *figure.Drawing {
	var values []float64
	log := false
	for _, p := range estimates {
		values, log = append(values, p.Q025, p.Q975), log || p.Log
		if p.Robust95 != nil {
			values = append(values, p.Robust95[:]...)
		}
	}
	plot := figure.NewPlot("", figure.Span(unit, log, values...), downwards(names), 460, 54+20*float64(len(names)))
	for i, p := range estimates {
		y := float64(i)
		line := func(width, from, to float64) {
			plot.Curve(figure.Style{Stroke: figure.Blue, Width: width}, figure.Point{X: from, Y: y}, figure.Point{X: to, Y: y})
		}
		if p.Robust95 != nil {
			line(1, p.Robust95[0], p.Robust95[1])
		}
		line(4, p.Q025, p.Q975)
		if numeric.Defined(p.Median) {
			plot.Dot(figure.Style{Fill: "#fff", Stroke: figure.Ink, Width: 1.2}, plot.At(p.Median, y), 3.5, 0)
		}
	}
	head := &figure.Drawing{Width: plot.Width, Height: 18}
	head.Text(figure.Font{Bold: true}, figure.Point{X: 8, Y: 11}, figure.Fit(title, plot.Width/1.12))
	return figure.Grid(1, head, plot.Drawing)
}
