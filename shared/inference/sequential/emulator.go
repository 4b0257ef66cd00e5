package sequential

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/inference/surface"
	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// A pair is two blocks of loci simulated at one place. Their difference is pure noise, so it
// separates the variance of a locus from the emulator's lack of fit.
type pair struct {
	at         []float64
	loci       float64   // in both blocks
	mean, half []float64 // of each term: the mean over both blocks, and half their difference
	weight     float64   // up to 1, and less far from the region of interest
}

func placesOf(pairs []pair) [][]float64 { return each(pairs, func(p pair) []float64 { return p.at }) }

// An emulator predicts the mean of a locus's terms from the parameters, within a region.
type emulator struct {
	surface.Basis
	space        *surface.Space
	threads      linear.Threads
	conversion   *mat.Dense  // from the monomials to the polynomials
	places       [][]float64 // of the training pairs
	coefficients *mat.Dense  // polynomials by terms
	reach        float64     // the leverage beyond which it extrapolates

	varies     []bool     // by term: its noise is more than the floor
	locus      *mat.Dense // covariance of one locus's terms; positive definite
	lack       *mat.Dense // covariance of the part of the mean that the polynomials miss
	estimation *mat.Dense // covariance of the fitted mean, over the region
	signal     *mat.Dense // covariance of the mean over the region
	rank       float64    // terms that are not functions of others

	variances []float64                          // of each polynomial's coefficient, in the direction that the parameters move most
	uncertain func(weights []float64) *mat.Dense // covariance of the fitted mean, given each polynomial's mean square

	// By training pair: the polynomials' values and the fitted mean; then, scaled to one locus, the
	// residual and the half difference.
	design, fitted, residuals, halves *mat.Dense

	loci   float64   // the weighted total behind the fit
	shares []float64 // each pair's part of it
}

// fitEmulator regresses the pairs' means on the parameters. Powers are those of the last fit.
func fitEmulator(s *surface.Space, pairs []pair, powers []float64, observed *observation, threads linear.Threads) *emulator {
	const leastFreedom = 0.5 // the share of the rows that the covariance is taken to have left
	n, k := len(pairs), len(observed.mean)
	e := &emulator{space: s, threads: threads, places: placesOf(pairs)}
	roots := each(pairs, func(p pair) float64 { return math.Sqrt(p.loci * p.weight) })
	means, halves := mat.NewDense(n, k, nil), mat.NewDense(n, k, nil)
	centre, rows := make([]float64, k), 0.0
	for _, p := range pairs {
		floats.AddScaled(centre, p.loci*p.weight, p.mean)
		e.loci, rows = e.loci+p.loci*p.weight, rows+p.weight
	}
	floats.Scale(1/e.loci, centre)
	for i, p := range pairs {
		floats.Scale(roots[i], floats.SubTo(means.RawRowView(i), p.mean, centre))
		floats.ScaleTo(halves.RawRowView(i), roots[i], p.half)
	}
	noise, total := threads.Gram(halves, rows), threads.Gram(means, rows)
	floor := varianceFloor(pairs, noise, observed)
	for i := range k {
		e.varies = append(e.varies, noise.At(i, i) > floor.At(i, i))
	}
	noise = linear.Plus(noise, 1, floor)
	white := linear.NewWhitener(noise)
	e.rank = float64(k) - mat.Trace(white.Inside(floor))
	// Weights chosen from an estimated covariance make the estimate look more precise than it is.
	e.locus = linear.Scaled(1/square(max(leastFreedom, 1-e.rank/rows)), noise)

	fit := surface.Regress(s, surface.Rows{
		Places: e.places, Roots: roots, Outputs: threads.Product(means, white.Forward), Spread: white.Inside(total),
		Count: rows, Rank: e.rank, Threads: threads,
	}, powers)
	e.Basis, e.reach, e.conversion = fit.Basis, fit.Reach, fit.Conversion()
	e.residuals = threads.Product(fit.Residuals, white.Back)
	uncertainty := fit.Uncertainty
	e.uncertain = func(weights []float64) *mat.Dense {
		return linear.Scaled(1/e.loci, white.Outside(uncertainty.Uncertain(weights)))
	}
	e.variances, e.estimation = uncertainty.Strongest(), e.uncertain(linear.Repeat(1, e.Size()))
	e.coefficients = linear.Product(fit.Coefficients, white.Back)
	e.signal = linear.Gram(e.coefficients, e.loci) // the constant's coefficients are still 0
	floats.ScaleTo(e.coefficients.RawRowView(0), math.Sqrt(e.loci), centre)
	e.design, e.halves = mat.DenseCopyOf(fit.Design.T()), halves
	for i, p := range pairs {
		floats.Scale(1/roots[i], e.design.RawRowView(i))
		floats.Scale(1/math.Sqrt(p.weight), e.residuals.RawRowView(i))
		floats.Scale(1/math.Sqrt(p.weight), e.halves.RawRowView(i))
		e.shares = append(e.shares, p.loci*p.weight/e.loci)
	}
	e.fitted = threads.Product(e.design, e.coefficients)
	scatter := linear.Plus(white.Outside(fit.Scatter), 1, floor)
	e.lack = linear.Scaled(rows/e.loci, surface.LackOfFit(noise, scatter, e.signal, rows, len(powers)))
	return e
}

