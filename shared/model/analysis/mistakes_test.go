package analysis_test

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

const tree = `parameters:
  N: {uniform: [100, 1000]}
  T1: {uniform: [0, 100]}
  T2: {uniform: [100, 200]}
demography:
  time_units: generations
  demes:
    - {name: root, epochs: [{start_size: N, end_time: T2}]}
    - {name: A, ancestors: [root], epochs: [{start_size: N}]}
    - {name: B, ancestors: [A], start_time: T1, epochs: [{start_size: 50}]}
  migrations:
    - {source: A, dest: B, rate: 1 / N}
samples: {A: 5, B: 5}
genome:
  loci: 10
  length: 100
  mutation_rate: 1e-8
  recombination_rate: 0
`

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !fault.IsInput(err) || !strings.Contains(err.Error(), part) {
			t.Errorf("got %.600v\nwant an input error with %q", err, part)
		}
	}
}

func edit(old, replacement string) string { return strings.Replace(tree, old, replacement, 1) }

func TestMistakesNameLineCauseAndRemedy(t *testing.T) {
	for _, c := range [][]string{
		{edit("mutation_rate", "mutaton_rate"), "a.yaml:17:", `nearest valid key is "mutation_rate"`},
		{edit("start_size: 50", "size: 50"), "a.yaml:10:", `"start_size"`},
		{edit("uniform", "unifrom"), "a.yaml:2:", `nearest valid key is "uniform"`},
		{tree + "min_mac: 2\n", "a.yaml:19:", "move it under data"},
		{tree + "  loci: 20\n", "a.yaml:19:", "already on line 15"},
		{edit("  loci", "\tloci"), "a.yaml:15:", "indent with spaces"},
		{edit("  migrations", " migrations"), "a.yaml:11:", "line this up"},
		{edit("    - {name: B", "   - {name: B"), "a.yaml:10:", "line this up"},
		{edit("[0, 100]}", "[0, 100}"), "a.yaml:3:", "brackets"},
		{edit("loci: 10", "loci: 10,000"), "a.yaml:15:", "without commas"},
		{edit("loci: 10", "loci: 10.5"), "a.yaml:15:", "whole number"},
		{edit("loci: 10", "loci:"), "a.yaml:15:", "found nothing"},
		{edit("start_size: 50", "start_size: 50,000"), "a.yaml:10:", "write numbers as 10000"},
		{edit("start_size: 50", "start_size: max(N, 5)"), "a.yaml:10:", "quotes around"},
		{edit("start_size: 50", "start_size: {uniform: [1, 2]}"), "a.yaml:10:", "a name under parameters"},
		{edit("[100, 1000]", "[100, 1,000]"), "a.yaml:2:", "exactly two bounds"},
		{edit("[100, 1000]", "[1000, 100]"), "a.yaml:2:", "lower first"},
		{edit("uniform: [0,", "loguniform: [0,"), "a.yaml:3:", "no logarithm"},
		{edit("[100, 1000]", "[100, .inf]"), "a.yaml:2:"},
		{edit("[100, 200]", "[T1, 200]"), "a.yaml:4:", "under constraints"},
		{edit("uniform: [100, 1000]", "normal: [5, 1]"), "a.yaml:2:", "{normal: {mean: …, sd: …, min: …, max: …}}"},
		{edit("uniform: [100, 1000]", "lognormal: {median: 9, sdlog: 0.1, min: 100, max: 1e5}"), "a.yaml:2:", "natural units"},
		{edit("end_time: T2", "end_time: T3"), "a.yaml:8:", `the nearest is "T1"`},
		{edit("1e-8", "1e8"), "a.yaml:17:", "from 0 to 1"},
		{edit("B: 5", "b: 5"), "a.yaml:13:", `the nearest is "B"`},
		{edit("N:", "N-1:"), "a.yaml:2:", "cannot name a parameter"},
		{tree + "constraints: [T1]\n", "a.yaml:19:", "nothing is compared"},
		{tree + "constraints:\n  - ! (T1 > 5)\n", "a.yaml:20:", "quotes"},
		{tree + "constraints: [!(T1>5)]\n", "a.yaml:19:"},
		{tree + "data: {locus: chromosome}\n", "a.yaml:19:", "chrom, id, window"},
		{tree + "data: {phased: maybe}\n", "a.yaml:19:", "true or false"},
		{tree + "data: {min_maf: 5}\n", "a.yaml:19:", "from 0 to 0.5"},
		{tree + "# caf\xe9\n", "a.yaml:19:", "UTF-8"},
		{tree + "---\nseed: 2\n", "a.yaml:19:", "second YAML document"},
		{"models:\n  ../x: {demography: g.yaml}\n", "a.yaml:2:", "cannot name a model"},
		{"", "a.yaml", "demeflow init"},
	} {
		_, err := analysis.Parse("a.yaml", []byte(c[0]))
		wantError(t, err, c[1:]...)
	}
}

