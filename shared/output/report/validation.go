package report

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/figure"
	"github.com/demeflow/demeflow/shared/output/result"
)

// A validation is a validation's result on its way to a page.
type validation struct {
	*page
	result *result.Validation
}

// Validation returns report.html and figures/*.svg for a validation.
func Validation(res *result.Validation) (map[string][]byte, error) {
	a, err := analysis.Parse("the resolved analysis", []byte(res.Analysis))
	if err != nil {
		return nil, fmt.Errorf("report: %w", err)
	}
	var truth *analysis.Analysis
	if res.Truth != "" {
		if truth, err = analysis.Parse("the analysis of the test data", []byte(res.Truth)); err != nil {
			return nil, fmt.Errorf("report: %w", err)
		}
	}
	v := validation{result: res, page: newPage("Validation on simulated data", strings.TrimSpace(res.Description),
		fmt.Sprintf("demeflow %s · method %s · seed %d", res.Version, res.Method, res.Seed))}
	v.verdicts()
	if len(res.Designs) > 1 {
		v.compare()
	}
	for i, d := range res.Designs {
		id, title, suffix := "recovery", "Recovery of the truth", ""
		if len(res.Designs) > 1 {
			id, title, suffix = fmt.Sprintf("design-%d", i+1), d.Label, fmt.Sprintf("-%d", i+1)
		}
		v.section(id, title)
		v.recovery(&d.Assessment, suffix)
	}
	v.methods(a, truth)
	return v.finish()
}

// fromPrior reports whether the truths were drawn from the analysis's own prior, as calibration presumes.
func (v *validation) fromPrior() bool { return v.result.Truth == "" && len(v.result.Fixed) == 0 }

func (v *validation) verdicts() {
	res := v.result
	v.section("verdicts", "Verdicts")
	head := []string{"Parameter", "Prediction error", "95% coverage", "50% coverage", "95% width", "Width / prior's", "Bias"}
	if len(res.Designs) > 1 {
		head = slices.Insert(head, 1, "Design")
	}
	t := newTable("Prediction error is the mean squared error of the posterior mean over the prior's variance, on the prior's own scale: "+
		"0 is perfect, and 1 is no better than the prior. Coverage is the share of intervals that hold the truth. "+
		"Width and bias are means, in the parameter's units.", head...)
	var low []string
	pods := res.Pods // the fewest behind any score
	for _, name := range v.names() {
		for _, d := range res.Designs {
			s, ok := d.Parameters.Get(name)
			if !ok {
				continue
			}
			cells := scoreCells(name, s)
			pods = min(pods, s.Pods)
			if s.Undercovers() {
				if cells[2].Tone = bad; !slices.Contains(low, name) {
					low = append(low, name)
				}
			}
			if len(res.Designs) > 1 {
				cells = slices.Insert(cells, 1, words(d.Label))
			}
			t.row(cells...)
		}
	}
	const fewest = 50
	switch {
	case len(t.Rows) == 0:
	case len(low) > 0 && (len(res.Fixed) > 0 || res.Truth != ""):
		v.notice(mixed, "At these truths some intervals often miss.",
			"Coverage is well below 95% for "+some(low, 8)+". It need be 95% only when the truths come from the prior.")
	case len(low) > 0:
		v.notice(bad, "Some intervals miss the truth too often.", "Coverage is further below 95% than chance explains for "+some(low, 8)+".")
	case pods < fewest:
		v.notice(mixed, "Too few test data sets to judge coverage.",
			fmt.Sprintf("With %d for a parameter, only a gross failure would show. Raise --pods.", pods))
	default:
		v.notice(good, "The 95% intervals hold the truth as often as they should.",
			fmt.Sprintf("With %s test data sets each, no parameter's coverage is further below 95%% than chance explains.", figure.Count(pods)))
	}
	if c := res.Confusion; c != nil && len(res.Designs) == 1 && res.Truth == "" {
		v.text("The right model is chosen for %.0f%% of the test data sets.", 100*c.Accuracy)
	}
	v.warnings(res.Findings)
	if len(t.Rows) > 0 {
		v.add(block{Table: t})
	}
}

func scoreCells(name string, s result.Score) []cell {
	return []cell{
		words(name), number(s.RPE, 2), figures(percent(s.Coverage)), figures(percent(s.Coverage50)),
		number(s.Width, 3), number(s.Narrowing, 2), number(s.Bias, 2),
	}
}

