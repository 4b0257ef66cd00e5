package estimator

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/cluster/bus"
	"github.com/demeflow/demeflow/shared/cluster/worker"
)

// uploadTime is how long an object may wait for the submission that names it.
const uploadTime = 24 * time.Hour

// tidy removes all but the results and the submission of a run that has ended. It leaves an open run alone.
func tidy(ctx context.Context, env worker.Env, run string) error {
	var outcome contracts.Outcome
	ended, err := env.Bus.Read(ctx, contracts.Runs, run, contracts.OutcomeToken, &outcome)
	if err != nil {
		return err
	}
	if err := env.Bus.Purge(ctx, run, contracts.Jobs, contracts.Simulated); err != nil {
		return err
	}
	objects, err := env.Bus.Objects(ctx)
	if err != nil {
		return err
	}
	for _, name := range objects[run] {
		// A later object may be of a new submission under the same name.
		if !slices.ContainsFunc(outcome.Files, func(f contracts.File) bool { return f.Object == name }) {
			if err := env.Bus.Remove(ctx, name, ended); err != nil {
				return err
			}
		}
	}
	// The vectors go last: they are how a sweep knows that this was interrupted.
	return env.Bus.Purge(ctx, run, contracts.States, contracts.Summed)
}

// sweep removes, once a minute, what late workers and dead processes left behind.
func sweep(ctx context.Context, env worker.Env) {
	for bus.Sleep(ctx, time.Minute) == nil {
		if err := sweepOnce(ctx, env); err != nil && ctx.Err() == nil {
			env.Log.Warn("cannot tidy the store", "error", err)
		}
	}
}

func sweepOnce(ctx context.Context, env worker.Env) error {
	// The runs are listed last, so that one that starts meanwhile is not taken for a stray.
	vectors, err1 := env.Bus.Contents(ctx, contracts.Summed)
	objects, err2 := env.Bus.Objects(ctx)
	runs, err3 := env.Bus.Runs(ctx)
	err := errors.Join(err1, err2, err3)
	if err != nil {
		return err
	}
	for subject := range vectors.Subjects {
		run, _ := contracts.Summed.Split(subject)
		if open, known := runs[run]; known && !open {
			err = errors.Join(err, tidy(ctx, env, run))
		} else if !known && contracts.ValidRun(run) {
			err = errors.Join(err, env.Bus.Purge(ctx, run, contracts.Summed))
		}
	}
	for run, names := range objects {
		if _, known := runs[run]; !known {
			for _, name := range names {
				err = errors.Join(err, env.Bus.Remove(ctx, name, time.Now().Add(-uploadTime)))
			}
		}
	}
	return err
}
