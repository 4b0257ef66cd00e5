// Command generate writes the Grafana dashboards as JSON.
package main

//go:generate go run .

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

func main() {
	if err := write(filepath.Join("..", "dashboards")); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func write(folder string) error {
	for _, b := range boards() {
		text, err := b.json()
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, b.name+".json"), text, 0o644)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A board is a dashboard.
type board struct {
	name, title string
	runs        bool // it has a menu of runs
	rows        []row
}

// A row's panels share its width.
type row struct {
	title   string
	figures bool // the panels show current values, not curves
	panels  []panel
}

type panel struct {
	title, unit, about string
	queries            []query
}

type query struct{ expr, legend string }

// source is the user's choice from a menu, so the dashboards import into any Grafana.
var source = common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}

func (b board) json() ([]byte, error) {
	//nolint:staticcheck // File provisioning takes this schema in every Grafana, and its successor only in the newest.
	d := dashboard.NewDashboardBuilder(b.title).Uid("demeflow-"+b.name).Tags([]string{"demeflow"}).
		Refresh("10s").Time("now-30m", "now").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Link(dashboard.NewDashboardLinkBuilder("demeflow").Type(dashboard.DashboardLinkTypeDashboards).
			Tags([]string{"demeflow"}).KeepTime(true)).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus"))
	if b.runs {
		d.WithVariable(dashboard.NewQueryVariableBuilder("run").Label("Run").Datasource(source).
			Query(dashboard.StringOrMap{String: new("label_values(demeflow_run_progress_ratio, run)")}).
			Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Multi(true).IncludeAll(true).AllValue(".+").
			Current(dashboard.VariableOption{Text: dashboard.StringOrArrayOfString{String: new("All")},
				Value: dashboard.StringOrArrayOfString{String: new("$__all")}}))
	}
	id := uint32(0)
	for _, r := range b.rows {
		id++
		d.WithRow(dashboard.NewRowBuilder(r.title).Id(id))
		width := 24 / uint32(len(r.panels))
		for _, p := range r.panels {
			id++
			if r.figures {
				d.WithPanel(p.figure().Id(id).Span(width))
			} else {
				d.WithPanel(p.curves().Id(id).Span(width))
			}
		}
	}
	built, err := d.Build()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", b.name, err)
	}
	text, err := json.MarshalIndent(built, "", "  ")
	return append(text, '\n'), err
}

func (p panel) figure() *stat.PanelBuilder {
	b := stat.NewPanelBuilder().Title(p.title).Description(p.about).Unit(p.unit).Datasource(source).Height(4).NoValue("none").
		ColorMode(common.BigValueColorModeNone).GraphMode(common.BigValueGraphModeNone).Orientation(common.VizOrientationAuto).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"}))
	for i := range p.queries {
		if p.queries[i].legend != "" {
			b.TextMode(common.BigValueTextModeValueAndName)
		}
		b.WithTarget(p.target(i).Instant())
	}
	return b
}

func (p panel) curves() *timeseries.PanelBuilder {
	b := timeseries.NewPanelBuilder().Title(p.title).Description(p.about).Unit(p.unit).Datasource(source).Height(8).Min(0).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).
			Placement(common.LegendPlacementBottom)).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
	for i := range p.queries {
		b.WithTarget(p.target(i).Range())
	}
	return b
}

func (p panel) target(i int) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().RefId(string(rune('A' + i))).Expr(p.queries[i].expr).LegendFormat(p.queries[i].legend)
}
