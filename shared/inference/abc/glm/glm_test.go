package glm

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat"

	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/abc/internal/oracle"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/testkit"
)

// density tabulates a margin on 100 points of [0, 1], as ABCtoolbox does.
func density(p *Posterior, j int) (grid, height []float64) {
	grid, height = floats.Span(make([]float64, 100), 0, 1), make([]float64, 100)
	for g, x := range grid {
		for i, w := range p.Weights {
			height[g] += w * math.Exp(-math.Pow(x-p.Centres.Row(i)[j], 2)/(2*p.Covariance.At(j, j)))
		}
	}
	floats.Scale(1/integrate.Trapezoidal(grid, height), height)
	return grid, height
}

// summarise treats a tabulated density as piecewise linear.
func summarise(grid, height []float64) map[string]float64 {
	var values, weights []float64
	for g := range len(grid) - 1 {
		for part := 0.00025; part < 1; part += 0.0005 {
			values, weights = append(values, grid[g]+part*(grid[g+1]-grid[g])), append(weights, height[g]+part*(height[g+1]-height[g]))
		}
	}
	s := numeric.NewMargin(values, weights, false).Summary()
	return map[string]float64{"mode": grid[floats.MaxIdx(height)], "mean": s.Mean, "median": s.Median, "q025": s.Q025, "q975": s.Q975, "hdi95_low": s.HDI95[0], "hdi95_high": s.HDI95[1]}
}

type peerCase struct {
	points, targets, theta linear.Points
	low, width             []float64
	options                Options
}

func newPeerCase(t *testing.T, name string) peerCase {
	table, observed, scale := oracle.Reference(t), oracle.Table(t, "observed.tsv"), abc.SD
	variance, _ := strconv.ParseFloat(name[1:], 64)
	if name == "pls" {
		table, observed = oracle.Table(t, "pls/transformed-table.txt.gz", oracle.Parameters...), oracle.Table(t, "pls/transformed-observed.txt")
		scale, variance = abc.None, 0.00333333333
	}
	space := abc.NewSpace(table, scale, nil)
	c := peerCase{points: space.Points(table, 1), targets: space.Points(observed, 1), theta: linear.NewPoints(table.Len(), 3), options: Options{PeakVariance: variance}}
	for j := range 3 {
		column := table.Column(j)
		c.low, c.width = append(c.low, slices.Min(column)), append(c.width, slices.Max(column)-slices.Min(column))
		for i, v := range column {
			c.theta.Row(i)[j] = (v - c.low[j]) / c.width[j]
		}
	}
	return c
}

// rows returns the rows that the peer kept, which differ by one from the nearest, or the nearest.
func (c peerCase) rows(t *testing.T, name string, n int, which string) (rows []int) {
	if which == "nearest" {
		abc.Nearest(c.points, c.targets.Slice(n, n+1), nil, 300, 1, func(_ int, found []abc.Neighbour) { rows = abc.Indices(found) })
		return rows
	}
	for _, r := range oracle.Records(t, fmt.Sprintf("glm/%s.obs%d.retained.tsv", name, n+1)) {
		rows = append(rows, int(r.Number("row"))-1)
	}
	return rows
}

func TestMatchesABCtoolbox(t *testing.T) {
	for _, want := range oracle.Records(t, "glm/marginal-density.tsv") {
		name, n := want["case"], int(want.Number("obs"))-1
		c := newPeerCase(t, name)
		rows := c.rows(t, name, n, "peer")
		x, theta := c.points.Pick(rows), c.theta.Pick(rows)
		p := Fit(x, theta, c.targets.Row(n), c.options)
		lines := strings.Split(strings.TrimSpace(string(oracle.Text(t, fmt.Sprintf("glm/%s.obs%d.density.txt", name, n+1)))), "\n")[1:]
		for j := range 3 {
			_, height := density(p, j)
			for g, line := range lines {
				peer, _ := strconv.ParseFloat(strings.Fields(line)[2+2*j], 64)
				oracle.Within(t, name+" density", height[g], peer*c.width[j], 1e-4*floats.Max(height))
			}
		}
	}
}

func TestSummariesMatch(t *testing.T) {
	cases := map[string]peerCase{"w0.001": newPeerCase(t, "w0.001"), "w0.01": newPeerCase(t, "w0.01"), "pls": newPeerCase(t, "pls")}
	for _, want := range oracle.Records(t, "glm/expected-summaries.tsv") {
		c, n, j := cases[want["case"]], int(want.Number("obs"))-1, slices.Index(oracle.Parameters, want["parameter"])
		rows := c.rows(t, want["case"], n, want["rows"])
		p := Fit(c.points.Pick(rows), c.theta.Pick(rows), c.targets.Row(n), c.options)
		oracle.Close(t, "effective peaks", numeric.EffectiveSize(p.Weights), want.Number("effective_peaks"), 1e-4)
		for column, got := range summarise(density(p, j)) {
			oracle.Within(t, fmt.Sprint(column, " of ", want), c.low[j]+got*c.width[j], want.Number(column), 1e-3*c.width[j])
		}
	}
}

// Each of the six comparisons fails for one seed in a million.
func TestDrawsFollowTheMixture(t *testing.T) {
	const n = 20_000
	c := newPeerCase(t, "w0.001")
	rows := c.rows(t, "w0.001", 0, "nearest")
	p, rng := Fit(c.points.Pick(rows), c.theta.Pick(rows), c.targets.Row(0), c.options), random.New(1)
	for j, draws := range p.Draw(n, &rng) {
		mean, variance := stat.PopMeanVariance(p.Centres.Column(j), p.Weights)
		variance += p.Covariance.At(j, j)
		testkit.Near(t, "mean", numeric.Mean(draws), mean, math.Sqrt(variance/n))
		testkit.Near(t, "variance", stat.Variance(draws, nil), variance, variance*math.Sqrt(2.0/n))
	}
}

func TestALineThatPointsPastABoundDoesNotCollapseOntoIt(t *testing.T) {
	const rows = 500
	x, theta, rng := linear.NewPoints(rows, 1), linear.NewPoints(rows, 1), random.New(1)
	for i := range rows {
		theta.Row(i)[0] = rng.Float64()
		x.Row(i)[0] = theta.Row(i)[0] + 0.005*rng.Normal()
	}
	p := Fit(x, theta, []float64{-0.05}, Options{PeakVariance: 1.0 / rows, Guarded: true})
	draws := p.Draw(1000, &rng)[0]
	if slices.Sort(draws); !p.Outside || draws[500] == 0 || draws[975] < 0.01 {
		t.Errorf("outside is %v, with a median of %g and an upper limit of %g", p.Outside, draws[500], draws[975])
	}
}
