package sequential

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

// A mixture of normal densities follows an ensemble along curved ridges and into separate modes. It
// only proposes moves, so a poor fit costs time and no accuracy.
type mixture struct {
	components []component
	origin     []float64
	// standard takes a place less the origin, and then a 1, to its standard normal coordinates in each component.
	standard *linear.Packed
}

type component struct {
	share, logScale float64
	centre          []float64
	lower, forward  *mat.Dense // the covariance's Cholesky factor, and the transpose of its inverse
}

// fitMixture takes a few steps of classification EM from components centred on random places.
func fitMixture(places [][]float64, rng *random.Stream) *mixture {
	const steps, most, placesPerDim = 4, 8, 20 // a component needs so many places for its covariance
	const defensive = 0.1                      // the share of one component over all the places, which reaches what the others miss
	d := len(places[0])
	const fewestPlaces, morePerDim = 500, 100 // More would cost time and propose no better.
	places = places[:min(len(places), fewestPlaces+morePerDim*d)]
	whole := newComponent(places, 1, nil)
	m := &mixture{origin: whole.centre}
	for range max(1, min(most, len(places)/(placesPerDim*d))) {
		p := whole
		p.centre = places[rng.IntN(len(places))]
		m.components = append(m.components, p)
	}
	overall := linear.Product(whole.lower, whole.lower.T())
	for range steps {
		members := make([][][]float64, len(m.components))
		m.pack()
		m.score(places, func(i int, scores []float64) {
			nearest := floats.MaxIdx(scores)
			members[nearest] = append(members[nearest], places[i])
		})
		m.components = m.components[:0]
		for _, group := range members {
			if len(group) > 0 {
				m.components = append(m.components, newComponent(group, (1-defensive)*float64(len(group))/float64(len(places)), overall))
			}
		}
	}
	m.components = append(m.components, newComponent(places, defensive, nil))
	m.pack()
	return m
}

// newComponent fits a normal density a little wider than its places. A trace of the overall covariance
// keeps a small group from collapsing.
func newComponent(places [][]float64, share float64, overall *mat.Dense) component {
	const wider = 1.3 // A proposal that is narrower than its target leaves the tails unvisited.
	n, d := float64(len(places)), len(places[0])
	p := component{share: share, centre: make([]float64, d)}
	for _, at := range places {
		floats.AddScaled(p.centre, 1/n, at)
	}
	offsets := mat.NewDense(len(places), d, nil)
	for i, at := range places {
		floats.SubTo(offsets.RawRowView(i), at, p.centre)
	}
	covariance := linear.Gram(offsets, n/wider)
	for i, x := range p.centre { // A trace of a ridge, for places that are all alike.
		covariance.Set(i, i, covariance.At(i, i)*(1+1e-9)+1e-20*x*x+1e-100)
	}
	if overall != nil {
		covariance = linear.Plus(covariance, square(float64(d)/(n+float64(d))), overall)
	}
	white := linear.NewWhitener(covariance)
	p.lower, p.forward = mat.DenseCopyOf(white.Back.T()), white.Forward
	p.logScale = math.Log(share) - white.LogDet/2
	return p
}

func (m *mixture) pack() {
	d := len(m.origin)
	standard := mat.NewDense(d+1, d*len(m.components), nil)
	for j, p := range m.components {
		for i := range d {
			copy(standard.RawRowView(i)[j*d:], p.forward.RawRowView(i))
		}
		copy(standard.RawRowView(d)[j*d:], linear.RowTimes(floats.SubTo(make([]float64, d), m.origin, p.centre), p.forward))
	}
	m.standard = linear.Pack(standard)
}

// score hands use the log of each component's weighted density at each place.
func (m *mixture) score(places [][]float64, use func(i int, scores []float64)) {
	d := len(m.origin)
	offsets, scores := mat.NewDense(len(places), d+1, nil), make([]float64, len(m.components))
	for i, at := range places {
		floats.SubTo(offsets.RawRowView(i)[:d], at, m.origin)
		offsets.Set(i, d, 1)
	}
	standard := m.standard.After(nil, offsets)
	for i := range places {
		for j, p := range m.components {
			scores[j] = p.logScale - linear.SquaredNorm(standard.RawRowView(i)[j*d:][:d])/2
		}
		use(i, scores)
	}
}

// weigh sets each particle's density under the mixture.
func (m *mixture) weigh(particles []particle) {
	m.score(particlePlaces(particles), func(i int, scores []float64) { particles[i].proposed = logMeanExp(scores) })
}

func (m *mixture) draw(dst []float64, rng *random.Stream) {
	j := 0
	for u := rng.Float64(); j < len(m.components)-1 && u >= m.components[j].share; j++ {
		u -= m.components[j].share
	}
	for i := range dst {
		dst[i] = rng.Normal()
	}
	// From the last coordinate back, each needs only normal numbers that are still there.
	for i := len(dst) - 1; i >= 0; i-- {
		dst[i] = m.components[j].centre[i] + floats.Dot(m.components[j].lower.RawRowView(i)[:i+1], dst[:i+1])
	}
}
