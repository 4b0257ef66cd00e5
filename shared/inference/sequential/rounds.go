package sequential

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/surface"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

const (
	maxRounds = 30
	// resolution is how many times a pair's loci the next region may stand for. The emulator's
	// lack of fit is measured against the noise of a pair, and cannot be seen far below it.
	// Once the blocks are full and the emulator has passed its test, the region may close in further.
	resolution, fullResolution = 8, 20
	// leastGain is the share of the intervals' width that one more round must promise to remove.
	leastGain = 0.04

	// Limits on an emulator's error ratio, which is 1 when it is right, give or take 0.3. The rounds may
	// end below the first. The region is flattened above the second, and blocks grow slowly above the third.
	settledRatio, suspectRatio, failedRatio = 1.3, 1.5, 2
	mostFlattening                          = 8         // Any more would undo the earlier rounds.
	fastGrowth, slowGrowth                  = 3, 1.25   // With the first, all the smaller rounds cost half of a full one.
	keptWeight, keptSize                    = 0.2, 0.25 // Earlier pairs with less weight, or a smaller share of the loci, cost more time than they tell.
)

type phase int

const (
	narrowing phase = iota
	checking
	fallingBack
	finished
)

// A modelRun takes one model through the rounds.
type modelRun struct {
	*problem
	model int
	stage int // the rounds ordered so far
	space *surface.Space
	plan  plan
	// These follow the opening problem, while that is in hand.
	final     *problem
	finalPlan plan
	phase     phase

	prior    *ensemble
	region   *ensemble // where the round's draws come from
	block    int
	sums     []sumstat.Sums // the round's rows, by index
	pairs    []pair         // the training set, newest first
	emulator *emulator
	locus    *mat.Dense // covariance of one observed locus, linkage included
	linkage  float64
	tested   bool // the round had an earlier emulator to test
	focus    focus

	wider     []*ensemble // the fallback's regions
	proposals []particle  // the fallback's draws

	spent  int64
	rounds []result.Round
	estimate
}

func newModelRun(p *problem, model int, pl plan) (*modelRun, error) {
	s := &modelRun{problem: p, model: model, space: surface.NewSpace(p.models[model].Prior), plan: pl}
	if p.opening != nil {
		opening, err := newPlan(p.opening, s.space.Dims())
		if err != nil {
			return nil, err
		}
		// The last region of the one problem is the first of the other.
		pl.particles = max(pl.particles, opening.particles)
		opening.particles = pl.particles
		s.problem, s.plan, s.final, s.finalPlan = p.opening, opening, p, pl
	}
	prior, err := newEnsemble(s.space, pl.particles, p.threads, random.New(p.seed, streamKey, uint64(model)))
	if err != nil {
		return nil, err
	}
	s.prior = prior
	s.region, s.block = prior.temper(target{wide: true}, pl.particles), s.plan.firstBlock()
	return s, nil
}

// order asks for the next simulations, and makes room for them.
func (s *modelRun) order() study.Order {
	o := study.Order{Purpose: study.Round}
	switch s.phase {
	case checking:
		o.Purpose, o.Values = study.Predictive, valuesOf(s.region.particles)[:s.plan.dataSets]
		s.spent += s.plan.checkLoci()
	case fallingBack:
		o.Values = valuesOf(s.proposals)
	default:
		for _, values := range valuesOf(s.region.particles)[:s.plan.pairs] {
			o.Values = append(o.Values, values, values)
		}
		if s.block < s.loci {
			o.Sampled = s.block
		}
		s.spent += s.plan.roundLoci(s.block)
	}
	if s.window > 0 {
		o.Work, o.Payload, o.Sampled = Windows, binary.LittleEndian.AppendUint32(nil, uint32(s.window)), cmp.Or(o.Sampled, s.loci)
	}
	o.Count = len(o.Values)
	s.sums = make([]sumstat.Sums, o.Count)
	return o
}

// narrow learns from a round's rows, finds the next region, and decides what comes next.
func (s *modelRun) narrow() {
	fresh := s.freshPairs()
	errorRatio, powers := 1.0, make([]float64, s.space.Dims())
	if s.emulator != nil {
		powers = s.emulator.Powers
	}
	if s.tested = s.pairs != nil; s.tested {
		errorRatio = s.emulator.test(fresh)
	}
	s.pairs = append(fresh, s.stillRelevant(fresh[0].loci)...)
	s.emulator = fitEmulator(s.space, s.pairs, powers, s.observed, linear.Threads(s.threads))
	s.linkage = max(s.leastLinkage(), s.observed.linkage(s.emulator))
	s.locus = linear.Scaled(s.linkage, s.observed.spread(s.emulator))

	// An emulator that failed on fresh draws makes its successor suspect, so the step is shorter.
	effective := s.resolved(resolution)
	if s.block == s.plan.block {
		effective = s.resolved(fullResolution)
	}
	effective /= min(max(1, errorRatio/suspectRatio), mostFlattening)
	covariance := linear.Plus(s.emulator.errorCovariance(), 1/effective, s.locus)
	discrepancy := findDiscrepancy(s.emulator, covariance, s.observed.mean)
	before := s.region.information()
	s.region = s.region.temper(target{newLikelihood(s.emulator, discrepancy.widen(covariance), effective, s.observed.mean), true}, s.plan.particles)
	draws := valuesOf(s.region.particles)
	weights := each(draws, func(values []float64) float64 { return math.Exp(-s.space.LogEdges(values)) })
	s.rounds = append(s.rounds, result.Round{
		Round: len(s.rounds) + 1, Kind: "narrowing", Draws: len(s.sums), Loci: s.plan.roundLoci(s.block),
		EffectiveLoci: effective / widening, Misfit: errorRatio, Intervals: s.space.Intervals(draws, weights),
	})
	s.decide(errorRatio, discrepancy, s.region.information()-before)
}

