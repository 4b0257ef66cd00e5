package surface

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/parallel"
)

const (
	maxDegree      = 6  // Higher powers swing wildly just beyond their data.
	maxHigherTerms = 60 // monomials above the second degree; each adds to the fit's error and to the sampler's time
	rowsPerTerm    = 6  // With fewer, single rows decide coefficients.
	// rounding is the share of a monomial's squared norm below which what the basis leaves of it is rounding error.
	rounding     = 1e-13
	worthAThread = 100_000 // multiplications
)

// A candidate is a monomial that may join the basis. Its values in the rows are made only when needed.
type candidate struct {
	monomial
	whole, left float64   // its weighted squared norm, and the part that the basis leaves
	along       []float64 // its component along each polynomial
	overlap     []float64 // its product with each output
}

// A builder grows a basis by forward selection, with Gram and Schmidt's method. Its matrices have a column for each row.
type builder struct {
	Basis
	threads                linear.Threads
	inputs                 [][]float64   // by variable
	variableRows, weighted linear.Packed // the inputs again, and memory for them times a polynomial
	raw                    *mat.Dense    // by monomial, weighted
	columns                *mat.Dense    // by polynomial, weighted
	outputs                *mat.Dense    // weighted, and less what the basis explains
	parents                int           // the monomials whose products with each variable have been offered
	candidates             []*candidate
	seen                   map[string]bool
}

func firstRows(m *mat.Dense, n int) *mat.Dense {
	_, cols := m.Dims()
	return mat.NewDense(n, cols, m.RawMatrix().Data[:n*cols])
}

// newBuilder starts from the constant.
func newBuilder(rows Rows, powers []float64, outputs *mat.Dense) *builder {
	most, n := term(len(powers), len(powers))+1+maxHigherTerms, len(rows.Roots)
	b := &builder{
		threads: rows.Threads, seen: map[string]bool{},
		raw: mat.NewDense(most, n, nil), columns: mat.NewDense(most, n, nil), outputs: mat.DenseCopyOf(outputs.T()),
	}
	for i, power := range powers {
		v, input := standardise(rows.Places, i, power)
		b.variables, b.inputs = append(b.variables, v), append(b.inputs, input)
	}
	if len(powers) > 0 {
		b.variableRows = *linear.Pack(mat.NewDense(len(powers), n, slices.Concat(b.inputs...)).T())
	}
	b.raw.SetRow(0, rows.Roots)
	b.add(&candidate{monomial: monomial{powers: string(make([]byte, len(powers)))}})
	return b
}

func (b *builder) values(dst []float64, m monomial) []float64 {
	return floats.MulTo(dst, b.inputs[m.variable], b.raw.RawRowView(m.parent))
}

// offer makes candidates of the products of the newest monomials with each variable.
func (b *builder) offer() {
	const batch = 64 // candidates whose values are held at once
	known := len(b.candidates)
	for ; b.parents < b.Size(); b.parents++ {
		parent := b.monomials[b.parents]
		for i := range b.inputs {
			powers := []byte(parent.powers)
			powers[i]++
			if parent.degree < maxDegree && !b.seen[string(powers)] {
				b.seen[string(powers)] = true
				b.candidates = append(b.candidates, &candidate{monomial: monomial{b.parents, i, string(powers), parent.degree + 1}})
			}
		}
	}
	var values mat.Dense
	for some := range slices.Chunk(b.candidates[known:], batch) {
		values.Reset()
		values.ReuseAs(len(some), b.raw.RawMatrix().Cols)
		parallel.For(len(some), 1+worthAThread/b.raw.RawMatrix().Cols, int(b.threads), func(i int) {
			some[i].whole = linear.SquaredNorm(b.values(values.RawRowView(i), some[i].monomial))
		})
		packed := linear.Pack(values.T())
		along, overlap := b.threads.Times(firstRows(b.columns, b.Size()), packed), b.threads.Times(b.outputs, packed)
		for i, c := range some {
			c.along, c.overlap = mat.Col(nil, i, along), mat.Col(nil, i, overlap)
			c.left = c.whole - linear.SquaredNorm(c.along)
		}
	}
}

// accept moves a candidate to the basis.
func (b *builder) accept(index int) {
	c := b.candidates[index]
	b.candidates = slices.Delete(b.candidates, index, index+1)
	b.values(b.raw.RawRowView(b.Size()), c.monomial)
	b.add(c)
}

// add makes a polynomial of the next row of raw, and takes it out of the outputs and the candidates.
func (b *builder) add(c *candidate) {
	const cancelled = 1e-3 // of the squared norm. Below it, rounding leaves enough along the basis to need a second pass.
	column := b.columns.RawRowView(b.Size())
	copy(column, b.raw.RawRowView(b.Size()))
	parallel.InChunks(len(column), 1+worthAThread/(1+len(c.along)), int(b.threads), func(first, end int) {
		for j, along := range c.along {
			floats.AddScaled(column[first:end], -along, b.columns.RawRowView(j)[first:end])
		}
	})
	if c.left < cancelled*c.whole {
		for j := range c.along {
			c.along[j] += remove(column, b.columns.RawRowView(j))
		}
	}
	norm := math.Sqrt(linear.SquaredNorm(column))
	floats.Scale(1/norm, column)
	b.monomials, b.triangle = append(b.monomials, c.monomial), append(b.triangle, append(c.along, norm))
	explained := make([]float64, b.outputs.RawMatrix().Rows)
	parallel.For(len(explained), 1+worthAThread/len(column), int(b.threads), func(i int) {
		explained[i] = remove(b.outputs.RawRowView(i), column)
	})
	if len(b.candidates) == 0 {
		return
	}
	// A candidate is a parent times a variable, so one product gives the components of them all.
	components := b.threads.Times(firstRows(b.raw, b.parents), b.variableRows.Weighted(&b.weighted, column))
	for _, other := range b.candidates {
		along := components.At(other.parent, other.variable)
		other.along = append(other.along, along)
		other.left -= along * along
		floats.AddScaled(other.overlap, -along, explained)
	}
}

// remove takes from v its component along a unit vector, and returns that.
func remove(v, unit []float64) float64 {
	along := floats.Dot(v, unit)
	floats.AddScaled(v, -along, unit)
	return along
}

// best returns the candidate that explains most, with its chi-squared, or -1.
func (b *builder) best() (index int, gain float64) {
	outputs, rows := b.outputs.Dims()
	precisions := make([]float64, outputs) // An output's residual variance is at least that of the simulations.
	for i := range precisions {
		precisions[i] = 1 / max(1, linear.SquaredNorm(b.outputs.RawRowView(i))/float64(rows-b.Size()))
	}
	index, gain = -1, -1
	for i, c := range b.candidates {
		explained := 0.0
		for j, overlap := range c.overlap {
			explained += overlap * overlap * precisions[j]
		}
		if c.left > rounding*c.whole && explained/c.left > gain {
			index, gain = i, explained/c.left
		}
	}
	return index, gain
}

// grow takes the whole quadratic, then the higher monomials that the rows call for.
func (b *builder) grow() {
	outputs, rows := b.outputs.Dims()
	limit := rows / rowsPerTerm
	for range 2 {
		b.offer()
		for i, _ := b.best(); i >= 0 && b.Size() < limit; i, _ = b.best() {
			b.accept(i)
		}
	}
	limit = min(limit, b.Size()+maxHigherTerms)
	chance := distuv.ChiSquared{K: float64(outputs)}.Quantile(0.99)
	for b.Size() < limit {
		b.offer()
		i, gain := b.best()
		if gain <= chance {
			return
		}
		b.accept(i)
	}
}
