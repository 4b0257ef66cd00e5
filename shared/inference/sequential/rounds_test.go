package sequential

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/inference/surface"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric"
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
		return append(line.sums(v, n, rng), 0, 0, 0)
	}}
	// One term's only event is in the data, one's is in the check, and one has none.
	observed := m.observe([]float64{1}, loci-1, seed)
	observed.Add(locusSums([]float64{1, 0, 1, 0, 0}))
	_, o := solve(t, toyProblem(observed, seed, m), func(rows []study.Row) {
		if rows[0].Sums.Loci == loci {
			rows[0].Sums.Terms[3]++
		}
	}, m)
	if never := o.Fit.Checks[4]; o.Fit.PValue < 1e-3 || len(o.Findings) > 0 || never.Q025 != 0 || never.Q975 != 0 {
		t.Errorf("p = %g, with %v; the term without events has %+v", o.Fit.PValue, o.Findings, never)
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
