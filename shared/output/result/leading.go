package result

import (
	"slices"
	"strings"
)

// Leading returns the parameters that a summary shows. A search names more than a reader needs: one split for
// several pairs, rates that are 0, and changes that most histories lack.
func (r *Result) Leading() Named[Parameter] {
	s := r.Search
	if s == nil {
		return r.Parameters
	}
	repeated := s.repeatedPairs()
	return slices.DeleteFunc(slices.Clone(r.Parameters), func(entry Entry[Parameter]) bool {
		name, p := entry.Name, entry.Value
		if IsTwin(entry) {
			name = strings.TrimSuffix(name, YearsSuffix)
		}
		kind, rest, _ := strings.Cut(name, "_")
		if share, some := s.Share.Get(name); some && share < 0.5 {
			return true
		}
		switch kind {
		case "m":
			return p.Q975 == 0
		case "T", "N":
			return slices.Contains(repeated, strings.TrimPrefix(rest, "ancestor_"))
		}
		return p.Verdict == HardlyInformed
	})
}

// repeatedPairs returns, as A_B, each pair whose split in the best tree is also that of an earlier pair.
func (s *Search) repeatedPairs() (pairs []string) {
	if len(s.Trees) == 0 {
		return nil
	}
	clades := Clades(s.Trees[0].Newick)
	seen := map[int]bool{}
	for i, a := range s.Populations {
		for _, b := range s.Populations[i+1:] {
			split := slices.IndexFunc(clades, func(clade []string) bool { return slices.Contains(clade, a) && slices.Contains(clade, b) })
			if seen[split] {
				pairs = append(pairs, a+"_"+b)
			}
			seen[split] = true
		}
	}
	return pairs
}

// Clades returns the populations below each split of a Newick tree, a clade before those that hold it.
func Clades(newick string) (clades [][]string) {
	var names []string
	var starts []int
	for token := range strings.FieldsSeq(strings.NewReplacer("(", " ( ", ")", " ) ", ",", " ", ";", "").Replace(newick)) {
		switch top := len(starts) - 1; {
		case token == "(":
			starts = append(starts, len(names))
		case token == ")" && top >= 0:
			clades, starts = append(clades, slices.Clone(names[starts[top]:])), starts[:top]
		default:
			names = append(names, token)
		}
	}
	return clades
}

// Once returns the parameters with each time only once: in years, if they are known.
func Once(all Named[Parameter]) Named[Parameter] {
	return slices.DeleteFunc(slices.Clone(all), func(entry Entry[Parameter]) bool {
		twin, ok := all.Get(entry.Name + YearsSuffix)
		return ok && twin.Unit == Years
	})
}
