package report

import (
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/figure"
)

func (v *validation) methods(a, truth *analysis.Analysis) {
	res := v.result
	v.section("methods", "Methods")
	var p prose
	source := "the prior"
	if res.Truth != "" {
		source = "the prior of another analysis, given below"
	}
	p.say("We assessed the inference with demeflow, version %s, and the random seed %d, on %s pseudo-observed data sets, with true "+
		"values drawn from %s.",
		res.Version, res.Seed, figure.Count(res.Pods), source)
	for _, entry := range res.Fixed {
		if values := entry.Value; len(values) == 1 {
			p.say("The true %s was fixed at %s.", entry.Name, figure.Number(values[0], 6))
		} else if len(values) > 1 {
			p.say("The true %s took %d values from %s.", entry.Name, len(values), interval(slices.Min(values), slices.Max(values), 6).Text)
		}
	}
	if len(res.Designs) > 1 {
		_, varied := designLabels(res.Designs)
		p.say("We repeated this for %d designs, which differed in %s.", len(res.Designs), varied)
	}
	p.simulations(a)
	var methods, rows []string
	simulated := []string{"loci"}
	for _, d := range res.Designs {
		if !slices.Contains(methods, d.Words.Estimator) {
			methods = append(methods, d.Words.Estimator)
		}
		if n := figure.Count(d.Simulations); d.Simulations > 0 && !slices.Contains(rows, n) {
			rows = append(rows, n)
		}
		if d.Words.Simulated != "" && !slices.Contains(simulated, d.Words.Simulated) {
			simulated = append(simulated, d.Words.Simulated)
		}
	}
	p.say("Parameters were estimated by %s.", strings.Join(methods, "; or by "))
	if len(rows) > 0 {
		p.say("A reference table held %s data sets simulated from the prior.", strings.Join(rows, " or "))
	}
	p.say("In all, %s %s were simulated.", figure.Count(res.LociSimulated), and(simulated))
	v.cite(p)
	v.add(block{Heading: "To repeat this validation"})
	v.add(block{Folded: "The model in words", List: strings.Split(strings.TrimSpace(a.Describe()), "\n")})
	v.add(block{Folded: "The analysis file, resolved", Listing: string(a.Listing())})
	if truth != nil {
		v.add(block{Folded: "The analysis that gave the test data", Listing: string(truth.Listing())})
	}
}
