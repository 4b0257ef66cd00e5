// Package reference keeps a model's reference table, from an earlier run's file through simulation to its own.
package reference

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"slices"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/abc/estimate"
	"github.com/demeflow/demeflow/shared/inference/abc/tablefile"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/folder"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// A Table is one model's table while it fills: first from an earlier run, then by simulation.
type Table struct {
	study *study.Study
	Model int
	Rows  int
	// Earlier counts the rows of the earlier table, which may be more than this run has use for.
	Earlier int

	whole   *abc.Table // every statistic of the study
	Names   []string   // the statistics in use,
	columns []int      // and their places in whole

	// Stream keeps the accepted set of the observed data up to date. It is nil when there is nothing
	// to watch, and holds whole itself when every statistic is in use.
	Stream       *estimate.Stream
	stats, chose []float64
	opened       bool // the missing rows have been ordered, perhaps for an earlier design
}

// New starts a table for each model. The texts of earlier tables are by model too; any may be empty or absent.
func New(st *study.Study, rows int, names []string, earlier [][]byte) ([]*Table, error) {
	spareMemory(8 * rows * len(st.Statistics.Names()) * len(st.Analysis.Models))
	var tables []*Table
	for m, model := range st.Analysis.Models {
		r := &Table{study: st, Model: m, Rows: rows}
		if err := r.Use(names); err != nil {
			return nil, err
		}
		if m < len(earlier) && len(earlier[m]) > 0 {
			table, err := Read(st, m, Path(model), earlier[m])
			if err != nil {
				return nil, err
			}
			r.Earlier, r.whole = table.Len(), table.Head(rows)
		}
		tables = append(tables, r)
	}
	return tables, nil
}

// Use chooses the statistics to estimate from.
func (r *Table) Use(names []string) error {
	columns, ok := sumstat.Columns(r.study.Statistics.Names(), names)
	if !ok {
		return fmt.Errorf("the earlier table lacks statistics that %s asks for", r.study.Analysis.File)
	}
	r.Names, r.columns = names, columns
	return nil
}

// spareMemory tightens the garbage collector for a table of many bytes. By default the heap grows to
// twice what is live; a table holds no pointers, so collecting more often costs next to nothing.
func spareMemory(size int) {
	if size > 100<<20 && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(15)
	}
}

// Read decodes a table, and checks that it has the draws which the study would make.
func Read(st *study.Study, model int, file string, text []byte) (*abc.Table, error) {
	const remedy = "delete the file, and the table will be simulated again"
	spareMemory(2 * len(text))
	table, err := tablefile.Decode(file, text, st.Analysis.Models[model].Free(), st.Statistics.Names())
	if err != nil {
		return nil, fault.Usage("%w\nthe earlier table cannot be reused; %s", err, remedy)
	}
	for i := table.Len() - 1; i >= 0; i -= 1 + table.Len()/1000 {
		if values, _ := table.Row(i); !drawn(st, model, i, values) {
			return nil, fault.At(file, i+2, "this row is not the one that the analysis draws, so the table was edited or is another's; %s", remedy)
		}
	}
	return table, nil
}

// drawn reports whether the study draws these values for a row, or did when it knew the model by its place.
func drawn(st *study.Study, model, row int, values []float64) bool {
	// Another processor may round a draw differently.
	same := func(want []float64, err error) bool {
		return err == nil && slices.EqualFunc(values, want, func(x, y float64) bool { return (x-y)*(x-y) <= 1e-18*y*y })
	}
	found := same(st.Draw(study.Order{Purpose: study.Table, Model: model, First: row, Count: 1}, row))
	for place := 0; place < analysis.MaxModels && !found; place++ {
		found = same(st.DrawByPlace(model, place, row))
	}
	return found
}

