package exact

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// A node is a kind of locus: its factors on all sizes and on all migration, and its share of the loci.
type node struct{ size, migration, weight float64 }

type nodesKey struct {
	cv    float64
	count int
}

var evenLoci = []node{{1, 1, 1}}

// lociOf returns each model's kinds of locus. Their number is the same for all, so that differences are smooth.
func (s *Solver) lociOf(models []Model) [][]node {
	var sizeCV, migrationCV float64
	for _, m := range models {
		sizeCV, migrationCV = max(sizeCV, m.SizeCV), max(migrationCV, m.MigrationCV)
	}
	// The rules are counted whether or not they are kept, since Work must not depend on earlier calls.
	const ruleWork = 6000
	var cvs []float64
	for _, m := range models {
		for _, cv := range [2]float64{m.SizeCV, m.MigrationCV} {
			if cv > 0 && !slices.Contains(cvs, cv) {
				cvs = append(cvs, cv)
				s.Work += ruleWork
			}
		}
	}
	all := make([][]node, len(models))
	for i, m := range models {
		sizes, migrations := s.gammaNodes(m.SizeCV, sizeCV), evenLoci
		if m.Graph != nil && len(m.Graph.Migrations) > 0 {
			migrations = s.gammaNodes(m.MigrationCV, migrationCV)
		}
		all[i] = sizes
		if len(migrations) == 1 {
			continue
		}
		all[i] = nil
		for _, a := range sizes {
			for _, b := range migrations {
				all[i] = append(all[i], node{a.size, b.size, a.weight * b.weight})
			}
		}
	}
	return all
}

// gammaNodes returns Gauss's rule for a gamma factor of mean 1, with the factors as sizes. The rule is in the
// factor's cube root, which is nearly normal (Wilson & Hilferty 1931) and in which spectra are smooth.
func (s *Solver) gammaNodes(cv, largest float64) []node {
	if cv < 1e-6 {
		return evenLoci
	}
	const nodesPerCV = 2 // beyond a cv of 1
	count := 4 + int(nodesPerCV*max(0, largest-0.5))
	switch { // A rule of n nodes errs as cv to the power 2n.
	case largest < 0.01, s.Rough && largest < 0.08:
		count = 2
	case largest < 0.08, s.Rough && largest < 0.25:
		count = 3
	}
	key := nodesKey{cv, min(count*(2+s.Refinement*s.Refinement+s.Refinement)/2, 32)}
	if nodes, ok := s.nodes[key]; ok {
		return nodes
	}
	if len(s.nodes) > 100 {
		clear(s.nodes)
	}
	roots, weights := cubeRootGrid(1/(cv*cv), 32+6*key.count)
	values, vectors := linear.Eigen(jacobiMatrix(roots, weights, key.count))
	nodes := make([]node, key.count)
	for i, root := range values {
		nodes[i] = node{root * root * root, 1, vectors.At(0, i) * vectors.At(0, i)}
	}
	s.nodes[key] = nodes
	return nodes
}

// cubeRootGrid spreads the distribution over a fine grid. The grid is even in a variable in which the density
// falls double-exponentially both ways, where the trapezoid rule is exact to rounding (Takahasi & Mori 1974).
func cubeRootGrid(shape float64, points int) (roots, weights []float64) {
	const reach = 4.0
	scale := 1 / math.Sqrt(shape+1)
	low, high := -reach-max(0, -math.Log(shape)), reach-0.5
	roots, weights = make([]float64, points), make([]float64, points)
	for i := range points {
		t := low + (high-low)*float64(i)/float64(points-1)
		bend := math.Exp(-t)
		x := scale * (4*t + 1 - bend) // the log factor
		roots[i], weights[i] = math.Exp(x/3), (4+bend)*math.Exp(shape*(x-math.Expm1(x)))
	}
	return roots, weights
}

// jacobiMatrix runs Stieltjes's recurrence. Its eigenvalues are the nodes of Gauss's rule (Golub & Welsch 1969).
func jacobiMatrix(points, weights []float64, count int) *mat.Dense {
	matrix := mat.NewDense(count, count, nil)
	before, now := make([]float64, len(points)), make([]float64, len(points))
	total := linear.Sum(weights)
	for i, w := range weights {
		now[i] = math.Sqrt(w / total)
	}
	norm := 0.0
	for k := range count {
		centre := 0.0
		for i, x := range points {
			centre += x * now[i] * now[i]
		}
		matrix.Set(k, k, centre)
		if k > 0 {
			matrix.Set(k-1, k, norm)
			matrix.Set(k, k-1, norm)
		}
		for i, x := range points {
			before[i] = (x-centre)*now[i] - norm*before[i]
		}
		norm = math.Sqrt(linear.SquaredNorm(before))
		for i := range before {
			before[i] /= norm
		}
		before, now = now, before
	}
	return matrix
}
