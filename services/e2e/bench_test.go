package e2e

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/cluster/bus"
	"github.com/demeflow/demeflow/shared/cluster/telemetry"
	"github.com/demeflow/demeflow/shared/cluster/worker"
	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// These benchmarks time processes, so each is meant to run once: -benchtime 1x.

var workloads = []struct {
	name string
	design
}{
	{"short", design{individuals: 10, loci: 5000, length: 100, inference: "method: loclinear, simulations: 5000, tolerance: 0.1"}},
	{"rad", design{individuals: 10, loci: 3000, length: 100, data: "  missing: 0.2\n  invariant_loci: absent\n",
		inference: "method: loclinear, simulations: 5000, tolerance: 0.1"}},
	{"long", design{individuals: 50, loci: 40, length: 100000, inference: "method: loclinear, simulations: 500, tolerance: 0.4"}},
}

// BenchmarkOverhead compares the CPU of `demeflow run` with that of the bare loop. run/bare has the
// estimate and the files on both sides. run/simulating has them, and reading the data, on one side only.
func BenchmarkOverhead(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			analysis, out := w.write(b), b.TempDir()
			// Side by side, the two meet the same load on the machine.
			run := start(b, "run", analysis, "--out", out, "--threads", "1")
			loop, result := bare(b, analysis)
			run.succeeds()
			if result.Posterior != digest(results(b, out)["posterior.tsv"]) {
				b.Error("the posteriors differ")
			}
			report(b, map[string]float64{"run-cpu-s": run.cpu(), "run/bare": run.cpu() / loop.cpu(),
				"run/simulating": run.cpu() / result.Simulating})
		})
	}
}

// BenchmarkTwoCores compares a run on two cores with one that is pinned to one. It needs a quiet machine.
func BenchmarkTwoCores(b *testing.B) {
	analyses := map[string]func(testing.TB) string{"search": benchSearch}
	for _, w := range workloads {
		analyses[w.name] = w.write
	}
	for _, name := range slices.Sorted(maps.Keys(analyses)) {
		b.Run(name, func(b *testing.B) {
			analysis, wall, cpu := analyses[name](b), []float64{}, []float64{}
			for _, cores := range []string{"0", "0,1"} {
				inner := command(b, "demeflow", "run", analysis, "--out", b.TempDir())
				cmd := exec.Command("taskset", append([]string{"-c", cores}, inner.Args...)...)
				cmd.Env = inner.Env
				began, p := time.Now(), launch(b, cmd)
				p.succeeds()
				wall, cpu = append(wall, time.Since(began).Seconds()), append(cpu, p.cpu())
			}
			report(b, map[string]float64{"one-core-s": wall[0], "speed-up": wall[0] / wall[1], "cpu-two/one": cpu[1] / cpu[0]})
		})
	}
}

// BenchmarkTwoSimulators compares two one-thread simulators with one. It needs a quiet machine.
func BenchmarkTwoSimulators(b *testing.B) {
	url := startBrokers(b, 1, "").url
	serve(b, "sampler", "estimator", "--server", url)
	submit(b, url, workloads[0].write(b), endless...)
	var simulators []*process
	var rates []float64
	loci := func() (sum float64) {
		for _, p := range simulators {
			sum += p.metric("demeflow_loci_simulated_total")
		}
		return sum
	}
	for range 2 {
		simulators = append(simulators, serve(b, "simulator", "--with-statistics", "--threads", "1", "--server", url))
		time.Sleep(2 * time.Second)
		began, before := time.Now(), loci()
		time.Sleep(8 * time.Second)
		rates = append(rates, (loci()-before)/time.Since(began).Seconds())
	}
	report(b, map[string]float64{"one-loci/s": rates[0], "speed-up": rates[1] / rates[0]})
}

// BenchmarkWaitingWorkers feeds 200 workers whose simulation is a wait, from one broker, and from three with three copies
// of each stream. A job has 20 rows, and lasts the 0.2 s that the sampler means it to, or half of that.
// %cpu is the share of this machine that carrying the jobs takes; near 100, the machine is what keeps the workers waiting.
func BenchmarkWaitingWorkers(b *testing.B) {
	const workers, seconds = 200, 8
	for _, c := range []struct {
		nodes int
		wait  time.Duration
	}{{1, 100 * time.Millisecond}, {3, 100 * time.Millisecond}, {3, 200 * time.Millisecond}} {
		nodes, wait := c.nodes, c.wait
		b.Run(fmt.Sprint(nodes, "-brokers-", wait), func(b *testing.B) {
			cluster := startBrokers(b, nodes, "")
			common := []string{"--server", cluster.url, "--replicas", strconv.Itoa(nodes)}
			sampler, estimator := serve(b, append(common, "sampler")...), serve(b, append(common, "estimator")...)
			build := estimator.logged(`msg=serving.* version=(\S+)`)
			var waited, jobs atomic.Int64
			for range workers / 10 {
				waitingSimulator(b, cluster.url, build, 10, func() {
					time.Sleep(wait)
					waited.Add(int64(wait))
					jobs.Add(1)
				})
			}
			submit(b, cluster.url, tiny.write(b), endless...)
			time.Sleep(5 * time.Second)
			watched := append([]*process{sampler, estimator}, cluster.nodes...)
			began, before, own := time.Now(), cpuSoFar(b, watched), cpuSeconds()
			waited.Store(0)
			jobs.Store(0)
			time.Sleep(seconds * time.Second)
			busy, done, cost := float64(waited.Load())/float64(workers*time.Since(began)), float64(jobs.Load()), cpuSoFar(b, watched)
			if done == 0 {
				b.Fatal("the workers got no job")
			}
			all := cpuSeconds() - own + linear.Sum(cost) - linear.Sum(before)
			for i := range cost {
				cost[i] = (cost[i] - before[i]) / done * 1000
			}
			// At 1,000 cores a job is a second long. Each process is given one core.
			report(b, map[string]float64{"%busy": 100 * busy, "sampler-ms/job": cost[0], "estimator-ms/job": cost[1],
				"all-ms/job": 1000 * all / done, "%cpu": 100 * all / seconds / float64(runtime.NumCPU()),
				"busiest-broker-ms/job": slices.Max(cost[2:]), "cores-fed": math.Floor(1000 / slices.Max(cost))})
		})
	}
}

