package tablefile

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/inference/abc"
)

// ReadObserved reads observed statistics, a row for each data set, to go with a table. Nil statistics
// mean all that the file names, apart from the parameters and msABC's other p_ columns. The output of
// `demeflow stats`, which has a line for each statistic, is read too; it lists more than a table
// needs, so there nil means those that the table has.
func (r *Reader) ReadObserved(table *Reader, parameters, statistics []string) (*abc.Table, error) {
	if slices.Equal(r.Columns[:min(3, len(r.Columns))], []string{"statistic", "mean", "variance"}) {
		return r.readLines(table, statistics)
	}
	if statistics == nil {
		statistics = slices.DeleteFunc(slices.Clone(r.Columns), func(name string) bool {
			return slices.Contains(parameters, name) || strings.HasPrefix(name, "p_")
		})
		if i := slices.IndexFunc(statistics, func(name string) bool { return !slices.Contains(table.Columns, name) }); i >= 0 {
			return nil, r.Errorf("names the statistic %s, which is not a column of %s (%s); correct the name, or choose with --statistics",
				Listing(statistics[i:i+1]), table.name, Listing(table.Columns))
		}
	}
	if len(statistics) == 0 {
		return nil, r.Errorf("names no statistic; give it a header of the table's statistics and a row of their observed values")
	}
	return r.Read(nil, statistics)
}

func (r *Reader) readLines(table *Reader, statistics []string) (*abc.Table, error) {
	observed := &abc.Table{}
	for {
		line, err := r.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		fields := r.split(line)
		if len(fields) < r.skip+3 {
			return nil, r.lineErrorf("has %d fields; give a statistic, its mean and its variance", len(fields))
		}
		fields = fields[r.skip:]
		for k, name := range []string{string(fields[0]), "var_" + string(fields[0])} {
			if !slices.Contains(table.Columns, name) {
				continue
			}
			x, ok := parseNumber(fields[1+k], r.separator == ';')
			if !ok || slices.Contains(observed.Statistics, name) {
				return nil, r.lineErrorf("%q is listed twice or has no number; give each statistic once, with a number or NA", name)
			}
			observed.Statistics, observed.Stats = append(observed.Statistics, name), append(observed.Stats, x)
		}
	}
	if statistics == nil {
		// The table's order makes the result that of the run which wrote it.
		statistics = slices.DeleteFunc(slices.Clone(table.Columns), func(name string) bool { return !slices.Contains(observed.Statistics, name) })
	}
	chosen, ok := observed.Select(statistics)
	if !ok || len(statistics) == 0 {
		return nil, r.Errorf("and %s do not share the statistics that are needed (they share %d: %s); compute both with the same statistics",
			table.name, len(observed.Statistics), Listing(observed.Statistics))
	}
	return chosen, nil
}
