// Package regions reads the files that describe a genome: BED and GFF regions, tables of locus
// lengths and rate maps. Coordinates start at 0, and a region excludes its end.
package regions

import (
	"cmp"
	"slices"
	"sort"
	"strings"
)

// A Span is the bases [Start, End) of a chromosome.
type Span struct{ Start, End int64 }

// Len returns the number of bases.
func (s Span) Len() int64 { return s.End - s.Start }

// A Region is a span of a named chromosome, from a line of a file.
type Region struct {
	Chrom string
	Span
	Line  int
	Label string // a BED file's fourth column
}

// A Set has, for each chromosome, spans that are in order and apart.
type Set map[string][]Span

// NewSet returns the bases within flank of any region.
func NewSet(regions []Region, flank int64) Set {
	set := Set{}
	for _, r := range regions {
		set[r.Chrom] = append(set[r.Chrom], Span{max(r.Start-flank, 0), r.End + flank})
	}
	for chrom, spans := range set {
		set[chrom] = Merge(spans)
	}
	return set
}

// Merge sorts spans in place, drops the empty ones and joins those that touch.
func Merge(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	merged := spans[:0]
	for _, s := range spans {
		if n := len(merged); n > 0 && s.Start <= merged[n-1].End {
			merged[n-1].End = max(merged[n-1].End, s.End)
		} else if s.Len() > 0 {
			merged = append(merged, s)
		}
	}
	return merged
}

// Overlapping returns those of the merged spans that share a base with within.
func Overlapping(spans []Span, within Span) []Span {
	spans = spans[sort.Search(len(spans), func(i int) bool { return spans[i].End > within.Start }):]
	return spans[:sort.Search(len(spans), func(i int) bool { return spans[i].Start >= within.End })]
}

// Clip appends to dst the parts of the merged spans that lie within.
func Clip(dst, spans []Span, within Span) []Span {
	for _, s := range Overlapping(spans, within) {
		dst = append(dst, Span{max(s.Start, within.Start), min(s.End, within.End)})
	}
	return dst
}

// Outside appends to dst the parts of within that none of the merged spans covers.
func Outside(dst, spans []Span, within Span) []Span {
	at := within.Start
	for _, s := range Overlapping(spans, within) {
		if s.Start > at {
			dst = append(dst, Span{at, s.Start})
		}
		at = s.End
	}
	if at < within.End {
		dst = append(dst, Span{at, within.End})
	}
	return dst
}

// Bases returns the total length of spans.
func Bases(spans []Span) int64 {
	var n int64
	for _, s := range spans {
		n += s.Len()
	}
	return n
}

// CompareNames orders names as people do: chr2 before chr10.
func CompareNames(a, b string) int {
	x, y := a, b
	for x != "" && y != "" {
		m, n := digits(x), digits(y)
		if m == 0 || n == 0 {
			if x[0] != y[0] {
				return cmp.Compare(x[0], y[0])
			}
			x, y = x[1:], y[1:]
			continue
		}
		p, q := strings.TrimLeft(x[:m], "0"), strings.TrimLeft(y[:n], "0")
		if c := cmp.Or(cmp.Compare(len(p), len(q)), strings.Compare(p, q)); c != 0 {
			return c
		}
		x, y = x[m:], y[n:]
	}
	return cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(a, b))
}

func digits(s string) int {
	n := 0
	for n < len(s) && s[n]-'0' <= 9 {
		n++
	}
	return n
}
