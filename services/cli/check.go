package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/demeflow/demeflow/shared/data/audit"
	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/inference"
	"github.com/demeflow/demeflow/shared/inference/pilot"
	"github.com/demeflow/demeflow/shared/model/analysis"
)

type checkCommand struct {
	Analysis string `arg:"" help:"The analysis file."`
	JSON     bool   `name:"json" help:"Print the findings as JSON."`
	analysisFlags
	selection
}

// A checkup is what `check` finds. Problems leave it without a pilot or a forecast.
type checkup struct {
	Version  int          `json:"version"`
	Audit    *audit.Audit `json:"audit,omitempty"`
	Model    string       `json:"model"`
	Pilot    *pilot.Pilot `json:"pilot,omitempty"`
	Forecast *runForecast `json:"forecast,omitempty"`
	Problems []string     `json:"problems"`
}

type runForecast struct {
	Method  string  `json:"method"`
	Reason  string  `json:"reason"`
	Rows    int     `json:"rows_each_model,omitempty"`
	Loci    int64   `json:"loci"`
	Threads int     `json:"threads"`
	Seconds float64 `json:"seconds"`
	// Timed is the part of Seconds that the pilot measured. The rest is reckoned from the size of the analysis.
	Timed float64 `json:"seconds_simulating"`
}

func (c *checkCommand) Run(ctx context.Context, console Console) error {
	a, err := c.load(c.Analysis, c.selection)
	if err != nil {
		return err
	}
	found := checkup{Version: 1, Model: a.Describe(), Problems: []string{}}
	data, problems, err := dataset.Inspect(ctx, a, c.threads())
	var mistakes []error
	for _, p := range problems {
		mistakes = append(mistakes, p.Err)
	}
	if err == nil {
		if found.Audit = data.Audit; len(problems) == 0 {
			err = found.rehearse(ctx, a, data, c.threads())
		}
	}
	if err != nil {
		mistakes = append(mistakes, err)
	}
	for _, mistake := range mistakes {
		found.Problems = append(found.Problems, mistake.Error())
	}
	if c.JSON {
		encoder := json.NewEncoder(console.Out)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(found)
	} else {
		_, err = io.WriteString(console.Out, found.text())
	}
	return errors.Join(append(mistakes, err)...)
}

// rehearse checks what a run would, and makes the pilot.
func (c *checkup) rehearse(ctx context.Context, a *analysis.Analysis, data *dataset.Dataset, threads int) error {
	_, st, plan, err := inference.Rehearse(a, data)
	if err != nil {
		return err
	}
	if c.Pilot, err = plan.Method.Pilot(ctx, st, data.Observed, threads); err != nil {
		return err
	}
	seconds := c.Pilot.Forecast(plan.Loci, plan.Seconds)
	timed := seconds - c.Pilot.Forecast(0, plan.Seconds)
	c.Forecast = &runForecast{plan.Method.Name, plan.Reason, plan.Rows, plan.Loci, threads, seconds, timed}
	return nil
}

func (c *checkup) text() string {
	var text strings.Builder
	if c.Audit != nil {
		fmt.Fprintf(&text, "DATA\n\n%s\n", c.Audit.Text())
	}
	fmt.Fprintf(&text, "MODEL\n\n%s\n\n", strings.TrimSpace(c.Model))
	if c.Forecast == nil {
		return text.String()
	}
	if len(c.Pilot.Ranges) > 0 {
		text.WriteString("PRIOR AND DATA\n\n")
		writeRanges(&text, c.Pilot)
	}
	f := c.Forecast
	fmt.Fprintf(&text, "FORECAST\n\nMethod: %s. %s\nThe run will simulate %d loci, in about %s with --threads %d.\n",
		f.Method, f.Reason, f.Loci, roughly(f.Seconds), f.Threads)
	return text.String()
}

func writeRanges(text *strings.Builder, p *pilot.Pilot) {
	w := tabwriter.NewWriter(text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "Statistic\tObserved\tLowest\tHighest\tDraws below")
	var outside []string
	for _, r := range p.Ranges {
		mark := ""
		if r.Outside {
			mark, outside = "  outside", append(outside, r.Statistic)
		}
		fmt.Fprintf(w, "%s\t%.4g\t%.4g\t%.4g\t%.0f%%%s\n", r.Statistic, r.Observed, r.Min, r.Max, 100*r.Below, mark)
	}
	_ = w.Flush() // A strings.Builder takes everything.
	pilot := fmt.Sprintf("%d draws from the prior, of %d loci each", p.Draws, p.Loci)
	if len(outside) == 0 {
		fmt.Fprintf(text, "\nEvery observed statistic lies within the range of %s.\n\n", pilot)
		return
	}
	fmt.Fprintf(text, "\nWarning: outside the range of %s: %s. Widen the priors, and check the rates, the locus length and the model, before a run.\n\n",
		pilot, audit.List(outside, 12))
}
