package numeric

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

func TestModeAndHDIAreOnThePriorsOwnScale(t *testing.T) {
	rng, values := random.New(2), make([]float64, 100_000)
	for i := range values {
		values[i] = math.Exp(rng.Normal())
	}
	// The limits are five standard errors or more. On the plain scale the HDI is 0.026 to 5.19.
	logged, plain := NewMargin(values, nil, true).Summary(), NewMargin(values, nil, false).Summary()
	if math.Abs(math.Log(logged.Mode)) > 0.3 || math.Abs(math.Log(logged.HDI95[0])+1.96) > 0.15 || math.Abs(math.Log(logged.HDI95[1])-1.96) > 0.15 {
		t.Errorf("on the log scale: %+v", logged)
	}
	if math.Abs(plain.Mode-math.Exp(-1)) > 0.15 || math.Abs(plain.HDI95[1]-5.19) > 0.2 || plain.Median != logged.Median || plain.Mean != logged.Mean {
		t.Errorf("on the plain scale: %+v", plain)
	}
}

func TestMarginOfFewOrNoDraws(t *testing.T) {
	m := NewMargin([]float64{3, math.NaN(), 1, 2}, []float64{1, 9, 1, 2}, false)
	if s := m.Summary(); s.Mean != 2 || s.Median != 2 || s.HDI95 != [2]float64{1, 3} || m.CDF(2) != 0.5 || m.CDF(0) != 0 || m.CDF(4) != 1 {
		t.Errorf("%+v", s)
	}
	if s := NewMargin([]float64{5}, nil, true).Summary(); s.Mode != 5 || s.Q975 != 5 {
		t.Errorf("one draw: %+v", s)
	}
	if s := NewMargin(nil, nil, false).Summary(); Defined(s.Mean) || Defined(s.Mode) || Defined(s.HDI95[0]) {
		t.Errorf("no draws: %+v", s)
	}
}

// The estimate's standard error is at most 0.01 here, and each limit is five of them.
func TestDensityMatchesTheTruthUpToABound(t *testing.T) {
	rng, flat, peaked := random.New(3), make([]float64, 200_000), make([]float64, 200_000)
	for i := range flat {
		flat[i], peaked[i] = rng.Float64(), 0.3+0.5*rng.Normal()
	}
	bounded, free := NewMargin(flat, nil, false).Density(20, 0, 1), NewMargin(peaked, nil, false).Density(20, math.Inf(-1), math.Inf(1))
	for i := range 21 {
		want := distuv.Normal{Mu: 0.3, Sigma: 0.5}.Prob(float64(i) / 20)
		if !(math.Abs(bounded[i]-1) < 0.05 && math.Abs(free[i]-want) < 0.05) {
			t.Errorf("step %d: uniform %.3f, want 1; normal %.3f, want %.3f", i, bounded[i], free[i], want)
		}
	}
	if one := NewMargin([]float64{0.5}, nil, false).Density(20, 0, 1); floats.MaxIdx(one) != 10 || math.Abs(linear.Sum(one)/20-1) > 0.01 {
		t.Errorf("one draw: %v", one)
	}
}

func TestMomentsIgnoreWhereASliceStarts(t *testing.T) {
	rng, x := random.New(4), make([]float64, 40)
	for i := range x {
		x[i] = math.Exp(3 * rng.Normal())
	}
	for n := 2; n <= len(x); n++ {
		mean, sd := MeanSD(x[:n])
		wantMean, wantSD := stat.MeanStdDev(x[:n], nil)
		if math.Abs(mean/wantMean-1) > 1e-14 || math.Abs(sd/wantSD-1) > 1e-14 {
			t.Errorf("%d values: %v ± %v, want %v ± %v", n, mean, sd, wantMean, wantSD)
		}
		if m, s := MeanSD(slices.Concat([]float64{0}, x[:n])[1:]); m != mean || s != sd {
			t.Errorf("%d values: moving them changed the moments", n)
		}
	}
}
