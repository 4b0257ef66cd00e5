package exact

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/demeflow/demeflow/shared/testkit"
)

// logEighths returns a function that draws one of nine values, evenly spaced in their logarithms.
func logEighths(r *rapid.T) func(low, high float64) float64 {
	return func(low, high float64) float64 {
		return low * math.Pow(high/low, float64(rapid.IntRange(0, 8).Draw(r, "eighths"))/8)
	}
}

// wideModel draws three demes from priors far wider than init's, often at their very ends.
func wideModel(t *testing.T, r *rapid.T) Model {
	draw := logEighths(r)
	epoch := func() string {
		if rapid.IntRange(0, 3).Draw(r, "shape") > 0 {
			return fmt.Sprintf("{start_size: %g}", draw(100, 1e6))
		}
		shape := rapid.SampledFrom([]string{"exponential", "linear"}).Draw(r, "function")
		return fmt.Sprintf("{start_size: %g, end_size: %g, size_function: %s}", draw(100, 1e6), draw(101, 1e6+1), shape)
	}
	old := draw(10, 2e5)
	young := old * draw(1e-3, 0.99)
	text := fmt.Sprintf(`time_units: generations
demes:
- {name: X, epochs: [{start_size: %g, end_time: %g}]}
- {name: A, ancestors: [X], epochs: [%s]}
- {name: B, ancestors: [X], epochs: [%s]}
- {name: C, ancestors: [A, B], proportions: [0.25, 0.75], start_time: %g, epochs: [%s]}
pulses: [{sources: [C], dest: A, proportions: [%g], time: %g}]
migrations:
- {source: A, dest: B, rate: %g}
`, draw(100, 1e6), old, epoch(), epoch(), young, epoch(), draw(1e-3, 1), young/2, draw(1e-9, 2e-3))
	for _, route := range []string{"B, dest: A", "B, dest: C", "C, dest: A"} {
		if rapid.Bool().Draw(r, route) {
			text += fmt.Sprintf("- {source: %s, rate: %g}\n", route, draw(1e-9, 2e-3))
		}
	}
	m := model(t, text, "A", "B", "C")
	m.Samples[2].Time = young * float64(rapid.IntRange(0, 2).Draw(r, "age")) / 4
	return m
}

// A smaller sample is a subsample of a larger one, and a margin is a sum. The three are solved in different
// spaces, with different series, so they agree only if each is right. Refining must not move any of them.
func TestTablesAgreeInTheCornersOfWidePriors(t *testing.T) {
	solved := 0
	testkit.Property(t, func(r *rapid.T) {
		m, s := wideModel(t, r), solver(t, false, []int{5, 4, 2}, []int{24, 0, 0}, []int{5, 0, 0})
		s.Patience = 1e5
		cells, err := s.one(m)
		if errors.Is(err, ErrStiff) {
			return
		} else if err != nil {
			r.Fatal(err)
		}
		solved++
		joint, large, small := cells[:90], cells[90:115], slices.Clone(cells[115:])
		for n := 24; n > 5; n-- {
			large = projected(large, []int{n}, 0)
		}
		tolerance := 1e-6
		if s.memory.approximate {
			tolerance = 5e-3
		}
		for k := 1; k < 5; k++ {
			margin := 0.0
			for _, x := range joint[15*k:][:15] {
				margin += x
			}
			if !(math.Abs(margin/small[k]-1) < tolerance && math.Abs(large[k]/small[k]-1) < tolerance) {
				r.Fatalf("cell %d is %g by itself, %g as a margin and %g projected", k, small[k], margin, large[k])
			}
		}
		s.Refinement, s.Patience = 1, 0
		finer, err := s.one(m)
		if moved := s.distance(cells, finer); err != nil || moved > tolerance {
			r.Fatalf("refining moved a cell by %g, with error %v", moved, err)
		}
	})
	if solved < 80 {
		t.Errorf("only %d models were solved", solved)
	}
}

// projected returns a table's cells for one haplotype fewer of a population.
func projected(cells []float64, sizes []int, population int) []float64 {
	n, inner := sizes[population], 1
	for _, size := range sizes[population+1:] {
		inner *= size + 1
	}
	var fewer []float64
	for block := range slices.Chunk(cells, (n+1)*inner) {
		for at, x := range block[:n*inner] {
			k := at / inner
			fewer = append(fewer, (x*float64(n-k)+block[at+inner]*float64(k+1))/float64(n))
		}
	}
	return fewer
}

// A larger sample has higher ceilings, and the degrees near them hardly reach its projection.
func TestDegreesAboveTheCeilingsReachNoCell(t *testing.T) {
	const more = 4 // haplotypes
	lowered := 0
	testkit.Property(t, func(r *rapid.T) {
		sizes := rapid.SampledFrom([][]int{{16, 16, 0}, {4, 24, 0}, {40, 40, 0}, {4, 4, 8}}).Draw(r, "sizes")
		larger := slices.Clone(sizes)
		for p := range larger {
			larger[p] += more * min(larger[p], 1)
		}
		draw := logEighths(r)
		text := fmt.Sprintf(`time_units: generations
demes:
- {name: A, epochs: [{start_size: %g}]}
- {name: B, ancestors: [A], start_time: %[2]g, epochs: [{start_size: %g}]}
- {name: C, ancestors: [A], start_time: %[2]g, epochs: [{start_size: 10000}]}
migrations: [{source: A, dest: B, rate: %[4]g}, {source: B, dest: C, rate: %g}]
`, draw(2e3, 1e5), draw(100, 1e4), draw(2e3, 1e5), draw(1e-6, 1e-3), draw(1e-6, 1e-3))
		s := solver(t, false, sizes, larger)
		cells, err := s.one(model(t, text, "A", "B", "C"))
		if err != nil {
			r.Fatal(err)
		}
		got, want := cells[:s.tables[0].cells], cells[s.tables[0].cells:]
		for p := range larger {
			for ; larger[p] > sizes[p]; larger[p]-- {
				want = projected(want, larger, p)
			}
		}
		total := floats.Sum(got)
		for c := 1; c < len(got)-1; c++ {
			if miss := math.Abs(got[c]-want[c]) / total; !(miss < Rounding*2) {
				r.Fatalf("cell %d is off by %g of the total", c, miss)
			}
		}
		for _, sp := range s.tables[0].spaces.known {
			if sp.lowered {
				lowered++
			}
		}
	})
	if lowered < 10 {
		t.Errorf("only %d spaces had a ceiling", lowered)
	}
}
