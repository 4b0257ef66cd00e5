package composite

import (
	"errors"
	"math"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/engine/exact"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/optimise"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
)

// A target is all that a fit needs beside its model. It travels as an order's payload.
type target struct {
	Design     spectrum.Design `msgpack:"design"`
	Counts     []float64       `msgpack:"counts"`
	Rough      bool            `msgpack:"rough"` // see [exact.Solver]
	Correction *correction     `msgpack:"correction"`
	// Metric, if not nil, replaces the Poisson likelihood, and gives the prior its full weight.
	Metric *metric `msgpack:"metric"`
}

// An evaluator gives expected spectra and costs. It is one goroutine's memory.
type evaluator struct {
	target
	study  *study.Study
	grid   *spectrum.Grid
	solver *exact.Solver
	cells  [][]float64
	// patient says that the models are known to be worth their time.
	patient bool
	failed  error // the last model's that did
}

// aim changes the target, and keeps the solver if the design is the same.
func (e *evaluator) aim(t target) (err error) {
	if e.grid == nil || !reflect.DeepEqual(*e.grid.Design, t.Design) {
		if err := t.Design.Validate(len(e.study.Layout.Panel.Populations)); err != nil {
			return err
		}
		grid := spectrum.NewGrid(new(t.Design))
		if e.solver, err = study.NewSolver(grid); err != nil {
			return err
		}
		e.grid, e.cells = grid, nil
	}
	if bins := e.grid.Bins; len(t.Counts) != bins || !t.Correction.fits(bins) || !t.Metric.fits(bins) {
		return errors.New("the spectrum to fit does not match its design")
	}
	e.target = t
	return nil
}

// patience is the terms of series that one period may take, for each haplotype: about fifteen times the usual. Beyond it
// lie demes that exchange migrants for hundreds of times their size in generations, which no spectrum tells from less.
const patience = 40

// plain sets each row to a scenario's expected SNPs without the correction, or to NaN if it has no graph or fails.
func (e *evaluator) plain(rows [][]float64, scenarios []analysis.Scenario) {
	models := make([]exact.Model, len(scenarios))
	for i := range scenarios {
		if c := &scenarios[i]; c.Graph != nil {
			var err error
			if models[i], err = e.study.Exact(c); err != nil {
				e.failed = err
			}
		}
	}
	for len(e.cells) < len(models) {
		e.cells = append(e.cells, make([]float64, e.solver.Cells()))
	}
	e.solver.Rough, e.solver.Patience = e.Rough, 0
	if !e.patient {
		e.solver.Patience = patience * float64(20+e.grid.Tables[0].Haplotypes()+e.grid.Tables[len(e.grid.Tables)-1].Haplotypes()/2)
	}
	if err := e.solver.Spectra(e.cells[:len(models)], models); err != nil && scenarios[0].Graph != nil {
		e.failed = err
	}
	for i, row := range rows {
		e.study.Expected(row, e.grid, e.cells[i], &scenarios[i])
	}
}

// expect is plain, with the correction.
func (e *evaluator) expect(rows [][]float64, scenarios []analysis.Scenario) {
	e.plain(rows, scenarios)
	for i, row := range rows {
		e.Correction.apply(row, &scenarios[i])
		if e.Design.Relative {
			floats.Scale(linear.Sum(e.Counts)/linear.Sum(row), row)
		}
	}
}

func (e *evaluator) rows(n int) [][]float64 {
	return slices.Collect(slices.Chunk(make([]float64, n*e.grid.Bins), e.grid.Bins))
}

// spectra returns the residuals that are a model's expected counts themselves.
func (e *evaluator) spectra(m *Model, c *coordinates) func(rows, points [][]float64) {
	return func(rows, points [][]float64) {
		scenarios := make([]analysis.Scenario, len(points))
		for i, at := range points {
			var err error
			if scenarios[i], err = m.Scenario(c.values(at)); err != nil {
				e.failed = err
			}
		}
		e.expect(rows, scenarios)
	}
}

// weakPull is the prior's weight in a maximum of the likelihood. It keeps an idle parameter at its prior's median,
// and costs a parameter on a bound about 0.01 in log-likelihood.
const weakPull = 1e-3

// cost returns twice the negative log-likelihood, less that of a perfect fit, with the prior's pull.
func (e *evaluator) cost(m *Model, c *coordinates) *optimise.Penalised {
	p, spectra := c.cost(weakPull), e.spectra(m, c)
	if e.Metric != nil {
		p.Pull = 1
	}
	p.Count = e.grid.Bins
	p.Residuals = func(rows, points [][]float64) {
		spectra(rows, points)
		for _, row := range rows {
			if e.Metric != nil {
				e.Metric.residuals(row, e.Counts)
			} else {
				deviances(row, e.Counts)
			}
		}
		e.solver.Work += float64(len(rows)) * e.residualWork()
	}
	residuals := p.Residuals
	p.Probes = func(rows, points [][]float64) {
		defer func(before bool) { e.patient = before }(e.patient)
		e.patient = true
		residuals(rows, points)
	}
	return &p
}

// residualWork is what one point takes beside its spectrum.
func (e *evaluator) residualWork() float64 {
	return float64(2000 + e.grid.Bins*(8+e.Metric.directions()/4))
}

// deviances replaces expected counts by the signed roots of their Poisson deviances.
func deviances(expected, counts []float64) {
	for bin, mean := range expected {
		count := counts[bin]
		switch x := (mean - count) / count; {
		case count < 1e-12:
			expected[bin] = math.Sqrt(2 * mean)
		case math.Abs(x) < 1e-3: // The logarithm would cancel.
			expected[bin] = math.Sqrt(count) * x * (1 - x/3 + 7*x*x/36)
		default:
			expected[bin] = math.Copysign(math.Sqrt(2*count*(x-math.Log(mean/count))), x)
		}
	}
}
