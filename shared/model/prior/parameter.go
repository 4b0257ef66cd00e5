package prior

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/demeflow/demeflow/shared/model/expression"
)

// A Parameter has a name and a prior between Low and High. Unless it was read from a file, the
// prior is uniform on its own scale.
type Parameter struct {
	Name      string
	Low, High float64
	Log       bool // the prior's own scale is the logarithm

	shape *truncated // nil for a flat prior
}

// Uniform returns a parameter with a uniform prior.
func Uniform(name string, low, high float64) Parameter {
	return Parameter{Name: name, Low: low, High: high}
}

// LogUniform returns a parameter whose logarithm has a uniform prior.
func LogUniform(name string, low, high float64) Parameter {
	return Parameter{Name: name, Low: low, High: high, Log: true}
}

// ToScale moves a value to the prior's own scale.
func (p Parameter) ToScale(x float64) float64 {
	if p.Log {
		return math.Log(x)
	}
	return x
}

// FromScale undoes ToScale. Rounding never moves a bound outside the prior.
func (p Parameter) FromScale(y float64) float64 {
	if !p.Log {
		return y
	}
	x := math.Exp(y)
	if x < p.Low && y >= math.Log(p.Low) || x > p.High && y <= math.Log(p.High) {
		return min(max(x, p.Low), p.High)
	}
	return x
}

// CDF is the prior's distribution function, before any constraint.
func (p Parameter) CDF(x float64) float64 {
	switch {
	case x <= p.Low:
		return 0
	case x >= p.High:
		return 1
	case p.shape != nil:
		return min(max((p.shape.law.CDF(p.ToScale(x))-p.shape.below)/p.shape.mass, 0), 1)
	}
	low := p.ToScale(p.Low)
	return (p.ToScale(x) - low) / (p.ToScale(p.High) - low)
}

// Quantile is the inverse of CDF.
func (p Parameter) Quantile(u float64) float64 {
	var y float64
	switch {
	case u <= 0:
		return p.Low
	case u >= 1:
		return p.High
	case p.shape != nil:
		y = p.shape.law.Quantile(min(p.shape.below+u*p.shape.mass, 1))
	default:
		low := p.ToScale(p.Low)
		y = low + u*(p.ToScale(p.High)-low)
	}
	return min(max(p.FromScale(y), p.Low), p.High)
}

// LogDensity is on the prior's own scale and unnormalised: 0 for a flat prior. It ignores the bounds.
func (p Parameter) LogDensity(x float64) float64 {
	if p.shape == nil {
		return 0
	}
	return p.shape.law.LogProb(p.ToScale(x))
}

// String gives the prior in words.
func (p Parameter) String() string {
	family := "uniform"
	if p.shape != nil {
		family = p.shape.words + ", truncated"
	} else if p.Log {
		family = "log-uniform"
	}
	return fmt.Sprintf("%s from %s to %s", family, expression.Show(p.Low), expression.Show(p.High))
}

// A law is a distribution on the prior's own scale.
type law interface {
	CDF(y float64) float64
	Quantile(u float64) float64
	LogProb(y float64) float64
}

// A truncated law has the given mass between the bounds, and below the lower one.
type truncated struct {
	law         law
	words       string
	below, mass float64
}

// gamma has a density that stays finite at a lower bound of zero.
type gamma struct{ distuv.Gamma }

func (g gamma) LogProb(x float64) float64 { return g.Gamma.LogProb(max(x, 1e-300)) }

// Quantile holds its precision near zero, where gonum's gives 0 and a small shape has much of its mass.
func (g gamma) Quantile(u float64) float64 {
	const small = 1e-12 // Below it, the first term of the distribution function's series is as exact.
	if x := math.Pow(u*math.Gamma(g.Alpha+1), 1/g.Alpha); x < small {
		return x / g.Beta
	}
	return g.Gamma.Quantile(u)
}
