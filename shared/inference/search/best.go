package search

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/demeflow/demeflow/shared/inference/composite"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/result"
)

// finish adds the best history at the maximum of its likelihood, and its test of fit.
func (s *search) finish(out *result.Outcome) error {
	best, e := s.all[0], out.Estimate
	maximum := best.Fit
	if best.candidate.(*history).shapes[1] < smoothWalk { // A walk is nothing without its prior.
		s.Unweigh()
		s.Roughen(false)
		fits, err := s.Refit([]composite.Fit{best.Fit}, 0.01)
		if err != nil {
			return err
		}
		maximum = fits[0]
	}
	local, err := s.Near(maximum, true)
	if err != nil {
		return err
	}
	e.Likelihood, out.Fit = s.Likelihood(local), s.Goodness(local)
	if err := s.testClosest(out); err != nil {
		return err
	}
	scenario, _ := maximum.Scenario(maximum.Values) // It has just given a spectrum.
	e.Scenario = &scenario
	for j, p := range maximum.Prior().Free {
		e.Fitted.Add(p.Name, maximum.Values[j])
	}
	text, err := s.bestFile(best)
	out.Files = map[string][]byte{result.BestFile: text}
	return err
}

// testClosest gives a search whose most probable history fits poorly the test of the closest probable one. A simple
// history is often the most probable by a little, and the average does not rest on it.
func (s *search) testClosest(out *result.Outcome) error {
	const probable = 3 // within this of the best score
	closest := slices.MinFunc(s.all[:s.within(probable)], func(a, b *weighed) int { return cmp.Compare(a.Distance, b.Distance) })
	if !out.Fit.Poor() || closest == s.all[0] {
		return nil
	}
	local, err := s.Near(closest.Fit, true)
	if err != nil {
		return err
	}
	if fit := s.Goodness(local); !fit.Poor() {
		fit.Test += fmt.Sprintf(" That is for the closest of the probable histories, with %v; the most probable has p = %s.",
			closest.candidate, result.Number(out.Fit.PValue, 2))
		out.Fit = fit
	}
	return nil
}

// bestFile writes a history with the user's own parameters, and with ranges that allow for the prior of the mutation rate.
func (s *search) bestFile(best *weighed) ([]byte, error) {
	h, f := *best.candidate.(*history), *s.family
	h.family = &f
	if mu := s.mutation; mu != nil {
		down, up := mu.Quantile(0.5)/mu.Quantile(0.999), mu.Quantile(0.5)/mu.Quantile(0.001)
		f.sizes, f.times = logUniform(f.sizes.Low*down, f.sizes.High*up), logUniform(f.times.Low*down, f.times.High*up)
		f.migration = logUniform(f.migration.Low/up, min(f.migration.High/down, 0.25))
	}
	w := (&frame{Frame: s.Study.Analysis.Frame(0)}).newWriter(nil, nil)
	h.write(w)
	return analysis.Tidy(w.text(), "The most probable history of a search: "+h.String()+".")
}
