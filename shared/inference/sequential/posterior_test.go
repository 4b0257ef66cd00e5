package sequential

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// These tests compare one run with the exact posterior of the same data, so only the emulator's
// and the sampler's noise can fail them. Neither did with any -seed from 1 to 12.

// plain has two informative terms, two that are noise, one that is constant and one that is collinear.
func plain(joint *prior.Joint) toy {
	inner := normalToy(joint, func(v []float64) []float64 { return []float64{v[0], math.Log(v[1]), 0, 0} })
	return toy{joint, func(values []float64, loci float64, rng *random.Stream) []float64 {
		sums := inner.sums(values, loci, rng)
		return append(sums, loci, sums[0]-2*sums[1])
	}}
}

var plainPrior = free(prior.Uniform("a", -5, 5), prior.LogUniform("b", 1, 1e4), prior.Uniform("idle", 0, 1))

func TestExactPosteriorAndIdleParameter(t *testing.T) {
	o, means := plain(plainPrior).infer(t, []float64{1, 50, 0.5}, 10_000, seed)
	wantNormal(t, "a", margin(o, parameter(0)), means[0], 0.01)
	wantNormal(t, "log b", margin(o, func(v []float64) float64 { return math.Log(v[1]) }), means[1], 0.01)
	for _, level := range []float64{0.025, 0.25, 0.5, 0.75, 0.975} {
		if q := margin(o, parameter(2)).Quantile(level); !(math.Abs(q-level) < 0.08) {
			t.Errorf("the idle parameter's %g quantile is %.3f, not its prior's", level, q)
		}
	}
}

func TestRowOrderAndThreadsChangeNothing(t *testing.T) {
	m := plain(plainPrior)
	observed := m.observe([]float64{1, 50, 0.5}, 500, seed)
	_, first := solve(t, toyProblem(observed, seed, m), nil, m)
	shared := toyProblem(observed, seed, m)
	shared.threads = 3
	_, second := solve(t, shared, slices.Reverse, m)
	first.Amend, second.Amend = nil, nil // Functions are never equal.
	if !reflect.DeepEqual(first, second) {
		t.Error("the outcomes differ")
	}
}

func TestCurvedRidge(t *testing.T) {
	m := normalToy(free(prior.Uniform("a", 0, 2), prior.Uniform("b", 0, 2)),
		func(v []float64) []float64 { return []float64{3 * math.Hypot(v[0], v[1]), 0} })
	o, means := m.infer(t, []float64{0.6, 0.8}, 2500, seed)
	wantNormal(t, "radius", margin(o, func(v []float64) float64 { return 3 * math.Hypot(v[0], v[1]) }), means[0], 0.02)
	angle := margin(o, func(v []float64) float64 { return math.Atan2(v[0], v[1]) / (math.Pi / 2) })
	for _, level := range []float64{0.025, 0.5, 0.975} {
		if q := angle.Quantile(level); !(math.Abs(q-level) < 0.08) {
			t.Errorf("the %g quantile along the ridge is %.3f", level, q)
		}
	}
}

func TestTwoModesKeepTheirWeights(t *testing.T) {
	// The negative mode is three times as steep, so it holds a quarter of the mass.
	fold := func(v []float64) float64 { return max(v[0], -3*v[0]) }
	m := normalToy(free(prior.Uniform("x", -2, 4), prior.Uniform("y", -3, 3)),
		func(v []float64) []float64 { return []float64{fold(v), v[1] + fold(v), 0} })
	o, means := m.infer(t, []float64{2, 0}, 2500, seed)
	wantNormal(t, "folded x", margin(o, fold), means[0], 0.02)
	if share := margin(o, parameter(0)).CDF(0); !(math.Abs(share-0.25) < 0.1) {
		t.Errorf("the negative mode holds %.2f, want 0.25", share)
	}
}

func TestCornerWhereTheVarianceIsExtreme(t *testing.T) {
	m := poissonToy(free(prior.Uniform("N", 100, 10_000), prior.LogUniform("rate", 0.01, 100)),
		func(v []float64) []float64 { return []float64{200 / v[0], v[1]} })
	const loci = 5000
	o, means := m.infer(t, []float64{108, 0.02}, loci, seed)
	wantNormal(t, "200/N", margin(o, func(v []float64) float64 { return 200 / v[0] }), means[0], math.Sqrt(means[0]/loci))
	wantNormal(t, "rate", margin(o, parameter(1)), means[1], math.Sqrt(means[1]/loci))
}

