package tablefile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/textfile"
	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/numeric"
)

// Limits on a table.
const (
	MostColumns = 20_000
	MostValues  = 1 << 30 // rows × columns that are read
	longestLine = 1 << 20 // bytes
)

// A Reader reads a table whose first line names its columns. Fields are separated by tabs, commas,
// semicolons or spaces, whichever the header uses, and may be quoted. Blank lines, lines that begin
// with #, a separator at the end of every line, and the row names that R writes are passed over.
type Reader struct {
	Columns []string

	name       string
	file       *countingReader
	size       int64
	source     *bufio.Reader
	line       int
	headerLine int
	header     []byte
	separator  byte // a space stands for any run of spaces and tabs
	skip       int  // fields before the first named column
	fields     [][]byte
	spans      [][]int // of the names in the header, once a row has blank cells
	pending    []byte  // the first row, read to see whether it has a name
}

// Decode reads the named columns of a file's bytes, gzipped or not. Nil statistics mean every other
// column. The name is for errors.
func Decode(name string, file []byte, parameters, statistics []string) (*abc.Table, error) {
	r, err := NewReader(name, bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, err
	}
	if statistics == nil {
		statistics = slices.DeleteFunc(slices.Clone(r.Columns), func(c string) bool { return slices.Contains(parameters, c) })
	}
	return r.Read(parameters, statistics)
}

// NewReader reads the header of a file, gzipped or not. The name is for errors, and the size in bytes
// a hint that may be 0.
func NewReader(name string, file io.Reader, size int64) (*Reader, error) {
	counted := &countingReader{Reader: file}
	raw := bufio.NewReaderSize(counted, 1<<16)
	if err := checkVersion(name, raw); err != nil {
		return nil, err
	}
	text, err := textfile.Decode(raw)
	if err != nil {
		return nil, fault.At(name, 0, "cannot be read: %w; check the file", err)
	}
	r := &Reader{name: name, file: counted, size: size, source: bufio.NewReaderSize(text, longestLine)}
	if err := r.readHeader(); err != nil {
		return nil, err
	}
	return r, nil
}

func checkVersion(name string, raw *bufio.Reader) error {
	start, _ := raw.Peek(512) // A failure comes again when the file is read.
	z, err := gzip.NewReader(bytes.NewReader(start))
	if err != nil {
		return nil //nolint:nilerr // Not gzipped, so not ours.
	}
	if found, ours := strings.CutPrefix(z.Comment, versionPrefix); ours && found != strconv.Itoa(version) {
		return fault.At(name, 0, "is a table of format version %q, and this demeflow reads version %d; use a newer demeflow", found, version)
	}
	return nil
}

// next returns the next line that holds anything, without its ending, or io.EOF.
func (r *Reader) next() ([]byte, error) {
	if line := r.pending; line != nil {
		r.pending = nil
		return line, nil
	}
	for {
		line, err := r.source.ReadSlice('\n')
		r.line++
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			return nil, r.lineErrorf("is longer than the limit of %d bytes; check that the file is a table with a line for each row", longestLine)
		case errors.Is(err, io.EOF) && len(line) == 0:
			return nil, io.EOF
		case err != nil && !errors.Is(err, io.EOF):
			return nil, r.lineErrorf("cannot be read: %w; the file may be cut short or damaged, so copy it again", err)
		}
		line = bytes.TrimRight(line, "\r\n")
		if rest := bytes.TrimLeft(line, " \t,;"); len(rest) > 0 && !r.isComment(rest) {
			return line, nil
		}
	}
}

// isComment takes care not to pass over a row that begins with a spreadsheet's #N/A or #DIV/0!.
func (r *Reader) isComment(line []byte) bool {
	return line[0] == '#' && (r.header == nil || len(line) == 1 || line[1] == ' ' || line[1] == '#')
}

func (r *Reader) readHeader() error {
	line, err := r.next()
	if errors.Is(err, io.EOF) {
		return fault.At(r.name, 0, "is empty; a table has a line of column names and then rows of numbers")
	} else if err != nil {
		return err
	}
	if bytes.IndexByte(line, '\r') >= 0 {
		return r.lineErrorf("has lines that end with a carriage return alone; save it with Unix or Windows line endings")
	}
	r.header, r.headerLine, r.separator = bytes.Clone(line), r.line, separatorOf(line)
	first, err := r.next()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	// ABCtoolbox takes any run of spaces and tabs as one separator, so its users' files mix them.
	if r.separator == '\t' && first != nil && len(r.split(r.header)) != len(r.split(first)) && len(bytes.Fields(r.header)) == len(bytes.Fields(first)) {
		r.separator = ' '
	}
	fields := r.split(r.header)
	for len(fields) > 0 && len(fields[len(fields)-1]) == 0 {
		fields = fields[:len(fields)-1]
	}
	for len(fields) > 0 && len(fields[0]) == 0 {
		fields, r.skip = fields[1:], r.skip+1
	}
	if len(fields) > MostColumns {
		return r.Errorf("has %d columns, and the limit is %d; keep only the statistics that you need", len(fields), MostColumns)
	}
	numbers := 0
	for _, field := range fields {
		r.Columns = append(r.Columns, string(field))
		if _, ok := parseNumber(field, false); ok {
			numbers++
		}
	}
	if numbers == len(fields) {
		return r.Errorf("has no column names; add a first line that names each column")
	}
	if first == nil {
		return r.Errorf("has column names but no rows; check that the file is complete")
	}
	// R's write.table gives each row a name, and the header no field for it.
	row := r.split(first)
	if !slices.ContainsFunc(row, func(field []byte) bool { _, ok := parseNumber(field, true); return ok && len(field) > 0 }) {
		return r.lineErrorf("holds no numbers; the column names go on one line directly above them, so delete any title or second header")
	}
	r.pending = first
	if r.skip == 0 && len(row) == len(r.Columns)+1 && len(row[len(row)-1]) > 0 && isRowName(first, row[0]) {
		r.skip = 1
	}
	return nil
}

