// Package oracle gives the estimators' tests the reference values in testdata, which peers computed.
package oracle

import (
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/format/textfile"
	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/abc/tablefile"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/testkit"
)

// Parameters are those of the reference tables.
var Parameters = []string{"theta", "T", "N2"}

// Prior returns the prior that the reference tables were drawn from.
func Prior() *prior.Joint {
	return &prior.Joint{Free: []prior.Parameter{prior.Uniform("theta", 1, 10), prior.Uniform("T", 0.02, 0.8), prior.Uniform("N2", 0.1, 3)}}
}

// Text returns a file of testdata.
func Text(t testing.TB, name string) []byte {
	t.Helper()
	text, err := textfile.Read(filepath.Join(testkit.Root(t), "shared", "inference", "abc", "testdata", name), 1<<24)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// Table reads a file of numbers, whose other columns become statistics.
func Table(t testing.TB, name string, parameters ...string) *abc.Table {
	t.Helper()
	table, err := tablefile.Decode(name, Text(t, name), parameters, nil)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// Reference returns the table of isolated populations.
func Reference(t testing.TB) *abc.Table { return Table(t, "table.tsv.gz", Parameters...) }

// Rows returns views of a table's statistics.
func Rows(table *abc.Table) [][]float64 {
	rows := make([][]float64, table.Len())
	for i := range rows {
		rows[i] = table.Vector(i)
	}
	return rows
}

// Observed returns the two observed vectors.
func Observed(t testing.TB) [][]float64 { return Rows(Table(t, "observed.tsv")) }

// Points returns rows of numbers, given row after row.
func Points(flat []float64, dims int) linear.Points {
	return linear.Fill(len(flat)/dims, dims, 1, func(dst []float64, i int) { copy(dst, flat[i*dims:]) })
}

// A Record is a line of a table, by column name.
type Record map[string]string

// Number returns a field, or NaN when it is no number.
func (r Record) Number(column string) float64 {
	x, err := strconv.ParseFloat(r[column], 64)
	if err != nil {
		return math.NaN()
	}
	return x
}

// Records reads a table that holds words as well as numbers.
func Records(t testing.TB, name string) []Record {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(string(Text(t, name))), "\n")
	records := make([]Record, len(lines)-1)
	for i := range records {
		records[i] = Record{}
		fields := strings.Fields(lines[i+1])
		for j, column := range strings.Fields(lines[0]) {
			records[i][column] = fields[j]
		}
	}
	return records
}

// Within fails the test unless got is within an absolute tolerance of want.
func Within(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Fatalf("%s = %.12g, want %.12g ± %.2g", what, got, want, tolerance)
	}
}

// Close is [Within] for a relative tolerance, with 1e-9 more for values near 0.
func Close(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	Within(t, what, got, want, tolerance*math.Abs(want)+1e-9)
}
