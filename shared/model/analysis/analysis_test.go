package analysis_test

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/testkit"
)

func must[T any](t testing.TB) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func load(t testing.TB, name string, o analysis.Overrides) *analysis.Analysis {
	t.Helper()
	return must[*analysis.Analysis](t)(analysis.Load(filepath.Join("testdata", name), o))
}

func parse(t testing.TB, text string) *analysis.Analysis {
	t.Helper()
	return must[*analysis.Analysis](t)(analysis.Parse("a.yaml", []byte(text)))
}

func scenario(t testing.TB, a *analysis.Analysis, model int, values ...float64) analysis.Scenario {
	t.Helper()
	return must[analysis.Scenario](t)(a.Scenario(model, values))
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %+v, want %+v", what, got, want)
	}
}

func samples(t testing.TB) []string {
	t.Helper()
	return must[[]string](t)(filepath.Glob("testdata/*.yaml"))
}

func TestResolvedIsSelfContained(t *testing.T) {
	for _, file := range samples(t) {
		a := load(t, filepath.Base(file), analysis.Overrides{})
		if err := a.Check(); err != nil {
			t.Error(err)
		}
		b := parse(t, string(a.Resolved()))
		equal(t, file+" resolved again", string(b.Resolved()), string(a.Resolved()))
		equal(t, file+" in words", b.Describe(), a.Describe())
		equal(t, file+" identity", string(b.Identity()), string(a.Identity()))
	}
}

func TestScenarioOfLiAndJakobsson(t *testing.T) {
	s := scenario(t, load(t, "li-jakobsson-1.yaml", analysis.Overrides{}), 0, 0.1, 2, 1)
	equal(t, "ancestral size", s.Graph.Demes[0].Epochs[0].StartSize, 15000)
	equal(t, "migrations", s.Graph.Migrations, []demography.Migration{
		{Source: 1, Dest: 2, StartTime: 4000, Rate: 5e-5}, {Source: 2, Dest: 1, StartTime: 4000, Rate: 2.5e-5},
	})
	equal(t, "rates", []float64{s.MutationRate, s.RecombinationRate}, []float64{1.25e-9, 1e-8})
}

func TestEveryKey(t *testing.T) {
	a := load(t, "every-key.yaml", analysis.Overrides{})
	fixed := func(text string, value float64) analysis.Quantity { return analysis.Quantity{Text: text, Value: value} }
	equal(t, "data", a.Data, analysis.Data{
		VCF: []string{"testdata/1.vcf", "/data/2.vcf"}, Popmap: "testdata/map.tsv", Locus: "window", Callable: "testdata/mask.bed",
		Exclude: []string{"testdata/genes.gff"}, Flank: 10000, Chromosomes: []string{"01", "X"},
		Windows: analysis.Windows{Count: 500, Gap: 20000, MinCallable: 0.8}, OnlyVariable: true,
		Phased: true, Ancestral: "outgroup", Outgroup: "NA",
		MinMAF: 0.05, MinMAC: 2, SNPsPerLocus: "random", Thin: 10, MinDepth: 6, MinGQ: 20, MaxMissing: new(0.0), MaxObsHet: new(0.7),
		ExcludeSamples: []string{"007"}, FailedSNPs: "real", Missing: 0.1,
		Sequencing: &analysis.Sequencing{Observed: true, ErrorRate: fixed("1e-3", 0.001)},
	})
	equal(t, "genome", a.Genome, analysis.Genome{
		Loci: 10000, Length: 2000, Ploidy: 1, Algorithm: "smc-prime",
		Mutation:      analysis.Rate{Mean: analysis.Quantity{Text: "mu", Free: true}, CV: fixed("0.3", 0.3)},
		Recombination: analysis.Rate{Map: "testdata/rates.txt"},
		SizeCV:        analysis.Quantity{Text: "cv", Free: true}, MigrationCV: fixed("1", 1),
	})
	equal(t, "statistics", a.Statistics, analysis.Statistics{Names: []string{"msabc", "pi"}, Moments: []string{"mean"}})
	equal(t, "inference", a.Inference, analysis.Inference{
		Method: "ridge", Simulations: 100000, Tolerance: 0.01, Reduce: "pls", Components: 4,
		Transform: "logit", Scale: "mad", Heteroscedastic: true, Recalibrate: new(false),
	})
	equal(t, "seed", a.Seed, 1<<64-1)
	equal(t, "weights", []float64{a.Models[0].Weight, a.Models[1].Weight}, []float64{0.75, 0.25})
	equal(t, "names", a.Models[1].Prior.Names(), []string{"N", "T", "mu", "f", "years"})

	s := scenario(t, a, 1, 1000, 500, 2e-8, 0.25)
	equal(t, "sampling times", s.SampleTimes, map[string]float64{"NO": 50})
	equal(t, "settings", []float64{s.MutationRate, s.MutationCV, s.SizeCV, s.MigrationCV, s.SwitchError, s.AncestralError, s.Depth, s.ErrorRate},
		[]float64{2e-8, 0.3, 0.5, 1, 0.01, 0.02, 0, 0.001})
	equal(t, "pulse", s.Graph.Pulses, []demography.Pulse{{Sources: []int{0}, Dest: 1, Proportions: []float64{0.25}, Time: 250}})
	equal(t, "size by merge key", s.Graph.Demes[1].Epochs[0].StartSize, 1000)
}

