package inference

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/result"
)

const smallStudy = `samples: {a: 4, b: 4}
genome: {loci: 2000, length: 1000, mutation_rate: 1e-8, recombination_rate: 1e-8}
`

// contact has gene flow if m is above 0, and an ancestor that changed size unless before is 1.
const contact = `parameters: {before: {uniform: [0, 5]}, m: {uniform: [0, 1e-3]}}
demography:
  time_units: generations
  demes:
    - {name: x, epochs: [{start_size: 20000 * before, end_time: 40000}, {start_size: 20000, end_time: 20000}]}
    - {name: a, ancestors: [x], epochs: [{start_size: 30000}]}
    - {name: b, ancestors: [x], epochs: [{start_size: 10000}]}
  migrations: [{source: a, dest: b, rate: m, start_time: 4000}]
` + smallStudy

const isolation = `{time_units: generations, demes: [{name: x, epochs: [{start_size: X, end_time: T}]},
      {name: a, ancestors: [x], epochs: [{start_size: A}]}, {name: b, ancestors: [x], epochs: [{start_size: B}]}]`

const wide = `parameters: {T: {loguniform: [1e3, 2e5]}, X: {loguniform: [1e3, 2e5]}, A: {loguniform: [1e3, 2e5]}, B: {loguniform: [1e3, 2e5]}}
` + smallStudy

func runOn(t *testing.T, a *analysis.Analysis, threads int, truth ...float64) (*result.Result, string) {
	t.Helper()
	dir := t.TempDir()
	r, _, err := runIn(t, dir, a, observedAt(t, parse(contact), 0, truth...), threads)
	if err != nil {
		t.Fatal(err)
	}
	return &r, dir
}

// near allows an interval's own width again on each side, which a right one needs about once in 10⁸.
func near(low, high, truth float64) bool { return low*low/high <= truth && truth <= high*high/low }

func TestASearchFindsGeneFlowAndItsBestHistoryRuns(t *testing.T) {
	t.Parallel()
	a := parse("search: {effort: 0.15}\nparameters: {mu: {loguniform: [0.99e-8, 1.01e-8]}}\n"+smallStudy, "genome.mutation_rate", "mu")
	r, dir := runOn(t, a, 2, 1, 1e-4)
	split, _ := r.Parameters.Get("T_a_b")
	flow, _ := r.Search.Features.Get("gene_flow_a_to_b")
	rate, _ := r.Parameters.Get("mu")
	if flow < 0.95 || !near(split.Q025, split.Q975, 20_000) || split.Q975 > 3*split.Q025 || rate.Verdict != result.HardlyInformed {
		t.Errorf("%s", r.Text())
	}
	if !bytes.HasPrefix(read(dir, result.SizesFile), []byte("population\tgenerations\t")) {
		t.Errorf("sizes.tsv is %.80q", read(dir, result.SizesFile))
	}
	if _, again := runOn(t, a, 1, 1, 1e-4); !bytes.Equal(read(dir, result.PosteriorFile), read(again, result.PosteriorFile)) {
		t.Error("one thread gave another posterior")
	}
	best, _ := runOn(t, parse(string(read(dir, result.BestFile)), "inference.method", "sfs"), 2, 1, 1e-4)
	if math.Abs(best.Likelihood.Log-r.Likelihood.Log) > 1 {
		t.Errorf("best.yaml reaches %.1f, and the search %.1f", best.Likelihood.Log, r.Likelihood.Log)
	}
}

func TestASearchSaysWhenItsRangeCutsAnEstimateOff(t *testing.T) {
	t.Parallel()
	const narrow = "search: {features: [], effort: 0.1, sizes: {loguniform: [1000, 24000]}}\n"
	for name, a := range map[string]*analysis.Analysis{
		"a known rate": parse(narrow + smallStudy),
		"a doubt":      parse(narrow+"parameters: {mu: {loguniform: [0.8e-8, 1.25e-8]}}\n"+smallStudy, "genome.mutation_rate", "mu"),
	} {
		r, _ := runOn(t, a, 1, 1, 0)
		beyond, _ := r.Parameters.Get("N_a")
		within, _ := r.Parameters.Get("N_b")
		if beyond.Verdict != result.AtUpperBound || within.Verdict == result.AtUpperBound || !strings.Contains(r.Text(), "N_a: The prior's upper") {
			t.Errorf("with %s:\n%s", name, r.Text())
		}
		if strings.Contains(r.Text(), "no sign of") {
			t.Errorf("it rules out what it never tried:\n%s", r.Text())
		}
	}
}

