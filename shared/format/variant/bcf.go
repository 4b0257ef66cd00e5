package variant

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"

	"github.com/demeflow/demeflow/shared/fault"
)

// A bcfSource reads BCF 2 (VCF specification, section 6). A record's line is the one it would have in a VCF.
type bcfSource struct {
	*File
	contigs map[int32][]byte
	keys    map[int32]string // of FILTER, INFO and FORMAT
	line    int              // of the next record
}

func openBCF(file *File) (source, error) {
	f := &bcfSource{File: file, contigs: map[int32][]byte{}, keys: map[int32]string{0: "PASS"}}
	var start [9]byte
	if _, err := io.ReadFull(f.text, start[:]); err != nil {
		return nil, f.unreadable(err)
	}
	if start[3] != 2 {
		return nil, fault.At(f.Path, 0, "is BCF version %d, and only 2 is read; convert it with the program that wrote it", start[3])
	}
	size := int64(binary.LittleEndian.Uint32(start[5:]))
	if size > maxHeader {
		return nil, f.headerTooLarge()
	}
	var text bytes.Buffer
	if _, err := io.CopyN(&text, f.text, size); err != nil {
		return nil, f.unreadable(err)
	}
	return f, f.readHeader(bytes.TrimRight(text.Bytes(), "\x00"))
}

var (
	dictionaryEntry = regexp.MustCompile(`^##(contig|FILTER|INFO|FORMAT)=<(?:.*?,)??ID=([^,>]+)`)
	dictionaryIndex = regexp.MustCompile(`,IDX=(\d{1,9})>\s*$`)
)

// readHeader also numbers the names by which records refer to contigs and keys: by IDX, or else in order.
func (f *bcfSource) readHeader(text []byte) error {
	known := map[string]bool{"PASS": true}
	for number := 1; len(text) > 0; number++ {
		if number > maxHeaderLines {
			return f.headerTooLarge()
		}
		var line []byte
		line, text = cutLine(text)
		if bytes.HasPrefix(line, []byte("#CHROM")) {
			f.line = number + 1
			return f.setColumns(line, f.Path, number)
		}
		f.add(line, number)
		entry := dictionaryEntry.FindSubmatch(line)
		if entry == nil {
			continue
		}
		index := func(next int) int32 {
			if given := dictionaryIndex.FindSubmatch(line); given != nil {
				next, _ = strconv.Atoi(string(given[1])) // It is nine digits at most.
			}
			return int32(next)
		}
		if name := string(entry[2]); string(entry[1]) == "contig" {
			f.contigs[index(len(f.contigs))] = []byte(name)
		} else if !known[name] {
			f.keys[index(len(f.keys))], known[name] = name, true
		}
	}
	return fault.At(f.Path, 0, "has no #CHROM line in its header; copy the file again, or write it anew with bcftools view")
}

// bcfPrefix is the two lengths that start a record: of the site's part, and of the samples'.
const bcfPrefix = 8

func recordSize(prefix []byte) (site, whole int64) {
	site = bcfPrefix + int64(binary.LittleEndian.Uint32(prefix))
	return site, site + int64(binary.LittleEndian.Uint32(prefix[4:]))
}

// next loads the file's next records, or returns io.EOF.
func (f *bcfSource) next(c *chunk) error {
	c.text, c.line = c.text[:0], f.line
	for len(c.text) < f.step {
		prefix, err := f.text.Peek(bcfPrefix)
		if len(prefix) == 0 && err == io.EOF { // A truncated stream gives another error.
			break
		} else if err != nil {
			return f.unreadable(err)
		}
		_, size := recordSize(prefix)
		if size > MaxLine {
			return fault.At(f.Path, f.line, "the record is larger than the limit of %d MiB; "+
				"copy the file again if it is damaged, or drop unneeded fields with bcftools annotate -x", MaxLine>>20)
		}
		at := len(c.text)
		c.text = slices.Grow(c.text, int(size))[:at+int(size)]
		if _, err := io.ReadFull(f.text, c.text[at:]); err != nil {
			return f.unreadable(errors.Join(errors.New("a record is cut short"), err))
		}
		f.line++
	}
	if len(c.text) == 0 {
		return io.EOF
	}
	return nil
}

func (f *bcfSource) scan(ctx context.Context, newGatherer func() Gatherer) error {
	type job struct {
		chunk
		record   bcfRecord
		gatherer Gatherer
	}
	fill := func(j *job) error {
		if j.gatherer == nil {
			j.gatherer, j.record.source = newGatherer(), f
			j.record.attach(f.File, &j.record)
		}
		return f.next(&j.chunk)
	}
	work := func(j *job) error {
		r := &j.record
		for rest, number := j.text, j.line; len(rest) > 0; number++ {
			site, whole := recordSize(rest)
			r.Line = number
			if err := r.parse(rest[bcfPrefix:site], rest[site:whole]); err != nil {
				return err
			}
			if err := j.gatherer.Add(&r.Record); err != nil {
				return err
			}
			rest = rest[whole:]
		}
		return nil
	}
	return inOrder(ctx, f.threads, fill, work, func(j *job) error { return j.gatherer.Flush() })
}
