package worker

import (
	"context"
	"sync"
	"time"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/cluster/bus"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference"
)

// keepFor is how long a run's studies stay in memory after their last use.
const keepFor = time.Minute

// Studies builds each run's studies once for a process, from the submission. The zero value is ready.
type Studies struct {
	runs sync.Map // of *loaded, by Step at stage 0
}

type loaded struct {
	sync.Mutex
	studies []*study.Study
	expiry  *time.Timer
}

// Study returns the study that an order is for. A run that has been deleted gives [bus.ErrAbsent],
// and an order that does not fit the run gives a rejection.
func (env Env) Study(ctx context.Context, step contracts.Step, o study.Order) (*study.Study, error) {
	if err := env.Accepts(step); err != nil {
		return nil, err
	}
	step.Stage = 0
	entry, _ := env.Studies.runs.LoadOrStore(step, &loaded{})
	l, _ := entry.(*loaded)
	l.Lock()
	defer l.Unlock()
	if l.expiry == nil {
		l.expiry = time.AfterFunc(keepFor, func() { env.Studies.runs.Delete(step) })
	}
	l.expiry.Reset(keepFor)
	if l.studies == nil {
		var submission contracts.Submission
		when, err := env.Bus.Read(ctx, contracts.Runs, step.Run, contracts.SubmissionToken, &submission)
		if err != nil {
			return nil, err
		} else if when.UnixNano() != step.Stamp {
			return nil, bus.ErrAbsent
		}
		if l.studies, err = inference.Studies(&submission.Input); err != nil {
			return nil, err
		}
	}
	if o.Study < 0 || o.Study >= len(l.studies) || o.Model < 0 || o.Model >= len(l.studies[o.Study].Analysis.Models) {
		return nil, contracts.Reject(contracts.Malformed, "the run has no study %d with a model %d", o.Study, o.Model)
	}
	if err := l.studies[o.Study].Takes(o); err != nil {
		return nil, contracts.Reject(contracts.Malformed, "%w", err)
	}
	return l.studies[o.Study], nil
}

// Scratch keeps one goroutine's memory for the few studies that it worked on last. The zero value is ready.
type Scratch[T any] struct{ kept map[*study.Study]T }

// For returns the memory for a study, which it creates if need be.
func (s *Scratch[T]) For(st *study.Study, create func() T) T {
	memory, ok := s.kept[st]
	if !ok {
		if s.kept == nil || len(s.kept) >= 4 {
			s.kept = map[*study.Study]T{}
		}
		memory = create()
		s.kept[st] = memory
	}
	return memory
}
