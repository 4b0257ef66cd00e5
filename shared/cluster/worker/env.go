// Package worker holds what the four services share: their environment, the loop that consumes a
// work queue, and the loop that shares runs among replicas.
package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/cluster/bus"
	"github.com/demeflow/demeflow/shared/cluster/telemetry"
	"github.com/demeflow/demeflow/shared/fault"
)

// An Env is what a service needs from its process.
type Env struct {
	Bus     *bus.Bus
	Log     *slog.Logger
	Metrics *telemetry.Metrics
	Studies *Studies
	Version string // of this build

	Threads int           // for each role
	Drain   time.Duration // that a job may go on after the service is told to stop
	MaxRuns int           // that one estimator holds at once
}

// Accepts returns a rejection for work that another build ordered.
func (env Env) Accepts(step contracts.Step) error {
	if step.Version != env.Version {
		return contracts.Reject(contracts.WrongVersion, "the estimator is demeflow %.80q, and this service is %q", step.Version, env.Version)
	}
	return nil
}

// Fail ends a run with an error that would only recur if the work were repeated.
func (env Env) Fail(ctx context.Context, run string, stamp int64, cause error) error {
	return env.End(ctx, run, stamp, contracts.Outcome{State: contracts.Failed, Error: cause.Error(), Mistake: fault.IsInput(cause)})
}

// End gives a run its outcome, unless it has one or has been deleted.
func (env Env) End(ctx context.Context, run string, stamp int64, outcome contracts.Outcome) error {
	err := env.Bus.End(ctx, run, stamp, outcome)
	if errors.Is(err, bus.ErrExists) || errors.Is(err, bus.ErrAbsent) {
		return nil
	} else if err == nil {
		env.Metrics.Finished.WithLabelValues(string(outcome.State)).Inc()
		env.Log.Info("run ended", "run", run, "state", outcome.State, "error", outcome.Error)
	}
	return err
}

// Guard turns a panic into an error, so that a fault in one run's science leaves the others running.
func Guard(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("a fault in demeflow, which is worth reporting: %v\n%s", value, debug.Stack())
		}
	}()
	return work()
}
