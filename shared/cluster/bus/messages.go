package bus

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/demeflow/demeflow/contracts"
)

const keptLine, keptText = 300, 16 << 10 // the bytes that are kept of a header, and of a body or error

// An Envelope is a message as the broker holds it.
type Envelope struct {
	Subject string
	Time    time.Time // when it was stored; only from [Bus.Last]
	data    []byte
	object  string // holds the body in place of data
}

func envelope(subject string, header nats.Header, data []byte) Envelope {
	return Envelope{Subject: subject, data: data, object: header.Get(contracts.ObjectHeader)}
}

// Publish stores a message for a run, and returns once the broker has acknowledged it. A retry may
// store it twice. A stream that keeps only a subject's first message can answer [ErrExists].
func (b *Bus) Publish(ctx context.Context, s contracts.Stream, run, rest string, body []byte) error {
	_, err := b.Replace(ctx, s, run, rest, body, "")
	return err
}

// Replace is [Bus.Publish] for a subject whose last message stands. It returns the object that holds the body, if
// one does, and removes that of the message before.
func (b *Bus) Replace(ctx context.Context, s contracts.Stream, run, rest string, body []byte, earlier string) (object string, err error) {
	message := &nats.Msg{Subject: s.Subject(run, rest), Data: body}
	if len(body) > contracts.MaxBody {
		return "", contracts.Reject(contracts.Oversized, "a message of %d bytes is over the limit of %d", len(body), contracts.MaxBody)
	}
	if len(body) > b.Inline() {
		if object, err = b.Put(ctx, run, rest, body); err != nil {
			return "", err
		}
		message.Data, message.Header = nil, nats.Header{contracts.ObjectHeader: {object}}
	}
	err = b.request(ctx, "publish to "+s.Name, func(ctx context.Context) error {
		_, err := b.js.PublishMsg(ctx, message, jetstream.WithRetryAttempts(0))
		if refused(err, "maximum messages per subject exceeded") {
			return ErrExists
		} else if s.Retention == contracts.UntilDone {
			return err
		}
		return stored(err)
	})
	if object != "" && errors.Is(err, ErrFull) {
		return "", errors.Join(err, b.Remove(ctx, object, time.Time{}))
	}
	if err == nil && earlier != "" {
		go b.Remove(ctx, earlier, time.Time{}) //nolint:errcheck // What is left goes when the run ends.
	}
	return object, err
}

// stored turns a refusal for lack of room into [ErrFull]. It is not for work queues, which empty by themselves.
func stored(err error) error {
	if noRoom(err) {
		return ErrFull
	}
	return err
}

// Open decodes an envelope's body, wherever that is. An error is a [contracts.Rejection],
// [ErrAbsent] for an object that is gone, or the end of ctx.
func (b *Bus) Open(ctx context.Context, e Envelope, m contracts.Message) error {
	if e.object == "" {
		return contracts.Decode(e.data, m)
	}
	data, err := b.Get(ctx, e.object, contracts.MaxBody)
	if err != nil {
		return err
	}
	return contracts.Decode(data, m)
}

// Last returns the last message on a run's subject, or [ErrAbsent].
func (b *Bus) Last(ctx context.Context, s contracts.Stream, run, rest string) (Envelope, error) {
	return b.last(ctx, s.Name, s.Subject(run, rest))
}

func (b *Bus) last(ctx context.Context, name, subject string) (Envelope, error) {
	var e Envelope
	err := b.onStream(ctx, name, func(ctx context.Context, stream jetstream.Stream) error {
		raw, err := stream.GetLastMsgForSubject(ctx, subject)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return ErrAbsent
		} else if err == nil {
			e = envelope(raw.Subject, raw.Header, raw.Data)
			e.Time = raw.Time
		}
		return err
	})
	return e, err
}

// Read decodes the last message on a run's subject, and returns when it was stored.
func (b *Bus) Read(ctx context.Context, s contracts.Stream, run, rest string, m contracts.Message) (time.Time, error) {
	e, err := b.Last(ctx, s, run, rest)
	if err != nil {
		return time.Time{}, err
	}
	return e.Time, b.Open(ctx, e, m)
}

// SetAside counts and logs a message that cannot be used, and keeps its start for an operator.
func (b *Bus) SetAside(ctx context.Context, role string, e Envelope, cause error) {
	reason := contracts.Malformed
	if rejection, ok := errors.AsType[*contracts.Rejection](cause); ok {
		reason = rejection.Reason
	}
	why, subject := clip(cause.Error(), keptLine), clip(e.Subject, keptLine)
	b.options.Metrics.Rejected.WithLabelValues(role, string(reason)).Inc()
	b.options.Log.Warn("message set aside", "role", role, "subject", subject, "reason", reason, "error", why)
	ctx, cancel := context.WithTimeout(ctx, b.timeout())
	defer cancel()
	// One attempt: the copy is a convenience, and must not hold up the queue.
	_, _ = b.js.PublishMsg(ctx, &nats.Msg{
		Subject: contracts.Rejected.Subject(role, string(reason)),
		Header:  nats.Header{contracts.SubjectHeader: {strconv.QuoteToASCII(subject)}, contracts.ReasonHeader: {strconv.QuoteToASCII(why)}},
		Data:    clip(e.data, keptText),
	})
}

func clip[T string | []byte](text T, n int) T { return text[:min(len(text), n)] }

// Notify sends a message that is not stored, and may be lost.
func (b *Bus) Notify(subject string, m contracts.Message) {
	if err := b.conn.Publish(subject, contracts.Append(nil, m)); errors.Is(err, nats.ErrMaxPayload) {
		b.warn("a notice is too large", "subject", subject)
	}
}

// Listen delivers notices until ctx ends. A listener that is slow gets only the latest.
func (b *Bus) Listen(ctx context.Context, subject string) (<-chan Envelope, error) {
	latest := make(chan Envelope, 1)
	subscription, err := b.conn.Subscribe(subject, func(m *nats.Msg) {
		select {
		case <-latest:
		default:
		}
		latest <- Envelope{Subject: m.Subject, data: m.Data}
	})
	if err == nil {
		context.AfterFunc(ctx, func() { _ = subscription.Unsubscribe() })
	}
	return latest, err
}

// unique returns a name that no other process will choose.
func unique() string { return rand.Text()[:16] }
