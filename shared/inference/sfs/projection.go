package sfs

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// A projection reduces a spectrum to a few scores: its shape along the directions that the
// parameters move it, and its total. Near the fitted spectrum, squared distance between scores is
// the composite likelihood's deviance.
type projection struct {
	axes  *mat.Dense // bins by scores, the last of which is for the total
	total float64    // the factor on the total's logarithm; 0 when it is not known
}

// newProjection finds the leading directions of changes, whose rows are differences between the
// shares of the bins, around a typical shape.
func newProjection(changes *mat.Dense, shape []float64, snps float64, directions int, relative bool) projection {
	rows, bins := changes.Dims()
	weights, white := make([]float64, bins), mat.NewDense(rows, bins, nil)
	for c, share := range shape {
		weights[c] = 1 / math.Sqrt(share)
	}
	for i := range rows {
		floats.MulTo(white.RawRowView(i), changes.RawRowView(i), weights)
	}
	var inner mat.SymDense
	inner.SymOuterK(1, white)
	values, vectors := linear.Eigen(mat.DenseCopyOf(&inner))
	kept := 0
	for kept < min(directions, rows) && values[kept] > 1e-10*values[0] {
		kept++
	}
	mixes := mat.NewDense(rows, kept+1, nil)
	for i := range rows {
		for j := range kept {
			mixes.Set(i, j, vectors.At(i, j)*math.Sqrt(snps/values[j]))
		}
	}
	p := projection{axes: linear.Product(white.T(), mixes), total: math.Sqrt(snps)}
	for c, weight := range weights {
		floats.Scale(weight, p.axes.RawRowView(c))
		p.axes.Set(c, kept, 1)
	}
	if relative {
		p.total = 0
	}
	return p
}

// scores projects each row of spectra.
func (p projection) scores(spectra *mat.Dense) *mat.Dense {
	scores := linear.Product(spectra, p.axes)
	rows, k := scores.Dims()
	for i := range rows {
		row := scores.RawRowView(i)
		total := max(row[k-1], 1e-9)
		floats.Scale(1/total, row)
		row[k-1] = p.total * math.Log(total)
	}
	return scores
}

// observe returns the data's scores, and how each block's deviation moves them.
func (p projection) observe(d *Data) (scores []float64, deviations *mat.Dense) {
	scores, deviations = p.scores(mat.NewDense(1, len(d.counts), d.counts)).RawRowView(0), linear.Product(d.deviations, p.axes)
	blocks, k := deviations.Dims()
	for b := range blocks {
		row := deviations.RawRowView(b)
		total := row[k-1]
		floats.AddScaled(row, -total, scores)
		row[k-1] = p.total * total
		floats.Scale(1/d.snps, row)
	}
	return scores, deviations
}