func TestOverrides(t *testing.T) {
	plain := load(t, "every-key.yaml", analysis.Overrides{})
	a := load(t, "every-key.yaml", analysis.Overrides{
		VCF: []string{"other.vcf"}, Statistics: []string{"fst"}, Method: "glm", Simulations: new(2_000_000), Tolerance: new(1e-5),
	})
	equal(t, "vcf", a.Data.VCF, []string{"other.vcf"})
	equal(t, "statistics", a.Statistics, analysis.Statistics{Names: []string{"fst"}, Moments: []string{"mean"}})
	equal(t, "inference", []any{a.Inference.Method, a.Inference.Simulations, a.Inference.Tolerance}, []any{"glm", 2_000_000, 1e-5})
	equal(t, "identity", string(a.Identity()), string(plain.Identity()))
	for _, o := range []analysis.Overrides{{Seed: new(uint64(0))}, {MinMAC: new(3)}, {Loci: new(5)}, {MutationRate: "1e-9"}} {
		if bytes.Equal(load(t, "every-key.yaml", o).Identity(), plain.Identity()) {
			t.Errorf("%+v keeps the identity", o)
		}
	}
	wantError(t, load(t, "every-key.yaml", analysis.Overrides{Tolerance: new(0.0)}).Check(), "inference.tolerance, from the command line")
}

func TestBareDemesFile(t *testing.T) {
	path := testkit.Write(t, t.TempDir(), "g.yaml", "time_units: years\ngeneration_time: 2\ndemes: [{name: A, epochs: [{start_size: 9}]}]\n")
	o := analysis.Overrides{Samples: []string{"A=3@40"}, Loci: new(7), Length: "1e3"}
	_, err := must[*analysis.Analysis](t)(analysis.Load(path, o)).Scenario(0, nil)
	wantError(t, err, "give it with --mutation-rate")

	o.MutationRate = "1e-8"
	a := must[*analysis.Analysis](t)(analysis.Load(path, o))
	equal(t, "samples", a.Samples, []analysis.Sample{{Deme: "A", Individuals: 3}})
	equal(t, "genome", []int{a.Genome.Loci, a.Genome.Length, a.Genome.Ploidy}, []int{7, 1000, 2})
	equal(t, "times", scenario(t, a, 0).SampleTimes, map[string]float64{"A": 40})
}

func TestMistakeInAGraphFileNamesThatFile(t *testing.T) {
	dir := t.TempDir()
	testkit.Write(t, dir, "g.yaml", "time_units: generations\ndemes:\n  - name: A\n    epochs: [{start_size: M}]\n")
	_, err := analysis.Load(testkit.Write(t, dir, "a.yaml", "parameters: {N: 5}\ndemography: g.yaml\n"), analysis.Overrides{})
	wantError(t, err, `g.yaml:4: demography.demes[1].epochs[1].start_size: in "M"`)
}

