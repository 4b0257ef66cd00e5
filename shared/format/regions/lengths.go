package regions

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/tabular"
)

// A Locus is a named sequence of a table or FASTA file.
type Locus struct {
	Name    string
	Length  int64
	Unknown []Span // runs of N, as between the paired reads of a RAD locus
	Line    int
}

// ReadLengths reads a FASTA file, or a table of names and lengths such as a .fai index.
func ReadLengths(r io.Reader, path string) ([]Locus, error) {
	buffered := bufio.NewReaderSize(r, 1<<16)
	start, _ := buffered.Peek(1 << 12) // A short file is no error, and a real one recurs.
	read := readTable
	if bytes.HasPrefix(bytes.TrimSpace(start), []byte(">")) || bytes.Contains(start, []byte("\n>")) {
		read = readFASTA
	}
	loci, err := read(buffered, path)
	if err != nil {
		return nil, err
	}
	lines := make(map[string]int, len(loci))
	for _, l := range loci {
		if first, repeated := lines[l.Name]; repeated {
			return nil, fault.At(path, l.Line, "locus %q is also on line %d; give each locus once", l.Name, first)
		}
		lines[l.Name] = l.Line
		if l.Length == 0 {
			return nil, fault.At(path, l.Line, "locus %q has no bases; delete it", l.Name)
		}
	}
	return loci, nil
}

var lengthHeading = regexp.MustCompile(`(?i)^((locus|seq|sequence)[ _.]?)?(length|len|size|bp)([ _.]?\(?bp\)?)?$`)

var totalRow = regexp.MustCompile(`(?i)^((grand )?total|sum):?$`)

func readTable(r io.Reader, path string) ([]Locus, error) {
	var loci []Locus
	name, column := 0, -1
	heading := func(fields []string) { column = slices.IndexFunc(fields, lengthHeading.MatchString) }
	err := rows(r, path, heading, func(line int, fields []string) error {
		if len(loci) == 0 {
			switch {
			case column == 0:
				name = 1
			case column < 0 && len(fields) > 2 && len(fields) != 5 && !tabular.IsHeading(fields[1:3]):
				return fault.At(path, line, "several columns could be the length; "+
					"head one of them \"length\", or give a BED file as data.locus")
			case column < 0:
				column = 1
			}
		}
		if len(fields) <= max(name, column) {
			return fault.At(path, line, "the row needs a locus's name and its length, separated by a tab")
		}
		length, ok := tabular.Count(fields[column])
		if !ok {
			return fault.At(path, line, "the length %.40q must be a whole number of bases, without thousands separators", fields[column])
		}
		if totalRow.MatchString(fields[name]) {
			return fault.At(path, line, "%q is a sum, and no locus; delete the row", fields[name])
		}
		loci = append(loci, Locus{Name: strings.Clone(fields[name]), Length: length, Line: line})
		return nil
	})
	return loci, err
}

func readFASTA(r io.Reader, path string) ([]Locus, error) {
	var loci []Locus
	err := tabular.Lines(r, path, func(line int, text string) error {
		text = strings.TrimSpace(text)
		if title, ok := strings.CutPrefix(text, ">"); ok {
			name, _, _ := strings.Cut(strings.ReplaceAll(strings.TrimSpace(title), "\t", " "), " ")
			loci = append(loci, Locus{Name: strings.Clone(name), Line: line})
			return nil
		}
		if len(loci) == 0 {
			return fault.At(path, line, "text comes before the first >name line; delete it")
		}
		l := &loci[len(loci)-1]
		for _, base := range []byte(text) {
			switch n := len(l.Unknown); {
			case base == ' ':
				continue
			case base|0x20 != 'n' && base != '-':
			case n > 0 && l.Unknown[n-1].End == l.Length:
				l.Unknown[n-1].End++
			default:
				l.Unknown = append(l.Unknown, Span{l.Length, l.Length + 1})
			}
			l.Length++
		}
		return nil
	})
	return loci, err
}
