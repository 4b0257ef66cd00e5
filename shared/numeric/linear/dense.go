package linear

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// These write gonum's dense operations as expressions, for code whose matrices are small.

// A Whitener holds a covariance C = UᵀU. Row vectors times Forward have unit covariance, and
// times Back they are as before.
type Whitener struct {
	Forward, Back *mat.Dense
	LogDet        float64
}

// NewWhitener factors a covariance, which callers keep positive definite with a floor on its diagonal.
func NewWhitener(c *mat.Dense) Whitener {
	chol := Cholesky(c)
	var upper, inverse mat.TriDense
	chol.UTo(&upper)
	// The error only reports the condition number, which is large whenever terms differ in scale.
	_ = inverse.InverseTri(&upper)
	return Whitener{mat.DenseCopyOf(&inverse), mat.DenseCopyOf(&upper), chol.LogDet()}
}

// Cholesky factors a positive definite matrix.
func Cholesky(c *mat.Dense) *mat.Cholesky {
	var chol mat.Cholesky
	if !chol.Factorize(symmetric(c)) {
		panic("linear: a covariance is not positive definite")
	}
	return &chol
}

// Inside returns a covariance in the whitened coordinates.
func (w Whitener) Inside(c mat.Matrix) *mat.Dense { return Sandwich(c, w.Forward) }

// Outside undoes Inside.
func (w Whitener) Outside(c mat.Matrix) *mat.Dense { return Sandwich(c, w.Back) }

// RowTimes returns row·A.
func RowTimes(row []float64, a *mat.Dense) []float64 {
	product := make([]float64, a.RawMatrix().Cols)
	for i, x := range row {
		floats.AddScaled(product, x, a.RawRowView(i))
	}
	return product
}

func symmetric(c *mat.Dense) *mat.SymDense {
	n, _ := c.Dims()
	return mat.NewSymDense(n, c.RawMatrix().Data)
}

// Plus returns A + factor·B.
func Plus(a *mat.Dense, factor float64, b *mat.Dense) *mat.Dense {
	c := mat.DenseCopyOf(a)
	floats.AddScaled(c.RawMatrix().Data, factor, b.RawMatrix().Data)
	return c
}

// Scaled returns factor·A.
func Scaled(factor float64, a *mat.Dense) *mat.Dense {
	var c mat.Dense
	c.Scale(factor, a)
	return &c
}

// Diagonal returns the matrix with values on its diagonal.
func Diagonal(values []float64) *mat.Dense {
	return mat.DenseCopyOf(mat.NewDiagDense(len(values), values))
}

// EigenAscending returns a symmetric matrix's eigenvalues, smallest first, and its eigenvectors as columns.
func EigenAscending(c *mat.Dense) ([]float64, *mat.Dense) {
	var e mat.EigenSym
	if !e.Factorize(symmetric(c), true) {
		panic("linear: an eigendecomposition did not converge")
	}
	var vectors mat.Dense
	e.VectorsTo(&vectors)
	return e.Values(nil), &vectors
}

// Eigen is [EigenAscending] with the largest first.
func Eigen(c *mat.Dense) ([]float64, *mat.Dense) {
	values, vectors := EigenAscending(c)
	slices.Reverse(values)
	for i := range values {
		slices.Reverse(vectors.RawRowView(i))
	}
	return values, vectors
}

// Leading returns a matrix's first n columns.
func Leading(a *mat.Dense, n int) *mat.Dense {
	rows, _ := a.Dims()
	return mat.DenseCopyOf(a.Slice(0, rows, 0, n))
}

// Spectral returns the symmetric matrix with c's eigenvectors, and f of its eigenvalues.
func Spectral(c *mat.Dense, f func(float64) float64) *mat.Dense {
	values, vectors := Eigen(c)
	for i, v := range values {
		values[i] = f(v)
	}
	return Sandwich(Diagonal(values), vectors.T())
}
