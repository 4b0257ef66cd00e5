package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/services/cli"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/testkit"
)

// estimateOn runs estimate on msABC's table. Later flags override the first ones.
func estimateOn(t *testing.T, out string, flags ...string) (status int, messages string) {
	data := filepath.Join(testkit.Root(t), "shared", "inference", "abc", "testdata")
	args := append([]string{"estimate", "--table", filepath.Join(data, "table.tsv.gz"), "--observed", filepath.Join(data, "observed.tsv"), "--out", out}, flags...)
	var text bytes.Buffer
	return cli.Main(t.Context(), args, cli.Console{Out: &text, Err: &text}), text.String()
}

func estimated(t *testing.T, out string, flags ...string) (r result.Result, posterior []byte) {
	t.Helper()
	if status, messages := estimateOn(t, out, flags...); status != 0 {
		t.Fatalf("status %d: %s", status, messages)
	}
	text, err := os.ReadFile(filepath.Join(out, result.ResultFile))
	if err == nil {
		err = json.Unmarshal(text, &r)
	}
	if err == nil {
		posterior, err = os.ReadFile(filepath.Join(out, result.PosteriorFile))
	}
	if err != nil {
		t.Fatal(err)
	}
	return r, posterior
}

func TestEstimateGivesRabcsAnswerOnRequest(t *testing.T) {
	r, _ := estimated(t, t.TempDir(), "--parameters=theta,T,N2", "--tolerance=0.05", "--no-recalibrate", "--transform=none")
	if theta, _ := r.Parameters.Get("theta"); fmt.Sprintf("%.8f %.8f", theta.Mean, theta.Q975) != "4.84813396 5.55763337" {
		t.Errorf("theta is %+v", theta)
	}
}

func TestEstimateByDefault(t *testing.T) {
	out := t.TempDir()
	r, posterior := estimated(t, out, "--parameters=theta,T,N2", "--row=2", "--threads=1")
	for name, truth := range map[string]float64{"theta": 8.5, "T": 0.05, "N2": 0.3} {
		if p, _ := r.Parameters.Get(name); truth < p.Q025 || truth > p.Q975 || p.Narrowing > 0.5 {
			t.Errorf("%s is %+v, and the truth %v", name, p, truth)
		}
	}
	if r.Version == "" {
		t.Error("the result names no version")
	}
	if _, again := estimated(t, out, "--parameters=theta,T,N2", "--row=2", "--threads=3"); !bytes.Equal(posterior, again) {
		t.Error("threads changed posterior.tsv")
	}
	if rows, err := os.ReadFile(filepath.Join(out, "estimates.tsv")); bytes.Count(rows, []byte("\n")) != 1+2*3 {
		t.Errorf("estimates.tsv holds %q, %v", rows, err)
	}
	other := testkit.Write(t, t.TempDir(), "other.tsv", "fst\n0.2\n")
	if status, messages := estimateOn(t, out, "--parameters=T", "--observed", other); status != 2 || !strings.Contains(messages, "another observed file") {
		t.Errorf("other data in the same folder: status %d, %s", status, messages)
	}
}

func TestEstimateTakesThePriorFromAnAnalysisOrTheTable(t *testing.T) {
	dir := t.TempDir()
	file := testkit.Write(t, dir, "a.yaml", "parameters: {theta: {uniform: [1, 10]}, T: {uniform: [0.02, 0.8]}, years: 1000 * T}\n")
	r, _ := estimated(t, filepath.Join(dir, "a"), "--analysis", file, "--method=rejection")
	if years, ok := r.Parameters.Get("years"); !ok || years.Q025 > 300 || years.Q975 < 300 {
		t.Errorf("years is %+v", years)
	}
	table := "=1+1\teven\ts\n"
	for i := range 200 {
		table += fmt.Sprintf("%de%d\t%d\t%d\n", 1+i%9, i%5, 1+i, i%5)
	}
	r, posterior := estimated(t, filepath.Join(dir, "b"), "--parameters", "=1+1,even", "--method=rejection",
		"--table", testkit.Write(t, dir, "t.tsv", table), "--observed", testkit.Write(t, dir, "o.tsv", "s\n2\n"))
	if !r.Parameters[0].Value.Log || r.Parameters[1].Value.Log || posterior[0] == '=' {
		t.Errorf("parameters %+v under the header %.20q", r.Parameters, posterior)
	}
}

func TestEstimateRefusesMistakes(t *testing.T) {
	for flags, want := range map[string]string{
		"--seed=1":                            "name the table's parameters",
		"--parameters=Theta":                  `table.tsv.gz:1: has no column "Theta"`,
		"--parameters=T,T":                    "asked for twice",
		"--parameters=T --method=sequential":  `method cannot be "sequential"`,
		"--parameters=T --tolerance=0":        "--tolerance is 0",
		"--parameters=T --tolerance=0.001":    "accepts 3 of 3000 simulations",
		"--parameters=T --row=3":              "has no row 3",
		"--parameters=T --simulations=3001":   "has 3000 rows",
		"--parameters=T --bounds=T=0.1:0.8":   "row 1 (T = 0.0771",
		"--parameters=T --bounds=T=1":         "is not understood",
		"--parameters=tajd_1 --log=tajd_1":    "all positive",
		"--parameters=T --statistics=fst,dxy": `observed.tsv:1: has no column "dxy"`,
	} {
		out := filepath.Join(t.TempDir(), "out")
		status, messages := estimateOn(t, out, strings.Fields(flags)...)
		if _, err := os.Stat(filepath.Join(out, result.ResultFile)); status != 2 || !strings.Contains(messages, want) || err == nil {
			t.Errorf("%s: status %d, %q; want 2 and %q", flags, status, messages, want)
		}
	}
}
