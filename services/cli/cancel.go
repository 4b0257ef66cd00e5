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
			// The vectors go first, since they may have left a full store no room for the outcome.
			err = b.Purge(ctx, run, contracts.Summed)
		}
		if err == nil {
			err = b.End(ctx, run, stamp, contracts.Outcome{State: contracts.Cancelled})
		}
		if errors.Is(err, bus.ErrExists) {
			fmt.Fprintf(console.Err, "Run %s had ended already\n", run)
			return nil
		} else if err != nil {
			return err
		}
		fmt.Fprintf(console.Err, "Run %s is cancelled\n", run)
		return b.Purge(ctx, run, contracts.Jobs, contracts.Simulated)
	})
}
