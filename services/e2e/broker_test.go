package e2e

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/demeflow/demeflow/shared/cluster/bus"
	"github.com/demeflow/demeflow/shared/cluster/telemetry"
	"github.com/demeflow/demeflow/shared/inference"
	"github.com/demeflow/demeflow/shared/testkit"
)

// Brokers are nats-server processes on loopback, with default limits.
type brokers struct {
	t       testing.TB
	url     string
	configs []string
	nodes   []*process
}

var nextPort = func() *atomic.Int32 {
	port := new(atomic.Int32)
	port.Store(20000 + rand.Int32N(8000))
	return port
}()

// freePort returns a port below those that the system hands out, so that it stays free while its
// server restarts.
func freePort() string {
	for {
		if listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", nextPort.Add(1))); err == nil {
			defer listener.Close()
			return listener.Addr().String()
		}
	}
}

// startBrokers starts one server or a cluster, with any more lines of configuration. A jetstream block among them
// replaces the empty one, so the store is named outside it.
func startBrokers(t testing.TB, count int, more string) *brokers {
	t.Helper()
	b := &brokers{t: t, nodes: make([]*process, count)}
	var clients, routes []string
	for range count {
		clients, routes = append(clients, freePort()), append(routes, freePort())
	}
	b.url = "nats://" + strings.Join(clients, ",nats://")
	for i := range count {
		dir := t.TempDir()
		config := fmt.Sprintf("server_name: node%d\nlisten: %q\nstore_dir: %q\njetstream {}\n%s\n", i, clients[i], dir, more)
		if count > 1 {
			config += fmt.Sprintf("cluster {name: test, listen: %q, routes: [nats://%s]}\n", routes[i], strings.Join(routes, ", nats://"))
		}
		b.configs = append(b.configs, testkit.Write(t, dir, "nats.conf", config))
	}
	b.revive()
	return b
}

// revive starts the nodes that are not running.
func (b *brokers) revive() {
	b.t.Helper()
	for i, node := range b.nodes {
		if node == nil || !node.running() {
			b.nodes[i] = launch(b.t, command(b.t, "nats-server", b.configs[i]))
		}
	}
	for _, node := range b.nodes {
		node.logged("Server is ready")
	}
}

// connect gives a test its own way into a broker.
func connect(t testing.TB, url string) jetstream.JetStream {
	t.Helper()
	conn, err := nats.Connect(url, nats.MaxReconnects(-1), nats.ReconnectWait(50*time.Millisecond))
	must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	must(t, err)
	return js
}

// stored returns a stream's state.
func stored(t testing.TB, js jetstream.JetStream, name string) jetstream.StreamState {
	t.Helper()
	stream, err := js.Stream(t.Context(), name)
	must(t, err)
	return stream.CachedInfo().State
}

// interruptSubmission submits an input through a link that breaks after so many bytes, and then gives up.
func interruptSubmission(t *testing.T, url string, in inference.Input, bytes int64) {
	t.Helper()
	link, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server, err := net.Dial("tcp", strings.TrimPrefix(url, "nats://"))
	must(t, err)
	ctx, giveUp := context.WithCancel(t.Context())
	go func() {
		defer giveUp()
		defer server.Close()
		client, err := link.Accept()
		if link.Close(); err == nil {
			defer client.Close()
			go io.Copy(client, server) //nolint:errcheck // It ends with the link.
			_, _ = io.CopyN(server, client, bytes)
		}
	}()
	b, err := bus.Connect(ctx, bus.Options{URL: link.Addr().String(), Log: slog.New(slog.DiscardHandler), Metrics: telemetry.New("")})
	must(t, err)
	defer b.Close()
	if _, err := b.Submit(ctx, "interrupted", "split.yaml", in, nil); err == nil {
		t.Fatal("the submission was not interrupted")
	}
}
