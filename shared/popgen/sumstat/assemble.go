package sumstat

import (
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/fault"
)

// An assembly turns declared statistics into a set's terms, columns and lines, each listed once.
type assembly struct {
	Set
	termAt    map[term]int
	lineAt    map[string]int
	hasColumn map[string]bool
}

func assemble(b *builder, requests []request) (*Set, error) {
	a := assembly{termAt: map[term]int{}, lineAt: map[string]int{}, hasColumn: map[string]bool{}}
	for _, r := range requests {
		means, variances := true, r.variances
		if len(b.Moments) > 0 {
			means, variances = slices.Contains(b.Moments, "mean"), slices.Contains(b.Moments, "variance")
		}
		b.statistics = nil
		r.build(b)
		for _, s := range b.statistics {
			inferred := !r.tabulated && (!s.repeat || r.only != "")
			if r.only != "" && s.name != r.only || !inferred && !b.Tabulate {
				continue
			}
			l := a.line(s, variances || b.Tabulate)
			if err := a.addLine(l); err != nil {
				return nil, err
			}
			if inferred && (means || s.overall != nil) {
				a.addColumn(l.mean)
			}
			if inferred && variances && s.overall == nil {
				a.addColumn(l.variance)
			}
		}
	}
	if len(a.columns) == 0 {
		return nil, fault.Usage("the samples are too small for %s; use the default set", strings.Join(b.Names, ", "))
	}
	a.plan = b.plan
	return &a.Set, nil
}

func (a *assembly) line(s statistic, withVariance bool) line {
	if s.overall != nil {
		finish := func(means []float64, _ float64) float64 { return s.overall(means) }
		return line{mean: column{s.name, a.indices(s.terms...), finish}, defined: -1}
	}
	value, flag := term{slot: s.value}, term{slot: s.defined}
	l := line{mean: column{s.name, a.indices(value, flag), mean}, defined: -1}
	if withVariance {
		l.variance = column{"var_" + s.name, a.indices(value, term{s.value, true}, flag), variance}
	}
	if s.defined != always {
		l.defined = a.termAt[flag]
	}
	return l
}

func (a *assembly) indices(terms ...term) []int {
	var indices []int
	for _, t := range terms {
		if t.slot == always {
			continue
		}
		if _, ok := a.termAt[t]; !ok {
			a.termAt[t] = len(a.terms)
			a.terms = append(a.terms, t)
		}
		indices = append(indices, a.termAt[t])
	}
	return indices
}

func (a *assembly) addLine(l line) error {
	at, seen := a.lineAt[l.mean.name]
	switch {
	case !seen:
		a.lineAt[l.mean.name] = len(a.lines)
		a.lines = append(a.lines, l)
	case !slices.Equal(a.lines[at].mean.terms, l.mean.terms):
		return fault.Usage("the populations' names give two statistics the name %s; rename a population", l.mean.name)
	case l.variance.finish != nil:
		a.lines[at] = l
	}
	return nil
}

func (a *assembly) addColumn(c column) {
	if !a.hasColumn[c.name] {
		a.hasColumn[c.name] = true
		a.columns = append(a.columns, c)
	}
}
