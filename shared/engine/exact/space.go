package exact

import (
	"fmt"
	"math"
	"slices"
)

// spaces keeps the spaces of tables of one shape, by their masks.
type spaces struct {
	sizes  []int
	folded bool
	known  map[string]*space
	rows   int // in all of them
}

func newSpaces(sizes []int, folded bool) *spaces {
	return &spaces{sizes: sizes, folded: folded, known: map[string]*space{}}
}

// A space numbers the moments that a table needs at one time: those whose degrees are a way to place some of the
// samples' lineages on the axes. The first axis changes slowest. Row 0 is the constant moment, which is
// always 0, so it also stands for any moment that the space lacks.
type space struct {
	masks   []mask
	most    []int // the greatest degree on each axis
	lowered bool  // by a ceiling
	strides []int64
	keys    []int64 // rising: the sum of degree × stride
	degrees []int16 // by row, then axis

	// Made when first needed.
	below   [][]int32             // by axis: the row with two degrees fewer
	sources [][]term              // by axis
	pairs   map[[2]int]*pairPlan  // by their axes
	groups  map[string]*groupPlan // by their axes and routes
	mixes   map[int]*mixPlan      // by the axis that the first one moves to
	picks   map[pickKey][]int32
}

// A term adds a combination of three rows to another.
type term struct {
	row     int32
	from    [3]int32
	weights [3]float64
}

var errTooLarge = fmt.Errorf("the expected spectrum needs more than the limit of %d moments; "+
	"project to fewer haplotypes, or let fewer demes exchange migrants", MaxMoments)

func (c *spaces) haplotypes(m mask) (n int) {
	for p, size := range c.sizes {
		n += size * int(m>>p&1)
	}
	return n
}

// get returns the space of some axes. Ceilings, if there are any, leave out the degrees above them.
func (c *spaces) get(masks []mask, ceilings []int) (*space, error) {
	var room [64]byte
	var mostRoom [17]int
	key, most := room[:0], mostRoom[:0]
	for axis, m := range masks {
		most = append(most, c.haplotypes(m))
		if ceilings != nil {
			most[axis] = min(most[axis], ceilings[axis])
		}
		key = append(key, byte(m), byte(m>>8), byte(most[axis]), byte(most[axis]>>8))
	}
	if s, ok := c.known[string(key)]; ok {
		return s, nil
	}
	s, err := c.build(slices.Clone(masks), slices.Clone(most))
	if err != nil {
		return nil, err
	}
	c.rows += len(s.keys)
	if c.rows > MaxMoments { // A search meets new spaces for as long as it lasts.
		clear(c.known)
		c.rows = len(s.keys)
	}
	c.known[string(key)] = s
	return s, nil
}

func (c *spaces) build(masks []mask, most []int) (*space, error) {
	axes := len(masks)
	s := &space{
		masks: masks, most: most, strides: make([]int64, axes), below: make([][]int32, axes), sources: make([][]term, axes),
		pairs: map[[2]int]*pairPlan{}, groups: map[string]*groupPlan{}, mixes: map[int]*mixPlan{}, picks: map[pickKey][]int32{},
	}
	// Three spare digits keep a step off an axis's end from landing on another moment.
	stride := int64(1)
	for axis, m := range slices.Backward(masks) {
		s.lowered = s.lowered || most[axis] < c.haplotypes(m)
		s.strides[axis] = stride
		if float64(stride)*float64(s.most[axis]+3) > math.MaxInt64/4 {
			return nil, errTooLarge
		}
		stride *= int64(s.most[axis] + 3)
	}
	// By Hall's theorem, lineages can be placed if no set of samples has fewer than the axes that only it reaches.
	sets := []mask{0}
	for _, m := range masks {
		for _, set := range sets {
			if !slices.Contains(sets, set|m) {
				sets = append(sets, set|m)
			}
		}
	}
	spare := make([]int, len(sets))
	for i, set := range sets {
		spare[i] = c.haplotypes(set)
	}
	degrees := make([]int16, axes)
	var fill func(axis, total int, key int64)
	fill = func(axis, total int, key int64) {
		if axis == axes {
			if !c.folded || total%2 == 0 {
				s.keys = append(s.keys, key)
				s.degrees = append(s.degrees, degrees...)
			}
			return
		}
		take := func(n int) (least int) {
			least = math.MaxInt
			for i, set := range sets {
				if masks[axis]&^set == 0 {
					spare[i] -= n
					least = min(least, spare[i])
				}
			}
			return least
		}
		last := min(take(0), most[axis])
		for a := 0; a <= last && len(s.keys) <= MaxMoments; a++ {
			degrees[axis] = int16(a)
			if axis == axes-1 {
				fill(axes, total+a, key+int64(a))
				continue
			}
			take(a)
			fill(axis+1, total+a, key+int64(a)*s.strides[axis])
			take(-a)
		}
	}
	fill(0, 0, 0)
	if len(s.keys) > MaxMoments {
		return nil, errTooLarge
	}
	return s, nil
}

func (s *space) degree(row, axis int) int { return int(s.degrees[row*len(s.masks)+axis]) }

