package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/cluster/bus"
)

type cancelCommand struct{ runArgument }

func (c *cancelCommand) Run(ctx context.Context, console Console) error {
	return c.withRun(ctx, console, func(b *bus.Bus, run string) error {
		stamp, err := b.Stamp(ctx, run)
		if err == nil {
			err = stopRun(ctx, b, run, stamp)
		}
		if errors.Is(err, bus.ErrExists) {
			fmt.Fprintf(console.Err, "Run %s had ended already\n", run)
			return nil
		} else if err != nil {
			return err
		}
		fmt.Fprintf(console.Err, "Run %s is cancelled\n", run)
		return nil
	})
}

// stopRun ends a run and frees its simulations, even when no service is there to do so.
func stopRun(ctx context.Context, b *bus.Bus, run string, stamp int64) error {
	cancelled := contracts.Outcome{State: contracts.Cancelled}
	if err := b.End(ctx, run, stamp, cancelled); err != nil {
		return err
	}
	if err := b.Purge(ctx, run, contracts.Jobs, contracts.Simulated, contracts.Summed); err != nil {
		return err
	}
	// On a full disk the purge can restart the broker, which then forgets an outcome that it had in memory.
	if err := b.End(ctx, run, stamp, cancelled); err != nil && !errors.Is(err, bus.ErrExists) {
		return err
	}
	if err := b.Settle(ctx, run); !errors.Is(err, bus.ErrFull) {
		return err
	}
	return nil
}
