package cli_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/services/cli"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/testkit"
)

const simulatedSplit = `
parameters:
  T: {uniform: [100, 10000]}
demography:
  time_units: generations
  demes:
    - {name: root, epochs: [{start_size: 20000, end_time: T}]}
    - {name: "one", ancestors: [root], epochs: [{start_size: 10000, end_size: 40000}]}
    - {name: "two", ancestors: [root], epochs: [{start_size: 5000}]}
  migrations: [{source: one, dest: two, rate: 1e-4}]
samples: {one: 20, two: 15}
`

// printed runs a command that must succeed, and returns its output.
func printed(t *testing.T, args ...string) string {
	t.Helper()
	var out, errs bytes.Buffer
	if status := cli.Main(t.Context(), args, cli.Console{In: strings.NewReader(""), Out: &out, Err: &errs}); status != 0 {
		t.Fatalf("%v: status %d: %s", args, status, &errs)
	}
	return out.String()
}

func TestAWrittenVCFGivesTheSameStatistics(t *testing.T) {
	const short, long = "loci: 400, length: 300", "loci: 300, length: 30000"
	for name, c := range map[string]struct{ genome, data, statistics string }{
		"default":             {short, "", "[]"},
		"several blocks":      {long, "phased: true, ancestral: ref", "[msabc, li-jakobsson]"},
		"haploid":             {short + ", ploidy: 1", "ancestral: AA", "[]"},
		"gaps and filters":    {short, "missing: 0.2, min_mac: 3, snps_per_locus: first", "[]"},
		"only variable loci":  {short, "invariant_loci: absent", "[]"},
		"SNPs on most bases":  {"loci: 50, length: 12, size_cv: 0.3", "", "[]"},
		"approximate linkage": {short + ", algorithm: smc-prime", "", "[]"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, rate := t.TempDir(), "1e-8"
			if strings.Contains(c.genome, "length: 12,") {
				rate = "1e-6"
			}
			analysis := func(file, genome, data string) string {
				text := fmt.Sprintf("%sgenome: {mutation_rate: %s, recombination_rate: 1e-8, %s}\ndata: {locus: chrom, %s}\n", simulatedSplit, rate, genome, data)
				if c.statistics != "[]" {
					text += "statistics: " + c.statistics
				}
				return testkit.Write(t, dir, file, text)
			}
			design, popmap := analysis("design.yaml", c.genome, c.data), filepath.Join(dir, "popmap.tsv")
			want := printed(t, "simulate", design, "--set=T=3000", "--format=stats", "--threads=1")
			vcf := testkit.Write(t, dir, "data.vcf", printed(t, "simulate", design, "--set=T=3000", "--format=vcf", "--popmap-out", popmap, "--threads=3"))
			if got := printed(t, "stats", design, "--vcf", vcf, "--popmap", popmap); got != want || strings.Count(got, "\n") < 10 {
				t.Errorf("read back:\n%s\nsimulated:\n%s", got, want)
			}
		})
	}
}

func TestMSOutputGivesTheSameStatistics(t *testing.T) {
	dir := t.TempDir()
	design := testkit.Write(t, dir, "a.yaml", simulatedSplit+`
genome: {loci: 300, length: 30000, mutation_rate: 1e-8, recombination_rate: 1e-8}
data: {phased: true, ancestral: ref}
`)
	flags := []string{"--statistics=msabc,li-jakobsson", "--min-mac=3"}
	want := printed(t, append([]string{"simulate", design, "--set=T=3000", "--format=stats"}, flags...)...)
	ms := testkit.Write(t, dir, "a.ms", printed(t, "simulate", design, "--set=T=3000"))
	got := printed(t, append([]string{"stats", "--ms", ms, "--samples=40,30", "--length=30000"}, flags...)...)
	if want = strings.NewReplacer("_one", "_1", "_two", "_2").Replace(want); got != want {
		t.Errorf("read back:\n%s\nsimulated:\n%s", got, want)
	}
}

func TestSimulateAndStatsSayWhatToDo(t *testing.T) {
	dir := t.TempDir()
	design := testkit.Write(t, dir, "a.yaml", simulatedSplit+"constraints: [T > 50]\ngenome: {loci: 3, length: 300, mutation_rate: 1e-8, recombination_rate: 0}\n")
	apart := testkit.Write(t, dir, "apart.yaml", "time_units: generations\ndefaults: {epoch: {start_size: 100}}\ndemes: [{name: a}, {name: b}]\n")
	for want, args := range map[string][]string{
		"add --set T=VALUE":    {"simulate", design},
		"--set T has no value": {"simulate", design, "--set=T"},
		`no parameter "Tx"`:    {"simulate", design, "--set=T=300", "--set=Tx=3"},
		"T > 50":               {"simulate", design, "--set=T=20"},
		"add --format vcf":     {"simulate", design, "--set=T=300", "--popmap-out=x"},
		"leave out --model":    {"simulate", design, "--set=T=300", "--model=x"},
		"can never meet":       {"simulate", apart, "--samples=a=1,b=1", "--loci=1", "--length=10", "--mutation-rate=1e-8", "--recombination-rate=0"},
		"no observed data":     {"stats", design},
		"--ms needs":           {"stats", "--ms=x"},
		"one or the other":     {"stats", design, "--ms=x"},
	} {
		var out, errs bytes.Buffer
		if status := cli.Main(t.Context(), args, cli.Console{Out: &out, Err: &errs}); status != 2 || out.Len() > 0 || !strings.Contains(errs.String(), want) {
			t.Errorf("%v: status %d, %d bytes of output and %q; want status 2 and %q", args[2:], status, out.Len(), &errs, want)
		}
	}
}

func TestTheExamplesAreWrittenOutAndEachSimulates(t *testing.T) {
	dir := t.TempDir()
	printed(t, "examples", dir)
	files, _ := filepath.Glob(filepath.Join(dir, "*.yaml"))
	for _, file := range files {
		a, err := analysis.Load(file, analysis.Overrides{})
		if err != nil || a.Check() != nil {
			t.Fatalf("%s: %v", file, err)
		}
		args := []string{"simulate", file, "--loci", "2"}
		for _, p := range a.Models[0].Prior.Free {
			args = append(args, fmt.Sprintf("--set=%s=%g", p.Name, p.Quantile(0.5)))
		}
		if out := printed(t, args...); strings.Count(out, "segsites") != 2 {
			t.Errorf("%s gave %.200s", file, out)
		}
	}
	spectrum := printed(t, "stats", filepath.Join(dir, "split", "analysis.yaml"), "--format", "dadi")
	if len(files) != 8 || !strings.Contains(spectrum, ` folded "north" "south"`) {
		t.Errorf("%d models, and the spectrum %.80s", len(files), spectrum)
	}
}
