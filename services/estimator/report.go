package estimator

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/cluster/bus"
	"github.com/demeflow/demeflow/shared/cluster/worker"
	"github.com/demeflow/demeflow/shared/engine/study"
)

const statusEvery = 500 * time.Millisecond

// A reporter keeps a run's status. It publishes from a goroutine of its own, so the status stays
// fresh while the procedure computes.
type reporter struct {
	mu        sync.Mutex
	status    contracts.Status
	forecast  forecast
	stage     int
	computing time.Time // since when the procedure has; zero while it waits for rows
	live      bool      // progress comes from simulation, not from reading again what is stored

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

// compute runs a part of the procedure that waits for no rows, and counts its time.
func (r *reporter) compute(work func()) {
	r.update(func(*contracts.Status) { r.computing = time.Now() })
	defer r.update(func(*contracts.Status) {
		r.forecast.own += time.Since(r.computing).Seconds()
		r.computing = time.Time{}
	})
	work()
}

// charge counts the work behind some vectors.
func (r *reporter) charge(shape study.Shape, vectors *contracts.Vectors) {
	r.update(func(*contracts.Status) {
		kind := &r.forecast.loci
		if shape.Loci == 0 {
			kind = &r.forecast.fits
		}
		kind.done += float64(vectors.Len()) * float64(max(shape.Loci, 1)) / float64(shape.Blocks)
		kind.seconds += vectors.Seconds
	})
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
	r.update(func(s *contracts.Status) {
		s.DrawsDone, s.LociDone = rows.draws, int64(r.earlierLoci)
		r.forecast.loci.left, r.forecast.fits.left = float64(s.LaterLoci), 0
		r.stage++
	})
}

func (r *reporter) record(rows *assembler, p study.Procedure, every time.Duration, live bool) {
	// A provisional posterior may take a fiftieth of the estimator's time.
	if time.Since(r.asked) > max(every, 50*r.took) {
		r.asked = time.Now()
		progress := p.Progress()
		r.took = time.Since(r.asked)
		r.update(func(s *contracts.Status) {
			show(s, progress)
			if progress.FitSeconds > 0 && rows.drawsDone == 0 { // Later in a stage, the two times are of different fits.
				r.forecast.compare(progress.FitSeconds)
			}
		})
	}
	r.update(func(s *contracts.Status) {
		s.Draws, s.DrawsDone = rows.draws, rows.drawsDone
		s.Loci, s.LociDone = int64(r.earlierLoci+rows.loci)+s.LaterLoci, int64(r.earlierLoci+rows.lociDone)
		r.forecast.fits.left = rows.fitsLeft
		r.forecast.loci.left = rows.loci - rows.lociDone - rows.fitsLeft + float64(s.LaterLoci)
		if live {
			s.Starts, r.live = 0, true
		}
	})
}

// snapshot returns the status as it should be shown now, and the stages that are complete.
func (r *reporter) snapshot(now time.Time) (contracts.Status, int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.live {
		r.forecast.mark(now)
	}
	var computing time.Duration
	if !r.computing.IsZero() {
		computing = now.Sub(r.computing)
	}
	share, secondsLeft := r.forecast.at(computing)
	r.status.Share, r.status.SecondsLeft = max(r.status.Share, share), secondsLeft
	status := r.status
	if computing > statusEvery && status.Stage != writing {
		status.Stage, status.Draws, status.DrawsDone = strings.TrimPrefix(status.Stage+", estimating", ", "), 0, 0
	}
	return status, r.stage
}

// publish keeps the status and the metrics current until ctx ends, or the submission is gone.
func (r *reporter) publish(ctx context.Context, env worker.Env, run string, stamp int64) {
	defer env.Metrics.Forget(run)
	for tick := 1; bus.Sleep(ctx, statusEvery) == nil; tick++ {
		status, stage := r.snapshot(time.Now())
		m := env.Metrics
		m.Progress.WithLabelValues(run).Set(status.Fraction())
		m.Threshold.WithLabelValues(run).Set(status.Threshold)
		m.SecondsLeft.WithLabelValues(run).Set(status.SecondsLeft)
		m.Stage.WithLabelValues(run).Set(float64(stage))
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