func TestOnlyInferenceReadsItsKeys(t *testing.T) {
	for _, text := range []string{"{reduce: magic}", "{draws: 5}", "[1, 2]", "{tolerance: 5}"} {
		a := parse(t, tree+"inference: "+text+"\n")
		scenario(t, a, 0, 500, 50, 150)
		wantError(t, a.Check(), "a.yaml:19: inference")
	}
	wantError(t, parse(t, edit("  mutation_rate: 1e-8\n", "")).Check(), "a.yaml:14: mutation_rate is missing")
	wantError(t, parse(t, "data: {vcf: a.vcf}\n").Check(), "demography is missing")
}

func TestInvalidDrawsAreRefusedWithAConstraintThatCuresThem(t *testing.T) {
	if err := parse(t, tree).Check(); err != nil {
		t.Fatalf("priors that only touch: %v", err)
	}
	suggested := regexp.MustCompile(`add under constraints: (".*")`)
	for text, want := range map[string]string{
		edit("[0, 100]", "[0, 150]"):                                    `"T1 < T2"`,
		edit("[0, 100]", "[0, 100.01]"):                                 `"T1 < T2"`, // One draw in 200 million: only a corner shows it.
		edit("[100, 1000]", "[0.999, 1e6]"):                             `"1 / N <= 1"`,
		edit("start_size: 50", "start_size: N - T2"):                    `"N - T2 > 0"`,
		edit("B: 5", "B: {individuals: 5, time: 20}"):                   `"20 < T1"`,
		edit("rate: 1 / N", "rate: 1 / N, end_time: 1"):                 `"1 < T1"`,
		edit("[0, 100]", "[0, 150]") + "constraints: [T1 < T2 + 0.1]\n": `"T1 < T2"`,
	} {
		err := parse(t, text).Check()
		wantError(t, err, "when N = ", want)
		if err == nil {
			continue
		}
		for _, match := range suggested.FindAllStringSubmatch(err.Error(), 1) {
			if err := must[*analysis.Analysis](t)(parse(t, text).With("constraints", match[1])).Check(); err != nil {
				t.Errorf("%s does not cure it: %v", match[1], err)
			}
		}
	}
	wantError(t, parse(t, tree+"constraints: [N > 200, T1 > T2]\n").Check(), "a.yaml:19:", "T1 > T2", "fewer than 1 in")
	wantError(t, parse(t, edit("demography:", "  x: log(T1 - 50)\ndemography:")).Check(), "a.yaml:5:", "NaN")
	wantError(t, parse(t, edit("[root],", "[root], start_time: T2 / 49 * 49,")).Check(), "differ only by rounding")
}

func TestLimits(t *testing.T) {
	repeat := func(n int, format string) string {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, format, i, i+1)
		}
		return text.String()
	}
	island := "time_units: generations\ndefaults: {epoch: {start_size: 1}}\ndemes:\n"
	for want, text := range map[string]string{
		"limit of 500 parameters":     "parameters:\n" + repeat(501, "  p%d: %d\n"),
		"limit of 10000 YAML aliases": "a: &a0 [x]\n" + repeat(20, "b%d: &a%d [*a%[1]d, *a%[1]d, *a%[1]d, *a%[1]d]\n"),
		"refers to itself":            "a: &a [*a]\n",
		"limit of 32 levels":          strings.Repeat("[", 500_000),
		"limit of 100000 values":      "[" + strings.Repeat("1,", 100_000) + "1]",
		"limit of 1048576 bytes":      strings.Repeat("#", 1<<20+1),
		"limit of 1000 in this list":  island + repeat(1001, "- name: d%d_%d\n"),
		"limit of 10000 migrations":   island + repeat(200, "- name: d%d_%d\n") + "migrations: [{rate: 0, demes: [" + repeat(200, "d%d_%d,") + "]}]\n",
		"limit of 100 models":         "models:\n" + repeat(101, "  m%d: {group: %d}\n"),
	} {
		_, err := analysis.Parse("a.yaml", []byte(text))
		wantError(t, err, want)
	}
}

// Any text is either refused as the user's mistake, or gives an analysis that survives the trip
// to a service and whose graphs are valid Demes.
func FuzzParse(f *testing.F) {
	f.Add([]byte(tree))
	for _, file := range samples(f) {
		f.Add(must[[]byte](f)(os.ReadFile(file)))
	}
	f.Add(load(f, "every-key.yaml", analysis.Overrides{}).Resolved())
	f.Fuzz(func(t *testing.T, text []byte) {
		a, err := analysis.Parse("a.yaml", text)
		if err != nil {
			wantError(t, err, "a.yaml")
			return
		}
		b := parse(t, string(a.Resolved()))
		if !bytes.Equal(a.Resolved(), b.Resolved()) || a.Describe() != b.Describe() {
			t.Fatalf("resolved as\n%s\nand then as\n%s", a.Resolved(), b.Resolved())
		}
		for i, m := range a.Models {
			rng := random.New(1)
			values := make([]float64, len(m.Prior.Free))
			for k, p := range m.Prior.Free {
				values[k] = p.Quantile(rng.Float64())
			}
			if s, err := a.Scenario(i, values); err != nil {
				wantError(t, err, "a.yaml")
			} else if _, err := demography.Read("fitted.yaml", s.Graph.YAML()); err != nil {
				t.Fatal(err)
			}
		}
	})
}
