package inference

import (
	"math"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/output/result"
)

var unknownRate = strings.NewReplacer("  years: 3 * T", "  mu: {loguniform: [5e-8, 2e-7]}", "mutation_rate: 1.0e-7",
	"mutation_rate: mu").Replace(split)

// A sample of the prior is the posterior of no data, which the step must keep. Each of the 9 shares has a standard
// error of at most 0.005, so correct code fails for one seed in 100,000.
func TestRescalingKeepsAnExactPosterior(t *testing.T) {
	a := parse(unknownRate, "parameters.T", "{uniform: [0, 1e5]}", "parameters.mu", "{gamma: {shape: 2, scale: 1e-7, min: 1e-8, max: 1e-6}}")
	joint, rng := a.Models[0].Prior, random.New(3)
	draws := make([][]float64, 10_000)
	for i := range draws {
		draws[i] = must(joint.Sample(&rng))
	}
	before, after := must(result.PriorSample(joint, 1)), result.NewSample(joint, rescale(joint, a.Scaling(0, true), draws, 1), nil)
	for j, name := range after.Names {
		for _, level := range []float64{0.1, 0.5, 0.9} {
			if share := after.Margin(j).CDF(before.Margin(j).Quantile(level)); !(math.Abs(share-level) < 0.03) {
				t.Errorf("%s: %.3f of the draws lie below the prior's %v quantile", name, share, level)
			}
		}
	}
}

func TestAnUninformedMutationRateKeepsItsPrior(t *testing.T) {
	a := parse(unknownRate)
	joint := a.Models[0].Prior
	drifted := make([][]float64, 4000)
	for i := range drifted {
		drifted[i] = []float64{10_000 / 1.8, 20_000 / 1.8, 1.8e-7}
	}
	var rates []float64
	for _, draw := range rescale(joint, a.Scaling(0, true), drifted, 1) {
		if rates = append(rates, draw[2]); math.Abs(draw[0]*draw[2]/1e-3-1) > 1e-9 || math.Abs(draw[1]/draw[0]-2) > 1e-9 {
			t.Fatalf("the draw %v gives other data", draw)
		}
	}
	// Five standard errors.
	for _, level := range []float64{0.025, 0.5, 0.975} {
		if share := numeric.NewMargin(rates, nil, true).CDF(joint.Free[2].Quantile(level)); math.Abs(share-level) > 5*math.Sqrt(level*(1-level)/4000)+0.004 {
			t.Errorf("%.3f of the rates lie below the prior's %v quantile", share, level)
		}
	}
}

func TestAModelInCoalescentUnitsGetsItsTimeInYears(t *testing.T) {
	text := strings.NewReplacer("T: {loguniform: [1000, 100000]}", "T: {uniform: [0.05, 2]}", "end_time: T",
		"end_time: 4 * N * T").Replace(split)
	data := observedAt(t, parse(split), 0, 10_000, 20_000)
	for years, unit := range map[string]string{"": "generations ago", "\ngeneration_time: 10": "years ago"} {
		r, _, err := runIn(t, t.TempDir(), parse(text+years), data, 1)
		p, listed := r.Parameters.Get("T_a_b_years")
		if err != nil || !strings.Contains(r.Answer[0], unit) || listed != (years != "") || listed && !(p.Q025 < 200_000 && 200_000 < p.Q975) {
			t.Errorf("%v; %q; %+v", err, r.Answer, p)
		}
	}
}
