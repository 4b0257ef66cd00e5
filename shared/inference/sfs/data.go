package sfs

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// FewestBlocks is the fewest loci that a bootstrap can resample.
const FewestBlocks = 10

// Data is an observed spectrum, with what a bootstrap needs.
type Data struct {
	counts []float64 // by bin
	snps   float64
	// deviations has a row for each block: its counts less their mean over the blocks.
	deviations *mat.Dense
	blocks     int     // of loci; 0 when SNPs are taken to be unlinked
	exposure   float64 // behind the counts
}

// Blocks returns how many blocks a study's loci are resampled in. Neighbours on a chromosome go
// into few, long blocks; otherwise memory sets the limit.
func Blocks(st *study.Study) int {
	if len(st.Layout.Chromosomes) > 0 {
		return min(st.Layout.Loci, 50)
	}
	return min(st.Layout.Loci, mostBlocks(st))
}

func mostBlocks(st *study.Study) int { return min(500, max(100, 1_000_000/st.Spectrum.Bins)) }

// FromLoci counts observed genotypes.
func FromLoci(st *study.Study, observed *genotype.Block) *Data {
	order, rng := make([]int, observed.Loci()), random.New(st.Analysis.Seed, streamKey, forBlocks)
	for i := range order {
		// Unlinked loci are dealt at random, since those without SNPs may all come last.
		if order[i] = i; len(st.Layout.Chromosomes) == 0 {
			j := rng.IntN(i + 1)
			order[i], order[j] = order[j], i
		}
	}
	blocks, counter := make([][]float64, Blocks(st)), st.Spectrum.NewCounter(st.Layout.Panel)
	var locus genotype.Locus
	for b := range blocks {
		cells := make([]float64, len(st.Spectrum.Bin))
		for _, i := range order[b*len(order)/len(blocks) : (b+1)*len(order)/len(blocks)] {
			observed.View(&locus, i)
			counter.Count(cells, &locus)
		}
		blocks[b] = st.Spectrum.Gather(cells, 0)
	}
	return FromBlocks(blocks, st.Spectrum.Exposure)
}

// FromBlocks takes the bins of independent blocks of loci, and their exposure together.
func FromBlocks(blocks [][]float64, exposure float64) *Data {
	n := float64(len(blocks))
	d := &Data{counts: make([]float64, len(blocks[0])), deviations: mat.NewDense(len(blocks), len(blocks[0]), nil), blocks: len(blocks), exposure: exposure}
	for _, block := range blocks {
		floats.Add(d.counts, block)
	}
	for b, block := range blocks {
		floats.Scale(math.Sqrt(n/(n-1)), floats.AddScaledTo(d.deviations.RawRowView(b), block, -1/n, d.counts))
	}
	d.snps = linear.Sum(d.counts)
	return d
}

// FromSpectrum takes the bins of a bare spectrum. It has no loci, so its blocks are made up, with
// the variance that unlinked SNPs would have. Tables of pairs share their SNPs, and get the most that sharing can add.
func FromSpectrum(st *study.Study, counts []float64) *Data {
	tables := float64(len(st.Spectrum.Tables))
	blocks, rng := make([][]float64, mostBlocks(st)), random.New(st.Analysis.Seed, streamKey, forBlocks)
	for b := range blocks {
		for _, x := range counts {
			blocks[b] = append(blocks[b], rng.Normal()*math.Sqrt(tables*x/float64(len(blocks))))
		}
	}
	d := FromBlocks(blocks, st.Spectrum.Exposure)
	d.counts, d.snps, d.blocks = counts, linear.Sum(counts), 0
	return d
}

// SNPs returns the sum of the bins.
func (d *Data) SNPs() float64 { return d.snps }

// resample returns a row of weights on the blocks' deviations for each bootstrap replicate. The
// blocks only estimate the variance, so each row is scaled as Student's t is.
func (d *Data) resample(replicates int, rng *random.Stream) *mat.Dense {
	blocks, _ := d.deviations.Dims()
	weights, half := mat.NewDense(replicates, blocks, nil), float64(blocks-1)/2
	for i := range replicates {
		row, scale := weights.RawRowView(i), math.Sqrt(half/rng.Gamma(half))
		for range blocks {
			row[rng.IntN(blocks)] += scale
		}
	}
	return weights
}
