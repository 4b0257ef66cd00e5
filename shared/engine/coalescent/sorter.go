package coalescent

import "math/bits"

// A sorter orders points of the axis, and tells any point's place among them in constant time.
// The points are uniform, so buckets by their top bits hold about one each or fewer.
type sorter struct {
	points []uint32 // sorted, and ended by one that is past the axis
	before []uint32 // the number of points before each bucket
	shift  uint
}

// few points are searched without buckets.
const few = 8

func (s *sorter) sort(points []uint32) {
	s.points = resize(s.points, len(points)+1)
	if len(points) <= few {
		copy(s.points, points)
		s.shift, s.before = axisBits, append(s.before[:0], 0)
	} else {
		s.distribute(points)
	}
	sorted := s.points[:len(points)]
	for i := 1; i < len(sorted); i++ {
		for j := i; j > 0 && sorted[j] < sorted[j-1]; j-- {
			sorted[j], sorted[j-1] = sorted[j-1], sorted[j]
		}
	}
	s.points[len(points)] = axis
}

func (s *sorter) distribute(points []uint32) {
	log := uint(bits.Len(uint(len(points)))) + 2
	shift, before := (axisBits-log)&31, resize(s.before, 1<<log)
	clear(before)
	for _, x := range points {
		before[x>>shift]++
	}
	sum := uint32(0)
	for i, n := range before {
		sum += n
		before[i] = sum
	}
	for _, x := range points {
		before[x>>shift]--
		s.points[before[x>>shift]] = x
	}
	s.shift, s.before = shift, before
}

// rank returns the number of points below x.
func (s *sorter) rank(x uint32) int {
	i := s.before[x>>(s.shift&31)]
	// The first step is taken without a branch, and is nearly always the last.
	i += uint32((uint64(s.points[i]) - uint64(x)) >> 63)
	for s.points[i] < x {
		i++
	}
	return int(i)
}

// rankCuts replaces each edit's cut by its rank.
func (s sorter) rankCuts(edits []edit) {
	for i := range edits {
		edits[i].cut = uint32(s.rank(edits[i].cut))
	}
}
