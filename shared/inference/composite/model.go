package composite

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric/optimise"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

// A Model is one of an analysis's models, or one that a run made up.
type Model struct {
	Analysis *analysis.Analysis
	Index    int
	Text     string // the analysis, for one that is not the study's
}

// NewModel reads an analysis of one model, which has the study's samples, genome and data.
func NewModel(name, text string) (*Model, error) {
	a, err := analysis.Parse(name, []byte(text))
	return &Model{Analysis: a, Text: text}, err
}

// Prior returns the model's.
func (m *Model) Prior() *prior.Joint { return m.Analysis.Models[m.Index].Prior }

// Scenario evaluates the model.
func (m *Model) Scenario(values []float64) (analysis.Scenario, error) {
	return m.Analysis.Scenario(m.Index, values)
}

// Borrow returns the values that a fit has for the parameters of the same names, and NaN for the others.
func (m *Model) Borrow(from Fit) []float64 {
	names, known := from.Prior().Names(), from.Prior().AppendVariables(nil, from.Values)
	values := make([]float64, len(m.Prior().Free))
	for j, p := range m.Prior().Free {
		values[j] = math.NaN()
		if i := slices.Index(names, p.Name); i >= 0 {
			values[j] = known[i]
		}
	}
	return values
}

// coordinates are those in which a model is fitted: logarithms, in which most ridges are straight,
// except for shares and for parameters that can be negative.
type coordinates struct {
	*prior.Joint
	unit      []float64 // of a plain coordinate; 0 for a logarithmic one
	low, high []float64
}

func newCoordinates(joint *prior.Joint) *coordinates {
	c := &coordinates{Joint: joint}
	for j, p := range joint.Free {
		unit, least := 0.0, p.Low
		if p.Low < 0 || !p.Log && p.High > 0.1 && p.High <= 2 {
			unit = (p.High - p.Low) / 4
		} else if p.Low == 0 {
			least = 1e-9 * p.High
		}
		c.unit = append(c.unit, unit)
		c.low = append(c.low, c.to(j, least))
		c.high = append(c.high, c.to(j, p.High))
	}
	return c
}

func (c *coordinates) to(j int, value float64) float64 {
	if c.unit[j] > 0 {
		return value / c.unit[j]
	}
	return math.Log(value)
}

func (c *coordinates) from(j int, x float64) float64 {
	value := x * c.unit[j]
	if c.unit[j] == 0 {
		value = math.Exp(x)
	}
	return min(max(value, c.Free[j].Low), c.Free[j].High)
}

// place returns the coordinates of values, just inside the bounds.
func (c *coordinates) place(values []float64) []float64 {
	at := make([]float64, len(values))
	for j, value := range values {
		at[j] = c.placeOne(j, value)
	}
	return at
}

func (c *coordinates) placeOne(j int, value float64) float64 {
	margin := 1e-7 * (c.high[j] - c.low[j])
	return min(max(c.to(j, max(value, c.Free[j].Low)), c.low[j]+margin), c.high[j]-margin)
}

func (c *coordinates) places(all [][]float64) (places [][]float64) {
	for _, values := range all {
		places = append(places, c.place(values))
	}
	return places
}

// logPrior is the log of the prior's density in these coordinates, but for a constant.
func (c *coordinates) logPrior(at []float64) (sum float64) {
	for j, x := range at {
		if !(x > c.low[j] && x < c.high[j]) {
			return math.Inf(-1)
		}
		if c.unit[j] == 0 && !c.Free[j].Log { // Its prior is a density of the value, and the coordinate is a logarithm.
			sum += x
		}
	}
	return sum + c.LogDensity(c.values(at))
}

func (c *coordinates) values(at []float64) []float64 {
	values := make([]float64, len(at))
	for j, x := range at {
		values[j] = c.from(j, x)
	}
	return values
}

// score is the coordinate's normal score under its prior.
func (c *coordinates) score(j int, x float64) float64 {
	const tail = 1e-15
	return distuv.UnitNormal.Quantile(min(max(c.Free[j].CDF(c.from(j, x)), tail), 1-tail))
}

// spread is the prior's standard deviation along a coordinate, roughly.
func (c *coordinates) spread(j int) float64 {
	return (c.to(j, c.Free[j].Quantile(0.84)) - c.to(j, c.Free[j].Quantile(0.16))) / 2
}

// complete draws the values that are NaN, from priors narrowed by a factor in their normal scores, until the
// constraints hold. If the given values rule that out, it draws them all.
func (c *coordinates) complete(given []float64, narrowing float64, rng *random.Stream) ([]float64, error) {
	values := make([]float64, len(c.Free))
	for try := range 300 {
		for j, p := range c.Free {
			if given != nil && !math.IsNaN(given[j]) {
				values[j] = min(max(given[j], p.Low), p.High)
			} else {
				values[j] = p.Quantile(distuv.UnitNormal.CDF(min(1, narrowing+float64(try)/100) * rng.Normal()))
			}
		}
		if c.Allows(values) {
			return values, nil
		}
	}
	return c.Sample(rng)
}

// cost returns the prior's part of what is minimised.
func (c *coordinates) cost(pull float64) optimise.Penalised {
	p := optimise.Penalised{Low: c.low, High: c.high, Score: c.score, Pull: pull}
	if len(c.Constraints()) > 0 {
		p.Slacks = func(dst, at []float64) []float64 { return c.AppendSlacks(dst, c.values(at)) }
	}
	return p
}

// Allowed returns the share of the unconstrained prior that the constraints allow.
func (m *Model) Allowed() float64 {
	const tries = 4000
	joint, rng := m.Prior(), random.New(fixedSeed, forStarts)
	if len(joint.Constraints()) == 0 {
		return 1
	}
	values, allowed := make([]float64, len(joint.Free)), 0.5
	for range tries {
		for j, p := range joint.Free {
			values[j] = p.Quantile(rng.Float64())
		}
		allowed += oneIf(joint.Allows(values))
	}
	return allowed / (tries + 0.5)
}
