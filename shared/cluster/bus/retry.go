package bus

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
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

// errStorage is the server's code for any message that a stream refuses. Only its text says why.
const errStorage jetstream.ErrorCode = 10077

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
func (b *Bus) retry(ctx context.Context, what string, attempt func() error) error {
	began := time.Now()
	for pause := firstPause; ; pause = min(2*pause, lastPause) {
		err := attempt()
		switch {
		case err == nil, errors.Is(err, ErrAbsent), errors.Is(err, ErrExists), contracts.IsRejection(err), fault.IsInput(err):
			return err
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, nats.ErrConnectionClosed), !b.options.Service && time.Since(began) > commandPatience:
			return fmt.Errorf("%s: %w", what, err)
		case refused(err, "maximum bytes exceeded"):
			b.options.Metrics.Retries.WithLabelValues(telemetry.QueueFull).Inc()
		default:
			b.options.Metrics.Retries.WithLabelValues(telemetry.BrokerError).Inc()
			if time.Since(began) > time.Second {
				b.warn("retrying", "request", what, "error", err)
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

func refused(err error, why string) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && api.ErrorCode == errStorage && strings.Contains(api.Description, why)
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
