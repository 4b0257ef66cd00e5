// Package textfile opens users' files: the one place where bytes become text.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/demeflow/demeflow/shared/fault"
)

// OpenRaw opens the bytes of a file, or of standard input for "-".
func OpenRaw(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(os.Stdin), nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	return f, nil
}

// Open opens a file, or standard input for "-", as text.
func Open(path string) (io.ReadCloser, error) {
	f, err := OpenRaw(path)
	if err != nil {
		return nil, err
	}
	text, err := Decode(f)
	if err != nil {
		return nil, errors.Join(unreadable(path, err), f.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{text, f}, nil
}

// Decode undoes gzip and follows a byte-order mark.
func Decode(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(r, 1<<16)
	// A failed Peek fails again on the first Read, where it is reported.
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		inflated, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, err
		}
		buffered = bufio.NewReader(inflated)
	}
	// Every mark starts with a high byte. Without one, the text is spared two copies.
	if first, _ := buffered.Peek(1); len(first) == 1 && first[0] < utf8.RuneSelf {
		return buffered, nil
	}
	return transform.NewReader(buffered, unicode.BOMOverride(transform.Nop)), nil
}

// Read returns the text of a file, and refuses one of more than limit bytes.
func Read(path string, limit int64) ([]byte, error) {
	f, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, limit+1))
	if err != nil {
		return nil, unreadable(path, err)
	}
	if int64(len(text)) > limit {
		return nil, fault.At(path, 0, "larger than the limit of %d bytes for this kind of file; check that it is the file you meant", limit)
	}
	return text, nil
}

func unreadable(path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fault.At(path, 0, "cannot be read: %w; check the path and the file", err)
}
