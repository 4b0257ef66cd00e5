package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime/debug"
	"strings"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/abc/estimate"
	"github.com/demeflow/demeflow/shared/inference/fit"
	"github.com/demeflow/demeflow/shared/inference/table"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/output/folder"
	"github.com/demeflow/demeflow/shared/output/report"
	"github.com/demeflow/demeflow/shared/output/result"
)

type estimateCommand struct {
	Table      string   `required:"" placeholder:"FILE" help:"A reference table with a header: demeflow's, msABC's, ABCtoolbox's or R's."`
	Observed   string   `required:"" placeholder:"FILE" help:"Observed statistics under a header, which says which are used; or the output of stats."`
	Parameters []string `placeholder:"NAME" help:"The table's columns to estimate."`
	Out        string   `required:"" placeholder:"DIR" help:"The folder for the results."`
	Statistics []string `placeholder:"NAME" help:"The columns to use, in place of all that --observed names."`
	Row        int      `default:"1" placeholder:"N" help:"The observed row to report in full. Of several rows, all are summarised in estimates.tsv."`

	Analysis string   `group:"The prior" placeholder:"FILE" help:"The analysis that made the table, for its parameters, bounds, constraints and expressions."`
	Bounds   []string `group:"The prior" placeholder:"NAME=LOW:HIGH" help:"A prior's bounds (default: the range in the table)."`
	Log      []string `group:"The prior" placeholder:"NAME" help:"The parameters to estimate on the log scale, or none (default: those that are spread more evenly there)."`

	Method          string   `group:"The estimator" placeholder:"NAME" help:"rejection, loclinear (the default), ridge, glm or forest."`
	Simulations     *int     `group:"The estimator" placeholder:"N" help:"Use only the table's first rows."`
	Tolerance       *float64 `group:"The estimator" placeholder:"SHARE" help:"The share of rows to accept."`
	Reduce          string   `group:"The estimator" placeholder:"NAME" help:"none or pls (default: pls with fewer than ten accepted rows a statistic)."`
	Components      int      `group:"The estimator" placeholder:"N" help:"PLS components (default: by cross-validation)."`
	Transform       string   `group:"The estimator" placeholder:"NAME" help:"Of the parameters: logtan (the default), logit, log or none."`
	Scale           string   `group:"The estimator" placeholder:"NAME" help:"Of the statistics: normal (the default when recalibrating), mad, sd or none."`
	Heteroscedastic bool     `group:"The estimator" help:"Also correct the residuals' spread, as R abc's hcorr does."`
	Recalibrate     *bool    `group:"The estimator" negatable:"" help:"Correct the intervals on the table's own rows (the default, except for rejection)."`
	Seed            uint64   `default:"1" placeholder:"N" help:"The random seed."`
	threadFlag
}

// estimatesFile summarises every observed row, when there are several.
const estimatesFile = "estimates.tsv"

// Run ends at an interrupt, although the estimators do not look for one.
func (c *estimateCommand) Run(ctx context.Context, console Console) error {
	done := make(chan error, 1)
	go func() { done <- c.estimate(ctx, console) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return errors.New("interrupted")
	}
}

func (c *estimateCommand) estimate(ctx context.Context, console Console) (err error) {
	settings := abc.Settings{
		Method: c.Method, Reduce: c.Reduce, Components: c.Components, Transform: c.Transform, Scale: c.Scale,
		Heteroscedastic: c.Heteroscedastic, Recalibrate: c.Recalibrate, Seed: c.Seed,
	}
	if c.Tolerance != nil {
		if settings.Tolerance = *c.Tolerance; settings.Tolerance == 0 {
			return fault.Usage("--tolerance is 0; give the share of rows to accept, above 0 and at most 1")
		}
	}
	// Mistakes that no table would mend are reported before a large one is read.
	if _, err := settings.Resolve(1<<40, 0); err != nil {
		return fault.Usage("%w", err)
	}
	// The heap is a few large slices without pointers, so collecting often is cheaper than letting it double.
	defer debug.SetGCPercent(debug.SetGCPercent(25))
	in, err := c.read()
	if err != nil {
		return err
	}
	out, err := folder.Open(c.Out)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	files, r, err := c.analyse(in, settings)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	files[folder.RecordFile] = folder.Record{Command: "estimate", Identity: []folder.Part{
		{Name: "table", Digest: in.checksums["table"]}, {Name: "observed file", Digest: in.checksums["observed"]},
	}}.Encode()
	if err := out.Write(files); err != nil {
		return err
	}
	_, err = io.WriteString(console.Out, r.Text())
	return err
}

