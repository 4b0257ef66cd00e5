package composite

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/output/result"
)

// The shares of the false alarms that the three tests get. The tests overlap, so these may add up to a little over 1.
// A change of size above the root has most, as it is what models most often lack, and it biases split times the most.
const ancestralShare, probesShare, classesShare = 0.75, 0.2, 0.1

// Goodness tests a fit that has its probes. A chi-squared over all bins has little power, as linked SNPs scatter
// each of them. This looks along one change of size above the root, then along all the probes, and then along classes of
// SNPs too. Each test is of what the model's own parameters cannot take up.
func (p *Problem) Goodness(l *Local) *result.Fit {
	classes := p.classes()
	b := p.newBasis(l.Expected)
	b.extend(l.tangents, shortestTangent)
	var sums [][]float64
	for _, class := range classes {
		// A sum of counts is the coordinate along this change.
		change := slices.Clone(class.weights)
		for bin, w := range b.weights {
			change[bin] /= w * w
		}
		sums = append(sums, change)
	}
	var pValues, shares []float64
	var chiSquared, freedom float64
	aimed := ""
	hotelling := func(before int, share float64) {
		if len(b.directions) > before {
			var pValue float64
			chiSquared, freedom, pValue = p.hotelling(b, l)
			pValues, shares = append(pValues, pValue), append(shares, share)
		}
	}
	own := len(b.directions)
	b.extend(l.ancestral, 1)
	b.extend(l.others, 1)
	hotelling(own, probesShare)
	if z, pValue, ok := p.ancestralScore(b, l, own); ok {
		pValues, shares = append(pValues, pValue), append(shares, ancestralShare)
		aimed = fmt.Sprintf(" Towards an ancestor that was once larger, it lies at %.1f standard errors.", z)
	}
	probed := len(b.directions)
	b.extend(sums, 2)
	hotelling(probed, classesShare)

	fit := &result.Fit{Draws: len(p.linkage.rows), PValue: 1}
	for i, pValue := range pValues { // Šidák's correction, with weights.
		tests := max(1, linear.Sum(shares)/(ancestralShare+probesShare+classesShare)/shares[i])
		fit.PValue = min(fit.PValue, -math.Expm1(tests*math.Log1p(-pValue)))
	}
	fit.Test = fmt.Sprintf("Along the directions in which other histories would move it, the spectrum lies at a chi-squared of %.1f "+
		"from its expectation, on %.0f degrees of freedom, allowing for linkage.", chiSquared, freedom) + aimed
	for _, class := range classes {
		if check, ok := p.check(class, l.Expected, len(classes)); ok {
			fit.Checks = append(fit.Checks, check)
		}
	}
	fit.Misfits = result.Misfits(fit.Checks)
	return fit
}

// unexplained returns the data's whitened residual in a basis, with its whitener and its covariance before whitening.
// The events that reach far are few, so their effect is far from normal, and its variance is multiplied.
func (p *Problem) unexplained(b *basis, l *Local, farTimes float64) (residual []float64, white linear.Whitener, covariance *mat.Dense) {
	covariance = linear.Plus(p.covariance(b, l.Expected), farTimes-1, b.products(p.linkage.far))
	// A parameter takes up a residual only as far as its prior reaches.
	white = linear.NewWhitener(linear.Plus(covariance, 1, b.products(l.tangents)))
	residual = b.along(floats.SubTo(make([]float64, len(p.Counts)), p.Counts, l.Expected))
	return linear.RowTimes(residual, white.Forward), white, covariance
}

// ancestralScore is Rao's score test of the change of size above the root that the data would show best, if they would
// show any. The basis's other directions take out what they can of the noise along it.
func (p *Problem) ancestralScore(b *basis, l *Local, own int) (z, pValue float64, ok bool) {
	const farTimes = 2 // One smooth direction adds up many events.
	if len(b.directions) == own {
		return 0, 0, false
	}
	residual, white, covariance := p.unexplained(b, l, farTimes)
	information := 2.0 // With less, even a doubling would lie within a standard error.
	var aim []float64
	for _, probe := range l.ancestral {
		if whitened := linear.RowTimes(b.along(probe), white.Forward); linear.SquaredNorm(whitened) > information {
			aim, information = whitened, linear.SquaredNorm(whitened)
		}
	}
	if aim == nil {
		return 0, 0, false
	}
	// Weights that were estimated from the rows make the score scatter more than the rows show.
	rows := float64(len(p.linkage.rows))
	freedom := rows - 1 - float64(len(b.directions)-own)
	z = floats.Dot(aim, residual) / math.Sqrt(floats.Dot(linear.RowTimes(aim, white.Inside(covariance)), aim)) * freedom / (rows - 1)
	return z, 2 * distuv.StudentsT{Sigma: 1, Nu: freedom}.CDF(-math.Abs(z)), true
}

// hotelling tests all of a basis's directions.
func (p *Problem) hotelling(b *basis, l *Local) (chiSquared, freedom, pValue float64) {
	const farTimes = 16 // Among so many directions, some follow a single event.
	residual, white, covariance := p.unexplained(b, l, farTimes)
	chiSquared = linear.SquaredNorm(residual)
	freedom = max(mat.Trace(white.Inside(covariance)), 1)
	rows := float64(len(p.linkage.rows))
	f := chiSquared * (rows - freedom) / (freedom * (rows - 1))
	// The survival function of Snedecor's F, in the form that keeps small values.
	law := distuv.Beta{Alpha: (rows - freedom) / 2, Beta: freedom / 2}
	return chiSquared, freedom, law.CDF((rows - freedom) / (rows - freedom + freedom*f))
}

func (p *Problem) check(class class, expected []float64, classes int) (result.Check, bool) {
	c := result.Check{Statistic: class.name, Observed: floats.Dot(class.weights, p.Counts), Mean: floats.Dot(class.weights, expected)}
	variance, unseen := 0.0, 0.0
	for _, row := range slices.Concat(p.linkage.rows, p.linkage.far, p.linkage.noise) {
		variance += math.Pow(floats.Dot(class.weights, row), 2)
	}
	for bin, w := range class.weights {
		unseen += w * w * (expected[bin] - p.Counts[bin])
	}
	for bin, x := range p.linkage.poisson {
		variance += class.weights[bin] * class.weights[bin] * x
	}
	if c.Observed == 0 && math.Abs(c.Mean) < 0.5 {
		return c, false
	}
	sd := math.Sqrt(variance + max(unseen, 0) + math.Pow(floats.Max(class.weights), 2))
	c.Z, c.Q025, c.Q975 = (c.Observed-c.Mean)/sd, c.Mean-1.96*sd, c.Mean+1.96*sd
	c.PValue, c.Misfit = 2*distuv.UnitNormal.CDF(-math.Abs(c.Z)), math.Abs(c.Z) > result.ZLimit(classes)
	return c, true
}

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
		out.Parameters = mat.Trace(linear.Product(informed, p.covariance(b, l.Expected)))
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
