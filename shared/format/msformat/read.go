// Package msformat reads and writes the text format of Hudson's ms, which scrm and mspms share.
package msformat

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// Limits on one locus.
const (
	maxLineBytes = 64 << 20
	maxSites     = 4_000_000
	maxCalls     = 1 << 30
)

// missingCall is msABC's code for a call that is missing.
const missingCall = '2'

// A Reader streams the loci of a file. It skips trees, times and whatever lies between loci, so
// several outputs may be joined end to end.
type Reader struct {
	lines              *bufio.Scanner
	name               string
	haplotypes, length int
	line               int
	text               []byte // of the current line, trimmed
	loci               int
	origins            bool // msms wrote the file, and numbers the origins of the selected allele from 1
}

// NewReader reads loci of the given haplotypes and bases, both above 0, from text. Errors cite name.
func NewReader(text io.Reader, name string, haplotypes, length int) *Reader {
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, 1<<16), maxLineBytes)
	return &Reader{lines: lines, name: name, haplotypes: haplotypes, length: length}
}

// Read replaces l with the next locus, or returns [io.EOF] after the last.
func (r *Reader) Read(l *genotype.Locus) error {
	l.Reset((r.haplotypes + 63) / 64)
	if err := r.findLocus(); err != nil {
		return err
	}
	sites, err := r.readSiteCount()
	if err != nil || sites == 0 {
		r.next()
		return err
	}
	if err := r.readPositions(l, sites); err != nil {
		return err
	}
	return r.readHaplotypes(l)
}

// findLocus stops at the line that opens a locus, which may be the current one.
func (r *Reader) findLocus() error {
	for !r.startsWith("//") {
		if r.startsWith("segsites:") {
			return r.mistake("segsites outside a locus; start each locus with a line //")
		}
		if r.startsWith("ms") {
			r.origins = r.startsWith("msms") || bytes.Contains(r.text, []byte(" -Smark")) || bytes.Contains(r.text, []byte("Build:"))
		}
		if bytes.Contains(r.text, []byte("\r//")) {
			return r.mistake("lines end in a carriage return alone; save the file with Unix or Windows line endings")
		}
		if r.next() {
			continue
		}
		switch {
		case r.lines.Err() != nil:
			return r.unreadable()
		case r.loci == 0:
			return fault.At(r.name, 0, "no locus found; give the output of ms, scrm or mspms, in which a line // starts each locus")
		}
		return io.EOF
	}
	r.loci++
	return nil
}

func (r *Reader) readSiteCount() (int, error) {
	for r.next() && !r.startsWith("//") {
		if r.startsWith("transposed segsites:") {
			return 0, r.mistake("the sites are transposed; run scrm without --transpose-segsites")
		}
		text, found := bytes.CutPrefix(r.text, []byte("segsites:"))
		if !found {
			continue
		}
		sites, err := strconv.Atoi(string(bytes.TrimSpace(text)))
		switch {
		case err != nil || sites < 0:
			return 0, r.mistake("segsites is %.20q; it must be a number of sites", bytes.TrimSpace(text))
		case sites > min(maxSites, maxCalls/r.haplotypes):
			return 0, r.mistake("%d sites are over the limit of %d for a locus of %d haplotypes; simulate shorter loci",
				sites, min(maxSites, maxCalls/r.haplotypes), r.haplotypes)
		}
		return sites, nil
	}
	return 0, r.mistake("locus %d has no segsites line; simulate with mutations (-t), and check that the file is complete", r.loci)
}

func (r *Reader) readPositions(l *genotype.Locus, sites int) error {
	for r.next() && len(r.text) == 0 {
		continue
	}
	text, found := bytes.CutPrefix(r.text, []byte("positions:"))
	if !found {
		return r.mistake("locus %d has no positions line after segsites; check that the file is complete", r.loci)
	}
	last, given := 0.0, 0
	for field := range bytes.FieldsSeq(text) {
		given++
		if given > sites {
			return r.mistake("more positions than the %d of segsites; check that the file is unedited", sites)
		}
		x, err := strconv.ParseFloat(string(field), 64)
		switch {
		case err != nil || !(x >= 0 && x <= 1):
			return r.mistake("position %.20q is not a number from 0 to 1; simulate with relative positions, as ms does", field)
		case x < last:
			return r.mistake("position %v follows %v; positions must be in order", x, last)
		}
		// The small term absorbs decimal rounding, and 1 is a position that was rounded up.
		l.Positions, last = append(l.Positions, int32(min(int(x*float64(r.length)+1e-6), r.length-1))), x
	}
	if given < sites {
		return r.mistake("%d positions where segsites is %d; check that the file is complete", given, sites)
	}
	return nil
}

func (r *Reader) readHaplotypes(l *genotype.Locus) error {
	l.Alleles = append(l.Alleles, make([]uint64, l.Sites()*l.Words)...)
	for h := range r.haplotypes {
		if !r.next() || len(r.text) == 0 || r.startsWith("//") {
			return r.mistake("locus %d has %d haplotypes where the samples add up to %d; "+
				"correct the sample sizes, or check that the file is complete", r.loci, h, r.haplotypes)
		}
		if len(r.text) != l.Sites() {
			return r.mistake("a haplotype of %d characters where segsites is %d; check that the file is complete, and the sample sizes",
				len(r.text), l.Sites())
		}
		at, shift := h/64, h%64
		for _, call := range r.text {
			switch {
			case call-'0' <= 1:
				l.Alleles[at] |= uint64(call-'0') << shift
			case r.origins && (call-'0' <= 9 || call|0x20-'a' < 26):
				l.Alleles[at] |= 1 << shift
			case call == missingCall:
				l.Missing = append(l.Missing, make([]uint64, len(l.Alleles)-len(l.Missing))...)
				l.Missing[at] |= 1 << shift
			default:
				return r.mistake("a haplotype holds %q; use 0, 1, or 2 for a missing call", call)
			}
			at += l.Words
		}
	}
	if r.next() && len(r.text) > 0 && len(bytes.Trim(r.text, "012")) == 0 {
		return r.mistake("locus %d has more haplotypes than the %d that the samples add up to; "+
			"correct the sample sizes, which count haplotypes", r.loci, r.haplotypes)
	}
	if len(l.Missing) > 0 && r.startsWith("OriginCount") {
		return r.mistake("in msms's output 2 is a second origin of the selected allele, and not a missing call; " +
			"keep the file's first line, which shows that msms wrote it")
	}
	return nil
}

func (r *Reader) next() bool {
	r.text = nil
	if r.lines.Err() != nil || !r.lines.Scan() {
		return false
	}
	r.line++
	r.text = bytes.TrimSpace(r.lines.Bytes())
	return true
}

func (r *Reader) startsWith(prefix string) bool { return bytes.HasPrefix(r.text, []byte(prefix)) }

// mistake blames the text, unless reading it failed.
func (r *Reader) mistake(format string, args ...any) error {
	if r.lines.Err() != nil {
		return r.unreadable()
	}
	return fault.At(r.name, r.line, format, args...)
}

func (r *Reader) unreadable() error {
	if errors.Is(r.lines.Err(), bufio.ErrTooLong) {
		return fault.At(r.name, r.line+1, "the line is longer than the limit of %d MiB; check that this is ms output", maxLineBytes>>20)
	}
	return fault.At(r.name, r.line, "cannot be read further: %w; check that the file is complete", r.lines.Err())
}
