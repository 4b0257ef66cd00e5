package inference

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path"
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

// A reference is one model's table while it fills: first from an earlier run, then by simulation.
type reference struct {
	study *study.Study
	model int
	rows  int
	// earlier counts the rows of the earlier table, which may be more than this run has use for.
	earlier int

	whole   *abc.Table // every statistic of the study
	names   []string   // the statistics in use,
	columns []int      // and their places in whole

	// stream keeps the accepted set of the observed data up to date. It is nil when there is nothing
	// to watch, and holds whole itself when every statistic is in use.
	stream       *estimate.Stream
	stats, chose []float64
}

// newReference starts a table from the text of an earlier one, which may be empty.
func newReference(st *study.Study, model, rows int, names []string, earlier []byte) (*reference, error) {
	r := &reference{study: st, model: model, rows: rows}
	if err := r.use(names); err != nil {
		return nil, err
	}
	spareMemory(8 * rows * len(st.Statistics.Names()) * len(st.Analysis.Models))
	if len(earlier) == 0 {
		return r, nil
	}
	table, err := readTable(st, model, tablePath(st.Analysis.Models[model]), earlier)
	if err != nil {
		return nil, err
	}
	r.earlier, r.whole = table.Len(), table.Head(rows)
	return r, nil
}

// use chooses the statistics to estimate from.
func (r *reference) use(names []string) error {
	columns, ok := sumstat.Columns(r.study.Statistics.Names(), names)
	if !ok {
		return fmt.Errorf("the earlier table lacks statistics that %s asks for", r.study.Analysis.File)
	}
	r.names, r.columns = names, columns
	return nil
}

// spareMemory tightens the garbage collector for a table of many bytes. By default the heap grows to
// twice what is live; a table holds no pointers, so collecting more often costs next to nothing.
func spareMemory(size int) {
	if size > 100<<20 && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(15)
	}
}

// readTable decodes a table, and checks that it has the draws which the study would make.
func readTable(st *study.Study, model int, file string, text []byte) (*abc.Table, error) {
	const remedy = "delete the file, and the table will be simulated again"
	spareMemory(2 * len(text))
	table, err := tablefile.Decode(file, text, freeNames(st.Analysis.Models[model]), st.Statistics.Names())
	if err != nil {
		return nil, fault.Usage("%w\nthe earlier table cannot be reused; %s", err, remedy)
	}
	for i := table.Len() - 1; i >= 0; i -= 1 + table.Len()/1000 {
		want, err := st.Draw(study.Order{Purpose: study.Table, Model: model, First: i, Count: 1}, i)
		if err != nil {
			return nil, err
		}
		// Another processor may round a draw differently.
		if values, _ := table.Row(i); !slices.EqualFunc(values, want, func(x, y float64) bool { return (x-y)*(x-y) <= 1e-18*y*y }) {
			return nil, fault.At(file, i+2, "this row is not the one that the analysis draws, so the table was edited or is another's; %s", remedy)
		}
	}
	return table, nil
}

// open makes room for the missing rows and returns the order for them, whose Count may be 0.
// With observed statistics, it also starts an accepted set.
func (r *reference) open(observed []float64, settings abc.Settings, threads int) (study.Order, error) {
	m, old := r.study.Analysis.Models[r.model], r.whole
	order := study.Order{Purpose: study.Table, Model: r.model, First: r.reused(), Count: r.rows - r.reused()}
	if order.Count == 0 {
		return order, nil
	}
	if observed != nil && len(m.Prior.Free) > 0 {
		var err error
		if r.stream, err = estimate.NewStream(m.Prior, r.names, r.rows, observed, settings, threads); err != nil {
			return order, err
		}
	}
	if r.stream != nil && r.usesAll() {
		r.whole = r.stream.Table()
	} else {
		r.whole = abc.NewTable(freeNames(m), r.study.Statistics.Names(), r.rows)
	}
	for i := range order.First {
		values, stats := old.Row(i)
		r.set(i, values, stats)
	}
	return order, nil
}

func (r *reference) reused() int { return min(r.earlier, r.rows) }

func (r *reference) usesAll() bool { return slices.Equal(r.names, r.study.Statistics.Names()) }

func (r *reference) add(row study.Row) {
	r.stats = r.finish(r.stats[:0], row.Sums)
	r.set(row.Index, row.Values, r.stats)
}

func (r *reference) set(index int, values, stats []float64) {
	if r.stream != nil {
		r.chose = pick(r.chose[:0], stats, r.columns)
		r.stream.Add(index, values, r.chose)
	}
	if r.stream == nil || r.whole != r.stream.Table() {
		r.whole.Set(index, values, stats)
	}
}

// table returns the full table of the statistics in use.
func (r *reference) table() *abc.Table {
	switch {
	case r.stream != nil:
		return r.stream.Table()
	case r.usesAll():
		return r.whole
	}
	table, _ := r.whole.Select(r.names) // newReference has found every name.
	return table
}

// vector returns the statistics in use for a data set.
func (r *reference) vector(sums sumstat.Sums) []float64 {
	return pick(nil, r.finish(nil, sums), r.columns)
}

// finish keeps eight digits of each statistic, far more than sampling leaves meaning in. That halves
// the table's file, and removes the last bits, which depend on the other statistics in the set.
func (r *reference) finish(dst []float64, sums sumstat.Sums) []float64 {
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

// keepTables adds to files the tables that have grown, and the record that lets a later command reuse them.
func keepTables(files map[string][]byte, record folder.Record, references []*reference, threads int) error {
	record.Tables = map[string]int{}
	for _, r := range references {
		if r.rows <= r.earlier {
			continue
		}
		name := tablePath(r.study.Analysis.Models[r.model])
		// A number takes about five bytes. A buffer that grew would hold the file twice over.
		text := bytes.NewBuffer(make([]byte, 0, 11*len(r.whole.Stats)/2+9*len(r.whole.Values)))
		if err := tablefile.Write(text, r.whole, threads); err != nil {
			return err
		}
		files[name], record.Tables[name] = text.Bytes(), r.rows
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

func freeNames(m analysis.Model) []string { return m.Prior.Names()[:len(m.Prior.Free)] }

// modelPath returns where one of a model's files lies in the output folder.
func modelPath(m analysis.Model, name string) string {
	if m.Name == "" {
		return name
	}
	return path.Join("models", m.Name, name)
}

func tablePath(m analysis.Model) string { return modelPath(m, folder.TableFile) }
