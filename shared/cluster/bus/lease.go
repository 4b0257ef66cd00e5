package bus

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/demeflow/demeflow/contracts"
)

// ErrLeaseLost says that another replica has taken over.
var ErrLeaseLost = errors.New("another replica holds the lease")

// A Lease makes one replica of a role responsible for a run. It saves work, and no result depends
// on it: a holder that was paused acts for a moment beside its successor.
type Lease struct {
	bus         *Bus
	bucket      jetstream.KeyValue
	key, holder string
	revision    uint64
}

// Acquire takes a lease, or returns [ErrExists].
func (b *Bus) Acquire(ctx context.Context, role, run string) (*Lease, error) {
	l := &Lease{bus: b, key: role + "." + run, holder: unique()}
	return l, b.request(ctx, "take a lease", func(ctx context.Context) (err error) {
		if l.bucket, err = b.js.KeyValue(ctx, contracts.LeaseBucket); err != nil {
			return err
		}
		return l.claim(ctx)
	})
}

// claim takes the key if it is free, or is this holder's by a write whose answer was lost.
func (l *Lease) claim(ctx context.Context) error {
	revision, err := l.bucket.Create(ctx, l.key, []byte(l.holder))
	if errors.Is(err, jetstream.ErrKeyExists) || errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
		entry, err := l.bucket.Get(ctx, l.key)
		if err != nil {
			return err
		}
		if string(entry.Value()) != l.holder {
			return ErrExists
		}
		l.revision = entry.Revision()
		return nil
	}
	l.revision = revision
	return err
}

// Keep renews the lease until ctx ends or the lease is lost. It outlasts an outage of the broker,
// so that an estimator keeps what it has in memory.
func (l *Lease) Keep(ctx context.Context) error {
	for {
		if err := Sleep(ctx, l.bus.Patience()/beatsInPatience); err != nil {
			return err
		}
		err := l.bus.request(ctx, "renew a lease", func(ctx context.Context) error {
			// The bucket's own TTL expires a lease: an update would remove a TTL on the key.
			revision, err := l.bucket.Update(ctx, l.key, []byte(l.holder), l.revision)
			if errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
				return l.claim(ctx)
			} else if err == nil {
				l.revision = revision
			}
			return err
		})
		if errors.Is(err, ErrExists) {
			return ErrLeaseLost
		} else if err != nil {
			return err
		}
	}
}

// Release lets another replica take over at once. If it fails, the lease expires.
func (l *Lease) Release() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = l.bucket.Delete(ctx, l.key, jetstream.LastRevision(l.revision))
}
