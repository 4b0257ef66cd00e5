package report

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/output/answer"
	"github.com/demeflow/demeflow/shared/output/figure"
	"github.com/demeflow/demeflow/shared/output/result"
)

var (
	priorPatch     = figure.Style{Fill: figure.Faint, Opacity: 0.7, Stroke: figure.Grey, Width: 0.8}
	posteriorPatch = figure.Style{Fill: figure.Blue, Opacity: 0.12, Stroke: figure.Blue, Width: 1.5}
	intervalPatch  = figure.Style{Fill: figure.Blue, Opacity: 0.35}
)

func (r *run) posteriors() {
	e := &r.result.Estimate
	if len(e.Parameters) == 0 {
		return
	}
	r.section("posteriors", "Posteriors")
	r.margins(e, "posteriors")
	caption := "The mode and the highest-density interval (HDI) are found on the prior's own scale."
	if e.Likelihood != nil && r.result.Search == nil {
		caption = "The mode is the best fit. The highest-density interval (HDI) is found on the prior's own scale."
	}
	t := newTable(caption, "Parameter", "Median", "Mean", "Mode", "95% HDI", "Prior")
	m := r.model(e.Model)
	for _, entry := range e.Parameters {
		p, digits := entry.Value, answer.Digits(entry.Value)
		law := "central 95% from " + interval(p.Prior95[0], p.Prior95[1], 3).Text
		if m != nil {
			if i := m.Prior.Index(entry.Name); i >= 0 {
				law = typeset(m.Prior.Free[i].String())
			} else if result.IsTwin(entry) {
				law = "from the time in generations"
			} else if i := slices.Index(m.Prior.Derived, entry.Name); i >= 0 {
				law = "derived as " + m.Prior.Formula(i)
			}
		}
		t.row(words(entry.Name), number(p.Median, digits), number(p.Mean, digits), number(p.Mode, digits),
			interval(p.HDI95[0], p.HDI95[1], digits), words(law))
	}
	if r.result.Search != nil {
		r.add(block{Folded: "Every parameter", Table: t})
	} else {
		r.add(block{Table: t})
	}
	if e.MarginsOnly {
		r.text("This method estimates each parameter by itself, so there are no pairwise plots.")
	} else if e.Posterior != nil && r.result.Search == nil { // A search's draws mix histories.
		r.pairs(e)
	}
}

func (r *run) margins(e *result.Estimate, name string) {
	if e.Posterior == nil {
		return
	}
	var panels []*figure.Drawing
	caption := "Priors and posteriors, as densities on each prior's own scale. The line marks the median."
	anyZoomed := false
	for _, entry := range r.shown(e) {
		parameter, p := entry.Name, entry.Value
		column := slices.Index(e.Posterior.Names, parameter)
		if column < 0 || p.Median == 0 && p.Q025 == 0 { // Most draws lack it, and a point has no density.
			continue
		}
		var exact *prior.Parameter
		if m := r.model(e.Model); m != nil && m.Prior.Index(parameter) >= 0 && len(m.Prior.Constraints()) == 0 {
			exact = &m.Prior.Free[m.Prior.Index(parameter)]
		}
		panel, zoomed := marginPanel(e, column, p, exact)
		panels, anyZoomed = append(panels, panel), anyZoomed || zoomed
	}
	if anyZoomed {
		caption += " A narrow distribution is enlarged; the strip above it then shows the prior's whole range, with the part in view marked."
	}
	r.figure(name, caption, []figure.Key{
		{Text: "prior", Patch: priorPatch}, {Text: "posterior", Patch: posteriorPatch}, {Text: "central 95%", Patch: intervalPatch},
	}, panels...)
}

// bulk returns an axis around nearly all of a sample's column.
func bulk(s *numeric.Sample, column int) figure.Axis {
	m := s.Margin(column)
	return figure.Span(s.Names[column], s.Log[column], m.Quantile(0.001), m.Quantile(0.999))
}

