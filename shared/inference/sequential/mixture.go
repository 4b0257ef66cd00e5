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
	scores     []float64 // scratch, by component
	offset     []float64 // scratch, by coordinate
}

type component struct {
	share, logScale float64
	centre          []float64
	lower, inverse  *mat.Dense // the covariance's Cholesky factor, and its inverse
}

// fitMixture takes a few steps of classification EM from components centred on random places.
func fitMixture(places [][]float64, rng *random.Stream) *mixture {
	const steps, most, placesPerDim = 4, 8, 20 // a component needs so many places for its covariance
	const defensive = 0.1                      // the share of one component over all the places, which reaches what the others miss
	d := len(places[0])
	places = places[:min(len(places), 500+100*d)] // More would cost time and propose no better.
	m := &mixture{scores: make([]float64, most+1), offset: make([]float64, d)}
	whole := newComponent(places, 1, nil)
	for range max(1, min(most, len(places)/(placesPerDim*d))) {
		p := whole
		p.centre = places[rng.IntN(len(places))]
		m.components = append(m.components, p)
	}
	overall := linear.Product(whole.lower, whole.lower.T())
	for range steps {
		members := make([][][]float64, len(m.components))
		for _, at := range places {
			nearest := floats.MaxIdx(m.score(at))
			members[nearest] = append(members[nearest], at)
		}
		m.components = m.components[:0]
		for _, group := range members {
			if len(group) > 0 {
				m.components = append(m.components, newComponent(group, (1-defensive)*float64(len(group))/float64(len(places)), overall))
			}
		}
	}
	m.components = append(m.components, newComponent(places, defensive, nil))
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
	covariance := mat.NewDense(d, d, nil)
	offset := make([]float64, d)
	for _, at := range places {
		for i, x := range floats.SubTo(offset, at, p.centre) {
			floats.AddScaled(covariance.RawRowView(i), wider*x/n, offset)
		}
	}
	for i, x := range p.centre { // A trace of a ridge, for places that are all alike.
		covariance.Set(i, i, covariance.At(i, i)*(1+1e-9)+1e-20*x*x+1e-100)
	}
	if overall != nil {
		covariance = linear.Plus(covariance, square(float64(d)/(n+float64(d))), overall)
	}
	white := linear.NewWhitener(covariance)
	p.lower, p.inverse = mat.DenseCopyOf(white.Back.T()), mat.DenseCopyOf(white.Forward.T())
	p.logScale = math.Log(share) - white.LogDet/2
	return p
}

// score returns the log of each component's weighted density at a place.
func (m *mixture) score(at []float64) []float64 {
	d := len(at)
	for j := range m.components {
		p := &m.components[j]
		inverse, distance := p.inverse.RawMatrix().Data, 0.0
		for i, x := range at {
			m.offset[i] = x - p.centre[i]
			z := 0.0
			for k, factor := range inverse[i*d:][:i+1] {
				z += factor * m.offset[k]
			}
			distance += z * z
		}
		m.scores[j] = p.logScale - distance/2
	}
	return m.scores[:len(m.components)]
}

func (m *mixture) logDensity(at []float64) float64 { return logMeanExp(m.score(at)) }

func (m *mixture) draw(dst []float64, rng *random.Stream) {
	j := 0
	for u := rng.Float64(); j < len(m.components)-1 && u >= m.components[j].share; j++ {
		u -= m.components[j].share
	}
	for i := range dst {
		m.offset[i] = rng.Normal()
		dst[i] = m.components[j].centre[i] + floats.Dot(m.components[j].lower.RawRowView(i)[:i+1], m.offset[:i+1])
	}
}
