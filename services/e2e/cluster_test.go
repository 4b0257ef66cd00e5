package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/inference"
	"github.com/demeflow/demeflow/shared/testkit"
)

type listed struct {
	Run, Analysis, State, Error string
	Progress                    float64
	WaitingFor                  []string `json:"waiting_for"`
}

func list(t testing.TB, url string) map[string]listed {
	t.Helper()
	var lines []listed
	must(t, json.Unmarshal([]byte(demeflow(t, "list", "--json", "--server", url)), &lines))
	runs := map[string]listed{}
	for _, line := range lines {
		runs[line.Run] = line
	}
	return runs
}

func TestARunsLifeOnACluster(t *testing.T) {
	t.Parallel()
	analysis, store := tiny.write(t), t.TempDir()
	service, url := serveAll(t, "--store", store, "--threads", "1")
	huge := submit(t, url, analysis, endless...)
	eventually(t, "a threshold and a forecast", func() bool {
		return service.metric(`demeflow_run_acceptance_threshold{run="`+huge) > 0 && service.metric("demeflow_run_remaining_seconds") > 0
	})
	start(t, "fetch", huge, "--out", t.TempDir(), "--server", url).fails(1, "has not finished")
	start(t, "delete", huge, "--server", url).fails(2, "demeflow cancel")
	start(t, "watch", "nonesuch", "--server", url).fails(2, "no run")
	watcher := start(t, "watch", huge[:6], "--server", url)
	watcher.logged(`left: .*provisional N=\S+ \(\S+ to \S+\) T=`)

	// A small run passes the huge one.
	small := submit(t, url, analysis)
	if again := submit(t, url, analysis); again != small {
		t.Errorf("the same analysis is run %s and run %s", small, again)
	}
	if table := demeflow(t, "watch", small, "--server", url); !strings.Contains(table, "95% interval") {
		t.Errorf("watch ended with %q", table)
	}
	done := listed{small, "split.yaml", "done", "", 1, nil}
	if runs := list(t, url); runs[huge].State != "running" || !reflect.DeepEqual(runs[small], done) {
		t.Errorf("the runs are %+v", runs)
	}
	if depth := service.metric("demeflow_queue_depth"); depth < 1 || depth > 30 {
		t.Errorf("the queues hold %v messages for one thread", depth)
	}

	demeflow(t, "cancel", huge, "--server", url)
	watcher.fails(1, "was cancelled")
	eventually(t, "the runs' series to go", func() bool { return service.metric("demeflow_run_") == 0 })
	demeflow(t, "delete", huge, "--server", url)

	// Results outlast the server.
	start(t, "serve", "all", "--store", store, "--listen", "127.0.0.1:0", "--metrics", "off").fails(2, "another demeflow is using")
	service.signal(syscall.SIGTERM)
	service.succeeds()
	_, url = serveAll(t, "--store", store)
	same(t, "fetched", runInto(t, "fetch", small, "--server", url), runInto(t, "run", analysis))
	demeflow(t, "delete", small, "--server", url)
	runs, objects := list(t, url), stored(t, connect(t, url), "OBJ_"+contracts.ObjectBucket)
	if len(runs) > 0 || objects.Msgs > 0 {
		t.Errorf("%v and %d chunks of objects are left", runs, objects.Msgs)
	}
}

func TestValidationAndAnEarlierTableTravel(t *testing.T) {
	t.Parallel()
	analysis := tiny.write(t)
	service, url := serveAll(t)
	validate := []string{"validate", analysis, "--pods", "5", "--simulations", "500"}
	same(t, "validation", runInto(t, append(validate, "--server", url)...), runInto(t, validate...))

	out, before := t.TempDir(), service.metric("demeflow_datasets_simulated_total")
	demeflow(t, "run", analysis, "--out", out)
	demeflow(t, "run", analysis, "--out", out, "--server", url, "--method", "rejection")
	if simulated := service.metric("demeflow_datasets_simulated_total") - before; simulated >= 1500 {
		t.Errorf("the cluster simulated %v data sets, although it was sent the table", simulated)
	}
}

func TestPoisonIsSetAsideAndCounted(t *testing.T) {
	t.Parallel()
	analysis := tiny.write(t)
	url := startBrokers(t, 1, "").url
	service := serve(t, "sampler", "statistics", "estimator", "--server", url)
	run, js := submit(t, url, analysis), connect(t, url)
	eventually(t, "jobs", func() bool { return stored(t, js, contracts.Jobs.Name).Msgs > 0 })

	newer, _ := msgpack.Marshal(map[string]int{"Schema": 2})
	poison := map[contracts.Reason][][]byte{
		contracts.Malformed:    {[]byte("not msgpack"), nil, []byte("\x81\xa6Values\xdd\xff\xff\xff\xff")},
		contracts.TooDeep:      {append(bytes.Repeat([]byte{0x91}, 900_000), 0)},
		contracts.Oversized:    {append([]byte("\xdd\x00\x0d\x00\x00"), make([]byte, 0xd0000)...)},
		contracts.WrongVersion: {newer},
	}
	for reason, bodies := range poison {
		for _, body := range bodies {
			for _, stream := range []contracts.Stream{contracts.Jobs, contracts.Simulated, contracts.Summed} {
				_, err := js.Publish(t.Context(), stream.Subject(run, "0"), body)
				must(t, err)
			}
		}
		_, err := js.Publish(t.Context(), contracts.Runs.Subject(string(reason), contracts.SubmissionToken), bodies[0])
		must(t, err)
	}
	_, err := js.PublishMsg(t.Context(), &nats.Msg{Subject: contracts.Runs.Subject("dangling", contracts.SubmissionToken),
		Header: nats.Header{contracts.ObjectHeader: {"dangling/nothing"}}})
	must(t, err)
	empty := contracts.Append(nil, &contracts.Submission[inference.Input]{})
	_, err = js.Publish(t.Context(), contracts.Runs.Subject("hollow", contracts.SubmissionToken), empty)
	must(t, err)

	simulator := serve(t, "simulator", "--server", url)
	same(t, "beside poison", runInto(t, "fetch", run, "--wait", "--server", url), runInto(t, "run", analysis))
	for reason, bodies := range poison {
		for role, p := range map[string]*process{"simulator": simulator, "statistics": service, "estimator": service} {
			series := `demeflow_rejected_total{reason="` + string(reason) + `",role="` + role
			eventually(t, series, func() bool { return p.metric(series) >= float64(len(bodies)) })
		}
		start(t, "watch", string(reason), "--server", url).fails(2, "the submission cannot be read")
	}
	start(t, "watch", "dangling", "--server", url).fails(2, "missing or damaged")
	start(t, "watch", "hollow", "--server", url).fails(1, "0 studies")
	if kept := stored(t, js, contracts.Rejected.Name).Msgs; kept < 3*6+5 {
		t.Errorf("%d messages were kept for the operator", kept)
	}
	start(t, "submit", analysis, "--server", url, "--simulations", "99999999999").fails(2, "simulations")
}

