package abc

import (
	"math"

	"github.com/demeflow/demeflow/shared/model/prior"
)

// An Axis maps a parameter to the scale on which it is adjusted, and back. With u its position
// between the prior's bounds, on the prior's own scale:
//
//	None        u
//	Logarithm   ln θ
//	Logit       ln(u/(1−u))
//	LogTangent  ln tan(πu/2)   (Hamilton et al. 2005)
type Axis struct {
	parameter  prior.Parameter
	transform  string
	low, width float64 // on the prior's own scale
	inset      float64 // where in u a value on a bound is put, since it would map to infinity
}

// NewAxis returns the axis of a parameter in a table of that many rows.
func NewAxis(p prior.Parameter, transform string, rows int) Axis {
	low, high := p.Low, p.High
	if p.Log {
		low, high = math.Log(low), math.Log(high)
	}
	return Axis{p, transform, low, high - low, 0.5 / float64(rows)}
}

// Forward maps a value in natural units.
func (a Axis) Forward(x float64) float64 {
	if a.transform == Logarithm {
		if x <= 0 {
			x = a.inset * a.parameter.High
		}
		return math.Log(x)
	}
	if a.parameter.Log {
		x = math.Log(x)
	}
	return a.FromUnit((x - a.low) / a.width)
}

// FromUnit maps a position between the bounds. It does not serve [Logarithm].
func (a Axis) FromUnit(u float64) float64 {
	switch {
	case a.transform == None:
		return u
	case u <= 0:
		u = a.inset
	case u >= 1:
		u = 1 - a.inset
	}
	if a.transform == Logit {
		return math.Log(u / (1 - u))
	}
	return math.Log(math.Tan(math.Pi / 2 * u))
}

// Back returns the value in natural units. After None or Logarithm it may lie outside the bounds.
func (a Axis) Back(y float64) float64 {
	u := y
	switch a.transform {
	case Logarithm:
		return math.Exp(y)
	case Logit:
		u = 1 / (1 + math.Exp(-y))
	case LogTangent:
		u = 2 / math.Pi * math.Atan(math.Exp(y))
	}
	x := a.low + u*a.width
	if a.parameter.Log {
		x = math.Exp(x)
	}
	if u >= 0 && u <= 1 { // Rounding must not push it out.
		x = min(max(x, a.parameter.Low), a.parameter.High)
	}
	return x
}
