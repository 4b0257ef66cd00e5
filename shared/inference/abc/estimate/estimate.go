// Package estimate turns a reference table and observed statistics into a posterior, by the method
// that the settings name. Results depend on the table, the settings and the observed vector alone:
// not on threads, on the order in which rows arrive, or on which vectors are asked about together.
package estimate

import (
	"fmt"
	"slices"
	"sync"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// An Estimator is prepared once for a table and answers many observed vectors. It is safe for concurrent use.
type Estimator struct {
	table    *abc.Table
	joint    *prior.Joint
	given    abc.Settings
	settings abc.Settings // resolved
	threads  int
	accepted int // rows
	notes    []string

	*embedding
	points linear.Points // of the table's rows
	axes   []abc.Axis    // the scales on which parameters are adjusted and recalibrated
	values linear.Points // the table's parameters, as the method regresses them
	picks  *sync.Pool    // of *linear.Points, for copies of accepted rows
}

// New prepares an estimator. The table's parameters are joint.Free, in order. It keeps the table.
func New(table *abc.Table, joint *prior.Joint, settings abc.Settings, threads int) (*Estimator, error) {
	return prepare(table, joint, nil, settings, threads)
}

// One returns the posterior of a single observed vector.
func One(table *abc.Table, joint *prior.Joint, observed []float64, settings abc.Settings, threads int) (*Posterior, error) {
	e, err := prepare(table, joint, observed, settings, threads)
	if err != nil {
		return nil, err
	}
	return e.one(observed), nil
}

func (e *Estimator) one(observed []float64) (posterior *Posterior) {
	e.each([][]float64{observed}, func(_ int, p *Posterior) { posterior = p })
	return posterior
}

func prepare(table *abc.Table, joint *prior.Joint, observed []float64, settings abc.Settings, threads int) (*Estimator, error) {
	e, err := configure(table, joint, settings, threads)
	if err != nil {
		return nil, err
	}
	if err := e.learn(observed); err != nil {
		return nil, err
	}
	e.points = e.embedding.points(table, threads)
	e.placeValues(table)
	return e, nil
}

// configure does what needs only the table's size.
func configure(table *abc.Table, joint *prior.Joint, given abc.Settings, threads int) (*Estimator, error) {
	if len(joint.Free) == 0 {
		return nil, fault.Usage("no parameter has a prior, so there is nothing to estimate; give at least one a prior")
	}
	settings, err := given.Resolve(table.Len(), len(joint.Free))
	if err != nil {
		return nil, fault.Usage("%w", err)
	}
	e := &Estimator{table: table, joint: joint, given: given, settings: settings, threads: threads}
	e.accepted, e.picks = settings.Accepted(table.Len()), &sync.Pool{New: func() any { return new(linear.Points) }}
	if settings.Method == abc.Forest {
		e.settings.Tolerance = 0
		if given.Tolerance != 0 {
			e.notes = append(e.notes, "The setting tolerance is unused: a forest has no accepted set.")
		}
	}
	if !e.adjusts() {
		e.settings.Transform = abc.None
		if given.Transform != "" && given.Transform != abc.None {
			e.notes = append(e.notes, fmt.Sprintf("The setting transform is unused: %s adjusts no draws.", settings.Method))
		}
	}
	for _, p := range joint.Free {
		if e.settings.Transform == abc.Logarithm && p.Low < 0 {
			return nil, fault.Usage("%w", abc.Refuse("transform", "log cannot serve %s, which can be negative; use logtan or logit", p.Name))
		}
	}
	return e, nil
}

func (e *Estimator) adjusts() bool {
	return e.settings.Method == abc.LocalLinear || e.settings.Method == abc.Ridge
}

// placeValues sets the axes, whose bounds for GLM are the range of whole, and maps the table's parameters.
func (e *Estimator) placeValues(whole *abc.Table) {
	rows, p := e.table.Len(), len(e.joint.Free)
	e.axes = make([]abc.Axis, p)
	regressed := make([]abc.Axis, p)
	for j, parameter := range e.joint.Free {
		transform := abc.LogTangent
		if e.adjusts() {
			transform = e.settings.Transform
		}
		if e.settings.Method == abc.GLM {
			if seen := span(parameter.Name, whole.Column(j), parameter.Log); seen.Low >= parameter.Low && seen.High <= parameter.High {
				parameter = seen
			}
		}
		e.axes[j] = abc.NewAxis(parameter, transform, rows)
		regressed[j] = e.axes[j]
		if e.settings.Method == abc.GLM {
			regressed[j] = abc.NewAxis(parameter, abc.None, rows)
		}
	}
	e.values = linear.Fill(rows, p, e.threads, func(dst []float64, i int) {
		values, _ := e.table.Row(i)
		for j, axis := range regressed {
			dst[j] = axis.Forward(values[j])
		}
	})
}

// span returns a parameter whose bounds are the range of some values.
func span(name string, values []float64, log bool) prior.Parameter {
	p := prior.Parameter{Name: name, Low: slices.Min(values), High: slices.Max(values), Log: log}
	if p.High == p.Low {
		p.High += max(p.Low, -p.Low, 1) * 1e-9
	}
	return p
}

// Each calls visit with the posterior of each observed vector, from several goroutines at once and
// in no fixed order. One call for many vectors is far faster than a call for each.
func (e *Estimator) Each(observed [][]float64, visit func(i int, p *Posterior)) error {
	// A vector that lacks a statistic which the pilot always has needs an estimator that ignores it.
	var patterns []string
	groups := map[string][]int{}
	for i, stats := range observed {
		if len(stats) != len(e.table.Statistics) {
			return fmt.Errorf("estimate: %d observed statistics for a table of %d", len(stats), len(e.table.Statistics))
		}
		pattern := fmt.Sprint(e.space.Unforeseen(stats))
		if groups[pattern] == nil {
			patterns = append(patterns, pattern)
		}
		groups[pattern] = append(groups[pattern], i)
	}
	for _, pattern := range patterns {
		members, suited := groups[pattern], e
		if first := observed[members[0]]; e.space.Unforeseen(first) != nil {
			var err error
			if suited, err = prepare(e.table, e.joint, first, e.given, e.threads); err != nil {
				return err
			}
		}
		vectors := make([][]float64, len(members))
		for k, i := range members {
			vectors[k] = observed[i]
		}
		suited.each(vectors, func(k int, p *Posterior) { visit(members[k], p) })
	}
	return nil
}

func (e *Estimator) each(observed [][]float64, visit func(i int, p *Posterior)) {
	targets := e.targets(observed...)
	if e.settings.Method == abc.Forest {
		e.eachByForest(observed, targets, visit)
		return
	}
	probes := e.probe(targets)
	abc.Nearest(e.points, targets, nil, e.accepted, e.threads, func(i int, rows []abc.Neighbour) {
		visit(i, e.posterior(observed[i], targets.Row(i), rows, probes.near(i)))
	})
}
