package sampler

import (
	"context"
	"sync"
	"time"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/cluster/bus"
	"github.com/demeflow/demeflow/shared/cluster/worker"
)

// A survey is a look at the work queues.
type survey struct {
	began, ended time.Time
	threads      int                       // of all simulators
	queued       map[string]map[place]bool // the jobs in either queue, by run
}

// window returns how many jobs a run may have in flight. The runs that have work share three jobs
// for each thread: one waiting, one running, and one on its way to the estimator. So the queue is
// never more than a moment long, and a new run's jobs are served as often as any other's.
func (s *survey) window(run string) int {
	runs := len(s.queued)
	if s.queued[run] == nil {
		runs++
	}
	return 3*max(s.threads, 1)/runs + 2
}

// A surveyor shares surveys among a replica's runs.
type surveyor struct {
	env    worker.Env
	mu     sync.Mutex
	latest *survey
}

// keepFresh keeps the queues' metrics current while no run asks for a survey.
func (s *surveyor) keepFresh(ctx context.Context) {
	for bus.Sleep(ctx, time.Second) == nil {
		_, _ = s.get(ctx, time.Second) // It fails only with ctx.
	}
}

// get returns a survey that ended no longer ago than age.
func (s *surveyor) get(ctx context.Context, age time.Duration) (*survey, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest != nil && time.Since(s.latest.ended) <= age {
		return s.latest, nil
	}
	view := &survey{began: time.Now(), queued: map[string]map[place]bool{}}
	// A job leaves the first queue only after its genotypes are in the second, so in this order none is missed.
	for _, queue := range []struct {
		contracts.Stream
		label string
	}{{contracts.Jobs, "jobs"}, {contracts.Simulated, "genotypes"}} {
		contents, err := s.env.Bus.Contents(ctx, queue.Stream)
		if err != nil {
			return nil, err
		}
		s.env.Metrics.QueueDepth.WithLabelValues(queue.label).Set(float64(contents.Messages))
		s.env.Metrics.QueueBytes.WithLabelValues(queue.label).Set(float64(contents.Bytes))
		for subject := range contents.Subjects {
			run, token := queue.Split(subject)
			if stage, span, ok := contracts.ParseToken(token); ok {
				if view.queued[run] == nil {
					view.queued[run] = map[place]bool{}
				}
				view.queued[run][place{stage, span}] = true
			}
		}
	}
	var err error
	if view.threads, err = s.env.Bus.Takers(ctx, contracts.Jobs); err != nil {
		return nil, err
	}
	view.ended, s.latest = time.Now(), view
	return view, nil
}
