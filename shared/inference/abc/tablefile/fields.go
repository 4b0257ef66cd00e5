package tablefile

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
)

// separatorOf returns the first of tab, semicolon and comma that a header has outside quotes, or else a space.
func separatorOf(header []byte) byte {
	var bare []byte
	for i, part := range bytes.Split(bytes.TrimRight(header, " \t"), []byte{'"'}) {
		if i%2 == 0 {
			bare = append(bare, part...)
		}
	}
	for _, c := range []byte("\t;,") {
		if bytes.IndexByte(bare, c) >= 0 {
			return c
		}
	}
	return ' '
}

// split returns a line's fields, without their quotes or the blanks round them. They are valid until the next call.
func (r *Reader) split(line []byte) [][]byte {
	blanks := " \t\u00a0"
	if r.separator == ' ' {
		line = bytes.Trim(line, blanks)
	}
	r.fields = r.fields[:0]
	start, quoted := 0, false
	for i := 0; i <= len(line); i++ {
		if i < len(line) && line[i] == '"' {
			quoted = !quoted
		}
		if i < len(line) && (quoted || line[i] != r.separator && (r.separator != ' ' || line[i] != '\t')) {
			continue
		}
		if field := bytes.Trim(line[start:i], blanks); r.separator != ' ' || len(field) > 0 {
			if len(field) >= 2 && field[0] == '"' && field[len(field)-1] == '"' {
				field = bytes.ReplaceAll(field[1:len(field)-1], []byte(`""`), []byte(`"`))
			}
			r.fields = append(r.fields, field)
		}
		start = i + 1
	}
	return r.fields
}

// parseNumber reads a field. Whatever R, C, msABC or a spreadsheet writes for an undefined value is NaN.
// Decimal commas go with semicolons, as R's write.csv2 writes them.
func parseNumber(field []byte, decimalComma bool) (float64, bool) {
	if decimalComma {
		field = bytes.Replace(field, []byte(","), []byte("."), 1)
	}
	if x, n := scanNumber(field); n == len(field) && n > 0 {
		return x, true
	}
	switch string(bytes.ToLower(bytes.TrimLeft(field, "+-"))) {
	case "na", "nan", "inf", "infinity", "n/a", "#n/a", "nan(ind)":
		return math.NaN(), true
	}
	return math.NaN(), len(field) == 0
}

// scanPlain reads a row of bare finite numbers, which nearly all rows are, in one pass. Field j goes
// to row[destinations[j]], unless that is negative. It reports false for any other line.
func scanPlain(line []byte, separator byte, destinations []int, row []float64) bool {
	for j, k := range destinations {
		if j > 0 {
			if len(line) == 0 || line[0] != separator {
				return false
			}
			line = line[1:]
		}
		x, n := scanNumber(line)
		switch {
		case k >= 0 && n == 0:
			return false
		case k >= 0:
			row[k] = x
		case n == 0 && len(line) > 0 && line[0] == '"': // R quotes row names.
			if n = bytes.IndexByte(line[1:], '"') + 2; n < 2 {
				return false
			}
		case n == 0:
			return false
		}
		line = line[n:]
	}
	return len(line) == 0 || len(line) == 1 && line[0] == separator
}

// Every power of ten that a float64 holds exactly.
var powersOfTen = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// scanNumber reads a finite decimal number from the start of text, and returns its length, or 0.
// When its digits and their power of ten are both exact, one division rounds correctly (Clinger
// 1990); that is several times faster than strconv, which gets the rest.
func scanNumber(text []byte) (float64, int) {
	i, sign := 0, 1.0
	if len(text) > 0 && text[0] == '-' {
		i, sign = 1, -1
	} else if len(text) > 0 && text[0] == '+' {
		i = 1
	}
	var digits uint64
	count, decimals := -i, 0
	for ; i < len(text) && text[i]-'0' < 10; i++ {
		digits = digits*10 + uint64(text[i]-'0')
	}
	count += i
	if i < len(text) && text[i] == '.' {
		i++
		point := i
		for ; i < len(text) && text[i]-'0' < 10; i++ {
			digits = digits*10 + uint64(text[i]-'0')
		}
		decimals = i - point
	}
	if count += decimals; count == 0 {
		return 0, 0
	}
	if i < len(text) && text[i]|0x20 == 'e' {
		for i++; i < len(text) && (text[i]-'0' < 10 || text[i] == '-' || text[i] == '+'); {
			i++
		}
	} else if count <= 19 && digits < 1<<53 {
		return sign * float64(int64(digits)) / powersOfTen[decimals], i
	}
	x, err := strconv.ParseFloat(string(text[:i]), 64)
	if err != nil {
		return 0, 0
	}
	return x, i
}

var word = regexp.MustCompile(`\S+`)

// align fills in the blank cells of a table in fixed columns, as DIYABC writes the parameters that a
// row's scenario lacks. Each field must lie under one name, and otherwise they are returned as they are.
func (r *Reader) align(line []byte, fields [][]byte) [][]byte {
	if r.spans == nil {
		r.spans = word.FindAllIndex(r.header, -1)
	}
	aligned, column := make([][]byte, len(r.spans)), 0
	for _, at := range word.FindAllIndex(line, -1) {
		for column < len(r.spans) && r.spans[column][1] <= at[0] {
			column++
		}
		if column == len(r.spans) || r.spans[column][0] >= at[1] || column+1 < len(r.spans) && r.spans[column+1][0] < at[1] {
			return fields
		}
		aligned[column] = line[at[0]:at[1]]
		column++
	}
	if column < len(r.spans) { // The row is cut short.
		return fields
	}
	return aligned
}
