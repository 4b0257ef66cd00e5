package random

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/demeflow/demeflow/shared/testkit"
)

// By the Dvoretzky-Kiefer-Wolfowitz inequality each case fails for under one seed in a million.
func TestContinuousDistributions(t *testing.T) {
	const n = 200_000
	limit := math.Sqrt(math.Log(2e6) / (2 * n))
	s := New(1)
	for _, c := range []struct {
		name string
		draw func() float64
		cdf  func(float64) float64
	}{
		{"uniform", s.Float64, distuv.UnitUniform.CDF},
		{"exponential", s.Exp, distuv.Exponential{Rate: 1}.CDF},
		{"normal", s.Normal, distuv.UnitNormal.CDF},
		{"gamma 0.3", func() float64 { return s.Gamma(0.3) }, distuv.Gamma{Alpha: 0.3, Beta: 1}.CDF},
		{"gamma 7", func() float64 { return s.Gamma(7) }, distuv.Gamma{Alpha: 7, Beta: 1}.CDF},
	} {
		x := make([]float64, n)
		for i := range x {
			x[i] = c.draw()
		}
		slices.Sort(x)
		for i, v := range x {
			if d := math.Abs(c.cdf(v) - float64(i)/n); !(d <= limit) {
				t.Errorf("%s: distribution is off by %.4f at %.3f, limit %.4f", c.name, d, v, limit)
				break
			}
		}
	}
}

// The wedges and the tail of the ziggurat hold too little mass for the test above.
func TestExponentialMeanAndTail(t *testing.T) {
	const n = 20_000_000
	s, sum, tail := New(2), 0.0, 0.0
	for range n {
		x := s.Exp()
		sum += x
		if x > 8 {
			tail++
		}
	}
	testkit.Near(t, "mean", sum/n, 1, 1/math.Sqrt(n))
	testkit.Near(t, "draws above 8", tail, n*math.Exp(-8), math.Sqrt(n*math.Exp(-8)))
}

func TestPoissonMoments(t *testing.T) {
	s, x := New(3), make([]float64, 100_000)
	for _, mean := range []float64{0.1, 4, 200} {
		for i := range x {
			x[i] = float64(s.Poisson(mean))
		}
		m, v := stat.MeanVariance(x, nil)
		testkit.Near(t, "mean", m, mean, math.Sqrt(mean/1e5))
		testkit.Near(t, "variance", v, mean, math.Sqrt((mean+2*mean*mean)/1e5))
	}
}

func TestNeighbouringKeysAreUnrelated(t *testing.T) {
	const n = 100_000
	a, b, seen := make([]float64, n), make([]float64, n), map[Stream]bool{}
	for i := range uint64(n) {
		s, u := New(1, i, 0), New(1, 0, i+1)
		seen[s], seen[u] = true, true
		a[i], b[i] = s.Float64(), u.Float64()
	}
	if len(seen) != 2*n {
		t.Errorf("%d distinct streams from %d keys", len(seen), 2*n)
	}
	testkit.Near(t, "correlation of swapped keys", stat.Correlation(a[1:], b[:n-1], nil), 0, 1/math.Sqrt(n))
	testkit.Near(t, "correlation of adjacent keys", stat.Correlation(a[1:], a[:n-1], nil), 0, 1/math.Sqrt(n))
}
