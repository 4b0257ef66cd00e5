package demography

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/format/document"
	"github.com/demeflow/demeflow/shared/model/expression"
)

// tolerance is how far rounding may take a sum of proportions or rates from 1.
const tolerance = 1e-9

// A resolver evaluates a template at one draw, and keeps the first rule that is broken.
type resolver struct {
	*Template
	variables []float64
	graph     *Graph
	violation *expression.Violation
}

// Resolve gives the graph at one draw, or the rule of the Demes specification that the draw breaks.
// The graph shares its lists of ancestors and sources with the template, so they must not be changed.
func (t *Template) Resolve(variables []float64) (*Graph, *expression.Violation) {
	for _, x := range t.free {
		if v := x.Check(x.Eval(variables)); v != nil {
			return nil, v
		}
	}
	r := resolver{Template: t, variables: variables, graph: &Graph{
		Description: t.description, TimeUnits: t.timeUnits, GenerationTime: t.generationTime.Eval(variables), DOI: t.doi,
		Demes: make([]Deme, len(t.demes)), Migrations: make([]Migration, len(t.migrations)), Pulses: make([]Pulse, len(t.pulses)),
	}}
	epochs := make([]Epoch, t.epochs)
	for i := range t.demes {
		count := len(t.demes[i].epochs)
		r.graph.Demes[i], epochs = r.deme(&t.demes[i], epochs[:count:count]), epochs[count:]
	}
	for i := range t.migrations {
		r.graph.Migrations[i] = r.migration(&t.migrations[i])
	}
	for _, arrivals := range t.arrivals {
		r.checkOverlaps(arrivals)
		r.checkInflow(arrivals)
	}
	for i := range t.pulses {
		r.graph.Pulses[i] = r.pulse(&t.pulses[i])
	}
	if r.violation != nil {
		return nil, r.violation
	}
	slices.SortStableFunc(r.graph.Pulses, func(a, b Pulse) int { return cmp.Compare(b.Time, a.Time) })
	return r.graph, nil
}

// CheckSample returns nil if a deme is alive at a sampling time.
func (t *Template) CheckSample(variables []float64, index int, time *expression.Setting) *expression.Violation {
	r, d := resolver{Template: t, variables: variables}, &t.demes[index]
	const remedy = "sample a deme while it exists"
	r.order(time.Node, event{d.endTime(), d.name, "ends"}, "<=", event{time, d.name, "is sampled"}, remedy)
	r.order(time.Node, event{time, d.name, "is sampled"}, "<", event{d.startTime, d.name, "starts"}, remedy)
	return r.violation
}

func (r *resolver) value(x number) float64 { return x.Eval(r.variables) }

func (r *resolver) shown(x number) string { return x.Shown(r.value(x)) }

func (r *resolver) fail(v expression.Violation) {
	if r.violation == nil {
		r.violation = &v
	}
}

// An event is a time, with the words for it.
type event struct {
	time          number
	subject, verb string
}

// order requires recent to be less long ago than old ("<"), or no longer ago ("<=").
func (r *resolver) order(n *document.Node, recent event, relation string, old event, remedy string) {
	a, b := r.value(recent.time), r.value(old.time)
	if a < b || a == b && relation == "<=" || r.violation != nil {
		return
	}
	when := "before"
	if a == b {
		when = "just when"
	}
	v := expression.Violation{
		Node: n, Remedy: remedy + " (times count back from the present)", Rounding: expression.Close(a, b),
		Cause: fmt.Sprintf("%s %s at %s, %s %s %s at %s", recent.subject, recent.verb, r.shown(recent.time), when, old.subject, old.verb, r.shown(old.time)),
	}
	switch {
	case v.Rounding && a != b:
		v.Remedy = "the two differ only by rounding; if they are one time, name it under parameters and use the name in both places"
	case !v.Rounding && !math.IsInf(a, 0) && (!recent.time.Constant() || !old.time.Constant()):
		v.Constraint = recent.time.Text + " < " + old.time.Text
	}
	r.fail(v)
}

func (r *resolver) deme(d *deme, epochs []Epoch) Deme {
	start := event{d.startTime, d.name, "starts"}
	for _, i := range d.ancestors {
		const remedy = "a deme must start while its ancestors exist"
		ancestor, at := &r.demes[i], cmp.Or(d.node.Get("start_time"), d.node)
		r.order(at, start, "<", event{ancestor.startTime, ancestor.name, "starts"}, remedy)
		r.order(at, event{ancestor.endTime(), ancestor.name, "ends"}, "<=", start, remedy)
	}
	proportions, sum := r.proportions(d.proportions)
	if len(proportions) > 0 && math.Abs(sum-1) > tolerance {
		r.fail(expression.Violation{
			Node: cmp.Or(d.node.Get("proportions"), d.node), Cause: "the proportions add up to " + expression.Show(sum),
			Remedy: "they must add up to 1, as in [f, 1 - f]",
		})
	}
	begins := d.startTime
	for i := range d.epochs {
		e := &d.epochs[i]
		r.order(e.node, event{e.endTime, "the epoch", "ends"}, "<", event{begins, "it", "starts"}, "list epochs from oldest to youngest")
		epochs[i], begins = r.epoch(e, r.value(begins)), e.endTime
	}
	return Deme{
		Name: d.name, Description: d.description, StartTime: r.value(d.startTime),
		Ancestors: d.ancestors, Proportions: proportions, Epochs: epochs,
	}
}

func (r *resolver) proportions(shares []number) (values []float64, sum float64) {
	values = make([]float64, len(shares))
	for i, x := range shares {
		values[i] = r.value(x)
		sum += values[i]
	}
	return values, sum
}

