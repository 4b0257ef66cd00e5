package composite

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/numeric/parallel"
)

// A Local is a fit with the directions in which its expected spectrum can move.
type Local struct {
	Fit
	Expected    []float64
	TangentWork float64 // the [exact.Solver.Work] of one tangent here
	// tangents has, for each parameter, the change over one standard deviation of its prior, were it linear.
	tangents [][]float64
	// The changes that departures from the model would bring: of size above the root, and all others.
	ancestral, others [][]float64
}

// Near works out a fit's tangents and, if asked, the probes of its history.
func (p *Problem) Near(f Fit, probes bool) (l *Local, err error) {
	l = &Local{Fit: f}
	if l.Expected, err = p.Expected(f); err != nil {
		return nil, err
	}
	// Directions need few digits.
	defer func(before bool) { p.local.Rough = before }(p.local.Rough)
	p.local.Rough = true
	c := newCoordinates(f.Prior())
	cost := c.cost(1)
	cost.Count, cost.Residuals = p.Grid.Bins, p.local.spectra(f.Model, c)
	before := p.local.solver.Work
	l.tangents = cost.Differentiate(c.place(f.Values)).Slopes
	l.TangentWork = p.local.solver.Work - before
	for j, row := range l.tangents {
		floats.Scale(c.spread(j), row)
	}
	if probes {
		scenario, _ := f.Scenario(f.Values) // It has just given a spectrum.
		l.ancestral, l.others = p.probe(scenario)
	}
	return l, nil
}

// NearEach is [Problem.Near], with the probes, for several fits on the estimator's threads.
func (p *Problem) NearEach(fits []Fit) ([]*Local, error) {
	threads := max(1, min(p.Threads, len(fits)))
	idle := make(chan *Problem, threads)
	idle <- p
	for range threads - 1 {
		twin := *p
		twin.local = evaluator{study: p.Study, patient: true}
		if err := twin.local.aim(p.local.target); err != nil {
			return nil, err
		}
		idle <- &twin
	}
	locals, errs := make([]*Local, len(fits)), make([]error, len(fits))
	parallel.For(len(fits), 1, threads, func(i int) {
		own := <-idle
		defer func() { idle <- own }()
		locals[i], errs[i] = own.Near(fits[i], true)
	})
	return locals, cmp.Or(errs...)
}

// probe changes a history in each way that the spectrum might show: a size over some stretch of time, a pulse
// between two demes, and variation between loci.
func (p *Problem) probe(c analysis.Scenario) (ancestral, others [][]float64) {
	const (
		factor, share = 1.3, 0.02
		// Stretches end so many times earlier than they begin, from before the root's coalescences to the sample's first.
		stretch, stretches = 4, 7
	)
	g := c.Graph
	var scenarios []analysis.Scenario
	add := func(graph *demography.Graph) {
		scenarios = append(scenarios, c)
		scenarios[len(scenarios)-1].Graph = graph
	}
	add(g)
	root := &g.Demes[0]
	last := root.EndTime() // when the root is first alone
	for _, d := range g.Demes[1:] {
		if !math.IsInf(d.StartTime, 1) {
			last = max(last, d.StartTime)
		}
	}
	scale := float64(p.Study.Layout.Panel.Ploidy) * root.EpochAt(last).SizeAt(last) * g.GenerationTime
	for _, since := range []float64{0.05, 0.25, 1} {
		add(g.Resized(0, last+since*scale, math.Inf(1), factor))
	}
	above := len(scenarios)
	for k := range stretches {
		old := (last + scale) / math.Pow(stretch, float64(k))
		young := old / stretch
		if k == stretches-1 {
			young = 0
		}
		for i := range g.Demes {
			d := &g.Demes[i]
			if young < d.StartTime && d.EndTime() < old {
				add(g.Resized(i, young, old, factor))
			}
			for source := range g.Demes {
				from := &g.Demes[source]
				begin, end := max(d.EndTime(), from.EndTime()), min(d.StartTime, from.StartTime, last+scale)
				if k < 2 && source != i && begin < end {
					add(g.WithPulse(source, i, begin+(end-begin)*[]float64{0.02, 0.4}[k], share))
				}
			}
		}
	}
	rows := p.local.rows(len(scenarios) + 1)
	p.local.expect(rows[:len(scenarios)], scenarios)
	c.SizeCV += 0.4
	p.local.expect(rows[len(scenarios):], []analysis.Scenario{c})
	for _, row := range rows[1:] {
		floats.Sub(row, rows[0])
		floats.Scale(4, row) // to about a whole unit of log size
	}
	return slices.DeleteFunc(rows[1:above:above], floats.HasNaN), slices.DeleteFunc(rows[above:], floats.HasNaN)
}
