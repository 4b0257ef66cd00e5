package coalescent

import "slices"

// A Locus is a stretch of chromosome to simulate.
type Locus struct {
	Spans []Span // they cover the locus; one, unless rates follow a map
	// Size and Migration multiply every deme's size and every migration rate at this locus.
	Size, Migration float64
}

// A Span gives rates per base and generation, from the end of the span before it up to End.
type Span struct {
	End                     int32
	Mutation, Recombination float64
}

// The engines place things on an axis of 2³¹ points along which mutation and recombination,
// taken together, are uniform. Maps, hotspots and cold stretches then cost them nothing.
const (
	axisBits = 31
	axis     = 1 << axisBits
)

// A ruler relates the axis to a locus.
type ruler struct {
	rate          float64 // of mutation and recombination, for a whole lineage and a generation
	recombination float64
	ends          []uint32 // of each span, on the axis
	pieces        []piece
	spans         []Span // what it was last set to
}

type piece struct {
	start         uint32
	first, last   int32 // bases
	basesPerPoint float64
	mutation      uint64 // the chance that an event here is a mutation, times 2³²
}

func (r *ruler) use(spans []Span) {
	if !slices.Equal(spans, r.spans) {
		r.set(spans)
	}
}

func (r *ruler) set(spans []Span) {
	r.spans = append(r.spans[:0], spans...)
	r.rate, r.recombination = 0, 0
	first := int32(0)
	for _, s := range spans {
		r.rate += float64(s.End-first) * (s.Mutation + s.Recombination)
		r.recombination += float64(s.End-first) * s.Recombination
		first = s.End
	}
	r.ends, r.pieces = r.ends[:0], r.pieces[:0]
	if r.rate == 0 {
		return
	}
	first, start, sum := 0, uint32(0), 0.0
	for _, s := range spans {
		rate := s.Mutation + s.Recombination
		sum += float64(s.End-first) * rate
		if end := uint32(min(1, sum/r.rate) * axis); end > start {
			r.ends = append(r.ends, end)
			basesPerPoint := float64(s.End-first) / float64(end-start)
			r.pieces = append(r.pieces, piece{start, first, s.End - 1, basesPerPoint, uint64(s.Mutation / rate * (1 << 32))})
			start = end
		}
		first = s.End
	}
}

func (r *ruler) piece(x uint32) *piece {
	if len(r.pieces) == 1 {
		return &r.pieces[0]
	}
	return r.search(x)
}

func (r *ruler) search(x uint32) *piece {
	i, _ := slices.BinarySearch(r.ends[:len(r.ends)-1], x+1)
	return &r.pieces[i]
}

// base returns the base at a point of the axis.
func (r *ruler) base(x uint32) int32 {
	p := r.piece(x)
	return min(p.last, p.first+int32(float64(x-p.start)*p.basesPerPoint))
}