// shifted returns, for each row, the one whose key is greater by offset.
func (s *space) shifted(offset int64) []int32 {
	rows, at := make([]int32, len(s.keys)), 0
	for row, key := range s.keys {
		for at < len(s.keys)-1 && s.keys[at] < key+offset {
			at++
		}
		if s.keys[at] == key+offset {
			rows[row] = int32(at)
		}
	}
	return rows
}

// moved returns, for each row, those with a degree fewer on one axis, and one more and one fewer on another.
func (s *space) moved(from, to int) (higher, lower []int32) {
	return s.shifted(s.strides[to] - s.strides[from]), s.shifted(-s.strides[to] - s.strides[from])
}

func (s *space) rowsBelow(axis int) []int32 {
	if s.below[axis] == nil {
		s.below[axis] = s.shifted(-2 * s.strides[axis])
	}
	return s.below[axis]
}

// timesY gives y·H_a = up·H_(a+1) + down·H_(a−1).
func timesY(a int) (up, down float64) {
	if a == 0 {
		return 1, 0
	}
	k := float64(a)
	return (k + 1) / (2*k + 1), (k - 2) / (2*k - 3)
}

// route returns what lineages that migrate from one axis to another add to the moments' rates of change, beside
// the diagonal. It reads sums along the first axis, which are moments of Legendre polynomials, as H_a′ = (2a−1)·P_(a−1).
func (s *space) route(from, to int) (terms []term) {
	higher, lower := s.moved(from, to)
	below := s.rowsBelow(from)
	for row := range s.keys {
		if a := s.degree(row, from); a > 0 {
			up, down := timesY(s.degree(row, to))
			k := float64(2*a - 1)
			terms = append(terms, term{int32(row), [3]int32{higher[row], lower[row], below[row]}, [3]float64{k * up, k * down, -k}})
		}
	}
	return terms
}

// source returns the rows that mutation on an axis feeds, each with its rate as the first weight. A new mutation
// is absent from all other axes, where H_a(−1) is 1, −1, and 0 from then on.
func (s *space) source(axis int) []term {
	if s.sources[axis] != nil {
		return s.sources[axis]
	}
	for row := range s.keys {
		a := s.degree(row, axis)
		rate := mutation(a)
		for other := range s.masks {
			if b := s.degree(row, other); other != axis && b > 1 {
				rate = 0
			} else if other != axis && b == 1 {
				rate = -rate
			}
		}
		if rate != 0 {
			s.sources[axis] = append(s.sources[axis], term{row: int32(row), weights: [3]float64{rate}})
		}
	}
	return s.sources[axis]
}

// mutation is 2·H_a′(−1).
func mutation(a int) float64 {
	if a == 0 {
		return 0
	}
	return float64((4*a - 2) * (2*(a%2) - 1))
}

// A pickKey says where a space's moments lie in a larger one: its axes are the first of the larger one's,
// or the first axis there stands for the moved one.
type pickKey struct {
	larger *space
	moved  int  // -1 for none
	kept   bool // the larger space has the moved axis too, as it was before the move
}

// pick returns each row's place in a larger space.
func (s *space) pick(k pickKey) []int32 {
	rows, ok := s.picks[k]
	if ok {
		return rows
	}
	strides := slices.Clone(k.larger.strides)
	if k.moved >= 0 {
		first := strides[0]
		strides = strides[1:]
		if k.kept {
			strides[k.moved] = first
		} else {
			strides = slices.Insert(strides, k.moved, first)
		}
	}
	rows = make([]int32, len(s.keys))
	for row := range rows {
		key := int64(0)
		for axis := range s.masks {
			key += int64(s.degree(row, axis)) * strides[axis]
		}
		at, _ := slices.BinarySearch(k.larger.keys, key)
		rows[row] = int32(at)
	}
	if len(s.picks) > 64 { // Lets go of spaces that are no longer known.
		clear(s.picks)
	}
	s.picks[k] = rows
	return rows
}

// A mixPlan gives the moments of a new first axis whose frequency is another's. Each degree follows from the two
// below it, by the recurrence of timesY on both axes.
type mixPlan struct {
	terms []term
	ends  []int // of each degree's terms
}

func (s *space) mix(axis int) *mixPlan {
	plan, ok := s.mixes[axis]
	if ok {
		return plan
	}
	plan = &mixPlan{}
	higher, lower := s.moved(0, axis)
	below := s.rowsBelow(0)
	for row := range s.keys {
		b := s.degree(row, 0)
		if b == 0 {
			continue
		}
		up, down := timesY(s.degree(row, axis))
		ownUp, ownDown := timesY(b - 1)
		weights := [3]float64{up / ownUp, down / ownUp, -ownDown / ownUp}
		plan.terms = append(plan.terms, term{int32(row), [3]int32{higher[row], lower[row], below[row]}, weights})
		if row == len(s.keys)-1 || s.degree(row+1, 0) > b {
			plan.ends = append(plan.ends, len(plan.terms))
		}
	}
	s.mixes[axis] = plan
	return plan
}
