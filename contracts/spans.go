package contracts

import (
	"slices"
	"sort"
)

// maxBlocks bounds a stage, so that no sum of block numbers overflows.
const maxBlocks = 1 << 50

// A Span is the blocks [First, End) of a stage.
type Span struct {
	First int `msgpack:"First"`
	End   int `msgpack:"End"`
}

// Len returns the number of blocks.
func (s Span) Len() int { return s.End - s.First }

func (s Span) valid() bool { return 0 <= s.First && s.First < s.End && s.End <= maxBlocks }

// Spans is a set of blocks, as spans in order that neither overlap nor touch. Work finishes nearly
// in order, so it stays as short as the number of jobs in flight.
type Spans []Span

// Add puts a span's blocks in the set.
func (s *Spans) Add(span Span) {
	set := *s
	from := sort.Search(len(set), func(i int) bool { return set[i].End >= span.First })
	to := from
	for ; to < len(set) && set[to].First <= span.End; to++ {
		span = Span{min(span.First, set[to].First), max(span.End, set[to].End)}
	}
	*s = slices.Replace(set, from, to, span)
}

// Covers reports whether all of a span's blocks are in the set.
func (s Spans) Covers(span Span) bool { return s.Gap(span).Len() == 0 }

// Gap returns the first run of blocks within a span that the set lacks. It is empty if there is none.
func (s Spans) Gap(within Span) Span {
	i := sort.Search(len(s), func(i int) bool { return s[i].End > within.First })
	if i < len(s) && s[i].First <= within.First {
		within.First = min(s[i].End, within.End)
		i++
	}
	if i < len(s) {
		within.End = min(within.End, s[i].First)
	}
	return within
}

// Len returns the number of blocks in the set.
func (s Spans) Len() int {
	n := 0
	for _, span := range s {
		n += span.Len()
	}
	return n
}

func (s Spans) valid() bool {
	for i, span := range s {
		if !span.valid() || (i > 0 && span.First <= s[i-1].End) {
			return false
		}
	}
	return true
}
