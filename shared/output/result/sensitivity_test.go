package result

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/demeflow/demeflow/shared/model/prior"
)

// Under a uniform prior in place of a log-uniform one, a log-normal posterior's median moves up by exp(σ²).
func TestOtherPriorsMatchTheory(t *testing.T) {
	joint := &prior.Joint{Free: []prior.Parameter{prior.LogUniform("T", 1e-9, 1e9)}}
	before, err := PriorSample(joint, 1)
	if err != nil {
		t.Fatal(err)
	}
	for _, sigma := range []float64{0.5, 3} {
		var draws [][]float64
		for i := range 4000 {
			draws = append(draws, []float64{math.Exp(sigma * distuv.UnitNormal.Quantile((float64(i)+0.5)/4000))})
		}
		e := Summarise(joint, Posterior{Draws: draws}, before)
		other := e.OtherPriors(joint.Free)[0]
		in, sound := other.Intervals.Get("T")
		if sound != (sigma < 1) || sound && math.Abs(in.Median/math.Exp(sigma*sigma)-1) > 0.005 {
			t.Errorf("σ = %v: %+v", sigma, other)
		}
	}
}
