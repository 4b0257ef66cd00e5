package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/demeflow/demeflow/contracts"
)

var kills = flag.Int("kills", 2, "runs to kill at random moments")

func bare(t testing.TB, analysis string) (*process, bareResult) {
	t.Helper()
	p := launch(t, command(t, "bare", analysis))
	var result bareResult
	must(t, json.Unmarshal([]byte(p.succeeds()), &result))
	return p, result
}

func TestThreadsAndDeploymentsChangeNoByte(t *testing.T) {
	t.Parallel()
	for name, d := range map[string]design{
		"many draws to a job": tiny,
		"branch lengths":      {individuals: 3, loci: 300, length: 300, inference: "method: sfs, simulations: 200"},
		// A draw is 3 blocks of about a megabyte, so jobs and messages end in the middle of one,
		// and the larger blocks go through the object store.
		"many blocks to a draw": {individuals: 50, loci: 54, length: 100000,
			inference: "method: rejection, simulations: 30, tolerance: 0.5"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			analysis := d.write(t)
			want := runInto(t, "run", analysis, "--threads", "1")
			if _, result := bare(t, analysis); result.Posterior != digest(want["posterior.tsv"]) {
				t.Error("the pipeline's posterior is not the bare loop's")
			}
			same(t, "three threads", runInto(t, "run", analysis, "--threads", "3"), want)

			url := startBrokers(t, 1, "").url
			for _, role := range roles {
				serve(t, role, "--server", url)
			}
			serve(t, "simulator", "--server", url, "--with-statistics")
			same(t, "separate processes", runInto(t, "run", analysis, "--server", url), want)
		})
	}
}

func TestARunLeavesOnlyItsResultsAndPlainLines(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	p := start(t, "run", tiny.write(t), "--out", out)
	if table := p.succeeds(); !strings.Contains(table, "95% interval") || strings.Contains(p.err.String()+table, "\x1b") {
		t.Errorf("the table is %q and the log %q", table, &p.err)
	}
	if _, err := os.Stat(filepath.Join(out, ".demeflow", "store")); !os.IsNotExist(err) {
		t.Errorf("the store is still there (%v)", err)
	}
}

// Each run is killed again and again, at moments from its start to past the time that it takes.
func TestAKilledRunResumesToTheSameBytes(t *testing.T) {
	t.Parallel()
	for _, analysis := range []string{tiny.write(t), smallSearch(t), rounds.write(t)}[:min(3, 2+*kills/10)] {
		began := time.Now()
		want := runInto(t, "run", analysis)
		whole := time.Since(began)
		for seed := range *kills {
			rng, out := rand.New(rand.NewPCG(uint64(seed), 2)), t.TempDir()
			finished := false
			for kill := 0; kill < 3 && !finished; kill++ {
				p := start(t, "run", analysis, "--out", out)
				time.Sleep(time.Duration(rng.Float64() * 1.1 * float64(whole)))
				p.kill()
				if p.wait() > 0 {
					t.Fatalf("seed %d: a resumed run failed", seed)
				}
				files := results(t, out)
				for name, text := range files {
					if name != "identity.json" && digest(text) != digest(want[name]) {
						t.Fatalf("seed %d: a kill left a %s that is not the whole one", seed, name)
					}
				}
				if files["result.json"] != nil && len(files) != len(want) {
					t.Fatalf("seed %d: result.json is there before the other files", seed)
				}
				finished = files["result.json"] != nil && len(stores(t, out)) == 0
			}
			if !finished { // Otherwise a table method could start a new run, which says that it reused the table.
				demeflow(t, "run", analysis, "--out", out)
			}
			same(t, fmt.Sprint("seed ", seed), results(t, out), want)
		}
	}
}

// stores returns the stores of a folder's unfinished runs.
func stores(t *testing.T, out string) []string {
	found, err := filepath.Glob(filepath.Join(out, ".demeflow", "store", "[0-9a-f]*"))
	must(t, err)
	return found
}

