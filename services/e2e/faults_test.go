package e2e

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/inference"
)

var schedules = flag.Int("schedules", 3, "fault schedules to run")

const patience = 2 * time.Second

var roles = []string{"sampler", "simulator", "statistics", "estimator"}

// A fault is something that goes wrong with a run in progress.
type fault struct {
	name   string
	inject func(*deployment)
}

var faults = []fault{
	{"lose results", (*deployment).loseResults},
	{"kill the leader", (*deployment).killLeader},
	{fullStore, (*deployment).fillStore},
	{"pause a worker", (*deployment).pause},
	{"restart all brokers", (*deployment).restartBrokers},
	{"duplicate messages", (*deployment).duplicate},
	{"kill the sampler", func(d *deployment) { d.replace("sampler") }},
	{"kill the simulator", func(d *deployment) { d.replace("simulator") }},
	{"kill the statistics", func(d *deployment) { d.replace("statistics") }},
	{"kill the estimator", func(d *deployment) { d.replace("estimator") }},
	{"lose queued work", (*deployment).loseWork},
	{"add and remove replicas", (*deployment).rescale},
	{"go without a role", (*deployment).goWithout},
	{"interrupt a submission", (*deployment).interrupt},
}

const fullStore = "fill the store"

// brokerKinds are the limits that a schedule's brokers may have.
var brokerKinds = []string{"", "", "", "max_payload: 32KB", account("max_bytes_required: true, max_file: 3GB, max_memory: 1GB")}

// Each schedule runs an analysis on three brokers, with each service a process, through up to three
// faults. Its seed chooses them and their moments, and the first goes through the list in turn.
func TestFaultsChangeNoByte(t *testing.T) {
	t.Parallel()
	methods, analyses := []string{"table", "sequential", "search"}, []string{tiny.write(t), rounds.write(t), smallSearch(t)}
	var want []map[string][]byte
	for _, analysis := range analyses {
		want = append(want, runInto(t, "run", analysis))
	}
	for seed := range *schedules {
		t.Run(fmt.Sprintf("seed%03d-%s", seed, methods[seed%3]), func(t *testing.T) {
			t.Parallel()
			rng := rand.New(rand.NewPCG(uint64(seed), 7))
			plan := []fault{faults[seed%len(faults)], faults[rng.IntN(len(faults))], faults[rng.IntN(len(faults))]}
			var flags []string
			if slices.ContainsFunc(plan, func(f fault) bool { return f.name == fullStore }) {
				flags = []string{"--store-limit", "64Mi"}
			}
			d := deploy(t, rng, brokerKinds[seed%len(brokerKinds)], flags)
			out := t.TempDir()
			d.client = start(t, "run", analyses[seed%3], "--server", d.brokers.url, "--out", out)
			var injected []string
			for _, f := range plan {
				if d.advance(1+d.rng.IntN(10+40*min(seed%3, 1)), deadline) {
					f.inject(d)
					injected = append(injected, f.name)
				}
			}
			t.Logf("injected: %s", strings.Join(injected, "; "))
			d.client.succeeds()
			if len(injected) == 0 {
				t.Error("the run ended before its first fault")
			}
			same(t, "after the faults", results(t, out), want[seed%3])
			for _, role := range roles {
				for _, p := range d.replicas[role] {
					if !p.running() {
						t.Errorf("a %s died of another's fault: %v", role, p.cmd.ProcessState)
					}
				}
			}
		})
	}
}

type deployment struct {
	t         *testing.T
	rng       *rand.Rand
	brokers   *brokers
	replicas  map[string][]*process
	flags     []string // of every replica
	client    *process
	js        jetstream.JetStream
	vectors   atomic.Int64 // published so far
	ended     atomic.Bool
	news      chan struct{}
	restarted bool // a broker, by an earlier fault
}

