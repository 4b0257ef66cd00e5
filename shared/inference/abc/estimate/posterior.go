package estimate

import (
	"math"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/abc/glm"
	"github.com/demeflow/demeflow/shared/inference/abc/regression"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/output/result"
)

// A Posterior is a sample and a record of how it was made.
type Posterior struct {
	Sample    *numeric.Sample
	Settings  abc.Settings    // with every default filled in, Reduce and Components included
	Accepted  []abc.Neighbour // in table order; none for forests
	Threshold float64         // the accepted set's largest distance
	Dropped   int             // adjusted draws left out because they left the prior or broke a constraint
	Used      []string        // the statistics that were used
	Notes     []string        // choices made for the user, and settings that the method has no use for
	Findings  []finding.Finding
}

// Result restates the posterior, which was found in a table of so many rows.
func (p *Posterior) Result(rows int) result.Posterior {
	t := &result.Table{
		Rows: rows, Accepted: len(p.Accepted), Threshold: p.Threshold, Components: p.Settings.Components,
		Transform: p.Settings.Transform, Heteroscedastic: p.Settings.Heteroscedastic, Recalibrated: p.Settings.Recalibrated(),
		Used: p.Used, Notes: slices.Clone(p.Notes), Disallowed: p.Dropped,
	}
	if t.Accepted > 0 {
		t.Tolerance, t.Scale = p.Settings.Tolerance, p.Settings.Scale
	}
	return result.Posterior{Probability: 1, Draws: p.Sample.Draws, Weights: p.Sample.Weights, MarginsOnly: p.Sample.MarginsOnly, Table: t}
}

// Keys of random streams.
const (
	glmStream = 0xabc0 + iota
	forestStream
	pairingStream
)

// How many draws stand for a GLM's mixture: in a result, and in a probe.
const glmDraws, glmProbeDraws = 4000, 400

// Of the weight of the adjusted draws, the share that must stay within the prior: below mostlyKept the
// user is told, and below leastKept, or with fewer than fewestKept draws, what stays is no posterior.
const mostlyKept, leastKept, fewestKept = 0.5, 0.05, 10

// A draft is a method's answer before recalibration: weighted joint draws on the estimator's axes.
type draft struct {
	columns [][]float64
	weights []float64
	outside bool // the target lay outside the accepted rows
}

// draft applies the method to the accepted rows. A probe passes its own row.
func (e *Estimator) draft(target []float64, rows []abc.Neighbour, own int) draft {
	indices := abc.Indices(rows)
	x, y := e.picks.Get().(*linear.Points), e.values.Pick(indices)
	defer e.picks.Put(x)
	e.points.PickTo(x, indices)
	switch s := e.settings; s.Method {
	case abc.Rejection:
		d := draft{weights: linear.Repeat(1, len(rows))}
		for j := range y.Dims {
			d.columns = append(d.columns, y.Column(j))
		}
		return d
	case abc.GLM:
		n, rng := glmDraws, random.New(s.Seed, glmStream, uint64(own+1))
		if own != newData {
			n = glmProbeDraws
		}
		mixture := glm.Fit(*x, y, target, glm.Options{PeakVariance: 1 / float64(e.accepted), Guarded: s.Recalibrated()})
		d := draft{mixture.Draw(n, &rng), linear.Repeat(1, n), mixture.Outside}
		for j, column := range d.columns {
			for i, u := range column {
				column[i] = e.axes[j].FromUnit(u)
			}
		}
		return d
	default:
		weights := abc.Epanechnikov(rows)
		adjusted := regression.Adjust(*x, y, weights, target,
			regression.Options{Ridge: s.Method == abc.Ridge, Heteroscedastic: s.Heteroscedastic, Guarded: s.Recalibrated()})
		return draft{adjusted.Columns, weights, adjusted.Outside}
	}
}

// posterior finishes the answer for one observed vector. Scores, which may be nil, are those of the
// probes near it, for each parameter.
func (e *Estimator) posterior(observed, target []float64, rows []abc.Neighbour, scores [][]float64) *Posterior {
	p := e.record(observed)
	p.Accepted, p.Threshold = rows, math.Sqrt(abc.Radius(rows))
	if e.settings.Method == abc.Rejection && scores == nil {
		p.Sample = e.unadjusted(rows)
		return p
	}
	d := e.draft(target, rows, newData)
	for j, s := range scores {
		recalibrate(d.columns[j], d.weights, s)
	}
	var draws [][]float64
	var weights []float64
	for i, w := range d.weights {
		draw := make([]float64, len(e.axes))
		for j, axis := range e.axes {
			draw[j] = axis.Back(d.columns[j][i])
		}
		if e.joint.Allows(draw) {
			draws, weights = append(draws, append(draw, e.joint.Derive(draw)...)), append(weights, w)
		}
	}
	if d.outside {
		p.warn(finding.OutsideSimulations.With(nil))
	}
	p.Dropped = len(d.weights) - len(draws)
	kept, counts := linear.LongSum(weights)/linear.LongSum(d.weights), finding.Fields{"dropped": p.Dropped, "draws": len(d.weights)}
	if kept < leastKept || p.Dropped > 0 && len(draws) < fewestKept {
		p.Sample = e.unadjusted(rows)
		p.warn(finding.Unadjusted.With(counts))
		return p
	}
	if kept < mostlyKept {
		p.warn(finding.DrawsDropped.With(counts))
	}
	p.Sample = e.sample(draws, weights)
	return p
}

func (e *Estimator) unadjusted(rows []abc.Neighbour) *numeric.Sample {
	draws := make([][]float64, len(rows))
	for i, n := range rows {
		values, _ := e.table.Row(n.Row)
		draws[i] = slices.Concat(values, e.joint.Derive(values))
	}
	return e.sample(draws, linear.Repeat(1, len(rows)))
}

func (e *Estimator) sample(draws [][]float64, weights []float64) *numeric.Sample {
	numeric.Normalise(weights)
	s := &numeric.Sample{Names: e.joint.Names(), Draws: draws, Weights: weights}
	s.Log = make([]bool, len(s.Names))
	for j, p := range e.joint.Free {
		s.Log[j] = p.Log
	}
	return s
}

// record starts a posterior with what is known before any estimate: the settings, and the use made
// of each statistic.
func (e *Estimator) record(observed []float64) *Posterior {
	p := &Posterior{Settings: e.settings, Notes: slices.Clone(e.notes)}
	var idle, unseen, contradicted []string
	constants := e.table.Vector(0)
	for j, name := range e.table.Statistics {
		used, defined := e.space.Uses(j), numeric.Defined(observed[j])
		if used {
			p.Used = append(p.Used, name)
		}
		switch {
		case !defined && !e.space.HasGaps(j):
			unseen = append(unseen, name)
		case used:
		case defined && !(math.Abs(observed[j]-constants[j]) <= 1e-6*math.Abs(constants[j])):
			contradicted = append(contradicted, name)
		default:
			idle = append(idle, name)
		}
	}
	if idle != nil {
		p.Notes = append(p.Notes, "Left out as constant or never defined in the simulations: "+strings.Join(idle, ", ")+".")
	}
	if unseen != nil {
		p.warn(finding.StatisticsUndefined.With(finding.Fields{"statistics": unseen}))
	}
	if contradicted != nil {
		p.warn(finding.StatisticsImpossible.With(finding.Fields{"statistics": contradicted}))
	}
	return p
}

func (p *Posterior) warn(f finding.Finding) {
	p.Findings = append(p.Findings, f)
}
