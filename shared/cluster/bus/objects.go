package bus

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/demeflow/demeflow/contracts"
)

// The subjects of objects' chunks and descriptions, as every NATS client names them.
const (
	chunkPrefix = "$O." + contracts.ObjectBucket + ".C."
	metaPrefix  = "$O." + contracts.ObjectBucket + ".M."
)

// slowestLink, in bytes a second, bounds the time that a transfer may take before it starts again.
const slowestLink = 100 << 10

// chunkSize makes a round trip cheap beside the sending, and takes a few seconds on the slowest link.
const chunkSize = 256 << 10

// Put stores an object for a run and returns its name. The name is new, so that two replicas
// that store the same thing cannot damage each other's.
//
// The object has the form that every NATS client reads. The library's own upload does not suit: it sends up to 500 MB
// without waiting, which a replicated stream cannot acknowledge in time, and it leaves what failed readable on the disk.
func (b *Bus) Put(ctx context.Context, run, label string, data []byte) (name string, err error) {
	err = b.retry(ctx, "store "+label, func() error {
		name = run + "/" + unique() + "/" + label
		err := b.upload(ctx, name, data)
		if err != nil {
			// Half an object would keep others from a store that is nearly full. Collect makes up for a failure.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), b.timeout())
			defer cancel()
			if b.Connected() && b.Remove(ctx, name, time.Time{}) == nil {
				_ = b.erase(ctx, objectStream, chunkPrefix+uploadID(name))
			}
		}
		return stored(err)
	})
	return name, err
}

// uploadID returns the identifier of the chunks of an object that [Bus.Put] named.
func uploadID(name string) string {
	_, rest, _ := strings.Cut(name, "/")
	id, _, _ := strings.Cut(rest, "/")
	return id
}

func (b *Bus) upload(ctx context.Context, name string, data []byte) error {
	digest := sha256.New()
	digest.Write(data)
	info := jetstream.ObjectInfo{ObjectMeta: jetstream.ObjectMeta{Name: name}, Bucket: contracts.ObjectBucket,
		NUID: uploadID(name), Size: uint64(len(data)), Digest: jetstream.GetObjectDigestValue(digest)}
	send := func(subject string, body []byte, after uint64) (*jetstream.PubAck, error) {
		ctx, cancel := context.WithTimeout(ctx, b.transferTime(uint64(len(body))))
		defer cancel()
		// The expectation fails if the earlier chunks were collected while this process slept.
		return b.js.Publish(ctx, subject, body, jetstream.WithExpectLastSequencePerSubject(after), jetstream.WithRetryAttempts(0))
	}
	var last uint64
	for chunk := range slices.Chunk(data, min(chunkSize, b.Inline())) {
		ack, err := send(chunkPrefix+info.NUID, chunk, last)
		if err != nil {
			return err
		}
		last = ack.Sequence
		info.Chunks++
	}
	description, err := json.Marshal(info)
	if err == nil {
		_, err = send(metaSubject(name), description, 0)
	}
	return err
}

func (b *Bus) transferTime(bytes uint64) time.Duration {
	return b.timeout() + time.Duration(bytes/slowestLink)*time.Second
}

func metaSubject(name string) string {
	return metaPrefix + base64.URLEncoding.EncodeToString([]byte(name))
}

// describe returns an object's description, which is empty if it is damaged, or [ErrAbsent].
func (b *Bus) describe(ctx context.Context, name string) (info jetstream.ObjectInfo, err error) {
	e, err := b.last(ctx, objectStream, metaSubject(name))
	_ = json.Unmarshal(e.data, &info)
	info.ModTime = e.Time
	return info, err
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
	ctx, cancel := context.WithTimeout(ctx, b.transferTime(info.Size))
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
