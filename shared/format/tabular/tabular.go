// Package tabular splits the small tables that people write by hand or save from a spreadsheet.
package tabular

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/textfile"
)

// The limits on a table, or on a FASTA file.
const (
	MaxBytes  = 256 << 20
	MaxLines  = 10_000_000
	MaxLine   = 64 << 20 // bytes
	maxFields = 1024     // later ones are ignored, like any extra column
)

// Load reads a file's text into memory, and copies it to digest. Counting is far faster than
// parsing, so a file past the limits is refused before any of it is parsed.
func Load(path string, digest io.Writer) (io.Reader, error) {
	f, err := textfile.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var pieces []io.Reader
	for size, lines := 0, 0; size <= MaxBytes && lines <= MaxLines; {
		piece, err := io.ReadAll(io.TeeReader(io.LimitReader(f, 1<<20), digest))
		if err != nil {
			return nil, fault.At(path, 0, "cannot be read: %w; check the path and the file", err)
		}
		if len(piece) == 0 {
			return io.MultiReader(pieces...), nil
		}
		pieces, size = append(pieces, bytes.NewReader(piece)), size+len(piece)
		lines += max(bytes.Count(piece, []byte("\n")), bytes.Count(piece, []byte("\r")))
	}
	return nil, fault.At(path, 0, "is larger than the limit of %d MiB or %d lines; keep only the loci and chromosomes that you use",
		MaxBytes>>20, MaxLines)
}

// Lines calls visit with each line that is neither blank nor a # comment. Lines end with LF, CRLF or CR.
func Lines(r io.Reader, path string, visit func(line int, text string) error) error {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 1<<16), MaxLine)
	searched := 0 // so that a long line is not searched again after every read
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		i := bytes.IndexAny(data[searched:], "\r\n")
		if i < 0 || !atEOF && searched+i == len(data)-1 && data[len(data)-1] == '\r' {
			searched = max(len(data)-1, 0)
			if !atEOF || len(data) == 0 {
				return 0, nil, nil
			}
			searched = 0
			return len(data), data, nil
		}
		i, searched = i+searched, 0
		if bytes.HasPrefix(data[i:], []byte("\r\n")) {
			return i + 2, data[:i], nil
		}
		return i + 1, data[:i], nil
	})
	line := 1
	for ; scanner.Scan(); line++ {
		if text := bytes.TrimFunc(scanner.Bytes(), isBlank); len(text) > 0 && text[0] != '#' && text[0] != 0x1a {
			if bytes.IndexByte(text, 0) >= 0 {
				return fault.At(path, line, "is not plain text; save it as tab-separated text or CSV, in UTF-8")
			}
			if err := visit(line, scanner.Text()); err != nil {
				return err
			}
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fault.At(path, line, "the line is longer than the limit of %d MiB; check that it is the file you meant", MaxLine>>20)
	}
	return scanner.Err()
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }

// Fields splits a line at its tabs, or else its semicolons, or else its commas, or else its
// spaces. Fields may be quoted. Empty fields at either end are dropped.
func Fields(text string) []string {
	text = strings.TrimFunc(text, isBlank)
	separator := ' '
	for _, c := range "\t;," {
		if strings.ContainsRune(text, c) {
			separator = c
			break
		}
	}
	if separator == ' ' {
		text = strings.ReplaceAll(text, "\u00a0", " ")
	}
	var fields []string
	if strings.Contains(text, `"`) && strings.Count(text, string(separator)) < maxFields {
		r := csv.NewReader(strings.NewReader(text))
		r.Comma, r.LazyQuotes, r.TrimLeadingSpace = separator, true, separator != '\t'
		fields, _ = r.Read() // With lazy quotes, one line cannot fail.
	} else {
		fields = strings.SplitN(text, string(separator), maxFields)
	}
	kept := fields[:0]
	for _, field := range fields {
		// Runs of spaces only align columns.
		field = strings.TrimFunc(field, isBlank)
		if field != "" || len(kept) > 0 && separator != ' ' {
			kept = append(kept, field)
		}
	}
	for len(kept) > 0 && kept[len(kept)-1] == "" {
		kept = kept[:len(kept)-1]
	}
	return kept
}

var grouped = regexp.MustCompile(`^[1-9]\d{0,2}([.,]\d{3})+$`)

// Count parses a whole number from 0 up, also as R and spreadsheets write one: 1e+05 or 95.0.
// It refuses 1.000 and 1,000, which mean different numbers in different countries.
func Count(field string) (int64, bool) {
	if n, err := strconv.ParseInt(field, 10, 64); err == nil {
		return n, n >= 0 && n <= 1<<50
	}
	x, err := strconv.ParseFloat(field, 64)
	return int64(x), err == nil && x >= 0 && x <= 1<<50 && x == math.Trunc(x) && !grouped.MatchString(field)
}

var number = regexp.MustCompile(`(?i)^[-+.]*(\d|#|(na|n/a|nan|inf|null|none)$)`)

// IsHeading reports whether a row has no field, after its first, that is a number or stands for one.
func IsHeading(fields []string) bool {
	return !slices.ContainsFunc(fields[min(1, len(fields)):], number.MatchString)
}
