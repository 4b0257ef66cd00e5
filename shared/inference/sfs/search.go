package sfs

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/surface"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/output/result"
)

const (
	maxRounds = 24
	// widening is how many times wider than the intervals the rounds' regions are.
	widening = 2
	// memory is the number of rounds whose changes in the spectrum choose the projection. The earlier,
	// wider ones show weak directions better.
	memory = 4
)

// A search takes one model to its maximum. Each round simulates spectra at many places and fits an
// emulator. The next round's places are the emulator's best fits to bootstrap replicates of the data.
type search struct {
	*problem
	model int
	stage int // the rounds ordered so far
	space *surface.Space
	plan  plan
	rng   random.Stream

	places  [][]float64
	trees   int        // genealogies in each row of the round
	spectra *mat.Dense // the round's rows, as expected SNPs
	changes []*mat.Dense
	powers  []float64

	rounds []result.Round
	full   int // rounds of the full size so far
	spent  int64
	answer
}

func newSearch(p *problem, model int) (*search, error) {
	joint := p.study.Analysis.Models[model].Prior
	s := &search{problem: p, model: model, space: surface.NewSpace(joint), rng: random.New(p.seed, streamKey, forSearch, uint64(model))}
	s.plan = newPlan(p.study, len(joint.Free), p.data.snps)
	s.trees, s.powers = s.plan.firstTrees(), make([]float64, len(joint.Free))
	if len(joint.Free) == 0 {
		s.maximum, s.draws = []float64{}, [][]float64{{}}
		return s, nil
	}
	for range s.plan.places {
		values, err := joint.Sample(&s.rng)
		if err != nil {
			return nil, err
		}
		s.places = append(s.places, s.space.Coordinates(values))
	}
	return s, nil
}

// order asks for the next spectra, and makes room for them.
func (s *search) order() study.Order {
	o := study.Order{Work: study.Branches, Purpose: study.Genealogies, Sampled: s.trees}
	if s.maximum != nil {
		o.Values, o.Sampled = slices.Repeat([][]float64{s.maximum}, finalRows), s.plan.finalTrees()
	} else {
		for _, values := range s.natural(s.places) {
			o.Values = append(o.Values, values, values)
		}
	}
	o.Count = len(o.Values)
	s.spectra, s.spent = mat.NewDense(o.Count, len(s.data.counts), nil), s.spent+int64(o.Count)*int64(o.Sampled)
	return o
}

func (s *search) natural(places [][]float64) [][]float64 {
	draws := make([][]float64, len(places))
	for i, at := range places {
		draws[i] = make([]float64, len(at))
		s.space.Values(draws[i], at)
	}
	return draws
}

// learn takes a round's spectra, and either moves the region or finds the maximum.
func (s *search) learn() error {
	shares, shape := s.shares()
	changes := shares.Slice(0, min(len(s.places), 100), 0, len(shape))
	if len(s.changes) > 0 {
		// Directions from earlier rounds share no noise with this one's, which would pass for information.
		var data []float64
		for _, c := range s.changes {
			data = append(data, c.RawMatrix().Data...)
		}
		changes = mat.NewDense(len(data)/len(shape), len(shape), data)
	}
	p := newProjection(mat.DenseCopyOf(changes), shape, s.data.snps, 3*s.space.Dims()+2, s.study.Spectrum.Relative)
	e := fitEmulator(s.space, s.places, p.scores(s.spectra), s.powers)
	s.powers = e.Powers
	fitted := linear.Product(e.Design.Slice(1, e.Size(), 0, len(s.places)), shares)
	s.changes = append(s.changes[max(0, len(s.changes)+1-memory):], linear.Scaled(math.Sqrt(float64(s.trees)), fitted))

	b := newBootstrap(e, p, s.data)
	// The region stays wide enough for the next round to see the spectrum change across it.
	blur := max(0.25, float64(len(shape))/float64(4*len(s.places)))
	next, err := b.refit(len(s.places), linear.Plus(e.doubt, blur, e.noise), widening, &s.rng)
	if err != nil {
		return err
	}
	s.record("narrowing", next)
	moved := movement(s.places, next)
	if s.places = next; s.trees == s.plan.trees {
		s.full++
	}
	if s.full > 0 && moved < 0.5 || s.full == mostFullRounds || len(s.rounds) == maxRounds {
		return s.conclude(b, moved)
	}
	// While the region moves fast or the polynomials fail, more cheap rounds beat dearer ones.
	growth := 3.0
	if len(s.rounds) < maxRounds/2 && s.spent < s.plan.roundTrees(s.plan.trees)/2 && (moved > 1.2 || e.lack > float64(s.space.Dims())) {
		growth = 1.3
	}
	if s.trees = int(math.Ceil(growth * float64(s.trees))); s.trees > s.plan.trees*2/3 {
		s.trees = s.plan.trees
	}
	return nil
}

// shares returns each place's shares of the bins less their mean, and that mean. It is kept from 0,
// where a likelihood would hang on cells that the genealogies have barely reached.
func (s *search) shares() (shares *mat.Dense, shape []float64) {
	n := len(s.places)
	shares, shape = mat.NewDense(n, len(s.data.counts), nil), make([]float64, len(s.data.counts))
	for i := range n {
		row := floats.AddTo(shares.RawRowView(i), s.spectra.RawRowView(2*i), s.spectra.RawRowView(2*i+1))
		floats.Scale(1/max(linear.Sum(row), 1e-300), row)
		floats.AddScaled(shape, 1/float64(n), row)
	}
	for i := range n {
		floats.Sub(shares.RawRowView(i), shape)
	}
	floats.AddConst(max(0.01/s.data.snps, 1/float64(s.plan.roundTrees(s.trees))), shape)
	return shares, shape
}

func (s *search) record(kind string, places [][]float64) {
	rows, _ := s.spectra.Dims()
	s.rounds = append(s.rounds, result.Round{
		Round: len(s.rounds) + 1, Kind: kind, Draws: rows, Loci: s.plan.roundTrees(s.trees), Intervals: s.space.Intervals(s.natural(places), nil),
	})
}

// movement returns the most that any parameter's mean moved, in standard deviations, or that its spread changed, as a logarithm.
func movement(from, to [][]float64) (most float64) {
	moments := func(places [][]float64, j int) (mean, sd float64) {
		column := make([]float64, len(places))
		for i, at := range places {
			column[i] = at[j]
		}
		mean, sd = stat.MeanStdDev(column, ones(len(column)))
		return mean, sd + 1e-9
	}
	for j := range from[0] {
		before, wide := moments(from, j)
		after, narrow := moments(to, j)
		most = max(most, math.Abs(after-before)/max(wide, narrow), math.Abs(math.Log(narrow/wide)))
	}
	return most
}
