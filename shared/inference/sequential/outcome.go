package sequential

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/output/result"
)

// Outcome returns the posteriors, once Next has no more orders.
func (r *Run) Outcome() (*result.Outcome, error) {
	if slices.ContainsFunc(r.All, func(s *modelRun) bool { return s.phase != finished }) {
		return nil, errors.New("the sequential method has not finished")
	}
	outcome, probabilities := &result.Outcome{Amend: r.describe}, r.probabilities()
	for i, s := range r.All {
		p := result.Posterior{Probability: probabilities[i], Draws: s.draws, Weights: s.weights, Rounds: s.rounds}
		fit := s.fit()
		if len(r.All) > 1 {
			p.Fit = fit
		}
		if i == floats.MaxIdx(probabilities) {
			outcome.Fit, outcome.Findings = fit, s.findings()
		}
		outcome.Models = append(outcome.Models, p)
	}
	if len(r.All) > 1 {
		outcome.Choice = "Each model's emulated likelihood was averaged over its prior, with one covariance for all the models."
	}
	return outcome, nil
}

// probabilities weighs the models by their marginal likelihoods. All share one covariance, that of
// the models that fit: with one each, noise in the determinants would decide.
func (r *Run) probabilities() []float64 {
	if len(r.All) == 1 {
		return []float64{1}
	}
	closest := r.All[0]
	shared, fitting := mat.NewDense(r.terms, r.terms, nil), 0.0
	for _, s := range r.All {
		if s.chiSquared < closest.chiSquared {
			closest = s
		}
		if s.discrepancy.terms == nil {
			shared, fitting = linear.Plus(shared, 1, s.covariance), fitting+1
		}
	}
	if fitting == 0 {
		shared, fitting = closest.discrepancy.widen(closest.covariance), 1
	}
	evidence := make([]float64, len(r.All))
	for i, s := range r.All {
		l := newLikelihood(s.emulator, linear.Scaled(1/fitting, shared), s.counted, r.observed.mean)
		mass := s.region.temper(target{likelihood: l}, len(s.region.particles)).logMass
		evidence[i] = math.Log(r.models[i].Weight) + mass - l.otherChiSquared/2
	}
	return numeric.Softmax(evidence)
}

// fit compares each observed statistic with predictive data sets. Each is the emulated mean at a
// posterior draw, plus a simulated pair's residual scaled to the size of the data.
func (s *modelRun) fit() *result.Fit {
	places := s.posterior.places()[:min(s.plan.pairs, posteriorDraws)]
	if s.discrepancy.terms != nil {
		// The widened posterior would hide the misfit that widened it, so the closest fit stands in.
		best := slices.MaxFunc(s.posterior.particles, func(a, b particle) int { return cmp.Compare(a.to, b.to) })
		places = slices.Repeat([][]float64{best.at}, len(places))
	}
	// A term that never occurs is emulated as rounding error, of which a ratio could be anything.
	occurs := make([]float64, s.terms)
	for j := range occurs {
		if slices.ContainsFunc(s.pairs, func(p pair) bool { return p.mean[j] != 0 }) {
			occurs[j] = 1
		}
	}
	predicted, simulated := s.emulator.predict(places), make([][]float64, len(places))
	for i := range simulated {
		means := predicted.RawRowView(i)
		floats.AddScaled(means, math.Sqrt(s.linkage*max(1, s.inflation)/s.observed.loci), s.emulator.residuals.RawRowView(i))
		floats.Mul(means, occurs)
		simulated[i] = s.finish(means)
	}
	checks := result.Checks(s.statistics, s.finish(s.observed.mean), simulated)
	const wholeLevel, aloneLevel = 0.05, 0.01
	for i, c := range checks {
		// The test of the whole decides. A rare event can stand out in data that fits, and a clear
		// misfit can be spread over statistics of which none stands out alone.
		checks[i].Misfit = c.Misfit && s.pValue <= wholeLevel || s.discrepancy.terms != nil && c.PValue <= aloneLevel
	}
	return &result.Fit{
		PValue: s.pValue, Checks: checks, Misfits: result.Misfits(checks), Draws: len(simulated),
		Test: fmt.Sprintf("The observed means lie at a chi-squared of %.1f from the model's, averaged over the posterior, "+
			"on %.0f degrees of freedom.", s.chiSquared, s.emulator.rank),
	}
}

func (s *modelRun) findings() (found []finding.Finding) {
	const notableInflation, notableLinkage = 2, 1.5 // factors on the variance; smaller ones are common in sound runs
	if s.discrepancy.terms != nil {
		found = append(found, finding.ModelDiscrepancy.With(finding.Fields{"factor": s.discrepancy.factor}))
	}
	if s.weights != nil {
		found = append(found, finding.LikelihoodFailed.With(finding.Fields{"data_sets": len(s.proposals)}))
	} else if s.inflation > notableInflation {
		found = append(found, finding.LikelihoodWidened.With(finding.Fields{"factor": s.inflation}))
	}
	if resolved := s.resolved(s.plan.resolution); s.simulations > 0 && s.weights == nil && resolved < s.observed.loci/2 {
		found = append(found, finding.SimulationsCapped.With(finding.Fields{"resolved": int(resolved), "loci": s.loci}))
	}
	if s.linkage > notableLinkage*s.leastLinkage() {
		independent := int(math.Round(s.observed.loci / s.linkage))
		found = append(found, finding.LociCorrelated.With(finding.Fields{"loci": s.loci, "independent": independent}))
	}
	return found
}
