package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/output/answer"
	"github.com/demeflow/demeflow/shared/output/figure"
	"github.com/demeflow/demeflow/shared/output/result"
)

// histories shows what a search weighed: its best few histories, its features and its trees.
func (r *run) histories() {
	s := r.result.Search
	r.section("histories", "Histories")
	r.text("The estimates are averaged over the %s histories that were fitted, each by its probability. "+
		"Many fit about equally well, so trust a feature's probability more than any one history.", figure.Count(s.Fitted))
	if r.result.Fit.Poor() {
		r.notice(mixed, "No history fits.", "The probabilities below only rank them, and can change much with the seed or the filters.")
	}
	r.bestHistories(s)
	r.features(s)
	if len(s.Populations) > 2 {
		const most = 5
		t := newTable("An admixed population is placed with its larger source.", "Tree", "Probability")
		for _, tree := range s.Trees[:min(len(s.Trees), most)] {
			t.row(words(answer.Newick(tree.Newick)), figures(probability(tree.Probability)))
		}
		r.add(block{Heading: "Trees", Table: t})
	}
	r.text("A frequency spectrum cannot tell some histories apart, such as a change of size from structure within a population. "+
		"%s holds the most probable history with priors, for a method that also sees linkage.", result.BestFile)
}

func (r *run) bestHistories(s *result.Search) {
	const listed = 8
	t := newTable("χ² is the distance from the data, allowing for linkage.", "", "Probability", "History", "Parameters", "χ²")
	for i, h := range s.Histories[:min(len(s.Histories), listed)] {
		text := strings.Join(h.Features, "; ")
		if text == "" {
			text = map[bool]string{true: "a constant size", false: "constant sizes, and no gene flow"}[len(s.Populations) == 1]
		}
		if len(s.Populations) > 2 {
			text = answer.Newick(h.Newick) + ": " + text
		}
		t.row(count(i+1), figures(probability(h.Probability)), words(text), count(h.Parameters), decimal(h.ChiSquared))
	}
	if len(s.Populations) == 1 {
		r.historyCurves(s)
	} else {
		r.historyTrees(s)
	}
	r.add(block{Table: t})
}

func (r *run) historyTrees(s *result.Search) {
	drawn := 4
	if len(s.Populations) > 2 { // Each then takes the page's width.
		drawn = 2
	}
	var panels []*figure.Drawing
	var scales []string
	for i, h := range s.Histories[:min(len(s.Histories), drawn)] {
		if h.Graph == nil || !drawable(h.Graph) {
			continue
		}
		drawing, scale := drawDemography(h.Graph, nil, treeStyle{72, 170, r.result.GenerationTime, s.Populations})
		title := &figure.Drawing{Width: drawing.Width, Height: 22}
		title.Text(figure.Font{Bold: true}, figure.Point{X: 8, Y: 12}, fmt.Sprintf("%d. Probability %s", i+1, probability(h.Probability)))
		panels = append(panels, figure.Grid(1, title, drawing))
		for sentence := range strings.SplitAfterSeq(scale+" ", ". ") {
			if !slices.Contains(scales, sentence) {
				scales = append(scales, sentence)
			}
		}
	}
	r.figure("histories", "The most probable histories, each at its best fit and on its own scales; fitted.yaml holds the first. "+
		strings.TrimSpace(strings.Join(scales, "")), nil, panels...)
}

// historyCurves draws a lone population's best histories on one plot, since they may have dozens of epochs.
func (r *run) historyCurves(s *result.Search) {
	const drawn, steps = 4, 400
	if len(s.Sizes) == 0 {
		return
	}
	x, factor := r.timeAxis(s.Sizes)
	var curves [][]figure.Point
	var sizes []float64
	var keys []figure.Key
	for i, h := range s.Histories[:min(len(s.Histories), drawn)] {
		if h.Graph == nil {
			continue
		}
		curve := make([]figure.Point, steps+1)
		for k := range curve {
			time := along(x, float64(k)/steps)
			curve[k] = figure.Point{X: time, Y: h.Graph.SizeAlong(len(h.Graph.Demes)-1, time/factor)}
			sizes = append(sizes, curve[k].Y)
		}
		curves, keys = append(curves, curve), append(keys, figure.Key{Text: fmt.Sprintf("%d (%s)", i+1, probability(h.Probability))})
	}
	if len(curves) == 0 {
		return
	}
	plot := figure.NewPlot("", x, figure.Span("Effective size", true, sizes...), 680, 290)
	for i, curve := range slices.Backward(curves) {
		plot.Curve(figure.Style{Stroke: figure.Palette(i), Width: 1.8}, curve...)
	}
	r.figure("histories", "The most probable histories at their best fits, with their probabilities; fitted.yaml holds the first.",
		keys, plot.Drawing)
}

// timeAxis returns the axis that the bands of sizes span, and the factor that turns generations into its units.
func (r *run) timeAxis(bands []result.SizeBand) (figure.Axis, float64) {
	units, factor := result.Generations, 1.0
	if years := r.result.GenerationTime; years > 0 {
		units, factor = result.Years, years
	}
	times := bands[0].Generations
	x := figure.Axis{Label: "Time before present (" + units + ")", Log: true, Low: factor * times[0], High: factor * times[len(times)-1]}
	return x, factor
}