// Open makes room for the missing rows and returns the order for them, whose Count may be 0.
// With observed statistics, it also starts an accepted set.
func (r *Table) Open(observed []float64, settings abc.Settings, threads int) (study.Order, error) {
	m, old := r.study.Analysis.Models[r.Model], r.whole
	order := study.Order{Purpose: study.Table, Model: r.Model, First: r.Reused(), Count: r.Rows - r.Reused()}
	if order.Count == 0 || r.opened {
		return study.Order{}, nil
	}
	r.opened = true
	if observed != nil && len(m.Prior.Free) > 0 {
		var err error
		if r.Stream, err = estimate.NewStream(m.Prior, r.Names, r.Rows, observed, settings, threads); err != nil {
			return order, err
		}
	}
	if r.Stream != nil && r.usesAll() {
		r.whole = r.Stream.Table()
	} else {
		r.whole = abc.NewTable(m.Free(), r.study.Statistics.Names(), r.Rows)
	}
	for i := range order.First {
		values, stats := old.Row(i)
		r.set(i, values, stats)
	}
	return order, nil
}

// Reused returns the rows that come from the earlier table.
func (r *Table) Reused() int { return min(r.Earlier, r.Rows) }

func (r *Table) usesAll() bool { return slices.Equal(r.Names, r.study.Statistics.Names()) }

// Add takes a row of the order that Open gave.
func (r *Table) Add(row study.Row) {
	r.stats = r.finish(r.stats[:0], row.Sums)
	r.set(row.Index, row.Values, r.stats)
}

func (r *Table) set(index int, values, stats []float64) {
	if r.Stream != nil {
		r.chose = pick(r.chose[:0], stats, r.columns)
		r.Stream.Add(index, values, r.chose)
	}
	if r.Stream == nil || r.whole != r.Stream.Table() {
		r.whole.Set(index, values, stats)
	}
}

// InUse returns the full table of the statistics in use.
func (r *Table) InUse() *abc.Table {
	switch {
	case r.Stream != nil:
		return r.Stream.Table()
	case r.usesAll():
		return r.whole
	}
	table, _ := r.whole.Select(r.Names) // Use has found every name.
	return table
}

// Vector returns the statistics in use for a data set.
func (r *Table) Vector(sums sumstat.Sums) []float64 {
	return pick(nil, r.finish(nil, sums), r.columns)
}

// finish keeps eight digits of each statistic, far more than sampling leaves meaning in. That halves
// the table's file, and removes the last bits, which depend on the other statistics in the set.
func (r *Table) finish(dst []float64, sums sumstat.Sums) []float64 {
	dst = r.study.Statistics.Finish(dst, sums)
	for i, x := range dst {
		// The first rounding settles which way a ratio of counts goes when it falls on a half.
		if size := math.Abs(x); 1e-12 < size && size < 1e8 {
			scale := math.Pow10(7 - int(math.Floor(math.Log10(size))))
			dst[i] = math.Round(math.Round(x*scale*1e4)/1e4) / scale
		}
	}
	return dst
}

// Keep adds to files the tables that have grown, and the record that lets a later command reuse them.
func Keep(files map[string][]byte, record folder.Record, tables []*Table, threads int) error {
	record.Tables = map[string]int{}
	for _, r := range tables {
		if r.Rows <= r.Earlier {
			continue
		}
		name := Path(r.study.Analysis.Models[r.Model])
		// A number takes about five bytes. A buffer that grew would hold the file twice over.
		text := bytes.NewBuffer(make([]byte, 0, 11*len(r.whole.Stats)/2+9*len(r.whole.Values)))
		if err := tablefile.Write(text, r.whole, threads); err != nil {
			return err
		}
		files[name], record.Tables[name] = text.Bytes(), r.Rows
	}
	files[folder.RecordFile] = record.Encode()
	return nil
}

func pick(dst, from []float64, columns []int) []float64 {
	for _, j := range columns {
		dst = append(dst, from[j])
	}
	return dst
}

// Path returns where a model's table lies in the output folder.
func Path(m analysis.Model) string { return m.Path(folder.TableFile) }
