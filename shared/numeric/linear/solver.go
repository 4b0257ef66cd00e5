package linear

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// collinear is the share of a column's variance, left over by the columns before it, at which it is
// dropped. It is above the rounding of a table printed with six digits.
const collinear = 1e-9

// A Solver inverts a covariance on the columns that are neither constant nor combinations of
// others, by a pivoted Cholesky factorisation of their correlations.
type Solver struct {
	dims   int
	kept   []int     // columns, in pivot order
	scale  []float64 // 1/sd of each kept column
	factor []float64 // lower triangle, dims to a row
}

// NewSolver factorises a covariance, with ridge[j] added to its j-th variance. Ridge may be nil.
func NewSolver(covariance mat.Symmetric, ridge []float64) *Solver {
	n := covariance.SymmetricDim()
	s := &Solver{dims: n, factor: make([]float64, n*n)}
	scale := make([]float64, n)
	for a := range n {
		variance := covariance.At(a, a)
		if ridge != nil {
			variance += ridge[a]
		}
		if variance > 0 {
			scale[a], s.factor[a*n+a] = 1/math.Sqrt(variance), 1
		}
		for b := range a {
			s.factor[a*n+b] = covariance.At(b, a) * scale[a] * scale[b]
		}
	}
	pivots := make([]int, n)
	correlation := blas64.Symmetric{Uplo: blas.Lower, N: n, Stride: n, Data: s.factor}
	_, rank, _ := lapack64.Pstrf(correlation, pivots, collinear, make([]float64, 2*n))
	s.kept = pivots[:rank]
	for _, j := range s.kept {
		s.scale = append(s.scale, scale[j])
	}
	return s
}

// Rank returns the number of columns kept.
func (s *Solver) Rank() int { return len(s.kept) }

// Whiten sets dst to Rank numbers whose squares add up to vᵀC⁻¹v, and returns them.
func (s *Solver) Whiten(dst, v []float64) []float64 {
	dst = slices.Grow(dst[:0], len(s.kept))[:len(s.kept)]
	for a, j := range s.kept {
		row := s.factor[a*s.dims:]
		dst[a] = (v[j]*s.scale[a] - floats.Dot(row[:a], dst[:a])) / row[a]
	}
	return dst
}

// Mahalanobis returns vᵀC⁻¹v.
func (s *Solver) Mahalanobis(v []float64) float64 { return SquaredNorm(s.Whiten(nil, v)) }

// Precision returns the j-th diagonal entry of C⁻¹.
func (s *Solver) Precision(j int) float64 { return s.Mahalanobis(Unit(j, s.dims)) }

// Solve returns C⁻¹v, with 0 for the columns that were dropped.
func (s *Solver) Solve(v []float64) []float64 {
	white, x := s.Whiten(nil, v), make([]float64, s.dims)
	for a, j := range slices.Backward(s.kept) {
		row := s.factor[a*s.dims:]
		white[a] /= row[a]
		floats.AddScaled(white[:a], -white[a], row[:a])
		x[j] = white[a] * s.scale[a]
	}
	return x
}

// Slack returns how much variance must be added to every column of x for target to be an ordinary
// member of its rows. It is 0 for all but about 1 in 200 of the points that the rows' own
// distribution produces. The moments begin with those of x, and plain factorises them.
func Slack(x Points, m Moments, plain *Solver, target []float64) float64 {
	mean := m.Mean[:x.Dims]
	offset := floats.SubTo(make([]float64, x.Dims), target, mean)
	rank := float64(plain.Rank())
	far, limit := plain.Mahalanobis(offset), rank+4*math.Sqrt(2*rank)+4
	if far <= limit {
		return 0
	}
	// Statistics are seldom normal, so ask the rows how far out they go, each as if it had been left out.
	own, centred, n := make([]float64, x.Len()), make([]float64, x.Dims), float64(x.Len())
	var white []float64
	for i := range own {
		white = plain.Whiten(white, floats.SubTo(centred, x.Row(i), mean))
		d := floats.Dot(white, white)
		own[i] = d / max(1-d/n, 0.25)
	}
	slices.Sort(own)
	if limit = max(limit, own[int(0.995*(n-1))]); far <= limit {
		return 0
	}
	// The distance is at most ‖offset‖²/slack, which gives a slack that is enough; halve it while it is.
	slack := floats.Dot(offset, offset) / limit
	for range 40 {
		if NewSolver(m.Block(0, x.Dims), Repeat(slack/2, x.Dims)).Mahalanobis(offset) > limit {
			break
		}
		slack /= 2
	}
	return slack
}
