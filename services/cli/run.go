package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/alecthomas/kong"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/inference"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/folder"
	"github.com/demeflow/demeflow/shared/output/result"
)

type runCommand struct {
	Analysis string `arg:"" help:"The analysis file."`
	runFlags
	analysisFlags
	selection
}

func (c *runCommand) Run(ctx context.Context, console Console, line *kong.Context) error {
	a, data, err := c.loadWithData(ctx, console, c.Analysis, c.selection)
	if err != nil {
		return err
	}
	out, err := folder.Open(c.Out)
	if err != nil {
		return err
	}
	defer out.Close()
	in, err := inference.Prepare(a, data, nil)
	if err != nil {
		return err
	}
	c.source = a
	files, err := c.execute(ctx, console, in, out, c.threads(), func() error { return in.Claim(out, data) })
	if err != nil {
		return err
	}
	var r result.Result
	if err := errors.Join(printResults(console, files, c.Out), result.Decode(result.ResultFile, files[result.ResultFile], &r)); err != nil {
		return err
	}
	_, err = io.WriteString(console.Err, printable(nextStep(&r, a, line.Args, c.Out)))
	return err
}

// loadWithData reads an analysis for inference, and its data.
func (f *analysisFlags) loadWithData(
	ctx context.Context, console Console, path string, s selection,
) (*analysis.Analysis, *dataset.Dataset, error) {
	a, err := f.load(path, s)
	if err != nil {
		return nil, nil, err
	}
	data, err := dataset.Load(ctx, a, f.threads())
	if err == nil {
		fmt.Fprint(console.Err, data.Audit.Omitted())
	}
	return a, data, err
}

// printResults shows the table of results, and where the files are if they were written.
func printResults(console Console, files map[string][]byte, dir string) error {
	text, err := result.Text(files)
	if err != nil {
		return err
	}
	if _, err := io.WriteString(console.Out, printable(text)); err != nil || dir == "" {
		return err
	}
	_, err = fmt.Fprintf(console.Err, "\nThe results are in %s\n", dir)
	return err
}
