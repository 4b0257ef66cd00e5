package cli

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/textfile"
	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/abc/tablefile"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/output/result"
)

type estimateInput struct {
	table     *abc.Table
	observed  [][]float64
	joint     *prior.Joint
	checksums map[string]string
	notes     []string
}

// A summedTable is a table file that is hashed as it is read.
type summedTable struct {
	*tablefile.Reader
	io.Closer
	sum hash.Hash
}

func openTable(path string) (*summedTable, error) {
	file, err := textfile.OpenRaw(path)
	if err != nil {
		return nil, err
	}
	var size int64
	if info, err := os.Stat(path); err == nil {
		size = info.Size()
	}
	t := &summedTable{Closer: file, sum: sha256.New()}
	if t.Reader, err = tablefile.NewReader(path, io.TeeReader(file, t.sum), size); err != nil {
		_ = file.Close() // It was only read.
		return nil, err
	}
	return t, nil
}

func (c *estimateCommand) read() (*estimateInput, error) {
	in := &estimateInput{}
	parameters, err := c.parameters(in)
	if err != nil {
		return nil, err
	}
	table, err := openTable(c.Table)
	if err != nil {
		return nil, err
	}
	defer table.Close()
	observed, err := openTable(c.Observed)
	if err != nil {
		return nil, err
	}
	defer observed.Close()
	rows, err := observed.ReadObserved(table.Reader, parameters, c.Statistics)
	if err != nil {
		return nil, err
	}
	if c.Row < 1 || c.Row > rows.Len() {
		return nil, fault.At(c.Observed, 0, "has no row %d; give --row a number from 1 to %d", c.Row, rows.Len())
	}
	for i := range rows.Len() {
		_, stats := rows.Row(i)
		if !slices.ContainsFunc(stats, numeric.Defined) {
			return nil, fault.At(c.Observed, 0, "row %d has no defined statistic; give it values, or delete it", i+1)
		}
		in.observed = append(in.observed, stats)
	}
	if err := in.readTable(table, parameters, rows.Statistics); err != nil {
		return nil, err
	}
	in.checksums = map[string]string{"table": hex.EncodeToString(table.sum.Sum(nil)), "observed": hex.EncodeToString(observed.sum.Sum(nil))}
	if n := c.Simulations; n != nil {
		if *n < 1 || *n > in.table.Len() {
			return nil, fault.At(c.Table, 0, "has %d rows, so --simulations cannot be %d; give a number from 1 to that", in.table.Len(), *n)
		}
		in.table = in.table.Head(*n)
	}
	if in.joint == nil {
		if err := c.inferPrior(in); err != nil {
			return nil, err
		}
	}
	for i := range in.table.Len() {
		if values, _ := in.table.Row(i); !in.joint.Allows(values) {
			return nil, fault.At(c.Table, 0, "row %d (%s) is not allowed by the prior; give the --bounds or --analysis that the table was drawn from", i+1, in.joint.Format(values))
		}
	}
	return in, nil
}

// readTable reads the table, and notes it if its rows are of several of DIYABC's scenarios.
func (in *estimateInput) readTable(table *summedTable, parameters, statistics []string) (err error) {
	const column = "scenario"
	if !slices.Contains(table.Columns, column) || slices.Contains(slices.Concat(parameters, statistics), column) {
		in.table, err = table.Read(parameters, statistics)
		return err
	}
	all, err := table.Read(parameters, append(slices.Clip(statistics), column))
	if err != nil {
		return err
	}
	scenarios := map[uint64]bool{}
	for i := range all.Len() {
		_, stats := all.Row(i)
		scenarios[math.Float64bits(stats[len(statistics)])] = true
	}
	if len(scenarios) > 1 {
		in.notes = append(in.notes, fmt.Sprintf("The table's rows are of %d scenarios, and the estimates average over them. "+
			"Keep the rows of one scenario to estimate under it alone.", len(scenarios)))
	}
	in.table, _ = all.Select(statistics)
	return nil
}

