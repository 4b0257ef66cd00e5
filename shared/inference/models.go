package inference

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/result"
)

// surest bounds the probabilities that enter a Bayes factor, which would otherwise be infinite
// for a model that no simulation resembles. No table of ours can support stronger odds.
const surest = 1e-6

func newSupport(probability, weight float64) result.Support {
	odds := func(p float64) float64 { return max(p, surest) / max(1-p, surest) }
	return result.Support{Probability: probability, PriorProbability: weight, BayesFactor: odds(probability) / odds(weight)}
}

// newChoice compares the models of an outcome, and their groups.
func newChoice(a *analysis.Analysis, out *result.Outcome) *result.Choice {
	c := &result.Choice{Method: out.Choice, Confusion: out.Confusion}
	var probabilities []float64
	for _, p := range out.Models {
		probabilities = append(probabilities, p.Probability)
	}
	c.Best = a.Models[floats.MaxIdx(probabilities)].Name
	evidence := func(m int) float64 { return max(probabilities[m], surest) / a.Models[m].Weight }
	for i, m := range a.Models {
		factors := make([]float64, len(a.Models))
		probability, weight := 0.0, 0.0
		for j, other := range a.Models {
			factors[j] = evidence(i) / evidence(j)
			if other.Group == m.Group {
				probability, weight = probability+probabilities[j], weight+other.Weight
			}
		}
		c.BayesFactors = append(c.BayesFactors, factors)
		if first := slices.IndexFunc(a.Models, func(other analysis.Model) bool { return other.Group == m.Group }); m.Group != "" && first == i {
			c.Groups.Add(m.Group, newSupport(min(probability, 1), min(weight, 1)))
		}
	}
	return c
}
