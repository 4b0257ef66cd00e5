// Package tablefile reads and writes reference tables as text: ours, and those of msABC,
// ABCtoolbox and R.
package tablefile

import (
	"bytes"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/parallel"
)

// version is that of the table format. It is kept in the gzip header's comment, where no peer trips on it.
const (
	version       = 1
	versionPrefix = "demeflow table "
)

// Write writes a table as gzipped, tab-separated text with one header line: parameters, then
// statistics. Numbers read back exactly, an undefined one is NA, and threads change no byte.
func Write(w io.Writer, t *abc.Table, threads int) error {
	const chunkValues = 1 << 17
	zw, err := gzip.NewWriterLevel(w, gzip.HuffmanOnly) // Digits do not repeat, so looking for matches is wasted.
	if err != nil {
		return err
	}
	zw.Comment = versionPrefix + strconv.Itoa(version)
	names := slices.Concat(t.Parameters, t.Statistics)
	if _, err := io.WriteString(zw, strings.Join(names, "\t")+"\n"); err != nil {
		return err
	}
	chunkRows := max(1, chunkValues/len(names))
	chunks := make([][]byte, max(1, threads))
	for first := 0; first < t.Len(); first += chunkRows * len(chunks) {
		parallel.For(len(chunks), 1, threads, func(c int) {
			start := first + c*chunkRows
			chunks[c] = appendRows(chunks[c][:0], t, start, min(start+chunkRows, t.Len()))
		})
		for _, chunk := range chunks {
			if _, err := zw.Write(chunk); err != nil {
				return err
			}
		}
	}
	return zw.Close()
}

// Encode returns what [Write] writes.
func Encode(t *abc.Table, threads int) ([]byte, error) {
	var file bytes.Buffer
	err := Write(&file, t, threads)
	return file.Bytes(), err
}

func appendRows(text []byte, t *abc.Table, first, end int) []byte {
	for i := first; i < end; i++ {
		values, stats := t.Row(i)
		for _, part := range [][]float64{values, stats} {
			for _, x := range part {
				if numeric.Defined(x) {
					text = strconv.AppendFloat(text, x, 'g', -1, 64)
				} else {
					text = append(text, "NA"...)
				}
				text = append(text, '\t')
			}
		}
		text[len(text)-1] = '\n'
	}
	return text
}
