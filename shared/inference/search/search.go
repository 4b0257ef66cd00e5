// Package search fits many histories to a spectrum, and reports what holds across those that the data allow. The
// histories are trees with features, or a user's model and its neighbours. docs/methods/search.md has the details.
package search

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/demeflow/demeflow/shared/data/starter"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/composite"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/output/result"
)

// budgets is the [exact.Solver.Work] of a search at an effort of 1, by its populations. Most end sooner.
var budgets = [MostPopulations + 1]float64{1: 2e9, 2.5e9, 1e10, 2e10, 3.5e10, 5e10, 7e10, 9e10}

// budgetFor grows with the data, as more SNPs show more features, and each one found has its own neighbours to try.
func budgetFor(st *study.Study, snps float64) float64 {
	const usualSNPs, mostTimes = 30_000, 4
	times := min(max(1, math.Sqrt(snps/usualSNPs)), mostTimes)
	return budgets[len(st.Layout.Panel.Populations)] * times * st.Analysis.Search.Effort
}

// The shares of the budget at which each phase ends. The draws take the rest.
const roughPhase, mainPhase, temperedPhase, drawShare = 0.15, 0.6, 0.7, 0.3

// fewestMigrants is the least Nm that counts as gene flow. Less changes no estimate, and would only take
// prior weight from the flow that does.
const fewestMigrants = 0.04

// drawVariance widens the draws for the histories that the average lacks or underrates: those with several features that
// the data hardly show, each of which moves the splits. Without it, intervals on simulated data are too narrow.
const drawVariance = 1.7

// A search is the state of one run.
type search struct {
	*explorer
	family *family
	tree   tree // the user's, or the first
	// mutation is the prior of the mutation rate, if it has one. The histories are fitted at its median, since
	// the spectrum knows only the products of sizes and times with the rate.
	mutation    *prior.Parameter
	scaleError  float64 // of the data's corrections, which acts as an error in that rate does
	discrepancy float64
	complete    bool
}

func newSearch(st *study.Study) (s *search, f *frame, err error) {
	a := st.Analysis
	s = &search{family: &family{names: st.Layout.Panel.Names(), kinds: a.Search.Features, ploidy: st.Layout.Panel.Ploidy}}
	if n := len(s.family.names); n > MostPopulations {
		return nil, nil, a.Errorf("search", "there are %d populations, and a search takes up to %d; "+
			"leave some out with data.exclude_samples", n, MostPopulations)
	}
	s.family.fixedTree = a.Search.Tree != ""
	if s.family.fixedTree {
		if s.tree, err = parseNewick(a.Search.Tree, s.family.names); err != nil {
			return nil, nil, a.Errorf("search.tree", "search.tree: %v", err)
		}
	}
	for i := range genomeSettings {
		if one := &genomeSettings[i]; one.open(a) && s.family.allows(one.kind) && (one.kind != "migration_cv" || len(s.family.names) > 1) {
			s.family.settings = append(s.family.settings, one)
		}
	}
	if rate, joint := a.Genome.Mutation.Mean, a.Models[0].Prior; rate.Free {
		j := joint.Index(rate.Text)
		if j < 0 {
			return nil, nil, a.Errorf("genome.mutation_rate", "in a search the mutation rate is a number, or the name of a parameter with a prior")
		}
		s.mutation = &joint.Free[j]
		if a, err = a.With("parameters."+rate.Text, strconv.FormatFloat(s.mutation.Quantile(0.5), 'g', -1, 64)); err != nil {
			return nil, nil, err
		}
	}
	return s, &frame{Frame: a.Frame(0), derived: s.family.derive}, nil
}

// rate returns the mutation rate that the histories are fitted at.
func (s *search) rate(st *study.Study) float64 {
	if s.mutation != nil {
		return s.mutation.Quantile(0.5)
	}
	if st.Analysis.Genome.Mutation.Map == "" {
		return st.Analysis.Genome.Mutation.Mean.Value
	}
	rates, bases := 0.0, 0.0
	for _, shape := range st.Layout.Shapes {
		start := int32(0)
		for _, span := range shape.Mutation {
			rates += float64(span.End-start) * span.Rate
			start = span.End
		}
		bases += float64(start)
	}
	return rates / bases
}

