package bus

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/cluster/telemetry"
	"github.com/demeflow/demeflow/shared/fault"
)

var quiet = slog.New(slog.DiscardHandler)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func embedded(t *testing.T) *Bus {
	t.Helper()
	t.Parallel()
	return connect(t, time.Second)
}

func connect(t *testing.T, patience time.Duration) *Bus {
	t.Helper()
	server, ctx, err := Embed(t.Context(), EmbeddedOptions{Store: t.TempDir(), Log: quiet})
	must(t, err)
	t.Cleanup(server.Close)
	b, err := Connect(ctx, Options{Embedded: server, Service: true, Patience: patience, Log: quiet, Metrics: telemetry.New("")})
	must(t, err)
	t.Cleanup(b.Close)
	return b
}

func TestAStreamThatAnotherServiceMadeFirstNeedsNoRoom(t *testing.T) {
	b := embedded(t)
	b.options.StoreLimit = 1 << 60
	config := streamConfig(contracts.Summed)
	config.MaxBytes = b.options.StoreLimit
	must(t, b.create(t.Context(), config))

	other := jetstream.StreamConfig{Name: "OTHER", MaxBytes: b.options.StoreLimit}
	if err := b.create(t.Context(), other); !unreserved(err) {
		t.Errorf("a new stream that cannot fit gave %v", err)
	}
}

func TestBodiesOfAnySizeArriveAndLeaveNothing(t *testing.T) {
	b := embedded(t)
	for _, size := range []int{10, contracts.MaxInline - 200, contracts.MaxInline, 5 << 20} {
		sent := contracts.Outcome{Error: strings.Repeat("x", size)}
		must(t, b.Publish(t.Context(), contracts.States, "a", "b", contracts.Append(nil, &sent)))
		var read, taken contracts.Outcome
		_, err := b.Read(t.Context(), contracts.States, "a", "b", &read)
		must(t, err)
		must(t, b.Publish(t.Context(), contracts.Jobs, "c", "d", contracts.Append(nil, &sent)))
		delivery, err := b.Queue(contracts.Jobs).Next(t.Context())
		must(t, err)
		must(t, b.Open(t.Context(), delivery.Envelope, &taken))
		delivery.Done(t.Context())
		if read.Error != sent.Error || taken.Error != sent.Error {
			t.Errorf("%d bytes came back as %d and %d", size, len(read.Error), len(taken.Error))
		}
	}
	must(t, b.Delete(t.Context(), "a"))
	left, err := b.Contents(t.Context(), contracts.Stream{Name: objectStream, Prefix: "$O."})
	if err != nil || left.Messages > 0 {
		t.Errorf("the object store keeps %v (%v)", left, err)
	}
}

func TestAFullQueueHoldsThePublisherAndDropsNothing(t *testing.T) {
	b := embedded(t)
	const messages = 80 // of 64 that fit
	published := make(chan error)
	go func() {
		var err error
		for i := 0; i < messages && err == nil; i++ {
			err = b.Publish(t.Context(), contracts.Simulated, "a", "b", bytes.Repeat([]byte{byte(i)}, contracts.MaxInline))
		}
		published <- err
	}()
	for queued := uint64(0); queued < 64; time.Sleep(10 * time.Millisecond) {
		contents, err := b.Contents(t.Context(), contracts.Simulated)
		must(t, err)
		queued = contents.Messages
	}
	select {
	case err := <-published:
		t.Fatalf("the queue took everything (%v)", err)
	case <-time.After(200 * time.Millisecond):
	}
	queue, seen := b.Queue(contracts.Simulated), map[byte]bool{}
	for len(seen) < messages {
		delivery, err := queue.Next(t.Context())
		must(t, err)
		seen[delivery.data[0]] = true
		delivery.Done(t.Context())
	}
	must(t, <-published)
}

func TestTheFirstOutcomeStands(t *testing.T) {
	b, ctx := embedded(t), t.Context()
	submit := func(want bool) int64 {
		t.Helper()
		if started, err := b.Submit(ctx, "a", "a.yaml", "input", nil); err != nil || started != want {
			t.Fatalf("started = %t (%v), want %t", started, err, want)
		}
		stamp, err := b.Stamp(ctx, "a")
		must(t, err)
		return stamp
	}
	first := submit(true)
	submit(false)
	must(t, b.End(ctx, "a", first, contracts.Outcome{State: contracts.Cancelled}))
	if err := b.End(ctx, "a", first, contracts.Outcome{State: contracts.Done}); !errors.Is(err, ErrExists) {
		t.Errorf("a second outcome gave %v", err)
	}
	second := submit(true)
	if err := b.End(ctx, "a", first, contracts.Outcome{State: contracts.Failed}); !errors.Is(err, ErrAbsent) {
		t.Errorf("an outcome of the deleted run gave %v", err)
	}
	must(t, b.End(ctx, "a", second, contracts.Outcome{State: contracts.Done}))
	submit(false)
}

