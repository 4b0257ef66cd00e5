package sequential

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/inference/surface"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

// The limits in this file lie at least four standard deviations from what is expected.

const trainingLoci = 100 // in a pair

// wide's coordinate is its value.
var wide = free(prior.Uniform("x", -20, 20))

// train fits an emulator to pairs whose places are uniform in [−1, 1], for a data set of 1,000 loci at 0.
func (m toy) train(count int, rng *random.Stream) (*emulator, *observation) {
	pairs := make([]pair, count)
	for i := range pairs {
		at := each(m.prior.Free, func(prior.Parameter) float64 { return 2*rng.Float64() - 1 })
		a, b := m.sums(at, trainingLoci/2, rng), m.sums(at, trainingLoci/2, rng)
		pairs[i] = pair{at, trainingLoci, floats.AddTo(slices.Clone(a), a, b), floats.SubTo(b, a, b), 1}
		floats.Scale(1.0/trainingLoci, pairs[i].mean)
		floats.Scale(1.0/trainingLoci, pairs[i].half)
	}
	zeros := make([]float64, len(m.prior.Free))
	observed := newObservation(m.observe(zeros, 1000, rng.Uint64()), nil)
	return fitEmulator(surface.NewSpace(m.prior), pairs, zeros, observed, 1), observed
}

func curve(f func(x float64) float64, idle int) toy {
	return normalToy(wide, func(v []float64) []float64 { return append([]float64{f(v[0])}, make([]float64, idle)...) })
}

func identity(x float64) float64 { return x }

func (e *emulator) target(observed *observation, wide bool) target {
	return target{newLikelihood(e, linear.Scaled(1/observed.loci, e.locus), observed.loci, observed.mean), wide}
}

func (t target) ratioAt(x float64) float64 {
	return t.logRatios(t.likelihood.space, []particle{{at: []float64{x}, values: []float64{x}}})[0]
}

func TestAnEstimatedCovarianceClaimsNoFalsePrecision(t *testing.T) {
	// The true covariance is the identity, so weights W give an estimate the variance tr W², and claim tr W.
	e, _ := curve(identity, 59).train(300, new(random.New(seed)))
	var weights mat.Dense
	if err := weights.Inverse(e.locus); err != nil {
		t.Fatal(err)
	}
	if ratio := mat.Trace(linear.Product(&weights, &weights)) / mat.Trace(&weights); !(ratio > 0.85 && ratio < 1.15) {
		t.Errorf("the true variance is %.2f times the claimed one", ratio)
	}
}

func TestWhatThePolynomialsMissIsCounted(t *testing.T) {
	e, _ := curve(func(x float64) float64 { return x + 0.2*math.Sin(200*x) }, 2).train(1000, new(random.New(seed)))
	if got := e.errorCovariance().At(0, 0); !(got > 0.015 && got < 0.025) {
		t.Errorf("the error's variance is %.4f, want the ripple's 0.02", got)
	}
}

func TestNoiseIsNotTakenForSignal(t *testing.T) {
	e, _ := curve(identity, 40).train(500, new(random.New(seed)))
	if idle := (mat.Trace(e.signal) - e.signal.At(0, 0)) * e.loci; !(idle > 0 && idle < 90) || math.Abs(e.signal.At(0, 0)-1.0/3) > 0.06 {
		t.Errorf("the idle terms have a signal of %.0f; plain regression gives them 40 for each polynomial", idle)
	}
	if quadratic := linear.SquaredNorm(e.coefficients.RawRowView(2)); !(quadratic < 15) {
		t.Errorf("the quadratic's coefficients have a chi-squared of %.0f, where plain regression gives 41", quadratic)
	}
}

