package analysis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/model/expression"
)

// Describe restates the models in words, a sentence to a line. What their priors share is said once, after them.
func (a *Analysis) Describe() string {
	var lines, shared []string
	for i := range a.Models {
		if own := a.Models[i].describePrior(); i == 0 {
			shared = own
		} else {
			shared = slices.DeleteFunc(shared, func(sentence string) bool { return !slices.Contains(own, sentence) })
		}
	}
	for i := range a.Models {
		m, indent := &a.Models[i], ""
		if m.Name != "" {
			lines, indent = append(lines, fmt.Sprintf("Model %s, with prior probability %.3g:", m.Name, m.Weight)), "  "
		}
		for _, sentence := range append(m.Demography(), m.describePrior()...) {
			if !slices.Contains(shared, sentence) {
				lines = append(lines, indent+sentence)
			}
		}
	}
	if a.Search != nil {
		lines = append(lines, a.Search.describe()...)
	}
	lines = append(lines, shared...)
	lines = append(lines, a.Genome.Describe()...)
	if g := a.GenerationTime; g.Prior != nil {
		lines = append(lines, fmt.Sprintf("The prior of the generation time is %s years.", g.Prior))
	} else if g.Years > 0 {
		lines = append(lines, fmt.Sprintf("The generation time is %s years.", expression.Show(g.Years)))
	}
	return strings.Join(lines, "\n") + "\n"
}

// Demography restates the model's graph and sampling times in sentences.
func (m *Model) Demography() []string {
	if m.graph == nil {
		return nil
	}
	sentences := m.graph.Describe()
	for _, s := range m.samples {
		sentences = append(sentences, fmt.Sprintf("%s is sampled at time %s.", m.Demes[s.deme], s.Text))
	}
	return sentences
}

func (m *Model) describePrior() []string {
	var sentences []string
	for _, p := range m.Prior.Free {
		sentences = append(sentences, fmt.Sprintf("The prior of %s is %s.", p.Name, p))
	}
	for _, c := range m.Prior.Fixed {
		sentences = append(sentences, fmt.Sprintf("%s is fixed at %s.", c.Name, expression.Show(c.Value)))
	}
	for i, name := range m.Prior.Derived {
		sentences = append(sentences, fmt.Sprintf("%s is derived as %s.", name, m.Prior.Formula(i)))
	}
	for _, c := range m.Prior.Constraints() {
		sentences = append(sentences, fmt.Sprintf("Every draw satisfies %s.", c))
	}
	return sentences
}

// Describe restates the rates, and what varies between loci, in sentences.
func (g *Genome) Describe() []string {
	var sentences []string
	varies := func(what string, cv Quantity) {
		if cv.Free || cv.Value > 0 {
			sentences = append(sentences, fmt.Sprintf("%s varies between loci with a coefficient of variation of %s.", what, cv.Text))
		}
	}
	rate := func(what string, r Rate) {
		switch {
		case r.Map != "":
			sentences = append(sentences, what+" follows a map.")
		case r.Mean.Free:
			sentences = append(sentences, fmt.Sprintf("%s is %s per base and generation.", what, r.Mean.Text))
		case r.Mean.Text != "":
			sentences = append(sentences, fmt.Sprintf("%s is fixed at %s per base and generation.", what, expression.Show(r.Mean.Value)))
		}
		varies(what, r.CV)
	}
	rate("The mutation rate", g.Mutation)
	rate("The recombination rate", g.Recombination)
	varies("Effective size", g.SizeCV)
	varies("Migration", g.MigrationCV)
	if g.Ploidy == 1 {
		sentences = append(sentences, "Individuals are haploid.")
	}
	if g.Algorithm == "smc-prime" {
		sentences = append(sentences, "Recombination follows the SMC′ approximation.")
	}
	return sentences
}