func (r *resolver) epoch(e *epoch, start float64) Epoch {
	out := Epoch{
		StartTime: start, EndTime: r.value(e.endTime), StartSize: r.value(e.startSize), EndSize: r.value(e.endSize),
		SelfingRate: r.value(e.selfingRate), CloningRate: r.value(e.cloningRate),
	}
	if out.StartSize == out.EndSize {
		out.SizeFunction = cmp.Or(e.sizeFunction, Constant)
		return out
	}
	out.SizeFunction = cmp.Or(e.sizeFunction, Exponential)
	if math.IsInf(start, 1) || out.SizeFunction == Constant {
		remedy := "size_function: constant needs equal sizes, so remove it or end_size"
		if math.IsInf(start, 1) {
			remedy = "an epoch with no beginning must be constant, so put a constant epoch with an end_time before this one"
		}
		r.fail(expression.Violation{Node: e.node, Remedy: remedy, Cause: fmt.Sprintf("the size changes from %s to %s", r.shown(e.startSize), r.shown(e.endSize))})
	}
	return out
}

// span gives a migration's times, which by default are those at which both its demes exist.
func (r *resolver) span(m *migration) (start, end event) {
	start, end = event{m.startTime, "the migration", "starts"}, event{m.endTime, "the migration", "ends"}
	for _, d := range [...]*deme{&r.demes[m.source], &r.demes[m.dest]} {
		if m.startTime == nil && (start.time == nil || r.value(d.startTime) < r.value(start.time)) {
			start = event{d.startTime, d.name, "starts"}
		}
		if m.endTime == nil && (end.time == nil || r.value(d.endTime()) > r.value(end.time)) {
			end = event{d.endTime(), d.name, "ends"}
		}
	}
	return start, end
}

func (r *resolver) migration(m *migration) Migration {
	const remedy = "a migration needs a span of time in which both its demes exist"
	start, end := r.span(m)
	for _, d := range [...]*deme{&r.demes[m.source], &r.demes[m.dest]} {
		r.order(m.node, start, "<=", event{d.startTime, d.name, "starts"}, remedy)
		r.order(m.node, event{d.endTime(), d.name, "ends"}, "<=", end, remedy)
	}
	r.order(m.node, end, "<", start, remedy)
	return Migration{Source: m.source, Dest: m.dest, StartTime: r.value(start.time), EndTime: r.value(end.time), Rate: r.value(m.rate)}
}

// checkOverlaps allows one rate at a time from each source into a deme.
func (r *resolver) checkOverlaps(arrivals []int) {
	for k, i := range arrivals {
		for _, j := range arrivals[:k] {
			a, b := &r.graph.Migrations[i], &r.graph.Migrations[j]
			if a.Source != b.Source || a.EndTime >= b.StartTime || b.EndTime >= a.StartTime {
				continue
			}
			recent, old := &r.migrations[i], &r.migrations[j]
			if cmp.Or(cmp.Compare(a.EndTime, b.EndTime), cmp.Compare(a.StartTime, b.StartTime)) > 0 {
				recent, old = old, recent
			}
			start, _ := r.span(recent)
			_, end := r.span(old)
			subject := fmt.Sprintf("a migration from %s to %s", r.demes[a.Source].name, r.demes[a.Dest].name)
			r.order(r.migrations[i].node, event{start.time, subject, "starts"}, "<=", event{end.time, "another", "ends"},
				"migrations in one direction must not overlap")
			return
		}
	}
}

// checkInflow requires the migrants into a deme to be at most the whole of it.
func (r *resolver) checkInflow(arrivals []int) {
	var total float64
	for _, i := range arrivals {
		total += r.graph.Migrations[i].Rate
	}
	if total <= 1+tolerance {
		return
	}
	var rates []number
	for _, i := range arrivals {
		time, sum := r.graph.Migrations[i].EndTime, 0.0
		rates = rates[:0]
		for _, j := range arrivals {
			if m := &r.graph.Migrations[j]; m.EndTime <= time && time < m.StartTime {
				rates, sum = append(rates, r.migrations[j].rate), sum+m.Rate
			}
		}
		if sum > 1+tolerance {
			m := &r.migrations[i]
			r.failSum(m.node, fmt.Sprintf("the migration rates into %s", r.demes[m.dest].name), rates, sum)
			return
		}
	}
}

func (r *resolver) failSum(n *document.Node, what string, terms []number, sum float64) {
	v := expression.Violation{Node: n, Cause: what + " add up to " + expression.Show(sum), Remedy: "they must add up to at most 1"}
	texts := make([]string, len(terms))
	for i, x := range terms {
		texts[i] = x.Text
	}
	if slices.ContainsFunc(terms, func(x number) bool { return !x.Constant() }) {
		v.Constraint = strings.Join(texts, " + ") + " <= 1"
	}
	r.fail(v)
}

func (r *resolver) pulse(p *pulse) Pulse {
	const remedy = "a pulse must happen while its demes exist"
	time, dest := event{p.time, "the pulse", "happens"}, &r.demes[p.dest]
	// The pulse acts just after its time: a source may end then, and dest may start then.
	for _, i := range p.sources {
		source := &r.demes[i]
		r.order(p.node, time, "<", event{source.startTime, source.name, "starts"}, remedy)
		r.order(p.node, event{source.endTime(), source.name, "ends"}, "<=", time, remedy)
	}
	r.order(p.node, time, "<=", event{dest.startTime, dest.name, "starts"}, remedy)
	r.order(p.node, event{dest.endTime(), dest.name, "ends"}, "<", time, remedy)
	proportions, sum := r.proportions(p.proportions)
	if sum > 1+tolerance {
		r.failSum(p.node, "the proportions", p.proportions, sum)
	}
	return Pulse{Sources: p.sources, Proportions: proportions, Dest: p.dest, Time: r.value(p.time)}
}
