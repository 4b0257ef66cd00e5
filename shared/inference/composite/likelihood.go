package composite

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/output/result"
)

// Likelihood describes a fit. Its effective parameters are tr(J·H⁻¹) of Varin & Vidoni (2005), over the
// directions in which the data outweigh the prior.
func (p *Problem) Likelihood(l *Local) *result.Likelihood {
	grid, names := p.Grid, p.Study.Layout.Panel.Populations
	out := &result.Likelihood{SNPs: p.SNPs(), Blocks: len(p.deviations), Folded: grid.Folded, Pairwise: grid.Pairwise}
	scale := linear.Sum(p.Counts) / linear.Sum(l.Expected)
	for bin, count := range p.Counts {
		out.Log += logPoisson(count, l.Expected[bin])
		out.Multinomial += logPoisson(count, scale*l.Expected[bin])
		out.Saturated += logPoisson(count, count)
	}
	for _, row := range p.linkage.noise {
		effect := 0.0
		for bin, x := range row {
			effect += x * (p.Counts[bin] - l.Expected[bin]) / (l.Expected[bin] + leastVariance)
		}
		out.Error = math.Hypot(out.Error, effect)
	}
	b := p.newBasis(l.Expected)
	b.extend(l.tangents, shortestTangent)
	if len(b.directions) > 0 {
		informed := linear.Spectral(b.products(l.tangents), func(x float64) float64 { return x / (1 + x) })
		out.Parameters = mat.Trace(linear.Product(informed, p.covariance(b)))
	}
	out.Criterion = 2 * (out.Parameters - out.Log)
	margin := func(populations ...int) {
		m := result.Margin{Observed: grid.Margin(p.Counts, populations...), Expected: grid.Margin(l.Expected, populations...)}
		for _, q := range populations {
			m.Populations = append(m.Populations, names[q].Name)
			m.Haplotypes = append(m.Haplotypes, grid.Holding(populations...).Size(q))
		}
		out.Margins = append(out.Margins, m)
	}
	for q, size := range grid.Sizes {
		out.Haplotypes.Add(names[q].Name, size)
		margin(q)
		for other := range q {
			margin(other, q)
		}
	}
	return out
}

func logPoisson(count, mean float64) float64 {
	if count == 0 {
		return -mean
	}
	factorial, _ := math.Lgamma(count + 1)
	return count*math.Log(mean) - mean - factorial
}
