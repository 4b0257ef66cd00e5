package abc

import (
	"math"

	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// A Space maps statistics to the coordinates in which they are compared. It is one fixed function,
// applied to observed and simulated vectors alike, and it drops no row, so it biases no posterior:
//
//   - A statistic that is constant in the pilot has no coordinate.
//   - An undefined value stands at the pilot's median. A statistic that is undefined in part of
//     the pilot also gets a coordinate that says whether it is defined.
//
// Collinear statistics stay, and count in distances; a regression leaves them out.
type Space struct {
	values  []coordinate
	defined []int // statistics with a coordinate for being defined, one for each pattern of gaps
	used    []bool
	gaps    []bool // the statistic is undefined somewhere in the pilot
}

type coordinate struct {
	statistic     int
	median, scale float64
	curve         *curve // for the Normal scale
}

const (
	undefinedStep = 2    // the distance between a defined and an undefined value, in scales
	farthest      = 1e50 // bounds a coordinate, so that its squares stay finite
)

// NewSpace learns a space from a table's pilot rows. A statistic that is undefined in observed, which
// may be nil, but in no pilot row is left out: the table can say nothing about it.
func NewSpace(pilot *Table, scale string, observed []float64) *Space {
	q, rows := len(pilot.Statistics), pilot.Len()
	s := &Space{used: make([]bool, q), gaps: make([]bool, q)}
	patterns := map[string]bool{}
	column, pattern := make([]float64, 0, rows), make([]byte, rows)
	for j := range q {
		column = column[:0]
		clear(pattern)
		for i := range rows {
			if x := pilot.Stats[i*q+j]; numeric.Defined(x) {
				column, pattern[i] = append(column, min(max(x, -farthest), farthest)), 1
			}
		}
		s.gaps[j] = len(column) < rows
		if len(column) == 0 || observed != nil && !numeric.Defined(observed[j]) && !s.gaps[j] {
			continue
		}
		s.used[j] = s.gaps[j]
		if s.gaps[j] && !patterns[string(pattern)] {
			s.defined, patterns[string(pattern)] = append(s.defined, j), true
		}
		sortFinite(column)
		// Rounding in a sum can make a constant look as if it varied.
		if low, high := column[0], column[len(column)-1]; high-low > 1e-12*max(-low, high)+1e-100 {
			s.values, s.used[j] = append(s.values, newCoordinate(j, column, scale)), true
		}
	}
	return s
}

func newCoordinate(statistic int, sorted []float64, scale string) coordinate {
	c := coordinate{statistic: statistic, median: numeric.SortedQuantile(sorted, 0.5), scale: 1}
	switch scale {
	case Normal:
		c.curve = newCurve(sorted)
	case MAD:
		deviations := make([]float64, len(sorted))
		for i, x := range sorted {
			deviations[i] = math.Abs(x - c.median)
		}
		sortFinite(deviations)
		if c.scale = 1.4826 * numeric.SortedQuantile(deviations, 0.5); c.scale > 1e-12*math.Abs(c.median) {
			break
		}
		fallthrough // Over half of the column is one value.
	case SD:
		c.scale = math.Sqrt(numeric.Variance(sorted))
	}
	return c
}

// Dims returns the number of coordinates.
func (s *Space) Dims() int { return len(s.values) + len(s.defined) }

// Uses reports whether a statistic has any effect.
func (s *Space) Uses(statistic int) bool { return s.used[statistic] }

// HasGaps reports whether a statistic is undefined in some pilot row.
func (s *Space) HasGaps(statistic int) bool { return s.gaps[statistic] }

// Unforeseen returns the statistics in use that are undefined in stats but in no pilot row.
func (s *Space) Unforeseen(stats []float64) (lacking []int) {
	for j, x := range stats {
		if !numeric.Defined(x) && s.used[j] && !s.gaps[j] {
			lacking = append(lacking, j)
		}
	}
	return lacking
}

// Apply sets dst to the coordinates of a vector of statistics.
func (s *Space) Apply(dst, stats []float64) {
	for i := range s.values {
		c := &s.values[i]
		x := stats[c.statistic]
		if !numeric.Defined(x) {
			x = c.median
		}
		if c.curve != nil {
			dst[i] = c.curve.at(x)
		} else if dst[i] = (x - c.median) / c.scale; !(math.Abs(dst[i]) < farthest) {
			dst[i] = math.Copysign(farthest, x-c.median)
		}
	}
	for i, j := range s.defined {
		dst[len(s.values)+i] = 0
		if !numeric.Defined(stats[j]) {
			dst[len(s.values)+i] = undefinedStep
		}
	}
}

// Points returns the coordinates of every row of a table.
func (s *Space) Points(t *Table, threads int) linear.Points {
	return linear.Fill(t.Len(), s.Dims(), threads, func(dst []float64, i int) { s.Apply(dst, t.Vector(i)) })
}
