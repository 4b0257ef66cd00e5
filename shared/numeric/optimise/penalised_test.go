package optimise

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

// box has uniform priors from −5 to 5.
func box(pull float64, residuals func(x, y float64) (a, b float64)) *Penalised {
	return &Penalised{
		Count: 2, Low: []float64{-5, -5}, High: []float64{5, 5}, Pull: pull,
		Score: func(_ int, x float64) float64 { return distuv.UnitNormal.Quantile((x + 5) / 10) },
		Residuals: func(rows, points [][]float64) {
			for i, at := range points {
				rows[i][0], rows[i][1] = residuals(at[0], at[1])
			}
		},
	}
}

func TestPenalisedFollowsValleysBoundsAndConstraints(t *testing.T) {
	valley := func(x, y float64) (a, b float64) { return 100 * (y - x*x), 10 * (1 - x) }
	beyond := func(x, y float64) (a, b float64) { return 10 * (x - 7), 10 * (y - x + 4) }
	holed := func(x, y float64) (a, b float64) {
		if y > 2 {
			return math.NaN(), 0
		}
		return valley(x, y)
	}
	ordered := box(1e-3, func(x, y float64) (a, b float64) { return 10 * (x - 3), 10 * (y - 1) })
	ordered.Slacks = func(dst, at []float64) []float64 { return append(dst, at[1]-at[0]) }
	// The nearest point of a disc lies a quarter of the way round it.
	round := box(1e-3, func(x, y float64) (a, b float64) { return 100 * (x - 4), 100 * (y - 4) })
	round.Slacks = func(dst, at []float64) []float64 { return append(dst, 2.5-at[0]*at[0]-at[1]*at[1]) }
	for name, c := range map[string]struct {
		*Penalised
		x, y float64
	}{
		"Rosenbrock's valley":    {box(1e-3, valley), 1, 1},
		"beside a failing place": {box(1e-3, holed), 1, 1},
		"a bound":                {box(1e-3, beyond), 5, 1},
		"a constraint":           {ordered, 2, 2},
		"a curved constraint":    {round, math.Sqrt(1.25), math.Sqrt(1.25)},
	} {
		end := c.Minimise(c.Evaluate([]float64{-1.2, 1})[0], Limits{Gain: 1e-6, Steps: 100})
		if !(math.Abs(end.At[0]-c.x) < 0.01 && math.Abs(end.At[1]-c.y) < 0.1) {
			t.Errorf("%s: ended at %v, want %g and %g", name, end.At, c.x, c.y)
		}
	}
}

// For narrow normal residuals, the integral of exp(−r²/2) over the prior is 2π·σ₁·σ₂ over its area.
func TestLaplaceGivesTheEvidence(t *testing.T) {
	p := box(1, func(x, y float64) (a, b float64) { return (x - 2) / 0.1, (y + x) / 0.05 })
	end := p.Minimise(p.Evaluate([]float64{0, 0})[0], Limits{Gain: 1e-6, Steps: 100})
	least, volume := p.Laplace(end)
	if got, want := -least/2-volume, math.Log(2*math.Pi*0.1*0.05/100); !(math.Abs(got-want) < 0.02) {
		t.Errorf("the log evidence is %.3f, want %.3f", got, want)
	}
}

func TestAFailedProbeGivesNoEvidence(t *testing.T) {
	p := box(1, func(x, y float64) (a, b float64) { return 10 * math.Sqrt(x-1), 10 * y })
	edge := p.Evaluate([]float64{1, 0})[0]
	edge.Tangent = p.Differentiate(edge.At)
	if _, volume := p.Laplace(edge); !math.IsNaN(volume) {
		t.Errorf("the volume is %g", volume)
	}
}
