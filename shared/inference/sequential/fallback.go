package sequential

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// When the likelihood is too narrow by more than failedInflation, no factor can be trusted to mend
// it. The run then ends with rejection ABC on whole data sets, which assumes nothing of their shape.
const (
	failedInflation                               = 4
	fallbackSets, fewestFallback, fallbackAccepts = 3000, 1000, 0.1 // With fewer sets, a tenth is too few draws.
	fewestEffective                               = 100             // of the accepted draws, or their weights would cut the tails off
)

// startFallback draws equally from ever wider regions, of which the last is the prior, unless the user's cap forbids it.
func (s *modelRun) startFallback() {
	sets := fallbackSets
	if s.simulations > 0 {
		sets = min(sets, s.simulations/len(s.models)-int(s.spent/int64(s.loci))-1)
	}
	if sets < fewestFallback {
		return
	}
	// The last round's region is as narrow as the likelihood that failed, so these must extrapolate.
	firstDegree, curvature := s.emulator.firstDegree()
	covariance := linear.Plus(s.discrepancy.widen(s.covariance), 1, curvature)
	factors := []float64{0.5, 1, 4, 16} // on the variance, which is known only roughly
	share := sets / (len(factors) + 1)
	for _, factor := range factors {
		l := newLikelihood(firstDegree, linear.Scaled(factor, covariance), s.counted/factor, s.observed.mean)
		s.wider = append(s.wider, s.prior.temper(target{l, true}, share))
	}
	s.wider = append(s.wider, s.prior)
	for _, c := range s.wider {
		s.proposals = append(s.proposals, c.particles[:share]...)
	}
	s.phase = fallingBack
}

// accept keeps the data sets nearest the observed one: a tenth, or more until enough of them count.
func (s *modelRun) accept() {
	squared := s.distances()
	for count := int(fallbackAccepts * float64(len(squared))); ; count += count / 4 {
		accepted := abc.NewAccepted(count)
		accepted.Offer(0, squared)
		s.weigh(accepted.Rows())
		if count >= len(squared) || numeric.EffectiveSize(s.weights) >= fewestEffective {
			break
		}
	}
	s.rounds = append(s.rounds, result.Round{
		Round: len(s.rounds) + 1, Kind: result.FallbackRound, Draws: len(s.sums), Loci: int64(len(s.sums)) * int64(s.loci),
		EffectiveLoci: s.observed.loci, Misfit: s.inflation, Intervals: s.space.Intervals(s.draws, s.weights),
	})
	s.phase = finished
}

// distances are squared, from each data set to the observed one along the directions that the parameters move most.
func (s *modelRun) distances() []float64 {
	project := s.emulator.mainAxes(s.covariance)
	projected := func(means []float64) []float64 { return linear.RowTimes(means, project) }
	table := abc.NewTable(nil, make([]string, project.RawMatrix().Cols), len(s.sums))
	for i, sums := range s.sums {
		table.Set(i, nil, projected(termMeans(sums)))
	}
	space := abc.NewSpace(table, abc.MAD, nil)
	observed, point := make([]float64, space.Dims()), make([]float64, space.Dims())
	space.Apply(observed, projected(s.observed.mean))
	return each(s.sums, func(sums sumstat.Sums) float64 {
		space.Apply(point, projected(termMeans(sums)))
		return linear.SquaredNorm(floats.SubTo(point, point, observed))
	})
}

// weigh makes the rows the posterior, each weighted by its nearness and by its prior over the mixture.
func (s *modelRun) weigh(rows []abc.Neighbour) {
	s.weights = abc.Epanechnikov(rows)
	accepted := each(rows, func(row abc.Neighbour) particle { return s.proposals[row.Row] })
	mixture := make([]float64, len(rows))
	for _, c := range s.wider {
		for i, ratio := range c.target.logRatios(s.space, accepted) {
			mixture[i] += math.Exp(ratio - c.logMass)
		}
	}
	s.draws = valuesOf(accepted)
	floats.Div(s.weights, mixture)
	floats.Scale(1/linear.Sum(s.weights), s.weights)
}
