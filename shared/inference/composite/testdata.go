package composite

import (
	"context"
	"slices"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/method"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// ValuesOnly is the work on a validation's test data that only draws their true values: [Simulated] makes the rest.
var ValuesOnly = &study.Work{
	Name: "values",
	Shape: func(st *study.Study, o study.Order) (study.Shape, error) {
		shape, err := study.Statistics.Shape(st, o)
		return study.Shape{Blocks: 1, Values: shape.Values, Terms: 1}, err
	},
	NewHandler: func(*study.Study) study.Handler {
		return func(context.Context, study.Order, int, []float64, int) (sumstat.Sums, error) {
			return sumstat.Sums{Terms: []float64{0}}, nil
		}
	},
}

// Simulated returns a test data set of a validation, in blocks as real data would be.
func Simulated(script *method.Script, t method.Task, pod *method.Pod) (*Data, error) {
	count, each := testBlocks(t.Study)
	done, err := script.Do(study.Order{
		Work: study.Spectra, Purpose: study.Pseudo, Study: pod.OriginIndex, Model: pod.Model,
		Count: count, Sampled: each, Values: slices.Repeat([][]float64{pod.Values}, count),
	})
	if err != nil {
		return nil, err
	}
	var rows [][]float64
	for _, row := range done[0] {
		rows = append(rows, row.Sums.Terms)
	}
	return testData(t.Study, rows)
}

// SimulatedUnder is [Simulated] for a model that no study has.
func SimulatedUnder(script *method.Script, t method.Task, m *Model, values []float64) (*Data, error) {
	grid := t.Study.Spectrum
	p, err := NewProblem(script, t, &Data{Grid: grid, Counts: make([]float64, grid.Bins), share: 1})
	if err != nil {
		return nil, err
	}
	one := newTask(m)
	one.Simulate = &simulation{Values: values, Stream: int(p.Seed() >> 33)}
	count, each := testBlocks(t.Study)
	rows, err := p.order(Simulations, slices.Repeat([]task{one}, count), flawedTerms(grid.Bins), each)
	if err != nil {
		return nil, err
	}
	for i, terms := range rows {
		rows[i] = terms[1:]
	}
	return testData(t.Study, rows)
}

func testBlocks(st *study.Study) (count, loci int) {
	count = blocks(st.Layout)
	return count, st.Layout.Loci / count
}

func testData(st *study.Study, rows [][]float64) (*Data, error) {
	count, each := testBlocks(st)
	d := fromBlocks(st.Spectrum, rows, float64(count*each)/float64(st.Layout.Loci))
	return d, d.check(st)
}
