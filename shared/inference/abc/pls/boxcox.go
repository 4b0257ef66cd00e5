package pls

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// A BoxCox straightens one statistic. With x = 1 + (s − Min)/(Max − Min), it gives
//
//	((x^λ − 1)/(λ·G^(λ−1)) − Mean)/SD
//
// where G is the geometric mean of x. Beyond the pilot's range, where a large power would explode,
// it goes on in a straight line with the average slope.
type BoxCox struct{ Min, Max, Lambda, G, Mean, SD float64 }

// The powers that are searched, as in ABCtoolbox.
const lowestPower, highestPower = -50, 80

// power returns (x^λ − 1)/λ from ln x.
func power(logX, lambda float64) float64 {
	if math.Abs(lambda) < 1e-6 {
		return logX
	}
	return (math.Exp(lambda*logX) - 1) / lambda
}

// compile returns the transformation with its constants worked out.
func (b BoxCox) compile() func(s float64) float64 {
	gain := math.Pow(b.G, 1-b.Lambda) / b.SD
	top, shift := gain*power(math.Ln2, b.Lambda), b.Mean/b.SD
	return func(s float64) float64 {
		u := (s - b.Min) / (b.Max - b.Min)
		if u < 0 || u > 1 {
			return u*top - shift
		}
		return gain*power(math.Log(1+u), b.Lambda) - shift
	}
}

// A search returns the power at which loss is least.
type search func(loss func(lambda float64) float64) float64

// goldenSection finds the power to about 0.05.
func goldenSection(loss func(float64) float64) float64 {
	const ratio = math.Phi - 1
	low, high := float64(lowestPower), float64(highestPower)
	a, b := high-ratio*(high-low), low+ratio*(high-low)
	atA, atB := loss(a), loss(b)
	for high-low > 0.1 {
		if atA < atB {
			high, b, atB = b, a, atA
			a = high - ratio*(high-low)
			atA = loss(a)
		} else {
			low, a, atA = a, b, atB
			b = low + ratio*(high-low)
			atB = loss(b)
		}
	}
	return (low + high) / 2
}

// fitBoxCox picks the power that makes s most nearly linear in the centred columns of y, whose
// covariance solver inverts.
func fitBoxCox(s []float64, y [][]float64, solver *linear.Solver, find search) BoxCox {
	b := BoxCox{Min: floats.Min(s), Max: floats.Max(s), Lambda: 1, G: 1, SD: 1}
	if b.Max == b.Min {
		b.Max++
		return b
	}
	logs, work, cross := make([]float64, len(s)), make([]float64, len(s)), make([]float64, len(y))
	twoValued := true
	for i, x := range s {
		logs[i] = math.Log(1 + (x-b.Min)/(b.Max-b.Min))
		twoValued = twoValued && (x == b.Min || x == b.Max)
	}
	logG := numeric.Mean(logs)
	b.G = math.Exp(logG)
	if !twoValued {
		b.Lambda = find(func(lambda float64) float64 {
			for i, l := range logs {
				work[i] = power(l-logG, lambda)
			}
			for j := range y {
				cross[j] = floats.Dot(work, y[j]) / float64(len(s))
			}
			return numeric.Squares(work)/float64(len(work)) - solver.Mahalanobis(cross)
		})
	}
	raw := b.compile()
	for i, x := range s {
		work[i] = raw(x)
	}
	b.Mean, b.SD = numeric.MeanSD(work)
	return b
}
