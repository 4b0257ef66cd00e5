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
func choosePowers(s *Space, places [][]float64, roots, powers []float64, outputs *mat.Dense) []float64 {
	const evidence = 4 // twice the log-likelihood that a change must gain
	// The choice is coarse, and a part of the rows makes it well enough.
	rows := min(len(places), 400+10*len(powers)*len(powers))
	q := newQuadratic(places[:rows], roots[:rows], powers, outputs)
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
	places   [][]float64
	roots    []float64
	inputs   [][]float64 // by variable, its value in each row; the last is the constant 1
	columns  [][]float64 // weighted: the product of each pair of inputs, then the outputs
	terms    int
	products *mat.Dense // of each term with each column
}

func newQuadratic(places [][]float64, roots, powers []float64, outputs *mat.Dense) *quadratic {
	q := &quadratic{places: places, roots: roots, terms: term(len(powers), len(powers)) + 1}
	for i, power := range powers {
		_, input := standardise(places, i, power)
		q.inputs = append(q.inputs, input)
	}
	q.inputs = append(q.inputs, linear.Repeat(1, len(places)))
	for i := range q.inputs {
		for j := range i + 1 {
			q.columns = append(q.columns, q.multiply(make([]float64, len(places)), i, j))
		}
	}
	_, n := outputs.Dims()
	for j := range n {
		q.columns = append(q.columns, mat.Col(nil, j, outputs)[:len(places)])
	}
	q.products = mat.NewDense(q.terms, len(q.columns), nil)
	for t := range q.terms {
		q.update(t, t)
	}
	return q
}

// term numbers the product of two inputs.
func term(i, j int) int { return max(i, j)*(max(i, j)+1)/2 + min(i, j) }

func (q *quadratic) multiply(dst []float64, i, j int) []float64 {
	floats.Mul(floats.MulTo(dst, q.inputs[i], q.inputs[j]), q.roots)
	return dst
}

// update finds a term's products with the columns from first on.
func (q *quadratic) update(t, first int) {
	for c := first; c < len(q.columns); c++ {
		product := floats.Dot(q.columns[t], q.columns[c])
		q.products.Set(t, c, product)
		if c < q.terms {
			q.products.Set(c, t, product)
		}
	}
}

// set gives a variable another power.
func (q *quadratic) set(i int, power float64) {
	_, q.inputs[i] = standardise(q.places, i, power)
	for j := range q.inputs {
		q.multiply(q.columns[term(i, j)], i, j)
	}
	for j := range q.inputs {
		q.update(term(i, j), 0)
	}
}

// deviance returns minus twice the log-likelihood of the best fit, apart from a constant.
func (q *quadratic) deviance() (total float64) {
	gram := linear.Leading(q.products, q.terms)
	for t := range q.terms { // A trace of a ridge lets terms repeat others.
		gram.Set(t, t, gram.At(t, t)*(1+1e-9)+1e-100)
	}
	cross := q.products.Slice(0, q.terms, q.terms, len(q.columns))
	var slopes mat.Dense
	_ = linear.Cholesky(gram).SolveTo(&slopes, cross) // The error only reports the condition number.
	rows := float64(len(q.places))
	for j, output := range q.columns[q.terms:] {
		left := linear.SquaredNorm(output) - floats.Dot(mat.Col(nil, j, cross), mat.Col(nil, j, &slopes))
		total += math.Log(max(left, 0)/rows+0.1) * rows
	}
	return total
}
