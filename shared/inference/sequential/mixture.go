package sequential

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

// A mixture of normal densities follows a cloud along curved ridges and into separate modes. It
// only proposes moves, so a poor fit costs time and no accuracy.
type mixture struct {
	parts  []part
	scores []float64 // scratch, by part
	offset []float64 // scratch, by coordinate
}

type part struct {
	share, logScale float64
	centre          []float64
	lower, inverse  *mat.Dense // the covariance's Cholesky factor, and its inverse
}

// fitMixture takes a few steps of classification EM from parts centred on random places.
func fitMixture(places [][]float64, rng *random.Stream) *mixture {
	const steps, most = 4, 8
	d := len(places[0])
	m := &mixture{scores: make([]float64, most), offset: make([]float64, d)}
	whole := newPart(places, 1, nil)
	for range max(1, min(most, len(places)/(20*d))) {
		p := whole
		p.centre = places[rng.IntN(len(places))]
		m.parts = append(m.parts, p)
	}
	overall := linear.Product(whole.lower, whole.lower.T())
	for range steps {
		members := make([][][]float64, len(m.parts))
		for _, at := range places {
			nearest := floats.MaxIdx(m.score(at))
			members[nearest] = append(members[nearest], at)
		}
		m.parts = m.parts[:0]
		for _, group := range members {
			if len(group) > 0 {
				m.parts = append(m.parts, newPart(group, 0.9*float64(len(group))/float64(len(places)), overall))
			}
		}
	}
	m.parts = append(m.parts, newPart(places, 0.1, nil))
	m.scores = append(m.scores, 0)
	return m
}

// newPart fits a normal density a little wider than its places. A trace of the overall covariance
// keeps a small group from collapsing.
func newPart(places [][]float64, share float64, overall *mat.Dense) part {
	n, d := float64(len(places)), len(places[0])
	p := part{share: share, centre: make([]float64, d)}
	for _, at := range places {
		floats.AddScaled(p.centre, 1/n, at)
	}
	covariance := mat.NewDense(d, d, nil)
	offset := make([]float64, d)
	for _, at := range places {
		for i, x := range floats.SubTo(offset, at, p.centre) {
			floats.AddScaled(covariance.RawRowView(i), 1.3*x/n, offset)
		}
	}
	for i, x := range p.centre {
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

// score returns the log of each part's weighted density at a place.
func (m *mixture) score(at []float64) []float64 {
	d := len(at)
	for j := range m.parts {
		p := &m.parts[j]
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
	return m.scores[:len(m.parts)]
}

func (m *mixture) logDensity(at []float64) float64 { return logMeanExp(m.score(at)) }

func (m *mixture) draw(dst []float64, rng *random.Stream) {
	j := 0
	for u := rng.Float64(); j < len(m.parts)-1 && u >= m.parts[j].share; j++ {
		u -= m.parts[j].share
	}
	for i := range dst {
		m.offset[i] = rng.Normal()
		dst[i] = m.parts[j].centre[i] + floats.Dot(m.parts[j].lower.RawRowView(i)[:i+1], m.offset[:i+1])
	}
}
