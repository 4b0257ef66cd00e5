package fit

import (
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// A features map sends a statistic x to asinh(x/unit), then standardises it. That is a logarithm for the
// many statistics that grow with population size over orders of magnitude, and is still defined
// at zero and below. A constant statistic is left out, and an undefined value becomes the mean.
type features struct {
	columns        []int // the statistics kept
	unit, mean, sd []float64
}

func newFeatures(rows [][]float64) *features {
	m := &features{}
	var values, sizes []float64
	for j := range rows[0] {
		values, sizes = values[:0], sizes[:0]
		for _, row := range rows {
			if x := row[j]; numeric.Defined(x) {
				values = append(values, x)
				if x != 0 {
					sizes = append(sizes, math.Abs(x))
				}
			}
		}
		if len(sizes) == 0 {
			continue
		}
		slices.Sort(sizes)
		unit := sizes[len(sizes)/4]
		for i, x := range values {
			values[i] = math.Asinh(x / unit)
		}
		if mean, sd := numeric.MeanSD(values); sd > 1e-9 {
			m.columns, m.unit = append(m.columns, j), append(m.unit, unit)
			m.mean, m.sd = append(m.mean, mean), append(m.sd, sd)
		}
	}
	return m
}

// points maps vectors of statistics.
func (m *features) points(vectors [][]float64) linear.Points {
	return linear.Fill(len(vectors), len(m.columns), 1, func(dst []float64, row int) {
		for i, j := range m.columns {
			if x := vectors[row][j]; numeric.Defined(x) {
				dst[i] = (math.Asinh(x/m.unit[i]) - m.mean[i]) / m.sd[i]
			}
		}
	})
}
