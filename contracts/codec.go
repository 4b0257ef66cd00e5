package contracts

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/vmihailenco/msgpack/v5"
)

// A Head starts every message. [Append] fills it in.
type Head struct {
	Schema int `msgpack:"Schema"`
}

func (h *Head) head() *Head { return h }

// A Message is a pointer to one of this package's messages.
type Message interface{ head() *Head }

// A Reason is why a message is set aside. Reasons are few, so they can label a metric.
type Reason string

// The reasons.
const (
	Malformed    Reason = "malformed"
	Oversized    Reason = "oversized"
	TooDeep      Reason = "too_deep"
	WrongVersion Reason = "wrong_version"
)

// A Rejection is the error for a message that no retry can make acceptable.
type Rejection struct {
	Reason Reason
	Err    error
}

func (r *Rejection) Error() string { return r.Err.Error() }
func (r *Rejection) Unwrap() error { return r.Err }

// Reject returns a [Rejection].
func Reject(reason Reason, format string, args ...any) error {
	return &Rejection{reason, fmt.Errorf(format, args...)}
}

// IsRejection reports whether err holds a [Rejection].
func IsRejection(err error) bool {
	_, ok := errors.AsType[*Rejection](err)
	return ok
}

// inputTag holds the keys of the fields that are not this package's. See [Submission].
const inputTag = "json"

// Append appends a message's bytes to dst.
func Append(dst []byte, m Message) []byte {
	m.head().Schema = Schema
	out := bytes.NewBuffer(dst)
	e := msgpack.NewEncoder(out)
	e.SetCustomStructTag(inputTag)
	e.UseCompactInts(true)
	e.SetSortMapKeys(true)
	if err := e.Encode(m); err != nil {
		panic(fmt.Sprintf("contracts: %T is not plain data: %v", m, err))
	}
	return out.Bytes()
}

// Decode fills an empty message from data, which it may go on sharing. Any error is a [Rejection].
func Decode(data []byte, m Message) error {
	if err := Screen(data, m); err != nil {
		return err
	}
	d := msgpack.NewDecoder(bytes.NewBuffer(data))
	d.SetCustomStructTag(inputTag)
	d.DisallowUnknownFields(true)
	err := d.Decode(m)
	head := *m.head()
	if err != nil && msgpack.Unmarshal(data, &head) != nil {
		return &Rejection{Malformed, err}
	}
	if head.Schema != Schema {
		return Reject(WrongVersion, "the message has schema %d, and this demeflow reads schema %d", head.Schema, Schema)
	}
	if checked, ok := m.(interface{ check() error }); ok && err == nil {
		err = checked.check()
	}
	if err != nil {
		return &Rejection{Malformed, err}
	}
	return nil
}

// Bytes is a bin value that shares the memory of the message it was decoded from.
type Bytes []byte

// DecodeMsgpack implements [msgpack.CustomDecoder] for [Decode].
func (b *Bytes) DecodeMsgpack(d *msgpack.Decoder) error {
	n, err := d.DecodeBytesLen()
	if err != nil || n <= 0 {
		return err
	}
	source, ok := d.Buffered().(*bytes.Buffer)
	if !ok || n > source.Len() {
		return errors.New("a bin value runs past the message")
	}
	*b = source.Next(n)
	return nil
}

// Floats travel as one bin value of little-endian doubles, six times as fast as an array.
type Floats []float64

// EncodeMsgpack implements [msgpack.CustomEncoder].
func (f Floats) EncodeMsgpack(e *msgpack.Encoder) error {
	if err := e.EncodeBytesLen(8 * len(f)); err != nil {
		return err
	}
	var chunk [512]byte
	for len(f) > 0 {
		n := min(len(f), len(chunk)/8)
		for i, x := range f[:n] {
			binary.LittleEndian.PutUint64(chunk[8*i:], math.Float64bits(x))
		}
		if _, err := e.Writer().Write(chunk[:8*n]); err != nil {
			return err
		}
		f = f[n:]
	}
	return nil
}

// DecodeMsgpack implements [msgpack.CustomDecoder] for [Decode].
func (f *Floats) DecodeMsgpack(d *msgpack.Decoder) error {
	var data Bytes
	if err := data.DecodeMsgpack(d); err != nil || len(data) == 0 {
		return err
	}
	if len(data)%8 != 0 {
		return fmt.Errorf("%d bytes are not a whole number of doubles", len(data))
	}
	*f = make(Floats, len(data)/8)
	for i := range *f {
		(*f)[i] = math.Float64frombits(binary.LittleEndian.Uint64(data[8*i:]))
	}
	return nil
}
