package exact

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/model/demography"
)

// A timeline holds the periods of each model of a batch, which all tables share.
type timeline struct {
	models  []*Model
	periods [][]period // by model, youngest first
	moves   []demography.Move
	flows   []int
}

// A period covers [young, old) in the graph's units. Its samples enter, and then its moves happen, at young.
type period struct {
	young, old float64
	moves      []demography.Move
	flows      []int // indexes of the graph's migrations
}

func (tl *timeline) reset() {
	tl.models, tl.periods = tl.models[:0], tl.periods[:0]
	tl.moves, tl.flows = tl.moves[:0], tl.flows[:0]
}

func (tl *timeline) add(m *Model) error {
	tl.models = append(tl.models, m)
	tl.periods = append(tl.periods, nil)
	if m.Graph == nil {
		return errors.New("there is no model; add `demography`")
	}
	if err := m.Graph.Supports(m.Samples); err != nil {
		return err
	}
	times := m.Graph.ChangeTimes(m.Samples)
	periods := make([]period, len(times)-1)
	for i := range periods {
		moves, flows := len(tl.moves), len(tl.flows)
		tl.moves = m.Graph.AppendMoves(tl.moves, times[i])
		for j := range m.Graph.Migrations {
			if m.Graph.Migrations[j].Flows(times[i]) {
				tl.flows = append(tl.flows, j)
			}
		}
		periods[i] = period{times[i], times[i+1], tl.moves[moves:], tl.flows[flows:]}
	}
	tl.periods[len(tl.periods)-1] = periods
	return nil
}

type kind byte

const (
	// mixing undoes a move: the lineages of one axis go to another with some chance.
	mixing kind = iota
	// widening gives a space the axes and the degrees that migration will need.
	widening
	drifting  // of one deme that exchanges no migrants
	migrating // with drift, of a group of demes
	resting   // the root's equilibrium
)

// A step is one thing that happens to a table's moments. Programs list them back from the present, and run forward.
type step struct {
	kind  kind
	older []mask // for mixing and widening, the axes before it in time

	from, to int // axes, for mixing: from among the younger ones, and to among the older
	chance   float64

	young, old float64 // in the graph's units
	axes       []int
	epochs     []*demography.Epoch // of each of those axes
	routes     []route
}

// A route takes lineages from one of a step's axes to another, counted among the step's own.
type route struct {
	from, to  int
	migration *demography.Migration
}

// A mask has a bit for each of a table's populations whose lineages can be on an axis.
type mask = uint16

// A program takes one model to one table.
type program struct {
	model   *Model
	steps   []step
	form    []byte    // equal for programs that differ only in their numbers
	numbers []float64 // equal, too, for those with one result

	// While it is compiled: the axes of the present space, and the steps since that last changed.
	demes  []int // -1 for a sample that is yet to enter
	masks  []mask
	latest int

	// Memory for the steps' slices.
	ints   []int
	bits   []mask
	epochs []*demography.Epoch
	routes []route
}

var errNeverMeet = errors.New("some lineages can never meet; give their demes a common ancestor, or migration that has no start_time")

// compile follows a table's lineages back through a model's periods.
func (p *program) compile(m *Model, periods []period, t *table) error {
	*p = program{
		model: m, steps: p.steps[:0], form: p.form[:0], numbers: p.numbers[:0], demes: p.demes[:0], masks: p.masks[:0],
		ints: p.ints[:0], bits: p.bits[:0], epochs: p.epochs[:0], routes: p.routes[:0],
	}
	for i := range t.populations {
		p.demes = append(p.demes, -1)
		p.masks = append(p.masks, 1<<i)
	}
	for _, period := range periods {
		for i, population := range t.populations {
			if sample := m.Samples[population]; sample.Time == period.young {
				p.move(p.waiting(i), sample.Deme, 1)
			}
		}
		for _, move := range period.moves {
			if axis := slices.Index(p.demes, move.From); axis >= 0 {
				p.move(axis, move.To, move.Chance)
			}
		}
		p.widen(period.flows)
		if !math.IsInf(period.old, 1) {
			p.pass(period.young, period.old, period.flows)
		} else if err := p.root(period); err != nil {
			return err
		}
	}
	p.sign()
	return nil
}

// waiting returns the axis of a sample that has not entered its deme.
func (p *program) waiting(population int) int {
	axis := 0
	for p.demes[axis] >= 0 || p.masks[axis] != 1<<population {
		axis++
	}
	return axis
}

func (p *program) move(axis, deme int, chance float64) {
	moved, to := p.masks[axis], slices.Index(p.demes, deme)
	if to < 0 && chance == 1 {
		p.demes[axis] = deme
		return
	}
	if to < 0 {
		to = p.addAxis(deme)
	}
	p.masks[to] |= moved
	if chance == 1 {
		p.demes, p.masks = slices.Delete(p.demes, axis, axis+1), slices.Delete(p.masks, axis, axis+1)
		to = slices.Index(p.demes, deme)
	}
	p.reshape(step{kind: mixing, from: axis, to: to, chance: chance})
}

func (p *program) addAxis(deme int) int {
	p.demes = append(p.demes, deme)
	p.masks = append(p.masks, 0)
	return len(p.demes) - 1
}

