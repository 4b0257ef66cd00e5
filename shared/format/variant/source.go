// Package variant reads sites and their calls, from a file of any format that has a source. Records
// are parsed in chunks on many goroutines, and nothing is kept of the file.
package variant

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"slices"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/textfile"
)

// A source reads one format. Opening it fills in the file's [Header].
type source interface {
	scan(ctx context.Context, newGatherer func() Gatherer) error
}

// A format is known by the bytes that start it, once it is decompressed.
type format struct {
	magic string
	open  func(*File) (source, error)
}

// The first format that matches reads a file. VCF is last, and takes anything.
var formats = []format{
	{"BCF", openBCF},
	{"", openVCF},
}

// A Gatherer takes the records of one chunk of a file after another.
type Gatherer interface {
	// Add takes a record, which is valid only during the call. Gatherers run side by side.
	Add(r *Record) error
	// Flush ends a chunk. Chunks are flushed one at a time, in the file's order.
	Flush() error
}

const chunkSize = 1 << 19 // bytes: small enough to stay in a core's cache

// A File is an open file of variants whose header has been read.
type File struct {
	Header
	Path string

	source  source
	text    *bufio.Reader // decompressed
	closers []io.Closer
	digest  hash.Hash
	threads int
	step    int // bytes read at once
}

// Open reads the header of a plain, gzip or BGZF file, or of standard input for "-".
func Open(ctx context.Context, path string, threads int) (*File, error) {
	raw, err := textfile.OpenRaw(path)
	if err != nil {
		return nil, err
	}
	return open(ctx, path, raw, threads, chunkSize)
}

func open(ctx context.Context, path string, raw io.ReadCloser, threads, step int) (*File, error) {
	f := &File{Path: path, closers: []io.Closer{raw}, digest: sha256.New(), threads: threads, step: step}
	buffered := bufio.NewReaderSize(io.TeeReader(raw, f.digest), 1<<16)
	var stream io.Reader = buffered
	if header, _ := buffered.Peek(bgzfHeader); isBGZF(header) { // A failed Peek fails again on the first Read.
		r, w := io.Pipe()
		go func() { w.CloseWithError(inflate(ctx, w, buffered, threads)) }()
		stream, f.closers = r, append(f.closers, r)
	}
	stream, err := textfile.Decode(stream)
	if err != nil {
		return nil, errors.Join(f.unreadable(err), f.Close())
	}
	f.text = bufio.NewReader(stream)
	chosen := slices.IndexFunc(formats, func(c format) bool {
		start, _ := f.text.Peek(len(c.magic))
		return string(start) == c.magic
	})
	if f.source, err = formats[chosen].open(f); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Scan reads the records, with a few gatherers that it makes as it needs them.
func (f *File) Scan(ctx context.Context, newGatherer func() Gatherer) error {
	return f.source.scan(ctx, newGatherer)
}

// Close releases the file.
func (f *File) Close() error {
	var err error
	for _, c := range f.closers {
		err = errors.Join(err, c.Close())
	}
	return err
}

// Checksum returns the SHA-256 of the file's bytes, once [File.Scan] has read them all.
func (f *File) Checksum() string { return hex.EncodeToString(f.digest.Sum(nil)) }

func (f *File) unreadable(err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	return fault.At(f.Path, 0, "cannot be read: %w; check the path, and copy the file again if it is cut short", err)
}

func (f *File) headerTooLarge() error {
	return fault.At(f.Path, 0, "the header is larger than the limit of %d MiB or %d lines; drop the contig lines that no record uses",
		maxHeader>>20, maxHeaderLines)
}
