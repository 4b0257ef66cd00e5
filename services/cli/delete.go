package cli

import (
	"context"
	"fmt"

	"github.com/demeflow/demeflow/shared/cluster/bus"
	"github.com/demeflow/demeflow/shared/fault"
)

type deleteCommand struct{ runArgument }

func (c *deleteCommand) Run(ctx context.Context, console Console) error {
	return c.withRun(ctx, console, func(b *bus.Bus, run string) error {
		if outcome, err := b.Outcome(ctx, run); err != nil {
			return err
		} else if outcome == nil {
			return fault.Usage("run %s has not ended; stop it first with: demeflow cancel %s", run, run)
		}
		if err := b.Delete(ctx, run); err != nil {
			return err
		}
		fmt.Fprintf(console.Err, "Run %s is deleted\n", run)
		return nil
	})
}
