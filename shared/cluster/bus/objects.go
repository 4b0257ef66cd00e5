package bus

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/demeflow/demeflow/contracts"
)

// The subjects of objects' chunks and descriptions, as every NATS client names them.
const (
	chunkPrefix = "$O." + contracts.ObjectBucket + ".C."
	metaPrefix  = "$O." + contracts.ObjectBucket + ".M."
)

// slowestLink, in bytes a second, bounds the time that a download may take before it starts again.
const slowestLink = 100 << 10

// Put stores an object for a run and returns its name. The name is new, so that two replicas
// that store the same thing cannot damage each other's.
func (b *Bus) Put(ctx context.Context, run, label string, data []byte) (string, error) {
	name := run + "/" + unique() + "/" + label
	return name, b.retry(ctx, "store "+label, func() error {
		store, err := b.js.ObjectStore(ctx, contracts.ObjectBucket)
		if err == nil {
			// Without a deadline, the library times each chunk out by itself.
			reader := &paced{ctx: ctx, bus: b, data: data, window: leastAhead, since: time.Now()}
			_, err = store.Put(ctx, jetstream.ObjectMeta{Name: name}, reader)
		}
		return err
	})
}

// An upload runs ahead of the broker by so many bytes, as the link's speed allows.
const leastAhead, mostAhead = 256 << 10, 8 << 20

// A paced reader holds an upload back. The library sends up to 500 MB without waiting, which a
// replicated stream or a slow link cannot acknowledge in time, so every attempt would fail.
type paced struct {
	ctx  context.Context
	bus  *Bus
	data []byte

	ahead, window int
	since         time.Time
}

func (p *paced) Read(chunk []byte) (int, error) {
	if len(p.data) == 0 {
		return 0, io.EOF
	}
	if p.ahead >= p.window {
		// A stream stores in order, so the answer to this empty message covers the chunks before it.
		marker := &nats.Msg{Subject: chunkPrefix + "pace", Header: nats.Header{jetstream.MsgRollup: {jetstream.MsgRollupSubject}}}
		if _, err := p.bus.js.PublishMsg(p.ctx, marker); err != nil {
			return 0, err
		}
		if time.Since(p.since) < p.bus.timeout()/8 {
			p.window = min(2*p.window, mostAhead)
		} else {
			p.window = max(p.window/2, leastAhead)
		}
		p.ahead, p.since = 0, time.Now()
	}
	n := copy(chunk, p.data)
	p.data, p.ahead = p.data[n:], p.ahead+n
	return n, nil
}

// maxMisses is how often an object is looked for: any replica may answer, and one that lags has not seen a new object yet.
const maxMisses = 10

// Get returns an object of at most limit bytes, checked against its digest, or [ErrAbsent].
func (b *Bus) Get(ctx context.Context, name string, limit uint64) ([]byte, error) {
	var data []byte
	misses := 0
	err := b.retry(ctx, "fetch an object", func() error {
		store, err := b.js.ObjectStore(ctx, contracts.ObjectBucket)
		if err != nil {
			return err
		}
		info, err := store.GetInfo(ctx, name)
		if err == nil {
			if info.Size > limit || (info.Opts != nil && info.Opts.Link != nil) {
				return contracts.Reject(contracts.Oversized, "the object is a link, or has more than %d bytes", limit)
			}
			data, err = b.download(ctx, store, info)
		}
		if isAny(err, jetstream.ErrObjectNotFound, jetstream.ErrDigestMismatch, jetstream.ErrBadObjectMeta) {
			misses++
		}
		if misses == maxMisses {
			return ErrAbsent
		}
		return err
	})
	return data, err
}

func (b *Bus) download(ctx context.Context, store jetstream.ObjectStore, info *jetstream.ObjectInfo) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, b.timeout()+time.Duration(info.Size/slowestLink)*time.Second)
	defer cancel()
	object, err := store.Get(ctx, info.Name)
	if err != nil {
		return nil, err
	}
	defer object.Close()
	// Reading past the end makes the library compare the digest.
	data := bytes.NewBuffer(make([]byte, 0, info.Size+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(object, int64(info.Size)+1)); err != nil {
		return nil, err
	}
	if uint64(data.Len()) != info.Size {
		return nil, jetstream.ErrDigestMismatch
	}
	return data.Bytes(), nil
}

// Objects returns the names of all objects, by run.
func (b *Bus) Objects(ctx context.Context) (map[string][]string, error) {
	contents, err := b.Contents(ctx, contracts.Stream{Name: objectStream, Prefix: metaPrefix})
	objects := map[string][]string{}
	for subject := range contents.Subjects {
		if name, err := base64.URLEncoding.DecodeString(strings.TrimPrefix(subject, metaPrefix)); err == nil {
			run, _, _ := strings.Cut(string(name), "/")
			objects[run] = append(objects[run], string(name))
		}
	}
	return objects, err
}

// Remove deletes an object, if it was stored before a time.
func (b *Bus) Remove(ctx context.Context, name string, before time.Time) error {
	return b.onStream(ctx, objectStream, func(ctx context.Context, stream jetstream.Stream) error {
		store, err := b.js.ObjectStore(ctx, contracts.ObjectBucket)
		if err != nil {
			return err
		}
		info, err := store.GetInfo(ctx, name, jetstream.GetObjectInfoShowDeleted())
		if errors.Is(err, jetstream.ErrObjectNotFound) || errors.Is(err, jetstream.ErrBadObjectMeta) {
			return nil
		} else if err != nil || (!before.IsZero() && info.ModTime.After(before)) {
			return err
		}
		if err := store.Delete(ctx, name); err != nil && !errors.Is(err, jetstream.ErrBadObjectMeta) {
			return err
		}
		// The library leaves a marker for ever, and a run can pass a million objects.
		marker := metaPrefix + base64.URLEncoding.EncodeToString([]byte(name))
		return stream.Purge(ctx, jetstream.WithPurgeSubject(marker))
	})
}
