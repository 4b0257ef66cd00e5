package report

import (
	"slices"
	"strconv"

	"github.com/demeflow/demeflow/shared/output/figure"
)

func (r *run) rounds() {
	rounds := r.result.Rounds
	if len(rounds) == 0 {
		return
	}
	r.add(block{Heading: "Rounds"})
	r.text("Each round simulates where the round before found the posterior, and lets the likelihood count for more of the loci.")
	x := figure.Axis{Label: "Round", Low: float64(rounds[0].Round) - 0.4, High: float64(rounds[len(rounds)-1].Round) + 0.4, Whole: true}
	var panels []*figure.Drawing
	for _, entry := range r.result.Parameters {
		var low, middle, high []figure.Point
		var values []float64
		for _, round := range rounds {
			if v, ok := round.Intervals.Get(entry.Name); ok {
				at := float64(round.Round)
				low, middle, high = append(low, figure.Point{X: at, Y: v.Q025}), append(middle, figure.Point{X: at, Y: v.Median}), append(high,
					figure.Point{X: at, Y: v.Q975})
				values = append(values, v.Q025, v.Q975)
			}
		}
		if len(values) == 0 {
			continue
		}
		plot := figure.NewPanel("", x, figure.Span(entry.Name, entry.Value.Log, values...))
		slices.Reverse(high)
		plot.Polygon(figure.Style{Fill: figure.Blue, Opacity: 0.2}, plot.Places(append(low, high...))...)
		plot.Series(0, middle)
		panels = append(panels, plot.Drawing)
	}
	t := newTable("The emulator's error is measured on each round's fresh simulations, and is near 1 when only their noise is left.",
		"Round", "Step", "Draws", "Loci simulated", "Effective loci", "Emulator's error")
	var errors []figure.Point
	values := []float64{0, 1.5}
	for _, round := range rounds {
		misfit := figures("–")
		if round.Misfit > 0 {
			misfit = figures(strconv.FormatFloat(round.Misfit, 'f', 2, 64))
			errors, values = append(errors, figure.Point{X: float64(round.Round), Y: round.Misfit}), append(values, round.Misfit)
		}
		t.row(count(round.Round), words(round.Kind), count(round.Draws), count(round.Loci), number(round.EffectiveLoci, 3), misfit)
	}
	caption := "Each parameter's median and central 95% interval: of the region that each round explores, and in the last round of the " +
		"posterior."
	if len(errors) > 0 {
		plot := figure.NewPanel("", x, figure.Span("Emulator's error", false, values...))
		plot.Curve(reference, figure.Point{X: x.Low, Y: 1}, figure.Point{X: x.High, Y: 1})
		plot.Series(1, errors)
		panels, caption = append(panels, plot.Drawing), caption+" The last panel is the check on the emulator, which should lie near the "+
			"dashed line."
	}
	r.figure("rounds", caption, nil, panels...)
	r.add(block{Folded: "Every round", Table: t})
}

// reference is the line of what a perfect method would give.
var reference = figure.Style{Stroke: figure.Grey, Dashed: true}