func deploy(t *testing.T, rng *rand.Rand, limits string, flags []string) *deployment {
	d := &deployment{t: t, rng: rng, brokers: startBrokers(t, 3, limits), flags: flags}
	d.replicas, d.news = map[string][]*process{}, make(chan struct{}, 1)
	for _, role := range append(roles, "simulator") {
		d.add(role)
	}
	for _, role := range roles {
		d.replicas[role][0].logged("msg=serving")
	}
	d.js = connect(t, d.brokers.url)
	d.tap(contracts.Summed.Prefix+">", func(*nats.Msg) { d.vectors.Add(1) })
	d.tap(contracts.Runs.Subject("*", contracts.OutcomeToken), func(*nats.Msg) { d.ended.Store(true) })
	return d
}

// tap shows the test each message that is published to a stream.
func (d *deployment) tap(subject string, see func(*nats.Msg)) {
	_, err := d.js.Conn().Subscribe(subject, func(m *nats.Msg) {
		see(m)
		select {
		case d.news <- struct{}{}:
		default:
		}
	})
	must(d.t, err)
}

// advance waits for so many more vectors, or for a time, and reports whether the run is still open.
func (d *deployment) advance(vectors int, limit time.Duration) bool {
	timeout := time.After(limit)
	for target := d.vectors.Load() + int64(vectors); d.vectors.Load() < target && !d.ended.Load(); {
		select {
		case <-d.news:
		case <-d.client.exited:
			return false
		case <-timeout:
			return true
		}
	}
	return !d.ended.Load()
}

func (d *deployment) add(role string, args ...string) {
	d.replicas[role] = append(d.replicas[role], start(d.t, slices.Concat([]string{"serve", role, "--server", d.brokers.url,
		"--threads", "1", "--replicas", "3", "--patience", patience.String(), "--metrics", "off"}, d.flags, args)...))
}

// replace kills every replica of a role, so that the one with the work is among them.
func (d *deployment) replace(role string) {
	for _, p := range d.replicas[role] {
		p.kill()
	}
	d.replicas[role] = nil
	d.add(role)
}

// onStream insists on a request, which an earlier fault may hold up.
func (d *deployment) onStream(name string, request func(context.Context, jetstream.Stream) error) {
	eventually(d.t, "stream "+name, func() bool {
		ctx, cancel := context.WithTimeout(d.t.Context(), time.Second)
		defer cancel()
		stream, err := d.js.Stream(ctx, name)
		return err == nil && request(ctx, stream) == nil
	})
}

func (d *deployment) killLeader() {
	d.brokers.revive()
	streams := []string{contracts.Summed.Name, contracts.Summed.Name, contracts.Jobs.Name, contracts.Simulated.Name,
		contracts.Runs.Name, "KV_" + contracts.LeaseBucket, "OBJ_" + contracts.ObjectBucket}
	var leader int
	d.onStream(streams[d.rng.IntN(len(streams))], func(_ context.Context, stream jetstream.Stream) error {
		_, err := fmt.Sscanf(stream.CachedInfo().Cluster.Leader, "node%d", &leader)
		return err
	})
	d.brokers.nodes[leader].kill()
	switch {
	case d.rng.IntN(2) == 0:
		d.brokers.revive()
	case d.restarted:
		// A node that restarted has no vote on a stream in memory until it has caught up, so the run may need all three.
		time.Sleep(3 * patience)
		d.brokers.revive()
	} // Otherwise the other two must finish alone.
	d.restarted = true
}

func (d *deployment) restartBrokers() {
	how := []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM}[d.rng.IntN(2)]
	for _, node := range d.brokers.nodes {
		node.signal(how)
	}
	for _, node := range d.brokers.nodes {
		node.wait()
	}
	d.brokers.revive()
	d.restarted = true
}

// pause stops a worker until another has taken its work over.
func (d *deployment) pause() {
	role := roles[d.rng.IntN(len(roles))]
	sleeper := d.replicas[role][0]
	sleeper.signal(syscall.SIGSTOP)
	d.add(role)
	time.Sleep(patience)
	d.advance(2, 2*patience)
	sleeper.signal(syscall.SIGCONT)
}

