package bus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/fault"
)

// schemaKey holds the store's format in each stream's metadata.
const schemaKey = "demeflow.schema"

// The streams behind the buckets, as every NATS client names them.
const (
	objectStream = "OBJ_" + contracts.ObjectBucket
	leaseStream  = "KV_" + contracts.LeaseBucket
)

// startupTime is how long a server that is starting or stopping may deny having JetStream, or a stream.
const startupTime = 3 * time.Second

// open creates the streams for a service. A user's command only looks for the last that is created.
func (b *Bus) open(ctx context.Context) error {
	began := time.Now()
	return b.request(ctx, "open the streams", func(ctx context.Context) error {
		var err error
		if b.options.Service {
			err = b.declare(ctx)
		} else {
			_, err = b.existing(ctx, contracts.Runs.Name)
		}
		lasting := time.Since(began) > startupTime
		switch {
		case lasting && (errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount)):
			return fault.Usage("%s has no JetStream for this account; start nats-server with --jetstream", Redact(b.options.URL))
		case lasting && !b.options.Service && vanished(err):
			return fault.Usage("no demeflow service has used %s; start them with `demeflow serve`", Redact(b.options.URL))
		}
		return b.explain(err)
	})
}

func (b *Bus) redeclare(ctx context.Context) {
	if !b.declaring.TryLock() {
		return
	}
	defer b.declaring.Unlock()
	if time.Since(b.declared) < time.Second {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, b.timeout())
	defer cancel()
	_ = b.declare(ctx) // The request that called for this fails again, and says why.
	b.declared = time.Now()
}

