package composite

import (
	"context"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/engine/exact"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/numeric/linear"
)

// A simulation asks for a [study.Paired] of the order's Sampled loci.
type simulation struct {
	Values []float64 `msgpack:"values"`
	// Covariate, if not 0, counts from 1 to the one of [covariates] that is moved by Shift.
	Covariate int     `msgpack:"covariate"`
	Shift     float64 `msgpack:"shift"`
	Window    int     `msgpack:"window"`
	Stream    int     `msgpack:"stream"`
}

// The terms of a simulation are its loci and its flawed spectrum, and then the plain one if there is room.
func flawedTerms(bins int) int { return 1 + bins }
func pairedTerms(bins int) int { return 1 + 2*bins }

func (s *simulation) scenario(m *Model) (analysis.Scenario, error) {
	c, err := m.Scenario(s.Values)
	if err == nil && s.Covariate > 0 && s.Covariate <= len(covariates) {
		covariates[s.Covariate-1].move(&c, s.Shift)
	}
	return c, err
}

func (h *handler) simulate(ctx context.Context, o study.Order, index int, m *Model, s *simulation, terms []float64) error {
	c, err := s.scenario(m)
	if err != nil {
		return err
	}
	if h.pairer == nil {
		fixed := *h.study
		fixed.Analysis = new(*fixed.Analysis)
		fixed.Analysis.Seed = fixedSeed
		h.pairer = fixed.NewPairer(h.grid)
	}
	o.Round = s.Stream
	pair, err := h.pairer.Simulate(ctx, o, index, c, s.Window)
	copy(terms, slices.Concat([]float64{pair.Loci}, pair.Flawed, pair.Plain))
	return err
}

// windowRho is the length of a simulated stretch, in units of 4Nr. Longer ones cost more a base, and the
// little linkage that reaches further is added by [Problem.longRange].
const windowRho = 150

// A sampling is how a fit's loci are simulated.
type sampling struct {
	window        int     // bases; 0 for whole loci
	length        float64 // of a locus, on average
	recombination float64 // likewise
	snpsEach      float64 // in a locus or a window
}

func (p *Problem) sampling(c *analysis.Scenario, expected []float64) sampling {
	l := p.Study.Layout
	s := sampling{length: float64(l.Length), recombination: c.RecombinationRate}
	if len(l.Shapes) > 0 {
		bases, crossovers := 0.0, 0.0
		for _, shape := range l.Shapes {
			bases += float64(shape.Length)
			start := int32(0)
			for _, span := range shape.Recombination {
				crossovers += float64(span.End-start) * span.Rate
				start = span.End
			}
		}
		s.length = bases / float64(len(l.Shapes))
		s.recombination += crossovers / bases
	}
	s.snpsEach = max(snps(p.Grid, expected)/(p.share*float64(l.Loci)), 1e-6)

	// Watterson's size of the largest table stands for N.
	t := p.Grid.Tables[len(p.Grid.Tables)-1]
	lengths := make([]float64, p.local.solver.Cells())
	m, _ := p.Study.Exact(c) // It has just given a spectrum.
	_ = p.local.solver.Spectra([][]float64{lengths}, []exact.Model{m})
	theta := linear.Sum(lengths[t.First:t.End]) / (math.Log(float64(t.Haplotypes())) + 0.5)
	const thinnings = 30 // in a window, so that its ends hardly change their share
	window := max(windowRho/(theta*s.recombination), thinnings*float64(l.Filter.Thin), 100)
	if window < s.length/1.5 && l.Filter.SNPsPerLocus == "" && !l.OnlyVariable {
		s.window = int(window)
		s.snpsEach *= window / s.length
	}
	return s
}

// simulate returns rows for each of some simulations, with about so many SNPs in all the rows of one.
func (p *Problem) simulate(m *Model, all []simulation, s sampling, rows, terms int, snps float64) ([][]study.Paired, error) {
	const mostLoci = 3e6 // some seconds' worth, where few loci have a SNP
	var tasks []task
	p.streams++
	for _, one := range all {
		one.Window, one.Stream = s.window, p.streams
		t := newTask(m)
		t.Simulate = &one
		tasks = append(tasks, slices.Repeat([]task{t}, rows)...)
	}
	bins := p.Grid.Bins
	done, err := p.order(Simulations, tasks, terms, int(math.Ceil(min(snps/s.snpsEach, mostLoci)/float64(rows))))
	pairs := make([][]study.Paired, len(all))
	for i, row := range done {
		pairs[i/rows] = append(pairs[i/rows], study.Paired{Loci: row[0], Flawed: row[1:][:bins], Plain: row[1+bins:]})
	}
	return pairs, err
}