func TestTheErrorAtThePosteriorIsAsClaimed(t *testing.T) {
	const trials, dataSets = 300, 10
	m, rng := curve(func(x float64) float64 { return 3 * (x + x*x/4) }, 0), random.New(seed)
	var before, after, claimed, apartError, apartClaimed float64
	for range trials {
		e, observed := m.train(100, &rng)
		region := &ensemble{space: e.space}
		for range 200 {
			at := []float64{0.05 * rng.Normal()}
			region.particles = append(region.particles, particle{at: at, values: at})
		}
		places := region.places()[:dataSets]
		means := each(places, func(at []float64) []float64 { return []float64{m.sums(at, 1000, &rng)[0] / 1000} })
		a := newFocus(e, region, e.target(observed, false), dataSets).accuracy(e.variances, e.loci, dataSets*1000)
		corrected := e.corrected(a, places, means)
		apart, claim := e.correctedApart(a.share, places, means, 1000)
		for i, mean := range apart {
			apartError += square(mean[0]-e.predict(places).At(i, 0)) / dataSets
		}
		apartClaimed += claim.At(0, 0) - e.lack.At(0, 0) + 1.0/1000
		before += square(e.predict([][]float64{{0}}).At(0, 0))
		after += square(corrected.predict([][]float64{{0}}).At(0, 0))
		claimed += corrected.errorCovariance().At(0, 0) - corrected.lack.At(0, 0)
	}
	if !(after > 0.65*claimed && after < 1.35*claimed && after < 0.6*before) {
		t.Errorf("the squared error is %.2f times the claimed one, and %.2f times that before the correction", after/claimed, after/before)
	}
	if ratio := apartError / apartClaimed; !(ratio > 0.92 && ratio < 1.1) {
		t.Errorf("the data sets of the check err %.2f times as much as is claimed", ratio)
	}
}

func TestAFalseModeBeyondTheDataIsPenalised(t *testing.T) {
	// Within its data the curve is a parabola, which returns to the observed value at 4.
	e, observed := curve(func(x float64) float64 { return x - x*x/4 }, 1).train(500, new(random.New(seed)))
	posterior, far := e.target(observed, false), math.Inf(-1)
	for x := 2.0; x < 8; x += 0.005 {
		far = max(far, posterior.ratioAt(x))
	}
	if near := posterior.ratioAt(observed.mean[0]); !(far < near-10) {
		t.Errorf("the log density is %.1f at the false mode, and %.1f at the true one", far, near)
	}
	for x := 3.0; x < 8; x += 0.01 {
		if weight := posterior.relevance([][]float64{{x}})[0]; !(weight < 0.01) {
			t.Fatalf("a pair at %.2f would weigh %.2f in the next fit", x, weight)
		}
	}
}

func TestARegionHasHeavyTailsThatCountLessInTheFit(t *testing.T) {
	e, observed := curve(identity, 1).train(500, new(random.New(seed)))
	region, centre := e.target(observed, true), observed.mean[0]
	far := centre + 8*math.Sqrt(widening/observed.loci)
	if drop := region.ratioAt(centre) - region.ratioAt(far); !(drop > 5 && drop < 16) {
		t.Errorf("eight standard deviations out, the log density has dropped by %.1f; a normal's drops by 32", drop)
	}
	if weights := region.relevance([][]float64{{centre}, {far}}); !(weights[0] > 0.99 && weights[1] < 0.01) {
		t.Errorf("the centre and the tail weigh %.3f", weights)
	}
}

func TestTheVarianceFollowsTheMeanDownToAFloor(t *testing.T) {
	e, observed := poissonToy(wide, func(v []float64) []float64 { return []float64{1 + v[0]} }).train(2000, new(random.New(seed)))
	var variances [2]float64
	e.target(observed, false).likelihood.at([][]float64{{0.8}, {-0.99}}, func(i int, n *normal) { variances[i] = 1 / n.precisions[0] })
	if !(variances[0] > 1.45 && variances[0] < 2.15 && variances[1] >= 0.5) {
		t.Errorf("the relative variances are %.2f, want 1.8 and the floor of 0.5", variances)
	}
	// A tenth of a locus tells two places apart by their variances alone.
	vague := target{likelihood: newLikelihood(e, linear.Scaled(10, e.locus), 0.1, observed.mean)}
	if got, want := vague.ratioAt(0.8)-vague.ratioAt(-0.3), -math.Log(1.8/0.7)/2; !(math.Abs(got-want) < 0.2) {
		t.Errorf("the log densities differ by %.2f, want %.2f", got, want)
	}
}

func TestARareEventHasTheNoiseOfTwo(t *testing.T) {
	m := poissonToy(wide, func([]float64) []float64 { return []float64{5, 1e-4} })
	e, observed := m.train(2000, new(random.New(seed)))
	if events := e.locus.At(1, 1) * observed.loci; !(events > 2) && observed.mean[1] == 0 {
		t.Errorf("a data set's count has a variance of %.2f", events)
	}
}

func TestARegionThatHasNotReachedTheDataIsNoWrongModel(t *testing.T) {
	e, observed := curve(identity, 2).train(500, new(random.New(seed)))
	edge := free(prior.Uniform("x", -1, 1))
	e.space = surface.NewSpace(edge)
	covariance := linear.Scaled(1/observed.loci, e.locus)
	if d := findDiscrepancy(e, covariance, []float64{1.25, 0, 0}); d.terms != nil {
		t.Errorf("a gap along the model gives %+v", d)
	}
	if d := findDiscrepancy(e, covariance, []float64{0, 0.25, 0}); d.terms == nil {
		t.Error("as wide a gap across the model gives no discrepancy")
	}
}

