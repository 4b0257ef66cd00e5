package sequential

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/inference/surface"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

var line = normalToy(free(prior.Uniform("a", -5, 5)), func(v []float64) []float64 { return []float64{v[0], 0} })

// tampered solves a problem of the line, after change has had each stage's rows.
func tampered(t *testing.T, loci int, change func(stage int, rows []study.Row)) (*result.Outcome, float64) {
	t.Helper()
	p, stage := toyProblem(line.observe([]float64{1}, loci, seed), seed, line), 0
	_, o := solve(t, p, func(rows []study.Row) {
		stage++
		change(stage, rows)
	}, line)
	return o, p.observed.mean[0]
}

func TestAFailedEmulatorShortensTheStepAndTheRegionRecovers(t *testing.T) {
	// The first two rounds mislead, as a corner of the prior can.
	o, mean := tampered(t, 10_000, func(stage int, rows []study.Row) {
		for i := 0; stage <= 2 && i < len(rows); i++ {
			rows[i].Sums.Terms[0] += 0.6 * float64(rows[i].Sums.Loci)
		}
	})
	rounds := o.Models[0].Rounds
	failed := rounds[2]
	if full := resolution * float64(2*failed.Loci) / float64(failed.Draws) / widening; !(failed.Misfit > 10 && failed.EffectiveLoci < full/4) {
		t.Errorf("after a misfit of %.1f, the region stands for %.0f of %.0f loci", failed.Misfit, failed.EffectiveLoci, full)
	}
	if rounds[3].Loci > 3*failed.Loci/2 {
		t.Errorf("the rounds grew from %d loci to %d", failed.Loci, rounds[3].Loci)
	}
	wantNormal(t, "a", margin(o, parameter(0)), mean, 0.01)
}

func TestWholeDataSetsWidenALikelihoodThatIsTooSure(t *testing.T) {
	const loci = 400
	rng := random.New(seed)
	o, mean := tampered(t, loci, func(_ int, rows []study.Row) {
		for i := 0; len(rows) < fewestPairs && i < len(rows); i++ {
			rows[i].Sums.Terms[0] += math.Sqrt(1.6*loci) * rng.Normal()
		}
	})
	wantNormal(t, "a", margin(o, parameter(0)), mean, math.Sqrt(2.3/loci))
}

func TestOneWildDataSetChangesLittle(t *testing.T) {
	const loci = 400
	o, mean := tampered(t, loci, func(_ int, rows []study.Row) {
		if len(rows) < fewestPairs {
			rows[0].Sums.Terms[0] += 200 * math.Sqrt(loci)
		}
	})
	wantNormal(t, "a", margin(o, parameter(0)), mean, 1/math.Sqrt(loci))
}

func TestALoneEventIsNoMisfit(t *testing.T) {
	const loci = 2500
	m := toy{line.prior, func(v []float64, n float64, rng *random.Stream) []float64 {
		return append(line.sums(v, n, rng), 0, n)
	}}
	// One term's only event is in the data, and one's only exceptions are in the check.
	observed := m.observe([]float64{1}, loci-1, seed)
	observed.Add(locusSums([]float64{1, 0, 1, 1}))
	_, o := solve(t, toyProblem(observed, seed, m), func(rows []study.Row) {
		if rows[0].Sums.Loci == loci {
			rows[0].Sums.Terms[3] -= 5
		}
	}, m)
	if o.Fit.PValue < 1e-3 || len(o.Findings) > 0 {
		t.Errorf("p = %g, with %v", o.Fit.PValue, o.Findings)
	}
}

func TestATermThatNeverOccursIsPredictedAsNone(t *testing.T) {
	m := toy{line.prior, func(v []float64, n float64, rng *random.Stream) (sums []float64) {
		for range 6 {
			sums = append(append(sums, line.sums(v, n, rng)...), 0)
		}
		return sums
	}}
	o, _ := m.infer(t, []float64{1}, 100, seed)
	for i := 2; i < len(o.Fit.Checks); i += 3 {
		if c := o.Fit.Checks[i]; c.Q025 != 0 || c.Q975 != 0 {
			t.Errorf("%+v", c)
		}
	}
}

