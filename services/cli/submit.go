package cli

import (
	"context"
	"fmt"

	"github.com/demeflow/demeflow/shared/cluster/bus"
	"github.com/demeflow/demeflow/shared/inference"
)

type submitCommand struct {
	Analysis    string `arg:"" help:"The analysis file."`
	brokerFlags `group:"Cluster"`
	analysisFlags
	selection
}

func (c *submitCommand) Run(ctx context.Context, console Console) error {
	a, data, err := c.loadWithData(ctx, console, c.Analysis, c.selection)
	if err != nil {
		return err
	}
	in, err := inference.Prepare(a, data, nil)
	if err != nil {
		return err
	}
	return c.withCluster(ctx, console, func(b *bus.Bus) error {
		run, started, err := submit(ctx, b, in)
		if err != nil {
			return err
		}
		news := "Submitted."
		if !started {
			news = "The cluster has this run already."
		}
		fmt.Fprintf(console.Err, "%s Follow it with: demeflow watch %s\n", news, run)
		_, err = fmt.Fprintln(console.Out, run)
		return err
	})
}