// isRowName tells a row's name from a stray number: it is quoted, a whole number, or no number.
func isRowName(line, field []byte) bool {
	_, number := parseNumber(field, true)
	return line[0] == '"' || !number || len(bytes.Trim(field, "0123456789")) == 0
}

// Read returns the named columns of every row. Parameters must be numbers; statistics may be undefined.
func (r *Reader) Read(parameters, statistics []string) (*abc.Table, error) {
	places, err := r.locate(slices.Concat(parameters, statistics))
	if err != nil {
		return nil, err
	}
	t, rows, row := &abc.Table{Parameters: parameters, Statistics: statistics}, 0, make([]float64, len(places))
	destinations := slices.Repeat([]int{-1}, r.skip+len(r.Columns))
	for k, place := range places {
		destinations[place] = k
	}
	for {
		line, err := r.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if !scanPlain(line, r.separator, destinations, row) {
			if bytes.Equal(line, r.header) { // Tables that were joined with cat.
				continue
			}
			if err := r.scanCarefully(line, destinations, row, len(parameters)); err != nil {
				return nil, err
			}
		}
		if rows++; rows*len(row) > MostValues {
			return nil, r.lineErrorf("takes the table past the limit of %d values; use fewer rows or statistics", MostValues)
		}
		if cap(t.Values)-len(t.Values) < len(parameters) || cap(t.Stats)-len(t.Stats) < len(statistics) {
			more := min(r.expected(rows), MostValues/len(row)) - rows + 1
			t.Values, t.Stats = grow(t.Values, more*len(parameters)), grow(t.Stats, more*len(statistics))
		}
		t.Values, t.Stats = append(t.Values, row[:len(parameters)]...), append(t.Stats, row[len(parameters):]...)
	}
	return t, nil
}

// grow leaves the new room untouched, so that what is never filled costs no memory.
func grow(x []float64, more int) []float64 { return append(make([]float64, 0, len(x)+more), x...) }

// expected returns how many rows to make room for. It goes by the share of the file that has been
// read, so that a large table is not copied again and again as it grows.
func (r *Reader) expected(rows int) int {
	if r.file.read < 1<<20 || r.size < r.file.read {
		return 2 * rows
	}
	return int(1.1 * float64(rows) * min(float64(r.size)/float64(r.file.read), 5000))
}

type countingReader struct {
	io.Reader
	read int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.read += int64(n)
	return n, err
}

// locate returns the field that holds each name.
func (r *Reader) locate(names []string) ([]int, error) {
	const twice = -1
	fields := make(map[string]int, len(r.Columns))
	for j, column := range r.Columns {
		if _, seen := fields[column]; seen {
			fields[column] = twice
		} else {
			fields[column] = r.skip + j
		}
	}
	places, taken := make([]int, len(names)), make(map[string]bool, len(names))
	for k, name := range names {
		place, ok := fields[name]
		switch {
		case !ok:
			return nil, r.Errorf("has no column %q; its columns are %s", name, Listing(r.Columns))
		case place == twice:
			return nil, r.Errorf("has two columns named %q; rename or remove one", name)
		case taken[name]:
			return nil, r.Errorf("column %q is asked for twice; name it once, as a parameter or as a statistic", name)
		}
		places[k], taken[name] = place, true
	}
	return places, nil
}

// Errorf reports a mistake in the header.
func (r *Reader) Errorf(format string, args ...any) error {
	return fault.At(r.name, r.headerLine, format, args...)
}

func (r *Reader) lineErrorf(format string, args ...any) error {
	return fault.At(r.name, r.line, format, args...)
}

// Listing quotes the first few of some names, for a message.
func Listing(names []string) string {
	const most = 12
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, strconv.Quote(name[:min(len(name), 60)]))
	}
	if len(names) > most {
		quoted = append(quoted, "and "+strconv.Itoa(len(names)-most)+" more")
	}
	return strings.Join(quoted, ", ")
}

// scanCarefully reads a row that is not plain numbers, or says what is wrong with it.
func (r *Reader) scanCarefully(line []byte, destinations []int, row []float64, parameters int) error {
	fields := r.split(line)
	for len(fields) > len(destinations) && len(fields[len(fields)-1]) == 0 {
		fields = fields[:len(fields)-1]
	}
	if r.separator == ' ' && r.skip == 0 && len(fields) < len(destinations) {
		fields = r.align(line, fields)
	}
	if len(fields) != len(destinations) {
		return r.lineErrorf("has %d fields, and the header on line %d calls for %d; mend or delete this line, or whatever stands above the column names",
			len(fields), r.headerLine, len(destinations))
	}
	for j, k := range destinations {
		if k < 0 {
			continue
		}
		x, ok := parseNumber(fields[j], r.separator == ';')
		column, shown := r.Columns[j-r.skip], fields[j][:min(len(fields[j]), 40)]
		switch {
		case !ok:
			return r.lineErrorf("column %q holds %q, which is not a number; write numbers as in 1234.5, and NA for an undefined statistic", column, shown)
		case k < parameters && !numeric.Defined(x):
			return r.lineErrorf("parameter %q is %q; every row needs the value that it was simulated at, so mend or delete the line", column, shown)
		}
		row[k] = x
	}
	return nil
}
