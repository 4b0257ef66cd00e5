package e2e

import (
	"bytes"
	"compress/gzip"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/testkit"
)

var releaseCommit = flag.String("release", "", "a released commit, to build and to take over from")

// A release is the path of an earlier demeflow.
type release string

func buildRelease(t *testing.T) release {
	if *releaseCommit == "" {
		t.Skip("building a release takes a minute; see task check:release")
	}
	dir := t.TempDir()
	const script = `git -C "$1" archive "$2" | tar -x && go build -o demeflow ./services/cmd/demeflow`
	build := exec.Command("bash", "-o", "pipefail", "-c", script, "bash", testkit.Root(t), *releaseCommit)
	build.Dir = dir
	if log, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", *releaseCommit, err, log)
	}
	return release(filepath.Join(dir, "demeflow"))
}

func (r release) start(t *testing.T, args ...string) *process {
	t.Helper()
	cmd := command(t, "demeflow", args...)
	cmd.Path = string(r)
	return launch(t, cmd)
}

// forRelease writes an analysis without the key that a release may not know.
func (d design) forRelease(t *testing.T) string {
	t.Helper()
	analysis := d.write(t)
	text, err := os.ReadFile(analysis)
	must(t, err)
	return testkit.Write(t, filepath.Dir(analysis), filepath.Base(analysis), strings.Replace(string(text), "neighbours: false, ", "", 1))
}

func TestWhatAReleaseWroteOpensResumesAndExtends(t *testing.T) {
	old := buildRelease(t)
	t.Run("flags", old.flags)
	t.Run("programs", old.programs)
	gaps := tiny
	gaps.data = "  missing: 0.2\n  min_mac: 2\n"
	for name, d := range map[string]design{"complete": tiny, "gaps and a filter": gaps} {
		analysis := d.forRelease(t)
		t.Run(name+"/folders", func(t *testing.T) { old.folders(t, analysis) })
		t.Run(name+"/interrupted run", func(t *testing.T) { old.interrupted(t, analysis, "--simulations", "8000") })
		t.Run(name+"/store", func(t *testing.T) { old.store(t, analysis) })
	}
	// These order other work than they did, so none of the release's rows may be taken.
	many := design{individuals: 6, loci: 3000, length: 300}
	for name, args := range map[string][]string{
		"sfs":               {many.forRelease(t), "--method", "sfs", "--simulations", "300000"},
		"a choice":          {withMigration(t, rounds.forRelease(t))},
		"a choice with sfs": {withMigration(t, many.forRelease(t)), "--method", "sfs"},
	} {
		t.Run(name+"/interrupted run", func(t *testing.T) { old.interrupted(t, args[0], args[1:]...) })
		t.Run(name+"/open run", func(t *testing.T) { old.open(t, args[0], args[1:]...) })
	}
}

func (r release) folders(t *testing.T, analysis string) {
	for _, method := range []string{"rejection", "loclinear", "glm", "forest", "sequential", "sfs"} {
		out := t.TempDir()
		args := []string{"run", analysis, "--method", method, "--out", out}
		r.start(t, append(args, "--simulations", "500")...).succeeds()
		before := results(t, out)
		if text, err := result.Text(before); err != nil || !strings.Contains(text, "\nT ") {
			t.Errorf("the result of %s reads as %q (%v)", method, text, err)
		}
		demeflow(t, append(args, "--simulations", "700")...)
		after := results(t, out)
		if before["table.tsv.gz"] == nil {
			continue
		}
		first, longer := gunzip(t, before["table.tsv.gz"]), gunzip(t, after["table.tsv.gz"])
		if !bytes.HasPrefix(longer, first) || bytes.Count(longer[len(first):], []byte("\n")) != 200 {
			t.Errorf("the table of %s is not the earlier one with 200 more rows", method)
		}
		if !bytes.Contains(after["result.json"], []byte(`"rows_reused": 500`)) {
			t.Errorf("%s simulated its table again", method)
		}
	}
	validate := []string{"validate", analysis, "--simulations", "500", "--set", "T=3000", "--out", t.TempDir()}
	r.start(t, append(validate, "--pods", "3")...).succeeds()
	demeflow(t, append(validate, "--pods", "4")...)
}

func gunzip(t *testing.T, packed []byte) []byte {
	t.Helper()
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	text, err := io.ReadAll(reader)
	must(t, err)
	return text
}

