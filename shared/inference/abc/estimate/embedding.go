package estimate

import (
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/abc/pls"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/parallel"
)

const (
	rowsPerStatistic = 10 // accepted rows that a regression wants for each coordinate
	mostComponents   = 40
)

// An embedding takes statistics to the points that an estimator works on: it scales them, and may
// project them. The pilot alone fixes it.
type embedding struct {
	space      *abc.Space
	projection *pls.Model    // nil without one
	gains      []float64     // for each component that is kept
	pilot      linear.Points // when recalibrating, the scores of the rows that the projection learnt from
}

// learn does what needs the pilot: it sets the embedding, and settles Reduce and Components. Observed may be nil.
func (e *Estimator) learn(observed []float64) error {
	if observed != nil && len(observed) != len(e.table.Statistics) {
		return fmt.Errorf("estimate: %d observed statistics for a table of %d", len(observed), len(e.table.Statistics))
	}
	pilot, joint, s, accepted := e.table.Head(abc.PilotRows), e.joint, &e.settings, e.accepted
	e.embedding = &embedding{space: abc.NewSpace(pilot, s.Scale, observed)}
	dims := e.space.Dims()
	if dims == 0 {
		return fault.Usage("no statistic varies among the first %d simulations, so they say nothing about the parameters; "+
			"check that the priors and rates give the data sets SNPs, or choose other statistics", pilot.Len())
	}
	if s.Reduce == "" {
		s.Reduce = abc.PLS
		switch {
		case s.Components > 0, s.Method == abc.Forest && s.Recalibrated():
		case s.Method != abc.Forest && accepted < rowsPerStatistic*dims && dims > len(joint.Free):
			e.notes = append(e.notes, fmt.Sprintf("%d statistics were projected by PLS, since %d accepted rows are fewer than %d for each.",
				dims, accepted, rowsPerStatistic))
		default:
			s.Reduce = abc.None
		}
	}
	if s.Reduce == abc.PLS {
		most := min(mostComponents, max(accepted/rowsPerStatistic, len(joint.Free)))
		if s.Method == abc.Forest {
			most = mostComponents
		}
		e.project(pilot, joint, s, most, e.threads)
	}
	if regressed := s.Method != abc.Rejection && s.Method != abc.Forest; regressed && accepted < 2*(e.dims()+1) {
		return fault.Usage("%w", abc.Refuse("tolerance",
			"%v accepts %d rows, too few to regress on %d statistics; accept at least %d, or leave reduce and components to their defaults",
			s.Tolerance, accepted, e.dims(), 2*(e.dims()+1)))
	}
	return nil
}

func (m *embedding) project(pilot *abc.Table, joint *prior.Joint, s *abc.Settings, most, threads int) {
	y := linear.Fill(pilot.Len(), len(joint.Free), threads, func(dst []float64, i int) {
		values, _ := pilot.Row(i)
		for j, p := range joint.Free {
			dst[j] = p.ToScale(values[j])
		}
	})
	if s.Components > 0 {
		most = s.Components
	}
	model := pls.Fit(m.space.Points(pilot, threads), y, most, threads)
	if len(model.Components) == 0 { // Nothing is correlated with any parameter.
		s.Reduce, s.Components = abc.None, 0
		return
	}
	if s.Components == 0 {
		s.Components = model.Enough()
	}
	s.Components = min(s.Components, len(model.Components))
	m.projection = model
	if s.Recalibrated() {
		m.pilot = model.HeldOutScores(s.Components)
	}
	for _, c := range model.Components[:s.Components] {
		gain := 1.0
		if s.Scale != abc.None {
			// A component counts in distances by how much of the parameters it explains.
			gain = floats.Norm(c.Slopes, 2)
		}
		m.gains = append(m.gains, gain)
	}
}

func (m *embedding) dims() int {
	if m.projection != nil {
		return len(m.gains)
	}
	return m.space.Dims()
}

// newData stands for a row's index where the statistics are not the table's.
const newData = -1

// embedder returns a function that sets dst to the point of a row's statistics, for one goroutine.
func (m *embedding) embedder() func(dst, stats []float64, row int) {
	if m.projection == nil {
		return func(dst, stats []float64, _ int) { m.space.Apply(dst, stats) }
	}
	scaled := make([]float64, m.space.Dims())
	return func(dst, stats []float64, row int) {
		if row != newData && row < m.pilot.Len() {
			copy(dst, m.pilot.Row(row))
		} else {
			m.space.Apply(scaled, stats)
			m.projection.Project(dst, scaled)
		}
		floats.Mul(dst, m.gains)
	}
}

// targets embeds observed vectors.
func (m *embedding) targets(observed ...[]float64) linear.Points {
	embed := m.embedder()
	return linear.Fill(len(observed), m.dims(), 1, func(dst []float64, i int) { embed(dst, observed[i], newData) })
}

// points embeds every row of a table.
func (m *embedding) points(t *abc.Table, threads int) linear.Points {
	points := linear.NewPoints(t.Len(), m.dims())
	parallel.InChunks(t.Len(), 4096, threads, func(first, end int) {
		embed := m.embedder()
		for i := first; i < end; i++ {
			embed(points.Row(i), t.Vector(i), i)
		}
	})
	return points
}