func (r *run) features(s *result.Search) {
	const most = 24
	features := slices.Clone(s.Features)
	slices.SortStableFunc(features, func(a, b result.Entry[float64]) int { return cmp.Compare(b.Value, a.Value) })
	caption := "The probability of each feature, with a mark at what it was before the data. " +
		"A bar that ends near its mark means that the data say nothing of the feature."
	if len(features) > most {
		caption += fmt.Sprintf(" These are the most probable %d of %d; result.json has all.", most, len(features))
		features = features[:most]
	}
	if len(features) == 0 {
		return
	}
	var names []string
	for _, f := range features {
		names = append(names, answer.Feature(f.Name, s.Populations))
	}
	plot := figure.NewPlot("", figure.Axis{Label: "Probability", High: 1}, downwards(names), 700, 56+20*float64(len(names)))
	plot.Width += 36
	for i, f := range features {
		y, paint := float64(i), figure.Style{Fill: figure.Blue, Opacity: 0.35}
		if f.Value >= answer.Decisive {
			paint.Opacity = 0.85
		}
		plot.Bar(paint, 0, y-0.3, f.Value, y+0.3)
		if before, ok := s.FeaturePriors.Get(f.Name); ok {
			plot.Curve(figure.Style{Stroke: figure.Ink, Width: 1.5}, figure.Point{X: before, Y: y - 0.42}, figure.Point{X: before, Y: y + 0.42})
		}
		plot.Text(figure.Font{Small: true}, figure.Point{X: plot.Right + 8, Y: plot.At(0, y).Y}, probability(f.Value))
	}
	r.add(block{Heading: "Features"})
	r.figure("features", caption, nil, plot.Drawing)
}

// sizes draws each population's size through time, on axes that all share.
func (r *run) sizes() {
	bands := r.result.Search.Sizes
	var sizes []float64
	for _, band := range bands {
		for _, size := range band.Sizes {
			sizes = append(sizes, size.Q025, size.Q975)
		}
	}
	if len(sizes) == 0 {
		return
	}
	x, factor := r.timeAxis(bands)
	y := figure.Span("Effective size", true, sizes...)
	width, height := float64(figure.PanelWidth), 240.0
	if len(bands) < 3 {
		width, height = 680/float64(len(bands))+100*float64(len(bands)-1), 290
	}
	var panels []*figure.Drawing
	for i, band := range bands {
		plot := figure.NewPlot(band.Population, x, y, width, height)
		var low, middle, high []figure.Point
		for k, size := range band.Sizes {
			at := factor * band.Generations[k]
			low, high = append(low, figure.Point{X: at, Y: size.Q025}), append(high, figure.Point{X: at, Y: size.Q975})
			middle = append(middle, figure.Point{X: at, Y: size.Median})
		}
		slices.Reverse(high)
		plot.Polygon(figure.Style{Fill: figure.Palette(i), Opacity: 0.22}, plot.Places(append(low, high...))...)
		plot.Curve(figure.Style{Stroke: figure.Palette(i), Width: 2}, middle...)
		r.markSplits(plot, band.Population)
		panels = append(panels, plot.Drawing)
	}
	caption := "The effective size along each population's line, averaged over the histories: the median, and the central 95% as a band."
	if len(bands) > 1 {
		caption += " Dashed lines mark its splits, before which the size is an ancestor's."
	}
	r.section("sizes", "Sizes")
	r.figure("sizes", caption+" The numbers are in "+result.SizesFile+".", nil, panels...)
}

func (r *run) markSplits(plot *figure.Plot, population string) {
	s := r.result.Search
	if len(s.Histories) == 0 || s.Histories[0].Graph == nil {
		return
	}
	for _, split := range answer.Splits(s.Histories[0].Graph, s.Populations) {
		if name, ok := answer.SplitName(&r.result.Estimate, split); ok && slices.Contains(slices.Concat(split.First, split.Second), population) {
			at := answer.InYears(&r.result.Estimate, name).Median
			plot.Curve(reference, figure.Point{X: at, Y: plot.Y.Low}, figure.Point{X: at, Y: plot.Y.High})
		}
	}
}

// neighbours shows what the data ask for that the user's model lacks.
func (r *run) neighbours() {
	n := r.result.Neighbours
	if n == nil {
		return
	}
	r.section("neighbours", "Other histories")
	r.text("The model was weighed against %s neighbours, which add changes of size, gene flow or an unsampled source to it. "+
		"Among them all, the model as it stands has a probability of %s. Each robust interval is averaged over them. "+
		"Where a neighbour lets a size change, the parameter stands for the mean size over its epoch.",
		figure.Count(n.Fitted), probability(n.Probability))
	t := newTable("Each file, in this folder, is the analysis with the feature added.", "The data ask for", "Probability", "Analysis file")
	for _, f := range n.Features {
		t.row(words(f.Feature), figures(probability(f.Probability)), words(f.File))
	}
	if len(t.Rows) > 0 {
		r.add(block{Table: t})
	}
}
