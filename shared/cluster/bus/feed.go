package bus

import (
	"cmp"
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/demeflow/demeflow/contracts"
)

// An Entry is a message of a log, or news of the reader when it has no Subject.
type Entry struct {
	Envelope
	Behind bool // more entries are stored, or the broker cannot be reached to say
}

// These bound one request. A server drops a client that is 64 MiB behind.
const feedMessages, feedBytes = 1024, 8 << 20

// Follow sends the messages on a run's subject, old and new, to entries until ctx ends. After a
// fault it starts again from the first, because a broker that lost its tail reuses sequence numbers.
func (b *Bus) Follow(ctx context.Context, s contracts.Stream, run, rest string, entries chan<- Entry) error {
	send := func(e Entry) {
		select {
		case entries <- e:
		case <-ctx.Done():
		}
	}
	for ctx.Err() == nil {
		var consumer jetstream.Consumer
		err := b.request(ctx, "follow "+s.Name, func(ctx context.Context) (err error) {
			consumer, err = b.js.CreateConsumer(ctx, s.Name, jetstream.ConsumerConfig{FilterSubject: s.Subject(run, rest),
				AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: 3 * b.Patience()})
			return err
		})
		if err != nil {
			return err
		}
		send(Entry{Behind: consumer.CachedInfo().NumPending > 0})
		err = b.drain(ctx, consumer, send)
		send(Entry{Behind: true})
		b.options.Log.Debug("stopped following", "run", run, "error", err)
		// Nothing waits for this: a consumer that is left expires.
		go b.js.DeleteConsumer(context.WithoutCancel(ctx), s.Name, consumer.CachedInfo().Name) //nolint:errcheck
		_ = Sleep(ctx, redialPause/4)
	}
	return context.Cause(ctx)
}

// drain reads from a consumer until something goes wrong.
func (b *Bus) drain(ctx context.Context, consumer jetstream.Consumer, send func(Entry)) error {
	limit := jetstream.FetchMaxBytes(max(feedBytes, 2*int(b.conn.MaxPayload())))
	// A server with a max_request_batch gives it to each consumer, and refuses a larger request.
	messages := min(feedMessages, cmp.Or(consumer.CachedInfo().Config.MaxRequestBatch, feedMessages))
	for read := uint64(0); ; {
		// The request ends with ctx, and fails soon after its server does.
		batch, err := consumer.Fetch(messages, jetstream.FetchContext(ctx), jetstream.FetchHeartbeat(b.Beat()), limit)
		if err != nil {
			return err
		}
		for message := range batch.Messages() {
			read++
			metadata, err := message.Metadata()
			if err != nil || metadata.Sequence.Consumer != read {
				return errors.New("a message went astray")
			}
			send(Entry{envelope(message.Subject(), message.Headers(), message.Data()), metadata.NumPending > 0})
		}
		if err := batch.Error(); err != nil {
			return err
		}
	}
}
