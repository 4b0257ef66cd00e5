package surface

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/demeflow/demeflow/shared/numeric/linear"
)

const (
	maxDegree      = 6
	maxHigherTerms = 60 // monomials above the second degree
	rowsPerTerm    = 6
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
	variables, raw := work[:len(at)], work[len(at):]
	for i, v := range b.variables {
		variables[i] = v.of(at[i])
	}
	raw[0], dst[0] = 1, 1/b.triangle[0][0]
	for j := 1; j < len(b.monomials); j++ {
		m, row := &b.monomials[j], b.triangle[j]
		raw[j] = raw[m.parent] * variables[m.variable]
		dst[j] = (raw[j] - floats.Dot(row[:j], dst[:j])) / row[j]
	}
}

// Beyond is a residual that grows as features pass the leverage of the training rows. It keeps
// a search from trusting polynomials far from their data.
func Beyond(features []float64, reach float64) float64 {
	return math.Sqrt2 * math.Log(max(1, linear.SquaredNorm(features)/reach))
}

// A candidate is a monomial that may join the basis.
type candidate struct {
	monomial
	raw     []float64 // its weighted value in each row
	rest    []float64 // what the basis leaves of raw
	along   []float64 // raw's component along each polynomial
	overlap []float64 // rest · each output
	floor   float64   // a squared norm of rest that is only rounding error
}

// A builder grows a basis by forward selection, with modified Gram-Schmidt.
type builder struct {
	Basis
	inputs     [][]float64 // by variable, its value in each row
	raw        [][]float64 // by monomial
	columns    [][]float64 // by polynomial, its weighted value in each row
	outputs    [][]float64 // weighted, and less what the basis explains
	candidates []*candidate
	seen       map[string]bool
}

// newBuilder starts from the constant. Roots are the square roots of the rows' weights.
func newBuilder(places [][]float64, roots, powers []float64, outputs *mat.Dense) *builder {
	b := &builder{seen: map[string]bool{}}
	for i, power := range powers {
		v, input := standardise(places, i, power)
		b.variables, b.inputs = append(b.variables, v), append(b.inputs, input)
	}
	_, n := outputs.Dims()
	for i := range n {
		b.outputs = append(b.outputs, mat.Col(nil, i, outputs))
	}
	b.offer(monomial{powers: string(make([]byte, len(powers)))}, roots)
	b.accept(0)
	return b
}

func (b *builder) offer(m monomial, raw []float64) {
	c := &candidate{monomial: m, raw: raw, rest: slices.Clone(raw), floor: 1e-13 * linear.SquaredNorm(raw)}
	for _, column := range b.columns {
		c.remove(column)
	}
	for _, output := range b.outputs {
		c.overlap = append(c.overlap, floats.Dot(c.rest, output))
	}
	b.candidates = append(b.candidates, c)
}

func (c *candidate) remove(column []float64) float64 {
	along := floats.Dot(c.rest, column)
	floats.AddScaled(c.rest, -along, column)
	c.along = append(c.along, along)
	return along
}

// accept moves a candidate to the basis, and offers its products with each variable.
func (b *builder) accept(index int) {
	c := b.candidates[index]
	b.candidates = slices.Delete(b.candidates, index, index+1)
	norm := math.Sqrt(linear.SquaredNorm(c.rest))
	floats.Scale(1/norm, c.rest)
	floats.Scale(1/norm, c.overlap)
	for i, output := range b.outputs {
		floats.AddScaled(output, -c.overlap[i], c.rest)
	}
	for _, other := range b.candidates {
		floats.AddScaled(other.overlap, -other.remove(c.rest), c.overlap)
	}
	b.monomials, b.triangle = append(b.monomials, c.monomial), append(b.triangle, append(c.along, norm))
	b.raw, b.columns = append(b.raw, c.raw), append(b.columns, c.rest)
	if c.degree == maxDegree {
		return
	}
	for i, input := range b.inputs {
		powers := []byte(c.powers)
		powers[i]++
		if !b.seen[string(powers)] {
			b.seen[string(powers)] = true
			m := monomial{len(b.monomials) - 1, i, string(powers), c.degree + 1}
			b.offer(m, floats.MulTo(make([]float64, len(input)), input, c.raw))
		}
	}
}

// noise returns each output's residual variance, which is at least that of the simulations.
func (b *builder) noise() []float64 {
	noise := make([]float64, len(b.outputs))
	for i, output := range b.outputs {
		noise[i] = max(1, linear.SquaredNorm(output)/float64(len(output)-len(b.columns)))
	}
	return noise
}

// best returns the candidate of at most a degree that explains most, with its chi-squared, or -1.
func (b *builder) best(degree int) (index int, gain float64) {
	index, gain = -1, -1
	noise := b.noise()
	for i, c := range b.candidates {
		if c.degree > degree {
			continue
		}
		norm, explained := linear.SquaredNorm(c.rest), 0.0
		for j, overlap := range c.overlap {
			explained += overlap * overlap / noise[j]
		}
		if norm > c.floor && explained/norm > gain {
			index, gain = i, explained/norm
		}
	}
	return index, gain
}

// grow takes the whole quadratic, then the higher monomials that the rows call for.
func (b *builder) grow() {
	limit := len(b.raw[0]) / rowsPerTerm
	for degree := 1; degree <= 2; degree++ {
		for i, _ := b.best(degree); i >= 0 && len(b.columns) < limit; i, _ = b.best(degree) {
			b.accept(i)
		}
	}
	limit = min(limit, len(b.columns)+maxHigherTerms)
	chance := distuv.ChiSquared{K: float64(len(b.outputs))}.Quantile(0.99)
	for i, gain := b.best(maxDegree); gain > chance && len(b.columns) < limit; i, gain = b.best(maxDegree) {
		b.accept(i)
	}
}