func TestSmallBlocksVouchForPartOfTheData(t *testing.T) {
	m := normalToy(line.prior, func(v []float64) []float64 { return append([]float64{v[0]}, make([]float64, 19)...) })
	p := toyProblem(m.observe([]float64{1}, 5000, seed), seed, m)
	p.simulations = fewestSimulations
	_, o := solve(t, p, nil, m)
	if rounds := o.Models[0].Rounds; !finding.SimulationsCapped.In(o.Findings) || rounds[len(rounds)-1].EffectiveLoci > 2500 {
		t.Errorf("findings %v, after %+v", o.Findings, rounds[len(rounds)-1])
	}
}

func TestShortWindowsOnlyFindTheRegion(t *testing.T) {
	// A window is a tenth of a locus, and the floor on its linkage would double the variance.
	const loci = 100
	windows := normalToy(line.prior, func(v []float64) []float64 { return []float64{v[0] / math.Sqrt(10), 0} })
	p := toyProblem(line.observe([]float64{1}, loci, seed), seed, line)
	p.opening = toyProblem(windows.observe([]float64{1}, 10*loci, seed), seed, windows)
	p.opening.scale = scale{length: 10_000, rho: 100, window: 1000}
	r, o := solve(t, p, nil, line, windows)
	wantNormal(t, "a", margin(o, parameter(0)), p.observed.mean[0], 0.1)
	if s := r.All[0]; s.problem != p || s.linkage != 1 {
		t.Errorf("the run ended on windows of %d bases, with a linkage of %g", s.window, s.linkage)
	}
	r, _ = solve(t, p.opening, nil, line, windows)
	if linkage := r.All[0].linkage; math.Abs(linkage-2) > 1e-9 {
		t.Errorf("windows alone have a linkage of %g, want log 100 / log 10", linkage)
	}
}

func TestIndependentChromosomesBoundTheLinkage(t *testing.T) {
	// Each chromosome's ten windows are alike, and by chance the chromosomes come in order of their value.
	rng, values := random.New(seed), make([]float64, 20)
	for i := range values {
		values[i] = rng.Normal()
	}
	slices.Sort(values)
	var stretches []sumstat.Sums
	var total sumstat.Sums
	var chromosomes []int32
	for i := range 200 {
		stretches, chromosomes = append(stretches, locusSums([]float64{values[i/10]})), append(chromosomes, int32(i/10))
		total.Add(stretches[i])
	}
	o, one := newObservation(total, stretches), mat.NewDense(1, 1, []float64{1})
	o.chromosomes = chromosomes
	if factor := o.linkage(&emulator{locus: one, signal: one}); !(factor > 10 && factor < 16) {
		t.Errorf("the factor is %.1f, want a little over 10", factor)
	}
}

func TestTheFirstRegionFavoursTheEndsOfThePrior(t *testing.T) {
	r, err := newRun(toyProblem(line.observe([]float64{1}, 100, seed), seed, line))
	if err != nil {
		t.Fatal(err)
	}
	distances := each(r.All[0].region.particles, func(p particle) float64 { return math.Abs(p.values[0]) })
	if share := 1 - numeric.NewMargin(distances, nil, false).CDF(4.75); !(share > 0.085) {
		t.Errorf("the outer twentieth of the prior has %.3f of the draws", share)
	}
}

