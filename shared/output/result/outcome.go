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
	Findings []finding.Finding

	// Estimate stands in place of Models for a method that makes its own: see [Summarise].
	Estimate *Estimate
	// Files are the method's own, by their paths in the output folder.
	Files map[string][]byte
	// Amend, if not nil, sets the method's own keys of the result, after the shared ones and before the report is drawn.
	Amend func(*Result)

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
	Findings    []finding.Finding // about this model alone
	Rounds      []Round

	// What follows any method: the neighbours of the model, and the test of its fit to the spectrum.
	Neighbourhood *Neighbourhood
	SpectrumFit   *Fit

	// For a composite likelihood: the free parameters at its maximum, and its value there.
	Maximum    []float64
	Likelihood *Likelihood
}

// Words are a method's phrases for the report. A source cited as (Wood 2010) needs its line in the report's references.
type Words struct {
	Approach   string // follows "We inferred demographic history by"
	Estimator  string // follows "Parameters were estimated by"
	Simulated  string // what loci_simulated counts
	Replicates string // what the fit's draws are
	Test       string // an optional sentence on the fit's p-value
}
