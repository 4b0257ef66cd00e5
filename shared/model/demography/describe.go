package demography

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/demeflow/demeflow/shared/format/document"
)

// Describe restates the graph in sentences, forward in time and with the user's expressions.
func (t *Template) Describe() []string {
	units := t.timeUnits
	if units != "generations" {
		units += fmt.Sprintf(" (%s to a generation)", t.generationTime.Text)
	}
	sentences := []string{fmt.Sprintf("Times are in %s before the present, and sizes are individuals.", units)}
	for i := range t.demes {
		sentences = append(sentences, t.describeDeme(&t.demes[i]))
	}
	for _, m := range t.migrations {
		source, dest := t.demes[m.source].name, t.demes[m.dest].name
		span := "while both exist"
		if m.startTime != nil && !is(m.startTime, math.Inf(1)) {
			span = "from " + t.ago(m.startTime)
		}
		if m.endTime != nil {
			span += " until " + t.ago(m.endTime)
		}
		sentences = append(sentences, fmt.Sprintf("Migrants move from %s to %s, forward in time, %s: a share %s of %[2]s has its parents in %[1]s each generation.",
			source, dest, span, m.rate.Text))
	}
	for _, p := range t.pulses {
		sentences = append(sentences, fmt.Sprintf("A pulse of migrants enters %s %s: it replaces %s.",
			t.demes[p.dest].name, t.ago(p.time), t.shares(p.sources, p.proportions)))
	}
	return sentences
}

func is(x number, value float64) bool { return x.Constant() && x.Eval(nil) == value }

func (t *Template) ago(time number) string {
	if is(time, 0) {
		return "the present"
	}
	return fmt.Sprintf("%s %s ago", time.Text, document.Shorten(t.timeUnits))
}

func (t *Template) shares(demes []int, proportions []number) string {
	parts := make([]string, len(demes))
	for i, index := range demes {
		parts[i] = fmt.Sprintf("a share %s from %s", proportions[i].Text, t.demes[index].name)
	}
	return strings.Join(parts, " and ")
}

func (t *Template) describeDeme(d *deme) string {
	var origin string
	switch len(d.ancestors) {
	case 0:
		origin = "has no ancestor"
	case 1:
		origin = fmt.Sprintf("descends from %s %s", t.demes[d.ancestors[0]].name, t.ago(d.startTime))
	default:
		origin = fmt.Sprintf("is formed %s by admixture, with %s", t.ago(d.startTime), t.shares(d.ancestors, d.proportions))
	}
	history := make([]string, len(d.epochs))
	for i, e := range d.epochs {
		history[i] = "is " + e.startSize.Text
		if e.startSize.Text != e.endSize.Text {
			history[i] = fmt.Sprintf("changes %sly from %s to %s", cmp.Or(e.sizeFunction, Exponential), e.startSize.Text, e.endSize.Text)
		}
		if !is(e.selfingRate, 0) {
			history[i] += ", with selfing rate " + e.selfingRate.Text + ","
		}
		if !is(e.cloningRate, 0) {
			history[i] += ", with cloning rate " + e.cloningRate.Text + ","
		}
		history[i] += " until " + t.ago(e.endTime)
	}
	ending := ""
	if !is(d.endTime(), 0) {
		ending = ", when it ends"
	}
	return fmt.Sprintf("%s %s. Its size %s%s.", d.name, origin, strings.Join(history, ", then "), ending)
}
