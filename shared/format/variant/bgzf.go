package variant

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
)

// BGZF is gzip in members of at most 64 KiB, whose headers give their size (SAM specification, 4.1).
const (
	bgzfHeader  = 18
	bgzfTrailer = 8
	bgzfBlock   = 1 << 16
)

func isBGZF(header []byte) bool {
	return len(header) == bgzfHeader && bytes.HasPrefix(header, []byte{0x1f, 0x8b, 8, 4}) && string(header[12:16]) == "BC\x02\x00"
}

// A blockRun is consecutive BGZF blocks, inflated together.
type blockRun struct {
	packed, text []byte
	inflater     gzip.Reader
}

// inflate writes the text of BGZF to w, inflating on several goroutines.
func inflate(ctx context.Context, w io.Writer, r *bufio.Reader, threads int) error {
	closed := false // by an empty block, without which the file may have been cut between two records
	fill := func(run *blockRun) error {
		run.packed = run.packed[:0]
		size := 0
		for size < chunkSize && len(run.packed) < chunkSize {
			header, err := r.Peek(bgzfHeader)
			if len(header) == 0 && errors.Is(err, io.EOF) {
				break
			}
			if !isBGZF(header) {
				return errors.Join(errors.New("a BGZF block is damaged"), err)
			}
			at, n := len(run.packed), max(int(binary.LittleEndian.Uint16(header[16:]))+1, bgzfHeader+bgzfTrailer)
			run.packed = slices.Grow(run.packed, n)[:at+n]
			if _, err := io.ReadFull(r, run.packed[at:]); err != nil {
				return err
			}
			inflated := binary.LittleEndian.Uint32(run.packed[at+n-4:])
			if inflated > bgzfBlock {
				return errors.New("a BGZF block is damaged")
			}
			size, closed = size+int(inflated), inflated == 0
		}
		run.text = slices.Grow(run.text[:0], size)[:size]
		switch {
		case len(run.packed) > 0:
			return nil
		case !closed:
			return errors.New("the BGZF end-of-file marker is missing, so the file is truncated")
		}
		return io.EOF
	}
	work := func(run *blockRun) error {
		if err := run.inflater.Reset(bytes.NewReader(run.packed)); err != nil {
			return err
		}
		_, err := io.ReadFull(&run.inflater, run.text)
		if err == nil {
			// Reading to the end checks the last block's CRC.
			if _, err = io.ReadFull(&run.inflater, make([]byte, 1)); errors.Is(err, io.EOF) {
				return nil
			}
		}
		return errors.Join(errors.New("a BGZF block is damaged"), err)
	}
	return inOrder(ctx, threads, fill, work, func(run *blockRun) error {
		_, err := w.Write(run.text)
		return err
	})
}
