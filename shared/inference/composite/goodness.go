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

// The shares of the false alarms that the three tests get. A change of size above the root has most, as it is what models
// most often lack, and it biases split times the most.
const ancestralShare, probesShare, classesShare = 0.7, 0.2, 0.1

// Goodness tests a fit that has its probes. A chi-squared over all bins has little power, as linked SNPs scatter
// each of them. This looks along one change of size above the root, then along the other probes, and then along classes of
// SNPs. Each test is of what neither the model's own parameters nor the tests before it take up, so they are independent.
func (p *Problem) Goodness(l *Local) *result.Fit {
	b := p.newTestBasis(l.Expected)
	b.extend(l.tangents, shortestTangent)
	own := len(b.directions)
	b.extend(l.ancestral, 1)
	b.extend(l.others, 1)

	var pValues, shares []float64
	var tested chiSquared
	aimed := ""
	if probe, z, pValue := p.ancestralScore(b, l, own); probe != nil {
		pValues, shares = append(pValues, pValue), append(shares, ancestralShare)
		aimed = fmt.Sprintf(" Towards an ancestor that was once larger, it lies at %.1f standard errors.", z)
		tested = p.unexplained(b, l, farInMany).along(probe)
	}
	test := func(share float64) {
		const leastFreedom = 0.5 // With less, the model's own parameters take up the new directions.
		if all := p.unexplained(b, l, farInMany).inAll(); all.freedom > tested.freedom+leastFreedom {
			pValues, shares = append(pValues, all.beyond(tested, b.rows)), append(shares, share)
			tested = all
		}
	}
	if len(b.directions) > own {
		test(probesShare)
	}
	classes, probed := p.classes(), len(b.directions)
	b.extend(b.sums(classes), 2)
	if len(b.directions) > probed {
		test(classesShare)
	}

	fit := &result.Fit{Draws: len(p.linkage.rows), PValue: 1}
	for i, pValue := range pValues { // Šidák's correction, with weights.
		fit.PValue = min(fit.PValue, -math.Expm1(linear.Sum(shares)/shares[i]*math.Log1p(-pValue)))
	}
	fit.Test = fmt.Sprintf("Along the directions in which other histories would move it, the spectrum lies at a chi-squared of %.1f "+
		"from its expectation, on %.0f degrees of freedom, allowing for linkage.", tested.value, tested.freedom) + aimed
	for _, class := range classes {
		if check, ok := p.check(class, l.Expected, len(classes)); ok {
			fit.Checks = append(fit.Checks, check)
		}
	}
	fit.Misfits = result.Misfits(fit.Checks)
	return fit
}

// The events that reach far are few, so their effect is far from normal, and its variance is multiplied. One smooth
// direction adds up many events, but among many directions some follow a single one.
const farInOne, farInMany = 2, 16

// A residual is the data's, in a basis that is whitened.
type residual struct {
	*basis
	white      linear.Whitener
	whitened   []float64
	covariance *mat.Dense // of whitened: 0 along what the parameters take up, and otherwise 1
}

func (p *Problem) unexplained(b *basis, l *Local, farTimes float64) residual {
	covariance := linear.Plus(p.covariance(b), farTimes-1, b.products(p.linkage.far))
	// A parameter takes up a residual only as far as its prior reaches.
	r := residual{basis: b, white: linear.NewWhitener(linear.Plus(covariance, 1, b.products(l.tangents)))}
	r.whitened, r.covariance = r.whiten(floats.SubTo(make([]float64, len(p.Counts)), p.Counts, l.Expected)), r.white.Inside(covariance)
	return r
}

func (r residual) whiten(change []float64) []float64 {
	return linear.RowTimes(r.basis.along(change), r.white.Forward)
}

// A chiSquared is a squared length of a residual, and its mean if the model is true.
type chiSquared struct{ value, freedom float64 }

func (r residual) inAll() chiSquared {
	return chiSquared{linear.SquaredNorm(r.whitened), mat.Trace(r.covariance)}
}

func (r residual) along(change []float64) chiSquared {
	aim := r.whiten(change)
	x, norm := floats.Dot(aim, r.whitened), linear.SquaredNorm(aim)
	return chiSquared{x * x / norm, floats.Dot(linear.RowTimes(aim, r.covariance), aim) / norm}
}

// beyond returns the p-value of what a Hotelling statistic adds to that of some of its directions (Rao 1948), where
// n rows gave the covariance.
func (c chiSquared) beyond(part chiSquared, n float64) float64 {
	law := distuv.Beta{Alpha: (n - c.freedom) / 2, Beta: max(c.freedom-part.freedom, 1) / 2}
	return law.CDF(min((n-1+part.value)/(n-1+c.value), 1))
}

// ancestralScore is Rao's score test of the change of size above the root that the data would show best. The probe is nil if
// they would show none. The basis's other directions take out what they can of the noise along it.
func (p *Problem) ancestralScore(b *basis, l *Local, own int) (probe []float64, z, pValue float64) {
	if len(b.directions) == own {
		return nil, 0, 1
	}
	r, information := p.unexplained(b, l, farInOne), 2.0 // With less, even a doubling would lie within a standard error.
	for _, change := range l.ancestral {
		if shown := linear.SquaredNorm(r.whiten(change)); shown > information {
			probe, information = change, shown
		}
	}
	if probe == nil {
		return nil, 0, 1
	}
	// Weights that were estimated from the rows make the score scatter more than the rows show.
	score := r.along(probe)
	freedom := b.rows - 1 - float64(len(b.directions)-own)
	z = math.Copysign(math.Sqrt(score.value/score.freedom), floats.Dot(r.whiten(probe), r.whitened)) * freedom / (b.rows - 1)
	return probe, z, 2 * distuv.StudentsT{Sigma: 1, Nu: freedom}.CDF(-math.Abs(z))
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
