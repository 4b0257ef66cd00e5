package bus

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/demeflow/demeflow/contracts"
)

// erase overwrites the messages on a subject. A purge only marks them: their bytes stay until all that shares their file has gone.
func (b *Bus) erase(ctx context.Context, name, subject string) error {
	if e := b.options.Embedded; e != nil && !e.options.Lasting {
		return b.purge(ctx, name, subject) // A run's own store is about to be removed whole.
	}
	for erased := false; !erased; {
		err := b.onStream(ctx, name, func(ctx context.Context, stream jetstream.Stream) error {
			last, err := stream.GetLastMsgForSubject(ctx, subject)
			if errors.Is(err, jetstream.ErrMsgNotFound) {
				erased = true
				// The copy that answered may lag.
				return stream.Purge(ctx, jetstream.WithPurgeSubject(subject))
			} else if err != nil {
				return err
			}
			return stream.SecureDeleteMsg(ctx, last.Sequence)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *Bus) purge(ctx context.Context, name, subject string) error {
	return unlessNoStream(b.onStream(ctx, name, func(ctx context.Context, stream jetstream.Stream) error {
		return stream.Purge(ctx, jetstream.WithPurgeSubject(subject))
	}))
}

// Purge removes a run's messages from streams.
func (b *Bus) Purge(ctx context.Context, run string, streams ...contracts.Stream) error {
	for _, s := range streams {
		if err := b.purge(ctx, s.Name, s.Subject(run, ">")); err != nil {
			return err
		}
	}
	return nil
}

// observed reports whether an object may hold observed genotypes: it is a submission, or another program stored it.
func observed(object string) bool {
	return strings.HasSuffix(object, "/"+contracts.SubmissionToken) || strings.Count(object, "/") < 2
}

// Remove deletes an object, if it was stored before a time. The library's way would first store a marker, which a full store refuses.
func (b *Bus) Remove(ctx context.Context, name string, before time.Time) error {
	info, err := b.describe(ctx, name)
	if errors.Is(err, ErrAbsent) {
		return nil
	} else if err != nil || (!before.IsZero() && info.ModTime.After(before)) {
		return err
	}
	remove := b.purge
	if observed(name) {
		remove = b.erase
	}
	// An identifier is one token. With a wildcard, it would take other objects' chunks along.
	if contracts.ValidRun(info.NUID) {
		if err := remove(ctx, objectStream, chunkPrefix+info.NUID); err != nil {
			return err
		}
	}
	return b.purge(ctx, objectStream, metaSubject(name))
}

// Collect erases the chunks of uploads that were interrupted before a time, and reports whether later ones may be going on.
func (b *Bus) Collect(ctx context.Context, before time.Time) (uploading bool, err error) {
	chunks, err := b.Contents(ctx, contracts.Stream{Name: objectStream, Prefix: chunkPrefix})
	if err != nil {
		return false, err
	}
	objects, err := b.Objects(ctx)
	if err != nil {
		return false, err
	}
	// The name of an object says which chunks are its own, unless another program stored it.
	names := slices.Concat(slices.Collect(maps.Values(objects))...)
	names = slices.DeleteFunc(names, func(name string) bool {
		subject := chunkPrefix + uploadID(name)
		_, known := chunks.Subjects[subject]
		delete(chunks.Subjects, subject)
		return known
	})
	for _, name := range names {
		if len(chunks.Subjects) == 0 {
			break
		}
		info, err := b.describe(ctx, name)
		if err != nil && !errors.Is(err, ErrAbsent) {
			return false, err
		}
		delete(chunks.Subjects, chunkPrefix+info.NUID)
	}
	for subject := range chunks.Subjects {
		last, err := b.last(ctx, objectStream, subject)
		if err == nil && last.Time.Before(before) {
			err = b.erase(ctx, objectStream, subject)
		} else if err == nil {
			uploading = true
		}
		if err != nil && !errors.Is(err, ErrAbsent) {
			return false, err
		}
	}
	return uploading, nil
}
