package comparison

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/answer"
	"github.com/demeflow/demeflow/shared/output/figure"
	"github.com/demeflow/demeflow/shared/output/result"
)

// With fewer quantities than this there is room for a sentence on each, and not only on splits, sizes and gene flow.
const fewQuantities = 8

func (c *Comparison) holds(format string, args ...any) {
	c.Holds = append(c.Holds, fmt.Sprintf(format, args...))
}

func (c *Comparison) differs(format string, args ...any) {
	c.Differs = append(c.Differs, fmt.Sprintf(format, args...))
}

// among qualifies a conclusion on which only some runs have a say.
func (c *Comparison) among(runs int) string {
	if runs == len(c.Runs) {
		return ""
	}
	return fmt.Sprintf(", in the %d of %d runs that can tell", runs, len(c.Runs))
}

func (c *Comparison) conclude(runs []*Run) {
	var rejected, populations []string
	for _, r := range runs {
		if r.Fit.Poor() {
			rejected = append(rejected, r.Label)
		}
		for _, name := range r.Populations {
			if !slices.Contains(populations, name) {
				populations = append(populations, name)
			}
		}
	}
	if len(rejected) > 0 {
		c.Caveats = append(c.Caveats, "The model does not fit the data in "+analysis.List(rejected)+". Runs can agree and all be wrong.")
	}
	if len(c.Quantities) == 0 {
		c.Caveats = append(c.Caveats, "No two runs estimate the same thing. Give the populations the same names in each.")
	}
	c.same(runs, "tree", func(r *Run) string {
		if len(r.Populations) < 3 || len(r.Populations) < len(populations) {
			return ""
		}
		return r.tree()
	})
	c.same(runs, "most probable model", func(r *Run) string {
		if r.Choice == nil || r.AllRejected() {
			return ""
		}
		return r.Model
	})
	for i, a := range populations {
		for _, b := range populations[i+1:] {
			c.geneFlow(runs, a, b)
		}
	}
	for i := range c.Quantities {
		if q := &c.Quantities[i]; c.Central(q) {
			c.quantity(q)
		}
	}
	c.order(runs)
}

// same concludes whether the runs that have an answer to a question have the same one.
func (c *Comparison) same(runs []*Run, what string, of func(*Run) string) {
	var answers, each []string
	for _, r := range runs {
		if text := of(r); text != "" {
			answers, each = append(answers, text), append(each, text+" in "+r.Label)
		}
	}
	switch {
	case len(answers) < 2:
	case slices.Min(answers) == slices.Max(answers):
		c.holds("The %s is %s%s.", what, answers[0], c.among(len(answers)))
	default:
		c.differs("The %s is %s.", what, analysis.List(each))
	}
}

func (c *Comparison) geneFlow(runs []*Run, a, b string) {
	var probabilities []float64
	var each []string
	for _, r := range runs {
		if s, weighed := r.GeneFlow(a, b); weighed {
			probabilities, each = append(probabilities, s.Probability), append(each, answer.Probability(s.Probability)+" in "+r.Label)
		}
	}
	if len(probabilities) < 2 {
		return
	}
	low, high, among := slices.Min(probabilities), slices.Max(probabilities), c.among(len(probabilities))
	span := answer.Probability(low)
	if span != answer.Probability(high) {
		span += " to " + answer.Probability(high)
	}
	switch {
	case low >= answer.Decisive:
		c.holds("Genes flowed between %s and %s (probability %s)%s.", a, b, span, among)
	case high <= 1-answer.Decisive:
		c.holds("There is no sign of gene flow between %s and %s (probability %s)%s.", a, b, span, among)
	case high < answer.Decisive && low > 1-answer.Decisive || high-low < 1-answer.Decisive:
		c.holds("The data do not decide whether genes flowed between %s and %s (probability %s)%s.", a, b, span, among)
	default:
		c.differs("The probability of gene flow between %s and %s is %s.", a, b, analysis.List(each))
	}
}

func number(x float64) string { return figure.Number(x, 3) }

func (c *Comparison) quantity(q *Quantity) {
	subject, unit := q.Meaning, strings.TrimRight(" "+q.Unit, " ")
	if q.role.Words == q.Meaning {
		subject = "The " + subject
	}
	informed := slices.ContainsFunc(q.Estimates, func(e Estimate) bool { return e.Verdict != result.HardlyInformed })
	if q.Agree {
		// Runs that only repeat their priors have concluded nothing.
		if informed && (q.role.Kind != analysis.Other || len(c.Quantities) < fewQuantities) {
			c.holds("%s lies between %s and %s%s%s.", subject, number(q.Range[0]), number(q.Range[1]), unit, c.among(len(q.Estimates)))
		}
		return
	}
	low := slices.MinFunc(q.Estimates, func(a, b Estimate) int { return cmp.Compare(a.Q975, b.Q975) })
	high := slices.MaxFunc(q.Estimates, func(a, b Estimate) int { return cmp.Compare(a.Q025, b.Q025) })
	reconciled := ""
	if low.Reach()[1] >= high.Reach()[0] {
		reconciled = " Their robust intervals do overlap."
	}
	c.differs("%s is %s to %s%s in %s, but %s to %s in %s.%s", subject, number(low.Q025), number(low.Q975), unit, low.source(),
		number(high.Q025), number(high.Q975), high.source(), reconciled)
}

func (e *Estimate) source() string {
	if e.Verdict == result.ModelRejected {
		return e.Run + " (whose model is rejected)"
	}
	return e.Run
}

// order concludes which population is larger. That can hold where the sizes themselves do not, as under another mutation rate.
func (c *Comparison) order(runs []*Run) {
	sizes := slices.DeleteFunc(slices.Clone(c.Quantities), func(q Quantity) bool {
		return q.role.Kind != analysis.PresentSize || len(q.Estimates) < len(c.Runs)
	})
	for _, larger := range sizes {
		var smaller []string
		for _, q := range sizes {
			always := true
			for i, r := range runs {
				always = always && r.exceeds(larger.Estimates[i], q.Estimates[i])
			}
			if always {
				smaller = append(smaller, q.role.First[0])
			}
		}
		if len(smaller) > 0 {
			c.holds("%s is larger today than %s.", larger.role.First[0], analysis.List(smaller))
		}
	}
}