func (p *program) reshape(s step) {
	first := len(p.bits)
	p.bits = append(p.bits, p.masks...)
	s.older = p.bits[first:]
	p.steps = append(p.steps, s)
	p.latest = len(p.steps)
}

// widen lets lineages reach every deme that migration leads them to.
func (p *program) widen(flows []int) {
	widened := false
	for grew := true; grew; {
		grew = false
		for _, f := range flows {
			migration := &p.model.Graph.Migrations[f]
			from, to := slices.Index(p.demes, migration.Dest), slices.Index(p.demes, migration.Source)
			if from >= 0 && to < 0 {
				to = p.addAxis(migration.Source)
			}
			if from >= 0 && p.masks[from]&^p.masks[to] != 0 {
				p.masks[to] |= p.masks[from]
				grew, widened = true, true
			}
		}
	}
	if widened {
		p.reshape(step{kind: widening})
	}
}

// pass adds a step for each group of demes that migration joins. Groups do not touch each other's moments.
func (p *program) pass(young, old float64, flows []int) {
	g := p.model.Graph
	var room [16]int
	label := room[:0]
	for axis := range p.demes {
		label = append(label, axis)
	}
	for _, f := range flows {
		if from := slices.Index(p.demes, g.Migrations[f].Dest); from >= 0 {
			a, b := label[from], label[slices.Index(p.demes, g.Migrations[f].Source)]
			for axis := range label {
				if label[axis] == max(a, b) {
					label[axis] = min(a, b)
				}
			}
		}
	}
	for leader, deme := range p.demes {
		if deme < 0 || label[leader] != leader {
			continue
		}
		s := step{kind: drifting, young: young, old: old}
		axes, epochs, routes := len(p.ints), len(p.epochs), len(p.routes)
		for axis := range label {
			if label[axis] == leader {
				p.ints = append(p.ints, axis)
				p.epochs = append(p.epochs, g.Demes[p.demes[axis]].EpochAt(young))
			}
		}
		s.axes, s.epochs = p.ints[axes:], p.epochs[epochs:]
		within := func(deme int) int { return slices.Index(s.axes, slices.Index(p.demes, deme)) }
		for _, f := range flows {
			if m := &g.Migrations[f]; within(m.Dest) >= 0 {
				p.routes = append(p.routes, route{within(m.Dest), within(m.Source), m})
				s.kind = migrating
			}
		}
		s.routes = p.routes[routes:]
		p.extend(s)
	}
}

// extend lengthens the step that s continues, if there is one: other demes' events need not cut it.
func (p *program) extend(s step) {
	for i := p.latest; i < len(p.steps); i++ {
		before := &p.steps[i]
		if before.old == s.young && slices.Equal(before.epochs, s.epochs) && slices.Equal(before.routes, s.routes) {
			before.old = s.old
			return
		}
	}
	p.steps = append(p.steps, s)
}

// root ends the program. Several demes that exchange migrants for ever start as one, so long ago that it does not show.
func (p *program) root(last period) error {
	const forgotten = 26 // e⁻²⁶ is below the rounding
	g := p.model.Graph
	if !slices.Contains(p.masks, p.union()) {
		return errNeverMeet
	}
	if len(p.demes) > 1 {
		meeting := 0.0 // bounds the mean time for two lineages to meet, in generations
		for _, deme := range p.demes {
			meeting += float64(p.model.Ploidy) * g.Demes[deme].Epochs[0].EndSize
		}
		for _, f := range last.flows {
			meeting += 1 / g.Migrations[f].Rate
		}
		p.pass(last.young, last.young+forgotten*meeting*g.GenerationTime, last.flows)
	}
	for len(p.demes) > 1 {
		p.move(1, p.demes[0], 1)
	}
	p.epochs = append(p.epochs, &g.Demes[p.demes[0]].Epochs[0])
	p.steps = append(p.steps, step{kind: resting, epochs: p.epochs[len(p.epochs)-1:]})
	return nil
}

func (p *program) union() (all mask) {
	for _, m := range p.masks {
		all |= m
	}
	return all
}

// sign writes the program's form and numbers.
func (p *program) sign() {
	m := p.model
	p.numbers = append(p.numbers, m.Graph.GenerationTime, float64(m.Ploidy), m.SizeCV, m.MigrationCV)
	for i := range p.steps {
		s := &p.steps[i]
		p.form = append(p.form, byte(s.kind), byte(s.from), byte(s.to), byte(len(s.older)), byte(len(s.axes)))
		p.form = binary.LittleEndian.AppendUint16(p.form, uint16(len(s.routes)))
		for _, older := range s.older {
			p.form = binary.LittleEndian.AppendUint16(p.form, older)
		}
		for _, axis := range s.axes {
			p.form = append(p.form, byte(axis))
		}
		p.numbers = append(p.numbers, s.chance, s.young, s.old)
		for _, e := range s.epochs {
			p.numbers = append(p.numbers, e.StartSize, e.EndSize)
			if e.StartSize != e.EndSize {
				p.numbers = append(p.numbers, e.StartTime, e.EndTime, float64(len(e.SizeFunction)))
			}
		}
		for _, r := range s.routes {
			p.form = append(p.form, byte(r.from), byte(r.to))
			p.numbers = append(p.numbers, r.migration.Rate)
		}
	}
}
