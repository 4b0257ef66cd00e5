package search

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strings"
	"text/scanner"

	"github.com/demeflow/demeflow/shared/format/popmap"
	"github.com/demeflow/demeflow/shared/model/analysis"
)

// MostPopulations is the limit of a search.
const MostPopulations = analysis.MaxSearched

// A clade has a bit for each population below a branch.
type clade uint

func (c clade) leaf() bool             { return c&(c-1) == 0 }
func (c clade) first() int             { return bits.TrailingZeros(uint(c)) }
func (c clade) holds(other clade) bool { return c&other == other }

// A tree lists its clades in rising order, so each comes after those that it holds.
type tree []clade

func (t tree) root() clade { return t[len(t)-1] }

// parent returns 0 for the root.
func (t tree) parent(c clade) clade {
	for _, other := range t {
		if other != c && other.holds(c) {
			return other
		}
	}
	return 0
}

// children returns first the one with the first population.
func (t tree) children(c clade) (a, b clade) {
	for _, other := range t {
		if other != c && c.holds(other) {
			b = other
		}
	}
	a = c &^ b
	if b.first() < a.first() {
		return b, a
	}
	return a, b
}

func (t tree) sibling(c clade) clade { return t.parent(c) &^ c }

func (t tree) newick(names []string) string {
	var write func(clade) string
	write = func(c clade) string {
		if c.leaf() {
			return names[c.first()]
		}
		a, b := t.children(c)
		return "(" + write(a) + "," + write(b) + ")"
	}
	return write(t.root()) + ";"
}

// join builds a tree by joining the two closest clades each time.
func join(populations int, distance func(a, b clade) float64) tree {
	var t, open tree
	for p := range populations {
		t, open = append(t, 1<<p), append(open, 1<<p)
	}
	for len(open) > 1 {
		least, first, second := math.Inf(1), 0, 1
		for j, b := range open {
			for i, a := range open[:j] {
				if d := distance(a, b); d < least {
					least, first, second = d, i, j
				}
			}
		}
		open[first] |= open[second]
		t, open = append(t, open[first]), slices.Delete(open, second, second+1)
	}
	slices.Sort(t)
	return t
}

// regraft makes a population the sister of another. It returns the tree, and for each of its clades the old one that it continues.
func (t tree) regraft(moved, beside clade) (tree, map[clade]clade) {
	from := map[clade]clade{moved | beside: t.parent(moved), moved: moved, beside: beside}
	for _, c := range t {
		if rest := c &^ moved; rest != 0 && rest != beside && c != t.parent(moved) {
			if rest.holds(beside) {
				rest |= moved
			}
			from[rest] = c
		}
	}
	return slices.Sorted(maps.Keys(from)), from
}

// parseNewick reads a tree of two-way splits that has each population once. Lengths and inner labels are skipped.
func parseNewick(text string, names []string) (tree, error) {
	var s scanner.Scanner
	s.Init(strings.NewReader(strings.ReplaceAll(text, "'", "")))
	s.Mode, s.Error = scanner.ScanIdents, func(*scanner.Scanner, string) {}
	s.IsIdentRune = func(r rune, _ int) bool { return r > 0 && !strings.ContainsRune("(),:; \t\r\n", r) }
	var t tree
	token := s.Scan()
	var read func(depth int) (clade, error)
	read = func(depth int) (c clade, err error) {
		switch {
		case token == '(' && depth < MostPopulations:
			for _, end := range ",)" {
				token = s.Scan()
				child, err := read(depth + 1)
				if err != nil {
					return 0, err
				}
				c |= child
				if token != end {
					return 0, errors.New("every split must have two sides, as in ((A,B),C);")
				}
			}
			token = s.Scan()
			if token == scanner.Ident {
				token = s.Scan()
			}
		case token == scanner.Ident:
			p := slices.Index(names, popmap.DemeName(s.TokenText()))
			if p < 0 || slices.Contains(t, 1<<p) {
				return 0, fmt.Errorf("%q is no population, or comes twice; name each of %s once", s.TokenText(), strings.Join(names, ", "))
			}
			c, token = 1<<p, s.Scan()
		default:
			return 0, errors.New("this is not a tree of the populations; write it as in ((A,B),C);")
		}
		if token == ':' {
			s.Scan()
			token = s.Scan()
		}
		t = append(t, c)
		return c, nil
	}
	if _, err := read(0); err != nil {
		return nil, err
	}
	if token == ';' {
		token = s.Scan()
	}
	if token != scanner.EOF || len(t) != 2*len(names)-1 {
		return nil, fmt.Errorf("the tree must have each of %s once, and nothing after it", strings.Join(names, ", "))
	}
	slices.Sort(t)
	return t, nil
}
