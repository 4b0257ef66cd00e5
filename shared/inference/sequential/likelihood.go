package sequential

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/inference/surface"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/parallel"
)

// batch is how many places are evaluated together: enough for a fast matrix product, and few enough for the cache.
// Each batch of particles has a random stream of its own, so threads change no result.
const batch = 64

// A likelihood is the normal density of the observed means under an emulator. It works in the few
// whitened directions along which the parameters move the mean.
type likelihood struct {
	*emulator
	projection      *mat.Dense // terms by directions
	trends          []trend
	observed        []float64 // projected
	otherChiSquared float64   // the chi-squared of the other directions, the same at every place

	outputs *linear.Packed // takes the monomials to the polynomials, then the projected means, then the trends
	spare   sync.Pool      // of *[2]mat.Dense
}

// A normal is the density of the projected means at one place.
type normal struct {
	means, precisions []float64
	logDet            float64
	// penalty is a negative log weight on a place beyond the emulator's data. It lets a region grow only step by step.
	penalty float64
}

func (n *normal) chiSquared(data []float64) (total float64) {
	for i, x := range data {
		total += square(x-n.means[i]) * n.precisions[i]
	}
	return total
}

// newLikelihood takes the covariance of the observed means, averaged over the region. The part of
// it that changes with the parameters is the noise of a mean over so many unlinked loci. What linkage
// adds is measured on the data and errs large; if it changed too, log|Σ| would pull towards small sizes.
func newLikelihood(e *emulator, covariance *mat.Dense, loci float64, observed []float64) *likelihood {
	const negligible = 0.005 // variance over the region, in units of the data's
	white := linear.NewWhitener(covariance)
	variances, axes := linear.Eigen(white.Inside(e.signal))
	directions := 1
	for directions < len(variances) && variances[directions] > negligible {
		directions++
	}
	l := &likelihood{emulator: e, projection: linear.Product(white.Forward, linear.Leading(axes, directions))}
	l.spare.New = func() any { return new([2]mat.Dense) }
	if variances[0] > negligible {
		scales := variances[:min(directions, surface.StrongDirections(len(e.Powers)))]
		for i, v := range scales {
			scales[i] = 1 / math.Sqrt(v)
		}
		drivers := linear.Product(linear.Product(e.coefficients, linear.Leading(l.projection, len(scales))), linear.Diagonal(scales))
		clear(drivers.RawRowView(0))
		axes, l.trends = fitTrends(e, e.threads.Product(e.halves, linear.Scaled(1/math.Sqrt(loci), l.projection)), drivers)
		l.projection = linear.Product(l.projection, axes)
	}
	l.packOutputs()
	l.observed = l.project(observed)
	offset := floats.AddScaledTo(make([]float64, len(observed)), observed, -1/math.Sqrt(e.loci), e.coefficients.RawRowView(0))
	l.otherChiSquared = max(0, linear.SquaredNorm(linear.RowTimes(offset, white.Forward))-linear.SquaredNorm(l.project(offset)))
	return l
}

func (l *likelihood) packOutputs() {
	slopes := linear.Product(l.coefficients, l.projection)
	p, directions := slopes.Dims()
	outputs := mat.NewDense(p, p+directions+len(l.trends), nil)
	for j := range p {
		row := outputs.RawRowView(j)
		row[j] = 1
		copy(row[p:], slopes.RawRowView(j))
		for i, t := range l.trends {
			row[p+directions+i] = t.coefficients[j]
		}
	}
	l.outputs = linear.Pack(l.threads.Product(l.conversion, outputs))
}

func (l *likelihood) project(terms []float64) []float64 { return linear.RowTimes(terms, l.projection) }

// at hands use the density at each place, valid during the call. More than a batch of places is shared among the threads.
func (l *likelihood) at(places [][]float64, use func(i int, n *normal)) {
	p, directions := l.Size(), len(l.observed)
	parallel.InChunks(len(places), batch, int(l.threads), func(first, end int) {
		memory, _ := l.spare.Get().(*[2]mat.Dense)
		defer l.spare.Put(memory)
		outputs := l.outputs.After(&memory[0], l.Monomials(&memory[1], places[first:end]))
		n := normal{precisions: linear.Repeat(1, directions)}
		for i := first; i < end; i++ {
			row := outputs.RawRowView(i - first)
			determinant := 1.0
			for j, t := range l.trends {
				variance := max(t.floor, 1+row[p+directions+j])
				n.precisions[t.direction] = 1 / variance
				determinant *= variance
			}
			n.means, n.logDet, n.penalty = row[p:], math.Log(determinant), square(surface.Beyond(row[:p], l.reach))/2
			use(i, &n)
		}
	})
}