// setRanges takes the user's priors, and for the others those that init would write for a diversity; 0 if that is unknown.
func (s *search) setRanges(st *study.Study, diversity float64) {
	f, given, rate := s.family, st.Analysis.Search, s.rate(st)
	if st.Analysis.Genome.Mutation.Map != "" && s.explorer != nil {
		diversity *= rate // A spectrum's exposure then counts rates, not bases.
	}
	scales := starter.NewScales(diversity, f.ploidy, starter.Range{Low: rate, High: rate})
	choose := func(own *analysis.Range, r starter.Range) analysis.Range {
		return *cmp.Or(own, new(logUniform(r.Low, r.High)))
	}
	rates := scales.Migration()
	rates.Low = min(fewestMigrants/scales.Size(), rates.High/100)
	f.sizes, f.times, f.migration = choose(given.Sizes, scales.Sizes()), choose(given.Times, scales.Times()), choose(given.Migration, rates)
	f.ownSizes = given.Sizes != nil
	f.size = min(max(scales.Size(), f.sizes.Low), f.sizes.High)
}

func run(p *composite.Problem) (*result.Outcome, error) {
	s, frame, err := newSearch(p.Study)
	if err != nil {
		return nil, err
	}
	populations := len(s.family.names)
	budget, each := budgetFor(p.Study, p.SNPs()), 2+4*populations
	s.explorer = newExplorer(p, frame, budget)
	s.visible, s.scaleError = s.show, p.ScaleError
	p.VariesSizes = slices.ContainsFunc(s.family.settings, func(one *setting) bool { return one.kind == "size_cv" })
	if err := s.start(); err != nil {
		return nil, err
	}
	if _, err := s.explore(each, roughPhase*budget); err != nil {
		return nil, err
	}
	if err := s.settle(true); err != nil {
		return nil, err
	}
	if s.complete, err = s.explore(each, mainPhase*budget); err != nil {
		return nil, err
	}
	if s.Strayed(s.all[0].Fit) {
		if err := s.settle(true); err != nil {
			return nil, err
		}
	}
	if s.discrepancy, err = s.temper(); err != nil {
		return nil, err
	}
	if s.complete, err = s.explore(each, max(temperedPhase*budget, p.Work+(temperedPhase-mainPhase)*budget/2)); err != nil {
		return nil, err
	}
	p.Progress.Stage = "drawing from the histories"
	if len(s.family.names) > 1 {
		p.Widen(drawVariance)
	}
	return s.outcome(drawShare * budget)
}

// start fits a tree without features, and takes the ranges and the first metric from it.
func (s *search) start() error {
	s.Progress.Stage = "the first history"
	if !s.family.fixedTree {
		s.tree = join(len(s.family.names), s.divergence)
	}
	diversity := 0.0
	if !s.Grid.Relative {
		diversity = s.Diversity(s.Counts)
	}
	plain := s.family.plain(s.tree)
	fit := func(known settings) (*weighed, error) {
		var guesses []settings
		for _, depth := range []float64{0.03, 0.3, 2} {
			guesses = append(guesses, settings{at("T", s.tree.root()): depth * s.family.size})
		}
		return s.begin(plain, known, append(guesses, nil))
	}
	s.setRanges(s.Study, diversity)
	first, err := fit(nil)
	// What the flaws hid or added shows only in a fit that mirrors them.
	for round := 0; err == nil && s.Corrected() && !s.Grid.Relative && round < 2; round++ {
		if first.Fit, err = s.Settle(first.Fit, false); err != nil {
			return err
		}
		if diversity, err = s.PlainDiversity(first.Fit); err != nil {
			return err
		}
		s.setRanges(s.Study, diversity)
		first, err = fit(s.frame.read(first.Fit, first.keys))
	}
	if err != nil {
		return err
	}
	return s.settle(false)
}

// divergence is the mean number of differences between two clades' haplotypes, which grows with the age of their split.
func (s *search) divergence(a, b clade) float64 {
	sum, pairs := 0.0, 0.0
	for p := range s.family.names {
		for q := range s.family.names {
			if a.holds(1<<p) && b.holds(1<<q) {
				sum += s.Differences(p, q)
				pairs++
			}
		}
	}
	return sum / pairs
}

// show puts the best history so far into the run's progress.
func (s *search) show(best *weighed) {
	s.Progress.Stage = fmt.Sprintf("%d histories fitted; the best has %v", s.fitted, best.candidate)
}
