// Package sfs maximises the composite likelihood of a joint frequency spectrum.
//
// Expected spectra come from the branch lengths of simulated genealogies. Rounds of them are fitted
// by an emulator, on which the data and each of its bootstrap replicates are cheap to fit. The
// replicates' fits are the next round's region, and in the end the intervals. docs/methods/sfs.md has the details.
//
// A run does no input or output. Its result depends on the seed and the rows, not on their order.
package sfs

import (
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/method"
)

// streamKey keeps the method's random streams apart from those of the simulations.
const streamKey = 0x736673

// The uses of randomness.
const (
	forBlocks = iota
	forSearch
	forPenalty
	forFit
	forSupport
)

// FewestSNPs is the fewest that a spectrum must hold.
const FewestSNPs = 20

type problem struct {
	study *study.Study
	data  *Data
	seed  uint64
}

// A Run takes every model of an analysis to its maximum, side by side.
type Run struct {
	*problem
	method.Rounds[*search]
}

// New prepares a run of a study that has a spectrum.
func New(st *study.Study, data *Data, seed uint64) (*Run, error) {
	if !(data.snps >= FewestSNPs) {
		return nil, st.Analysis.Errorf("data", "the spectrum holds %.3g SNPs, and the method needs %d; give more data, or smaller sizes under data.projection", data.snps, FewestSNPs)
	}
	r := &Run{problem: &problem{st, data, seed}}
	for model := range st.Analysis.Models {
		s, err := newSearch(r.problem, model)
		if err != nil {
			return nil, err
		}
		r.All = append(r.All, s)
	}
	return r, nil
}

// Next learns from the last round's rows and returns the next order, or none when the model is done.
func (s *search) Next() ([]study.Order, error) {
	if s.stage > 0 && s.maximum != nil {
		s.evaluate()
		return nil, nil
	} else if s.stage > 0 {
		if err := s.learn(); err != nil {
			return nil, err
		}
	}
	s.stage++
	o := s.order()
	o.Model, o.Round = s.model, s.stage
	return []study.Order{o}, nil
}

// Add takes a row of the round.
func (s *search) Add(_ int, row study.Row) {
	floats.ScaleTo(s.spectra.RawRowView(row.Index), s.data.exposure/float64(row.Sums.Loci), row.Sums.Terms)
}

// Progress gives the intervals of the last finished round.
func (r *Run) Progress() study.Progress {
	p := study.Progress{Stage: "the spectrum at the maximum"}
	for model, s := range r.All {
		if p.Round = max(p.Round, len(s.rounds)); s.maximum == nil {
			p.Stage, p.Round = fmt.Sprintf("round %d", r.Round), r.Round
			p.LaterLoci += max(s.plan.roundTrees(s.plan.trees)/2, s.plan.expected()-s.spent)
		}
		if len(s.rounds) > 0 {
			p.Show(r.study.Analysis.Models[model].Name, s.rounds[len(s.rounds)-1])
		}
	}
	return p
}