// varianceFloor adds to each term's sum as much independent noise as two genealogies could bring. A sum
// that fewer decide, or a combination of sums, is far from normal and must not count as precise.
// The floor also keeps collinear and constant terms from making a covariance singular.
func varianceFloor(pairs []pair, noise *mat.Dense, observed *observation) *mat.Dense {
	const deciding, leastShare, rounding = 2, 1e-6, 1e-10
	floor := make([]float64, len(observed.mean))
	for i := range floor {
		var events, second, fourth, largest float64
		for _, p := range pairs {
			if difference := square(p.half[i] * p.loci); difference > 0 {
				events, second, fourth = events+1, second+difference, fourth+difference*difference
			}
			largest = max(largest, math.Abs(p.mean[i]))
		}
		size := max(noise.At(i, i), observed.covariance.At(i, i)) * observed.loci / observed.genealogies
		if events > 0 && events < float64(len(pairs))/2 {
			size = max(size, fourth/second) // most blocks have no event, so a difference is one event
		}
		floor[i] = cmp.Or(size*max(leastShare, deciding/observed.loci)+rounding*square(largest+math.Abs(observed.mean[i])), 1)
	}
	return linear.Diagonal(floor)
}

// errorCovariance returns the covariance of the emulator's error.
func (e *emulator) errorCovariance() *mat.Dense { return linear.Plus(e.lack, 1, e.estimation) }

// firstDegree returns the emulator's first degree, which has no false modes beyond its data and so may go
// there, and the covariance over the region of what that leaves out.
func (e *emulator) firstDegree() (*emulator, *mat.Dense) {
	l := *e
	l.coefficients, l.reach = mat.DenseCopyOf(e.coefficients), math.Inf(1)
	for i := len(e.Powers) + 1; i < e.Size(); i++ {
		clear(l.coefficients.RawRowView(i))
	}
	curvature := linear.Gram(linear.Plus(e.coefficients, -1, l.coefficients), e.loci)
	l.signal = linear.Plus(e.signal, -1, curvature)
	return &l, curvature
}

// mainAxes projects terms on the directions that the parameters move most against a covariance,
// one for each parameter.
func (e *emulator) mainAxes(covariance *mat.Dense) *mat.Dense {
	white := linear.NewWhitener(covariance)
	values, axes := linear.Eigen(white.Inside(e.signal))
	return linear.Product(white.Forward, linear.Leading(axes, min(len(values), max(1, len(e.Powers)))))
}

// features returns the polynomials' values at each place.
func (e *emulator) features(places [][]float64) *mat.Dense {
	return e.threads.Product(e.Monomials(new(mat.Dense), places), e.conversion)
}

// predict returns the mean of the terms at each place.
func (e *emulator) predict(places [][]float64) *mat.Dense {
	return e.threads.Product(e.features(places), e.coefficients)
}

// test returns the emulator's squared error on pairs that it has not seen, over the error that it
// claims, in the directions that the parameters move most. The ratio is 1 when the claim is true.
func (e *emulator) test(fresh []pair) float64 {
	const ridge = 0.02 // of the training noise, since a term may never vary in the fresh pairs
	k := len(fresh[0].mean)
	errors, halves, rows := e.predict(placesOf(fresh)), mat.NewDense(len(fresh), k, nil), 0.0
	for i, p := range fresh {
		row := errors.RawRowView(i)
		floats.Scale(math.Sqrt(p.weight), floats.SubTo(row, row, p.mean))
		floats.ScaleTo(halves.RawRowView(i), math.Sqrt(p.weight), p.half)
		rows += p.weight
	}
	noise := linear.Plus(linear.Scaled(1-ridge, e.threads.Gram(halves, rows)), ridge/fresh[0].loci, e.locus)
	axes := e.mainAxes(linear.Plus(e.errorCovariance(), 1/fresh[0].loci, e.locus))
	claimed := linear.NewWhitener(linear.Sandwich(linear.Plus(noise, 1, e.errorCovariance()), axes))
	_, size := axes.Dims()
	return mat.Trace(claimed.Inside(linear.Gram(linear.Product(errors, axes), rows))) / float64(size)
}
