package sequential

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// An observation is the observed data set as the likelihood sees it.
type observation struct {
	loci        float64
	genealogies float64 // about as many independent ones as the loci hold
	mean        []float64
	covariance  *mat.Dense // between loci
	// stretches has a row for each run of neighbouring loci, in order along the chromosomes: the
	// sum of their deviations from the mean. It is nil when the loci are unlinked.
	stretches   *mat.Dense
	chromosomes []int32 // where each stretch starts, or nil if that is unknown
}

func newObservation(total sumstat.Sums, stretches []sumstat.Sums) *observation {
	k, loci := len(total.Terms), float64(total.Loci)
	o := &observation{loci: loci, genealogies: loci, mean: termMeans(total), covariance: mat.NewDense(k, k, nil)}
	for i := range k {
		for j, sum := range total.Products[i*(i+1)/2:][:i+1] {
			c := sum/loci - o.mean[i]*o.mean[j]
			if i == j {
				c = max(0, c)
			}
			o.covariance.Set(i, j, c)
			o.covariance.Set(j, i, c)
		}
	}
	if len(stretches) > 1 {
		o.stretches = mat.NewDense(len(stretches), k, nil)
		for i, s := range stretches {
			floats.AddScaledTo(o.stretches.RawRowView(i), s.Terms, -float64(s.Loci), o.mean)
		}
	}
	return o
}

func termMeans(s sumstat.Sums) []float64 {
	return floats.ScaleTo(make([]float64, len(s.Terms)), 1/float64(s.Loci), s.Terms)
}

// spread returns the covariance of one locus: the simulated one, raised wherever the observed loci
// clearly vary more. That covers rates that vary between loci, and events too rare to be normal.
func (o *observation) spread(e *emulator) *mat.Dense {
	white := linear.NewWhitener(e.locus)
	const clearExcess, margin = 2, 1.3 // Terms have heavy tails, so chance goes past Marchenko & Pastur's edge.
	edge := max(clearExcess, margin*square(1+math.Sqrt(e.rank/o.loci)))
	raised := white.Outside(linear.Spectral(white.Inside(o.covariance), func(v float64) float64 {
		return max(1, v*(1-square(edge/max(v, edge))))
	}))
	// Loci vary most along their own mean, so a fit weighted by that covariance would shrink any misfit
	// by shrinking every size (Peelle's puzzle). Without its covariances between the directions that the
	// parameters move and the rest, the excess widens the posterior and leaves its centre (Rao 1967).
	axes := e.mainAxes(e.locus)
	moved := linear.Product(axes, linear.Product(axes.T(), e.locus))
	rest := linear.Plus(linear.Diagonal(linear.Repeat(1, len(o.mean))), -1, moved)
	return linear.Plus(linear.Sandwich(raised, moved), 1, linear.Sandwich(raised, rest))
}

// linkage returns the factor by which linked loci make the mean vary more than independent ones:
// the largest integrated autocorrelation along the directions that the parameters move most.
func (o *observation) linkage(e *emulator) float64 {
	if o.stretches == nil {
		return 1
	}
	axes := e.mainAxes(e.locus)
	series, alone := linear.Product(o.stretches, axes), linear.Sandwich(o.covariance, axes)
	factor := 1.0
	for i := range alone.RawMatrix().Rows {
		if variance := alone.At(i, i); variance > 1e-6 { // Below that the observed loci are all alike.
			x, independent := mat.Col(nil, i, series), o.loci*variance
			factor = max(factor, min(overdispersion(x, independent), o.betweenChromosomes(x)/independent))
		}
	}
	return min(factor, o.loci)
}

// fewestBatches is the shortest series whose variance says anything.
const fewestBatches = 6

// betweenChromosomes bounds the variance of a centred series' sum by the spread of the chromosomes' sums, which are
// independent. A long run of autocovariances, which chance can give, would otherwise count for ten times too much.
func (o *observation) betweenChromosomes(x []float64) float64 {
	const below = 0.16 // the chance that the bound is too low: it is one standard deviation above the estimate
	var sums, shares []float64
	for i, chromosome := range o.chromosomes {
		if i == 0 || chromosome != o.chromosomes[i-1] {
			sums, shares = append(sums, 0), append(shares, 0)
		}
		sums[len(sums)-1] += x[i]
		shares[len(sums)-1] += 1 / float64(len(x))
	}
	batches := 1 / linear.SquaredNorm(shares) // Unequal chromosomes count as fewer.
	if len(sums) == 0 || batches < fewestBatches {
		return math.Inf(1)
	}
	return linear.SquaredNorm(sums) * batches / distuv.ChiSquared{K: batches - 1}.Quantile(below)
}

// overdispersion returns the variance of a centred series' sum over what independence would give.
// Mutation noise can hide a correlation that is weak but reaches far, so the series is looked at in
// ever longer batches, and a longer one counts if it varies more than the last estimate allows.
func overdispersion(x []float64, independent float64) float64 {
	const level = 0.02 // The level is low since every length of batch is tested.
	factor := 1.0
	for ; len(x) >= fewestBatches; x = halve(x) {
		freedom := float64(len(x) - 1)
		ratio := linear.SquaredNorm(x) / independent * float64(len(x)) / freedom
		if (distuv.ChiSquared{K: freedom}).Survival(freedom*ratio/factor) < level {
			factor = max(ratio, longRunSquares(x)/independent)
		}
	}
	return factor
}

// halve adds neighbours two by two.
func halve(x []float64) []float64 {
	sums := make([]float64, (len(x)+1)/2)
	for i, v := range x {
		sums[i/2] += v
	}
	return sums
}

// longRunSquares estimates the variance of a centred series' sum, from its initial positive
// sequence of autocovariances (Geyer 1992).
func longRunSquares(x []float64) float64 {
	n := len(x)
	total, lag := -linear.SquaredNorm(x), 0
	for ; lag+1 < n/4+2; lag += 2 {
		both := floats.Dot(x[:n-lag], x[lag:]) + floats.Dot(x[:n-lag-1], x[lag+1:])
		if both <= 0 {
			break
		}
		total += 2 * both
	}
	// Centring took a share from every lag. The estimate then has about 1/share degrees of freedom,
	// and the last factor gives it the variance of Student's t. Both are bounded for a short series.
	share := float64(max(1, 2*lag-1)) / float64(n)
	return total / max(0.25, 1-share) / max(0.4, 1-2*share)
}
