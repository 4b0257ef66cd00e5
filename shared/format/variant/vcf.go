package variant

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/demeflow/demeflow/shared/fault"
)

// A vcfSource reads the text of a VCF. Real files break the specification, so it refuses only what
// would change a position, a sample or a genotype.
type vcfSource struct {
	*File
	rest  []byte // read, but not yet handed out
	line  int    // the number of rest's first line
	ended bool
}

func openVCF(file *File) (source, error) {
	f := &vcfSource{File: file, line: 1}
	return f, f.readHeader()
}

// A chunk is whole lines of the file.
type chunk struct {
	text []byte
	line int
}

// next loads the file's next lines, or returns io.EOF.
func (f *vcfSource) next(c *chunk) error {
	text, end := append(c.text[:0], f.rest...), 0
	for end == 0 && !f.ended {
		at := len(text)
		text = slices.Grow(text, max(f.step, at))[:at+f.step]
		n := at
		for n < len(text) && !f.ended {
			// Not io.ReadFull, whose ErrUnexpectedEOF would hide that of a truncated gzip stream.
			m, err := f.text.Read(text[n:])
			n += m
			f.ended = err == io.EOF
			if err != nil && !f.ended {
				return f.unreadable(err)
			}
		}
		text = text[:n]
		if i := bytes.LastIndexByte(text[at:], '\n'); i >= 0 {
			end = at + i + 1
		}
		if len(text) > MaxLine && bytes.IndexByte(text[:MaxLine], '\n') < 0 {
			return fault.At(f.Path, f.line, "the line is longer than the limit of %d MiB; "+
				"check that the file is a VCF, and drop unneeded fields with bcftools annotate -x", MaxLine>>20)
		}
	}
	if f.ended {
		end = len(text)
	}
	if end == 0 {
		return io.EOF
	}
	c.text, c.line, f.rest = text[:end], f.line, append(f.rest[:0], text[end:]...)
	f.line += bytes.Count(c.text, []byte("\n"))
	return nil
}

// cutLine splits off the first line, without its line ending.
func cutLine(text []byte) (line, rest []byte) {
	line, rest, _ = bytes.Cut(text, []byte("\n"))
	return bytes.TrimRight(line, "\r"), rest
}

func (f *vcfSource) readHeader() error {
	var c chunk
	for size := 0; size <= maxHeader && f.line <= maxHeaderLines; size += len(c.text) {
		if err := f.next(&c); err == io.EOF { //nolint:errorlint // As in next.
			return fault.At(f.Path, 0, "has no #CHROM line; give a complete VCF, with its header and with LF or CRLF line ends")
		} else if err != nil {
			return err
		}
		for rest, number := c.text, c.line; len(rest) > 0; number++ {
			var line []byte
			line, rest = cutLine(rest)
			switch {
			case bytes.HasPrefix(line, []byte("#CHROM")):
				f.rest, f.line = slices.Concat(rest, f.rest), number+1
				return f.setColumns(line, f.Path, number)
			case bytes.HasPrefix(line, []byte("#")):
				f.add(line, number)
			case bytes.Count(line, []byte("\t")) >= 7:
				return fault.At(f.Path, number, "a record comes before the #CHROM line; give the VCF with its header")
			case len(f.Remarks) == 0 && len(bytes.TrimSpace(line)) > 0:
				return fault.At(f.Path, number, "does not start like a VCF, with ##fileformat; check that it is the file you meant")
			}
		}
	}
	return f.headerTooLarge()
}

func (f *vcfSource) scan(ctx context.Context, newGatherer func() Gatherer) error {
	type job struct {
		chunk
		record   vcfRecord
		gatherer Gatherer
	}
	fill := func(j *job) error {
		if j.gatherer == nil {
			j.gatherer = newGatherer()
			j.record.attach(f.File, &j.record)
		}
		return f.next(&j.chunk)
	}
	work := func(j *job) error {
		r := &j.record
		for rest, number := j.text, j.line; len(rest) > 0; number++ {
			var line []byte
			line, rest = cutLine(rest)
			if len(bytes.TrimSpace(line)) == 0 {
				continue
			}
			r.Line = number
			if err := r.parse(line); err != nil {
				return err
			}
			if err := j.gatherer.Add(&r.Record); err != nil {
				return err
			}
		}
		return nil
	}
	return inOrder(ctx, f.threads, fill, work, func(j *job) error { return j.gatherer.Flush() })
}
