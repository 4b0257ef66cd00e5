package result

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
)

// A page is text for a terminal, in which runs of tab-separated lines are aligned.
type page struct {
	text strings.Builder
	tabs *tabwriter.Writer
}

func newPage() *page {
	p := &page{}
	p.tabs = tabwriter.NewWriter(&p.text, 0, 0, 2, ' ', 0)
	return p
}

func (p *page) line(format string, args ...any) { fmt.Fprintf(p.tabs, format+"\n", args...) }

func (p *page) notes(label string, notes []string) {
	for _, note := range notes {
		p.line("%s: %s", label, note)
	}
}

func (p *page) String() string {
	_ = p.tabs.Flush() // A Builder never fails.
	return p.text.String()
}

// Text returns the table of results that ends a run.
func (r *Result) Text() string {
	p := newPage()
	if r.Choice != nil {
		r.writeChoice(p)
	}
	if r.Search != nil {
		r.Search.write(p)
	}
	shown := r.Leading()
	fixed := writeParameters(p, shown, r.HasRobust())
	if more := len(r.Parameters) - len(shown); more > 0 {
		p.line("%s has %d more: rates of 0, repeats of these, and what few histories have.", ResultFile, more)
	}
	p.line("\nMethod: %s", strings.TrimSpace(r.Method+". "+r.MethodReason))
	if r.Table != nil {
		if r.Table.Reused > 0 {
			p.line("%d of the table's %d rows were reused from an earlier run.", r.Table.Reused, r.Table.Rows)
		}
		p.notes("Note", r.Table.Notes)
	}
	if l := r.Likelihood; l != nil {
		p.line("The best fit has a log-likelihood of %.1f on %.0f SNPs.", l.Log, l.SNPs)
		if l.Starts > 0 {
			p.line("%d of %d starts reached it.", l.StartsAtMaximum, l.Starts)
		}
	}
	if r.Fit != nil {
		p.line("Goodness of fit: p = %s.", Number(r.Fit.PValue, 2))
	}
	if len(fixed) > 0 {
		var rates []string
		for _, rate := range fixed {
			rates = append(rates, rate.Name+" = "+rate.Value)
		}
		p.line("The estimates assume %s.", strings.Join(rates, " and "))
	}
	p.notes("Note", r.Caveats)
	if len(r.Answer) > 0 {
		p.line("\nAnswer")
		for _, sentence := range r.Answer {
			p.line("  %s", sentence)
		}
	}
	if len(r.Warnings) > 0 {
		p.line("")
	}
	p.notes("Warning", r.Warnings)
	return p.String()
}

func (r *Result) writeChoice(p *page) {
	if r.AllRejected() {
		p.line("No model fits the data, so there is no winner. The probabilities only rank models that are all rejected.\n")
	}
	more := ""
	if r.Likelihood != nil {
		more = "\tlog-likelihood\tCLIC"
	}
	p.line("model\tprobability\tBayes factor\tfit p-value%s", more)
	for _, m := range r.Models {
		fit := "-"
		if m.Value.Fit != nil {
			fit = Number(m.Value.Fit.PValue, 2)
		}
		if l := m.Value.Likelihood; l != nil {
			fit += fmt.Sprintf("\t%.1f\t%.1f", l.Log, l.Criterion)
		}
		p.line("%s\t%.3f\t%s\t%s", m.Name, m.Value.Probability, Number(m.Value.BayesFactor, 3), fit)
	}
	for _, g := range r.Choice.Groups {
		p.line("group %s\t%.3f\t%s\t-", g.Name, g.Value.Probability, Number(g.Value.BayesFactor, 3))
	}
	if c := r.Choice.Confusion; c != nil {
		p.line("\nThe right model is chosen for %.0f%% of held-out simulations.", 100*c.Accuracy)
	}
	if r.AllRejected() {
		p.line("\nThe nearest approach of %s, which is rejected:", r.Model)
	} else {
		p.line("\nUnder %s:", r.Model)
	}
}

func (s *Search) write(p *page) {
	const most = 12
	features := slices.Clone(s.Features)
	slices.SortStableFunc(features, func(a, b Entry[float64]) int { return cmp.Compare(b.Value, a.Value) })
	p.line("feature\tprobability\tbefore the data")
	for _, f := range features[:min(len(features), most)] {
		before, _ := s.FeaturePriors.Get(f.Name)
		p.line("%s\t%.3f\t%.3f", f.Name, f.Value, before)
	}
	p.line("\nAveraged over the histories fitted (%d):", s.Fitted)
}

// HasRobust reports whether any parameter has a robust interval.
func (e *Estimate) HasRobust() bool {
	return slices.ContainsFunc(e.Parameters, func(p Entry[Parameter]) bool { return p.Value.Robust95 != nil })
}

// writeParameters returns the rates that the estimates take as known.
func writeParameters(p *page, parameters Named[Parameter], hasRobust bool) (fixed Named[string]) {
	robust := ""
	if hasRobust {
		robust = "robust 95%\t"
	}
	p.line("parameter\tmedian\t95%% interval\t%smode\tverdict", robust)
	for _, entry := range parameters {
		v := entry.Value
		if v.Robust95 != nil {
			robust = Number(v.Robust95[0], 4) + " to " + Number(v.Robust95[1], 4) + "\t"
		} else if robust != "" {
			robust = "-\t"
		}
		p.line("%s\t%s\t%s to %s\t%s%s\t%s",
			entry.Name, Number(v.Median, 4), Number(v.Q025, 4), Number(v.Q975, 4), robust, Number(v.Mode, 4), v.Verdict)
		if len(v.DependsOn) > len(fixed) {
			fixed = v.DependsOn
		}
	}
	return fixed
}

// Text returns the table that ends a validation.
func (v *Validation) Text() string {
	p := newPage()
	design := func(label string) string {
		if len(v.Designs) == 1 {
			return ""
		}
		return label + "\t"
	}
	if len(v.Parameters) > 0 {
		p.line("%sparameter\tRPE\t95%% coverage\t95%% width\twidth/prior", design("design"))
	}
	for _, d := range v.Designs {
		score := func(name string, s Score) {
			p.line("%s%s\t%s\t%.3f\t%s\t%s", design(d.Label), name, Number(s.RPE, 3), s.Coverage, Number(s.Width, 3), Number(s.Narrowing, 2))
		}
		for _, entry := range d.Parameters {
			score(entry.Name, entry.Value)
			for _, step := range entry.Value.Sweep {
				score("  at "+Number(step.Truth, 4), step.Score)
			}
		}
	}
	if v.Confusion != nil {
		p.line("\n%strue model\tchosen: %s", design("design"), strings.Join(v.Confusion.Chosen, "\t"))
		for _, d := range v.Designs {
			for i, name := range d.Confusion.True {
				p.line("%s%s\t%s", design(d.Label), name, strings.ReplaceAll(strings.Trim(fmt.Sprint(d.Confusion.Counts[i]), "[]"), " ", "\t"))
			}
		}
	}
	p.line("")
	for _, d := range v.Designs {
		p.line("%s%s on %d test data sets; the goodness of fit rejects %.0f%% of them at the 5%% level.",
			design(d.Label), d.Method, d.Pods, 100*d.Rejected)
	}
	p.notes("Warning", v.Warnings)
	return p.String()
}
