package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/inference"
)

const objectStream = "OBJ_" + contracts.ObjectBucket

// greedy simulates so little for each row that its vectors fill a store within a second or two.
var greedy = design{individuals: 4, loci: 4, length: 1000, inference: tiny.inference}

// account is the configuration of a server whose one account has limits.
func account(limits string) string {
	return fmt.Sprintf("accounts {lab {users: [{user: ann, password: secret}], jetstream {%s}}}\nno_auth_user: ann", limits)
}

func waitsFor(t *testing.T, url, run string, want ...string) {
	t.Helper()
	eventually(t, fmt.Sprint("a run that waits for ", want), func() bool { return slices.Equal(list(t, url)[run].WaitingFor, want) })
}

func TestAFullDiskMakesRunsWaitUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	needNamespaces(t)
	disk, analysis := t.TempDir(), tiny.write(t)
	inner := command(t, "demeflow", "serve", "all", "--store", filepath.Join(disk, "store"),
		"--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0", "--threads", "1", "--patience", "2s")
	const script = `mount -t tmpfs -o size=12m none "$1"; shift; exec "$@"`
	cmd := exec.Command("unshare", slices.Concat([]string{"-rm", "sh", "-c", script, "sh", disk}, inner.Args)...)
	cmd.Env = inner.Env
	service := launch(t, cmd)
	url := service.logged(`msg=serving.* server=(\S+)`)

	// A run fills the disk.
	huge := submit(t, url, greedy.write(t), endless...)
	watcher := start(t, "watch", huge, "--server", url)
	watcher.logged("waiting: the broker's store is full")
	waitsFor(t, url, huge, contracts.Room)
	eventually(t, "the store's metrics", func() bool {
		return service.metric(`demeflow_store_bytes{part="all"`) > 0.9*service.metric(`demeflow_store_limit_bytes{part="all"`)
	})
	demeflow(t, "cancel", huge, "--server", url)
	watcher.fails(1, "was cancelled")

	// Another program takes every byte, while two runs write.
	first, second := submit(t, url, analysis, "--simulations", "12000"), submit(t, url, analysis, endless...)
	filler := fmt.Sprintf("/proc/%d/root%s/filler", cmd.Process.Pid, disk)
	if err := os.WriteFile(filler, make([]byte, 13<<20), 0o600); err == nil {
		t.Fatal("the disk did not fill")
	}
	waitsFor(t, url, first, contracts.Room)
	start(t, "submit", analysis, "--server", url, "--seed", "7").fails(1, "store is full")
	demeflow(t, "cancel", second, "--server", url)
	demeflow(t, "delete", second, "--server", url)
	demeflow(t, "delete", huge, "--server", url)
	if runs := list(t, url); len(runs) != 1 || runs[first].State == "done" {
		t.Errorf("the runs are %+v", runs)
	}
	must(t, os.Remove(filler))
	same(t, "after a full disk", runInto(t, "fetch", first, "--wait", "--server", url), runInto(t, "run", analysis, "--simulations", "12000"))
}

func TestFreeingSpaceNeedsNoSpace(t *testing.T) {
	t.Parallel()
	analysis, filling := tiny.write(t), greedy.write(t)
	want := runInto(t, "run", analysis)
	for name, c := range map[string]struct {
		nodes        int
		config, flag string
	}{
		"the server's limit":          {1, "jetstream {max_file_store: 6MB}", "--replicas=1"},
		"the account's limit":         {1, account("max_file: 6MB, max_memory: 256MB"), "--replicas=1"},
		"three brokers' stream sizes": {3, "jetstream {max_file_store: 20MB}", "--store-limit=16Mi"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := startBrokers(t, c.nodes, c.config).url
			serve(t, "all", "--server", url, "--threads", "1", "--replicas", fmt.Sprint(c.nodes), c.flag)
			done := submit(t, url, analysis, "--seed", "2")
			demeflow(t, "watch", done, "--server", url)
			huge := submit(t, url, filling, endless...)
			waitsFor(t, url, huge, contracts.Room)
			demeflow(t, "delete", done, "--server", url)
			waitsFor(t, url, huge, contracts.Room)
			demeflow(t, "cancel", huge, "--server", url)
			if runs := list(t, url); len(runs) != 1 || runs[huge].State != "cancelled" {
				t.Errorf("the runs are %+v", runs)
			}
			same(t, "after a full store", runInto(t, "run", analysis, "--server", url), want)
		})
	}
}