func TestMovesReachWhatTheMixtureMisses(t *testing.T) {
	// The mixture is fitted to the first particles, which here have all collapsed on the middle.
	const size, collapsed = 2000, 600
	c, err := newEnsemble(surface.NewSpace(free(prior.Uniform("a", -1, 1))), size, 1, random.New(seed))
	if err != nil {
		t.Fatal(err)
	}
	for i, p := range c.particles[:collapsed] {
		at := []float64{p.at[0] / 1000}
		c.particles[i].at, c.particles[i].values = at, at
	}
	c.move(target{}, 1, 0)
	distances := each(c.particles[:collapsed], func(p particle) float64 { return math.Abs(p.values[0]) })
	if stayed := numeric.NewMargin(distances, nil, false).CDF(0.01); !(stayed < 0.5) {
		t.Errorf("%.2f of them are still there", stayed)
	}
}

func TestAMixtureProposesBetweenItsModes(t *testing.T) {
	rng, places := random.New(seed), make([][]float64, 600)
	for i := range places {
		places[i] = []float64{float64(i%2) + rng.Normal()/1000}
	}
	middle := []particle{{at: []float64{0.5}}}
	if fitMixture(places, &rng).weigh(middle); !(middle[0].proposed > -3) {
		t.Errorf("the log density there is %.1f", middle[0].proposed)
	}
}

func TestALonePlaceMakesNoPointOfAComponent(t *testing.T) {
	if sd := newComponent([][]float64{{1}}, 1, mat.NewDense(1, 1, []float64{1})).lower.At(0, 0); !(sd > 0.1) {
		t.Errorf("its standard deviation is %g of the whole's", sd)
	}
}

func TestLinkageThatIsWeakOrLongIsFound(t *testing.T) {
	const n, trials = 1000, 200
	// The series is noise plus an autoregression, which has so much of the variance.
	for _, c := range []struct{ share, correlation, least float64 }{{0.1, 0.98, 0.6}, {1, 0.9, 0.98}} {
		rng, mean := random.New(seed), 0.0
		for range trials {
			x, slow := make([]float64, n), rng.Normal()
			for i := range x {
				slow = c.correlation*slow + math.Sqrt(1-square(c.correlation))*rng.Normal()
				x[i] = math.Sqrt(c.share)*slow + math.Sqrt(1-c.share)*rng.Normal()
			}
			floats.AddConst(-floats.Sum(x)/n, x)
			mean += overdispersion(x, floats.Dot(x, x)) / trials
		}
		if want := 1 + 2*c.share*c.correlation/(1-c.correlation); !(mean > c.least*want) {
			t.Errorf("%+v: the factor averages %.1f, want %.1f", c, mean, want)
		}
	}
}

// beforeCheck returns a run of the line whose rounds have just ended.
func beforeCheck(t *testing.T, p *problem) *modelRun {
	t.Helper()
	r, err := newRun(p)
	if err != nil {
		t.Fatal(err)
	}
	for s := r.All[0]; ; {
		orders, _ := s.Next()
		for _, row := range line.rows(p, orders[0]) {
			s.Add(0, row)
		}
		if s.phase == checking {
			return s
		}
	}
}

