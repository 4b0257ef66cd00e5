package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/demeflow/demeflow/shared/output/comparison"
	"github.com/demeflow/demeflow/shared/output/figure"
	"github.com/demeflow/demeflow/shared/output/result"
)

// Comparison returns report.html and its figure for several results side by side.
func Comparison(c *comparison.Comparison) (map[string][]byte, error) {
	p := newPage("Results side by side", "", fmt.Sprintf("demeflow %s · %d runs", c.Version, len(c.Runs)))
	p.section("conclusions", "Conclusions")
	for _, caveat := range c.Caveats {
		p.notice(mixed, "Warning.", caveat)
	}
	if len(c.Differs) == 0 && len(c.Quantities) > 0 {
		p.notice(good, "The runs agree.", "For every part of the history, some value lies in the 95% intervals of all that estimate it.")
	}
	if len(c.Holds) > 0 {
		p.add(block{Heading: "Holds in all", Answer: c.Holds})
		p.text("A range spans the 95%% intervals of all the runs, the robust ones included.")
	}
	if len(c.Differs) > 0 {
		p.add(block{Heading: "Differs", Answer: c.Differs})
	}
	if len(c.Quantities) > 0 {
		p.sideBySide(c)
	}
	p.section("runs", "Runs")
	runs := newTable("", "Run", "Method", "Model", "Fit p-value", "Findings")
	for _, r := range c.Runs {
		fit := figures("–")
		if r.PValue != nil {
			fit = number(*r.PValue, 2)
			if *r.PValue <= result.PoorFit {
				fit.Tone = bad
			}
		}
		runs.row(words(r.Label), words(r.Method), words(cmp.Or(r.Model, "–")), fit, words(strings.Join(r.Findings, ", ")))
	}
	p.add(block{Table: runs})
	if len(c.Settings) > 0 {
		settings := newTable("The keys in which the analyses differ.", append([]string{"Key"}, runLabels(c)...)...)
		for _, entry := range c.Settings {
			cells := []cell{words(entry.Name)}
			for _, value := range entry.Value {
				cells = append(cells, words(cmp.Or(value, "–")))
			}
			settings.row(cells...)
		}
		if len(c.Settings) > 8 {
			p.add(block{Folded: "What was changed", Table: settings})
		} else {
			p.add(block{Heading: "What was changed", Table: settings})
		}
	}
	return p.finish()
}

func runLabels(c *comparison.Comparison) (labels []string) {
	for _, r := range c.Runs {
		labels = append(labels, r.Label)
	}
	return labels
}

func (p *page) sideBySide(c *comparison.Comparison) {
	const mostPanels = 24
	p.section("estimates", "Estimates")
	t := newTable("Medians and central 95% intervals. Runs agree if some value lies in all their intervals. comparison.tsv has the numbers.",
		append([]string{"Quantity", "Runs"}, runLabels(c)...)...)
	others := &table{Head: t.Head}
	var panels []*figure.Drawing
	for _, q := range c.Quantities {
		cells := []cell{words(q.Title()), {Text: "differ", Tone: bad}}
		if q.Agree {
			cells[1] = cell{Text: "agree", Tone: good}
		}
		var names []string
		var estimates []result.Parameter
		for _, r := range c.Runs {
			e, ok := q.In(r.Label)
			if !ok {
				cells = append(cells, figures("–"))
				continue
			}
			c := cell{Text: figure.Number(e.Median, 3), Detail: interval(e.Q025, e.Q975, 3).Text, Number: true}
			if e.Robust95 != nil {
				c.Detail += "\nrobust " + interval(e.Robust95[0], e.Robust95[1], 3).Text
			}
			cells = append(cells, c)
			names, estimates = append(names, r.Label), append(estimates, e.Parameter)
		}
		if !c.Central(&q) {
			others.row(cells...)
			continue
		}
		t.row(cells...)
		if len(panels) < mostPanels {
			panels = append(panels, intervalPanel(q.Meaning, q.Unit, names, estimates))
		}
	}
	p.figure("comparison", "Each run's median and central 95% interval. A thin line is its robust interval, which also allows for other "+
		"histories.", nil, panels...)
	p.add(block{Table: t})
	if len(others.Rows) > 0 {
		p.add(block{Folded: "The other quantities", Table: others})
	}
}
