package linear

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/demeflow/demeflow/shared/numeric/random"
)

func normals(rows, dims int, rng *random.Stream) Points {
	p := NewPoints(rows, dims)
	for i := range rows {
		for j := range dims {
			p.Row(i)[j] = rng.Normal()
		}
	}
	return p
}

func TestVectorKernelsGiveThePortableBits(t *testing.T) {
	rng := random.New(1)
	for _, width := range []int{8, 16, 48} {
		for rows := range 14 {
			p, query := normals(rows, width, &rng), normals(1, width, &rng)
			// A guard cell follows each result.
			got, want := make([]float64, rows+1), make([]float64, rows+1)
			squaredDistances(got[:rows], p.data, width, query.data[:width-4])
			squaredDistancesGo(want[:rows], p.data, width, query.data[:width-4])
			if !slices.Equal(got, want) {
				t.Fatalf("distances of %d × %d: %v, want %v", rows, width, got, want)
			}
			got, want = Repeat(1, width*width+1), Repeat(1, width*width+1)
			addProducts(got[:width*width], p.data, width)
			addProductsGo(want[:width*width], p.data, width)
			for a := range width {
				if upper := a*width + a; !slices.Equal(got[upper:(a+1)*width], want[upper:(a+1)*width]) || got[width*width] != 1 {
					t.Fatalf("products of %d × %d differ in line %d", rows, width, a)
				}
			}
		}
	}
}

func TestMomentsAndSolverAgreeWithGonum(t *testing.T) {
	rng := random.New(2)
	x, y, weights := normals(150, 9, &rng), normals(150, 2, &rng), make([]float64, 150)
	dense := mat.NewDense(150, 11, nil)
	for i := range weights {
		x.Row(i)[0] += 1e6 // would cancel in a sum of raw squares
		x.Row(i)[1] += 3 * x.Row(i)[2]
		weights[i] = rng.Float64()
		dense.SetRow(i, slices.Concat(x.Row(i), y.Row(i)))
	}
	var want mat.SymDense
	stat.CovarianceMatrix(&want, dense, weights)
	want.ScaleSym(1-1/LongSum(weights), &want)
	m := NewMoments(weights, x, y)
	if !mat.EqualApprox(m.Covariance, &want, 1e-9) || math.Abs(m.Mean[10]-stat.Mean(y.Column(1), weights)) > 1e-12 {
		t.Fatal("the moments differ")
	}
	var cholesky mat.Cholesky
	var solution mat.VecDense
	v := normals(1, 11, &rng).Row(0)
	if !cholesky.Factorize(&want) || cholesky.SolveVecTo(&solution, mat.NewVecDense(11, v)) != nil {
		t.Fatal("the reference failed")
	}
	s := NewSolver(m.Covariance, nil)
	if !floats.EqualApprox(s.Solve(v), solution.RawVector().Data, 1e-8) ||
		math.Abs(s.Mahalanobis(v)-floats.Dot(v, solution.RawVector().Data)) > 1e-8 {
		t.Error("the solver differs")
	}
}

func TestSolverOfConstantsSolvesNothing(t *testing.T) {
	s := NewSolver(mat.NewSymDense(3, nil), nil)
	if got := s.Solve([]float64{1, 2, 3}); s.Rank() != 0 || !slices.Equal(got, []float64{0, 0, 0}) {
		t.Errorf("rank %d, solution %v", s.Rank(), got)
	}
}

// About 1 in 200 should get slack, so 15 of 600 has a chance below one in a million.
func TestSlackSparesOrdinaryPointsOfHeavyTailedRows(t *testing.T) {
	rng := random.New(3)
	x := normals(1600, 6, &rng)
	for i := range x.Len() {
		floats.Scale(math.Exp(rng.Normal()), x.Row(i))
	}
	rows := x.Slice(0, 1000)
	m := NewMoments(nil, rows)
	plain, slackened := NewSolver(m.Covariance, nil), 0
	for i := 1000; i < x.Len(); i++ {
		if Slack(rows, m, plain, x.Row(i)) > 0 {
			slackened++
		}
	}
	if slackened >= 15 || Slack(rows, m, plain, Repeat(500, 6)) == 0 {
		t.Errorf("%d of 600 ordinary points got slack, or a far one got none", slackened)
	}
}
