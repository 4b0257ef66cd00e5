// Package sequential estimates a posterior from small blocks of loci, simulated in rounds.
//
// A mean over L independent loci is close to N(μ(θ), Σ/L), where μ and Σ belong to one locus
// (a synthetic likelihood: Wood 2010). Each round regresses μ on θ within the region that the last
// round left plausible, measures what the regression misses, and narrows the region. Whole data
// sets then test the likelihood, and widen it if it is too sure. docs/methods/sequential.md has the details.
//
// A run does no input or output. Its result depends on the seed and the rows, not on their order.
package sequential

import (
	"fmt"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/method"
	"github.com/demeflow/demeflow/shared/model/analysis"
)

// streamKey keeps the sampler's random streams apart from those of the simulations.
const streamKey = 0x736571

// A problem is what the method needs to know about a study and its data.
type problem struct {
	models      []analysis.Model
	loci, terms int     // windows count as loci
	cost        float64 // of simulating a locus, a short one's being 1
	simulations int     // the user's cap, in data sets; 0 is none
	scale
	opening *problem // the same data in shorter windows, for the first rounds; or nil
	seed    uint64
	threads int

	observed   *observation
	statistics []string
	finish     func(means []float64) []float64 // the statistics of terms with these means
}

// A Run takes every model of an analysis through its rounds, side by side.
type Run struct {
	*problem
	method.Rounds[*modelRun]
}

func newRun(p *problem) (*Run, error) {
	plans, err := p.plans()
	if err != nil {
		return nil, err
	}
	r := &Run{problem: p}
	for model, pl := range plans {
		s, err := newModelRun(p, model, pl)
		if err != nil {
			return nil, err
		}
		r.All = append(r.All, s)
	}
	return r, nil
}

// Next learns from the last round's rows and returns the next order, or none when the model is done.
func (s *modelRun) Next() ([]study.Order, error) {
	switch {
	case s.stage == 0:
	case s.phase == checking:
		s.conclude()
	case s.phase == fallingBack:
		s.accept()
	default:
		s.narrow()
	}
	if s.phase == finished {
		return nil, nil
	}
	s.stage++
	o := s.order()
	o.Model, o.Round = s.model, s.stage
	return []study.Order{o}, nil
}

// Add takes a row of the round.
func (s *modelRun) Add(_ int, row study.Row) { s.sums[row.Index] = row.Sums }

// Progress gives the intervals of the last finished round.
func (r *Run) Progress() study.Progress {
	p := study.Progress{Stage: "whole data sets"}
	for model, s := range r.All {
		p.Round = max(p.Round, len(s.rounds))
		if s.phase != finished {
			p.Round = r.Round
		}
		if s.phase == narrowing {
			p.Stage = fmt.Sprintf("round %d", r.Round)
			p.LaterLoci += max(s.plan.checkLoci(), s.plan.expected()-s.spent)
		}
		if len(s.rounds) == 0 {
			continue
		}
		last := s.rounds[len(s.rounds)-1]
		p.Misfit = max(p.Misfit, last.Misfit)
		p.Show(r.models[model].Name, last)
	}
	return p
}
