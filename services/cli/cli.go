// Package cli is the demeflow command line: a file and a type for each command.
package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/document"
	"github.com/demeflow/demeflow/shared/inference/catalogue"
)

// A Console is where a command talks. Results go to Out; progress and logs go to Err.
type Console struct {
	In       io.Reader
	Out, Err io.Writer
}

type commands struct {
	Init       initCommand       `cmd:"" group:"Analyse" help:"Write an analysis file that fits your data."`
	Check      checkCommand      `cmd:"" group:"Analyse" help:"Audit the data, restate the model and forecast the run's time."`
	Run        runCommand        `cmd:"" group:"Analyse" help:"Go from data to a posterior and a report. Repeating the command resumes it."`
	Compare    compareCommand    `cmd:"" group:"Analyse" help:"Put results side by side, and say which conclusions hold in all."`
	Validate   validateCommand   `cmd:"" group:"Analyse" help:"Measure error and coverage on pseudo-observed data sets."`
	Simulate   simulateCommand   `cmd:"" group:"Tools" help:"Simulate one data set at fixed parameters."`
	Stats      statsCommand      `cmd:"" group:"Tools" help:"Print the statistics of observed data, or of ms output."`
	Estimate   estimateCommand   `cmd:"" group:"Tools" help:"Estimate a posterior from any reference table."`
	Examples   examplesCommand   `cmd:"" group:"Tools" help:"Write out an example data set, and the models of the two papers."`
	Completion completionCommand `cmd:"" group:"Tools" help:"Print the line that sets up completion, for your shell's start-up file."`
	Version    versionCommand    `cmd:"" group:"Tools" help:"Print the version."`
	Serve      serveCommand      `cmd:"" group:"Cluster" help:"Run services, with or without an embedded server."`
	Submit     submitCommand     `cmd:"" group:"Cluster" help:"Publish an analysis and its data to a cluster."`
	List       listCommand       `cmd:"" group:"Cluster" help:"List a cluster's runs."`
	Watch      watchCommand      `cmd:"" group:"Cluster" help:"Follow a run's progress and provisional posterior."`
	Fetch      fetchCommand      `cmd:"" group:"Cluster" help:"Download a finished run's results."`
	Cancel     cancelCommand     `cmd:"" group:"Cluster" help:"Stop a run."`
	Delete     deleteCommand     `cmd:"" group:"Cluster" help:"Remove a run and its results from a cluster."`
}

// Main runs one command and returns its exit status: 0, 2 for bad usage or input, or 1.
func Main(ctx context.Context, args []string, console Console) int {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	helped := false
	parser := kong.Must(&commands{},
		kong.Name("demeflow"),
		kong.Description("The history of populations from a VCF, by a search over models or by ABC."),
		kong.Vars{"methods": document.Alternatives(catalogue.Names())},
		kong.Writers(console.Out, console.Err),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Exit(func(int) { helped = true }),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(console))
	if kongplete.Complete(parser); helped {
		return 0
	}
	command, err := parser.Parse(args)
	switch {
	case helped:
		return 0
	case err != nil:
		err = fault.Usage("%w; see demeflow --help", err)
	default:
		err = command.Run()
	}
	if err == nil {
		return 0
	}
	fmt.Fprintf(console.Err, "demeflow: %v\n", err)
	if fault.IsInput(err) {
		return 2
	}
	return 1
}