// resolved returns the loci that the data may count for, at so many times those of the newest pairs.
func (s *modelRun) resolved(times float64) float64 {
	return min(s.observed.loci, times*s.pairs[0].loci)
}

// freshPairs joins the round's rows two by two.
func (s *modelRun) freshPairs() []pair {
	pairs := make([]pair, s.plan.pairs)
	for i, weight := range s.region.target.relevance(s.region.places()[:len(pairs)]) {
		a, b, at := s.sums[2*i], s.sums[2*i+1], s.region.particles[i].at
		p := pair{at, float64(a.Loci + b.Loci), make([]float64, s.terms), make([]float64, s.terms), weight}
		floats.Scale(1/p.loci, floats.AddTo(p.mean, a.Terms, b.Terms))
		floats.Scale(1/p.loci, floats.SubTo(p.half, a.Terms, b.Terms))
		pairs[i] = p
	}
	return pairs
}

// stillRelevant returns the earlier pairs that lie in the present region, and are not much
// smaller than the fresh ones.
func (s *modelRun) stillRelevant(loci float64) []pair {
	var kept []pair
	weights := s.region.target.relevance(placesOf(s.pairs))
	for i, p := range s.pairs {
		if p.weight = weights[i]; p.weight > keptWeight && p.loci >= keptSize*loci {
			kept = append(kept, p)
		}
	}
	if s.block < s.plan.block {
		kept = kept[:min(len(kept), 2*s.plan.pairs)]
	}
	return slices.Clip(kept)
}

// decide sets the next round's blocks, or ends the rounds. Shrinkage is the log of how many times
// smaller the region has just become.
func (s *modelRun) decide(errorRatio float64, d discrepancy, shrinkage float64) {
	// A region is steady within the noise of its particles, and fast when each parameter's range changes by a third.
	const steadyBase, steadyPerParameter, fastBase, fastPerParameter = 0.4, 0.05, 1, 0.4
	const earlyShare = 8 // Slow growth may take one part in so many of the ceiling, and half of the rounds.
	dims, full := float64(s.space.Dims()), s.block == s.plan.block
	// While the region moves fast or the emulator fails, more cheap rounds beat larger blocks.
	early := s.spent <= s.plan.ceiling/earlyShare && len(s.rounds) < maxRounds/2
	if early && (errorRatio > failedRatio || math.Abs(shrinkage) > fastBase+fastPerParameter*dims) {
		s.block = min(s.plan.block, int(math.Ceil(slowGrowth*float64(s.block))))
	} else {
		s.block = s.plan.blockAfter(s.block)
	}
	last := len(s.rounds) >= maxRounds || s.plan.roundLoci(s.block) > s.plan.ceiling-s.spent-s.plan.checkLoci()
	if s.final != nil {
		if last || full && s.tested && errorRatio < failedRatio {
			s.lengthen()
		}
		return
	}
	if !last && (!full || !s.tested || errorRatio >= settledRatio) {
		return
	}
	near := s.closeIn(d)
	if last || s.gain(math.Abs(shrinkage) < steadyBase+steadyPerParameter*dims) < leastGain {
		s.phase, s.region = checking, near
	}
}

// closeIn sets the focus, and returns the region for the check. In one far wider than the posterior, the
// emulator would seem to err more than it does, and no particle would come near enough to rival a data set's own.
func (s *modelRun) closeIn(d discrepancy) *ensemble {
	e, near := s.emulator, s.region
	s.focus = newFocus(e, near, target{likelihood: s.likelihoodWith(e.estimation, d)}, s.plan.dataSets)
	if s.resolved(fullResolution) < s.resolved(s.plan.resolution) {
		posterior := s.likelihoodWith(e.uncertain(s.focus.square), d)
		near = near.temper(target{posterior, true}, s.plan.particles)
		s.focus = newFocus(e, near, target{likelihood: posterior}, s.plan.dataSets)
	}
	return near
}

// likelihoodWith returns the likelihood at the posterior's resolution, given the error of the emulator's coefficients.
func (s *modelRun) likelihoodWith(estimation *mat.Dense, d discrepancy) *likelihood {
	effective := s.resolved(s.plan.resolution)
	covariance := linear.Plus(linear.Plus(s.emulator.lack, 1, estimation), 1/effective, s.locus)
	return newLikelihood(s.emulator, d.widen(covariance), effective, s.observed.mean)
}

// lengthen goes on to the final problem. Only the region carries over, since the statistics are now those of longer windows.
func (s *modelRun) lengthen() {
	s.problem, s.plan, s.final = s.final, s.finalPlan, nil
	s.plan.ceiling += s.spent
	s.block, s.pairs = s.plan.block, nil
}

// gain returns the share of the intervals' width that one more round would remove. The error of the coefficients
// falls as the loci behind them grow, and what the polynomials miss goes if the region has shrunk.
func (s *modelRun) gain(steady bool) float64 {
	e, noise, checked := s.emulator, s.linkage/s.observed.loci, float64(s.plan.checkLoci())
	now := noise + s.focus.accuracy(e.variances, e.loci, checked).leverage
	later := noise + s.focus.accuracy(e.variances, e.loci+float64(s.plan.roundLoci(s.block)), checked).leverage
	if !steady {
		axes := e.mainAxes(e.locus)
		now += mat.Trace(linear.Sandwich(e.lack, axes)) / float64(axes.RawMatrix().Cols)
	}
	return 1 - math.Sqrt(later/now)
}
