package result

import (
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/numeric"
)

// An Outcome is what a method hands over when it has finished. Summaries, verdicts and files
// follow from it in the same way for every method.
type Outcome struct {
	Models   []Posterior // in the order of the analysis
	Fit      *Fit        // of the whole analysis
	Caveats  []string
	Warnings []string
	Findings []finding.Finding

	// In a model choice: how the probabilities were found, as a sentence, and any test of them.
	Choice    string
	Confusion *Confusion
}

// A Posterior is a method's answer for one model.
type Posterior struct {
	Probability float64     // the model's, its weight included; 1 when it stands alone
	Draws       [][]float64 // in natural units: the free parameters, with or without the expressions after them
	Weights     []float64   // nil for equal weights
	MarginsOnly bool
	Joint       *numeric.Sample // with MarginsOnly, a rougher posterior whose rows are joint draws
	Fit         *Fit            // of this model alone, in a model choice
	Table       *Table
	Warnings    []string          // about this model alone
	Findings    []finding.Finding // about this model alone
	Rounds      []Round

	// For a composite likelihood: the free parameters at its maximum, and its value there.
	Maximum    []float64
	Likelihood *Likelihood
}
