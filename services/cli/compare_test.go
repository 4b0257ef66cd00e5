package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/result"
)

func contains(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is not in:\n%s", phrase, text)
		}
	}
}

func TestAStudysDailyWork(t *testing.T) {
	t.Chdir(t.TempDir())
	succeeds(t, "examples")
	t.Chdir("examples/split")
	text, err := os.ReadFile("analysis.yaml")
	if err != nil {
		t.Fatal(err)
	}
	const run = "run analysis.yaml --method sfs --threads 1 "
	out, log := succeeds(t, run+"--out first")
	contains(t, out, "T_years", "north and south split about 3", "years ago")
	contains(t, log, "demeflow compare first first-")

	// Another name for the time, and twice the mutation rate: every size and time halves, and their order holds.
	renamed := strings.NewReplacer("  T:", "  split:", "end_time: T", "end_time: split").Replace(string(text))
	if err := os.WriteFile("renamed.yaml", []byte(renamed), 0o600); err != nil {
		t.Fatal(err)
	}
	succeeds(t, "run renamed.yaml --method sfs --threads 1 --set genome.mutation_rate=2e-8 --out faster")
	out, _ = succeeds(t, "compare first faster --out both")
	holds, differs, _ := strings.Cut(out, "Differs")
	contains(t, holds, "north is larger today than south.", "split_years")
	contains(t, differs, "The time since north and south split is 1", "years in faster, but 3")
	page, _ := os.ReadFile(filepath.Join("both", "report.html"))
	contains(t, string(page), "genome.mutation_rate", "2e-08")

	_, log = succeeds(t, run+"--set description=Birds --out first")
	contains(t, log, "Only the description has changed")
	for line, cause := range map[string]string{
		run + "--set T=9000 --out first":   "parameters.T was {loguniform: [1000, 100000]}, and is now 9000",
		run + "--set Tt=9000 --out other":  `the nearest is "T"`,
		run + "--model split --out other":  "has no models",
		"compare first":                    "from 2 to 50",
		"compare first ./first":            "named twice",
		"compare first both":               "has no result.json",
		"compare first faster --out first": "belongs to `demeflow run`",
	} {
		status, _, log := command(t, line)
		if contains(t, log, cause); status != 2 {
			t.Errorf("%s: status %d", line, status)
		}
	}
	out, _ = succeeds(t, "stats analysis.yaml --se")
	contains(t, out, "n_defined\tse\tz\n")
	_, log = succeeds(t, "init --vcf data.vcf.gz --popmap popmap.tsv --mutation-rate 1e-8 --template split,migration,secondary-contact")
	contains(t, log, "prior chance of gene flow is 67%")
}

func TestTheNextCommandWidensAPriorAndKeepsSecrets(t *testing.T) {
	a, err := analysis.Parse("a.yaml", []byte(`parameters: {T: {loguniform: [100, 1000]}}
demography: {time_units: generations, demes: [{name: A, epochs: [{start_size: 9, end_time: T}, {start_size: 5}]}]}
genome: {mutation_rate: 1e-8, recombination_rate: 0}`))
	if err != nil {
		t.Fatal(err)
	}
	r := &result.Result{Method: "sequential"}
	r.Parameters.Add("T", result.Parameter{Log: true, Unit: result.Generations, Bounds: &[2]float64{100, 1000}, Verdict: result.AtUpperBound})
	got := nextStep(r, a, []string{"run", "it's.yaml", "--token=secret", "--server", "nats://me:secret@host", "--out", "out/"}, "out/")
	contains(t, got, `demeflow run 'it'\''s.yaml' --set 'T={loguniform: [100, 10000]}' --out out-wider`+"\n")
}
