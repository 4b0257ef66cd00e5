package exact

import (
	"bytes"
	"errors"
	"math"
	"slices"
)

// width is how many models are solved at once.
const width = 4

// lanes hold one number for each of them.
type lanes = [width]float64

// A lane is one model, at one kind of locus.
type lane struct {
	*program
	node
	index int // of the model
}

// memory is a solver's scratch.
type memory struct {
	programs []program
	lanes    [width]lane
	space    *space
	moments  []lanes
	spare    [4][]lanes
	weights  []float64 // of a Chebyshev series
	byDegree [2][]lanes
	byAxis   []axisWeights
	byRoute  []routeWeights
	pairRows []pairRow
	// approximate says that the last table took steps, whose number a refinement would raise.
	approximate bool
}

// resized returns buffer i with so many rows, whatever they hold.
func (m *memory) resized(i, rows int) []lanes {
	m.spare[i] = slices.Grow(m.spare[i][:0], rows)[:rows]
	return m.spare[i]
}

// solveTable adds one table to the spectrum of each model that has not failed.
func (s *Solver) solveTable(t *table, dst [][]float64, nodes [][]node, errs []error) {
	m := &s.memory
	m.approximate = m.approximate && t != s.tables[0]
	for len(m.programs) < len(dst) {
		m.programs = append(m.programs, program{})
	}
	var forms [][]int // of models
	same := make([]int, len(dst))
	for i := range dst {
		same[i] = i
		p := &m.programs[i]
		if errs[i] == nil {
			errs[i] = p.compile(s.timeline.models[i], s.timeline.periods[i], t)
		}
		if errs[i] != nil {
			continue
		}
		s.Work += float64(100 * len(p.steps))
		f := slices.IndexFunc(forms, func(f []int) bool { return bytes.Equal(m.programs[f[0]].form, p.form) })
		if f < 0 {
			forms = append(forms, []int{i})
		} else if slices.Equal(m.programs[forms[f][0]].numbers, p.numbers) {
			// Of the models behind a gradient, most leave a given table as the first has it.
			same[i] = forms[f][0]
		} else {
			forms[f] = append(forms[f], i)
		}
	}
	for _, models := range forms {
		var all []lane
		for _, i := range models {
			for _, n := range nodes[i] {
				all = append(all, lane{&m.programs[i], n, i})
			}
		}
		shared := schedule{s.stepCounts(all), s.ceilings(t, all)}
		for batch := range slices.Chunk(all, width) {
			s.solveLanes(t, batch, shared, dst, errs)
		}
	}
	for i, j := range same {
		cells := dst[i][t.first:][:t.cells]
		if errs[i] == nil && j != i {
			errs[i] = errs[j]
			copy(cells, dst[j][t.first:])
		} else if errs[i] == nil {
			errs[i] = tidy(cells, s.rounding())
		}
	}
}

// solveLanes solves up to four lanes. If they fail together, each has its own try.
func (s *Solver) solveLanes(t *table, batch []lane, shared schedule, dst [][]float64, errs []error) {
	m := &s.memory
	for l := range m.lanes {
		m.lanes[l] = batch[min(l, len(batch)-1)]
	}
	err := s.run(t, shared)
	if errors.Is(err, errLowCeiling) {
		shared.ceilings = nil
		err = s.run(t, shared)
	}
	switch {
	case err == nil:
		cells := s.transform(t)
		for l, lane := range batch {
			sums := dst[lane.index][t.first:][:len(cells)]
			for c := range cells {
				sums[c] += lane.weight * cells[c][l]
			}
		}
	case len(batch) == 1:
		errs[batch[0].index] = err
	default:
		for l := range batch {
			s.solveLanes(t, batch[l:l+1], shared, dst, errs)
		}
	}
}