// No result mixes two builds, so the run that is taken over gives this build's bytes.
func (r release) interrupted(t *testing.T, analysis string, flags ...string) {
	out := t.TempDir()
	args := append([]string{"run", analysis}, flags...)
	p := r.start(t, slices.Concat(args, []string{"--out", out, "--threads", "1", "--metrics", "127.0.0.1:0"})...)
	eventually(t, "work", func() bool { return p.metric("demeflow_datasets_simulated_total") > 100 })
	p.kill()
	resumed := start(t, slices.Concat(args, []string{"--out", out})...)
	resumed.succeeds()
	// The run without flags has another default method now. It is another run, and leaves the release its store.
	log, left := resumed.err.String(), len(stores(t, out)) > 0
	if left != (len(flags) == 0) || strings.Contains(log, "starts afresh") == left || strings.Contains(log, "still holds") != left {
		t.Errorf("a store is left: %v, after\n%s", left, log)
	}
	same(t, "resumed", results(t, out), runInto(t, args...))
}

// withMigration turns an analysis into a choice between its model and one with gene flow.
func withMigration(t *testing.T, analysis string) string {
	t.Helper()
	text, err := os.ReadFile(analysis)
	must(t, err)
	parts := regexp.MustCompile(`(?s)(.*)(demography:.*)(samples:.*)inference: .*?\n(.*)`).FindStringSubmatch(string(text))
	graph := "    " + strings.ReplaceAll(strings.TrimSpace(parts[2]), "\n", "\n    ") + "\n"
	models := "models:\n  isolation:\n" + graph + "  migration:\n    parameters: {m: {loguniform: [1e-6, 1e-3]}}\n" + graph +
		"      migrations: [{demes: [north, south], rate: m}]\n"
	return testkit.Write(t, filepath.Dir(analysis), "choice.yaml", parts[1]+models+parts[3]+parts[4])
}

// open has this build finish a run that the release left on a cluster, with some of its rows stored.
func (r release) open(t *testing.T, analysis string, flags ...string) {
	store := t.TempDir()
	service := r.start(t, "serve", "all", "--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0", "--store", store, "--threads", "1")
	url := service.logged(`msg=serving.* server=(\S+)`)
	run := strings.TrimSpace(r.start(t, append([]string{"submit", analysis, "--server", url}, flags...)...).succeeds())
	js := connect(t, url)
	eventually(t, "rows", func() bool { return stored(t, js, contracts.Summed.Name).Msgs > 3 })
	service.signal(syscall.SIGTERM)
	service.succeeds()

	service, url = serveAll(t, "--store", store)
	service.logged("took up a run")
	files := runInto(t, "fetch", run, "--wait", "--server", url)
	if !bytes.Equal(files["posterior.tsv"], runInto(t, append([]string{"run", analysis}, flags...)...)["posterior.tsv"]) {
		t.Error("the open run has another posterior than a new one")
	}
	if rejected := service.metric("demeflow_rejected_total"); rejected > 0 {
		t.Errorf("%v of the release's messages were taken for faults", rejected)
	}
}

func (r release) store(t *testing.T, analysis string) {
	store, fetched := t.TempDir(), t.TempDir()
	service := r.start(t, "serve", "all", "--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0", "--store", store, "--threads", "1")
	url := service.logged(`msg=serving.* server=(\S+)`)
	submitted := func(args ...string) string {
		return strings.TrimSpace(r.start(t, append([]string{"submit", analysis, "--server", url}, args...)...).succeeds())
	}
	done, cancelled := submitted(), submitted(endless...)
	r.start(t, "fetch", done, "--wait", "--server", url, "--out", fetched).succeeds()
	r.start(t, "cancel", cancelled, "--server", url).succeeds()
	open := submitted("--simulations", "8000")
	service.signal(syscall.SIGTERM)
	service.succeeds()

	_, url = serveAll(t, "--store", store)
	same(t, "finished by the release", runInto(t, "fetch", done, "--server", url), results(t, fetched))
	files := runInto(t, "fetch", open, "--wait", "--server", url)
	if !bytes.Equal(files["posterior.tsv"], runInto(t, "run", analysis, "--simulations", "8000")["posterior.tsv"]) {
		t.Error("the open run has another posterior than a new one")
	}
	if bytes.Contains(files["result.json"], []byte(filepath.Dir(analysis))) {
		t.Error("the release's submission put its folder in a new result")
	}
	if runs := list(t, url); len(runs) != 3 || runs[cancelled].State != "cancelled" {
		t.Errorf("the runs are %+v", runs)
	}
	// The release's commands work with these services too.
	r.start(t, "run", analysis, "--seed", "5", "--server", url, "--out", t.TempDir()).succeeds()
	demeflow(t, "delete", done, "--server", url)
}
