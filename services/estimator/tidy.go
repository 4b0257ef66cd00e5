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

// These are multiples of the broker's patience, which makes them one minute and ten by default.
const (
	sweepEvery = 6  // and how long an upload may stand still
	uploadTime = 60 // that an object may wait for the submission that names it
)

// tidy removes all but the results and the submission of a run that has ended. It leaves an open run alone.
func tidy(ctx context.Context, env worker.Env, run string) error {
	outcome, ended, err := env.Bus.Ended(ctx, run)
	if outcome == nil {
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
	// The vectors and the states go last: they are how a sweep knows that this was interrupted.
	if err := env.Bus.Purge(ctx, run, contracts.Summed); err != nil {
		return err
	}
	if err := env.Bus.Settle(ctx, run); !errors.Is(err, bus.ErrFull) {
		return err
	}
	return nil
}

// sweep removes what late workers, dead processes and interrupted commands left behind.
func sweep(ctx context.Context, env worker.Env) {
	var strays map[string]bool
	for bus.Sleep(ctx, sweepEvery*env.Bus.Patience()) == nil {
		var err error
		if strays, err = sweepOnce(ctx, env, strays); err != nil && ctx.Err() == nil {
			env.Log.Warn("cannot tidy the store", "error", err)
		}
	}
}

// sweepOnce returns the names that have messages and no submission. Those that were so at the last sweep too are purged.
func sweepOnce(ctx context.Context, env worker.Env, earlier map[string]bool) (strays map[string]bool, err error) {
	// The runs are listed last, so that one that starts meanwhile is not taken for a stray.
	uploading, err1 := env.Bus.Collect(ctx, time.Now().Add(-sweepEvery*env.Bus.Patience()))
	named, err2 := runsWithMessages(ctx, env, contracts.Summed, contracts.States)
	objects, err3 := env.Bus.Objects(ctx)
	runs, err4 := env.Bus.Runs(ctx)
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return nil, err
	}
	strays = map[string]bool{}
	for run := range named {
		switch open, known := runs[run]; {
		case known && !open:
			err = errors.Join(err, tidy(ctx, env, run))
		case !known && earlier[run] && !uploading:
			err = errors.Join(err, env.Bus.Purge(ctx, run, contracts.Summed, contracts.States))
		case !known:
			strays[run] = true
		}
	}
	for run, names := range objects {
		if _, known := runs[run]; known || uploading { // The upload may be the submission that names them.
			continue
		}
		for _, name := range names {
			err = errors.Join(err, env.Bus.Remove(ctx, name, time.Now().Add(-uploadTime*env.Bus.Patience())))
		}
	}
	return strays, err
}

func runsWithMessages(ctx context.Context, env worker.Env, streams ...contracts.Stream) (map[string]bool, error) {
	runs := map[string]bool{}
	for _, stream := range streams {
		contents, err := env.Bus.Contents(ctx, stream)
		if err != nil {
			return nil, err
		}
		for subject := range contents.Subjects {
			if run, _ := stream.Split(subject); contracts.ValidRun(run) {
				runs[run] = true
			}
		}
	}
	return runs, nil
}

// measure keeps the store's metrics current.
func measure(ctx context.Context, env worker.Env) {
	for bus.Sleep(ctx, env.Bus.Beat()) == nil {
		uses, _ := env.Bus.Uses(ctx) // It fails only with ctx.
		for part, use := range uses {
			env.Metrics.StoreBytes.WithLabelValues(part).Set(float64(use.Bytes))
			env.Metrics.StoreLimit.WithLabelValues(part).Set(float64(use.Limit))
		}
	}
}