// names lists the parameters that any design scores.
func (v *validation) names() []string {
	var names []string
	for _, d := range v.result.Designs {
		for _, entry := range d.Parameters {
			if !slices.Contains(names, entry.Name) {
				names = append(names, entry.Name)
			}
		}
	}
	return names
}

// designLabels returns short names for the designs, and the keys that they vary.
func designLabels(designs []result.Design) (labels []string, keys string) {
	var varied []string
	for i, d := range designs {
		var values []string
		for _, s := range d.Settings {
			if values = append(values, s.Value); i == 0 {
				varied = append(varied, s.Name)
			}
		}
		if len(values) == 0 {
			values = []string{d.Label}
		}
		labels = append(labels, strings.Join(values, ", "))
	}
	return labels, strings.Join(varied, ", ")
}

func (v *validation) compare() {
	designs := v.result.Designs
	v.section("designs", "Designs")
	labels, varied := designLabels(designs)
	// Designs go down the side, where labels of any length fit.
	panel := func(title, what string, value func(result.Design) (float64, bool), most float64) *figure.Drawing {
		for _, d := range designs {
			x, _ := value(d)
			most = max(most, 1.2*x)
		}
		plot := figure.NewPlot(title, figure.Span(what, false, 0, most), downwards(labels), figure.PanelWidth, 76+24*float64(len(designs)))
		for i, d := range designs {
			if x, ok := value(d); ok {
				plot.Bar(figure.Style{Fill: figure.Blue, Opacity: 0.8}, 0, float64(i)-0.32, x, float64(i)+0.32)
				end := plot.At(x, float64(i))
				plot.Text(figure.Font{Small: true}, figure.Point{X: end.X + 4, Y: end.Y}, figure.Number(x, 2))
			}
		}
		return plot.Drawing
	}
	var errors, widths, powers []*figure.Drawing
	for _, name := range v.names() {
		errors = append(errors, panel(name, "Prediction error", func(d result.Design) (float64, bool) {
			s, ok := d.Parameters.Get(name)
			return s.RPE, ok
		}, 0))
		widths = append(widths, panel(name, "95% interval's width / prior's", func(d result.Design) (float64, bool) {
			s, ok := d.Parameters.Get(name)
			return s.Narrowing, ok
		}, 0))
	}
	t := newTable("Power: the share of each true model's data sets in which that model was chosen.", "Design")
	for _, entry := range designs[0].Power {
		t.Head = append(t.Head, words(entry.Name))
		powers = append(powers, panel(entry.Name, "Power to choose it",
			func(d result.Design) (float64, bool) { return d.Power.Get(entry.Name) }, 1))
	}
	caption := "What each design would learn: the relative prediction error of each parameter (shorter is better)"
	if len(powers) > 0 {
		caption += ", then the power to choose each model when it is true (longer is better)"
	}
	v.figure("designs", caption+". Rows give "+varied+".", nil, append(errors, powers...)...)
	v.figure("widths", "The mean width of the 95% interval under each design, as a share of the prior's. Rows give "+varied+".", nil,
		widths...)
	if len(powers) == 0 {
		return
	}
	for _, d := range designs {
		cells := []cell{words(d.Label)}
		for _, entry := range designs[0].Power {
			power, _ := d.Power.Get(entry.Name)
			cells = append(cells, figures(percent(power)))
		}
		t.row(cells...)
	}
	v.add(block{Table: t})
}

