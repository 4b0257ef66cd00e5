package sequential

import (
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/method"
	"github.com/demeflow/demeflow/shared/numeric/parallel"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// Config describes a run.
type Config struct {
	method.Task
	// Observed is the data. Without it the loci are taken to be unlinked, and Sums must have Products.
	Observed *genotype.Block
	Sums     sumstat.Sums
}

// New prepares a run.
func New(c Config) (*Run, error) {
	p := newProblem(c.Study, c.Observed)
	if _, err := p.plans(); err != nil {
		return nil, err
	}
	for q := p; q != nil; q = q.opening {
		q.observe(c)
	}
	return newRun(p)
}

func (p *problem) observe(c Config) {
	set := c.Study.Statistics
	p.seed, p.threads, p.statistics = c.Seed, c.Threads, set.Names()
	p.finish = func(means []float64) []float64 { return set.FinishMeans(nil, means) }
	var stretches []sumstat.Sums
	chromosomes := c.Study.Layout.Chromosomes
	if p.window > 0 {
		chromosomes = c.Study.Layout.Cut(p.window).Chromosomes
		c.Observed = c.Study.Layout.CutGenotypes(c.Observed, p.window)
	}
	if c.Observed != nil {
		const parts, mostStretches = 16, 1000 // enough to share among threads; and to measure the neighbours' correlation
		c.Sums = sumstat.Sums{}
		for _, part := range c.summarise(parts, true) {
			c.Sums.Add(part)
		}
		if len(chromosomes) > 0 {
			stretches = c.summarise(mostStretches, false)
		}
	}
	p.observed = newObservation(c.Sums, stretches)
	for i := range stretches {
		p.observed.chromosomes = append(p.observed.chromosomes, chromosomes[i*len(chromosomes)/len(stretches)])
	}
	p.observed.genealogies *= p.genealogies()
}

// newProblem takes the observed data, or nil for a forecast without any.
func newProblem(st *study.Study, observed *genotype.Block) *problem {
	first, last := newScales(st, observed)
	p := problemAt(st, last)
	if first != last {
		p.opening = problemAt(st, first)
	}
	return p
}

func problemAt(st *study.Study, s scale) *problem {
	// As much as a short locus costs: so many bases of haplotypes, or so much ρ.
	const basesPerCost, rhoPerCost = 1e6, 2
	p := &problem{
		models: st.Analysis.Models, loci: st.Layout.Loci, terms: st.Statistics.Terms(),
		simulations: st.Analysis.Inference.Simulations, scale: s,
	}
	length := p.length
	if p.window > 0 {
		p.loci, length = st.Layout.Cut(p.window).Loci, float64(p.window)
	}
	p.cost = max(1+length*float64(st.Layout.Panel.Haplotypes())/basesPerCost, p.unitRho()/rhoPerCost)
	return p
}

// summarise cuts the observed loci into at most so many stretches of neighbours, and sums each.
func (c Config) summarise(most int, products bool) []sumstat.Sums {
	const chunks = 16
	loci := c.Observed.Loci()
	stretches := make([]sumstat.Sums, min(loci, most))
	parallel.InChunks(len(stretches), max(1, len(stretches)/chunks), c.Threads, func(first, end int) {
		summariser := c.Study.Statistics.NewSummariser()
		var stretch genotype.Block
		var locus genotype.Locus
		for i := first; i < end; i++ {
			stretch.Reset(c.Observed.All.Words)
			for j := i * loci / len(stretches); j < (i+1)*loci/len(stretches); j++ {
				c.Observed.View(&locus, j)
				stretch.Append(&locus)
			}
			stretches[i] = summariser.Block(&stretch, products)
		}
	})
	return stretches
}

// Suits reports whether a study lies within what the method's calibration has shown to be safe,
// and gives the reason as a sentence.
func Suits(st *study.Study) (ok bool, why string) {
	const fewestLoci, parameters, terms = 500, mostParameters, 300
	p := newProblem(st, nil)
	_, err := p.plans()
	switch {
	case len(p.models) > 1:
		return false, "The sequential method's model probabilities are not known to be calibrated."
	case float64(st.Layout.Loci)*(1+p.rho) < fewestLoci:
		return false, "With fewer than 500 loci and little recombination, whole data sets are cheap and their means may be far from normal."
	case len(p.models[0].Prior.Free) > parameters || p.terms > terms:
		return false, "The sequential method has not been tested with so many parameters or statistics."
	case err != nil:
		return false, "The sequential method needs more simulations than are allowed."
	}
	return true, "With one model and many loci or long ones, the sequential method is calibrated and needs far fewer simulations than a table."
}
