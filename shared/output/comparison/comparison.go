// Package comparison puts several results side by side, and says which conclusions hold in all.
package comparison

import (
	"cmp"
	"maps"
	"slices"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/result"
)

// A Comparison is comparison.json.
type Comparison struct {
	Format  int    `json:"format"`
	Version string `json:"version"`
	Runs    []Head `json:"runs"`
	// Holds and Differs are conclusions, as sentences.
	Holds   []string `json:"holds"`
	Differs []string `json:"differs"`
	Caveats []string `json:"caveats,omitempty"`
	// Settings has each key in which the runs differ, with its value in each; empty where it is unset.
	Settings   result.Named[[]string] `json:"settings,omitempty"`
	Quantities []Quantity             `json:"quantities"`
}

// A Head sums up one run.
type Head struct {
	Label    string   `json:"label"`
	Method   string   `json:"method"`
	Model    string   `json:"model,omitempty"`
	PValue   *float64 `json:"p_value,omitempty"`
	Findings []string `json:"findings,omitempty"` // their codes
}

// A Quantity is one thing that several runs estimate, whatever each calls it.
type Quantity struct {
	Meaning string `json:"meaning"`
	Unit    string `json:"unit,omitempty"`
	// Agree says that some value lies in every run's 95% interval, and Range spans them all, and the robust ones.
	Agree     bool       `json:"agree"`
	Range     [2]float64 `json:"range"`
	Estimates []Estimate `json:"estimates"`

	role    analysis.Role
	leading bool // some run shows it in its summary
}

// An Estimate is one run's.
type Estimate struct {
	Run  string `json:"run"`
	Name string `json:"parameter"`
	result.Parameter
}

// New compares runs.
func New(runs []*Run) *Comparison {
	c := &Comparison{Format: result.Format, Version: result.Version(), Holds: []string{}, Differs: []string{}, Quantities: []Quantity{}}
	var settings []map[string]string
	var keys []string
	for _, r := range runs {
		head := Head{Label: r.Label, Method: r.Method, Model: r.Model}
		if r.AllRejected() {
			head.Model = "none fits"
		}
		if r.Fit != nil {
			head.PValue = &r.Fit.PValue
		}
		for _, f := range r.Findings {
			if !slices.Contains(head.Findings, f.Code) {
				head.Findings = append(head.Findings, f.Code)
			}
		}
		c.Runs, settings = append(c.Runs, head), append(settings, r.settings())
		keys = slices.AppendSeq(keys, maps.Keys(settings[len(settings)-1]))
		c.add(r)
	}
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		var values []string
		for _, s := range settings {
			values = append(values, s[key])
		}
		if slices.Min(values) != slices.Max(values) {
			c.Settings.Add(key, values)
		}
	}
	c.tidy()
	c.conclude(runs)
	return c
}

// pairwise takes a role apart, so that runs with other trees, or with one size for two populations, can be matched.
func pairwise(role analysis.Role) (roles []analysis.Role) {
	for _, a := range role.First {
		if role.Kind == analysis.PresentSize {
			roles = append(roles, analysis.SizeRole(a))
		}
		for _, b := range role.Second {
			first, second := []string{min(a, b)}, []string{max(a, b)}
			switch {
			case role.Kind == analysis.SplitTime:
				roles = append(roles, analysis.SplitRole(first, second))
			case role.Kind == analysis.AncestorSize:
				roles = append(roles, analysis.AncestorRole(first, second))
			case role.Kind == analysis.Migration && a != b:
				roles = append(roles, analysis.MigrationRole(a, b))
			}
		}
	}
	if roles == nil {
		return []analysis.Role{role}
	}
	return roles
}

func (c *Comparison) add(r *Run) {
	leading := r.Leading()
	for _, entry := range r.Parameters {
		p := entry.Value
		for _, role := range pairwise(p.Role) {
			meaning := role.Words
			if meaning == "" || meaning == analysis.SpanWords {
				meaning = entry.Name
			}
			i := slices.IndexFunc(c.Quantities, func(q Quantity) bool { return q.Meaning == meaning && q.Unit == p.Unit })
			if i < 0 {
				i = len(c.Quantities)
				c.Quantities = append(c.Quantities, Quantity{Meaning: meaning, Unit: p.Unit, role: role})
			}
			if _, ok := leading.Get(entry.Name); ok {
				c.Quantities[i].leading = true
			}
			if q := &c.Quantities[i]; !slices.ContainsFunc(q.Estimates, func(e Estimate) bool { return e.Run == r.Label }) {
				q.Estimates = append(q.Estimates, Estimate{r.Label, entry.Name, p})
			}
		}
	}
}

// tidy drops what only one run has and what repeats another row, orders the rest, and judges each.
func (c *Comparison) tidy() {
	var kept []Quantity
	for _, q := range c.Quantities {
		repeats := slices.ContainsFunc(kept, func(other Quantity) bool {
			return slices.EqualFunc(q.Estimates, other.Estimates, func(x, y Estimate) bool { return x.Run == y.Run && x.Name == y.Name })
		})
		if len(q.Estimates) < 2 || repeats {
			continue
		}
		shared := [2]float64{q.Estimates[0].Q025, q.Estimates[0].Q975}
		q.Range = shared
		for _, e := range q.Estimates {
			q.Range = [2]float64{min(q.Range[0], e.Q025, e.Reach()[0]), max(q.Range[1], e.Q975, e.Reach()[1])}
			shared = [2]float64{max(shared[0], e.Q025), min(shared[1], e.Q975)}
		}
		q.Agree = shared[0] <= shared[1]
		kept = append(kept, q)
	}
	order := []analysis.RoleKind{
		analysis.SplitTime, analysis.Admixture, analysis.Migration, analysis.PresentSize, analysis.AncestorSize, analysis.Migrants,
		analysis.Other, analysis.Nuisance,
	}
	slices.SortStableFunc(kept, func(a, b Quantity) int {
		return cmp.Compare(slices.Index(order, a.role.Kind), slices.Index(order, b.role.Kind))
	})
	c.Quantities = append(c.Quantities[:0], kept...)
}

// Title returns the quantity's meaning and unit.
func (q *Quantity) Title() string {
	if q.Unit == "" {
		return q.Meaning
	}
	return q.Meaning + " (" + q.Unit + ")"
}

// Central reports whether a quantity is part of the history. A time counts once: in years if all its runs give those.
func (c *Comparison) Central(q *Quantity) bool {
	return q.leading && q.role.Kind != analysis.Nuisance && !slices.ContainsFunc(c.Quantities, func(twin Quantity) bool {
		more := len(twin.Estimates) - len(q.Estimates)
		return twin.Meaning == q.Meaning && twin.Unit != q.Unit && (more > 0 || more == 0 && twin.Unit == result.Years)
	})
}
