package estimate_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/abc/estimate"
	"github.com/demeflow/demeflow/shared/inference/abc/internal/oracle"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric"
)

func one(t testing.TB, table *abc.Table, joint *prior.Joint, observed []float64, s abc.Settings) *estimate.Posterior {
	t.Helper()
	p, err := estimate.One(table, joint, observed, s, 2)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// rabcSettings returns the settings of a case such as "loclinear-logit-hcorr", and a prior. R abc lets
// draws leave the prior, so where a case can, the prior is wide enough to keep them.
func rabcSettings(name string) (abc.Settings, *prior.Joint) {
	words, joint := strings.Split(name, "-"), oracle.Prior()
	s := abc.Settings{Method: words[0], Tolerance: 0.05, Recalibrate: new(false), Transform: abc.None, Heteroscedastic: slices.Contains(words, "hcorr")}
	if len(words) > 1 && words[1] != "hcorr" {
		s.Transform = words[1]
	}
	for j, p := range joint.Free {
		switch s.Transform {
		case abc.None:
			joint.Free[j] = prior.Uniform(p.Name, -50, 50)
		case abc.Logarithm:
			joint.Free[j] = prior.Uniform(p.Name, 0, 50)
		}
	}
	return s, joint
}

func TestMatchesRabc(t *testing.T) {
	table, summaries := oracle.Reference(t), oracle.Records(t, "rabc/summaries.tsv")
	for n, observed := range oracle.Observed(t) {
		for _, name := range []string{"rejection", "loclinear", "loclinear-hcorr", "loclinear-log", "loclinear-logit", "loclinear-logit-hcorr", "loclinear-logtan"} {
			t.Run(fmt.Sprintf("obs%d.%s", n+1, name), func(t *testing.T) {
				settings, joint := rabcSettings(name)
				p, want := one(t, table, joint, observed, settings), oracle.Records(t, fmt.Sprintf("rabc/obs%d.%s.tsv", n+1, name))
				if len(p.Sample.Draws) != len(want) {
					t.Fatalf("%d draws, want %d", len(p.Sample.Draws), len(want))
				}
				var total float64
				for _, row := range want {
					total += row.Number("weight")
				}
				for i, row := range want {
					oracle.Within(t, "row", float64(p.Accepted[i].Row+1), row.Number("row"), 0)
					oracle.Close(t, "distance", math.Sqrt(p.Accepted[i].Squared), row.Number("distance"), 1e-8)
					oracle.Close(t, "weight", p.Sample.Weights[i]*total, row.Number("weight"), 1e-8)
					for j, parameter := range oracle.Parameters {
						oracle.Close(t, parameter, p.Sample.Draws[i][j], row.Number(parameter), 1e-8)
					}
				}
				checkSummaries(t, p.Sample, slices.DeleteFunc(slices.Clone(summaries), func(r oracle.Record) bool {
					return r["case"] != name || r.Number("obs") != float64(n+1)
				}))
			})
		}
	}
}

func checkSummaries(t *testing.T, sample *numeric.Sample, want []oracle.Record) {
	if len(want) != len(sample.Names) {
		t.Fatalf("the reference has %d summaries", len(want))
	}
	for j, got := range sample.Summaries() {
		for column, value := range map[string]float64{"q025": got.Q025, "median": got.Median, "mean": got.Mean, "q975": got.Q975} {
			oracle.Close(t, column, value, want[j].Number(column), 1e-8)
		}
		// Two steps of a grid that is at least as wide as the draws.
		oracle.Within(t, "mode", got.Mode, want[j].Number("mode"), 2*(want[j].Number("max")-want[j].Number("min"))/511)
	}
}

func TestScalesMatchRabc(t *testing.T) {
	table := oracle.Reference(t)
	for _, scale := range []string{abc.MAD, abc.SD} {
		space := abc.NewSpace(table, scale, nil)
		zero, unit := make([]float64, space.Dims()), make([]float64, space.Dims())
		space.Apply(zero, make([]float64, space.Dims()))
		space.Apply(unit, slices.Repeat([]float64{1}, space.Dims()))
		for j, row := range oracle.Records(t, "rabc/scales.tsv") {
			oracle.Close(t, scale, 1/(unit[j]-zero[j]), row.Number(scale), 1e-8)
		}
	}
}

// ABCreg takes the table's range, widened by 1e-4, as the prior. Its radius lies between the last
// accepted row and the next, where R abc's and ours is the last row's, so its weights differ a little;
// the regression package's test gives it that radius and matches to 1e-5.
func TestIsCloseToABCreg(t *testing.T) {
	table, joint := oracle.Reference(t), oracle.Prior()
	for j, p := range joint.Free {
		joint.Free[j] = prior.Uniform(p.Name, slices.Min(table.Column(j))-1e-4, slices.Max(table.Column(j))+1e-4)
	}
	for n, observed := range oracle.Observed(t) {
		got := one(t, table, joint, observed, abc.Settings{Tolerance: 0.05, Scale: abc.SD, Recalibrate: new(false)}).Sample
		want := oracle.Table(t, fmt.Sprintf("abcreg/obs%d.tangent.tsv", n+1), oracle.Parameters...)
		for j, name := range oracle.Parameters {
			column := want.Column(j)
			for i, draw := range got.Draws {
				oracle.Within(t, name, draw[j], column[i], 0.01*stat.StdDev(column, nil))
			}
		}
	}
}

// The draws stand for the density that ABCtoolbox tabulates. Its peaks have variance 0.001 or 0.01,
// and ours 1/300, so our quantiles lie between its two, give or take 1% of the range.
func TestGLMDrawsFollowABCtoolbox(t *testing.T) {
	table, joint, records := oracle.Reference(t), oracle.Prior(), oracle.Records(t, "glm/expected-summaries.tsv")
	for n, observed := range oracle.Observed(t) {
		p := one(t, table, joint, observed, abc.Settings{Method: abc.GLM, Tolerance: 0.1, Scale: abc.SD, Recalibrate: new(false)})
		for j, s := range p.Sample.Summaries() {
			for column, got := range map[string]float64{"q025": s.Q025, "median": s.Median, "q975": s.Q975} {
				var want []float64
				for _, r := range records {
					if r["case"] != "pls" && r["rows"] == "nearest" && r["parameter"] == oracle.Parameters[j] && r.Number("obs") == float64(n+1) {
						want = append(want, r.Number(column))
					}
				}
				oracle.Within(t, oracle.Parameters[j]+" "+column, got, (want[0]+want[1])/2, math.Abs(want[0]-want[1])/2+0.01*(joint.Free[j].High-joint.Free[j].Low))
			}
		}
	}
}
