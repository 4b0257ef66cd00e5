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
		at := []float64{2*rng.Float64() - 1}
		a, b := m.sums(at, trainingLoci/2, rng), m.sums(at, trainingLoci/2, rng)
		pairs[i] = pair{at, trainingLoci, floats.AddTo(slices.Clone(a), a, b), floats.SubTo(b, a, b), 1}
		floats.Scale(1.0/trainingLoci, pairs[i].mean)
		floats.Scale(1.0/trainingLoci, pairs[i].half)
	}
	observed := newObservation(m.observe([]float64{0}, 1000, rng.Uint64()), nil)
	return fitEmulator(surface.NewSpace(m.prior), pairs, []float64{0}, observed, 1), observed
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
	var before, after, claimed float64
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
		before += square(e.predict([][]float64{{0}}).At(0, 0))
		after += square(corrected.predict([][]float64{{0}}).At(0, 0))
		claimed += corrected.errorCovariance().At(0, 0) - corrected.lack.At(0, 0)
	}
	if !(after > 0.65*claimed && after < 1.35*claimed && after < 0.6*before) {
		t.Errorf("the squared error is %.2f times the claimed one, and %.2f times that before the correction", after/claimed, after/before)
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
