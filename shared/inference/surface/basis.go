package surface

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// A variable is a parameter as the polynomial sees it: raised to a power, then standardised.
type variable struct {
	power         float64 // of the exponential of the coordinate; 0 leaves the coordinate as it is
	centre, scale float64
}

func (v variable) of(coordinate float64) float64 {
	if v.power != 0 {
		coordinate = math.Exp(v.power * coordinate)
	}
	return (coordinate - v.centre) * v.scale
}

// standardise returns the variable for one coordinate of places, and its value at each.
func standardise(places [][]float64, coordinate int, power float64) (variable, []float64) {
	v, input := variable{power: power, scale: 1}, make([]float64, len(places))
	for row, at := range places {
		input[row] = v.of(at[coordinate])
	}
	v.centre = linear.Sum(input) / float64(len(input))
	floats.AddConst(-v.centre, input)
	if spread := linear.SquaredNorm(input); spread > 0 {
		v.scale = math.Sqrt(float64(len(input)) / spread)
	}
	floats.Scale(v.scale, input)
	return v, input
}

// A monomial is an earlier one times a variable. The first is the constant.
type monomial struct {
	parent, variable int
	powers           string // a byte for each variable
	degree           int
}

// A Basis is a set of polynomials that are orthonormal over weighted training rows.
type Basis struct {
	Powers    []float64 // of each parameter: 0 for its logarithm, 0.5 or 1
	variables []variable
	monomials []monomial
	// triangle[j] gives monomial j in terms of polynomials 0 to j.
	triangle [][]float64
}

// Size returns the number of polynomials.
func (b *Basis) Size() int { return len(b.monomials) }

// Features writes each polynomial's value at a place. Work holds the variables and monomials.
func (b *Basis) Features(dst, work, at []float64) {
	raw := work[len(at):]
	b.evaluate(raw, work[:len(at)], at)
	b.orthogonalise(dst, raw)
}

// evaluate writes each monomial's value at a place, and each variable's.
func (b *Basis) evaluate(raw, variables, at []float64) {
	for i, v := range b.variables {
		variables[i] = v.of(at[i])
	}
	raw[0] = 1
	for j := 1; j < len(b.monomials); j++ {
		m := &b.monomials[j]
		raw[j] = raw[m.parent] * variables[m.variable]
	}
}

func (b *Basis) orthogonalise(dst, raw []float64) {
	for j, row := range b.triangle {
		dst[j] = (raw[j] - floats.Dot(row[:j], dst[:j])) / row[j]
	}
}

// Monomials returns a row for each place, in the memory of dst. Times [Basis.Conversion] they are the
// polynomials' values, which is many times faster than [Basis.Features] for each.
func (b *Basis) Monomials(dst *mat.Dense, places [][]float64) *mat.Dense {
	dst.Reset()
	dst.ReuseAs(len(places), b.Size())
	variables := make([]float64, len(b.variables))
	for i, at := range places {
		b.evaluate(dst.RawRowView(i), variables, at)
	}
	return dst
}

// Conversion returns an upper triangle, whose columns give the polynomials in terms of the monomials.
func (b *Basis) Conversion() *mat.Dense {
	conversion := mat.NewDense(b.Size(), b.Size(), nil)
	for j := range b.Size() {
		b.orthogonalise(conversion.RawRowView(j), linear.Unit(j, b.Size()))
	}
	return conversion
}

// Beyond is a residual that grows as features pass the leverage of the training rows. It keeps
// a search from trusting polynomials far from their data.
func Beyond(features []float64, reach float64) float64 {
	return math.Sqrt2 * math.Log(max(1, linear.SquaredNorm(features)/reach))
}
