package estimator

import (
	"context"
	"sync"
	"time"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/cluster/bus"
	"github.com/demeflow/demeflow/shared/cluster/worker"
	"github.com/demeflow/demeflow/shared/engine/study"
)

const (
	statusEvery = 500 * time.Millisecond
	// The time left is forecast from the speed over this many statuses, so it follows a change of replicas.
	speedOver = 60
)

// A reporter keeps a run's status. It publishes from a goroutine of its own, so the status stays
// fresh while the procedure computes.
type reporter struct {
	mu     sync.Mutex
	status contracts.Status
	live   bool // progress comes from simulation, not from reading again what is stored

	// Only the procedure's goroutine uses these.
	earlierLoci float64
	asked       time.Time
	took        time.Duration
}

func (r *reporter) update(change func(*contracts.Status)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.status)
}

// begin reports a new stage.
func (r *reporter) begin(rows *assembler, p study.Procedure) { r.record(rows, p, 0, false) }

// advance reports a stage's rows. Once it is announced, the estimator has caught up with the run.
func (r *reporter) advance(rows *assembler, p study.Procedure, announced bool) {
	r.record(rows, p, time.Second, announced)
}

// end reports a stage's completion.
func (r *reporter) end(rows *assembler) {
	r.earlierLoci += rows.loci
	r.update(func(s *contracts.Status) { s.DrawsDone, s.LociDone = rows.draws, int64(r.earlierLoci) })
}

func (r *reporter) record(rows *assembler, p study.Procedure, every time.Duration, live bool) {
	// A provisional posterior may take a fiftieth of the estimator's time.
	if time.Since(r.asked) > max(every, 50*r.took) {
		r.asked = time.Now()
		progress := p.Progress()
		r.took = time.Since(r.asked)
		r.update(func(s *contracts.Status) { show(s, progress) })
	}
	r.update(func(s *contracts.Status) {
		s.Draws, s.DrawsDone = rows.draws, rows.drawsDone
		s.Loci, s.LociDone = int64(r.earlierLoci+rows.loci)+s.LaterLoci, int64(r.earlierLoci+rows.lociDone)
		if live {
			s.Starts, r.live = 0, true
		}
	})
}

// publish keeps the status and the metrics current until ctx ends, or the submission is gone.
func (r *reporter) publish(ctx context.Context, env worker.Env, run string, stamp int64) {
	defer env.Metrics.Forget(run)
	type mark struct {
		when time.Time
		loci int64
	}
	var marks []mark
	for tick := 1; bus.Sleep(ctx, statusEvery) == nil; tick++ {
		var status contracts.Status
		r.update(func(s *contracts.Status) {
			if status = *s; r.live {
				marks = append(marks[max(0, len(marks)-speedOver):], mark{time.Now(), s.LociDone})
			}
		})
		status.SecondsLeft = 0
		if len(marks) > 1 && status.LociDone > marks[0].loci {
			status.SecondsLeft = float64(status.Loci-status.LociDone) / float64(status.LociDone-marks[0].loci) * time.Since(marks[0].when).Seconds()
		}
		m := env.Metrics
		m.Progress.WithLabelValues(run).Set(status.Fraction())
		m.Threshold.WithLabelValues(run).Set(status.Threshold)
		m.SecondsLeft.WithLabelValues(run).Set(status.SecondsLeft)
		m.Round.WithLabelValues(run).Set(float64(status.Round))
		m.Misfit.WithLabelValues(run).Set(status.Misfit)
		// A run that was deleted and submitted again between two reviews looks as if it stayed open.
		if tick%20 == 0 {
			if current, err := env.Bus.Stamp(ctx, run); err != nil || current != stamp {
				return
			}
		}
		if env.Bus.SetStatus(ctx, run, &status) != nil {
			return
		}
	}
}

// show puts a procedure's view of itself in a status.
func show(s *contracts.Status, p study.Progress) {
	s.Stage, s.Round, s.LaterLoci = p.Stage, p.Round, p.LaterLoci
	s.Threshold, s.Misfit, s.Estimates = p.Threshold, p.Misfit, nil
	for _, e := range p.Estimates {
		s.Estimates = append(s.Estimates, contracts.Estimate(e))
	}
}
