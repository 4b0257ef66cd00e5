package composite

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/method"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
)

// FewestSNPs is the fewest that a spectrum must hold.
const FewestSNPs = 20

// fewestBlocks is the fewest loci whose own scatter gives the covariance. With fewer it is simulated.
const fewestBlocks = 100

// Data is an observed spectrum.
type Data struct {
	Grid   *spectrum.Grid
	Counts []float64 // by bin
	// deviations has a row for each block of loci, scaled so that their products add up to the counts' covariance.
	// It is empty where there are too few loci.
	deviations [][]float64
	share      float64 // of the layout's loci that the counts come from
}

// blocks returns how many blocks a layout's loci are cut into. Neighbours on a chromosome need long ones.
func blocks(l *observe.Layout) int {
	switch {
	case l.Loci < fewestBlocks:
		return 1
	case len(l.Chromosomes) > 0:
		return min(l.Loci, 128)
	}
	return min(l.Loci, 500)
}

// NewData counts observed genotypes in a grid's bins, or takes a bare spectrum's counts.
func NewData(st *study.Study, grid *spectrum.Grid, observed method.Data) (*Data, error) {
	impossible := func(x float64) bool { return !(x >= 0 && x < math.MaxFloat32) }
	d := &Data{Grid: grid, Counts: observed.Counts, share: 1}
	if observed.Genotypes != nil {
		d = fromBlocks(grid, countBlocks(st.Layout, grid, observed.Genotypes), 1)
		if len(st.Layout.Chromosomes) > 0 {
			d.allowForNeighbours()
		}
	} else if len(d.Counts) != grid.Bins || slices.ContainsFunc(d.Counts, impossible) {
		return nil, errors.New("the observed spectrum does not fit its design")
	}
	return d, d.check(st)
}

func (d *Data) check(st *study.Study) error {
	if snps := d.SNPs(); !(snps >= FewestSNPs) {
		return st.Analysis.Errorf("data", "the spectrum holds %.3g SNPs, and the method needs %d; "+
			"give more data, or smaller sizes under data.projection", snps, FewestSNPs)
	}
	return nil
}

func countBlocks(l *observe.Layout, grid *spectrum.Grid, observed *genotype.Block) [][]float64 {
	order, rng := make([]int, observed.Loci()), random.New(fixedSeed, forBlocks)
	for i := range order {
		// Unlinked loci are dealt at random, since those without SNPs may all come last.
		order[i] = i
		if len(l.Chromosomes) == 0 {
			j := rng.IntN(i + 1)
			order[i], order[j] = order[j], i
		}
	}
	rows, counter := make([][]float64, blocks(l)), grid.NewCounter(l.Panel)
	cells := make([]float64, len(grid.Bin))
	var locus genotype.Locus
	for b := range rows {
		clear(cells)
		for _, i := range order[b*len(order)/len(rows) : (b+1)*len(order)/len(rows)] {
			observed.View(&locus, i)
			counter.Count(cells, &locus)
		}
		rows[b] = grid.Gather(cells, 0)
	}
	if extra := len(order) % len(rows); extra > 0 {
		evenOut(rows, func(b int) int { return (b+1)*len(order)/len(rows) - b*len(order)/len(rows) }, len(order))
	}
	return rows
}

// evenOut gives blocks of unequal numbers of loci equal means, with the same sum, so that their numbers add no variance.
func evenOut(rows [][]float64, loci func(block int) int, all int) {
	total := sumRows(rows)
	for b, row := range rows {
		floats.AddScaled(row, 1/float64(len(rows))-float64(loci(b))/float64(all), total)
	}
}

// allowForNeighbours widens the covariance by the correlation between blocks along a chromosome, which is
// large where the data are only a few megabases (Newey & West 1987). It is measured on classes of SNPs.
func (d *Data) allowForNeighbours() {
	const lags = 6
	class, n := binClasses(d.Grid), len(d.deviations)
	var sums [][]float64
	for _, row := range d.deviations {
		sums = append(sums, classSums(class, row))
	}
	factor, classes := 0.0, 0.0
	for k := 0; n > 0 && k < len(sums[0]); k++ {
		var products [lags + 1]float64
		for b := range sums {
			for lag := range min(lags+1, n-b) {
				products[lag] += sums[b][k] * sums[b+lag][k]
			}
		}
		for lag := 1; lag <= lags && products[0] > 0; lag++ {
			factor += 2 * (1 - float64(lag)/(lags+1)) * products[lag] / products[0]
		}
		classes += oneIf(products[0] > 0)
	}
	for _, row := range d.deviations {
		floats.Scale(math.Sqrt(1+max(0, factor/max(classes, 1))), row)
	}
}

func fromBlocks(grid *spectrum.Grid, rows [][]float64, share float64) *Data {
	d := &Data{Grid: grid, Counts: sumRows(rows), share: share}
	for bin, x := range d.Counts {
		d.Counts[bin] = max(x, 0)
	}
	if len(rows) > 1 {
		d.deviations = deviations(rows, 1)
	}
	return d
}

func sumRows(rows [][]float64) []float64 {
	total := make([]float64, len(rows[0]))
	for _, row := range rows {
		floats.Add(total, row)
	}
	return total
}

// deviations centres rows in place, and scales them to the covariance of the sum of times as many.
func deviations(rows [][]float64, times float64) [][]float64 {
	n, total := float64(len(rows)), sumRows(rows)
	for _, row := range rows {
		floats.AddScaled(row, -1/n, total)
		floats.Scale(math.Sqrt(times*n/(n-1)), row)
	}
	return rows
}

// SNPs returns those in the joint table, or the mean over the tables of pairs.
func (d *Data) SNPs() float64 { return snps(d.Grid, d.Counts) }

func snps(grid *spectrum.Grid, bins []float64) float64 {
	first := slices.IndexFunc(grid.Tables, func(t spectrum.Table) bool { return len(t.Populations) > 1 })
	first = max(first, 0)
	before := 0
	for _, bin := range grid.Bin[:grid.Tables[first].First] {
		before = max(before, int(bin)+1)
	}
	return linear.Sum(bins[before:]) / float64(len(grid.Tables)-first)
}

// projected returns counts in the data's bins as smaller tables within a budget, or nil if that gains little or loses much.
func (d *Data) projected(counts []float64, b Budget) *Data {
	grid, design := d.Grid, b.smaller(d.Grid.Design)
	if design == nil {
		return nil
	}
	smaller := &Data{Counts: grid.Project(counts, design), share: d.share}
	smaller.Grid = spectrum.NewGrid(design)
	if smaller.SNPs() < snps(grid, counts)/8 { // Masked cells have spread over most of it.
		return nil
	}
	return smaller
}