func TestTwelveParameters(t *testing.T) {
	joint, truth := free(), make([]float64, 12)
	for i := range truth {
		joint.Free, truth[i] = append(joint.Free, prior.LogUniform(string(rune('a'+i)), 0.1, 10)), 0.5+0.2*float64(i)
	}
	term := func(v []float64, i int) float64 { return math.Sqrt(v[i]) + math.Log(v[(i+1)%12])/4 }
	m := normalToy(joint, func(v []float64) (means []float64) {
		for i := range v {
			means = append(means, term(v, i))
		}
		return means
	})
	o, means := m.infer(t, truth, 2500, seed)
	for i := range truth {
		wantNormal(t, joint.Free[i].Name, margin(o, func(v []float64) float64 { return term(v, i) }), means[i], 0.02)
	}
}

func TestWrongModelIsNamedAndWidens(t *testing.T) {
	joint := free(prior.Uniform("a", -5, 5))
	shifted := func(by float64) toy {
		return normalToy(joint, func(v []float64) []float64 { return []float64{v[0], v[0], v[0], v[0], by, 0} })
	}
	last := 0.0
	for _, by := range []float64{0, 0.15, 1.5} {
		_, o := solve(t, toyProblem(shifted(by).observe([]float64{1}, 2500, seed), seed, shifted(0)), nil, shifted(0))
		a := margin(o, parameter(0))
		width := a.Quantile(0.975) - a.Quantile(0.025)
		if !(width > 1.3*last) {
			t.Errorf("shift %g: width %.3f after %.3f", by, width, last)
		}
		if by > 0 && (o.Fit.PValue > 1e-3 || !finding.ModelDiscrepancy.In(o.Findings) || len(o.Fit.Misfits) == 0 || o.Fit.Misfits[0] != "s4") {
			t.Errorf("shift %g: p = %g, misfits %v, warnings %q", by, o.Fit.PValue, o.Fit.Misfits, o.Findings)
		}
		rounds, predicted := o.Models[0].Rounds, o.Fit.Checks[0]
		if region := rounds[len(rounds)-2].Intervals[0].Value; !(region.Q975-region.Q025 > 0.8*width) {
			t.Errorf("shift %g: the simulations span only %+v, for a posterior %.3f wide", by, region, width)
		}
		if !(predicted.Q975-predicted.Q025 < 1.3*3.92*0.02) {
			t.Errorf("shift %g: the predictions have widened too, which would hide a misfit: %+v", by, predicted)
		}
		last = width
	}
}

func TestLociThatVaryMoreDoNotShrinkAMisfit(t *testing.T) {
	// The model has four equal rates. The data's differ a little, and each locus scales them by an
	// exponential factor. The mean count still estimates the rate, with that factor's variance.
	const loci, rate = 2500, 50
	joint := free(prior.LogUniform("rate", 1, 1000))
	model := poissonToy(joint, func(v []float64) []float64 { return slices.Repeat(v, 4) })
	for _, by := range []float64{0.01, 0.1} {
		uneven := poissonToy(joint, func(v []float64) []float64 {
			return []float64{v[0] * (1 - by), v[0] * (1 + by), v[0], v[0]}
		})
		varying := toy{joint, func(v []float64, n float64, rng *random.Stream) []float64 {
			return uneven.sums([]float64{v[0] * rng.Exp()}, n, rng)
		}}
		observed := varying.observe([]float64{rate}, loci, seed)
		_, o := solve(t, toyProblem(observed, seed, model), nil, model)
		mean, got := linear.LongSum(observed.Terms)/(4*loci), margin(o, parameter(0))
		if rank := got.CDF(mean); !(rank > 0.25 && rank < 0.75) {
			t.Errorf("rates off by %g: the median is %.1f, for a mean count of %.1f", by, got.Quantile(0.5), mean)
		}
		if width := got.Quantile(0.975) - got.Quantile(0.025); !(width > 0.88*3.92*rate/math.Sqrt(loci)) {
			t.Errorf("rates off by %g: the interval is only %.1f wide", by, width)
		}
	}
}

func TestLinkedLociCountAsFewer(t *testing.T) {
	// Each independent locus appears nine times in a row.
	m := normalToy(free(prior.Uniform("a", -5, 5)), func(v []float64) []float64 { return []float64{v[0], 0} })
	rng := random.New(seed)
	var total sumstat.Sums
	var stretches []sumstat.Sums
	for range 2500 {
		locus := locusSums(m.sums([]float64{1}, 1, &rng))
		for range 9 {
			total.Add(locus)
			stretches = append(stretches, locus)
		}
	}
	p := toyProblem(total, seed, m)
	p.observed = newObservation(total, stretches)
	_, o := solve(t, p, nil, m)
	wantNormal(t, "a", margin(o, parameter(0)), p.observed.mean[0], 0.02)
}

