package surface

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// choosePowers moves each parameter towards its logarithm, its square root or itself, where a
// quadratic then fits better.
func choosePowers(s *Space, rows Rows, powers []float64, outputs *mat.Dense) []float64 {
	const evidence = 4 // twice the log-likelihood that a change must gain
	// The choice is coarse, and a part of the rows makes it well enough.
	n := min(len(rows.Places), 400+10*len(powers)*len(powers))
	rows.Places, rows.Roots = rows.Places[:n], rows.Roots[:n]
	q := newQuadratic(rows, powers, outputs)
	powers, least := slices.Clone(powers), q.deviance()
	for i, a := range s.axes {
		if !a.log {
			continue
		}
		held := powers[i]
		for _, power := range []float64{held - 0.5, held + 0.5} {
			if power < 0 || power > 1 {
				continue
			}
			q.set(i, power)
			if m := q.deviance(); m < least-evidence {
				least, powers[i] = m, power
				break
			}
		}
		if powers[i] == held {
			q.set(i, held)
		}
	}
	return powers
}

// A quadratic is the normal equations of a full quadratic regression. A new power changes only the
// terms that have its variable, so trying one costs a small part of a fit.
type quadratic struct {
	Rows
	inputs   [][]float64 // by variable, its value in each row; the last is the constant 1
	columns  *mat.Dense  // as rows, weighted: the product of each pair of inputs, then the outputs
	terms    int
	products *mat.Dense // of each column with each
}

func newQuadratic(rows Rows, powers []float64, outputs *mat.Dense) *quadratic {
	q := &quadratic{Rows: rows, terms: term(len(powers), len(powers)) + 1}
	for i, power := range powers {
		_, input := standardise(q.Places, i, power)
		q.inputs = append(q.inputs, input)
	}
	q.inputs = append(q.inputs, linear.Repeat(1, len(q.Places)))
	_, k := outputs.Dims()
	q.columns = mat.NewDense(q.terms+k, len(q.Places), nil)
	for i := range q.inputs {
		for j := range i + 1 {
			q.multiply(i, j)
		}
	}
	for j := range k {
		copy(q.columns.RawRowView(q.terms+j), mat.Col(nil, j, outputs))
	}
	q.products = q.Threads.Product(q.columns, q.columns.T())
	return q
}

// term numbers the product of two inputs.
func term(i, j int) int { return max(i, j)*(max(i, j)+1)/2 + min(i, j) }

// multiply sets and returns the column of two inputs.
func (q *quadratic) multiply(i, j int) []float64 {
	column := q.columns.RawRowView(term(i, j))
	floats.Mul(floats.MulTo(column, q.inputs[i], q.inputs[j]), q.Roots)
	return column
}

// set gives a variable another power.
func (q *quadratic) set(i int, power float64) {
	_, q.inputs[i] = standardise(q.Places, i, power)
	changed := mat.NewDense(len(q.inputs), len(q.Places), nil)
	for j := range q.inputs {
		changed.SetRow(j, q.multiply(i, j))
	}
	products := q.Threads.Product(q.columns, changed.T())
	for j := range q.inputs {
		column := mat.Col(nil, j, products)
		q.products.SetRow(term(i, j), column)
		q.products.SetCol(term(i, j), column)
	}
}

// deviance returns minus twice the log-likelihood of the best fit, apart from a constant.
func (q *quadratic) deviance() (total float64) {
	const ridge = 1e-9        // lets terms repeat others
	const leastVariance = 0.1 // of the noise, so that an output without any does not decide
	// Cholesky's factor, row by row. An output's row holds its components along the terms.
	size, _ := q.products.Dims()
	factor := mat.NewDense(size, q.terms, nil)
	rows := float64(len(q.Places))
	for i := range size {
		row, products := factor.RawRowView(i), q.products.RawRowView(i)
		for j := range min(i, q.terms) {
			above := factor.RawRowView(j)
			row[j] = (products[j] - floats.Dot(row[:j], above[:j])) / above[j]
		}
		left := max(0, products[i]-linear.SquaredNorm(row))
		if i < q.terms {
			row[i] = math.Sqrt(left + ridge*products[i] + 1e-100)
		} else {
			total += math.Log(left/rows+leastVariance) * rows
		}
	}
	return total
}