// parameters returns the columns to estimate, and sets the prior if an analysis gives it.
func (c *estimateCommand) parameters(in *estimateInput) ([]string, error) {
	if c.Analysis == "" {
		if len(c.Parameters) == 0 {
			return nil, fault.Usage("name the table's parameters with --parameters a,b,c, or give the --analysis that made it")
		}
		if slices.Contains(c.Parameters, result.WeightColumn) {
			return nil, fault.Usage("a parameter cannot be named %q, which heads the last column of posterior.tsv; rename the table's column", result.WeightColumn)
		}
		return c.Parameters, nil
	}
	if c.Bounds != nil || c.Log != nil {
		return nil, fault.Usage("--analysis gives the bounds and scales; leave out --bounds and --log")
	}
	a, err := analysis.Load(c.Analysis, analysis.Overrides{})
	if err != nil {
		return nil, err
	}
	if len(a.Models) != 1 {
		return nil, a.Errorf("models", "a table belongs to one model; give an analysis of that model alone, or use --parameters")
	}
	in.joint = a.Models[0].Prior
	free := in.joint.Names()[:len(in.joint.Free)]
	if c.Parameters != nil && !slices.Equal(slices.Sorted(slices.Values(c.Parameters)), slices.Sorted(slices.Values(free))) {
		return nil, fault.Usage("--parameters differs from those of --analysis, which are %s; leave it out", tablefile.Listing(free))
	}
	return free, nil
}

// inferPrior takes bounds and scales from the flags, and otherwise from the table's own draws.
func (c *estimateCommand) inferPrior(in *estimateInput) error {
	in.joint = &prior.Joint{}
	var logged []string
	for j, name := range in.table.Parameters {
		column := in.table.Column(j)
		p := prior.Parameter{Name: name, Low: slices.Min(column), High: slices.Max(column), Log: slices.Contains(c.Log, name)}
		switch {
		case p.Low == p.High:
			return fault.At(c.Table, 0, "parameter %q is %v in every row, so there is nothing to estimate; leave it out of --parameters", name, p.Low)
		case !numeric.Defined(p.High - p.Low):
			return fault.At(c.Table, 0, "parameter %q has values too large to work with; rescale the column", name)
		case c.Log == nil && p.Low > 0 && evenerInLogs(column):
			p.Log, logged = true, append(logged, name)
		}
		in.joint.Free = append(in.joint.Free, p)
	}
	for _, text := range c.Bounds {
		name, limits, _ := strings.Cut(text, "=")
		lowText, highText, _ := strings.Cut(limits, ":")
		low, lowErr := strconv.ParseFloat(lowText, 64)
		high, highErr := strconv.ParseFloat(highText, 64)
		j := in.joint.Index(name)
		if j < 0 || lowErr != nil || highErr != nil || low >= high || !numeric.Defined(high-low) {
			return fault.Usage("--bounds %q is not understood; give one of --parameters and two rising numbers, as in T=0.02:0.8", text)
		}
		p := &in.joint.Free[j]
		p.Low, p.High, p.Log = low, high, p.Log && (low > 0 || c.Log != nil)
	}
	logged = slices.DeleteFunc(logged, func(name string) bool { return !in.joint.Free[in.joint.Index(name)].Log })
	if len(logged) > 0 {
		in.notes = append(in.notes, "Estimated on the log scale, where the table's draws are spread more evenly (--log chooses otherwise): "+strings.Join(logged, ", ")+".")
	}
	for _, name := range c.Log {
		if j := in.joint.Index(name); j < 0 && name != "none" || j >= 0 && in.joint.Free[j].Low <= 0 {
			return fault.Usage("--log %q is not a parameter whose values are all positive; name one of --parameters that is, or none", name)
		}
	}
	return nil
}

// evenerInLogs reports whether positive values have a median nearer the middle of their range on the log scale.
func evenerInLogs(values []float64) bool {
	var sample []float64
	for _, i := range abc.Spread(len(values), abc.PilotRows) {
		sample = append(sample, values[i])
	}
	slices.Sort(sample)
	low, median, high := numeric.SortedQuantile(sample, 0.01), numeric.SortedQuantile(sample, 0.5), numeric.SortedQuantile(sample, 0.99)
	// The margin leaves a narrow prior, which is even on both scales, on the plain one.
	return math.Abs(math.Log(median/low)/math.Log(high/low)-0.5)+0.05 < math.Abs((median-low)/(high-low)-0.5)
}
