package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/demeflow/demeflow/shared/cluster/bus"
)

type watchCommand struct{ runArgument }

func (c *watchCommand) Run(ctx context.Context, console Console) error {
	return c.withRun(ctx, console, func(b *bus.Bus, run string) error {
		outcome, err := await(ctx, b, newDisplay(console.Err), run)
		if ctx.Err() != nil {
			return errors.New("stopped watching; the run goes on")
		} else if err != nil {
			return err
		}
		files, err := results(ctx, b, run, outcome, "result.json", "validation.json")
		if err != nil {
			return err
		}
		defer fmt.Fprintf(console.Err, "For the files: demeflow fetch %s --out DIR\n", run)
		return printResults(console, files, "")
	})
}
