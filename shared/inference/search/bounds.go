package search

import (
	"math"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/output/result"
)

// bound judges the splits, the present sizes and the rates against the ranges that were searched, which cut off what the data cannot.
func (s *search) bound(e *result.Estimate, sum *summary, points []point, weights []float64) {
	f := s.family
	splits := len(f.names) * (len(f.names) - 1) / 2
	for i, entry := range e.Parameters {
		p, column := &e.Parameters[i].Value, slices.Index(sum.names, entry.Name)
		population, isSize := strings.CutPrefix(entry.Name, "N_")
		switch isRate := strings.HasPrefix(entry.Name, "m_"); {
		case column < 0:
		case column < splits:
			cutOff(p, analysis.Range{Low: f.times.Low / 2, High: f.times.High}, points, column, weights)
		case isSize && slices.Contains(f.names, population):
			cutOff(p, f.sizes, points, column, weights)
		case isRate && p.Q025 == 0: // It has only an upper limit.
			p.Within(0, max(f.migration.High, 2*p.Q975))
		case isRate && f.migration.Low > 0: // Its prior is 0 in the histories without it, which says nothing of its width.
			p.WithinLogUniform(f.migration.Low, f.migration.High)
		}
	}
}

// cutOff gives a size or a time the verdict of a bound, if its draws lay against one before the mutation rate rescaled them.
func cutOff(p *result.Parameter, r analysis.Range, points []point, column int, weights []float64) {
	fitted, least, most := make([]float64, len(points)), math.Inf(1), 0.0
	for i, point := range points {
		fitted[i] = point.values[column] / point.scale
		least, most = min(least, point.scale), max(most, point.scale)
	}
	if slices.Min(fitted) < 0.999*r.Low || slices.Max(fitted) > 1.001*r.High { // The sizes of a walk have no bounds.
		return
	}
	m, judged := numeric.NewMargin(fitted, weights, true), *p
	const tail = 0.005 // Draws by optimisation keep a little off a bound, so only their outermost come near it.
	judged.Q025, judged.Q975 = m.Quantile(tail)*least, m.Quantile(1-tail)*most
	judged.Prior95 = [2]float64{1, math.Inf(1)} // Its width has been judged.
	judged.Within(r.Low*least, r.High*most)
	p.Bounds = judged.Bounds
	if p.Verdict != result.HardlyInformed && (judged.Verdict == result.AtLowerBound || judged.Verdict == result.AtUpperBound) {
		p.Verdict, p.Note = judged.Verdict, judged.Note
	}
}
