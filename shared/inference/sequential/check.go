package sequential

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/parallel"
	"github.com/demeflow/demeflow/shared/output/result"
)

const posteriorDraws = 4000 // A hundred lie beyond each end of a 95% interval.

// An estimate is what a modelRun ends with.
type estimate struct {
	draws   [][]float64
	weights []float64 // nil unless the run fell back on rejection

	posterior   *ensemble  // by the emulated likelihood
	inflation   float64    // the factor on the variance that the whole data sets asked for
	counted     float64    // the loci that the data is worth, before linkage
	covariance  *mat.Dense // of the observed means, before any discrepancy
	discrepancy discrepancy
	chiSquared  float64 // of the observed means, averaged over the posterior
	pValue      float64
}

// conclude tests the likelihood on the whole data sets, corrects it, and draws the posterior.
func (s *modelRun) conclude() {
	// A cap on the simulations can leave the blocks too small to vouch for all the data's precision.
	effective := s.resolved(s.plan.resolution)
	e, means, places := s.emulator, each(s.sums, termMeans), s.region.places()[:len(s.sums)]
	a := s.focus.accuracy(e.variances, e.loci, float64(s.plan.checkLoci()))
	apart, claimed := e.correctedApart(a.share, places, means, float64(s.loci))
	s.inflation = s.calibrate(newLikelihood(e, linear.Plus(claimed, 1/effective, e.locus), effective, s.observed.mean), apart)
	e = e.corrected(a, places, means)
	s.emulator = e
	s.counted = effective / max(1, s.inflation)
	s.covariance = linear.Scaled(max(1, s.inflation), linear.Plus(e.errorCovariance(), 1/effective, s.locus))
	s.discrepancy = findDiscrepancy(e, s.covariance, s.observed.mean)
	final := newLikelihood(e, s.discrepancy.widen(s.covariance), s.counted, s.observed.mean)
	s.posterior = s.region.temper(target{likelihood: final}, posteriorDraws)
	s.draws = valuesOf(s.posterior.particles)
	s.testFit()
	s.rounds = append(s.rounds, result.Round{
		Round: len(s.rounds) + 1, Kind: "check on whole data sets", Draws: len(s.sums), Loci: s.plan.checkLoci(),
		EffectiveLoci: s.counted / s.linkage, Misfit: s.inflation, Intervals: s.space.Intervals(s.draws, nil),
	})
	s.phase = finished
	if s.inflation > failedInflation {
		s.startFallback()
	}
}

// calibrate returns the factor on the likelihood's variance that gives the true parameters of the
// whole data sets the highest posterior density. With the region as their prior that is a proper
// score, so the factor is near 1 when the likelihood is right, and larger when it is too narrow.
func (s *modelRun) calibrate(l *likelihood, means [][]float64) float64 {
	const leastFactor, mostFactor, bisections = 0.25, 1000, 9 // to within 2%
	const rounding = 1e-6                                     // Without parameters the slope is 0 for any factor.
	data := each(means, l.project)
	chiSquared := mat.NewDense(len(data), len(s.region.particles), nil)
	logDets := make([]float64, len(s.region.particles))
	l.at(s.region.places(), func(j int, n *normal) {
		logDets[j] = n.logDet
		for i := range data {
			chiSquared.Set(i, j, n.chiSquared(data[i]))
		}
	})
	// The score is concave in the inverse of the factor, so bisection finds where its slope is 0.
	low, high := math.Log(leastFactor), math.Log(mostFactor)
	surprises := make([]float64, len(data))
	// A normal likelihood almost never surprises by more, and one wild data set must not set the factor.
	const surpriseBase, surprisePerParameter = 15, 1.5
	mostSurprise := surpriseBase + surprisePerParameter*float64(s.space.Dims())
	for range bisections {
		middle := (low + high) / 2
		parallel.InChunks(len(data), batch, s.threads, func(first, end int) {
			deviances := make([]float64, len(logDets))
			for i := first; i < end; i++ {
				row := chiSquared.RawRowView(i) // data set i was simulated at particle i
				surprise := row[i] - posteriorMean(row, floats.AddScaledTo(deviances, logDets, math.Exp(-middle), row))
				surprises[i] = min(surprise, mostSurprise*math.Exp(middle))
			}
		})
		if linear.Sum(surprises) > rounding {
			low = middle
		} else {
			high = middle
		}
	}
	return math.Exp((low + high) / 2)
}

// posteriorMean returns the mean of values weighted by exp(−deviance/2).
func posteriorMean(values, deviances []float64) float64 {
	const negligible = 20 // Beyond it a weight is a billionth of the greatest.
	least, total, mass := floats.Min(deviances), 0.0, 0.0
	for i, v := range values {
		if x := (deviances[i] - least) / 2; x < negligible {
			w := math.Exp(-x)
			total, mass = total+w*v, mass+w
		}
	}
	return total / mass
}

// testFit compares the observed means with the model's, allowing no discrepancy. Under the model,
// the chi-squared at a posterior draw has a degree of freedom for each independent term.
func (s *modelRun) testFit() {
	plain := newLikelihood(s.emulator, s.covariance, s.counted, s.observed.mean)
	chiSquared := make([]float64, len(s.draws))
	plain.at(s.posterior.places(), func(i int, n *normal) { chiSquared[i] = n.chiSquared(plain.observed) })
	s.chiSquared = plain.otherChiSquared + linear.Sum(chiSquared)/float64(len(chiSquared))
	s.pValue = distuv.ChiSquared{K: max(1, s.emulator.rank)}.Survival(s.chiSquared)
}
