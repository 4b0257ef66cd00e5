// Package study joins an analysis to the layout of its data: it says which loci make a data set,
// simulates them as they would have been observed, and names the statistics.
package study

import (
	"cmp"
	"math/bits"
	"slices"
	"sync"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// A Study is safe for concurrent use.
type Study struct {
	Analysis   *analysis.Analysis
	Layout     *observe.Layout
	Statistics *sumstat.Set
	Spectrum   *spectrum.Grid // for the composite likelihood; otherwise nil

	blockLoci int
	ranked    func() []int32 // the loci, ordered by how much of them is seen
}

// What a random stream is for, within one draw.
const (
	forValues = iota
	forLoci
	forSampling
)

// New checks that the statistics suit the data.
func New(a *analysis.Analysis, layout *observe.Layout) (*Study, error) {
	return newStudy(a, layout, false)
}

// NewTabulated is [New] for a printed table, which has every variance and the statistics that repeat others.
func NewTabulated(a *analysis.Analysis, layout *observe.Layout) (*Study, error) {
	return newStudy(a, layout, true)
}

func newStudy(a *analysis.Analysis, layout *observe.Layout, tabulate bool) (*Study, error) {
	if err := layout.Validate(); err != nil {
		return nil, err
	}
	median, mean := lengths(layout)
	g := &a.Genome
	set, err := sumstat.NewSet(sumstat.Config{
		Panel: layout.Panel, Names: a.Statistics.Names, Moments: a.Statistics.Moments, Length: median,
		Phased: layout.Phased, Polarised: layout.Polarised, Tabulate: tabulate,
		Linkage: g.Recombination.Mean.Free || g.Recombination.Map != "",
		Spread:  g.SizeCV.Free || g.MigrationCV.Free || g.Mutation.CV.Free,
	})
	if err != nil {
		return nil, a.Errorf("statistics", "%v", err)
	}
	s := &Study{Analysis: a, Layout: layout, Statistics: set, blockLoci: BlockLoci(layout.Panel.Haplotypes(), mean)}
	s.ranked = sync.OnceValue(s.rank)
	return s, nil
}

// Derive returns a study of other models, and of another layout unless that is nil, which must have the same
// populations. It has this study's seed, statistics and spectrum.
func (s *Study) Derive(a *analysis.Analysis, layout *observe.Layout) (*Study, error) {
	derived := new(*s)
	derived.Analysis = new(*a)
	derived.Analysis.Seed = s.Analysis.Seed
	if layout == nil {
		return derived, nil
	}
	if err := layout.Validate(); err != nil {
		return nil, err
	}
	_, mean := lengths(layout)
	derived.Layout, derived.blockLoci = layout, BlockLoci(layout.Panel.Haplotypes(), mean)
	derived.ranked = sync.OnceValue(derived.rank)
	return derived, nil
}

// BlockLoci returns the loci in a block: some milliseconds of simulation, and about a megabyte of
// genotypes at most. Blocks key the random streams and group the sums, so a change alters every result.
func BlockLoci(haplotypes, length int) int {
	return min(16384, max(1, 800_000_000/(haplotypes+100)/(length+200)))
}

func lengths(l *observe.Layout) (median, mean int) {
	if len(l.Shapes) == 0 {
		return l.Length, l.Length
	}
	all := make([]int, len(l.Shapes))
	for i, shape := range l.Shapes {
		all[i] = int(shape.Length)
		mean += all[i]
	}
	slices.Sort(all)
	return all[len(all)/2], mean / len(all)
}

// Check refuses models that cannot be simulated, by preparing some draws from each prior.
func (s *Study) Check() error {
	simulator := s.NewSimulator()
	for model := range s.Analysis.Models {
		o := Order{Purpose: Single, Model: model}
		for index := range 50 {
			values, err := s.Draw(o, index)
			if err == nil {
				err = simulator.Prepare(o, index, values)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Summarise sums a data set in the blocks in which one is simulated, so that equal genotypes give equal bits.
func (s *Study) Summarise(observed *genotype.Block) sumstat.Sums {
	var (
		sums  sumstat.Sums
		block genotype.Block
		locus genotype.Locus
	)
	summariser := s.Statistics.NewSummariser()
	for first := 0; first < observed.Loci(); first += s.blockLoci {
		block.Reset(observed.All.Words)
		for i := first; i < min(first+s.blockLoci, observed.Loci()); i++ {
			observed.View(&locus, i)
			block.Append(&locus)
		}
		sums.Add(summariser.Block(&block, false))
	}
	return sums
}

// Draw returns the parameter values of a draw: the order's own, or from the prior.
func (s *Study) Draw(o Order, index int) ([]float64, error) {
	if o.Values != nil {
		return o.Values[index-o.First], nil
	}
	rng := s.stream(o, index, forValues, 0)
	return s.Analysis.Models[o.Model].Prior.Sample(&rng)
}

// DrawByPlace returns a row's values in a table whose streams were keyed by its model's place in the file, as are those
// of a model without a name and all those of the first release.
func (s *Study) DrawByPlace(model, place, index int) ([]float64, error) {
	rng := random.New(s.Analysis.Seed, uint64(Table), 0, uint64(place), uint64(index), forValues, 0)
	return s.Analysis.Models[model].Prior.Sample(&rng)
}

func (s *Study) stream(o Order, index, use, block int) random.Stream {
	model := uint64(o.Model)
	if o.Model < len(s.Analysis.Models) {
		model = cmp.Or(s.Analysis.Models[o.Model].Key, model)
	}
	return random.New(s.Analysis.Seed, uint64(o.Purpose), uint64(o.Round), model, uint64(index), uint64(use), uint64(block))
}

// Loci returns the number of loci in each of an order's draws.
func (s *Study) Loci(o Order) int { return cmp.Or(o.Sampled, s.Layout.Loci) }

// Blocks returns the number of blocks of genotypes in each of an order's draws.
func (s *Study) Blocks(o Order) int { return (s.Loci(o) + s.blockLoci - 1) / s.blockLoci }

// Span returns the loci [first, end) of a block.
func (s *Study) Span(o Order, block int) (first, end int) {
	return block * s.blockLoci, min((block+1)*s.blockLoci, s.Loci(o))
}

// rank orders the loci by callable length and then by their share of missing calls. A systematic
// sample along that order is unbiased, and varies far less than a random one.
func (s *Study) rank() []int32 {
	l := s.Layout
	order, callable, missing := make([]int32, l.Loci), make([]int32, l.Loci), make([]float64, l.Loci)
	for i := range order {
		order[i] = int32(i)
	}
	for i, shape := range l.Shapes {
		callable[i] = shape.Length
		for _, masked := range shape.Masked {
			callable[i] -= masked.End - masked.Start
		}
	}
	var records genotype.Locus
	for i := range l.Records.Loci() {
		l.Records.View(&records, i)
		for _, word := range records.Missing {
			missing[i] += float64(bits.OnesCount64(word)) / float64(records.Sites())
		}
	}
	slices.SortStableFunc(order, func(a, b int32) int {
		return cmp.Or(cmp.Compare(callable[a], callable[b]), cmp.Compare(missing[a], missing[b]))
	})
	return order
}
