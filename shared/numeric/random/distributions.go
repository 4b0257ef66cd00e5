package random

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

// Normal returns a standard normal number.
func (s *Stream) Normal() float64 { return rand.New(s).NormFloat64() }

// Gamma returns a gamma number of the given shape and scale 1 (Marsaglia & Tsang 2000).
// It is drawn for every locus, where gonum's would allocate.
func (s *Stream) Gamma(shape float64) float64 {
	if shape < 1 {
		return s.Gamma(shape+1) * math.Exp(-s.Exp()/shape)
	}
	d := shape - 1.0/3
	c := 1 / math.Sqrt(9*d)
	for {
		x := s.Normal()
		v := 1 + c*x
		if v <= 0 {
			continue
		}
		v = v * v * v
		if u := s.Float64(); u < 1-0.0331*x*x*x*x || math.Log(u) < x*x/2+d*(1-v+math.Log(v)) {
			return d * v
		}
	}
}

// Poisson returns a Poisson number.
func (s *Stream) Poisson(mean float64) int {
	if mean > 30 {
		return int(distuv.Poisson{Lambda: mean, Src: s}.Rand())
	}
	n := 0
	for mean -= s.Exp(); mean > 0; mean -= s.Exp() {
		n++
	}
	return n
}
