package sequential

import (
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
	resolution = 8
	// leastGain is the share of the intervals' width that one more round must promise to remove.
	leastGain = 0.04

	// Limits on an emulator's error ratio, which is 1 when it is right, give or take 0.3. The rounds may
	// end below the first. The region is flattened above the second, and blocks grow slowly above the third.
	settledRatio, suspectRatio, failedRatio = 1.3, 1.5, 2
	mostFlattening                          = 8         // Any more would undo the earlier rounds.
	fastGrowth, slowGrowth                  = 3, 1.25   // With the first, all the smaller rounds cost half of a full one.
	leastWeight                             = 1e-3      // of a fresh pair, whose row is divided by it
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
	phase phase

	prior    *ensemble
	region   *ensemble // where the round's draws come from
	block    int
	sums     []sumstat.Sums // the round's rows, by index
	pairs    []pair         // the training set, newest first
	emulator *emulator
	locus    *mat.Dense // covariance of one observed locus, linkage included
	linkage  float64

	wider     []*ensemble // the fallback's regions
	proposals []particle  // the fallback's draws

	spent  int64
	rounds []result.Round
	estimate
}

func newModelRun(p *problem, model int, pl plan) (*modelRun, error) {
	s := &modelRun{problem: p, model: model, space: surface.NewSpace(p.models[model].Prior), plan: pl}
	prior, err := newEnsemble(s.space, pl.particles, random.New(p.seed, streamKey, uint64(model)))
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
	o.Count = len(o.Values)
	s.sums = make([]sumstat.Sums, o.Count)
	return o
}

// narrow learns from a round's rows, finds the next region, and decides what comes next.
func (s *modelRun) narrow() {
	fresh := s.freshPairs()
	errorRatio, powers := 1.0, make([]float64, s.space.Dims())
	if s.emulator != nil {
		errorRatio, powers = s.emulator.test(fresh), s.emulator.Powers
	}
	s.pairs = append(fresh, s.stillRelevant(fresh[0].loci)...)
	s.emulator = fitEmulator(s.space, s.pairs, powers, s.observed)
	s.linkage = s.observed.linkage(s.emulator)
	s.locus = linear.Scaled(s.linkage, s.observed.spread(s.emulator))

	// An emulator that failed on fresh draws makes its successor suspect, so the step is shorter.
	effective := min(s.observed.loci, resolution*fresh[0].loci) / min(max(1, errorRatio/suspectRatio), mostFlattening)
	covariance := linear.Plus(s.emulator.errorCovariance(), 1/effective, s.locus)
	covariance = findDiscrepancy(s.emulator, covariance, s.observed.mean).widen(covariance)
	before := s.region.information()
	s.region = s.region.temper(target{newLikelihood(s.emulator, covariance, effective, s.observed.mean), true}, s.plan.particles)
	draws := valuesOf(s.region.particles)
	weights := each(draws, func(values []float64) float64 { return math.Exp(-s.space.LogEdges(values)) })
	s.rounds = append(s.rounds, result.Round{
		Round: len(s.rounds) + 1, Kind: "narrowing", Draws: len(s.sums), Loci: s.plan.roundLoci(s.block),
		EffectiveLoci: effective / widening, Misfit: errorRatio, Intervals: s.space.Intervals(draws, weights),
	})
	s.decide(errorRatio, s.region.information()-before)
}

// freshPairs joins the round's rows two by two.
func (s *modelRun) freshPairs() []pair {
	pairs := make([]pair, s.plan.pairs)
	for i := range pairs {
		a, b, at := s.sums[2*i], s.sums[2*i+1], s.region.particles[i].at
		p := pair{at, float64(a.Loci + b.Loci), make([]float64, s.terms), make([]float64, s.terms),
			max(leastWeight, s.region.target.relevance(at))}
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
	for _, p := range s.pairs {
		if p.weight = s.region.target.relevance(p.at); p.weight > keptWeight && p.loci >= keptSize*loci {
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
func (s *modelRun) decide(errorRatio, shrinkage float64) {
	// A region is steady within the noise of its particles, and fast when each parameter's range changes by a third.
	steady, fast := 0.4+0.05*float64(s.space.Dims()), 1+0.4*float64(s.space.Dims())
	settled := false
	if s.block == s.plan.block {
		// The emulator's error, relative to the data's variance, falls as the loci behind it grow.
		now := s.emulator.leverage * s.observed.loci / s.linkage
		later := now * s.emulator.loci / (s.emulator.loci + float64(s.plan.roundLoci(s.block)))
		settled = math.Sqrt((1+later)/(1+now)) > 1-leastGain && errorRatio < settledRatio && math.Abs(shrinkage) < steady
	}
	// While the region moves fast or the emulator fails, more cheap rounds beat larger blocks.
	growth := float64(fastGrowth)
	early := s.spent <= s.plan.ceiling/8 && len(s.rounds) < maxRounds/2
	if early && (errorRatio > failedRatio || math.Abs(shrinkage) > fast) {
		growth = slowGrowth
	}
	s.block = min(s.plan.block, int(math.Ceil(growth*float64(s.block))))
	if s.block > s.plan.block*3/4 { // Only a full round can be the last, and this one would cost nearly as much.
		s.block = s.plan.block
	}
	left := s.plan.ceiling - s.spent - s.plan.checkLoci()
	if settled || len(s.rounds) == maxRounds || s.plan.roundLoci(s.block) > left {
		s.phase = checking
	}
}
