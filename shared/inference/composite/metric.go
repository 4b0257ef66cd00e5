package composite

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// A metric turns an expected spectrum into residuals whose squares add up to twice a negative log-likelihood that
// allows for linkage. It has a variance for each of the directions that matter, and one for all the others.
type metric struct {
	Weights    []float64   `msgpack:"weights"`
	Directions [][]float64 `msgpack:"directions"`
	Scales     []float64   `msgpack:"scales"` // 1 over each direction's standard deviation
	Outside    float64     `msgpack:"outside"`
}

func (m *metric) fits(bins int) bool {
	return m == nil || len(m.Weights) == bins && len(m.Scales) == len(m.Directions) &&
		!slices.ContainsFunc(m.Directions, func(d []float64) bool { return len(d) != bins })
}

func (m *metric) directions() int {
	if m == nil {
		return 0
	}
	return len(m.Directions)
}

// residuals replaces expected counts.
func (m *metric) residuals(expected, counts []float64) {
	for bin, w := range m.Weights {
		expected[bin] = (expected[bin] - counts[bin]) * w * m.Outside
	}
	for k, direction := range m.Directions {
		floats.AddScaled(expected, (m.Scales[k]/m.Outside-1)*floats.Dot(expected, direction), direction)
	}
}

// Lengths in standard deviations, below which a change of the spectrum adds no direction.
const shortestTangent, shortestProbe = 0.02, 0.5

// Weigh makes the target a likelihood that allows for linkage, along the tangents and probes of some fits.
// The first gives the bins' variances.
func (p *Problem) Weigh(fits ...*Local) {
	b := p.newBasis(fits[0].Expected)
	b.extend(fits[0].tangents, shortestTangent)
	own := len(b.directions)
	others := p.linkage.sharing
	for i, l := range fits {
		others = slices.Concat(others, l.ancestral, l.others)
		if i > 0 {
			others = append(others, floats.SubTo(make([]float64, len(l.Expected)), l.Expected, fits[0].Expected))
			others = append(others, l.tangents...)
		}
	}
	b.extend(others, shortestProbe)
	b.extend([][]float64{fits[0].Expected}, shortestTangent) // The total, for a model without parameters.

	// An estimated covariance makes its inverse too large (Hartlap et al. 2007), and adds to the estimates' scatter
	// (Dodelson & Schneider 2013).
	rows, spare := b.rows, float64(len(b.directions)-own)
	inflation := (rows - 1) / (rows - spare - 3) * (1 + spare/rows)
	variances, rotation := linear.Eigen(p.covariance(b))
	m := &metric{Weights: b.weights}
	for k, variance := range variances {
		direction := make([]float64, len(b.weights))
		for i, old := range b.directions {
			floats.AddScaled(direction, rotation.At(i, k), old)
		}
		m.Directions = append(m.Directions, direction)
		m.Scales = append(m.Scales, 1/math.Sqrt(inflation*variance))
	}
	// A model that leaves these directions does so smoothly, where linkage counts for more than in the average bin.
	outside := -linear.Sum(variances)
	for _, row := range p.linkage.rows {
		outside += linear.SquaredNorm(b.weighted(row))
	}
	for bin, variance := range p.linkage.poisson {
		outside += variance * b.weights[bin] * b.weights[bin]
	}
	outside /= float64(max(1, len(b.weights)-len(variances)))
	m.Outside = 1 / math.Sqrt(inflation*max(outside, variances[len(variances)/2]))
	p.payload, p.local.Metric, p.local.Counts = nil, m, p.Counts
}

// WeighAround is [Problem.Weigh] for the intervals of one maximum of the Poisson likelihood, which it keeps as the best fit.
// Where flaws add shared SNPs, that maximum trusts their number too much, so the data stay the centre.
func (p *Problem) WeighAround(l *Local) {
	p.Weigh(&Local{Fit: l.Fit, Expected: l.Expected, tangents: l.tangents})
	// The draws' spectra are rough, so the centre must be too.
	p.Roughen(true)
	if !p.addsShared() || len(p.linkage.sharing) == 0 {
		p.local.Counts, _ = p.Expected(l.Fit) // It has just given one.
	}
}

// Widen multiplies the metric's variances.
func (p *Problem) Widen(factor float64) {
	m := *p.local.Metric
	m.Scales = floats.ScaleTo(make([]float64, len(m.Scales)), 1/math.Sqrt(factor), m.Scales)
	m.Outside /= math.Sqrt(factor)
	p.payload, p.local.Metric = nil, &m
}

// Discrepancy returns how many times the metric's variances must be for a fit to lie no further from the data, along
// the metric's directions, than a true model often does. It is at least 1.
func (p *Problem) Discrepancy(f Fit) (float64, error) {
	residuals, err := p.Expected(f)
	if err != nil {
		return 0, err
	}
	m, squares := p.local.Metric, 0.0
	m.residuals(residuals, p.Counts)
	for _, direction := range m.Directions {
		x := floats.Dot(residuals, direction)
		squares += x * x
	}
	freedom := max(float64(len(m.Directions)-len(f.Values)), float64(len(m.Directions))/3)
	return max(1, squares/(freedom+1.5*math.Sqrt(2*freedom))), nil
}

// Temper fits models under the metric, widens it by the discrepancy of the closest, and fits them again.
// More data then cannot give narrow intervals, or a sure choice, to models that are all wrong.
func (p *Problem) Temper(fits []Fit) (_ []Fit, discrepancy float64, err error) {
	const gain = 0.02
	if fits, err = p.Refit(fits, gain); err != nil {
		return nil, 0, err
	}
	closest := slices.MinFunc(fits, func(a, b Fit) int { return cmp.Compare(a.Cost, b.Cost) })
	if discrepancy, err = p.Discrepancy(closest); err != nil || discrepancy == 1 {
		return fits, discrepancy, err
	}
	p.Widen(discrepancy)
	fits, err = p.Refit(fits, gain)
	return fits, discrepancy, err
}
