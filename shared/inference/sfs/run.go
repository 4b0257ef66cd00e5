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
	searches []*search
	active   []*search // by order of the present stage
	stage    int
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
		r.searches = append(r.searches, s)
	}
	return r, nil
}

// Next learns from the last stage's rows and returns the next orders, or none when the run is done.
func (r *Run) Next() ([]study.Order, error) {
	for _, s := range r.active {
		if s.maximum != nil {
			s.evaluate()
		} else if err := s.learn(); err != nil {
			return nil, err
		}
	}
	r.active, r.stage = nil, r.stage+1
	var orders []study.Order
	for model, s := range r.searches {
		if s.expected == nil {
			o := s.order()
			o.Model, o.Round = model, r.stage
			r.active, orders = append(r.active, s), append(orders, o)
		}
	}
	return orders, nil
}

// Add takes a row of the stage's order-th order.
func (r *Run) Add(order int, row study.Row) {
	floats.ScaleTo(r.active[order].spectra.RawRowView(row.Index), r.data.exposure/float64(row.Sums.Loci), row.Sums.Terms)
}

// Progress gives the intervals of the last finished round.
func (r *Run) Progress() study.Progress {
	p := study.Progress{Stage: "the spectrum at the maximum"}
	for model, s := range r.searches {
		if p.Round = max(p.Round, len(s.rounds)); s.maximum == nil {
			p.Stage, p.Round = fmt.Sprintf("round %d", r.stage), r.stage
			p.LaterLoci += max(s.plan.roundTrees(s.plan.trees)/2, s.plan.expected()-s.spent)
		}
		if len(s.rounds) > 0 {
			p.Show(r.study.Analysis.Models[model].Name, s.rounds[len(s.rounds)-1])
		}
	}
	return p
}
