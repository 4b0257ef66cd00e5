package study

import (
	"context"
	"slices"

	"github.com/demeflow/demeflow/shared/engine/coalescent"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
)

// A Paired is the spectrum of some simulated loci as they would have been observed, and as they would have been
// without what an exact spectrum cannot mirror.
type Paired struct {
	Flawed, Plain []float64 // by bin
	Loci          float64   // how many whole loci the windows add up to
}

// pairing is what a simulator needs to make a [Paired].
type pairing struct {
	Paired
	counter       *spectrum.Counter
	linear        *observe.Mirror // nil if the two are the same
	locus         genotype.Locus
	flawed, plain []float64 // by cell
	window        int32     // the most bases of a locus that are simulated; 0 for all
	start, end    int32     // of the window in hand
}

// A Pairer simulates pairs of spectra. It is one goroutine's memory.
type Pairer struct {
	simulator *Simulator
	grid      *spectrum.Grid
	block     genotype.Block
}

// NewPairer returns a pairer for the bins of a grid.
func (s *Study) NewPairer(grid *spectrum.Grid) *Pairer {
	p := &Pairer{simulator: s.NewSimulator(), grid: grid}
	cells := len(grid.Bin)
	p.simulator.pairing = &pairing{counter: grid.NewCounter(s.Layout.Panel), flawed: make([]float64, cells), plain: make([]float64, cells)}
	return p
}

// PlainLayout returns the layout and the errors that an exact spectrum of a design mirrors, and whether they lack anything.
func (s *Study) PlainLayout(d *spectrum.Design, c *analysis.Scenario) (plain *observe.Layout, e observe.Errors, lacks bool) {
	plain, e = s.Layout.Linear(s.Errors(c))
	lacks = len(s.Layout.Nonlinear(s.Errors(c))) > 0 || s.Layout.OnlyVariable && !d.Relative
	if !d.MasksFilter() {
		plain.Filter.MinMAC, plain.Filter.MinMAF, lacks = 0, 0, true
	}
	return plain, e, lacks
}

// Simulate makes the order's Sampled loci under a scenario. Of a locus longer than window, if that is above 0,
// it simulates a random stretch of that length.
func (p *Pairer) Simulate(ctx context.Context, o Order, index int, c analysis.Scenario, window int) (Paired, error) {
	s, pair := p.simulator, p.simulator.pairing
	rng := s.study.stream(o, index, forSampling, 0)
	s.order, s.index, s.values, s.scenario, s.offset = o, index, nil, c, rng.Float64()
	clear(s.partials)
	if err := s.prepareScenario(); err != nil {
		return Paired{}, err
	}
	s.varies = s.varies || window > 0
	if plain, errs, lacks := s.study.PlainLayout(p.grid.Design, &c); lacks {
		if pair.linear == nil {
			pair.linear = observe.NewMirror(plain)
		}
		pair.linear.SetErrors(errs)
	}
	clear(pair.flawed)
	clear(pair.plain)
	pair.window, pair.Loci = int32(window), 0
	for block := range s.study.Blocks(o) {
		if err := s.Block(&p.block, block); err != nil {
			return Paired{}, err
		}
		if err := ctx.Err(); err != nil {
			return Paired{}, err
		}
	}
	if window == 0 {
		pair.Loci = float64(o.Sampled)
	}
	pair.Flawed, pair.Plain = p.grid.Gather(pair.flawed, 0), p.grid.Gather(pair.plain, 0)
	return pair.Paired, nil
}

// cutToWindow leaves the next locus no mutation and no recombination outside a random window.
func (s *Simulator) cutToWindow() {
	pair, spans := s.pairing, s.locus.Spans
	length := spans[len(spans)-1].End
	pair.start, pair.end = 0, length
	if pair.window > 0 && pair.window < length {
		pair.start = int32(s.rng.IntN(int(length-pair.window) + 1))
		pair.end = pair.start + pair.window
		cut := make([]coalescent.Span, 0, len(spans)+2)
		if pair.start > 0 {
			cut = append(cut, coalescent.Span{End: pair.start})
		}
		for _, span := range spans[slices.IndexFunc(spans, func(span coalescent.Span) bool { return span.End > pair.start }):] {
			span.End = min(span.End, pair.end)
			cut = append(cut, span)
			if span.End == pair.end {
				break
			}
		}
		if pair.end < length {
			cut = append(cut, coalescent.Span{End: length})
		}
		s.locus.Spans = cut
	}
	pair.Loci += float64(pair.end-pair.start) / float64(length)
}

// observeBoth mirrors the locus in hand both ways, and counts the two.
func (s *Simulator) observeBoth(like int) (err error) {
	pair := s.pairing
	if pair.linear == nil {
		err = s.mirror.Apply(&s.snps, like, &s.rng)
	} else {
		err = s.mirror.ApplyBoth(pair.linear, &s.snps, &pair.locus, like, &s.rng)
		pair.counter.Count(pair.plain, &pair.locus)
	}
	// Read errors make SNPs outside the window too.
	first, _ := slices.BinarySearch(s.snps.Positions, pair.start)
	end, _ := slices.BinarySearch(s.snps.Positions, pair.end)
	within := genotype.Locus{Words: s.snps.Words, Positions: s.snps.Positions[first:end], Alleles: s.snps.Alleles[first*s.snps.Words:]}
	if len(s.snps.Missing) > 0 {
		within.Missing = s.snps.Missing[first*s.snps.Words:]
	}
	pair.counter.Count(pair.flawed, &within)
	return err
}