// marginPanel draws the prior from its formula, if that is known, and otherwise from its draws.
func marginPanel(e *result.Estimate, column int, p result.Parameter, exact *prior.Parameter) (_ *figure.Drawing, zoomed bool) {
	near := bulk(e.Posterior, column)
	whole := figure.Span(near.Label, near.Log, p.Prior95[0], p.Prior95[1], p.Q025, p.Q975)
	if p.Bounds != nil && p.Bounds[0] < p.Bounds[1] {
		whole = figure.Axis{Label: near.Label, Low: p.Bounds[0], High: p.Bounds[1], Log: near.Log && p.Bounds[0] > 0}
	}
	x := whole
	if from, to := whole.Share(near.Low), whole.Share(near.High); to-from < 0.25 || from < -0.2 || to > 1.2 {
		margin := 0.2 * (near.ToScale(near.High) - near.ToScale(near.Low))
		x.Low, x.High = near.FromScale(near.ToScale(near.Low)-margin), near.FromScale(near.ToScale(near.High)+margin)
		zoomed = to-from < 0.25
		if p.Bounds != nil && from < 1 && to > 0 {
			x.Low, x.High = max(x.Low, min(whole.Low, p.Q025)), min(x.High, max(whole.High, p.Q975))
		}
	}

	after := density(e.Posterior, column, x, p.Bounds)
	var before []figure.Point
	switch {
	case exact != nil:
		before = slope(exact.CDF, x)
	case e.Prior != nil && column < len(e.Prior.Names):
		before = density(e.Prior, column, x, p.Bounds)
	}
	var top float64
	for _, point := range slices.Concat(before, after) {
		top = max(top, point.Y)
	}
	plot := figure.NewPanel("", x, figure.Axis{Label: "Density", High: 1.22 * top, Bare: true})
	plot.Area(priorPatch, before)
	plot.Area(posteriorPatch, after)
	inside := slices.Concat([]figure.Point{pointAt(after, p.Q025)},
		slices.DeleteFunc(slices.Clone(after), func(at figure.Point) bool { return at.X <= p.Q025 || at.X >= p.Q975 }),
		[]figure.Point{pointAt(after, p.Q975)})
	plot.Area(intervalPatch, inside)
	plot.Curve(figure.Style{Stroke: figure.Blue, Width: 1.5}, figure.Point{X: p.Median}, pointAt(after, p.Median))
	if zoomed {
		drawStrip(plot, whole)
	}
	return plot.Drawing, zoomed
}

// drawStrip shows where a plot's level axis lies within a wider one.
func drawStrip(plot *figure.Plot, whole figure.Axis) {
	low, high := figure.Number(whole.Low, 3), figure.Number(whole.High, 3)
	strip := &figure.Plot{
		Drawing: plot.Drawing, X: whole, Y: figure.Axis{High: 1}, Top: plot.Top + 2, Bottom: plot.Top + 8,
		Left: plot.Left + figure.TextWidth(low) + 10, Right: plot.Right - figure.TextWidth(high) - 2,
	}
	strip.Bar(figure.Style{Fill: figure.Faint}, whole.Low, 0, whole.High, 1)
	strip.Bar(figure.Style{Fill: figure.Blue, Stroke: figure.Blue}, plot.X.Low, 0, plot.X.High, 1)
	plot.Text(figure.Font{Anchor: figure.End, Small: true, Colour: figure.Grey}, figure.Point{X: strip.Left - 4, Y: plot.Top + 5}, low)
	plot.Text(figure.Font{Small: true, Colour: figure.Grey}, figure.Point{X: strip.Right + 4, Y: plot.Top + 5}, high)
}

const curvePoints = 160

// pointAt interpolates a curve.
func pointAt(curve []figure.Point, x float64) figure.Point {
	for i := 1; i < len(curve); i++ {
		if a, b := curve[i-1], curve[i]; x <= b.X && a.X < b.X {
			return figure.Point{X: x, Y: a.Y + (b.Y-a.Y)*max(x-a.X, 0)/(b.X-a.X)}
		}
	}
	return figure.Point{X: x}
}

// along returns the value at a share of an axis.
func along(x figure.Axis, share float64) float64 {
	return x.FromScale(x.ToScale(x.Low) + share*(x.ToScale(x.High)-x.ToScale(x.Low)))
}

