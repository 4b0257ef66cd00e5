package sfs

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

// A bootstrap fits an emulator to the data and to its replicates.
type bootstrap struct {
	*emulator
	data       *Data
	observed   []float64  // the data's scores
	deviations *mat.Dense // of the scores, by block
	// dispersion is the scores' variance over that of unlinked SNPs, where the parameters move them most.
	dispersion float64
}

func newBootstrap(e *emulator, p projection, d *Data) *bootstrap {
	b := &bootstrap{emulator: e, data: d}
	b.observed, b.deviations = p.observe(d)
	_, axes := linear.Eigen(linear.Gram(e.slopes, 1))
	main := min(e.space.Dims(), len(b.observed))
	b.dispersion = max(0.1, mat.Trace(linear.Gram(linear.Product(b.deviations, linear.Leading(axes, main)), float64(main))))
	return b
}

// weigh returns a fitter for the composite likelihood, allowing for linkage and the emulator's doubt.
func (b *bootstrap) weigh(doubt *mat.Dense, width float64) *fitter {
	return b.fitter(linear.Scaled(width*width, linear.Plus(doubt, 1, identity(len(b.observed), b.dispersion))))
}

// refit returns the best places for replicates of the data, spread width times as far as they are.
//
// Each replicate also gets an error of the emulator's, and is pulled towards a draw from the prior
// with the prior's own weight (Oliver, He & Reynolds 1996). That matters only where the spectrum
// says little: a plain maximum would then be set by noise, and seem sure.
func (b *bootstrap) refit(replicates int, doubt *mat.Dense, width float64, rng *random.Stream) ([][]float64, error) {
	f, k := b.weigh(doubt, width), len(b.observed)
	errors := mat.NewDense(replicates, k, nil)
	errors.Apply(func(_, _ int, _ float64) float64 { return rng.Normal() }, errors)
	root := linear.Spectral(doubt, func(v float64) float64 { return math.Sqrt(max(v, 0)) })
	shifts := linear.Plus(linear.Product(b.data.resample(replicates, rng), b.deviations), 1, linear.Product(errors, root))
	places, scores, anchor := make([][]float64, replicates), make([]float64, k), make([]float64, b.space.Dims())
	for i := range places {
		values, err := b.space.Prior.Sample(rng)
		if err != nil {
			return nil, err
		}
		// A wide region also reaches further into the prior's ends, where polynomials are at their worst.
		normalScores(anchor, b.space, values, math.Cbrt(width))
		target := f.target(floats.AddScaledTo(scores, b.observed, width, shifts.RawRowView(i)), anchor)
		places[i], _ = f.fit(target, 1, f.nearest(target), b.places[rng.IntN(len(b.places))])
	}
	return places, nil
}

// flatPull is the weight of the prior's median in the maximum. It only settles ties along a ridge.
const flatPull = 0.1

// maximise returns the best place for the data itself, from many starts. Where only the shape is
// fitted the likelihood has an exact ridge, and the prior has its whole weight in choosing the scale.
func (b *bootstrap) maximise(relative bool) []float64 {
	const starts = 40
	f := b.weigh(b.doubt, 1)
	target := f.target(b.observed, make([]float64, b.space.Dims()))
	pull := flatPull
	if relative {
		pull = 1
	}
	at, _ := f.fit(target, pull, append(b.places[:starts:starts], f.nearest(target))...)
	return at
}

// effectiveParameters returns the deviance that fitting removes from replicates around the
// maximum. That is tr(JH⁻¹) of Varin & Vidoni (2005), and less for a parameter at a bound or without effect.
func (b *bootstrap) effectiveParameters(maximum []float64, rng *random.Stream) (mean float64) {
	const replicates = 400
	k := len(b.observed)
	f, shifts := b.fitter(identity(k, 1)), linear.Product(b.data.resample(replicates, rng), b.deviations)
	values, centre, target := make([]float64, len(maximum)), make([]float64, k+len(maximum)), make([]float64, k+len(maximum))
	b.space.Values(values, maximum)
	f.predict(centre, maximum, values, flatPull)
	for i := range replicates {
		copy(target, centre)
		floats.Add(target[:k], shifts.RawRowView(i))
		_, left := f.fit(target, flatPull, maximum)
		mean += max(0, linear.SquaredNorm(shifts.RawRowView(i))-left) / replicates
	}
	return mean
}