func TestWith(t *testing.T) {
	a := load(t, "every-key.yaml", analysis.Overrides{})
	before := a.Resolved()
	with := func(key, value string) *analysis.Analysis { return must[*analysis.Analysis](t)(a.With(key, value)) }
	equal(t, "loci", with("genome.loci", "5").Genome.Loci, 5)
	equal(t, "depth", with("data.sequencing.depth", "4").Data.Sequencing.Depth.Value, 4)
	equal(t, "cv beside a new mean", with("genome.mutation_rate", "1e-8").Genome.Mutation.CV.Value, 0.3)
	equal(t, "time beside a new count", scenario(t, with("samples.NO", "9"), 1, 1000, 500, 2e-8, 0.25).SampleTimes["NO"], 50)
	equal(t, "count beside a new time", with("samples.A.time", "1").Samples[0].Individuals, 10)
	equal(t, "free after fixing", with("parameters.f", "0.1").Models[1].Prior.Names(), []string{"N", "T", "mu", "years"})
	equal(t, "the original", a.Resolved(), before)
	_, err := a.With("parameters.muu", "1")
	wantError(t, err, `the nearest is "mu"`)
	_, err = a.With("genome.locii", "1")
	wantError(t, err, `nearest valid key is "loci"`)
	equal(t, "Errorf", a.Errorf("data.min_mac", "x").Error(), "testdata/every-key.yaml:62: x")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := string(must[[]byte](t)(os.ReadFile("testdata/kingfisher.yaml")))
	utf16 := []byte{0xff, 0xfe}
	for _, c := range []byte(clean) {
		utf16 = append(utf16, c, 0)
	}
	dir := t.TempDir()
	resolve := func(text string) string {
		return string(must[*analysis.Analysis](t)(analysis.Load(testkit.Write(t, dir, "a.yaml", text), analysis.Overrides{})).Resolved())
	}
	for name, text := range map[string]string{
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"), "BOM": "\ufeff" + clean, "UTF-16": string(utf16),
		"markers": "---\n" + clean + "...\n", "trailing marker": clean + "---\n", "no final newline": strings.TrimSpace(clean),
		"empty section": clean + "constraints:\n  # - T > 5\n", "tab after colon": strings.ReplaceAll(clean, "length: ", "length:\t"),
	} {
		equal(t, name, resolve(text), resolve(clean))
	}
}

func TestDescribeGivesEachMigrationsDirection(t *testing.T) {
	lines := strings.Split(load(t, "li-jakobsson-1.yaml", analysis.Overrides{}).Describe(), "\n")
	want := "Migrants move from pop1 to pop2, forward in time, while both exist: a share m12 / (4 * Ne) of pop2 has its parents in pop1 each generation."
	if !slices.Contains(lines, want) {
		t.Errorf("%q is not among %q", want, lines)
	}
}

func BenchmarkScenario(b *testing.B) {
	a, values := load(b, "li-jakobsson-3.yaml", analysis.Overrides{}), []float64{0.1, 2, 1, 5000, 2500, 1e5, 5e4}
	for b.Loop() {
		if _, err := a.Scenario(0, values); err != nil {
			b.Fatal(err)
		}
	}
}

func TestTheIdentityIgnoresHowNumbersAreSpelt(t *testing.T) {
	identity := func(rate, seed string) string {
		a, err := analysis.Parse("a.yaml", []byte("genome: {length: 10, mutation_rate: "+rate+"}\nseed: "+seed))
		if err != nil {
			t.Fatal(err)
		}
		return string(a.Identity())
	}
	const seed = "9007199254740992"
	if one := identity("1.0e-8", seed); one != identity("0.00000001", seed) || one == identity("1.1e-8", seed) || one == identity("1.0e-8", "9007199254740993") {
		t.Errorf("the identity is\n%s", one)
	}
}
