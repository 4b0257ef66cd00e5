package bus

import (
	"context"
	"errors"
	"fmt"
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

// errReplicas is the server's code for more than one replica without a cluster.
const errReplicas jetstream.ErrorCode = 10074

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
		api, _ := errors.AsType[*jetstream.APIError](err)
		lasting := time.Since(began) > startupTime
		switch {
		case lasting && (errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount)):
			return fault.Usage("%s has no JetStream for this account; start nats-server with --jetstream", Redact(b.options.URL))
		case api != nil && api.ErrorCode == errReplicas:
			return fault.Usage("the server is not a cluster, so it cannot keep %d copies; leave out --replicas", b.options.Replicas)
		case lasting && !b.options.Service && vanished(err):
			return fault.Usage("no demeflow service has used %s; start them with `demeflow serve`", Redact(b.options.URL))
		}
		return err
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

// declare creates whatever is missing. Replicas may race to do so: creation is idempotent.
func (b *Bus) declare(ctx context.Context) error {
	replicas, metadata := max(1, b.options.Replicas), map[string]string{schemaKey: strconv.Itoa(contracts.Schema)}
	// A store of another format is refused before anything is added to it.
	if _, err := b.existing(ctx, contracts.Runs.Name); err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	leases, err := b.ensure(ctx, leaseStream, func() error {
		_, err := b.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: contracts.LeaseBucket, TTL: b.Patience(),
			Storage: jetstream.MemoryStorage, Replicas: replicas, Metadata: metadata})
		return err
	})
	if err != nil {
		return err
	}
	b.patience.Store(int64(leases.MaxAge))
	_, err = b.ensure(ctx, objectStream, func() error {
		_, err := b.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: contracts.ObjectBucket,
			Replicas: replicas, Metadata: metadata})
		return err
	})
	if err != nil {
		return err
	}
	for _, s := range contracts.Streams() {
		_, err := b.ensure(ctx, s.Name, func() error {
			config := streamConfig(s)
			config.Replicas, config.Metadata = replicas, metadata
			_, err := b.js.CreateStream(ctx, config)
			return err
		})
		if err == nil && s.Consumer != "" {
			err = b.ensureConsumer(ctx, s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ensure creates a stream if need be, and returns its settings.
func (b *Bus) ensure(ctx context.Context, name string, create func() error) (jetstream.StreamConfig, error) {
	config, err := b.existing(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if err = create(); err == nil {
			config, err = b.existing(ctx, name)
		}
	}
	if err == nil && config.Replicas < b.options.Replicas {
		config.Replicas = b.options.Replicas
		_, err = b.js.UpdateStream(ctx, config)
	}
	if err != nil && !fault.IsInput(err) {
		err = fmt.Errorf("stream %s: %w", name, err)
	}
	return config, err
}

func (b *Bus) existing(ctx context.Context, name string) (jetstream.StreamConfig, error) {
	stream, err := b.js.Stream(ctx, name)
	if err != nil {
		return jetstream.StreamConfig{}, err
	}
	config := stream.CachedInfo().Config
	if found := config.Metadata[schemaKey]; found != strconv.Itoa(contracts.Schema) {
		return config, fault.Usage("the broker's stream %s has format %q, and this demeflow reads format %d; use the demeflow that made it",
			name, found, contracts.Schema)
	}
	return config, nil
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
	var c Contents
	err := b.onStream(ctx, s.Name, func(ctx context.Context, stream jetstream.Stream) error {
		info, err := stream.Info(ctx, jetstream.WithSubjectFilter(s.Prefix+">"))
		if err == nil {
			c = Contents{info.State.Msgs, info.State.Bytes, info.State.Subjects}
		}
		return err
	})
	return c, err
}

// Purge removes a run's messages from streams.
func (b *Bus) Purge(ctx context.Context, run string, streams ...contracts.Stream) error {
	for _, s := range streams {
		err := b.onStream(ctx, s.Name, func(ctx context.Context, stream jetstream.Stream) error {
			return stream.Purge(ctx, jetstream.WithPurgeSubject(s.Subject(run, ">")))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// onStream retries a request on a fresh handle, since a handle is not safe to share.
func (b *Bus) onStream(ctx context.Context, name string, attempt func(context.Context, jetstream.Stream) error) error {
	return b.request(ctx, "use stream "+name, func(ctx context.Context) error {
		stream, err := b.js.Stream(ctx, name)
		if err != nil {
			return err
		}
		return attempt(ctx, stream)
	})
}
