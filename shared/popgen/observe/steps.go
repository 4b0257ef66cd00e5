package observe

import (
	"slices"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// A Step is one thing that sequencing, calling or filtering does to a locus.
type Step struct {
	Key string // under `data` in the analysis file
	// Words is a phrase for the report: what a filter keeps, or what any other step adds.
	Words func(l *Layout) string
	// Nonlinear is why an expected spectrum cannot mirror the step. It is empty for a linear map of the spectrum.
	Nonlinear string

	acts  func(l *Layout, e Errors) bool
	apply func(m *Mirror, l *genotype.Locus, like int, rng *random.Stream) error // nil for a filter
	omit  func(l *Layout, e *Errors)                                             // turns a nonlinear step off
}

// steps are applied in this order, on which the random streams, and so the stored tables, depend.
var steps = []Step{
	hitStep, inbreedingStep,
	sequencingStep,
	gapStep,
	dropoutStep,
	assemblyStep, // It draws no random number, and comes before the loss of SNPs that the assembler saw.
	lossStep,
	switchStep,
	polarityStep,
	countFilter, frequencyFilter, missingFilter, heterozygosityFilter, thinFilter, oneSNPFilter,
}

// IsFilter reports whether the step chooses sites. The [Sieve] applies all such steps last, in one pass.
func (s Step) IsFilter() bool { return s.apply == nil }

// Steps returns the steps that do something to the layout's loci, in their order.
func (l *Layout) Steps(e Errors) []Step {
	return slices.DeleteFunc(slices.Clone(steps), func(s Step) bool { return !s.acts(l, e) })
}

// Nonlinear returns those of [Layout.Steps] that an expected spectrum cannot mirror.
func (l *Layout) Nonlinear(e Errors) []Step {
	return slices.DeleteFunc(l.Steps(e), func(s Step) bool { return s.Nonlinear == "" })
}

// Linear returns the layout and the errors without their nonlinear steps.
func (l Layout) Linear(e Errors) (*Layout, Errors) {
	for _, s := range l.Nonlinear(e) {
		s.omit(&l, &e)
	}
	return &l, e
}

func says(words string) func(*Layout) string { return func(*Layout) string { return words } }
