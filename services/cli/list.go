package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/cluster/bus"
)

type listCommand struct {
	brokerFlags `group:"Cluster"`
	JSON        bool `name:"json" help:"Print JSON, for scripts."`
}

// A listing is a line of the list.
type listing struct {
	Run         string    `json:"run"`
	Analysis    string    `json:"analysis"`
	Submitted   time.Time `json:"submitted"`
	State       string    `json:"state"`
	Progress    float64   `json:"progress"`
	SecondsLeft float64   `json:"seconds_left,omitempty"`
	WaitingFor  []string  `json:"waiting_for,omitempty"` // roles without a replica, and "store" while it is full
	Error       string    `json:"error,omitempty"`
}

func (c *listCommand) Run(ctx context.Context, console Console) error {
	return c.withCluster(ctx, console, func(b *bus.Bus) error {
		runs, err := b.Runs(ctx)
		if err != nil {
			return err
		}
		var lacking []string
		if slices.Contains(slices.Collect(maps.Values(runs)), true) {
			if lacking, err = b.Lacking(ctx); err != nil {
				return err
			}
		}
		lines := []listing{}
		for run := range runs {
			if line, err := describeRun(ctx, b, run); err == nil {
				if runs[run] {
					line.WaitingFor = lacking
				}
				lines = append(lines, line)
			} else if !errors.Is(err, bus.ErrAbsent) {
				return err
			}
		}
		slices.SortFunc(lines, func(a, b listing) int { return cmp.Or(a.Submitted.Compare(b.Submitted), cmp.Compare(a.Run, b.Run)) })
		if c.JSON {
			return json.NewEncoder(console.Out).Encode(lines)
		}
		table := tabwriter.NewWriter(console.Out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "RUN\tSTATE\tPROGRESS\tLEFT\tSUBMITTED\tANALYSIS")
		for _, line := range lines {
			progress, left := "-", "-"
			if line.Progress > 0 {
				progress = fmt.Sprintf("%d%%", int(100*line.Progress))
			}
			if line.SecondsLeft > 0 {
				left = roughly(line.SecondsLeft)
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", line.Run, oneLine(line.State), progress, left,
				line.Submitted.Local().Format(time.DateTime), oneLine(line.Analysis))
		}
		if len(lacking) > 0 {
			defer fmt.Fprintf(console.Err, "The open runs wait: %s.\n", shortage(lacking))
		}
		return table.Flush()
	})
}

func describeRun(ctx context.Context, b *bus.Bus, run string) (listing, error) {
	stamp, err := b.Stamp(ctx, run)
	if err != nil {
		return listing{}, err
	}
	line := listing{Run: run, Submitted: time.Unix(0, stamp).UTC(), State: "waiting"}
	outcome, err := b.Outcome(ctx, run)
	if err != nil {
		return line, err
	}
	if outcome != nil {
		line.Analysis, line.State, line.Error = outcome.Name, string(outcome.State), strings.TrimSpace(outcome.Error)
		if outcome.State == contracts.Done {
			line.Progress = 1
		}
		return line, nil
	}
	status, _, err := b.Status(ctx, run)
	if err == nil && (status.Starts > 0 || status.Stage != "") {
		line.State, line.Progress, line.SecondsLeft = "running", status.Fraction(), status.SecondsLeft
	}
	line.Analysis = status.Name
	return line, err
}

// shortage says what a cluster lacks, and how to provide it.
func shortage(lacking []string) string {
	var reasons []string
	roles := slices.DeleteFunc(slices.Clone(lacking), func(what string) bool { return what == contracts.Room })
	if len(roles) > 0 {
		reasons = append(reasons, fmt.Sprintf("no %s is running (demeflow serve %s)", strings.Join(roles, " or "), strings.Join(roles, " ")))
	}
	if len(roles) < len(lacking) {
		reasons = append(reasons, "the broker's store is full (cancel or delete runs, or make room on its disk)")
	}
	return strings.Join(reasons, ", and ")
}