// The run has no vectors to give up, and the store is full of what is not demeflow's.
func TestARunIsCancelledWithoutRoomForItsOutcome(t *testing.T) {
	t.Parallel()
	url := startBrokers(t, 1, "jetstream {max_file_store: 5MB}").url
	serve(t, "estimator", "--server", url, "--patience", "1s")
	run, js := submit(t, url, tiny.write(t)), connect(t, url)
	fillStore(t, js, 1)
	demeflow(t, "cancel", run, "--server", url)
	if state := list(t, url)[run].State; state != "cancelled" {
		t.Errorf("the run is %s", state)
	}
	must(t, js.DeleteStream(t.Context(), fillerStream))
	eventually(t, "the outcome on disk", func() bool { return stored(t, js, contracts.Runs.Name).Msgs == 2 })
}

// onDisk returns the bytes of the files under a folder, and whether any holds some text.
func onDisk(t *testing.T, dir string, text []byte) (size int, found bool) {
	t.Helper()
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content, _ := os.ReadFile(path) // The server may just have removed it.
			size, found = size+len(content), found || bytes.Contains(content, text)
		}
		return nil
	}))
	return size, found
}

func TestDeletingARunErasesItsGenotypesAndFreesItsSpace(t *testing.T) {
	t.Parallel()
	// With the smaller payload, the submission is an object of several chunks.
	for _, config := range []string{"", "max_payload: 32KB"} {
		broker := startBrokers(t, 1, config)
		dir, url := filepath.Dir(broker.configs[0]), broker.url
		serve(t, "all", "--server", url, "--patience", "1s")
		empty, _ := onDisk(t, dir, nil)
		analysis := design{individuals: 20, loci: 100, length: 20000, inference: "method: rejection, simulations: 30, tolerance: 0.5"}.write(t)
		in, err := prepare(analysis)
		must(t, err)
		genotypes := in.Observed[len(in.Observed)/2:][:64]

		// Its neighbours keep the broker from dropping the files that it shares with them.
		other := tiny.write(t)
		before, run, after := submit(t, url, other), submit(t, url, analysis), submit(t, url, other, "--seed", "2")
		if _, found := onDisk(t, dir, genotypes); !found {
			t.Fatal("the genotypes are not where the test looks")
		}
		for _, name := range []string{before, run, after} {
			demeflow(t, "watch", name, "--server", url)
		}
		demeflow(t, "delete", run, "--server", url)
		if _, found := onDisk(t, dir, genotypes); found {
			t.Errorf("with %q, the genotypes are still on the disk", config)
		}
		demeflow(t, "delete", before, "--server", url)
		demeflow(t, "delete", after, "--server", url)
		eventually(t, "the space", func() bool {
			size, _ := onDisk(t, dir, nil)
			return size < empty+20<<10
		})
	}
}

func TestTheChunksOfAnInterruptedSubmissionAreCollected(t *testing.T) {
	t.Parallel()
	broker := startBrokers(t, 1, "")
	serve(t, "estimator", "--server", broker.url, "--patience", "1s")
	js := connect(t, broker.url)

	// Another program's whole object must outlast the sweep.
	objects, err := js.ObjectStore(t.Context(), contracts.ObjectBucket)
	must(t, err)
	_, err = objects.PutString(t.Context(), "mine/table", "kept")
	must(t, err)

	// The link to the broker breaks in the middle of a submission, and the command is killed.
	in := inference.Input{Observed: make([]byte, 3<<20)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(in.Observed)
	interruptSubmission(t, broker.url, in, 1<<20)
	dir, genotypes := filepath.Dir(broker.configs[0]), in.Observed[1000:1064]
	if _, found := onDisk(t, dir, genotypes); !found {
		t.Fatal("the submission left no chunk")
	}
	eventually(t, "the sweep", func() bool { return stored(t, js, objectStream).Msgs == 2 })
	if _, found := onDisk(t, dir, genotypes); found {
		t.Error("the chunks are still on the disk")
	}
	if text, err := objects.GetString(t.Context(), "mine/table"); text != "kept" {
		t.Errorf("the other object is %q (%v)", text, err)
	}
}

func TestBrokersWithOtherLimitsGiveTheLaptopsBytes(t *testing.T) {
	t.Parallel()
	analysis := tiny.write(t)
	want := runInto(t, "run", analysis)
	for name, config := range map[string]string{
		"a small payload":  "max_payload: 32KB",
		"sizes required":   account("max_bytes_required: true") + "\njetstream {max_file_store: 300MB, max_memory_store: 100MB}",
		"sizes and limits": account("max_bytes_required: true, max_file: 1GB, max_memory: 50MB, disk_max_stream_bytes: 100MB"),
		"few of everything": account("max_consumers: 2") +
			"\njetstream {limits {max_request_batch: 4, max_ack_pending: 8, duplicate_window: 1s}}",
		"no memory, hosted": account("max_bytes_required: true, max_file: 200MB, max_memory: 0, max_streams: 8, max_ack_pending: 100"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := startBrokers(t, 1, config).url
			serve(t, "sampler", "simulator", "estimator", "--server", url)
			serve(t, "statistics", "--server", url)
			same(t, name, runInto(t, "run", analysis, "--server", url), want)
		})
	}
}

