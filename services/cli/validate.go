package cli

import (
	"context"
	"fmt"

	"github.com/demeflow/demeflow/shared/inference"
	"github.com/demeflow/demeflow/shared/inference/pilot"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/folder"
)

type validateCommand struct {
	Analysis string   `arg:"" help:"The analysis file, with data or with a design in its place."`
	Pods     int      `default:"100" placeholder:"N" help:"Pseudo-observed data sets, for each design and each truth of a sweep (default: 100)."`
	Set      []string `sep:"none" placeholder:"NAME=VALUE" help:"Fix a truth (T=0.1), or sweep it (T=0.01:0.49:0.01 or T=0.1,0.4). The other truths come from the prior."`
	Truth    string   `placeholder:"ANALYSIS" help:"Draw the test data from another analysis file."`
	Vary     []string `sep:"none" placeholder:"KEY=A,B" help:"Compare designs: genome.loci=1000,5000, samples=5,20, data.min_mac=1,3. Keys joined by a colon change together."`
	Reuse    string   `placeholder:"DIR" help:"Use the reference table in the folder of this analysis's finished run or validation."`
	runFlags
	analysisFlags
}

func (c *validateCommand) Run(ctx context.Context, console Console) error {
	in, err := c.prepare(ctx)
	if err != nil {
		return err
	}
	out, err := folder.Open(c.Out)
	if err != nil {
		return err
	}
	defer out.Close()
	files, err := c.execute(ctx, console, in, out, c.threads(), func() error {
		if err := inference.ClaimValidation(in, out, c.Reuse); err != nil {
			return err
		}
		return c.forecast(ctx, console, in)
	})
	if err != nil {
		return err
	}
	return printResults(console, files, c.Out)
}

func (c *validateCommand) prepare(ctx context.Context) (*inference.Input, error) {
	a, err := c.load(c.Analysis, selection{})
	if err != nil {
		return nil, err
	}
	request := inference.Request{Pods: c.Pods, Set: c.Set, Vary: c.Vary}
	if c.Truth != "" {
		if request.Truth, err = analysis.Load(c.Truth, analysis.Overrides{}); err != nil {
			return nil, err
		}
		// The flags that override data settings reach the truth only when it has settings of its own.
		if request.Truth.Has("data") {
			if request.Truth, err = analysis.Load(c.Truth, c.overrides()); err != nil {
				return nil, err
			}
		}
	}
	return inference.PrepareValidation(ctx, a, request, c.threads())
}

// forecast times a pilot of each design, and says how long the simulations will take.
func (c *validateCommand) forecast(ctx context.Context, console Console, in *inference.Input) error {
	studies, err := inference.Studies(in)
	if err != nil {
		return err
	}
	v := in.Validation
	plans, err := v.Plans(studies)
	if err != nil {
		return err
	}
	var timed *pilot.Pilot
	var total float64
	var loci int64
	for i, design := range v.Designs {
		plan := plans[i]
		if !plan.Shared {
			if timed, err = plan.Method.Pilot(ctx, studies[design.Study], nil, c.threads()); err != nil {
				return err
			}
		}
		seconds := timed.Forecast(plan.Loci, plan.Seconds)
		if len(plans) > 1 {
			fmt.Fprintf(console.Err, "%s: %s, %d loci, about %s\n", printable(design.Label()), plan.Method.Name, plan.Loci, roughly(seconds))
		}
		total += seconds
		loci += plan.Loci
	}
	fmt.Fprintf(console.Err, "Forecast: %d loci to simulate, in about %s on %d of this machine's threads.\n",
		loci, roughly(total), c.threads())
	return nil
}
