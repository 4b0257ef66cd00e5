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
	runs     sync.Map // of *loaded, by Step at stage 0
	payloads payloads
}

type loaded struct {
	sync.Mutex
	studies []*study.Study
	expiry  *time.Timer
}

// Study returns the study that an order is for. A run that has been deleted gives [bus.ErrAbsent],
// and a study that the run lacks gives a rejection.
func (env Env) Study(ctx context.Context, step contracts.Step, index int) (*study.Study, error) {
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
		var submission contracts.Submission[inference.Input]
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
	if index < 0 || index >= len(l.studies) {
		return nil, contracts.Reject(contracts.Malformed, "the run has no study %d", index)
	}
	return l.studies[index], nil
}
