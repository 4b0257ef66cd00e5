package report_test

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"github.com/demeflow/demeflow/shared/data/audit"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/output/result"
)

// hostile goes wherever the user's own words can.
const hostile = `<script>console.log("ran")</script><img src="x.png">`

const models = `description: '` + hostile + `'
parameters:
  N: {loguniform: [1000, 1e6]}
  T: {uniform: [1000, 20000]}
  years: 25 * T
models:
  admixture:
    group: '` + hostile + `'
    parameters:
      f: {uniform: [0, 1]}
      m: {loguniform: [1e-7, 1e-3]}
    demography:
      time_units: '</text><script>'
      generation_time: 1
      demes:
        - {name: root, epochs: [{start_size: N, end_time: T}]}
        - {name: A, ancestors: [root], epochs: [{start_size: N, end_time: T / 2}, {start_size: 2 * N}]}
        - {name: B, ancestors: [root], epochs: [{start_size: N / 20, end_size: 3 * N}]}
        - {name: C, ancestors: [A, B], proportions: [f, 1 - f], start_time: T / 4, epochs: [{start_size: N / 2}]}
      migrations: [{demes: [A, B], rate: m, end_time: T / 3}]
      pulses: [{sources: [B], dest: C, proportions: [0.05], time: T / 16}]
  isolation:
    demography:
      time_units: generations
      demes:
        - {name: A, epochs: [{start_size: N}]}
        - {name: C, ancestors: [A], start_time: T, epochs: [{start_size: N / 2}]}
samples: {A: {individuals: 4, time: 100}, C: 4}
genome: {loci: 100, length: 100, mutation_rate: 1.25e-8, recombination_rate: 0}
`

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// estimate makes up a posterior: a ridge between the first two parameters, of a given width on the
// prior's scale, the third against its bound, and the rest as in the prior.
func estimate(t testing.TB, joint *prior.Joint, width float64, draws int) result.Estimate {
	t.Helper()
	before, err := result.PriorSample(joint, 1)
	check(t, err)
	rng, rows := random.New(1), make([][]float64, draws)
	for i := range rows {
		z := rng.Normal()
		shares := []float64{0.4 + width*z, 0.6 - 3*width*(z+0.4*rng.Normal()), 1 - math.Abs(0.1*rng.Normal()), rng.Float64()}
		for k, p := range joint.Free {
			rows[i] = append(rows[i], p.Quantile(shares[k]))
		}
	}
	e := result.Summarise(joint, result.Posterior{Draws: rows}, before)
	for k, p := range joint.Free {
		e.Fitted.Add(p.Name, rows[0][k])
	}
	return e
}

func confusion() *result.Confusion {
	names := []string{"admixture", "isolation"}
	return &result.Confusion{
		True: names, Chosen: names, Counts: [][]int{{88, 12}, {4, 96}}, Accuracy: 0.92,
		Calibration: []result.Stated{{DataSets: 30, Probability: 0.62, Right: 0.6}, {DataSets: 170, Probability: 0.97, Right: 0.976}},
	}
}

// modelChoice is a result with every part that a report can show.
func modelChoice(t testing.TB, width float64, draws int) *result.Result {
	t.Helper()
	a, err := analysis.Parse("a.yaml", []byte(models))
	check(t, err)
	r := &result.Result{
		Version: "1.0.0", Description: a.Description, Method: "sequential", Seed: 77, LociSimulated: 1_250_000, Analysis: string(a.Resolved()),
		Remarks:   result.Remarks{Findings: []finding.Finding{{Message: hostile}}},
		Words:     result.Words{Estimator: "a synthetic likelihood (Wood 2010)"},
		Checksums: map[string]string{"data.vcf": "sha256:00ff"}, Statistics: []string{"pi", "dxy"},
		Choice: &result.Choice{Best: "admixture", Method: "A classifier chose.", BayesFactors: [][]float64{{1, 24}, {1.0 / 24, 1}},
			Confusion: confusion()},
		Fit: &result.Fit{PValue: 0.004, Draws: 200, Misfits: []string{"dxy"}, Checks: []result.Check{
			{Statistic: "pi", Observed: 1.2, Mean: 1.1, Q025: 0.9, Q975: 1.3, Z: 1}, {Statistic: "dxy", Observed: 3, Mean: 1, Z: 999, Misfit: true},
		}},
	}
	for i, m := range a.Models {
		e := estimate(t, m.Prior, width, draws)
		e.Model = m.Name
		scenario, err := a.Scenario(i, e.Posterior.Draws[0][:len(m.Prior.Free)])
		check(t, err)
		e.Scenario = &scenario
		p := []float64{0.96, 0.04}[i]
		r.Models.Add(m.Name, result.Model{Estimate: e, Support: result.Support{Probability: p, PriorProbability: 0.5, BayesFactor: p / (1 - p)}})
	}
	r.Choice.Groups.Add(hostile, r.Models[0].Value.Support)
	r.Estimate = r.Models[0].Value.Estimate
	for k := range 6 {
		round := result.Round{Round: k + 1, Draws: 2000, Loci: int64(20000 << k), EffectiveLoci: math.Pow(3, float64(k)), Misfit: 1 +
			1/float64(k+1)}
		for _, p := range r.Parameters[:2] {
			reach := 1 + 2/float64(int(1)<<k)
			round.Intervals.Add(p.Name, result.Interval{Median: p.Value.Median, Q025: p.Value.Median / reach, Q975: p.Value.Median * reach})
		}
		r.Rounds = append(r.Rounds, round)
	}
	r.Audit, err = json.Marshal(audit.Audit{
		Populations: []audit.Population{{Name: "<script>", Individuals: 1}, {Name: "=1+1", Individuals: 1}},
		Samples: []audit.Sample{
			{Name: hostile, Population: "<script>", Missing: 0.1, Heterozygosity: 0.2, PC: []float64{1, 0}},
			{Name: "=1+1", Population: "=1+1", Missing: 0.1, Heterozygosity: 0.3, PC: []float64{-1, 0}},
		},
		Explained: []float64{1, 0}, Spectrum: []int{0, 50, 20},
		Pairs: []audit.Pair{{A: hostile, B: "=1+1", Kinship: 0.5, Relation: "duplicates"}},
	})
	check(t, err)
	return r
}

// designs is a validation of two designs, whose intervals for T hold the truth at a given rate.
func designs(t testing.TB, coverage float64) *result.Validation {
	t.Helper()
	v := &result.Validation{Version: "1.0.0", Analysis: models, Description: hostile}
	for _, loci := range []int{1000, 5000} {
		rng, sd := random.New(2), 30_000/math.Sqrt(float64(loci))
		s := result.Score{RPE: 30 / float64(loci), Coverage: coverage, Pods: 200, Narrowing: sd / 5000, Ranks: []int{45, 38, 41, 36, 40}}
		for range s.Pods {
			truth := 1000 + 19000*rng.Float64()
			median := truth + sd*rng.Normal()
			s.Trials = append(s.Trials, result.Trial{Truth: truth, Median: median, Q025: median - 2*sd, Q975: median + 2*sd})
		}
		d := result.Design{Label: fmt.Sprint("genome.loci=", loci),
			Assessment: result.Assessment{Method: "loclinear", Pods: s.Pods, Confusion: confusion()}}
		d.Words.Estimator = "a regression (Beaumont et al. 2002)"
		d.Settings.Add("genome.loci", fmt.Sprint(loci))
		d.Parameters.Add("admixture.T", s)
		d.Power.Add("admixture", 0.88)
		v.Designs = append(v.Designs, d)
	}
	v.Assessment = v.Designs[0].Assessment
	return v
}
