package cli

import (
	"context"
	"fmt"

	"github.com/demeflow/demeflow/shared/cluster/bus"
	"github.com/demeflow/demeflow/shared/output/folder"
)

type fetchCommand struct {
	runArgument
	Out  string `required:"" placeholder:"DIR" help:"The folder for the results."`
	Wait bool   `help:"Wait for a run that has not finished."`
}

func (c *fetchCommand) Run(ctx context.Context, console Console) error {
	return c.withRun(ctx, console, func(b *bus.Bus, run string) error {
		if outcome, err := b.Outcome(ctx, run); err != nil {
			return err
		} else if outcome == nil && !c.Wait {
			return fmt.Errorf("run %s has not finished; add --wait, or see: demeflow watch %s", run, run)
		}
		out, err := folder.Open(c.Out)
		if err != nil {
			return err
		}
		defer out.Close()
		files, err := follow(ctx, b, newDisplay(console.Err), run)
		if err != nil {
			return err
		}
		if err := out.Write(files); err != nil {
			return err
		}
		return printResults(console, files, c.Out)
	})
}
