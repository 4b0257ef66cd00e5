package observe

import (
	"math/bits"
	"slices"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// Hits describes bases that mutate more than once.
type Hits struct {
	Shape       float64 `json:"Shape,omitempty"`       // of the gamma distribution of rates between bases; 0 for infinite sites
	Transitions float64 `json:"Transitions,omitempty"` // share of mutations
}

var hitStep = Step{
	Key: "vcf", Words: says("several mutations at one base"), Nonlinear: "two mutations at one base give a third allele, or hide each other",
	acts:  func(l *Layout, _ Errors) bool { return l.Hits.Shape > 0 },
	apply: (*Mirror).hitAgain,
	omit:  func(l *Layout, _ *Errors) { l.Hits = Hits{} },
}

// hitStretch is the bases within which mutations may share one, and so must share a genealogy.
const hitStretch = 200

// A hitter holds the bases of one stretch that have mutated. A base has two columns: a transition
// flips the first, and the two transversions flip the second, or both (Kimura's model).
type hitter struct {
	baseOf    []int // of each mutation
	positions []int32
	planes    []uint64
}

// hitAgain lets mutations fall on bases that have one already, and keeps the bases with two alleles.
func (m *Mirror) hitAgain(l *genotype.Locus, like int, rng *random.Stream) error {
	shape, kept := m.layout.bases(like), 0
	for first, end := 0, 0; first < l.Sites(); first = end {
		from := l.Positions[first] / hitStretch * hitStretch
		for end < l.Sites() && l.Positions[end]-from < hitStretch {
			end++
		}
		h := &m.hitter
		h.scatter(l, first, end, float64(shape.callableIn(from, hitStretch)), m.layout.Hits, rng)
		for b, at := range h.positions {
			planes := h.planes[2*b*l.Words:]
			if biallelic(l.Column(kept), planes[:l.Words], planes[l.Words:2*l.Words], m.calls) {
				l.Positions[kept] = at
				kept++
			}
		}
	}
	truncate(l, kept)
	return nil
}

// scatter deals the mutations [first, end) among bases with gamma rates, which is Pólya's urn.
func (h *hitter) scatter(l *genotype.Locus, first, end int, bases float64, hits Hits, rng *random.Stream) {
	h.baseOf, h.positions, h.planes = h.baseOf[:0], h.positions[:0], h.planes[:0]
	for site := first; site < end; site++ {
		earlier, b := float64(len(h.baseOf)), len(h.positions)
		switch u := rng.Float64() * (bases*hits.Shape + earlier); {
		case u < earlier:
			b = h.baseOf[int(u)]
		case u < earlier+float64(b)*hits.Shape:
			b = min(int((u-earlier)/hits.Shape), b-1)
		default:
			h.positions = append(h.positions, l.Positions[site])
			h.planes = slices.Grow(h.planes, 2*l.Words)[:2*(b+1)*l.Words]
			clear(h.planes[2*b*l.Words:])
		}
		h.baseOf = append(h.baseOf, b)
		u, planes := rng.Float64(), h.planes[2*b*l.Words:]
		for w, carriers := range l.Column(site) {
			if u < (1+hits.Transitions)/2 {
				planes[w] ^= carriers
			}
			if u >= hits.Transitions {
				planes[l.Words+w] ^= carriers
			}
		}
	}
}

// biallelic reports whether a base has two alleles, and if so sets the column of the one that is not ancestral.
func biallelic(column, first, second, all []uint64) bool {
	var states uint
	for w, every := range all {
		a, b := first[w], second[w]
		for state, carriers := range [4]uint64{every &^ (a | b), a &^ b, b &^ a, a & b} {
			if carriers != 0 {
				states |= 1 << state
			}
		}
	}
	if bits.OnesCount(states) != 2 {
		return false
	}
	if last := bits.Len(states) - 1; last == 1 || last == 3 && states&4 != 0 {
		copy(column, first)
	} else {
		copy(column, second)
	}
	return true
}

// callableIn returns the callable bases among so many from a position.
func (b bases) callableIn(from, bases int32) int32 {
	end := from + min(bases, b.length-from)
	n := end - from
	first, _ := slices.BinarySearchFunc(b.masked, from, func(m Interval, at int32) int { return int(m.End - at) })
	for _, m := range b.masked[first:] {
		if m.Start >= end {
			break
		}
		n -= min(m.End, end) - max(m.Start, from)
	}
	return n
}
