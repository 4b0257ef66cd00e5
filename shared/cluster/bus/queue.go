package bus

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/demeflow/demeflow/contracts"
)

// A Queue takes messages from a work queue for one goroutine. It asks for one at a time: anything
// fetched ahead would be kept from idle replicas, and would time out while it waited.
type Queue struct {
	bus      *Bus
	stream   contracts.Stream
	consumer jetstream.Consumer
}

// Queue returns a taker of a work queue's messages.
func (b *Bus) Queue(s contracts.Stream) *Queue { return &Queue{bus: b, stream: s} }

// pulling makes a request for messages end with ctx, and fail soon after its server does.
func (b *Bus) pulling(ctx context.Context) []jetstream.FetchOpt {
	return []jetstream.FetchOpt{jetstream.FetchContext(ctx), jetstream.FetchHeartbeat(b.Beat())}
}

// Next waits for a message.
func (q *Queue) Next(ctx context.Context) (*Delivery, error) {
	var message jetstream.Msg
	for message == nil {
		err := q.bus.retry(ctx, "take from "+q.stream.Name, func() (err error) {
			if q.consumer == nil {
				if q.consumer, err = q.bus.js.Consumer(ctx, q.stream.Name, q.stream.Consumer); err != nil {
					return err
				}
			}
			if message, err = q.consumer.Next(q.bus.pulling(ctx)...); errors.Is(err, nats.ErrTimeout) {
				return nil
			} else if err != nil {
				q.consumer = nil
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	d := &Delivery{Envelope: envelope(message.Subject(), message.Headers(), message.Data()), Attempt: 1, queue: q, message: message}
	if metadata, err := message.Metadata(); err == nil {
		d.Attempt = int(metadata.NumDelivered)
	}
	return d, nil
}

// Takers returns the number of threads that wait on a work queue or hold one of its messages.
func (b *Bus) Takers(ctx context.Context, s contracts.Stream) (int, error) {
	takers := 0
	err := b.request(ctx, "count the workers", func(ctx context.Context) error {
		consumer, err := b.js.Consumer(ctx, s.Name, s.Consumer)
		if err == nil {
			takers = consumer.CachedInfo().NumWaiting + consumer.CachedInfo().NumAckPending
		}
		return err
	})
	return takers, err
}

// A Delivery is a message that a worker holds. If an answer to it is lost, it is delivered again.
type Delivery struct {
	Envelope
	Attempt int // from 1
	queue   *Queue
	message jetstream.Msg
}

// Hold tells the broker that the work goes on, until the function that it returns is called.
func (d *Delivery) Hold() (release func()) {
	held, release := context.WithCancel(context.Background())
	go func() {
		for Sleep(held, d.queue.bus.Patience()/beatsInPatience) == nil {
			_ = d.message.InProgress()
		}
	}()
	return release
}

// Done removes the message from its queue, with any object that the last role stored for it.
func (d *Delivery) Done(ctx context.Context) {
	_ = d.message.Ack()
	if run, rest := d.queue.stream.Split(d.Subject); strings.HasPrefix(d.object, run+"/") && strings.HasSuffix(d.object, "/"+rest) {
		_ = d.queue.bus.Remove(ctx, d.object, time.Time{}) // What is left goes when the run ends.
	}
}

// Return gives the message back for another worker.
func (d *Delivery) Return() { _ = d.message.Nak() }