func TestASignalEndsAServiceInTheMiddleOfABlock(t *testing.T) {
	t.Parallel()
	service, url := serveAll(t, "--threads", "1", "--drain", "0s")
	// With so much recombination, one locus takes many minutes.
	long := design{individuals: 50, loci: 2, length: 1_000_000, inference: tiny.inference}
	submit(t, url, long.write(t), "--set", "genome.recombination_rate=2e-6", "--set", "N=10000")
	eventually(t, "a job", func() bool { return service.metric(`demeflow_workers_busy{role="simulator"`) > 0 })
	time.Sleep(time.Second) // for it to read the study
	service.signal(syscall.SIGTERM)
	service.succeeds()
}

func TestAServiceDrainsAndItsProbesFollowTheBroker(t *testing.T) {
	t.Parallel()
	analysis, broker := tiny.write(t), startBrokers(t, 1, "")
	// With an hour's patience, a job or a lease that was dropped would hang the test.
	common := []string{"--server", broker.url, "--patience", "1h", "--threads", "1"}
	first := start(t, slices.Concat([]string{"serve", "all", "--log-format", "json", "--metrics", "127.0.0.1:0"}, common)...)
	answers := func(path string, want int) func() bool {
		return func() bool { status, _ := first.get(path, ""); return status == want }
	}
	eventually(t, "readiness", answers("/readyz", http.StatusOK))
	broker.nodes[0].kill()
	eventually(t, "unreadiness", answers("/readyz", http.StatusServiceUnavailable))
	eventually(t, "liveness", answers("/healthz", http.StatusOK))
	broker.revive() // The streams in memory are gone, and must be made again.
	eventually(t, "readiness", answers("/readyz", http.StatusOK))

	run := submit(t, broker.url, analysis, "--simulations", "6000")
	eventually(t, "work", func() bool { return first.metric("demeflow_datasets_simulated_total") > 0 })
	first.signal(syscall.SIGTERM)
	first.succeeds()
	for line := range strings.Lines(first.err.String()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("the log has the line %q", line)
		}
	}
	serve(t, append([]string{"all"}, common...)...)
	demeflow(t, "watch", run, "--server", broker.url)
}

func TestARunsNameDoesNotDependOnItsPaths(t *testing.T) {
	t.Parallel()
	_, url := serveAll(t)
	if here, there := submit(t, url, tiny.write(t)), submit(t, url, tiny.write(t)); here != there {
		t.Errorf("one analysis in two folders is run %s and run %s", here, there)
	}
}

func TestNoFolderOfTheSubmitterReachesTheClusterOrAResult(t *testing.T) {
	t.Parallel()
	const private = "finches-unpublished"
	dir, store := filepath.Join(t.TempDir(), private), t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(filepath.Dir(tiny.write(t)))))
	analysis := filepath.Join(dir, "split.yaml")
	text, err := os.ReadFile(analysis)
	must(t, err)
	design, _, _ := strings.Cut(string(text), "data:")
	var lengths strings.Builder
	for locus := range tiny.loci {
		fmt.Fprintf(&lengths, "locus%d\t%d\n", locus, 200+locus)
	}
	truth, table := testkit.Write(t, dir, "truth.yaml", design), testkit.Write(t, dir, "lengths.tsv", lengths.String())

	service, url := serveAll(t, "--store", store)
	few := []string{"--server", url, "--simulations", "500"}
	written := map[string]map[string][]byte{
		"run":   runInto(t, append([]string{"run", analysis, "--vcf", filepath.Join(dir, "data.vcf")}, few...)...),
		"truth": runInto(t, append([]string{"validate", analysis, "--pods", "2", "--truth", truth}, few...)...),
		"vary":  runInto(t, append([]string{"validate", truth, "--pods", "2", "--vary", "genome.length=" + table}, few...)...),
	}
	service.signal(syscall.SIGTERM)
	service.succeeds()
	written["store"] = results(t, store)
	for what, files := range written {
		for name, content := range files {
			if bytes.Contains(content, []byte(private)) {
				t.Errorf("%s: %s names the submitter's folder", what, name)
			}
		}
	}
	if result := string(written["run"]["result.json"]); !strings.Contains(result, "./data.vcf") || !strings.Contains(result, `"data.vcf": "`) {
		t.Errorf("the result lacks the VCF's name or checksum:\n%s", result)
	}
}