func TestWhenTheRoundsEnd(t *testing.T) {
	ended := beforeCheck(t, toyProblem(line.observe([]float64{1}, 1000, seed), seed, line))
	lacking := func(s *modelRun) { s.emulator.lack = linear.Scaled(1.0/1000, s.locus) }
	for _, c := range []struct {
		name             string
		ratio, shrinkage float64
		change           func(*modelRun)
		ends             bool
	}{
		{"settled", 1, 0, func(*modelRun) {}, true},
		{"the emulator misfits", 1.4, 0, func(*modelRun) {}, false},
		{"it is untested", 1, 0, func(s *modelRun) { s.tested = false }, false},
		{"its coefficients are unsure", 1, 0, func(s *modelRun) { floats.Scale(1000, s.emulator.variances) }, false},
		{"it lacks fit in a shrinking region", 1, 1, lacking, false},
		{"it lacks fit in a steady one", 1, 0, lacking, true},
		{"no rounds are left", 5, 0, func(s *modelRun) { s.rounds = make([]result.Round, maxRounds) }, true},
		{"no loci are left", 5, 0, func(s *modelRun) { s.spent = s.plan.ceiling - s.plan.checkLoci() }, true},
	} {
		s := *ended
		s.phase, s.emulator = narrowing, new(*s.emulator)
		s.emulator.variances = slices.Clone(s.emulator.variances)
		c.change(&s)
		if s.decide(c.ratio, discrepancy{}, c.shrinkage); (s.phase == checking) != c.ends {
			t.Errorf("%s: want the end to be %v", c.name, c.ends)
		}
	}
	s := *ended
	s.block, s.spent = 8, 0
	if s.decide(1, discrepancy{}, 3); s.block != 10 {
		t.Errorf("while the region moves fast, blocks of 8 grow to %d", s.block)
	}
	s = *ended
	s.final = s.problem
	if s.decide(3, discrepancy{}, 0); s.final == nil {
		t.Error("a region that a failed emulator found goes on to longer windows")
	}
	s.pairs = []pair{{at: []float64{1}, loci: 1, weight: 1}, {at: []float64{2}, loci: 1, weight: 1}}
	if kept := s.stillRelevant(1); len(kept) != 1 {
		t.Errorf("of a pair within the region and one far outside, %d are kept", len(kept))
	}
}

func TestCostlyLociLeanOnTheCheck(t *testing.T) {
	const loci, sd = 10_000, 0.01
	p := toyProblem(line.observe([]float64{1}, loci, seed), seed, line)
	p.cost = 30
	s := beforeCheck(t, p)
	last := s.rounds[len(s.rounds)-1]
	if s.spent > 20*loci || last.EffectiveLoci > loci/10 {
		t.Errorf("after %d loci, the last region stands for %.0f", s.spent, last.EffectiveLoci)
	}
	region := numeric.NewMargin(each(valuesOf(s.region.particles), parameter(0)), nil, false)
	if width := (region.Quantile(0.75) - region.Quantile(0.25)) / (1.35 * sd); !(width > 1.3 && width < 3) {
		t.Errorf("the check's region is %.1f times as wide as the posterior", width)
	}
	// The whole data sets have no noise, and show that the emulator is 3 standard deviations too low.
	for i, values := range valuesOf(s.region.particles)[:len(s.sums)] {
		s.sums[i].Terms[0] = loci * (values[0] + 3*sd)
	}
	s.conclude()
	a := numeric.NewMargin(each(s.draws, parameter(0)), nil, false)
	if moved := (p.observed.mean[0] - a.Quantile(0.5)) / sd; !(moved > 1.5 && moved < 3.8) {
		t.Errorf("the posterior has moved by %.1f standard deviations", moved)
	}
	if excess := s.covariance.At(0, 0) / (max(1, s.inflation) * s.locus.At(0, 0) / loci); !(excess > 1.05) {
		t.Errorf("the emulator's own error raises the variance %.2f times", excess)
	}
}

func TestRejectionOnUninformativeDataSetsReturnsThePrior(t *testing.T) {
	p := toyProblem(line.observe([]float64{1}, 1000, seed), seed, line)
	s := beforeCheck(t, p)
	s.conclude()
	p.simulations = fewestFallback
	if s.startFallback(); s.phase != finished {
		t.Error("the fallback began without room for it under the cap")
	}
	p.simulations = 0
	s.startFallback()
	order := s.order()
	order.Values = slices.Repeat([][]float64{{1}}, order.Count)
	for _, row := range line.rows(p, order) {
		s.Add(0, row)
	}
	s.accept()
	a := numeric.NewMargin(each(s.draws, parameter(0)), s.weights, false)
	if near, effective := a.CDF(1.5)-a.CDF(0.5), numeric.EffectiveSize(s.weights); !(near < 0.2 && effective >= fewestEffective) {
		t.Errorf("a tenth of the prior has %.2f of the weight, and the draws count as %.0f", near, effective)
	}
}