func (v *validation) recovery(a *result.Assessment, suffix string) {
	v.text("%s test data sets were analysed with the method %s. The goodness-of-fit test rejected %s of them at the 5%% level.",
		figure.Count(a.Pods), a.Method, percent(a.Rejected))
	if a.Failed > 0 {
		v.notice(mixed, "Some test data sets gave no posterior.", fmt.Sprintf("%d of %d are left out of the scores.", a.Failed, a.Pods))
	}
	var estimates, ranks []*figure.Drawing
	sweeps := newTable("The scores at each fixed truth.", "Parameter", "Truth", "Prediction error", "95% coverage", "50% coverage",
		"95% width", "Width / prior's", "Bias")
	for _, entry := range a.Parameters {
		s := entry.Value
		if len(s.Trials) > 0 {
			estimates = append(estimates, trialsPanel(entry.Name, s))
		}
		if len(s.Ranks) > 0 {
			ranks = append(ranks, histogram(entry.Name, "Posterior's share below the truth", s.Ranks))
		}
		for _, step := range s.Sweep {
			sweeps.row(slices.Insert(scoreCells(entry.Name, step.Score), 1, number(step.Truth, 4))...)
		}
	}
	v.figure("estimates"+suffix, "Posterior medians and central 95% intervals against the truth, for up to 200 test data sets. "+
		"Intervals that miss the truth are red. The estimates of a fixed truth are set side by side, in order.", nil, estimates...)
	if len(sweeps.Rows) > 0 {
		v.add(block{Folded: "Each fixed truth", Table: sweeps})
	}
	caption := "Rank histograms. They are flat for a calibrated method, U-shaped where intervals are too narrow, humped where they are " +
		"too wide, " +
		"and sloped where estimates are biased. A bar of a flat histogram leaves the grey band one time in a hundred."
	if !v.fromPrior() {
		caption += " These truths were not drawn from the prior, so even a calibrated method need not give flat ones."
	}
	if len(a.PValues) > 0 {
		counts := make([]int, 10)
		for _, p := range a.PValues {
			if p >= 0 {
				counts[min(int(10*p), 9)]++
			}
		}
		ranks = append(ranks, histogram("Goodness of fit", "p-value", counts))
	}
	v.figure("ranks"+suffix, caption, nil, ranks...)
	panels, caption := confusionPanels(a.Confusion)
	v.figure("models"+suffix, caption, nil, panels...)
}

func trialsPanel(name string, s result.Score) *figure.Drawing {
	const most = 200
	var trials []result.Trial
	var values []float64
	for i := range min(len(s.Trials), most) {
		trial := s.Trials[i*len(s.Trials)/min(len(s.Trials), most)]
		trials, values = append(trials, trial), append(values, trial.Truth, trial.Q025, trial.Q975)
	}
	x, y := figure.Span("Truth", s.Log, values...), figure.Span("Estimate", s.Log, values...)
	truth := trials[0].Truth
	line := []figure.Point{{X: x.Low, Y: y.Low}, {X: x.High, Y: y.High}}
	fixed := !slices.ContainsFunc(trials, func(t result.Trial) bool { return t.Truth != truth })
	if fixed {
		slices.SortStableFunc(trials, func(a, b result.Trial) int { return cmp.Compare(a.Median, b.Median) })
		x = figure.Axis{Label: "Test data sets", Low: -1, High: float64(len(trials)), Bare: true}
		line = []figure.Point{{X: x.Low, Y: truth}, {X: x.High, Y: truth}}
	}
	plot := figure.NewPlot(name, x, y, figure.PanelWidth, 260)
	for _, missed := range []bool{false, true} {
		bar, dot := "#a9cfe6", figure.Blue
		if missed {
			bar, dot = figure.Red, figure.Red
		}
		var medians []figure.Point
		for i, t := range trials {
			at := t.Truth
			if fixed {
				at = float64(i)
			}
			if missed == (t.Truth < t.Q025 || t.Truth > t.Q975) {
				plot.Curve(figure.Style{Stroke: bar, Width: 0.8}, figure.Point{X: at, Y: t.Q025}, figure.Point{X: at, Y: t.Q975})
				medians = append(medians, plot.At(at, t.Median))
			}
		}
		for _, at := range medians {
			plot.Dot(figure.Style{Fill: dot}, at, 1.6, 0)
		}
	}
	plot.Curve(figure.Style{Stroke: figure.Ink, Dashed: true}, line...)
	return plot.Drawing
}

// histogram draws counts of numbers from 0 to 1, over the band of a flat histogram.
func histogram(title, label string, counts []int) *figure.Drawing {
	total, bins := 0, float64(len(counts))
	for _, n := range counts {
		total += n
	}
	law := distuv.Binomial{N: float64(total), P: 1 / bins}
	quantile := func(p float64) float64 {
		return float64(sort.Search(total, func(k int) bool { return law.CDF(float64(k)) >= p }))
	}
	low, high := quantile(0.005), quantile(0.995)
	y := figure.Span("Data sets", false, 0, high, float64(slices.Max(counts)))
	y.Whole = true
	plot := figure.NewPanel(title, figure.Axis{Label: label, High: 1}, y)
	plot.Bar(figure.Style{Fill: figure.Faint, Opacity: 0.6}, 0, low, 1, high)
	for i, n := range counts {
		plot.Bar(figure.Style{Fill: figure.Blue, Opacity: 0.65}, (float64(i)+0.05)/bins, 0, (float64(i)+0.95)/bins, float64(n))
	}
	return plot.Drawing
}
