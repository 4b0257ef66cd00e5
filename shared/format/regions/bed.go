package regions

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/tabular"
)

var errEnough = errors.New("the rest of the file is not needed")

// rows calls visit with the fields of each row, after any titles, which it passes to heading.
func rows(r io.Reader, path string, heading func([]string), visit func(line int, fields []string) error) error {
	n, headed := 0, false
	err := tabular.Lines(r, path, func(line int, text string) error {
		if n > 0 && text[0] == '>' {
			return errEnough // GFF3 may end with the sequences.
		}
		fields := tabular.Fields(text)
		switch word, _, _ := strings.Cut(strings.ReplaceAll(text[:min(len(text), 8)], "\t", " "), " "); {
		case len(fields) == 0 || word == "track" || word == "browser":
			return nil
		case n == 0 && !headed && tabular.IsHeading(fields):
			heading(fields)
			headed = len(fields) > 1 && strings.ContainsAny(text, "\t,;") && slices.ContainsFunc(fields, func(name string) bool {
				return lengthHeading.MatchString(name) || startHeading.MatchString(name)
			})
			return nil
		}
		n++
		return visit(line, fields)
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	if err == nil && n == 0 {
		return fault.At(path, 0, "has no rows of data; check that it is the file you meant")
	}
	return err
}

// ReadBED reads the regions of a BED file, or the features of a GFF or GTF file.
func ReadBED(r io.Reader, path string) ([]Region, error) {
	var regions []Region
	chrom, label := "", ""
	err := rows(r, path, func([]string) {}, func(line int, fields []string) error {
		if fields[0] != chrom {
			chrom = strings.Clone(fields[0]) // Rows share it, and let go of their lines.
		}
		if len(fields) < 4 || isGFF(fields) {
			label = ""
		} else if fields[3] != label {
			label = strings.Clone(fields[3])
		}
		from, to, first := 1, 2, int64(0)
		if isGFF(fields) {
			switch fields[2] {
			case "region", "chromosome", "scaffold", "supercontig", "contig":
				return nil // These span a whole sequence, and are no feature of it.
			}
			from, to, first = 3, 4, 1
		}
		span, err := parseSpan(path, line, fields, from, to, first)
		regions = append(regions, Region{chrom, span, line, label})
		return err
	})
	return regions, err
}

func isGFF(fields []string) bool {
	return len(fields) >= 8 && len(fields[6]) == 1 && strings.Contains("+-.?", fields[6]) && strings.TrimLeft(fields[2], "0123456789") != ""
}

// parseSpan reads a start and an end, in a file whose first base has the given number.
func parseSpan(path string, line int, fields []string, from, to int, first int64) (Span, error) {
	if len(fields) <= to {
		return Span{}, fault.At(path, line, "the row has %d columns; it needs a chromosome, a start and an end, separated by tabs",
			len(fields))
	}
	start, startOK := tabular.Count(fields[from])
	end, endOK := tabular.Count(fields[to])
	start -= first
	if !startOK || !endOK || start < 0 {
		return Span{}, fault.At(path, line, "start %.40q and end %.40q must be whole numbers from %d up, without thousands separators",
			fields[from], fields[to], first)
	}
	if end < start {
		return Span{}, fault.At(path, line, "the region ends at %d, before its start at %d; put the smaller number first", end, start+first)
	}
	return Span{start, end}, nil
}
