package regions

import (
	"cmp"
	"io"
	"maps"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/tabular"
)

// maxRate is far above any rate per base and generation, and below a map in cM/Mb taken for one.
const maxRate = 1e-3

// A Rated span has one rate, per base and generation.
type Rated struct {
	Span
	Rate float64
	line int
}

// A RateMap has, for each chromosome, rated spans in order. A map of one unnamed chromosome is under "".
type RateMap map[string][]Rated

// mapColumns says where a map has each quantity, or -1. A row is a span if it has an end, and
// otherwise a point, from which its rate holds or at which its genetic position lies.
type mapColumns struct {
	chrom, start, end, rate, genetic int
	unit                             float64 // of the rate
}

// ReadRates reads a rate map: rows of chromosome, start, end and rate per base and generation; a
// genetic map whose header names its columns, as HapMap's and SHAPEIT's do; or a PLINK map.
func ReadRates(r io.Reader, path string) (RateMap, error) {
	rates := RateMap{}
	var heading []string
	var c mapColumns
	err := rows(r, path, func(fields []string) { heading = fields }, func(line int, fields []string) error {
		if len(rates) == 0 {
			c = findMapColumns(heading, fields)
			if c.start < 0 || max(c.rate, c.genetic) < 0 {
				return fault.At(path, line,
					"is not a rate map; give a HapMap file with its header, or rows of chromosome, start, end and rate")
			}
		}
		value := c.rate
		if value < 0 {
			value = c.genetic
		}
		if need := max(c.chrom, c.start, c.end, value) + 1; len(fields) < need {
			return fault.At(path, line, "the row has %d columns, where the map needs %d; complete or delete it", len(fields), need)
		}
		end := c.end
		if end < 0 {
			end = c.start
		}
		span, err := parseSpan(path, line, fields, c.start, end, 0)
		if err != nil {
			return err
		}
		x, err := strconv.ParseFloat(fields[value], 64)
		if err != nil || !(x >= 0) {
			return fault.At(path, line, "%.40q must be a number from 0 up, with a decimal point; leave out the rows whose rate is unknown",
				fields[value])
		}
		chrom := ""
		if c.chrom >= 0 {
			chrom = fields[c.chrom]
		}
		rates[chrom] = append(rates[chrom], Rated{span, x, line})
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, chrom := range slices.Sorted(maps.Keys(rates)) {
		if rates[chrom], err = c.finish(path, rates[chrom]); err != nil {
			return nil, err
		}
	}
	if c.rate < 0 {
		for _, chrom := range slices.Sorted(maps.Keys(rates)) {
			// A real map may have no crossover on a short scaffold.
			if spans := rates[chrom]; Mean(spans) == 0 && (len(spans) >= 100 || !rates.recombines()) {
				return nil, fault.At(path, spans[0].line, "the map has no genetic distances on this chromosome: its cM column never rises, "+
					"and 0 is PLINK's \"unknown\"; give a real map, or a number or a prior as the rate")
			}
		}
	}
	return rates, nil
}

func (m RateMap) recombines() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(m)), func(spans []Rated) bool { return Mean(spans) > 0 })
}

// finish turns a chromosome's rows into spans with rates per base.
func (c mapColumns) finish(path string, rows []Rated) ([]Rated, error) {
	slices.SortStableFunc(rows, func(a, b Rated) int { return cmp.Compare(a.Start, b.Start) })
	var spans []Rated
	for i, row := range rows {
		if c.end < 0 && i+1 < len(rows) {
			row.End = rows[i+1].Start
		}
		if row.Len() == 0 {
			continue
		}
		if c.rate < 0 {
			row.Rate = (rows[i+1].Rate - row.Rate) / 100 / float64(row.Len())
		} else {
			row.Rate *= c.unit
		}
		if n := len(spans); n > 0 && row.Start < spans[n-1].End {
			return nil, fault.At(path, row.line, "the span overlaps that of line %d; give each base one rate", spans[n-1].line)
		}
		if !(row.Rate >= 0 && row.Rate <= maxRate) {
			return nil, fault.At(path, row.line, "the rate comes to %g a base and generation; it must be from 0 to %g, or be headed cM/Mb",
				row.Rate, maxRate)
		}
		spans = append(spans, row)
	}
	if len(spans) == 0 {
		return nil, fault.At(path, rows[0].line, "the map covers no base of this chromosome; give it two positions or more")
	}
	return spans, nil
}

var (
	chromHeading   = regexp.MustCompile(`(?i)^(chr|chrom|chromosome|contig|scaffold)$`)
	startHeading   = regexp.MustCompile(`(?i)^(p?pos|bp$|start|left|begin|chromstart)`)
	endHeading     = regexp.MustCompile(`(?i)^(end|right|stop|chromend)`)
	rateHeading    = regexp.MustCompile(`(?i)rate|cm.?(per.?)?mb`)
	perMegabase    = regexp.MustCompile(`(?i)cm.?(per.?)?mb`)
	geneticHeading = regexp.MustCompile(`(?i)^(cm|gpos.*|(genetic.?)?map.*)$`)
)

func findMapColumns(heading, first []string) mapColumns {
	find := func(r *regexp.Regexp) int { return slices.IndexFunc(heading, r.MatchString) }
	c := mapColumns{find(chromHeading), find(startHeading), find(endHeading), find(rateHeading), find(geneticHeading), 1}
	if c.start < 0 && len(first) == 4 {
		if _, isBED := tabular.Count(first[1]); isBED {
			return mapColumns{0, 1, 2, 3, -1, 1}
		}
		return mapColumns{0, 3, -1, -1, 2, 1} // PLINK: chromosome, name, cM, position
	}
	if c.end >= 0 {
		c.genetic = -1
		if c.rate < 0 && len(first) == c.end+2 {
			c.rate = c.end + 1
		}
	}
	switch inCM := 0 <= c.rate && c.rate < len(heading) && strings.Contains(strings.ToLower(heading[c.rate]), "cm"); {
	case inCM && !perMegabase.MatchString(heading[c.rate]):
		c.rate = -1 // Plain cM, or cM/kb, is not a unit that we know.
	case inCM || c.rate >= 0 && c.genetic >= 0:
		c.unit = 1e-8
	}
	return c
}

// Mean returns the average rate of the bases that spans cover.
func Mean(spans []Rated) float64 {
	var sum, bases float64
	for _, s := range spans {
		sum, bases = sum+s.Rate*float64(s.Len()), bases+float64(s.Len())
	}
	return sum / bases
}

// Cover returns the rates of every base of within, and how many bases took the fallback because
// spans do not reach them.
func Cover(spans []Rated, within Span, fallback float64) (covering []Rated, filled int64) {
	at := within.Start
	extend := func(end int64, rate float64) {
		if end > at {
			covering, at = append(covering, Rated{Span: Span{at, end}, Rate: rate}), end
		}
	}
	for _, s := range spans[sort.Search(len(spans), func(i int) bool { return spans[i].End > at }):] {
		if s.Start >= within.End {
			break
		}
		filled += max(s.Start-at, 0)
		extend(s.Start, fallback)
		extend(min(s.End, within.End), s.Rate)
	}
	filled += within.End - at
	extend(within.End, fallback)
	return covering, filled
}