func (c *estimateCommand) analyse(in *estimateInput, settings abc.Settings) (map[string][]byte, *result.Result, error) {
	e, err := estimate.New(in.table, in.joint, settings, c.threads())
	if err != nil {
		return nil, nil, err
	}
	var chosen *estimate.Posterior
	summaries := make([][]numeric.Summary, len(in.observed))
	err = e.Each(in.observed, func(i int, p *estimate.Posterior) {
		if summaries[i] = p.Sample.Summaries(); i == c.Row-1 {
			chosen = p
		}
	})
	if err != nil {
		return nil, nil, err
	}
	r, err := c.describe(in, chosen)
	if err != nil {
		return nil, nil, err
	}
	files := map[string][]byte{result.PosteriorFile: result.PosteriorTSV(r.Posterior)}
	if len(in.observed) > 1 {
		files[estimatesFile] = estimatesTSV(chosen.Sample.Names, summaries)
		r.Caveats = append(r.Caveats, fmt.Sprintf("This is row %d of %d observed; %s summarises them all, and --row chooses another.", c.Row, len(in.observed), estimatesFile))
	}
	if files[result.ResultFile], err = r.JSON(); err != nil {
		return nil, nil, err
	}
	pages, err := report.Run(r)
	maps.Copy(files, pages)
	return files, r, err
}

func (c *estimateCommand) describe(in *estimateInput, p *estimate.Posterior) (r *result.Result, err error) {
	const sampled = 4000
	var draws, stats [][]float64
	for _, row := range abc.Spread(in.table.Len(), sampled) {
		v, s := in.table.Row(row)
		draws, stats = append(draws, v), append(stats, s)
	}
	before := result.NewSample(in.joint, draws, nil)
	if c.Analysis != "" { // This also gives each expression its scale, as in a run.
		if before, err = result.PriorSample(in.joint, c.Seed); err != nil {
			return nil, err
		}
	}
	test := fit.New(stats, c.threads())
	r = &result.Result{
		Version: result.Version(), Method: p.Settings.Method, Seed: c.Seed, Statistics: in.table.Statistics, Checksums: in.checksums,
		Estimate: result.Summarise(in.joint, p.Result(in.table.Len()), before),
		Fit:      &result.Fit{PValue: test.PValues(in.observed[c.Row-1])[0], Test: test.String(), Misfits: []string{}},
		Caveats:  in.notes, Words: table.Words(p.Settings.Method),
	}
	r.Warn(r.Fit.Findings(false), p.Findings)
	return r, nil
}

func estimatesTSV(names []string, summaries [][]numeric.Summary) []byte {
	var text strings.Builder
	text.WriteString("row\tparameter\tmean\tmedian\tmode\tq025\tq975\thdi95_low\thdi95_high\n")
	for i, row := range summaries {
		for j, s := range row {
			fmt.Fprintf(&text, "%d\t%s\t%.8g\t%.8g\t%.8g\t%.8g\t%.8g\t%.8g\t%.8g\n",
				i+1, result.Cell(names[j]), s.Mean, s.Median, s.Mode, s.Q025, s.Q975, s.HDI95[0], s.HDI95[1])
		}
	}
	return []byte(text.String())
}