func TestASearchIsValidatedOnItsPriorOrOnATruth(t *testing.T) {
	t.Parallel()
	a := parse("search: {effort: 0.05, features: size_change}\n"+smallStudy, "genome.loci", "300")
	for _, truth := range []*analysis.Analysis{nil, parse(contact, "genome.loci", "300", "parameters.m", "0", "parameters.before", "1")} {
		v, files, _ := validate(t, a, Request{Pods: 2, Truth: truth}, 2)
		if s, _ := v.Parameters.Get("T_a_b"); v.Failed != 0 || s.Pods != 2 || truth != nil && s.RPE > 0.3 {
			t.Errorf("%d failed, %+v in\n%s", v.Failed, s, files[result.PodsFile])
		}
	}
}

func TestASearchRefusesWhatItCannotTake(t *testing.T) {
	for cause, changes := range map[string][]string{
		"needs a demography":  {"inference.method", "sequential"},
		"is no population":    {"search.tree", "'(a,c);'"},
		"name of a parameter": {"parameters", "{k: {uniform: [1, 2]}}", "genome.mutation_rate", "k * 1e-8"},
	} {
		_, _, err := runIn(t, t.TempDir(), parse("search: {}\n"+smallStudy, changes...), observedAt(t, parse(contact), 0, 1, 0), 1)
		refused(t, err, cause)
	}
}

func TestNeighboursNameWhatAModelLacks(t *testing.T) {
	t.Parallel()
	r, dir := runOn(t, parse(wide+"demography: "+isolation+"}", "inference", "{method: sequential, simulations: 400}"), 2, 1, 1e-4)
	split := r.Parameters[0].Value
	if near(split.Q025, split.Q975, 20_000) || !near(split.Robust95[0], split.Robust95[1], 20_000) || split.Verdict != result.ModelRejected ||
		!finding.FeatureMissing.In(r.Findings) || r.Neighbours.Features[0].Feature != "gene flow between a and b" {
		t.Fatal(r.Text())
	}
	if added := parse(string(read(dir, r.Neighbours.Features[0].File))); added.Check() != nil || len(added.Models[0].Prior.Free) < 6 {
		t.Errorf("the analysis with the feature is\n%s", added.Resolved())
	}
}

func TestAChoiceSaysWhenSizesExplainTheData(t *testing.T) {
	t.Parallel()
	a := parse(wide+`models:
  isolation: {weight: 1, demography: `+isolation+`}}
  migration:
    weight: 100
    parameters: {m: {loguniform: [1e-7, 1e-3]}}
    demography: `+isolation+`, migrations: [{demes: [a, b], rate: m}]}
`, "inference", "{}")
	// The weights see to it that migration wins, though the ancestor grew and no genes flowed.
	r, _ := runOn(t, a, 2, 0.02, 0)
	if r.Method != "sfs" || r.Models[1].Value.Probability < 0.9 || !finding.SizesExplain.In(r.Findings) {
		t.Errorf("%s", r.Text())
	}
	r, _ = runOn(t, must(a.With("inference.neighbours", "false")), 2, 5, 3e-4)
	if r.Choice.Best != "" || !strings.Contains(r.Warnings[0], "None of the models") {
		t.Errorf("with every model rejected: %s", r.Text())
	}
}

// A right fit fails one of these checks about once in 10,000.
func TestTheSpectrumMirrorsEveryFlaw(t *testing.T) {
	t.Parallel()
	for _, flaw := range [][]string{
		{"data.snps_per_locus", "first"}, {"data.thin", "200"}, {"data.max_obs_het", "0.5"},
		{"data.sequencing", "{depth: 3, error_rate: 0.002}", "genome.length", "300"}, {"data.invariant_loci", "absent", "genome.length", "200"},
	} {
		a := parse(wide+"demography: "+isolation+"}", append(flaw, "inference.method", "sfs")...)
		truth := []float64{20_000, 20_000, 30_000, 10_000}
		r, _, err := runIn(t, t.TempDir(), a, observedAt(t, a, 0, truth...), 2)
		if err != nil {
			t.Fatal(err)
		}
		for j, x := range truth {
			if p := r.Parameters[j].Value; !near(p.Q025, p.Q975, x) || p.Q975 > 2.5*p.Q025 || r.Fit.PValue < 1e-5 {
				t.Errorf("%s: %s", flaw[0], r.Text())
				break
			}
		}
	}
}
