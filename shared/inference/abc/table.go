// Package abc holds what every estimator shares: the reference table, the space in which
// statistics are compared, and the accepted set.
// Each estimator is a package below this one, and package estimate chooses among them.
package abc

import (
	"slices"

	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// PilotRows is how many of a table's first rows fix its scales and projections.
const PilotRows = 10_000

// A Table holds draws from the prior and the statistics simulated at each, row after row.
// A statistic that is NaN or infinite is undefined.
type Table struct {
	Parameters, Statistics []string
	Values                 []float64 // len(Parameters) a row, in natural units
	Stats                  []float64 // len(Statistics) a row
}

// NewTable returns a table of zeros, to be filled with [Table.Set].
func NewTable(parameters, statistics []string, rows int) *Table {
	return &Table{
		Parameters: parameters, Statistics: statistics,
		Values: make([]float64, rows*len(parameters)), Stats: make([]float64, rows*len(statistics)),
	}
}

// Len returns the number of rows.
func (t *Table) Len() int {
	return (len(t.Values) + len(t.Stats)) / max(1, len(t.Parameters)+len(t.Statistics))
}

// Row returns views of a row's parameter values and statistics.
func (t *Table) Row(i int) (values, stats []float64) {
	p, q := len(t.Parameters), len(t.Statistics)
	return t.Values[i*p : (i+1)*p : (i+1)*p], t.Stats[i*q : (i+1)*q : (i+1)*q]
}

// Vector returns a view of a row's statistics.
func (t *Table) Vector(i int) []float64 {
	return t.Stats[i*len(t.Statistics):][:len(t.Statistics):len(t.Statistics)]
}

// Set copies a row into the table.
func (t *Table) Set(i int, values, stats []float64) {
	if len(values) != len(t.Parameters) || len(stats) != len(t.Statistics) {
		panic("abc: a row does not match its table")
	}
	v, s := t.Row(i)
	copy(v, values)
	copy(s, stats)
}

// Head returns a view of the first rows, or of all when there are fewer.
func (t *Table) Head(rows int) *Table {
	rows = min(rows, t.Len())
	return &Table{t.Parameters, t.Statistics, t.Values[:rows*len(t.Parameters)], t.Stats[:rows*len(t.Statistics)]}
}

// Select returns the table with only the named statistics, in that order. It shares memory with t.
// It reports false when t lacks one of them.
func (t *Table) Select(statistics []string) (*Table, bool) {
	if slices.Equal(statistics, t.Statistics) {
		return t, true
	}
	columns, ok := sumstat.Columns(t.Statistics, statistics)
	if !ok {
		return nil, false
	}
	out := &Table{t.Parameters, statistics, t.Values, make([]float64, 0, t.Len()*len(columns))}
	for i := range t.Len() {
		for _, j := range columns {
			out.Stats = append(out.Stats, t.Vector(i)[j])
		}
	}
	return out, true
}

// Column copies the values of one parameter.
func (t *Table) Column(parameter int) []float64 {
	column := make([]float64, t.Len())
	for i := range column {
		column[i] = t.Values[i*len(t.Parameters)+parameter]
	}
	return column
}

// Spread returns up to count rows at even steps through a table.
func Spread(rows, count int) []int {
	picks := make([]int, min(rows, count))
	for i := range picks {
		picks[i] = (2*i + 1) * rows / (2 * len(picks))
	}
	return picks
}