// slope turns a distribution function into a density over the shares of an axis.
func slope(cdf func(float64) float64, x figure.Axis) []figure.Point {
	curve := make([]figure.Point, curvePoints+1)
	for i := range curve {
		share := float64(i) / curvePoints
		from, to := max(share-0.5/curvePoints, 0), min(share+0.5/curvePoints, 1)
		curve[i] = figure.Point{X: along(x, share), Y: (cdf(along(x, to)) - cdf(along(x, from))) / (to - from)}
	}
	return curve
}

// density estimates a column's density over the shares of an axis. Bounds count if the draws keep to them.
func density(s *numeric.Sample, column int, x figure.Axis, bounds *[2]float64) (curve []figure.Point) {
	const rounding = 1e-9
	shares := make([]float64, len(s.Draws))
	for i, draw := range s.Draws {
		shares[i] = x.Share(draw[column])
	}
	m, low, high := numeric.NewMargin(shares, s.Weights, false), math.Inf(-1), math.Inf(1)
	if bounds != nil && m.Quantile(0) >= x.Share(bounds[0])-rounding && m.Quantile(1) <= x.Share(bounds[1])+rounding {
		low, high = x.Share(bounds[0]), x.Share(bounds[1])
	}
	for i, height := range m.Density(curvePoints, low, high) {
		curve = append(curve, figure.Point{X: along(x, float64(i)/curvePoints), Y: height})
	}
	return curve
}

func (r *run) pairs(e *result.Estimate) {
	const mostColumns, dots = 12, 800
	s := e.Posterior
	var axes []figure.Axis
	var columns []int
	for column, name := range s.Names {
		if p, ok := e.Parameters.Get(name); ok && !p.Derived {
			columns, axes = append(columns, column), append(axes, bulk(s, column))
		}
	}
	if len(columns) < 2 {
		return
	}
	caption := "Pairs of parameters: draws from the joint posterior, with their correlation r on the scales shown. " +
		"A narrow diagonal cloud means that the data fix a combination of the two better than either."
	if len(columns) > mostColumns {
		caption += fmt.Sprintf(" Only the first %d parameters are shown; posterior.tsv has all.", mostColumns)
		columns = columns[:mostColumns]
	}
	const left, gap = 80, 18
	cells := float64(len(columns) - 1)
	side := min(max(840/cells-gap, 96), 170)
	d := &figure.Drawing{Width: left + cells*(side+gap) + 8, Height: cells*(side+gap) + 40}
	shown := numeric.Resample(s.Weights, dots)
	for row := 1; row < len(columns); row++ {
		for col := range row {
			plot := &figure.Plot{Drawing: d, X: axes[col], Y: axes[row], Left: left + float64(col)*(side+gap), Top: gap + float64(row-1)*(side+gap)}
			plot.Right, plot.Bottom = plot.Left+side, plot.Top+side
			plot.Gap = gap
			plot.DrawX(row == len(columns)-1)
			plot.DrawY(col == 0)
			drawPair(plot, s, columns[col], columns[row], shown)
		}
	}
	r.figure("pairs", caption, nil, d)
}

func drawPair(plot *figure.Plot, s *numeric.Sample, across, up int, shown []int) {
	var dots []figure.Point
	for _, i := range shown {
		x, y := s.Draws[i][across], s.Draws[i][up]
		if x >= plot.X.Low && x <= plot.X.High && y >= plot.Y.Low && y <= plot.Y.High {
			dots = append(dots, plot.At(x, y))
		}
	}
	plot.Scatter(figure.Blue, dots)
	n := len(s.Draws)
	xs, ys, weights := make([]float64, n), make([]float64, n), make([]float64, n)
	for i, draw := range s.Draws {
		// gonum divides by the sum of the weights less one.
		xs[i], ys[i], weights[i] = plot.X.Share(draw[across]), plot.Y.Share(draw[up]), s.Weights[i]*float64(n)
	}
	plot.Text(figure.Font{Anchor: figure.End, Small: true, Colour: figure.Grey}, figure.Point{X: plot.Right, Y: plot.Top - 3},
		"r = "+figure.Number(math.Round(100*stat.Correlation(xs, ys, weights))/100, 2))
}