// waitingSimulator is `serve simulator --with-statistics` with a wait in place of each job's simulation.
func waitingSimulator(b *testing.B, url, build string, threads int, wait func()) {
	env := worker.Env{Log: slog.New(slog.DiscardHandler), Metrics: telemetry.New(""), Studies: new(worker.Studies),
		Version: build, Threads: threads}
	var err error
	env.Bus, err = bus.Connect(b.Context(), bus.Options{URL: url, Log: env.Log, Metrics: env.Metrics})
	must(b, err)
	var serving sync.WaitGroup
	b.Cleanup(func() { serving.Wait(); env.Bus.Close() })
	serving.Go(func() {
		_ = worker.Consume(b.Context(), env, contracts.Jobs, func() worker.Handler[contracts.Job] {
			return func(ctx context.Context, t *worker.Task, _ *contracts.Job) error {
				wait()
				// Sums that vary, from a claimed 10 ms a draw, so that the sampler puts 20 draws in a job.
				out := contracts.Vectors{Ticket: t.Ticket, Seconds: 0.01 * float64(t.Len())}
				for draw := range t.Order.Count {
					terms := make([]float64, t.Study.Statistics.Terms())
					for i := range terms {
						terms[i] = float64(1 + (t.First+draw+1)*(i+3)%59)
					}
					piece := contracts.Piece{Blocks: t.Blocks, Loci: t.Study.Loci(t.Order), Terms: terms, Values: t.Draw(draw)}
					out.Pieces = append(out.Pieces, piece)
				}
				return t.Publish(ctx, contracts.Summed, &out)
			}
		})
	})
}

// BenchmarkMillionDraws reports each process's resident memory a fifth of the way through a run and
// near its end, the longest that the queues got, and how long a small run waits behind it.
func BenchmarkMillionDraws(b *testing.B) {
	analysis := design{individuals: 2, loci: 10, length: 1000, inference: tiny.inference}.write(b)
	cluster := startBrokers(b, 1, "")
	services := map[string]*process{"broker": cluster.nodes[0]}
	for _, role := range roles {
		services[role] = serve(b, role, "--server", cluster.url)
	}
	huge := submit(b, cluster.url, analysis, "--simulations", "1000000", "--tolerance", "0.001")
	figures := map[string]float64{}
	for _, share := range []float64{0.2, 0.95} {
		for services["estimator"].metric(`demeflow_run_progress_ratio{run="`+huge) < share {
			figures["most-queued"] = max(figures["most-queued"], services["sampler"].metric("demeflow_queue_depth"))
			time.Sleep(200 * time.Millisecond)
		}
		for name, p := range services {
			figures[fmt.Sprintf("%s-MB@%.0f%%", name, 100*share)] = procField(b, p, "statm", 1) * float64(os.Getpagesize()) / 1e6
		}
		if share == 0.2 {
			before, began := services["estimator"].metric("demeflow_runs_finished_total"), time.Now()
			demeflow(b, "run", analysis, "--server", cluster.url, "--out", b.TempDir())
			figures["small-run-s"] = time.Since(began).Seconds()
			if services["estimator"].metric("demeflow_runs_finished_total") != before+1 {
				b.Error("the small run did not finish first")
			}
		}
	}
	out := b.TempDir()
	demeflow(b, "fetch", huge, "--wait", "--server", cluster.url, "--out", out)
	table, err := os.Stat(filepath.Join(out, "table.tsv.gz"))
	must(b, err)
	services["estimator"].signal(syscall.SIGTERM)
	services["estimator"].succeeds()
	usage, _ := services["estimator"].cmd.ProcessState.SysUsage().(*syscall.Rusage)
	figures["estimator-MB@peak"], figures["table-file-MB"] = float64(usage.Maxrss)/1e3, float64(table.Size())/1e6
	report(b, figures)
}

func report(b *testing.B, figures map[string]float64) {
	b.ReportMetric(0, "ns/op")
	for unit, value := range figures {
		b.ReportMetric(value, unit)
	}
}

// procField returns a number from one of Linux's files about a running process.
func procField(b *testing.B, p *process, file string, index int) float64 {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.cmd.Process.Pid, file))
	must(b, err)
	value, err := strconv.ParseFloat(strings.Fields(string(text))[index], 64)
	must(b, err)
	return value
}

func cpuSoFar(b *testing.B, processes []*process) (seconds []float64) {
	for _, p := range processes {
		seconds = append(seconds, (procField(b, p, "stat", 13)+procField(b, p, "stat", 14))/100)
	}
	return seconds
}