// declare creates whatever is missing. Replicas may race to do so: the loser finds the stream at its next attempt.
func (b *Bus) declare(ctx context.Context) error {
	// A store of another format is refused before anything is added to it.
	if _, err := b.existing(ctx, contracts.Runs.Name); err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	copies := max(1, b.options.Replicas)
	budget, err := b.budget(ctx, copies)
	if err != nil {
		return err
	}
	ensure := func(want jetstream.StreamConfig) (*jetstream.StreamInfo, error) {
		want.Replicas, want.Metadata = copies, map[string]string{schemaKey: strconv.Itoa(contracts.Schema)}
		budget.fit(&want)
		info, err := b.ensure(ctx, want)
		if err != nil && !fault.IsInput(err) {
			err = fmt.Errorf("stream %s: %w", want.Name, err)
		}
		return info, err
	}
	leases, err := ensure(leaseConfig(b.Patience()))
	if err != nil {
		return err
	}
	b.patience.Store(int64(leases.Config.MaxAge))
	if _, err := ensure(objectConfig()); err != nil {
		return err
	}
	for _, s := range contracts.Streams() {
		_, err := ensure(streamConfig(s))
		if err == nil && s.Consumer != "" {
			err = b.ensureConsumer(ctx, s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ensure creates a stream if need be. One that exists gets more copies, or another size, if the operator asks for them.
func (b *Bus) ensure(ctx context.Context, want jetstream.StreamConfig) (*jetstream.StreamInfo, error) {
	info, err := b.existing(ctx, want.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if err = b.create(ctx, want); err == nil {
			info, err = b.existing(ctx, want.Name)
		}
	}
	if err != nil {
		return nil, err
	}
	config := info.Config
	config.Replicas = max(config.Replicas, want.Replicas)
	if b.options.StoreLimit > 0 && config.Storage == jetstream.FileStorage && config.MaxBytes != want.MaxBytes {
		// The server meets a lower size by dropping the oldest messages, so there must be room for those on their way too.
		if (config.MaxBytes > 0 && want.MaxBytes > config.MaxBytes) || int64(info.State.Bytes) <= want.MaxBytes/2 {
			config.MaxBytes = want.MaxBytes
		} else {
			b.options.Log.Warn("a stream holds too much to be given its share of --store-limit; delete runs, and start the service again",
				"stream", want.Name, "bytes", info.State.Bytes, "share", want.MaxBytes)
		}
	}
	if config.Replicas != info.Config.Replicas || config.MaxBytes != info.Config.MaxBytes {
		_, err = b.js.UpdateStream(ctx, config)
	}
	return info, err
}

func (b *Bus) existing(ctx context.Context, name string) (*jetstream.StreamInfo, error) {
	stream, err := b.js.Stream(ctx, name)
	if err != nil {
		return nil, err
	}
	if found := stream.CachedInfo().Config.Metadata[schemaKey]; found != strconv.Itoa(contracts.Schema) {
		return nil, fault.Usage("the broker's stream %s has format %q, and this demeflow reads format %d; use the demeflow that made it",
			name, found, contracts.Schema)
	}
	return stream.CachedInfo(), nil
}

func (b *Bus) ensureConsumer(ctx context.Context, s contracts.Stream) error {
	_, err := b.js.Consumer(ctx, s.Name, s.Consumer)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		// Deliveries are not limited here: past MaxDeliver a message would stay in the queue unseen.
		_, err = b.js.CreateConsumer(ctx, s.Name, jetstream.ConsumerConfig{Durable: s.Consumer, AckPolicy: jetstream.AckExplicitPolicy,
			AckWait: b.Patience(), MaxAckPending: -1, MaxWaiting: 1 << 16})
	}
	return err
}

// leaseConfig is the stream of a key-value bucket, as NATS clients make one.
func leaseConfig(ttl time.Duration) jetstream.StreamConfig {
	return jetstream.StreamConfig{Name: leaseStream, Subjects: []string{"$KV." + contracts.LeaseBucket + ".>"},
		Storage: jetstream.MemoryStorage, Discard: jetstream.DiscardNew, MaxAge: ttl, MaxMsgsPerSubject: 1,
		AllowRollup: true, AllowDirect: true, DenyDelete: true}
}

// objectConfig is the stream of an object store, likewise.
func objectConfig() jetstream.StreamConfig {
	return jetstream.StreamConfig{Name: objectStream, Subjects: []string{chunkPrefix + ">", metaPrefix + ">"},
		Discard: jetstream.DiscardNew, AllowRollup: true, AllowDirect: true}
}

func streamConfig(s contracts.Stream) jetstream.StreamConfig {
	// The default, DiscardOld, would silently drop work from a full queue.
	c := jetstream.StreamConfig{Name: s.Name, Subjects: []string{s.Prefix + ">"}, MaxBytes: s.MaxBytes, Discard: jetstream.DiscardNew}
	if s.Memory {
		c.Storage = jetstream.MemoryStorage
	}
	switch s.Retention {
	case contracts.UntilDone:
		c.Retention = jetstream.WorkQueuePolicy
	case contracts.First:
		c.MaxMsgsPerSubject, c.DiscardNewPerSubject = 1, true
		c.RePublish = &jetstream.RePublish{Source: s.Prefix + ">", Destination: contracts.EventPrefix + ">", HeadersOnly: true}
	case contracts.Latest:
		c.MaxMsgsPerSubject, c.Discard = 1, jetstream.DiscardOld
	case contracts.Recent:
		c.Discard = jetstream.DiscardOld
	case contracts.UntilPurged:
	}
	return c
}

// Contents describes a stream.
type Contents struct {
	Messages, Bytes uint64
	Subjects        map[string]uint64 // messages on each
}

// Contents lists the subjects that a stream holds messages on.
func (b *Bus) Contents(ctx context.Context, s contracts.Stream) (Contents, error) {
	return b.subjects(ctx, s.Name, s.Prefix+">")
}

func (b *Bus) subjects(ctx context.Context, name, filter string) (Contents, error) {
	var c Contents
	err := b.onStream(ctx, name, func(ctx context.Context, stream jetstream.Stream) error {
		info, err := stream.Info(ctx, jetstream.WithSubjectFilter(filter))
		if err == nil {
			c = Contents{info.State.Msgs, info.State.Bytes, info.State.Subjects}
		}
		return err
	})
	return c, unlessNoStream(err)
}

// errNoStream is for a stream that a broker's restart took, and that no service has made again. It holds nothing.
var errNoStream = fmt.Errorf("the stream is %w", ErrAbsent)

func unlessNoStream(err error) error {
	if errors.Is(err, errNoStream) {
		return nil
	}
	return err
}

// onStream retries a request on a fresh handle, since a handle is not safe to share.
func (b *Bus) onStream(ctx context.Context, name string, attempt func(context.Context, jetstream.Stream) error) error {
	return b.request(ctx, "use stream "+name, func(ctx context.Context) error {
		stream, err := b.js.Stream(ctx, name)
		inMemory := slices.ContainsFunc(contracts.Streams(), func(s contracts.Stream) bool { return s.Name == name && s.Memory })
		if errors.Is(err, jetstream.ErrStreamNotFound) && inMemory && !b.options.Service {
			return errNoStream
		} else if err != nil {
			return err
		}
		return attempt(ctx, stream)
	})
}
