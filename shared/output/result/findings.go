package result

import (
	"slices"

	"github.com/demeflow/demeflow/shared/finding"
)

// PoorFit is the p-value at or below which a fit is called poor.
const PoorFit = 0.05

// Remarks are what a result tells its user beside the figures.
type Remarks struct {
	Findings []finding.Finding `json:"findings"`
	Warnings []string          `json:"warnings"` // the findings, as sentences
}

// Warn adds lists of findings.
func (r *Remarks) Warn(lists ...[]finding.Finding) {
	for _, f := range slices.Concat(lists...) {
		r.Findings = append(r.Findings, f)
		r.Warnings = append(r.Warnings, f.String())
	}
}

// listed returns remarks that encode as lists, even when there are none.
func (r Remarks) listed() Remarks {
	return Remarks{append([]finding.Finding{}, r.Findings...), append([]string{}, r.Warnings...)}
}

// Poor reports whether there is a test of fit, and the data failed it.
func (f *Fit) Poor() bool { return f != nil && f.PValue <= PoorFit }

// Findings returns what is wrong with the fit of a model, or of the best of a choice in which all are rejected.
func (f *Fit) Findings(all bool) (found []finding.Finding) {
	if f.Poor() {
		kind := finding.PoorFit
		if all {
			kind = finding.NoModelFits
		}
		found = append(found, kind.With(finding.Fields{"p_value": f.PValue}))
	}
	if f != nil && len(f.Misfits) > 0 {
		found = append(found, finding.StatisticsMisfit.With(finding.Fields{"statistics": f.Misfits}))
	}
	return found
}

// Bounded returns a finding for each posterior that its prior cuts off. No prior can be widened below zero.
func (e *Estimate) Bounded() (found []finding.Finding) {
	for _, entry := range e.Parameters {
		switch p := entry.Value; {
		case p.Bounds == nil: // A time in years shares the verdict of the time in generations.
		case p.Verdict == AtLowerBound && p.Bounds[0] != 0:
			found = append(found, finding.AgainstLowerBound.With(finding.Fields{"parameter": entry.Name, "bound": Number(p.Bounds[0], 4)}))
		case p.Verdict == AtUpperBound:
			found = append(found, finding.AgainstUpperBound.With(finding.Fields{"parameter": entry.Name, "bound": Number(p.Bounds[1], 4)}))
		}
	}
	return found
}

// Assume notes beside every parameter the rates that were taken as known.
func (e *Estimate) Assume(rates Named[string]) {
	for i := range e.Parameters {
		e.Parameters[i].Value.DependsOn = rates
	}
}

// AllRejected reports whether there was a choice of models, and the data failed the test of each.
func (r *Result) AllRejected() bool {
	return r.Choice != nil && !slices.ContainsFunc(r.Models, func(m Entry[Model]) bool { return !m.Value.Fit.Poor() })
}
