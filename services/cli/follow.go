package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/cluster/bus"
	"github.com/demeflow/demeflow/shared/fault"
)

// follow waits for a run and returns its files.
func follow(ctx context.Context, b *bus.Bus, display *display, run string) (map[string][]byte, error) {
	outcome, err := await(ctx, b, display, run)
	if err != nil {
		return nil, err
	}
	return results(ctx, b, run, outcome)
}

// await shows a run's progress until it ends.
func await(ctx context.Context, b *bus.Bus, display *display, run string) (*contracts.Outcome, error) {
	defer display.clear()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ended, err := b.Listen(ctx, contracts.EventPrefix+run+"."+contracts.OutcomeToken)
	if err != nil {
		return nil, err
	}
	for pause := 600 * time.Millisecond; ; pause = time.Second { // The first status comes after 0.5 s.
		if outcome, err := b.Outcome(ctx, run); outcome != nil || err != nil {
			return outcome, err
		}
		status, updated, err := b.Status(ctx, run)
		if err != nil {
			return nil, err
		}
		if display.still() {
			lacking, err := b.Lacking(ctx)
			if err != nil {
				return nil, err
			}
			display.lack(lacking)
		}
		display.show(status, updated)
		if updated.IsZero() || display.stale() {
			if _, err := b.Stamp(ctx, run); errors.Is(err, bus.ErrAbsent) {
				return nil, fmt.Errorf("run %s has been deleted", run)
			}
		}
		select {
		case <-ended:
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// An endedError is of a run that ended without results, and cannot be resumed.
type endedError struct{ error }

func (e endedError) Unwrap() error { return e.error }

// failure returns the error of a run that ended without results, or nil.
func failure(run string, outcome *contracts.Outcome) error {
	switch text := printable(outcome.Error); {
	case outcome.State == contracts.Done:
		return nil
	case outcome.State == contracts.Cancelled:
		return endedError{fmt.Errorf("run %s was cancelled; submit it again to start afresh", run)}
	case outcome.Mistake:
		return endedError{fault.Usage("%s", text)}
	default:
		return endedError{fmt.Errorf("the run failed: %s", text)}
	}
}

// results downloads the files of a run that has ended: all of them, or only those at some paths.
func results(ctx context.Context, b *bus.Bus, run string, outcome *contracts.Outcome, only ...string) (map[string][]byte, error) {
	if err := failure(run, outcome); err != nil {
		return nil, err
	}
	unwanted := func(f contracts.File) bool { return only != nil && !slices.Contains(only, f.Path) }
	files, err := b.Files(ctx, slices.DeleteFunc(slices.Clone(outcome.Files), unwanted))
	if errors.Is(err, bus.ErrAbsent) {
		return nil, endedError{fmt.Errorf("the broker has lost results of run %s (%w); on a cluster delete it, then repeat it", run, err)}
	}
	return files, err
}