// run takes the lanes from the root to the present.
func (s *Solver) run(t *table, shared schedule) error {
	m := &s.memory
	steps := m.lanes[0].steps
	var err error
	if m.space, err = shared.spaceAt(t, steps, len(steps)); err != nil {
		return err
	}
	for i := len(steps) - 1; i >= 0 && err == nil; i-- {
		switch steps[i].kind {
		case resting:
			s.rest(i)
		case drifting:
			s.drift(i, shared.counts[i])
		case migrating:
			err = s.migrate(i, shared.counts[i])
		case mixing, widening:
			err = s.reshape(t, shared, i)
		}
	}
	return err
}

// ownAxes are those of the present: a population on each.
var ownAxes = func() (masks [MaxPopulations]mask) {
	for i := range masks {
		masks[i] = 1 << i
	}
	return masks
}()

// axesAt returns the axes just younger than a step, and the step that made them, or -1.
func axesAt(steps []step, step, populations int) (axes []mask, since int) {
	for i := step - 1; i >= 0; i-- {
		if steps[i].older != nil {
			return steps[i].older, i
		}
	}
	return ownAxes[:populations], -1
}

// A schedule is what the lanes of one form share, by step, so that the differences between them are smooth.
type schedule struct {
	counts   []int
	ceilings [][]int
}

// spaceAt returns the space just younger than a step.
func (c schedule) spaceAt(t *table, steps []step, step int) (*space, error) {
	axes, since := axesAt(steps, step, len(t.sizes))
	if since < 0 || c.ceilings == nil {
		return t.spaces.get(axes, nil)
	}
	return t.spaces.get(axes, c.ceilings[since])
}

// reshape goes from a step's older axes to its younger ones.
func (s *Solver) reshape(t *table, shared schedule, i int) error {
	m := &s.memory
	st := &m.lanes[0].steps[i]
	younger, err := shared.spaceAt(t, m.lanes[0].steps, i)
	if err != nil {
		return err
	}
	key, larger := pickKey{larger: m.space, moved: -1}, m.moments
	if st.kind == mixing {
		var room [17]mask
		if key.larger, err = t.spaces.get(append(append(room[:0], younger.masks[st.from]), st.older...), nil); err != nil {
			return err
		}
		key.moved, key.kept = st.from, len(st.older) >= len(younger.masks)
		larger = s.mix(key, i)
	}
	rows := younger.pick(key)
	picked := m.resized(1, len(rows))
	for row, from := range rows {
		picked[row] = larger[from]
	}
	m.space, m.moments, m.spare[1] = younger, picked, m.moments
	s.Work += float64(len(rows))
	return nil
}

// mix returns the moments with a new first axis, whose frequency is a mixture of two others.
func (s *Solver) mix(key pickKey, i int) []lanes {
	m := &s.memory
	st := &m.lanes[0].steps[i]
	moments := m.resized(0, len(key.larger.keys))
	clear(moments[copy(moments, m.moments):])
	var moved, stayed lanes
	for l := range m.lanes {
		moved[l] = m.lanes[l].steps[i].chance
		stayed[l] = 1 - moved[l]
	}
	plan, first := key.larger.mix(1+st.to), 0
	for _, end := range plan.ends {
		addTerms(moments, moments, plan.terms[first:end], &moved)
		if key.kept {
			addTerms(moments, moments, key.larger.mix(1 + st.from).terms[first:end], &stayed)
		}
		first = end
	}
	s.Work += float64(2 * len(moments))
	return moments
}

var errInexact = errors.New("rounding swamped the expected spectrum; narrow the priors, which allow sizes, times or rates too far apart")

// tidy clears a table's monomorphic cells, checks the others, and lifts those that are lost in rounding.
func tidy(cells []float64, rounding float64) error {
	cells[0], cells[len(cells)-1] = 0, 0
	inner, total, least := cells[1:len(cells)-1], 0.0, 0.0
	for _, x := range inner {
		total += x
		least = min(least, x)
	}
	// An error of either sign shows in the cells that should be next to nothing.
	if !(least >= -100*rounding*total) || math.IsInf(total, 0) {
		return errInexact
	}
	for c, x := range inner {
		inner[c] = max(x, rounding*total)
	}
	return nil
}
