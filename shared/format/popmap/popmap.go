// Package popmap reads population maps: which population each sample belongs to.
package popmap

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/tabular"
)

// MaxFields limits a map's rows times its columns.
const MaxFields = 2_000_000

// A Map is a population map, read against the samples of a VCF.
type Map struct {
	Entries []Entry  // the VCF's samples, in the map's order
	Others  []string // samples that the VCF lacks
	Absent  []Entry  // the same, with their populations
}

// An Entry places one sample.
type Entry struct {
	Sample, Population string
	Line               int
}

type row struct {
	line   int
	fields []string
}

func (r row) at(column int) string {
	if column < len(r.fields) {
		return r.fields[column]
	}
	return ""
}

var (
	sampleHeading     = regexp.MustCompile(`(?i)^(sample|ind|indiv|individual|specimen|name|i?id)s?([ _.-]?(id|name))?$`)
	populationHeading = regexp.MustCompile(`(?i)^(pop|population|deme|group|strata|stratum)s?([ _.-]?(id|name|code))?$`)
)

// Read reads a map. The column of samples is the one that names most of the VCF's, and the column
// of populations is the one that names the demes, if any are given. Without a VCF, samples is nil
// and the first column names them.
func Read(r io.Reader, path string, samples, demes []string) (*Map, error) {
	known := make(map[string]bool, len(samples))
	for _, name := range samples {
		known[name] = true
	}
	rows, err := readRows(r, path, known)
	if err != nil {
		return nil, err
	}
	if samples == nil {
		for _, r := range rows {
			known[r.at(0)] = len(r.fields) > 1 && !sampleHeading.MatchString(r.at(0))
		}
	}
	best := bestColumns(rows, func(field string) bool { return known[field] }, -1)
	if len(best) == 0 && samples == nil {
		return nil, fault.At(path, 0, "places no sample; each line needs a sample's name, a tab and its population")
	}
	if len(best) == 0 {
		return nil, fault.At(path, 0, "names none of the VCF's samples, which start %s; "+
			"each line needs a sample's name, a tab and its population",
			strings.Join(samples[:min(3, len(samples))], ", "))
	}
	sampleColumn := best[0]
	first := slices.IndexFunc(rows, func(r row) bool { return known[r.at(sampleColumn)] })
	var heading row
	if i := slices.IndexFunc(rows[:first], func(r row) bool {
		return sampleHeading.MatchString(r.at(sampleColumn)) ||
			slices.ContainsFunc(r.fields, populationHeading.MatchString) && len(r.fields) == len(rows[first].fields)
	}); i >= 0 {
		heading, rows = rows[i], rows[i+1:]
	}
	column, err := populationColumn(path, heading, rows, sampleColumn, demes)
	if err != nil {
		return nil, err
	}

	m, placed := &Map{}, map[string]Entry{}
	for _, r := range rows {
		entry := Entry{r.at(sampleColumn), r.at(column), r.line}
		earlier, repeated := placed[entry.Sample]
		switch {
		case repeated && known[entry.Sample] && earlier.Population != entry.Population:
			return nil, fault.At(path, r.line, "sample %q is in population %q here and in %q on line %d; delete one of the lines",
				entry.Sample, entry.Population, earlier.Population, earlier.Line)
		case repeated:
			continue
		case !known[entry.Sample]:
			if entry.Sample != "" && entry.Population != "" {
				m.Others, m.Absent = append(m.Others, entry.Sample), append(m.Absent, entry)
			}
		case entry.Population == "":
			return nil, fault.At(path, r.line, "sample %q has no population; add one or delete the line", entry.Sample)
		default:
			m.Entries = append(m.Entries, entry)
		}
		placed[entry.Sample] = entry
	}
	// A spreadsheet capitalises names and drops leading zeros, which would lose the sample.
	loosely := func(name string) string { return strings.TrimLeft(strings.ToLower(name), "0") }
	unplaced := map[string]string{}
	for _, name := range samples {
		if _, ok := placed[name]; !ok {
			unplaced[loosely(name)] = name
		}
	}
	for _, name := range m.Others {
		if meant, ok := unplaced[loosely(name)]; ok {
			return nil, fault.At(path, placed[name].Line, "sample %q is not in the VCF, which has %q; "+
				"spell it as the VCF does, or delete the line", name, meant)
		}
	}
	return m, nil
}

func readRows(r io.Reader, path string, known map[string]bool) ([]row, error) {
	var rows []row
	size := 0
	isKnown := func(field string) bool { return known[field] }
	err := tabular.Lines(r, path, func(line int, text string) error {
		fields := tabular.Fields(text)
		if strings.Contains(text, "\t\t") && len(fields) > 2 &&
			!slices.ContainsFunc(fields[1:len(fields)-1], func(f string) bool { return f != "" }) {
			fields = []string{fields[0], fields[len(fields)-1]} // aligned by hand
		}
		if spaced := strings.Fields(text[:min(len(text), 1<<12)]); !slices.ContainsFunc(fields, isKnown) &&
			slices.ContainsFunc(spaced, isKnown) {
			fields = spaced // The comma or semicolon was part of a field.
		}
		size += len(fields) + len(text)/64
		if size > MaxFields {
			return fault.At(path, line, "the map is larger than the limit of %d fields; check that it is the file you meant", MaxFields)
		}
		rows = append(rows, row{line, fields})
		return nil
	})
	return rows, err
}

// bestColumns returns the columns, other than skip, in which most fields match, or none if none does.
func bestColumns(rows []row, matches func(string) bool, skip int) []int {
	var counts, best []int
	for _, r := range rows {
		for i, field := range r.fields {
			if i == len(counts) {
				counts = append(counts, 0)
			}
			if i != skip && matches(field) {
				counts[i]++
			}
		}
	}
	most := slices.Max(append(counts, 1))
	for i, n := range counts {
		if n == most {
			best = append(best, i)
		}
	}
	return best
}

func populationColumn(path string, heading row, rows []row, sampleColumn int, demes []string) (int, error) {
	columns := bestColumns(rows, func(field string) bool { return slices.Contains(demes, field) }, sampleColumn)
	if len(columns) == 0 {
		columns = bestColumns([]row{heading}, populationHeading.MatchString, sampleColumn)
	}
	if len(columns) == 0 {
		columns = bestColumns(rows, func(field string) bool { return slices.Contains(demes, DemeName(field)) }, sampleColumn)
	}
	switch {
	case len(columns) == 0 && sampleColumn > 0 && !slices.ContainsFunc(rows, func(r row) bool { return len(r.fields) > sampleColumn+1 }):
		return sampleColumn - 1, nil
	case len(columns) == 0:
		return sampleColumn + 1, nil
	}
	for _, other := range columns[1:] {
		if i := slices.IndexFunc(rows, func(r row) bool { return r.at(other) != r.at(columns[0]) }); i >= 0 {
			return 0, fault.At(path, rows[i].line, "columns %d (%s) and %d (%s) could each be the population; delete one of them",
				columns[0]+1, rows[i].at(columns[0]), other+1, rows[i].at(other))
		}
	}
	return columns[0], nil
}

// LooseName returns what is left of a label without its case, its final full stop and its choice among equal Unicode forms.
func LooseName(label string) string {
	return strings.ToLower(DemeName(strings.TrimSuffix(norm.NFKC.String(label), ".")))
}

// DemeName returns the deme that a population's label stands for. Demes are named like
// identifiers, so "North Island" is North_Island and "2" is pop2.
func DemeName(label string) string {
	name := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '_'
	}, label)
	if strings.IndexFunc(name, unicode.IsDigit) == 0 {
		return "pop" + name
	}
	return name
}
