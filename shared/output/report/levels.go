package report

import (
	"maps"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/output/figure"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// residualPaint is full in colour from four standard deviations.
func residualPaint(z float64) figure.Style {
	if z < 0 {
		return figure.Style{Fill: figure.Blue, Opacity: max(0.02, min(1, -z/4))}
	}
	return figure.Style{Fill: figure.Red, Opacity: max(0.02, min(1, z/4))}
}

var residualKeys = []figure.Key{
	{Text: "more SNPs than expected", Patch: figure.Style{Fill: figure.Red}}, {Text: "fewer", Patch: figure.Style{Fill: figure.Blue}},
}

// levelResiduals draws the checks that are cells of a joint spectrum, for a method that fits statistics.
func (r *run) levelResiduals(checks []result.Check) {
	const mostPairs = 15
	var order [][2]string
	cells := map[[2]string]map[[2]string]float64{} // z by pair and levels
	folded := true
	for _, c := range checks {
		n, ok := sumstat.ParseName(c.Statistic, r.result.Populations)
		if !ok || len(n.Bins) != 2 || len(n.Populations) != 2 || n.Variance {
			continue
		}
		pair := [2]string(n.Populations)
		if cells[pair] == nil {
			order, cells[pair] = append(order, pair), map[[2]string]float64{}
		}
		cells[pair][[2]string(n.Bins)], folded = c.Z, folded && n.Class == "jsfs"
	}
	var panels []*figure.Drawing
	for _, pair := range order[:min(len(order), mostPairs)] {
		panels = append(panels, levelPanel(pair, cells[pair]))
	}
	caption := "Residuals of each pair's joint spectrum, by the frequency of the derived allele"
	if folded {
		caption = "Residuals of each pair's folded joint spectrum, by an allele's frequency"
	}
	r.figure("residuals", caption+": observed less simulated SNPs, in standard deviations of the simulations. "+
		"Beyond ±3, or in patches of one colour, they show what the model misses.", residualKeys, panels...)
}

func levelPanel(pair [2]string, cells map[[2]string]float64) *figure.Drawing {
	var axes [2][]string
	var labels [2][]string
	for side := range axes {
		for _, level := range sumstat.Levels {
			if slices.ContainsFunc(slices.Collect(maps.Keys(cells)), func(at [2]string) bool { return at[side] == level }) {
				axes[side], labels[side] = append(axes[side], level), append(labels[side], sumstat.LevelWords[level])
			}
		}
	}
	plot := figure.NewPlot("", figure.Named("In "+pair[0], labels[0]), figure.Named("In "+pair[1], labels[1]),
		max(figure.PanelWidth, 130+72*float64(len(axes[0]))), max(figure.PanelHeight, 60+28*float64(len(axes[1]))))
	for x, across := range axes[0] {
		for y, up := range axes[1] {
			z, ok := cells[[2]string{across, up}]
			if !ok {
				continue
			}
			font := figure.Font{Anchor: figure.Middle, Small: true}
			if math.Abs(z) > 3 {
				font.Colour = "#fff"
			}
			plot.Bar(residualPaint(z), float64(x)-0.48, float64(y)-0.46, float64(x)+0.48, float64(y)+0.46)
			plot.Text(font, plot.At(float64(x), float64(y)), decimal(z).Text)
		}
	}
	return plot.Drawing
}
