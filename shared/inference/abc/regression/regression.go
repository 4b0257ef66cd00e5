// Package regression adjusts accepted draws for the gap between their statistics and the observed
// ones: local-linear (Beaumont, Zhang & Balding 2002), with a ridge, and with the correction for
// unequal spread of Blum & François (2010).
package regression

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// Options choose the regression. The zero value is Beaumont's.
type Options struct {
	// Ridge penalises the coefficients of the standardised statistics, by the amount that
	// generalised cross-validation picks for each parameter.
	Ridge           bool
	Heteroscedastic bool
	// Guarded allows for the error of the fitted slopes, and does not extrapolate:
	// statistics that lie outside the rows are treated as noisy, just enough to lie among them. The
	// farther out they are, the nearer the result comes to the unadjusted rows.
	Guarded bool
}

// Adjusted holds the adjusted draws.
type Adjusted struct {
	Columns [][]float64 // for each parameter
	Outside bool        // the target lay outside the rows, and the guard held the adjustment back
}

// Adjust regresses each column of y on x with the given weights, and moves the draws to target:
//
//	y′ = m(target) + (y − m(x))
func Adjust(x, y linear.Points, weights, target []float64, o Options) Adjusted {
	p := problem{x: x, weights: weights, size: numeric.EffectiveSize(weights), moments: linear.NewMoments(weights, x, y)}
	p.offset = floats.SubTo(make([]float64, x.Dims), target, p.moments.Mean[:x.Dims])
	fits := []*design{p.design(0, 0)}
	var slack float64
	if o.Guarded {
		if slack = linear.Slack(x, p.moments, fits[0].solver, target); slack > 0 {
			fits[0] = p.design(0, slack)
		}
	}
	if o.Ridge {
		for penalty := 1e-5; penalty < 20; penalty *= 5 {
			fits = append(fits, p.design(penalty, slack))
		}
	}
	out := Adjusted{Columns: make([][]float64, y.Dims), Outside: slack > 0}
	for j := range out.Columns {
		out.Columns[j] = p.adjust(y.Column(j), x.Dims+j, p.best(fits, x.Dims+j), o)
	}
	return out
}

type problem struct {
	x       linear.Points
	weights []float64
	size    float64        // effective rows
	moments linear.Moments // of x, then y
	offset  []float64      // the target, from the mean of x
}

// A design is the statistics' covariance, factorised with a ridge.
type design struct {
	solver         *linear.Solver
	ridge          []float64
	penalty, slack float64 // added to each variance: as a share of it, and outright
	freedom        float64 // the coefficients' degrees of freedom
}

func (p *problem) design(penalty, slack float64) *design {
	d := &design{penalty: penalty, slack: slack, ridge: make([]float64, p.x.Dims)}
	for j := range d.ridge {
		d.ridge[j] = penalty*p.moments.Covariance.At(j, j) + slack
	}
	d.solver = linear.NewSolver(p.moments.Block(0, p.x.Dims), d.ridge)
	d.freedom = float64(d.solver.Rank())
	if penalty > 0 || slack > 0 {
		for j, r := range d.ridge {
			d.freedom -= r * d.solver.Precision(j)
		}
	}
	return d
}

// unspent is the share of the rows' freedom that is left for the residuals.
func (p *problem) unspent(d *design) float64 { return max(1-(d.freedom+1)/p.size, 0.1) }

// best returns the design with the least generalised cross-validation error for a column.
func (p *problem) best(designs []*design, column int) *design {
	best, least := designs[0], math.Inf(1)
	if len(designs) == 1 {
		return best
	}
	cross := p.moments.Cross(column, 0, p.x.Dims)
	for _, d := range designs {
		beta := d.solver.Solve(cross)
		residual := p.moments.Covariance.At(column, column) - floats.Dot(beta, cross)
		for j, b := range beta {
			residual -= d.ridge[j] * b * b
		}
		if score := residual / (p.unspent(d) * p.unspent(d)); score < least {
			best, least = d, score
		}
	}
	return best
}

// predict returns the slopes for a response with the given covariances, and its fitted values at the
// rows and at the target, both from the response's mean.
func (p *problem) predict(d *design, cross []float64) (beta, fitted []float64, atTarget float64) {
	beta, fitted = d.solver.Solve(cross), make([]float64, p.x.Len())
	atMean := floats.Dot(beta, p.moments.Mean[:p.x.Dims])
	for i := range fitted {
		fitted[i] = floats.Dot(beta, p.x.Row(i)) - atMean
	}
	return beta, fitted, floats.Dot(beta, p.offset)
}

func (p *problem) adjust(y []float64, column int, d *design, o Options) []float64 {
	mean, cross := p.moments.Mean[column], p.moments.Cross(column, 0, p.x.Dims)
	beta, fitted, atTarget := p.predict(d, cross)
	for i := range y {
		y[i] -= mean + fitted[i]
	}
	widen := 1.0
	if o.Guarded {
		atTarget, widen = p.guard(y, fitted, atTarget, floats.Dot(beta, beta), d)
	}
	if o.Heteroscedastic {
		shift := numeric.Mean(y)
		floats.AddConst(-shift, y)
		p.equalise(y, d, o.Guarded)
		atTarget += shift
	}
	for i, residual := range y {
		y[i] = mean + atTarget + widen*residual
	}
	return y
}

// guard returns a safer prediction at the target, and the factor by which residuals understate its
// error. It updates the residuals to match. Steepness is the sum of the squared slopes.
func (p *problem) guard(residuals, fitted []float64, atTarget, steepness float64, d *design) (prediction, widen float64) {
	noise := stat.PopVariance(residuals, p.weights) / p.unspent(d)
	// Slopes fitted to noise would tilt the posterior of a parameter that the statistics say little about.
	// Keep only the share of the fit that is more than chance would give (Copas 1983).
	trust := 1.0
	if explained := stat.PopVariance(fitted, p.weights); d.penalty == 0 && explained > 0 {
		trust = max(0, 1-noise*d.freedom/p.size/explained)
	}
	floats.AddScaled(residuals, 1-trust, fitted)
	// No row supports a prediction beyond all of theirs: stop there, and count the rest as error.
	held := min(max(atTarget, floats.Min(fitted)), floats.Max(fitted))
	variance := noise*(1+(1+trust*d.solver.Mahalanobis(p.offset))/p.size) + trust*trust*(d.slack*steepness+(atTarget-held)*(atTarget-held))
	if own := stat.PopVariance(residuals, p.weights); own > 0 {
		return trust * held, math.Sqrt(variance / own)
	}
	return trust * held, 1
}

// equalise rescales each residual from the spread at its row to the spread at the target, by a
// regression of ln residual².
func (p *problem) equalise(residuals []float64, d *design, guarded bool) {
	logs := make([]float64, len(residuals))
	for i, e := range residuals {
		logs[i] = math.Log(max(e*e, 1e-300))
	}
	mean, total := stat.Mean(logs, p.weights), linear.LongSum(p.weights)
	cross := make([]float64, p.x.Dims)
	for i, v := range logs {
		floats.AddScaled(cross, p.weights[i]*(v-mean)/total, p.x.Row(i))
	}
	_, fitted, atTarget := p.predict(d, cross)
	limit := math.Inf(1)
	if guarded {
		limit = math.Log(4) // Logarithms of squares are noisy, and a factor beyond this is seldom real.
	}
	for i := range residuals {
		residuals[i] *= math.Exp(min(max((atTarget-fitted[i])/2, -limit), limit))
	}
}
