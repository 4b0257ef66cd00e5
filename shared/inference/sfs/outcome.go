package sfs

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/output/result"
)

// Outcome returns the estimates, once Next has no more orders.
func (r *Run) Outcome() (*result.Outcome, error) {
	if slices.ContainsFunc(r.All, func(s *search) bool { return s.expected == nil }) {
		return nil, errors.New("the composite likelihood has not been maximised")
	}
	out, support := &result.Outcome{Caveats: r.caveats()}, r.support()
	for i, s := range r.All {
		p := result.Posterior{Probability: support[i], Draws: s.draws, Maximum: s.maximum, Likelihood: s.describe(), Rounds: s.rounds, Findings: s.findings()}
		fit := s.fit()
		if len(r.All) > 1 {
			p.Fit = fit
		}
		if i == floats.MaxIdx(support) {
			out.Fit = fit
		}
		out.Models = append(out.Models, p)
	}
	if len(r.All) > 1 {
		out.Choice = "Models were ranked by the composite likelihood information criterion (Varin & Vidoni 2005). " +
			"A model's support is the share of bootstrap replicates in which it ranks first, and is not a posterior probability."
	}
	return out, nil
}

// support resamples each model's log-likelihood at its maximum, with the error of its simulation.
func (r *Run) support() []float64 {
	rng := random.New(r.seed, streamKey, forSupport)
	weights, scores := r.data.resample(draws, &rng), make([][]float64, draws)
	for _, s := range r.All {
		logs := make([]float64, len(s.expected))
		for c, x := range s.expected {
			logs[c] = math.Log(x)
		}
		byBlock := make([]float64, weights.RawMatrix().Cols)
		for b := range byBlock {
			byBlock[b] = floats.Dot(r.data.deviations.RawRowView(b), logs)
		}
		for i := range scores {
			scores[i] = append(scores[i], floats.Dot(weights.RawRowView(i), byBlock)+s.likelihood.Error*rng.Normal()-s.likelihood.Criterion/2)
		}
	}
	support := make([]float64, len(r.All))
	for _, row := range scores {
		support[floats.MaxIdx(row)]++
	}
	for m := range support {
		support[m] /= draws
	}
	return support
}

func (r *Run) caveats() (caveats []string) {
	if r.data.blocks == 0 {
		caveats = append(caveats, "A bare spectrum has no loci to resample, so the intervals, the fit's p-value and any model comparison take its SNPs to be unlinked. "+
			"If they are linked, all three are too sure; give the VCF to allow for that.")
		if slices.ContainsFunc(r.data.counts, func(x float64) bool { return x != math.Round(x) }) {
			caveats = append(caveats, "The spectrum has fractions of SNPs, so it is smoother than the test of fit expects and can hide a misfit from it; read the residuals.")
		}
	}
	if r.study.Spectrum.Relative {
		caveats = append(caveats, "Without a count of the loci that have no SNP, only the spectrum's shape is fitted. "+
			"Ratios of sizes and times are estimated; their common scale comes from the priors.")
	}
	return caveats
}

func (s *search) findings() (found []finding.Finding) {
	if len(s.rounds) > 0 && !s.settled {
		found = append(found, finding.NotConverged.With(nil))
	}
	if s.doubt > 3 {
		found = append(found, finding.NoisySpectrum.With(finding.Fields{"factor": math.Sqrt(1 + s.doubt), "simulations": 2 * s.plan.trees}))
	}
	return found
}

// describe completes the likelihood with the spectra that it compares.
func (s *search) describe() *result.Likelihood {
	grid, l := s.study.Spectrum, s.likelihood
	l.SNPs, l.Blocks, l.Folded, l.Pairwise = s.data.snps/float64(len(grid.Tables)), s.data.blocks, grid.Folded, grid.Pairwise
	margin := func(populations ...int) {
		m := result.Margin{Observed: grid.Margin(s.data.counts, populations...), Expected: grid.Margin(s.expected, populations...)}
		for _, p := range populations {
			m.Populations = append(m.Populations, s.study.Layout.Panel.Populations[p].Name)
		}
		l.Margins = append(l.Margins, m)
	}
	for p, size := range grid.Sizes {
		l.Haplotypes.Add(s.study.Layout.Panel.Populations[p].Name, size)
		margin(p)
		for q := range p {
			margin(q, p)
		}
	}
	return &l
}

// ones are equal weights. With weights gonum adds in order, so its last bit does not depend on addresses.
func ones(n int) []float64 { return slices.Repeat([]float64{1}, n) }
