package bus

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/cluster/telemetry"
	"github.com/demeflow/demeflow/shared/fault"
)

// Answers of the broker that are not faults.
var (
	ErrAbsent = errors.New("not in the broker")
	ErrExists = errors.New("in the broker already")
)

// commandPatience is how long a user's command waits out a fault. It outlasts a broker's restart.
const commandPatience = time.Minute

// A full queue has room again within milliseconds, and an election takes seconds.
const firstPause, lastPause = 2 * time.Millisecond, 500 * time.Millisecond

// request retries a short exchange.
func (b *Bus) request(ctx context.Context, what string, attempt func(context.Context) error) error {
	return b.retry(ctx, what, func() error {
		ctx, cancel := context.WithTimeout(ctx, b.timeout())
		defer cancel()
		return attempt(ctx)
	})
}

// retry repeats attempt, ever less often, until it succeeds or gives an answer that will not change.
// A service waits for room in a full store, and says so to whoever asks; a user's command gets [ErrFull].
func (b *Bus) retry(ctx context.Context, what string, attempt func() error) error {
	began, announced := time.Now(), false
	for pause := firstPause; ; pause = min(2*pause, lastPause) {
		err := attempt()
		switch {
		case err == nil, errors.Is(err, ErrAbsent), errors.Is(err, ErrExists), contracts.IsRejection(err), fault.IsInput(err):
			return err
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, ErrFull) && (!b.options.Service || ctx.Value(noWaiting{}) != nil):
			return fmt.Errorf("%w; make room with demeflow cancel or delete, and repeat the command", err)
		case errors.Is(err, nats.ErrConnectionClosed), !b.options.Service && time.Since(began) > commandPatience:
			return fmt.Errorf("%s: %w", what, b.unreachable(err))
		case errors.Is(err, ErrFull):
			if !announced {
				defer b.Announce(contracts.Room)()
				announced = true
			}
			b.options.Metrics.Retries.WithLabelValues(telemetry.StoreFull).Inc()
			b.warn("the broker's store is full, so runs wait; cancel or delete some, or enlarge it", "request", what)
			pause = lastPause
		case noRoom(err):
			b.options.Metrics.Retries.WithLabelValues(telemetry.QueueFull).Inc()
		default:
			b.options.Metrics.Retries.WithLabelValues(telemetry.BrokerError).Inc()
			if time.Since(began) > time.Second {
				b.warn("retrying", "request", what, "error", b.unreachable(err))
			}
			if b.options.Service && vanished(err) {
				b.redeclare(ctx)
			}
		}
		if err := Sleep(ctx, pause/2+rand.N(pause/2)); err != nil {
			return err
		}
	}
}

// noWaiting marks the context of a request that has somewhere else to go when the store is full.
type noWaiting struct{}

// unreachable names the broker in place of the library's words for a request without a connection, which speak of a buffer.
func (b *Bus) unreachable(err error) error {
	if isAny(err, nats.ErrReconnectBufExceeded, nats.ErrConnectionReconnecting, nats.ErrDisconnected) || b.lost.Load() {
		return fmt.Errorf("%s cannot be reached", b)
	}
	return err
}

// vanished reports whether a stream or consumer may be gone, as those in memory are after a lone
// server restarts.
func vanished(err error) bool {
	return isAny(err, jetstream.ErrStreamNotFound, jetstream.ErrConsumerNotFound, jetstream.ErrConsumerDeleted,
		jetstream.ErrBucketNotFound, jetstream.ErrNoStreamResponse, nats.ErrNoResponders)
}

func isAny(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

// Sleep waits for a time, or returns the cause of ctx's end.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