func TestBayesFactorIsExact(t *testing.T) {
	const loci = 400
	point := normalToy(free(), func([]float64) []float64 { return []float64{0, 0} })
	line := normalToy(free(prior.Uniform("a", -1, 1)), func(v []float64) []float64 { return []float64{v[0], 0} })
	far := normalToy(line.prior, func(v []float64) []float64 { return []float64{v[0], 1} })
	observed := line.observe([]float64{0}, loci, seed)
	observed.Terms[0] = 0.1 * loci // two standard errors from the point
	_, o := solve(t, toyProblem(observed, seed, point, line, far), nil, point, line, far)
	want := -2 + math.Log(math.Sqrt(loci/(2*math.Pi))/0.5)
	if got := math.Log(o.Models[0].Probability / o.Models[1].Probability); !(math.Abs(got-want) < 0.6) || o.Models[2].Probability > 1e-6 {
		t.Errorf("log Bayes factor %.2f, want %.2f; the wrong model has %g", got, want, o.Models[2].Probability)
	}
}

func TestAModelGainsNothingByALargerCovariance(t *testing.T) {
	m := curve(identity, 30)
	r, _ := solve(t, toyProblem(m.observe([]float64{1}, 100, seed), seed, m, m), nil, m, m)
	r.All[0].covariance = linear.Scaled(2, r.All[0].covariance)
	if p := r.probabilities()[0]; !(p > 0.1 && p < 0.9) {
		t.Errorf("one of two equal models has a probability of %.3f", p)
	}
}

func TestOneStatisticIsNoMisfitWhereTheWholeFits(t *testing.T) {
	const loci = 100
	m := curve(identity, 30)
	observed := m.observe([]float64{0}, loci, seed)
	clear(observed.Terms)
	observed.Terms[1] = 4.5 * math.Sqrt(loci)
	if _, o := solve(t, toyProblem(observed, seed, m), nil, m); o.Fit.PValue < 0.05 || o.Fit.Checks[1].PValue > 0.01 || len(o.Fit.Misfits) > 0 {
		t.Errorf("p = %g, with misfits %v and %+v", o.Fit.PValue, o.Fit.Misfits, o.Fit.Checks[1])
	}
}

func TestSimulationsCapTheRun(t *testing.T) {
	m := plain(plainPrior)
	p := toyProblem(m.observe([]float64{1, 50, 0.5}, 10_000, seed), seed, m)
	p.simulations = 30
	_, o := solve(t, p, nil, m)
	var loci int64
	for _, round := range o.Models[0].Rounds {
		loci += round.Loci
	}
	if loci > 30*10_000 {
		t.Errorf("%d loci were simulated", loci)
	}
	if rank := margin(o, parameter(0)).CDF(p.observed.mean[0]); !(rank > 0.05 && rank < 0.95) {
		t.Errorf("the exact median has rank %.3f", rank)
	}
	p.simulations = 5
	if _, err := newRun(p); err == nil || !strings.Contains(err.Error(), "needs at least 21 simulations") {
		t.Errorf("a cap of 5 gave %v", err)
	}
}

func TestFailedLikelihoodFallsBackOnRejection(t *testing.T) {
	// Noise shared by a block's loci does not average out, and only whole data sets show how large it is.
	const loci, sd = 2500, 0.2
	for _, dims := range []int{1, 3} {
		joint := free(prior.Uniform("a", -5, 5), prior.Uniform("b", -5, 5), prior.Uniform("c", -5, 5))
		joint.Free = joint.Free[:dims]
		inner := normalToy(joint, func(v []float64) []float64 { return append(slices.Clone(v), 0) })
		m := toy{joint, func(v []float64, n float64, rng *random.Stream) []float64 {
			sums := inner.sums(v, n, rng)
			for i := 0; n == loci && i < dims; i++ {
				sums[i] += n * sd * rng.Normal()
			}
			return sums
		}}
		o, means := m.infer(t, slices.Repeat([]float64{1}, dims), loci, seed)
		rounds := o.Models[0].Rounds
		if last := rounds[len(rounds)-1]; last.Kind != "rejection on whole data sets" || len(o.Findings) != 1 || !finding.LikelihoodFailed.In(o.Findings) {
			t.Fatalf("the last round was %q, with warnings %q", last.Kind, o.Findings)
		}
		// Rejection errs wide, and the tails of some hundred weighted draws are rough.
		a := margin(o, parameter(0))
		width, rank := (a.Quantile(0.975)-a.Quantile(0.025))/(3.92*sd), a.CDF(means[0])
		if !(width > 0.75 && width < 2.2 && rank > 0.25 && rank < 0.75) {
			t.Errorf("%d parameters: the interval is %.2f times the exact one, whose median has rank %.2f", dims, width, rank)
		}
	}
}
