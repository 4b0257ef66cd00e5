package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/testkit"
)

// shell starts bash in dir, with demeflow on its PATH, and with dir's own programs.
func shell(t *testing.T, dir string, args ...string) *process {
	t.Helper()
	self := command(t, "demeflow")
	must(t, os.Symlink(self.Path, filepath.Join(dir, "demeflow")))
	cmd := exec.Command(testkit.Program(t, "bash"), args...)
	cmd.Dir, cmd.Env = dir, append(self.Env, "PATH="+dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	return launch(t, cmd)
}

// commandsOf returns a page's shell blocks.
func commandsOf(t *testing.T, page string) (script string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testkit.Root(t), page))
	must(t, err)
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(text, -1) {
		script += string(block[1])
	}
	return script
}

func wantReports(t *testing.T, dir string, folders ...string) {
	t.Helper()
	for _, folder := range folders {
		if page := results(t, filepath.Join(dir, folder))["report.html"]; !strings.Contains(string(page), "well estimated") {
			t.Errorf("%s has no report with an estimate", folder)
		}
	}
}

func TestTheTutorialsCommandsWork(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	shell(t, dir, "-ec", commandsOf(t, "docs/guide/tutorial.md")).succeeds()
	wantReports(t, dir, "examples/split/results", "examples/split/spectrum")
}

// The example's files stand for the reader's own, and this program for the one that go would build.
func TestTheReadmesCommandsWork(t *testing.T) {
	t.Parallel()
	const setUp = `go() { if [ "$1 $2" = "run ./services/cmd/demeflow" ]; then demeflow "${@:3}"; fi; }
demeflow examples; cp examples/split/data.vcf.gz snps.vcf.gz; cp examples/split/popmap.tsv .
`
	dir := t.TempDir()
	shell(t, dir, "-ec", setUp+commandsOf(t, "README.md")).succeeds()
	wantReports(t, dir, "out/split", "results")
}

// A stand-in for srun starts the other node's simulator here.
func TestTheSlurmScriptGivesTheLaptopsBytes(t *testing.T) {
	t.Parallel()
	dir, analysis := t.TempDir(), tiny.write(t)
	must(t, os.Chmod(testkit.Write(t, dir, "srun", "#!/bin/sh\nwhile [ \"$1\" != demeflow ]; do shift; done\nexec \"$@\"\n"), 0o700))
	const job = `SLURM_JOB_NUM_NODES=2 SLURM_CPUS_ON_NODE=1 SLURMD_NODENAME=here DEMEFLOW_ADDRESS=%s exec bash "$@"`
	p := shell(t, dir, "-c", fmt.Sprintf(job, freePort()),
		"bash", filepath.Join(testkit.Root(t), "deploy", "slurm.sh"), analysis, "results")
	p.succeeds()
	same(t, "on two nodes", results(t, filepath.Join(dir, "results")), runInto(t, "run", analysis))
}
