package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/output/figure"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

func pValue(p float64) string { return "p = " + figure.Number(p, 2) }

func (r *run) fitVerdict(f *result.Fit) {
	misfits := ""
	if len(f.Misfits) > 0 {
		named := slices.Clone(f.Misfits)
		for i, name := range named {
			if text := r.statistic(name); text != "" {
				named[i] = "the " + text + " (" + name + ")"
			}
		}
		misfits = " It fails to reproduce " + some(named, 3) + "."
	}
	switch {
	case f.PValue <= 0.01:
		r.notice(bad, "The model does not fit the data ("+pValue(f.PValue)+").",
			"The estimates describe its nearest approach to the data, and may be wrong by more than their intervals."+misfits)
	case f.Poor() || misfits != "":
		r.notice(mixed, "The model's fit is doubtful ("+pValue(f.PValue)+").",
			"The observed statistics are unusual for it, so the estimates may be wrong by more than their intervals."+misfits)
	default:
		r.notice(good, "No sign of misfit ("+pValue(f.PValue)+").",
			"The model can produce data like the observed, which does not rule other models out.")
	}
}

func (r *run) fit() {
	f := r.result.Fit
	if f == nil {
		return
	}
	r.section("fit", "Fit")
	r.text("Goodness of fit: %s. %s", pValue(f.PValue), f.Test)
	if len(f.Checks) == 0 {
		return
	}
	const most = 20
	worst := slices.Clone(f.Checks)
	rank := func(c result.Check) float64 {
		if c.Misfit {
			return math.Abs(c.Z) + 1e6
		}
		return math.Abs(c.Z)
	}
	slices.SortStableFunc(worst, func(a, b result.Check) int { return cmp.Compare(rank(b), rank(a)) })
	which := "each statistic"
	if len(worst) > most {
		which = fmt.Sprintf("the %d statistics of %d that fit worst", most, len(worst))
	}
	r.figure("fit", fmt.Sprintf("Checks of %s: how far the observed value lies from the expected one, judged by %s %s. "+
		"About one statistic in twenty falls outside the band by chance. Statistics that misfit are red triangles.",
		which, figure.Count(f.Draws), r.result.Words.Replicates), nil, r.checksPlot(worst[:min(len(worst), most)]))
	r.levelResiduals(f.Checks)

	t := newTable("z is in standard deviations. A statistic can also misfit by being at odds with the others.",
		"Statistic", "Observed", "Expected", "Expected 95%", "z", "z given the others")
	for _, c := range worst {
		name := cell{Text: c.Statistic, Detail: r.statistic(c.Statistic)}
		if c.Misfit {
			name.Tone = bad
		}
		given := figures("–")
		if c.GivenOthers != 0 {
			given = number(math.Round(10*c.GivenOthers)/10, 4)
		}
		t.row(name, number(c.Observed, 4), number(c.Mean, 4), interval(c.Q025, c.Q975, 4), number(math.Round(10*c.Z)/10, 4), given)
	}
	r.add(block{Folded: "Every statistic", Table: t})
}

// statistic says in words what a statistic is, or nothing for one of another program's.
func (r *run) statistic(name string) string {
	if n, ok := sumstat.ParseName(name, r.result.Populations); ok {
		return n.String()
	}
	return ""
}

func (r *run) checksPlot(checks []result.Check) *figure.Drawing {
	names, reach := make([]string, len(checks)), 3.5
	for i, c := range checks {
		names[i], reach = c.Statistic, max(reach, min(1.1*math.Abs(c.Z), 15))
	}
	x := figure.Axis{Label: "Observed − expected (standard deviations)", Low: -reach, High: reach}
	plot := figure.NewPlot("", x, downwards(names), 480, 56+16*float64(len(checks)))
	for i, c := range checks {
		text := figure.Fit(r.statistic(c.Statistic), 530)
		plot.Text(figure.Font{Small: true, Colour: figure.Grey}, figure.Point{X: plot.Right + 14, Y: plot.At(0, float64(i)).Y}, text)
		plot.Width = max(plot.Width, plot.Right+20+0.9*figure.TextWidth(text))
	}
	plot.Bar(figure.Style{Fill: figure.Faint, Opacity: 0.5}, -1.96, plot.Y.Low, 1.96, plot.Y.High)
	plot.Curve(figure.Style{Stroke: figure.Grey, Width: 0.7}, figure.Point{Y: plot.Y.Low}, figure.Point{Y: plot.Y.High})
	for i, c := range checks {
		colour, marker, at := figure.Blue, 0, plot.At(c.Z, float64(i))
		if c.Misfit {
			colour, marker = figure.Red, 1
		}
		plot.Line(figure.Style{Stroke: colour}, plot.At(0, float64(i)), at)
		plot.Dot(figure.Style{Fill: colour}, at, 3.2, marker)
		if math.Abs(c.Z) > reach {
			plot.Text(figure.Font{Anchor: figure.Middle, Small: true, Halo: true}, plot.At(math.Copysign(0.8*reach, c.Z), float64(i)),
				figure.Number(c.Z, 3))
		}
	}
	return plot.Drawing
}

// downwards is an upright axis of names, with the first at the top.
func downwards(names []string) figure.Axis {
	a := figure.Named("", names)
	a.Low, a.High = a.High, a.Low
	return a
}