// duplicate repeats half of the jobs, genotypes and vectors from now on.
func (d *deployment) duplicate() {
	for _, stream := range []contracts.Stream{contracts.Jobs, contracts.Simulated, contracts.Summed} {
		seen := 0
		d.tap(stream.Prefix+">", func(m *nats.Msg) {
			seen++
			if m.Reply != "" && seen%2 == 1 { // A copy has no reply subject.
				_ = d.js.Conn().PublishMsg(&nats.Msg{Subject: m.Subject, Header: m.Header, Data: m.Data})
			}
		})
	}
}

// loseResults deletes vectors that the broker acknowledged, and the estimator that has read them.
func (d *deployment) loseResults() {
	for _, p := range d.replicas["estimator"] {
		p.kill()
	}
	skip := uint64(1 + d.rng.IntN(3))
	d.onStream(contracts.Summed.Name, func(ctx context.Context, stream jetstream.Stream) error {
		state := stream.CachedInfo().State
		for sequence := max(state.FirstSeq, 1); sequence <= state.LastSeq; sequence += skip {
			_ = stream.DeleteMsg(ctx, sequence) // An earlier fault may have deleted it.
		}
		return nil
	})
	d.replace("estimator")
}

func (d *deployment) loseWork() {
	for _, name := range []string{contracts.Jobs.Name, contracts.Simulated.Name} {
		d.onStream(name, func(ctx context.Context, stream jetstream.Stream) error { return stream.Purge(ctx) })
	}
}

func (d *deployment) rescale() {
	d.add("simulator", "--with-statistics")
	for _, role := range roles {
		d.add(role)
		leaving := d.replicas[role][0]
		leaving.logged("msg=serving") // Before that, it may not have begun to listen for signals.
		leaving.signal(syscall.SIGTERM)
		d.replicas[role] = d.replicas[role][1:]
		defer leaving.succeeds()
	}
}

// waitsFor returns once the run is listed as waiting for something, or has ended.
func (d *deployment) waitsFor(what string) {
	eventually(d.t, "a run that waits for "+what, func() bool {
		for _, run := range list(d.t, d.brokers.url) {
			if slices.Contains(run.WaitingFor, what) || run.State == "done" {
				return true
			}
		}
		return false
	})
}

// fillStore takes the room for vectors or for results, until the run says that it waits.
func (d *deployment) fillStore() {
	name, subject := contracts.Summed.Name, contracts.Summed.Subject("filler", "0")
	if d.rng.IntN(3) == 0 {
		name, subject = objectStream, "$O."+contracts.ObjectBucket+".C.filler"
	}
	for size := int(d.js.Conn().MaxPayload()) / 8; size > 0; size /= 4 {
		d.onStream(name, func(ctx context.Context, _ jetstream.Stream) (err error) {
			for err == nil && !d.ended.Load() {
				_, err = d.js.Publish(ctx, subject, make([]byte, size))
			}
			if err != nil && strings.Contains(err.Error(), "maximum bytes exceeded") {
				return nil
			}
			return err
		})
	}
	d.waitsFor(contracts.Room)
	d.onStream(name, func(ctx context.Context, stream jetstream.Stream) error {
		return stream.Purge(ctx, jetstream.WithPurgeSubject(subject))
	})
}

// goWithout leaves a role without a replica, until the run names it.
func (d *deployment) goWithout() {
	role := []string{"sampler", "simulator", "estimator"}[d.rng.IntN(3)]
	for _, p := range d.replicas[role] {
		p.kill()
	}
	d.waitsFor(role)
	d.replace(role)
}

// interrupt leaves the chunks of another user's submission.
func (d *deployment) interrupt() {
	d.brokers.revive()
	node, _, _ := strings.Cut(d.brokers.url, ",")
	interruptSubmission(d.t, node, inference.Input{Observed: make([]byte, 2<<20)}, 1<<19)
}
