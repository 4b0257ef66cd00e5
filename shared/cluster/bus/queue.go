package bus

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/demeflow/demeflow/contracts"
)

// A Queue takes messages from a work queue for one goroutine. It asks for one at a time: anything
// fetched ahead would be kept from idle replicas, and would time out while it waited.
type Queue struct {
	bus    *Bus
	stream contracts.Stream
	// inbox lasts from one request to the next. The library's own makes one for each, which a cluster tells all its servers of.
	inbox *nats.Subscription
}

// Queue returns a taker of a work queue's messages.
func (b *Bus) Queue(s contracts.Stream) *Queue { return &Queue{bus: b, stream: s} }

// Next waits for a message.
func (q *Queue) Next(ctx context.Context) (*Delivery, error) {
	var message *nats.Msg
	for message == nil {
		err := q.bus.request(ctx, "take from "+q.stream.Name, func(ctx context.Context) (err error) {
			message, err = q.pull(ctx)
			if err != nil && q.inbox != nil {
				_ = q.inbox.Unsubscribe() // The broker then drops the request, and sends nothing that would be left unread.
				q.inbox = nil
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	d := &Delivery{Envelope: envelope(message.Subject, message.Header, message.Data), Attempt: 1, queue: q, message: message}
	if metadata, err := message.Metadata(); err == nil {
		d.Attempt = int(metadata.NumDelivered)
	}
	return d, nil
}

// pull asks for one message, and returns nil if none comes within a beat. That answer shows that the server is there.
func (q *Queue) pull(ctx context.Context) (*nats.Msg, error) {
	conn := q.bus.conn
	if q.inbox == nil {
		// A consumer that is gone would only be silent.
		_, err := q.bus.js.Consumer(ctx, q.stream.Name, q.stream.Consumer)
		if err == nil {
			q.inbox, err = conn.SubscribeSync(conn.NewInbox())
		}
		if err != nil {
			return nil, err
		}
	}
	subject := jetstream.DefaultAPIPrefix + "CONSUMER.MSG.NEXT." + q.stream.Name + "." + q.stream.Consumer
	if err := conn.PublishRequest(subject, q.inbox.Subject, fmt.Appendf(nil, `{"batch":1,"expires":%d}`, q.bus.Beat())); err != nil {
		return nil, err
	}
	message, err := q.inbox.NextMsgWithContext(ctx)
	switch {
	case err != nil || message.Reply != "": // Only a stored message has a subject for its acknowledgement.
		return message, err
	case message.Header.Get("Status") == "408":
		return nil, nil
	}
	return nil, fmt.Errorf("the broker answers %q", message.Header.Get("Description"))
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
	message *nats.Msg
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
