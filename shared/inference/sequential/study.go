package sequential

import (
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// Config describes a run.
type Config struct {
	Study *study.Study
	// Observed is the data. Without it the loci are taken to be unlinked, and Sums must have Products.
	Observed    *genotype.Block
	Sums        sumstat.Sums
	Seed        uint64
	Simulations int // caps the loci simulated at so many data sets' worth; 0 leaves it to the method
}

// New prepares a run.
func New(c Config) (*Run, error) {
	p := newProblem(c.Study, c.Simulations)
	if _, err := p.plans(); err != nil {
		return nil, err
	}
	set := c.Study.Statistics
	p.seed, p.statistics = c.Seed, set.Names()
	p.finish = func(means []float64) []float64 { return set.FinishMeans(nil, means) }
	var stretches []sumstat.Sums
	if c.Observed != nil {
		c.Sums = set.NewSummariser().Block(c.Observed, true)
		if len(c.Study.Layout.Chromosomes) > 0 {
			stretches = summariseStretches(set, c.Observed)
		}
	}
	p.observed = newObservation(c.Sums, stretches)
	return newRun(p)
}

func newProblem(st *study.Study, simulations int) *problem {
	layout := st.Layout
	length := float64(layout.Length)
	if len(layout.Shapes) > 0 {
		length = 0
		for _, shape := range layout.Shapes {
			length += float64(shape.Length) / float64(len(layout.Shapes))
		}
	}
	return &problem{
		models: st.Analysis.Models, loci: layout.Loci, terms: st.Statistics.Terms(), simulations: simulations,
		cost: 1 + length*float64(layout.Panel.Haplotypes())/1e6, // A million bases of haplotypes cost about as much as a short locus.
	}
}

// summariseStretches cuts the loci into runs of neighbours, enough of them to measure their correlation.
func summariseStretches(set *sumstat.Set, observed *genotype.Block) []sumstat.Sums {
	loci := observed.Loci()
	stretches, summariser := make([]sumstat.Sums, min(loci, 1000)), set.NewSummariser()
	var stretch genotype.Block
	var locus genotype.Locus
	for i := range stretches {
		stretch.Reset(observed.All.Words)
		for j := i * loci / len(stretches); j < (i+1)*loci/len(stretches); j++ {
			observed.View(&locus, j)
			stretch.Append(&locus)
		}
		stretches[i] = summariser.Block(&stretch, false)
	}
	return stretches
}

// ExpectedLoci forecasts the loci that a run simulates. It is 0 for a run that New refuses.
func ExpectedLoci(st *study.Study, simulations int) (loci int64) {
	plans, _ := newProblem(st, simulations).plans()
	for _, p := range plans {
		loci += p.expected()
	}
	return loci
}

// Suits reports whether a study lies within what the method's calibration has shown to be safe,
// and gives the reason as a sentence.
func Suits(st *study.Study) (ok bool, why string) {
	const fewestLoci, parameters, terms = 500, 12, 300
	p := newProblem(st, st.Analysis.Inference.Simulations)
	_, err := p.plans()
	switch {
	case len(p.models) > 1:
		return false, "The sequential method's model probabilities are not known to be calibrated."
	case p.loci < fewestLoci:
		return false, "With fewer than 500 loci, whole data sets are cheap and their means may be far from normal."
	case len(p.models[0].Prior.Free) > parameters || p.terms > terms:
		return false, "The sequential method has not been tested with so many parameters or statistics."
	case err != nil:
		return false, "The sequential method needs more simulations than are allowed."
	}
	return true, "With one model and at least 500 loci, the sequential method is calibrated and needs far fewer simulations than a table."
}