func TestAMisfitInOneTermWidensAllAndThatTermMost(t *testing.T) {
	e, observed := curve(identity, 19).train(500, new(random.New(seed)))
	covariance := linear.Scaled(1/observed.loci, e.locus)
	far := slices.Clone(observed.mean)
	far[1] = 1
	if d := findDiscrepancy(e, covariance, far); !(d.terms[1] > 0.5 && d.terms[2] < 0.2) {
		t.Errorf("the terms gain %.2g", d.terms[:3])
	}
	// The second term is so precise that a trace of variance in each would explain a chi-squared of 1,000.
	precise := linear.Repeat(1/observed.loci, len(far))
	precise[1], observed.mean[1] = 1e-7, 0.01
	e.signal.Zero()
	e.coefficients.Zero()
	if d := findDiscrepancy(e, linear.Diagonal(precise), observed.mean); !(d.factor > 5) {
		t.Errorf("the factor is %.1f", d.factor)
	}
}

func TestFewPairsForManyParameters(t *testing.T) {
	const dims, pairs = 10, 200
	e, observed := normalToy(free(slices.Repeat(wide.Free, dims)...), slices.Clone).train(pairs, new(random.New(seed)))
	if variance := mat.Trace(linear.Gram(e.residuals, pairs)) / dims; !(variance > 0.85 && variance < 1.15) {
		t.Errorf("the residuals have a variance of %.2f, want a locus's 1", variance)
	}
	if d := findDiscrepancy(e, linear.Scaled(1/observed.loci, e.locus), observed.mean); d.terms != nil {
		t.Errorf("data that lies between the pairs gives %+v", d)
	}
}

func TestChanceMakesLittleCurvatureAndFewTrends(t *testing.T) {
	const trials = 300
	rng, curvature, trends := random.New(seed), 0.0, 0
	for range trials {
		e, observed := curve(func(x float64) float64 { return x / 10 }, 0).train(100, &rng)
		curvature += square(e.coefficients.At(2, 0)) / trials
		trends += len(e.target(observed, false).likelihood.trends)
	}
	if !(curvature < 0.75 && trends < trials/3) {
		t.Errorf("the curvature's chi-squared is %.2f, where plain regression gives 1, and %d variances have a trend", curvature, trends)
	}
}

func TestPairsWithoutEventsDoNotFailAnEmulator(t *testing.T) {
	e, _ := poissonToy(wide, func(v []float64) []float64 { return []float64{max(0, v[0])} }).train(2000, new(random.New(seed)))
	e.lack, e.estimation = linear.Scaled(0, e.lack), linear.Scaled(0, e.lack)
	at := []float64{-0.5}
	// The emulator is off by a tenth of an event.
	fresh := pair{at, trainingLoci, []float64{e.predict([][]float64{at}).At(0, 0) + 0.1/trainingLoci}, []float64{0}, 1}
	if ratio := e.test([]pair{fresh}); !(ratio < settledRatio) {
		t.Errorf("the error ratio is %g", ratio)
	}
}

func TestOneParticleDoesNotStandForAPosterior(t *testing.T) {
	e, observed := curve(identity, 0).train(100, new(random.New(seed)))
	region := &ensemble{space: e.space}
	for x := -1.0; x < 1; x += 0.01 {
		region.particles = append(region.particles, particle{at: []float64{x}, values: []float64{x}})
	}
	observed.loci = 1e8
	if f := newFocus(e, region, e.target(observed, false), 1); !(f.square[1]-square(f.mean[1]) > 0.01) {
		t.Errorf("the slope's polynomial has a mean of %g and a mean square of %g", f.mean[1], f.square[1])
	}
}

func TestTemperingKeepsTheMassOfANarrowTarget(t *testing.T) {
	const sd = 1e-4
	e, observed := curve(identity, 0).train(2000, new(random.New(seed)))
	c, err := newEnsemble(e.space, 700, 1, random.New(seed))
	if err != nil {
		t.Fatal(err)
	}
	observed.loci = 1 / square(sd)
	if got, want := c.temper(e.target(observed, false), 700).logMass, math.Log(math.Sqrt(2*math.Pi)*sd/40); !(math.Abs(got-want) < 0.7) {
		t.Errorf("the log mass is %.2f, want %.2f", got, want)
	}
}