func TestAResumedRunRedoesOnlyTheWorkInFlight(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	args := slices.Concat([]string{"run", tiny.write(t), "--out", out, "--threads", "1", "--metrics", "127.0.0.1:0"}, endless)
	const read = `demeflow_stage_seconds_count{role="estimator"}` // messages, stored ones included
	results := 12.0
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT, syscall.SIGKILL} {
		p := start(t, args...)
		eventually(t, "work", func() bool { return p.metric(read) >= results+3 })
		results = p.metric(read)
		p.signal(signal)
		if signal == syscall.SIGINT {
			p.fails(1, "repeat the command to resume")
		}
		p.wait()
	}

	// The store holds every result of the three lives, so none of them may be there twice.
	_, url := serveAll(t, "--store", stores(t, out)[0], "--threads", "1")
	stream, err := connect(t, url).Stream(t.Context(), contracts.Summed.Name)
	must(t, err)
	var done contracts.Spans
	messages := stream.CachedInfo().State.LastSeq
	for sequence := range messages {
		raw, err := stream.GetMsg(t.Context(), sequence+1)
		must(t, err)
		var vectors contracts.Vectors
		must(t, contracts.Decode(raw.Data, &vectors))
		if done.Gap(vectors.Span) != vectors.Span {
			t.Errorf("blocks %v were simulated again", vectors.Span)
		}
		done.Add(vectors.Span)
	}
	if float64(messages) < results {
		t.Errorf("the store has %d results, and the last estimator had read %v", messages, results)
	}
}

// needNamespaces is for a test that gives a process a small disk of its own, in a mount namespace that ends with it.
func needNamespaces(t *testing.T) {
	t.Helper()
	if err := exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "none", t.TempDir()).Run(); err != nil {
		t.Skipf("this machine has no mount namespaces: %v", err)
	}
}

func TestAFinishedRunIsNotRepeated(t *testing.T) {
	t.Parallel()
	analysis := rounds.write(t)
	for _, args := range [][]string{{"run", analysis}, {"validate", tiny.write(t), "--pods", "2", "--simulations", "300"}} {
		out := t.TempDir()
		// A run that starts its services says where their metrics are.
		simulates := func(more ...string) bool {
			p := start(t, slices.Concat(args, []string{"--out", out, "--metrics", "127.0.0.1:0"}, more)...)
			if table := p.succeeds(); !strings.Contains(table, "\nT ") {
				t.Errorf("the table is %q", table)
			}
			return strings.Contains(p.err.String(), "metrics and probes")
		}
		if !simulates() || simulates() || simulates("--threads", "1") {
			t.Errorf("%s did not simulate once", args[0])
		}
		must(t, os.WriteFile(filepath.Join(out, "report.html"), nil, 0o600))
		if !simulates() || len(results(t, out)["report.html"]) == 0 {
			t.Errorf("%s left a damaged result", args[0])
		}
		if !simulates("--simulations", "400") {
			t.Errorf("%s took another run's results for its own", args[0])
		}
	}
}

func TestAFullDiskGivesAClearErrorAndLosesNothing(t *testing.T) {
	t.Parallel()
	needNamespaces(t)
	analysis := tiny.write(t)
	want := runInto(t, "run", analysis)
	// The disk fills as the broker starts, during the simulations, and as the results are stored.
	for _, size := range []string{"48k", "400k", "900k"} {
		disk, kept := t.TempDir(), filepath.Join(t.TempDir(), "out")
		inner := command(t, "demeflow", "run", analysis, "--out", filepath.Join(disk, "out"))
		script := `mount -t tmpfs -o size=$1 none "$2"; disk=$2 kept=$3; shift 3; "$@"; status=$?; cp -r "$disk/out" "$kept"; exit $status`
		cmd := exec.Command("unshare", slices.Concat([]string{"-rm", "sh", "-c", script, "sh", size, disk, kept}, inner.Args)...)
		cmd.Env = inner.Env
		p := launch(t, cmd)
		p.fails(1, "repeat the command")
		if log := p.err.String(); !strings.Contains(log, "is full") && !strings.Contains(log, "no space left") {
			t.Errorf("a disk of %s gave %q", size, log)
		}
		demeflow(t, "run", analysis, "--out", kept)
		same(t, "after a disk of "+size, results(t, kept), want)
	}
}

func TestADrawThatFailsEndsTheRunWithItsValues(t *testing.T) {
	t.Parallel()
	analysis := tiny.write(t)
	text, err := os.ReadFile(analysis)
	must(t, err)
	// Only one draw in 1,500 gives a negative size, which the checks before a run do not meet.
	text = []byte(strings.Replace(string(text), "start_size: N}", `start_size: "(N - 9000) * (N - 9020)"}`, 1))
	must(t, os.WriteFile(analysis, text, 0o600))
	start(t, "run", analysis, "--out", t.TempDir(), "--simulations", "50000").fails(2, "N = 90")
}