func TestALimitThatCannotBeMetIsNamedAtTheStart(t *testing.T) {
	t.Parallel()
	for config, setting := range map[string]string{
		"max_payload: 8KB":                  "max_payload",
		account("max_streams: 3"):           "max_streams",
		"jetstream {max_memory_store: 1MB}": "max_memory_store",
		"jetstream {max_file_store: 100MB}": "--store-limit",
	} {
		start(t, "serve", "all", "--metrics", "off", "--store-limit", "1G", "--server", startBrokers(t, 1, config).url).fails(2, setting)
	}
	start(t, "serve", "all", "--store-limit", "lots").fails(2, "such as 500M")
}

// A server drops the oldest messages of a stream that is given a size below its own.
func TestALowerStoreLimitLosesNothing(t *testing.T) {
	t.Parallel()
	url := startBrokers(t, 1, "").url
	serve(t, "sampler", "--server", url)
	js := connect(t, url)
	for range 8 {
		_, err := js.Publish(t.Context(), contracts.Summed.Subject("a", "0"), make([]byte, contracts.MaxInline))
		must(t, err)
	}
	serve(t, "sampler", "--server", url, "--store-limit", "16Mi").logged("holds too much")
	if kept := stored(t, js, contracts.Summed.Name).Msgs; kept != 8 {
		t.Errorf("%d of 8 messages are left", kept)
	}
}

func TestWatchAndListNameWhatIsMissing(t *testing.T) {
	t.Parallel()
	analysis, broker := tiny.write(t), startBrokers(t, 1, "")
	url := broker.url
	estimator := serve(t, "estimator", "--server", url, "--patience", "1s")
	run := submit(t, url, analysis)
	watcher := start(t, "watch", run, "--server", url)
	watcher.logged("waiting: no sampler or simulator is running")
	lister := start(t, "list", "--server", url)
	lister.succeeds()
	lister.logged("demeflow serve sampler simulator")

	// The restart takes the streams in memory, and no service is there to make them again.
	estimator.kill()
	broker.nodes[0].kill()
	watcher.logged(`lost the broker.* server=` + url)
	watcher.logged(`the broker at ` + url + ` cannot be reached`)
	lister = start(t, "list", "--server", url) // A command that starts meanwhile waits too.
	lister.logged(`waiting for the broker.* server=` + url)
	broker.revive()
	lister.succeeds()
	watcher.logged("reconnected")
	waitsFor(t, url, run, "sampler", "simulator", "estimator")
	submit(t, url, analysis, "--seed", "2")

	serve(t, "sampler", "simulator", "estimator", "--server", url)
	watcher.logged("waiting: no statistics is running")
	serve(t, "statistics", "--server", url)
	watcher.succeeds()
	if log := watcher.err.String(); strings.Contains(log, "buffer") {
		t.Errorf("the outage was told in the library's words:\n%s", log)
	}
}

func TestTheLastStageShowsItsNameAndItsTimeLeft(t *testing.T) {
	t.Parallel()
	_, url := serveAll(t, "--threads", "1")
	run := submit(t, url, greedy.write(t), "--method", "forest", "--simulations", "20000")
	watcher := start(t, "watch", run, "--server", url)
	watcher.logged(`\b[1-9]\d?%, \d+ (s|min) left: reference table, estimating`)
	if log := watcher.err.String(); strings.Contains(log, "100%") {
		t.Errorf("the run claimed to be complete:\n%s", log)
	}
}

const fillerStream = "FILLER"

// fillStore takes all the room that a server or an account has left.
func fillStore(t *testing.T, js jetstream.JetStream, copies int) {
	t.Helper()
	eventually(t, "a stream", func() bool {
		_, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: fillerStream, Replicas: copies})
		return err == nil
	})
	for size := 512 << 10; size > 0; size /= 4 {
		for err := error(nil); err == nil; {
			_, err = js.Publish(t.Context(), fillerStream, make([]byte, size))
		}
	}
}
