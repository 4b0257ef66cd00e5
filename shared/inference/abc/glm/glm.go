// Package glm is ABC-GLM (Leuenberger & Wegmann 2010). Among the accepted rows the statistics are
// regressed on the parameters, s = c + Cθ + error, and each row's θ is blurred into a normal peak.
// The posterior is then a mixture of normals.
package glm

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

// Options tune the estimator.
type Options struct {
	PeakVariance float64 // σ² of each peak; the usual choice is one over the rows
	// Guarded allows for the error of Σ, widens the peaks until enough of them share the posterior,
	// and treats statistics that lie outside the rows as noisy, just enough to lie among them.
	// It also flattens a likelihood that would put nearly all of the posterior out of bounds.
	Guarded bool
}

// A Posterior is a mixture of normals with one covariance, over parameters scaled to [0, 1].
type Posterior struct {
	Centres    linear.Points
	Weights    []float64 // they add up to 1
	Covariance *mat.SymDense
	Outside    bool // the target lay outside the rows
}

// Fit returns the posterior at target, from accepted statistics x and parameters theta in [0, 1].
func Fit(x, theta linear.Points, target []float64, o Options) *Posterior {
	l := newLikelihood(x, theta, target, o.Guarded)
	for {
		variance := o.PeakVariance
		p := l.posterior(theta, variance)
		for o.Guarded && numeric.EffectiveSize(p.Weights) < min(30, float64(x.Len())/10) && variance < 1 {
			variance *= 2
			p = l.posterior(theta, variance)
		}
		// A line that points far past a bound is wrong, and what the bound left of it would seem very sure.
		if !o.Guarded || p.inside() > leastInside || !(mat.Trace(l.information) > 1) {
			return p
		}
		l.information.ScaleSym(0.5, l.information)
		floats.Scale(0.5, l.score)
		l.outside = true
	}
}

const leastInside = 0.05

// inside returns the share of the mixture that lies in [0, 1], were the parameters independent.
func (p *Posterior) inside() float64 {
	share := 1.0
	for a := range p.Centres.Dims {
		scale, mass := 1/math.Sqrt(2*p.Covariance.At(a, a)), 0.0
		for i, w := range p.Weights {
			centre := p.Centres.Row(i)[a]
			mass += w * (math.Erf((1-centre)*scale) + math.Erf(centre*scale)) / 2
		}
		share *= mass
	}
	return share
}

// A likelihood is that of the target as a function of d = θ − mean:
//
//	ln L = constant + score·d − dᵀ·information·d/2
type likelihood struct {
	mean, score []float64
	information *mat.SymDense // CᵀΣ⁻¹C
	outside     bool
}

func newLikelihood(x, theta linear.Points, target []float64, guarded bool) *likelihood {
	q, p, k := x.Dims, theta.Dims, float64(x.Len())
	m := linear.NewMoments(nil, x, theta)
	parameters := linear.NewSolver(m.Block(q, q+p), nil)
	slopes, cross := mat.NewDense(q, p, nil), make([][]float64, q)
	for a := range q {
		cross[a] = m.Cross(a, q, q+p)
		slopes.SetRow(a, parameters.Solve(cross[a]))
	}
	residual, inflate := mat.NewSymDense(q, nil), k/(k-float64(p))
	if guarded {
		// An estimated Σ makes the rows look more informative than they are, and a new vector less so.
		inflate /= math.Pow(max(1-float64(q)/k, 0.25), 2)
	}
	for a := range q {
		for b := a; b < q; b++ {
			residual.SetSym(a, b, (m.Covariance.At(a, b)-floats.Dot(slopes.RawRowView(a), cross[b]))*inflate)
		}
		// A statistic that the parameters fix exactly is precise, not constant.
		residual.SetSym(a, a, max(residual.At(a, a), 1e-12*m.Covariance.At(a, a)))
	}
	var slack float64
	if guarded {
		slack = linear.Slack(x, m, linear.NewSolver(m.Block(0, q), nil), target)
	}
	noise := linear.NewSolver(residual, linear.Repeat(slack, q))
	offset := noise.Whiten(nil, floats.SubTo(make([]float64, q), target, m.Mean[:q]))
	l := &likelihood{mean: m.Mean[q:], score: make([]float64, p), information: mat.NewSymDense(p, nil), outside: slack > 0}
	white := make([][]float64, p)
	for a := range white {
		white[a] = noise.Whiten(nil, mat.Col(nil, a, slopes))
		l.score[a] = floats.Dot(white[a], offset)
		for b := range a + 1 {
			l.information.SetSym(b, a, floats.Dot(white[a], white[b]))
		}
	}
	return l
}

// posterior multiplies each peak by the likelihood. With T = (information + I/σ²)⁻¹ and
// b = score + d/σ², a peak at d moves to T·b, and its weight is in proportion to exp((bᵀTb − dᵀd/σ²)/2).
func (l *likelihood) posterior(theta linear.Points, variance float64) *Posterior {
	p, k := theta.Dims, theta.Len()
	precision := linear.NewSolver(l.information, linear.Repeat(1/variance, p))
	out := &Posterior{Centres: linear.NewPoints(k, p), Weights: make([]float64, k), Covariance: mat.NewSymDense(p, nil), Outside: l.outside}
	t := make([][]float64, p)
	for a := range t {
		t[a] = precision.Solve(linear.Unit(a, p))
		for b := range a + 1 {
			out.Covariance.SetSym(b, a, t[a][b])
		}
	}
	b := make([]float64, p)
	for i := range k {
		var exponent float64
		for a, v := range theta.Row(i) {
			d := v - l.mean[a]
			b[a] = l.score[a] + d/variance
			exponent -= d * d / variance
		}
		centre := out.Centres.Row(i)
		for a := range centre {
			var moved float64
			for c, v := range t[a] {
				moved += v * b[c]
			}
			centre[a] = l.mean[a] + moved
			exponent += moved * b[a]
		}
		out.Weights[i] = exponent / 2
	}
	numeric.Softmax(out.Weights)
	return out
}

// Draw returns n joint draws, a column for each parameter, from the mixture cut to [0, 1]. Where
// hardly any of it lies within the bounds, it gives up on cutting and moves draws onto them.
func (p *Posterior) Draw(n int, rng *random.Stream) [][]float64 {
	const rounds = 100
	dims := p.Centres.Dims
	root := squareRoot(p.Covariance)
	var kept []float64
	noise, draw := make([]float64, dims), make([]float64, dims)
	picks := numeric.Resample(p.Weights, n)
	for round := 0; len(kept) < n*dims; round++ {
		for _, i := range picks {
			for a := range noise {
				noise[a] = rng.Normal()
			}
			inside := true
			for a, centre := range p.Centres.Row(i) {
				for c, r := range root.RawRowView(a) {
					centre += r * noise[c]
				}
				draw[a] = min(max(centre, 0), 1)
				inside = inside && draw[a] == centre
			}
			if inside || round >= rounds {
				kept = append(kept, draw...)
			}
		}
	}
	columns := make([][]float64, dims)
	spread := abc.Spread(len(kept)/dims, n)
	for a := range columns {
		columns[a] = make([]float64, n)
		for i, row := range spread {
			columns[a][i] = kept[row*dims+a]
		}
	}
	return columns
}

// squareRoot returns R with R·Rᵀ = covariance.
func squareRoot(covariance *mat.SymDense) *mat.Dense {
	values, root := linear.EigenAscending(mat.DenseCopyOf(covariance))
	root.Apply(func(_, j int, v float64) float64 { return v * math.Sqrt(max(values[j], 0)) }, root)
	return root
}
