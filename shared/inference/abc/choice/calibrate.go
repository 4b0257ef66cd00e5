package choice

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// A calibration turns a forest's vote shares v into probabilities, by a multinomial logistic
// regression of held-out rows' true models on their votes:
//
//	P(m) ∝ exp(a·ln(v_m + ε) + b·v_m + c_m)
//
// It holds a, b and then each c_m.
type calibration []float64

// fewVotes is ε, about one tree's share: no vote at all is not proof.
const fewVotes = 0.003

// terms sets dst to what the coefficients multiply for model m.
func terms(dst, votes []float64, m int) {
	clear(dst)
	dst[0], dst[1], dst[2+m] = math.Log(votes[m]+fewVotes), votes[m], 1
}

func (c calibration) probabilities(votes []float64) []float64 {
	p := make([]float64, len(votes))
	for m, v := range votes {
		p[m] = c[0]*math.Log(v+fewVotes) + c[1]*v + c[2+m]
	}
	return numeric.Softmax(p)
}

// calibrate fits by Newton's method, with every model given the same weight. Each model's rows are
// taken to hold one more mistake than was seen, so that no probability claims more than that many
// rows can show, even where the models never overlap.
func calibrate(votes [][]float64, truths []uint8) calibration {
	models := len(votes[0])
	counts := make([]float64, models)
	for _, m := range truths {
		counts[m]++
	}
	aim := func(row, m int) float64 {
		mistaken := 1 / (counts[truths[row]] + 2)
		if m == int(truths[row]) {
			return 1 - mistaken
		}
		return mistaken / float64(models-1)
	}
	loss := func(c calibration) (sum float64) {
		for i, v := range votes {
			for m, p := range c.probabilities(v) {
				sum -= aim(i, m) * math.Log(p) / counts[truths[i]]
			}
		}
		return sum
	}
	c := make(calibration, 2+models)
	x, mean, least := make([]float64, len(c)), make([]float64, len(c)), loss(c)
	xVector, meanVector := mat.NewVecDense(len(c), x), mat.NewVecDense(len(c), mean)
	for range 50 {
		gradient, curvature := make([]float64, len(c)), mat.NewSymDense(len(c), nil)
		for i, v := range votes {
			weight := 1 / counts[truths[i]]
			clear(mean)
			for m, p := range c.probabilities(v) {
				terms(x, v, m)
				floats.AddScaled(gradient, weight*(aim(i, m)-p), x)
				floats.AddScaled(mean, p, x)
				curvature.SymRankOne(curvature, weight*p, xVector)
			}
			curvature.SymRankOne(curvature, -weight, meanVector)
		}
		step, before := linear.NewSolver(curvature, linear.Repeat(1e-6, len(c))).Solve(gradient), least
		for length := 1.0; length > 1e-4; length /= 2 {
			next := calibration(floats.AddScaledTo(make([]float64, len(c)), c, length, step))
			if l := loss(next); l < least {
				c, least = next, l
				break
			}
		}
		if before-least < 1e-7 {
			break
		}
	}
	return c
}
