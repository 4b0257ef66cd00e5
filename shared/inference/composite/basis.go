package composite

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// A basis is a few orthonormal directions among the bins' standardised residuals. Blocks of loci can tell the
// covariance along those, though not that of all the bins.
type basis struct {
	weights    []float64 // by bin: 1 over its Poisson standard deviation
	unseen     []float64 // by bin: the variance that the rows cannot show
	signed     bool      // so along each direction, one bin's surplus makes up for another's lack
	directions [][]float64
	rows       float64 // behind the covariance, in effect
	most       int
}

// leastVariance keeps the many bins that expect next to nothing from deciding.
const leastVariance = 0.05

// newBasis suits fits. Its allowance for rare clumps of SNPs errs on the wide side.
func (p *Problem) newBasis(expected []float64) *basis {
	b := p.emptyBasis(expected)
	for bin, mean := range expected {
		// The count matters only where it is far above the expectation: weights that followed it would bias the fit.
		b.weights[bin] = 1 / math.Sqrt(max(mean, p.Counts[bin]/2-2)+leastVariance)
		if l := &p.linkage; l.unseen == nil {
			b.unseen[bin] = leastVariance + max(p.lacking(bin, mean), 0)
		} else {
			b.unseen[bin] = leastVariance + l.unseen[bin] + l.surplus[bin] + l.poisson[bin]
		}
	}
	return b
}

// newTestBasis suits the test of fit. Directions that followed the counts would pick out their chance peaks, and an allowance
// in any but the rare bins would make it lenient.
func (p *Problem) newTestBasis(expected []float64) *basis {
	const rare = 3 // expected SNPs
	b := p.emptyBasis(expected)
	for bin, mean := range expected {
		b.weights[bin] = 1 / math.Sqrt(mean+leastVariance)
		rarity := 1 / (1 + mean*mean/(rare*rare))
		if l := &p.linkage; l.unseen == nil {
			b.unseen[bin], b.signed = rarity*p.lacking(bin, mean), true
		} else {
			b.unseen[bin] = l.unseen[bin] + rarity*l.surplus[bin] + l.poisson[bin]
		}
	}
	return b
}

func (p *Problem) emptyBasis(expected []float64) *basis {
	const rowsEach = 4 // direction, for the covariance to be worth inverting
	b := &basis{weights: make([]float64, len(expected)), unseen: make([]float64, len(expected)), rows: p.effectiveRows(expected)}
	b.most = int(b.rows) / rowsEach
	return b
}

// effectiveRows is how many rows the covariance is worth (Satterthwaite 1946). With millions of SNPs, most of it
// can be the correction's noise, which has few.
func (p *Problem) effectiveRows(expected []float64) float64 {
	total := func(rows [][]float64) (sum float64) {
		for _, row := range rows {
			for bin, x := range row {
				sum += x * x / (expected[bin] + leastVariance)
			}
		}
		return sum
	}
	rows, noise := float64(len(p.linkage.rows)), total(p.linkage.noise)
	if noise == 0 {
		return rows
	}
	share := noise / (noise + total(p.linkage.rows))
	return min(rows, 1/(share*share/correctionRows+(1-share)*(1-share)/rows))
}

// lacking is the variance of the SNPs that the data's blocks happen to lack in a bin, which they cannot show. A surplus makes it negative.
func (p *Problem) lacking(bin int, expected float64) float64 {
	const most = 2 // More are lacking because the model is wrong.
	return min(max(expected-p.Counts[bin], -most), most)
}

// sums returns the changes along which the coordinates are some classes' sums of counts.
func (b *basis) sums(classes []class) (changes [][]float64) {
	for _, class := range classes {
		change := slices.Clone(class.weights)
		for bin, w := range b.weights {
			change[bin] /= w * w
		}
		changes = append(changes, change)
	}
	return changes
}

func (b *basis) weighted(bins []float64) []float64 {
	return floats.MulTo(make([]float64, len(bins)), bins, b.weights)
}

// extend adds what is new in some changes of the spectrum, the largest first, down to a length in standard deviations.
func (b *basis) extend(changes [][]float64, shortest float64) {
	var rest [][]float64
	for _, change := range changes {
		rest = append(rest, b.weighted(change))
	}
	remove := func(direction []float64) {
		for _, row := range rest {
			floats.AddScaled(row, -floats.Dot(row, direction), direction)
		}
	}
	for _, direction := range b.directions {
		remove(direction)
	}
	for len(b.directions) < b.most {
		var longest []float64
		length := shortest
		for _, row := range rest {
			if own := math.Sqrt(linear.SquaredNorm(row)); own > length {
				longest, length = row, own
			}
		}
		if longest == nil {
			return
		}
		direction := floats.ScaleTo(make([]float64, len(longest)), 1/length, longest)
		for _, earlier := range b.directions { // Once more, as rounding undoes the first pass for a short remainder.
			floats.AddScaled(direction, -floats.Dot(direction, earlier), earlier)
		}
		floats.Scale(1/math.Sqrt(linear.SquaredNorm(direction)), direction)
		b.directions = append(b.directions, direction)
		remove(direction)
	}
}

// along returns the coordinates of a change of the spectrum.
func (b *basis) along(change []float64) []float64 {
	weighted, coordinates := b.weighted(change), make([]float64, len(b.directions))
	for k, direction := range b.directions {
		coordinates[k] = floats.Dot(weighted, direction)
	}
	return coordinates
}

// products adds up the products of some changes' coordinates.
func (b *basis) products(changes ...[][]float64) *mat.Dense {
	k := len(b.directions)
	sum := mat.NewDense(k, k, nil)
	for _, rows := range changes {
		for _, row := range rows {
			coordinates := b.along(row)
			for i, x := range coordinates {
				floats.AddScaled(sum.RawRowView(i), x, coordinates)
			}
		}
	}
	return sum
}

// independent returns the covariance of the coordinates, were the bins independent with some variances.
func (b *basis) independent(variances []float64) *mat.Dense {
	k := len(b.directions)
	sum, weighted, scaled := mat.NewDense(k, k, nil), b.weighted(b.weighted(variances)), make([]float64, len(variances))
	for i, direction := range b.directions {
		floats.MulTo(scaled, direction, weighted)
		for j, other := range b.directions {
			sum.Set(i, j, floats.Dot(scaled, other))
		}
	}
	return sum
}

// covariance returns that of the data's coordinates.
func (p *Problem) covariance(b *basis) *mat.Dense {
	// Projection smooths a spectrum, and leaves some directions so little variance that the least error of
	// the expectation would show in them.
	const floor = 0.02
	unseen := b.independent(b.unseen)
	if b.signed {
		unseen = linear.Spectral(unseen, func(variance float64) float64 { return max(variance, 0) })
	}
	sum := linear.Plus(b.products(p.linkage.rows, p.linkage.far, p.linkage.noise), 1, unseen)
	return linear.Plus(sum, 1, linear.Diagonal(linear.Repeat(floor, len(b.directions))))
}
