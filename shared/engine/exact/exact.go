// Package exact computes the expected joint spectrum of a Demes model from the moments of its allele
// frequencies. docs/methods/exact-spectrum.md derives the equations.
//
// With y = 2x − 1 for a frequency x, a moment is the first-order term, in the mutation rate, of
// E[Π H_a(y)] over the demes, where H_a = P_a − P_(a−2) is a difference of Legendre polynomials. Drift is
// diagonal in that basis, and the transform to cells does not cancel, as it does for plain powers.
package exact

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/model/demography"
)

// Limits of a solver.
const (
	MaxPopulations = 16        // in one table
	MaxHaplotypes  = 2000      // of one population
	MaxMoments     = 4_000_000 // at one time; each takes a few hundred bytes
)

// Rounding bounds what rounding and the cutting of series add to a cell, as a share of its table's total.
// No cell is given as less.
const Rounding = 1e-11

func (s *Solver) rounding() float64 {
	if s.Rough {
		return 1e3 * Rounding
	}
	return Rounding
}

// ErrStiff is the failure of a model that would take too long.
var ErrStiff = errors.New("a deme that exchanges migrants is so small, or its migration so strong, for so long, " +
	"that the expected spectrum is out of reach; raise the least size, or lower the greatest time or rate")

// A Model is a history and its samples, one for each population. The tables give their haplotypes.
type Model struct {
	Graph               *demography.Graph
	Samples             []demography.Sample
	Ploidy              int
	SizeCV, MigrationCV float64 // of the gamma factors by which loci differ
}

// A Solver is one goroutine's memory for the spectra of some tables.
type Solver struct {
	// Refinement doubles, so many times, the steps that follow growth and the nodes that average over loci.
	Refinement int
	// Rough cuts series sooner and follows growth in fewer steps, for errors of up to half a percent where growth is steep.
	Rough bool
	// Patience is the most terms of series that one period of migration may take; an ordinary one takes about three for
	// each haplotype. 0 allows about a minute's worth.
	Patience float64
	// Work counts the updates of a moment so far, each about a nanosecond. It does not depend on the machine.
	Work float64

	tables   []*table
	cells    int
	timeline timeline
	memory   memory
	nodes    map[nodesKey][]node
}

// A table is the joint spectrum of some of the populations.
type table struct {
	populations  []int
	sizes        []int
	first, cells int
	spaces       *spaces
}

// NewSolver takes, for each table, the haplotypes of every population: 0 for one that it leaves out.
// A folded solver does half the work, and gives each cell the mean of itself and its mirror image.
func NewSolver(tables [][]int, folded bool) (*Solver, error) {
	s := &Solver{nodes: map[nodesKey][]node{}}
	for _, haplotypes := range tables {
		t := &table{first: s.cells, cells: 1}
		for p, n := range haplotypes {
			if n > 0 {
				t.populations = append(t.populations, p)
				t.sizes = append(t.sizes, n)
				t.cells = min(t.cells*(n+1), MaxMoments+1)
			}
		}
		if len(t.sizes) == 0 || len(t.sizes) > MaxPopulations || slices.Max(t.sizes) > MaxHaplotypes || t.cells > MaxMoments {
			return nil, fmt.Errorf("a spectrum of %v haplotypes is past the limits of %d populations, %d haplotypes in each "+
				"and %d cells; project it to fewer haplotypes", t.sizes, MaxPopulations, MaxHaplotypes, MaxMoments)
		}
		// Tables of one shape share their indexes.
		t.spaces = newSpaces(t.sizes, folded)
		for _, other := range s.tables {
			if slices.Equal(other.sizes, t.sizes) {
				t.spaces = other.spaces
			}
		}
		s.tables = append(s.tables, t)
		s.cells += t.cells
	}
	return s, nil
}

// Cells returns the cells of all the tables, which follow each other, with the last population's count changing fastest.
func (s *Solver) Cells() int { return s.cells }

// Spectra sets dst[i] to the mean length, in generations, of the branches that lead to each cell under
// models[i]. Times a mutation rate and a number of bases, that is the expected count. The two monomorphic
// cells of a table are 0. Models of one form are solved four at a time and with the same steps, so that
// differences between them are smooth. A model that fails has NaN throughout, and the error is the first such.
func (s *Solver) Spectra(dst [][]float64, models []Model) (first error) {
	errs := make([]error, len(models))
	s.timeline.reset()
	for i := range models {
		clear(dst[i])
		errs[i] = s.timeline.add(&models[i])
	}
	nodes := s.lociOf(models)
	for _, t := range s.tables {
		s.solveTable(t, dst, nodes, errs)
	}
	for i, err := range errs {
		if err == nil {
			continue
		}
		for c := range dst[i] {
			dst[i][c] = math.NaN()
		}
		if first == nil {
			first = err
		}
	}
	return first
}

// Bounded refines one model's spectrum until no cell moves by more than tolerance, or it can refine no more.
// It returns that last move as a bound on the error. Both are shares of the cell, or of [leastCell] of its table's
// total for a smaller one.
func (s *Solver) Bounded(dst []float64, m Model, tolerance float64) (bound float64, err error) {
	const mostRefinement = 4
	defer func(before int) { s.Refinement = before }(s.Refinement)
	coarse := make([]float64, len(dst))
	if err := s.Spectra([][]float64{dst}, []Model{m}); err != nil {
		return 0, err
	}
	bound = math.Inf(1)
	if !s.memory.approximate && m.SizeCV == 0 && m.MigrationCV == 0 {
		bound = 0
	}
	for bound > tolerance && s.Refinement < mostRefinement {
		copy(coarse, dst)
		s.Refinement++
		if err := s.Spectra([][]float64{dst}, []Model{m}); err != nil {
			return 0, err
		}
		bound = s.distance(coarse, dst)
	}
	return max(bound, Rounding/leastCell), nil
}

// leastCell is the share of a table's total below which a cell's error is judged as an amount.
const leastCell = 1e-4

func (s *Solver) distance(coarse, fine []float64) (largest float64) {
	for _, t := range s.tables {
		total := 0.0
		for _, x := range fine[t.first:][:t.cells] {
			total += x
		}
		for c := t.first; c < t.first+t.cells; c++ {
			largest = max(largest, math.Abs(coarse[c]-fine[c])/max(fine[c], leastCell*total))
		}
	}
	return largest
}

// Moments returns how many moments a table of so many haplotypes in all has, when so many demes exchange migrants.
// The cost of a spectrum follows it.
func Moments(haplotypes, demes int, folded bool) float64 {
	count := 1.0
	for i := 1; i <= demes; i++ {
		count *= float64(haplotypes+i) / float64(i)
	}
	if folded {
		return count / 2
	}
	return count
}
