package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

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

func wantReports(t *testing.T, dir, phrase string, folders ...string) {
	t.Helper()
	for _, folder := range folders {
		if page := results(t, filepath.Join(dir, folder))["report.html"]; !strings.Contains(string(page), phrase) {
			t.Errorf("%s has no report that says %q", folder, phrase)
		}
	}
}

// publicData links the files that a page has its reader download, under the names that it gives them.
func publicData(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, source := range files {
		must(t, os.Symlink(testkit.Data(t, source), filepath.Join(dir, name)))
	}
}

// briefly gives each search a fiftieth of its work, and leaves the other commands as they are.
const briefly = `demeflow() {
	if [ "$1" = run ] && grep -q '^search:' "$2"; then set -- "$@" --set search.effort=0.02; fi
	command demeflow "$@"
}
`

func TestTheTutorialsCommandsWork(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	publicData(t, dir, map[string]string{"populations.snps.vcf.gz": "kingfisher_stacks_denovo/populations.snps.vcf.gz"})
	shell(t, dir, "-ec", briefly+commandsOf(t, "docs/guide/tutorial.md")).succeeds()
	wantReports(t, dir, "albicilla and tristrami split about", "birds", "birds-deep")
	wantReports(t, dir, "tristrami is larger today than albicilla", "compared")
}

var wholeStudies = flag.Bool("studies", false, "run the guide's studies, which take minutes, where otherwise they are only checked")

// onlyChecked turns each run into the check of the same analysis, which leaves nothing to compare.
const onlyChecked = `demeflow() {
	case $1 in
	run) command demeflow check "${@:2:$#-3}" ;;
	compare) ;;
	*) command demeflow "$@" ;;
	esac
}
`

func TestTheStudiesCommandsWork(t *testing.T) {
	if *wholeStudies {
		deadline = 9 * time.Minute // The parallel tests are all paused.
	}
	t.Parallel()
	const lizards = "punctatus_t70_s10_n46_filtered.recode.vcf.gz"
	dir := t.TempDir()
	publicData(t, dir, map[string]string{
		lizards: "anolis_ipyrad07/" + lizards, "punctatus_n46_meta.csv": "anolis_ipyrad07/punctatus_n46_meta.csv",
		"reference.vcf.gz": "human_chr20_phased/reference.vcf.gz", "people.tsv": "human_chr20_phased/popmap.tsv",
	})
	script := commandsOf(t, "docs/guide/studies.md")
	if !*wholeStudies {
		shell(t, dir, "-ec", onlyChecked+script).succeeds()
		return
	}
	shell(t, dir, "-ec", script).succeeds()
	wantReports(t, dir, "does not fit the data", "lizards")
	wantReports(t, dir, "a change of size in GBR", "gbr")
	wantReports(t, dir, "north and south split about", "choice", "split", "searched")
}

// The example's files stand for the reader's own, and this program for the one that go would install.
func TestTheReadmesCommandsWork(t *testing.T) {
	t.Parallel()
	const setUp = `go() { :; }
demeflow examples; cp examples/split/data.vcf.gz snps.vcf.gz; cp examples/split/popmap.tsv .
`
	dir := t.TempDir()
	shell(t, dir, "-ec", briefly+setUp+commandsOf(t, "README.md")).succeeds()
	wantReports(t, dir, " split about", "out/search", "out/abc", "results")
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
