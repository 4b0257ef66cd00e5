package choice

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/parallel"
)

// withDiscriminants adds to the pool's points and to the targets the axes of a linear discriminant
// analysis, which trees cannot form for themselves (Pudlo et al. 2016). A row's axes are learnt without
// its fold: otherwise they would know its model, and the held-out rows would look easier than new data.
func (p *pool) withDiscriminants(points, targets linear.Points, threads int) (widePoints, wideTargets linear.Points) {
	const folds = 10
	var fits [folds + 1]discriminant // the last leaves nothing out
	parallel.For(len(fits), 1, threads, func(fold int) {
		fits[fold] = p.newDiscriminant(points, func(row int) bool { return int(p.sources[row])%folds != fold })
	})
	rotation := fits[folds].rotation()
	var axes [folds + 1]*mat.Dense
	for fold, fit := range fits {
		axes[fold] = linear.Product(rotation, fit.directions)
	}
	widen := func(x linear.Points, foldOf func(row int) int) linear.Points {
		wide := linear.NewPoints(x.Len(), x.Dims+len(p.tables)-1)
		parallel.InChunks(x.Len(), 4096, threads, func(first, end int) {
			centred := make([]float64, x.Dims)
			for i := first; i < end; i++ {
				copy(wide.Row(i), x.Row(i))
				floats.SubTo(centred, x.Row(i), fits[folds].centre)
				for a := range len(p.tables) - 1 {
					wide.Row(i)[x.Dims+a] = floats.Dot(centred, axes[foldOf(i)].RawRowView(a))
				}
			}
		})
		return wide
	}
	return widen(points, func(row int) int { return int(p.sources[row]) % folds }), widen(targets, func(int) int { return folds })
}

// A discriminant holds B, the models' means about their centre, and B·W⁻¹, where W is the covariance
// within models.
type discriminant struct {
	centre            []float64
	means, directions *mat.Dense
}

func (p *pool) newDiscriminant(points linear.Points, learnsFrom func(row int) bool) discriminant {
	q, models := points.Dims, len(p.tables)
	rows := make([][]int, models)
	for i, m := range p.labels {
		if p.sources[i] < abc.PilotRows && learnsFrom(i) {
			rows[m] = append(rows[m], i)
		}
	}
	d, within := discriminant{make([]float64, q), mat.NewDense(models, q, nil), mat.NewDense(models, q, nil)}, mat.NewSymDense(q, nil)
	for m := range models {
		moments := linear.NewMoments(nil, points.Pick(rows[m]))
		within.AddSym(within, moments.Covariance)
		d.means.SetRow(m, moments.Mean)
		floats.AddScaled(d.centre, 1/float64(models), moments.Mean)
	}
	solver := linear.NewSolver(within, nil)
	for m := range models {
		floats.Sub(d.means.RawRowView(m), d.centre)
		d.directions.SetRow(m, solver.Solve(d.means.RawRowView(m)))
	}
	return d
}

// rotation returns the eigenvectors of B·W⁻¹·Bᵀ as rows, without the one whose value is 0. They turn
// the directions into the axes.
func (d discriminant) rotation() mat.Matrix {
	models, _ := d.means.Dims()
	_, vectors := linear.EigenAscending(linear.Product(d.directions, d.means.T()))
	return vectors.Slice(0, models, 1, models).T()
}
