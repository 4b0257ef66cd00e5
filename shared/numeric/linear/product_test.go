package linear

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/numeric/random"
)

func randomMatrix(rows, cols int, rng *random.Stream) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(int, int, float64) float64 { return rng.Normal() }, m)
	return m
}

func TestProductsAreSummedInOrderForAnyShape(t *testing.T) {
	rng := random.New(1)
	var reused *mat.Dense
	for trial := range 60 {
		rows, depth, cols := 1+rng.IntN(70), 1+rng.IntN(600), 1+rng.IntN(60)
		a, b := mat.Matrix(randomMatrix(rows, depth, &rng)), randomMatrix(depth, cols+2, &rng).Slice(0, depth, 1, cols+1)
		switch trial % 4 {
		case 1:
			a = randomMatrix(depth, rows, &rng).T()
		case 2:
			b = randomMatrix(cols, depth, &rng).T()
		case 3:
			triangle := mat.DenseCopyOf(b)
			triangle.Apply(func(i, j int, x float64) float64 { return x * float64(max(0, 5*j-i-40)) }, triangle)
			b = triangle
		}
		want := mat.NewDense(rows, cols, nil)
		want.Apply(func(i, j int, sum float64) float64 {
			for k := range depth {
				sum = math.FMA(a.At(i, k), b.At(k, j), sum)
			}
			return sum
		}, want)
		reused = Pack(b).After(reused, a)
		if !mat.Equal(reused, want) || !mat.Equal(Threads(3).Product(a, b), want) {
			t.Fatalf("%d × %d × %d, kind %d, differs from the plain sum", rows, depth, cols, trial%4)
		}
	}
}

func TestPanelKernelsGiveTheSameBits(t *testing.T) {
	rng := random.New(2)
	a, panel := randomMatrix(4, 37, &rng).RawMatrix().Data, randomMatrix(37, 8, &rng).RawMatrix().Data
	got := randomMatrix(5, 11, &rng).RawMatrix().Data
	want := slices.Clone(got)
	addPanel(got[1:], 11, a, 37, 1, panel)
	addPanelGo(want[1:], 11, a, 37, 1, panel)
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func BenchmarkProduct(b *testing.B) {
	rng := random.New(3)
	left, right := randomMatrix(300, 5000, &rng), randomMatrix(5000, 150, &rng)
	b.Run("ours", func(b *testing.B) {
		for b.Loop() {
			Product(left, right)
		}
	})
	b.Run("gonum", func(b *testing.B) {
		for b.Loop() {
			new(mat.Dense).Mul(left, right)
		}
	})
}
