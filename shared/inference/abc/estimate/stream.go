package estimate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// A Stream fills a table as its rows arrive, in any order, and keeps the accepted set of one
// observed vector up to date. The pilot, the first rows by index, fixes the scales and any
// projection; rows that come before it is whole wait in the table. It is not safe for concurrent use.
type Stream struct {
	e        *Estimator
	observed []float64
	arrived  []bool
	prefix   int // every row before this one has arrived
	offered  int // and every row before this one is embedded, and was offered to the accepted set

	// Set once the pilot is whole.
	err      error
	embed    func(dst, stats []float64, row int)
	target   linear.Points
	accepted *abc.Accepted

	provisional   *Posterior
	provisionalAt int // the rows that it stands on
}

// NewStream checks the settings, and returns an empty stream for a table of that many rows.
func NewStream(joint *prior.Joint, statistics []string, rows int, observed []float64, settings abc.Settings, threads int) (*Stream, error) {
	e, err := configure(abc.NewTable(joint.Names()[:len(joint.Free)], statistics, rows), joint, settings, threads)
	if err != nil {
		return nil, err
	}
	return &Stream{e: e, observed: slices.Clone(observed), arrived: make([]bool, rows)}, nil
}

// Add copies a row. A second row of the same index is ignored.
func (s *Stream) Add(index int, values, stats []float64) {
	if s.arrived[index] {
		return
	}
	s.e.table.Set(index, values, stats)
	s.arrived[index] = true
	for s.prefix < len(s.arrived) && s.arrived[s.prefix] {
		s.prefix++
	}
	if s.accepted == nil && s.err == nil && s.prefix >= min(abc.PilotRows, len(s.arrived)) {
		s.start()
	}
	for ; s.accepted != nil && s.offered < s.prefix; s.offered++ {
		var squared [1]float64
		s.embed(s.e.points.Row(s.offered), s.e.table.Vector(s.offered), s.offered)
		s.e.points.Slice(s.offered, s.offered+1).SquaredDistances(squared[:], s.target, 0)
		s.accepted.Offer(s.offered, squared[:])
	}
}

func (s *Stream) start() {
	if s.err = s.e.learn(s.observed); s.err == nil {
		s.embed, s.accepted, s.target = s.e.embedder(), abc.NewAccepted(s.e.accepted), s.e.targets(s.observed)
		s.e.points = linear.NewPoints(len(s.arrived), s.e.dims())
	}
}

// Provisional returns a quick posterior from the rows so far, or nil while they are too few. It is
// not recalibrated, a forest's is local-linear, and it changes no result.
func (s *Stream) Provisional() *Posterior {
	const fewest = 200
	switch {
	case s.accepted != nil && s.prefix > s.provisionalAt:
		s.provisional, s.provisionalAt = s.fromAccepted(), s.prefix
	case s.accepted == nil && s.prefix >= max(fewest, s.provisionalAt*3/2):
		// Without a pilot everything must be learnt afresh, so this is done only now and then.
		s.provisional, s.provisionalAt = s.fromPrefix(), s.prefix
	}
	return s.provisional
}

func (s *Stream) fromPrefix() *Posterior {
	settings := abc.Settings{Method: abc.LocalLinear, Seed: s.e.given.Seed}
	if s.e.given.Method == abc.Rejection {
		settings.Method = abc.Rejection
	}
	e, err := prepare(s.e.table.Head(s.prefix), s.e.joint, s.observed, settings, 1)
	if err != nil {
		return nil // Whatever is wrong is reported at the end, if it still is.
	}
	target := e.targets(s.observed)
	var p *Posterior
	abc.Nearest(e.points, target, nil, e.accepted, 1, func(_ int, rows []abc.Neighbour) {
		p = e.posterior(s.observed, target.Row(0), rows, nil)
	})
	return p
}

// fromAccepted works on a table of the accepted rows alone, so that its cost does not grow with the run.
func (s *Stream) fromAccepted() *Posterior {
	rows := slices.Clone(s.accepted.Rows())
	e := *s.e
	if e.settings.Method == abc.Forest {
		e.settings.Method, e.settings.Transform = abc.LocalLinear, abc.LogTangent
	}
	e.table, e.points = abc.NewTable(e.table.Parameters, e.table.Statistics, len(rows)), e.points.Pick(abc.Indices(rows))
	local := slices.Clone(rows)
	for i, n := range rows {
		values, stats := s.e.table.Row(n.Row)
		e.table.Set(i, values, stats)
		local[i].Row = i
	}
	e.placeValues(s.e.table.Head(abc.PilotRows))
	p := e.posterior(s.observed, s.target.Row(0), local, nil)
	p.Accepted = rows
	return p
}

// Table returns the table, which is whole once every row has been added.
func (s *Stream) Table() *abc.Table { return s.e.table }

// Posterior returns what [One] would, once every row has been added.
func (s *Stream) Posterior() (*Posterior, error) {
	if s.err != nil || s.prefix < len(s.arrived) {
		return nil, cmp.Or(s.err, fmt.Errorf("estimate: row %d of the table's %d has not arrived", s.prefix, len(s.arrived)))
	}
	s.e.placeValues(s.e.table)
	return s.e.one(s.observed), nil
}
