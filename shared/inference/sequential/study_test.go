package sequential

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
	"github.com/demeflow/demeflow/shared/testkit"
)

// The data informs N alone, so a, b and c keep their priors, after the constraint.
const everyPrior = `
parameters:
  N: {lognormal: {median: 20000, sdlog: 1, min: 1000, max: 200000}}
  a: {gamma: {shape: 1, scale: 1, min: 0, max: 30}}
  b: {normal: {mean: 0, sd: 1, min: -6, max: 6}}
  c: {normal: {mean: 0, sd: 1, min: -6, max: 6}}
constraints: [b < c]
demography:
  time_units: generations
  demes: [{name: pop, epochs: [{start_size: N}]}]
samples: {pop: 3}
genome: {loci: 1000, length: 100, mutation_rate: 1.0e-7, recombination_rate: 0}
`

func newStudy(t *testing.T, loci int, replacements ...string) *study.Study {
	t.Helper()
	a, err := analysis.Parse("test.yaml", []byte(strings.NewReplacer(replacements...).Replace(everyPrior)))
	if err != nil {
		t.Fatal(err)
	}
	panel := genotype.Panel{Ploidy: 2, Populations: []genotype.Population{{Name: "pop", Individuals: 3}}}
	st, err := study.New(a, &observe.Layout{Panel: panel, Loci: loci, Length: 100})
	if err != nil {
		t.Fatal(err)
	}
	return st
}

type procedure struct{ *Run }

func (procedure) Files() (map[string][]byte, error) { return nil, nil }

// A calibrated posterior puts the truth beyond the limits here for one seed in 500.
func TestCoalescentWithConstraintAndEveryPrior(t *testing.T) {
	st, observed := newStudy(t, 1000), genotype.Block{}
	simulator := st.NewSimulator()
	if err := simulator.Prepare(study.Order{Purpose: study.Pseudo}, int(seed), []float64{30_000, 1, 0, 1}); err != nil {
		t.Fatal(err)
	}
	if err := simulator.Block(&observed, 0); err != nil {
		t.Fatal(err)
	}
	r, err := New(Config{Study: st, Observed: &observed, Seed: seed})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := r.Outcome(); err == nil {
		t.Error("an unfinished run has an outcome")
	}
	if err := study.Execute(t.Context(), []*study.Study{st}, procedure{r}, 2); err != nil {
		t.Fatal(err)
	}
	o, err := r.Outcome()
	if err != nil {
		t.Fatal(err)
	}
	size := margin(o, parameter(0))
	if rank, width := size.CDF(30_000), size.Quantile(0.975)-size.Quantile(0.025); !(rank > 0.001 && rank < 0.999 && width < 5000) {
		t.Errorf("the true size has rank %.4f in an interval %.0f wide", rank, width)
	}
	// The larger of two standard normals has its median at 0.545.
	for i, want := range []float64{math.Ln2, -0.545, 0.545} {
		if got := margin(o, parameter(i+1)).Quantile(0.5); !(math.Abs(got-want) < 0.15) {
			t.Errorf("parameter %d has median %.3f, want its prior's %.3f", i+1, got, want)
		}
	}
	if slices.ContainsFunc(o.Models[0].Draws, func(v []float64) bool { return v[2] >= v[3] }) {
		t.Error("a draw breaks the constraint")
	}
	if p := r.Progress(); len(p.Estimates) != 4 || p.Round != len(o.Models[0].Rounds) || p.LaterLoci != 0 {
		t.Errorf("progress at the end: %+v", p)
	}
	if spent, expected := r.All[0].spent, r.All[0].plan.expected(); spent < expected/2 || spent > 2*expected {
		t.Errorf("%d loci simulated, %d forecast", spent, expected)
	}
}

func TestASkewedPriorIsKept(t *testing.T) {
	joint := newStudy(t, 20, "shape: 1,", "shape: 0.05,").Analysis.Models[0].Prior
	m := normalToy(joint, func(v []float64) []float64 { return []float64{math.Log(v[0])} })
	o, _ := m.infer(t, []float64{30_000}, 20, seed)
	for _, u := range []float64{0.1, 0.5, 0.9} {
		if got := margin(o, parameter(1)).CDF(joint.Free[1].Quantile(u)); !(math.Abs(got-u) < 0.05) {
			t.Errorf("%.3f of the draws are below the prior's quantile %g", got, u)
		}
	}
}

func TestEveryPlanHasTheParticlesThatItDraws(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		p := &problem{loci: rapid.IntRange(1, 3000).Draw(t, "loci"), terms: rapid.IntRange(1, mostTerms).Draw(t, "terms")}
		p.cost, p.rho = rapid.Float64Range(1, 400).Draw(t, "cost"), rapid.Float64Range(0, 700).Draw(t, "rho")
		pl, err := newPlan(p, rapid.IntRange(0, mostParameters).Draw(t, "parameters"))
		if err != nil || pl.block < 1 || pl.particles < max(pl.pairs, pl.dataSets) {
			t.Fatalf("%+v, %v", pl, err)
		}
	})
}

func TestDefaultOnlyWhereCalibrated(t *testing.T) {
	few, capped, choice := newStudy(t, 499), newStudy(t, 1000), newStudy(t, 1000)
	capped.Analysis.Inference.Simulations = 10
	choice.Analysis.Models = slices.Repeat(choice.Analysis.Models, 2)
	for _, c := range []struct {
		study  *study.Study
		suits  bool
		reason string
	}{
		{newStudy(t, 500), true, "is calibrated"},
		{few, false, "fewer than 500 loci"},
		{capped, false, "more simulations"},
		{choice, false, "model probabilities"},
	} {
		if suits, why := Suits(c.study); suits != c.suits || !strings.Contains(why, c.reason) {
			t.Errorf("want %v and %q, got %v: %s", c.suits, c.reason, suits, why)
		}
	}
}
