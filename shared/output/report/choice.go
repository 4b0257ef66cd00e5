package report

import (
	"fmt"
	"math"

	"github.com/demeflow/demeflow/shared/output/answer"
	"github.com/demeflow/demeflow/shared/output/figure"
	"github.com/demeflow/demeflow/shared/output/result"
)

func probability(p float64) string { return answer.Probability(p) }

func (r *run) choiceVerdict() {
	c := r.result.Choice
	best, _ := r.result.Models.Get(r.result.Model)
	text := fmt.Sprintf("Its posterior probability is %s, among the %d models compared.", probability(best.Probability), len(r.result.Models))
	if c.Confusion != nil {
		text += fmt.Sprintf(" The right model is chosen for %.0f%% of held-out simulations.", 100*c.Confusion.Accuracy)
	}
	if r.result.AllRejected() {
		r.notice(bad, "No model fits the data.", "The probabilities below only rank models that are all rejected, so none is a winner.")
	} else if r.result.Mimicked() {
		r.notice(mixed, r.result.Model+" is the most probable model, but changes of size explain the data as well.", text)
	} else if best.Probability >= answer.Decisive {
		r.notice(good, "The data favour "+r.result.Model+".", text)
	} else {
		r.notice(mixed, "The data do not settle the choice; "+r.result.Model+" is the most probable model.", text)
	}
}

func (r *run) choice() {
	c, models := r.result.Choice, r.result.Models
	r.section("models", "Model choice")
	r.text("%s", c.Method)
	t := newTable("A Bayes factor is for the model or group against all the others together. Probabilities are relative to the models "+
		"compared; "+
		"the fit says whether a model could have produced the data at all.", "Model", "Prior", "Posterior", "Bayes factor", "Fit p-value")
	support := func(name string, s result.Support, fit *result.Fit) {
		p := figures("–")
		if fit != nil {
			p = number(fit.PValue, 2)
		}
		t.row(words(name), figures(probability(s.PriorProbability)), figures(probability(s.Probability)), number(s.BayesFactor, 3), p)
	}
	names := make([]string, len(models))
	for i, m := range models {
		names[i] = m.Name
		support(m.Name, m.Value.Support, m.Value.Fit)
	}
	for _, g := range c.Groups {
		support("Group: "+g.Name, g.Value, nil)
	}
	r.add(block{Table: t})
	if r.result.Likelihood != nil {
		r.ranking()
	}

	bars := figure.NewPlot("Support", figure.Axis{Label: "Posterior probability", High: 1}, downwards(names),
		figure.PanelWidth, max(figure.PanelHeight, 70+16*float64(len(names))))
	for i, m := range models {
		y := float64(i)
		bars.Bar(figure.Style{Fill: figure.Blue, Opacity: 0.8}, 0, y-0.3, m.Value.Probability, y+0.3)
		bars.Curve(figure.Style{Stroke: figure.Ink, Width: 1.5}, figure.Point{X: m.Value.PriorProbability, Y: y - 0.4},
			figure.Point{X: m.Value.PriorProbability, Y: y + 0.4})
	}
	panels, caption := confusionPanels(c.Confusion)
	r.figure("models", "Support: each model's posterior probability, with a mark at its prior probability. "+caption, nil,
		append([]*figure.Drawing{bars.Drawing}, panels...)...)

	if len(c.BayesFactors) == len(names) {
		factors := newTable("The Bayes factor for the row's model against the column's.", append([]string{""}, names...)...)
		for i, row := range c.BayesFactors {
			cells := []cell{words(names[i])}
			for _, factor := range row {
				cells = append(cells, number(factor, 3))
			}
			factors.row(cells...)
		}
		r.add(block{Folded: "Bayes factors between pairs of models", Table: factors})
	}
}

// confusionPanels shows how data sets of known origin were classified, and returns the caption.
func confusionPanels(c *result.Confusion) ([]*figure.Drawing, string) {
	if c == nil {
		return nil, ""
	}
	// Columns are numbered, since names would not fit under them.
	numbers, rows := make([]string, len(c.Chosen)), append([]string(nil), c.True...)
	for j, chosen := range c.Chosen {
		numbers[j] = fmt.Sprint(j + 1)
		for i, name := range c.True {
			if name == chosen {
				rows[i] = figure.Fit(name, 110) + " (" + numbers[j] + ")"
			}
		}
	}
	y := downwards(rows)
	y.Label = "True model"
	plot := figure.NewPlot("Confusion", figure.Named("Chosen model", numbers), y,
		max(figure.PanelWidth, 180+28*float64(len(numbers))), max(figure.PanelHeight, 70+20*float64(len(rows))))
	sets := 0
	for i, counts := range c.Counts {
		total := 0
		for _, n := range counts {
			total += n
		}
		sets += total
		for j, n := range counts {
			x, y, part := float64(j), float64(i), float64(n)/float64(max(total, 1))
			font := figure.Font{Anchor: figure.Middle, Small: true}
			if part > 0.7 {
				font.Colour = "#fff"
			}
			plot.Bar(figure.Style{Fill: figure.Blue, Opacity: max(part, 0.03)}, x-0.48, y-0.48, x+0.48, y+0.48)
			plot.Text(font, plot.At(x, y), fmt.Sprintf("%.0f", 100*part))
		}
	}
	caption := fmt.Sprintf("Confusion: the percentage of each true model's data sets that went to each model, from %s simulated data sets.",
		figure.Count(sets))
	if len(c.Calibration) == 0 {
		return []*figure.Drawing{plot.Drawing}, caption
	}
	calibration := figure.NewPanel("Calibration", figure.Axis{Label: "Stated probability", High: 1},
		figure.Axis{Label: "Share right", High: 1})
	calibration.Curve(reference, figure.Point{}, figure.Point{X: 1, Y: 1})
	for _, s := range c.Calibration {
		if s.DataSets > 0 {
			low, high := wilson(s.Right, s.DataSets)
			calibration.Curve(figure.Style{Stroke: figure.Blue}, figure.Point{X: s.Probability, Y: low}, figure.Point{X: s.Probability, Y: high})
			calibration.Dot(figure.Style{Fill: figure.Blue}, calibration.At(s.Probability, s.Right), 3, 0)
		}
	}
	return []*figure.Drawing{plot.Drawing, calibration.Drawing},
		caption + " Calibration: how often the chosen model was the true one, with 95% intervals, against the probability stated for it."
}

// wilson is the 95% score interval of a share seen in n trials.
func wilson(share float64, n int) (low, high float64) {
	k := 1.96 * 1.96 / float64(n)
	centre, reach := (share+k/2)/(1+k), math.Sqrt(k*share*(1-share)+k*k/4)/(1+k)
	return centre - reach, centre + reach
}
