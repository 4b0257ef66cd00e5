package method

import (
	"errors"
	"iter"
	"runtime"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/output/result"
)

// A Script lets a method of many different stages be written from top to bottom, as a function that waits for its work.
type Script struct {
	// Progress is what the run shows; the function sets it as it goes.
	Progress study.Progress

	yield func([]study.Order) bool
	first []int
	rows  [][]study.Row
	round int
}

var errAbandoned = errors.New("the run was abandoned")

// Do makes a stage of some orders, and returns their rows. It numbers their rounds.
func (s *Script) Do(orders ...study.Order) ([][]study.Row, error) {
	s.round++
	s.rows, s.first = nil, nil
	for i, o := range orders {
		if o.Purpose != study.Pseudo {
			orders[i].Round = s.round
		}
		s.rows = append(s.rows, make([]study.Row, o.Count))
		s.first = append(s.first, o.First)
	}
	if !s.yield(orders) {
		return nil, errAbandoned
	}
	return s.rows, nil
}

// Scripted returns the run of a function.
func Scripted(body func(*Script) (*result.Outcome, error)) Run {
	state := &scriptState{}
	next, stop := iter.Pull(func(yield func([]study.Order) bool) {
		state.yield = yield
		state.outcome, state.err = body(&state.Script)
	})
	r := &scripted{state, next}
	// A run that is cancelled, or taken over by another estimator, is dropped with its function still waiting.
	runtime.AddCleanup(r, func(stop func()) { go stop() }, stop)
	return r
}

type scriptState struct {
	Script
	outcome *result.Outcome
	err     error
}

type scripted struct {
	state *scriptState
	next  func() ([]study.Order, bool)
}

func (r *scripted) Next() ([]study.Order, error) {
	orders, _ := r.next()
	runtime.KeepAlive(r)
	return orders, r.state.err
}

func (r *scripted) Add(order int, row study.Row) {
	r.state.rows[order][row.Index-r.state.first[order]] = row
}

func (r *scripted) Progress() study.Progress { return r.state.Progress }

func (r *scripted) Outcome() (*result.Outcome, error) { return r.state.outcome, r.state.err }
