package linear

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Sum adds in order. The assembly behind floats.Sum groups by address, so its last bit can vary;
// neither it nor the unweighted forms of gonum's stat may decide a result.
func Sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

// LongSum keeps eight running sums, which on a table's column is faster than [Sum] and rounds less.
func LongSum(x []float64) float64 {
	var a, b, c, d, e, f, g, h float64
	for ; len(x) >= 8; x = x[8:] {
		a, b, c, d, e, f, g, h = a+x[0], b+x[1], c+x[2], d+x[3], e+x[4], f+x[5], g+x[6], h+x[7]
	}
	a, b, c, d = a+g, b+h, c+e, d+f
	if len(x) >= 4 {
		a, b, c, d, x = a+x[0], b+x[1], c+x[2], d+x[3], x[4:]
	}
	a, b = a+c, b+d
	if len(x) >= 2 {
		a, b, x = a+x[0], b+x[1], x[2:]
	}
	return a + b + Sum(x)
}

// SquaredNorm returns v·v.
func SquaredNorm(v []float64) float64 { return floats.Dot(v, v) }

// Repeat returns n copies of x.
func Repeat(x float64, n int) []float64 { return slices.Repeat([]float64{x}, n) }

// Unit returns the j-th of n unit vectors.
func Unit(j, n int) []float64 {
	unit := make([]float64, n)
	unit[j] = 1
	return unit
}