// onFakeClock runs a test and its server on a clock that jumps whenever all wait, so the default patience costs no time.
func onFakeClock(t *testing.T, test func(*testing.T, *Bus)) {
	// The client pools its timers, and none may pass between the two clocks. Two collections empty a pool.
	emptyPools := func() {
		runtime.GC()
		runtime.GC()
	}
	emptyPools()
	defer emptyPools()
	synctest.Test(t, func(t *testing.T) { test(t, connect(t, DefaultPatience)) })
}

func TestALeaseLastsWhileItIsKeptAndPassesOnAfterThePatience(t *testing.T) {
	onFakeClock(t, func(t *testing.T, b *Bus) {
		ctx := t.Context()
		taken := func(after time.Duration) bool {
			time.Sleep(after)
			_, err := b.Acquire(ctx, "estimator", "a")
			if !errors.Is(err, ErrExists) {
				must(t, err)
			}
			return err == nil
		}
		first, err := b.Acquire(ctx, "estimator", "a")
		must(t, err)
		keeping, stop := context.WithTimeout(ctx, time.Minute+time.Second)
		defer stop()
		go first.Keep(keeping) //nolint:errcheck // It ends with its context.
		if taken(time.Minute) || taken(DefaultPatience-time.Second) {
			t.Fatal("the lease passed on while it was kept, or within the patience")
		}
		if !taken(2 * time.Second) {
			t.Fatal("the lease outlasted the patience")
		}
		if err := first.Keep(ctx); !errors.Is(err, ErrLeaseLost) {
			t.Errorf("the first holder's renewal gave %v", err)
		}
	})
}

// A fit can take longer than the patience.
func TestAJobStaysWithItsWorkerUntilThatFallsSilent(t *testing.T) {
	onFakeClock(t, func(t *testing.T, b *Bus) {
		must(t, b.Publish(t.Context(), contracts.Jobs, "a", "b", nil))
		held, err := b.Queue(contracts.Jobs).Next(t.Context())
		must(t, err)
		began := time.Now()
		time.AfterFunc(time.Minute+time.Second, held.Hold())
		again, err := b.Queue(contracts.Jobs).Next(t.Context())
		must(t, err)
		if silent := time.Since(began) - time.Minute; again.Attempt != 2 || (silent-DefaultPatience).Abs() > time.Second {
			t.Errorf("attempt %d came %v after the worker's last word", again.Attempt, silent)
		}
	})
}

func TestACommandWaitsOutAnOutageForAMinuteAndAServiceForEver(t *testing.T) {
	for service, want := range map[bool]time.Duration{false: commandPatience, true: time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			b, began := &Bus{options: Options{Service: service, Log: quiet, Metrics: telemetry.New("")}}, time.Now()
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			err := b.retry(ctx, "ask", func() error { return errors.New("no answer") })
			if waited := time.Since(began); err == nil || waited < want || waited > want+lastPause {
				t.Errorf("gave up after %v (%v), want %v", waited, err, want)
			}
		})
	}
}

func TestAStoreOfAnotherFormatIsRefusedByName(t *testing.T) {
	b := embedded(t)
	info, err := b.existing(t.Context(), contracts.Runs.Name)
	must(t, err)
	info.Config.Metadata[schemaKey] = "2"
	_, err = b.js.UpdateStream(t.Context(), info.Config)
	must(t, err)
	for _, b.options.Service = range []bool{true, false} {
		if _, err := Connect(t.Context(), b.options); !fault.IsInput(err) || !strings.Contains(err.Error(), `has format "2"`) {
			t.Errorf("connecting gave %v", err)
		}
	}
}

func TestSecretsInURLsAreNotShown(t *testing.T) {
	for url, want := range map[string]string{
		"nats://ann:hunter2@a:1, tls://hunter2@b:2":    "nats://a:1, tls://b:2",
		"ann:hunter@2@a:1":                             "a:1",
		"nats://ann:hunter2@a:1 ,nats://hunter2@b:2\n": "nats://a:1,nats://b:2",
		"nats://a:1": "nats://a:1",
	} {
		if got := Redact(url); got != want {
			t.Errorf("Redact(%q) = %q, want %q", url, got, want)
		}
	}
	for _, password := range []string{"hunter%2", "hunter/2", "hunter,2", "hunter#2"} {
		if err := checkURLs("nats://ann:" + password + "@127.0.0.1:1"); !fault.IsInput(err) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("the password %q gave %v", password, err)
		}
	}
	if err := checkURLs("nats://hunter,2@127.0.0.1:1"); !fault.IsInput(err) {
		t.Errorf("a token with a comma gave %v", err)
	}
}
