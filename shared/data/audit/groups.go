package audit

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A Group is the smaller of two parts of a population that differ from each other. It is empty where there are none.
type Group struct {
	Members []int // individuals of the panel
	FST     float64
}

// findGroup parts the individuals [first, end) by the leading axis of the differences between their haplotypes. Inbreeding
// changes none of those, and structure does.
func findGroup(differences [][]float64, first, end, loci int) Group {
	n := end - first
	if n < 4 {
		return Group{}
	}
	matrix, means := make([][]float64, n), make([]float64, n)
	for i := range matrix {
		matrix[i] = append(matrix[i], differences[first+i][first:end]...)
		means[i] = floats.Sum(matrix[i]) / float64(n-1)
	}
	grand := floats.Sum(means) / float64(n)
	for i, row := range matrix {
		for j := range row {
			row[j] = means[i] + means[j] - grand - row[j]
		}
		row[i] = 0
	}
	value, axis := leading(matrix, 0)
	if value < 0 {
		_, axis = leading(matrix, -value)
	}
	var sides [2][]int
	var sums, pairs [2]float64 // within the sides, and between them
	for i, x := range axis {
		side := 0
		if x > 0 {
			side = 1
		}
		sides[side] = append(sides[side], first+i)
		for j, y := range axis[:i] {
			kind := 0
			if (x > 0) != (y > 0) {
				kind = 1
			}
			sums[kind], pairs[kind] = sums[kind]+differences[first+i][first+j], pairs[kind]+1
		}
	}
	if len(sides[1]) < len(sides[0]) {
		sides[0] = sides[1]
	}
	// The best parting of a random sample gives an F_ST of about 2 / √(n · loci).
	fst := 1 - (sums[0]/pairs[0])/(sums[1]/pairs[1])
	if len(sides[0]) < 2 || !(fst > max(0.03, 8/math.Sqrt(float64(n*loci)))) {
		return Group{}
	}
	return Group{sides[0], fst}
}
