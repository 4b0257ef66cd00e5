package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/inference/composite"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/output/result"
)

const (
	shownHistories = 10
	// leastShare is the probability below which a quantity that only some histories have is left out.
	leastShare = 0.01
)

// A point is one history at one draw.
type point struct {
	graph  *demography.Graph
	values []float64 // the summary's, and then the user's own parameters
	scale  float64   // of its sizes and times, over those that were fitted
}

// columns are the names of a point's values, with those of the user's parameters as a prior for them.
func (s *search) columns(a *analysis.Analysis) (*summary, *prior.Joint, []bool) {
	sum, own := newSummary(s.family.names), a.Models[0].Prior
	joint, names, log := &prior.Joint{}, slices.Clone(sum.names), slices.Clone(sum.log)
	for _, name := range names {
		joint.Free = append(joint.Free, prior.Uniform(name, math.Inf(-1), math.Inf(1)))
	}
	for _, p := range own.Free {
		p.Name = unique(&names, p.Name)
		joint.Free, log = append(joint.Free, p), append(log, p.Log)
	}
	return sum, joint, log
}

// point evaluates a history. A mutation rate with a prior is drawn from it, and rescales the history.
func (s *search) point(
	a *analysis.Analysis, sum *summary, h *history, m *composite.Model, values []float64, rng *random.Stream,
) (point, error) {
	c, err := m.Scenario(values)
	if err != nil {
		return point{}, err
	}
	p, rate := point{graph: c.Graph, scale: 1}, 0.0
	if s.mutation != nil {
		rate = s.mutation.Quantile(rng.Float64())
		p.scale = s.mutation.Quantile(0.5) / rate
	}
	if s.scaleError > 0 {
		p.scale *= math.Exp(s.scaleError * rng.Normal())
	}
	if p.scale != 1 {
		p.graph = c.Graph.Scaled(p.scale)
	}
	p.values = sum.of(p.graph, h.sudden)
	for _, own := range a.Models[0].Prior.Free {
		if j := m.Prior().Index(own.Name); j >= 0 {
			p.values = append(p.values, values[j])
		} else {
			p.values = append(p.values, rate)
		}
	}
	return p, nil
}

// fromPrior draws a history, as a model.
func (s *search) fromPrior(f *frame, file string, rng *random.Stream) (*history, *composite.Model, error) {
	h, w := s.family.random(s.tree, rng), f.newWriter(nil, nil)
	h.write(w)
	m, err := composite.NewModel(file, w.text())
	return h, m, err
}

// priorSample returns draws of the columns from the prior over histories.
func (s *search) priorSample(f *frame, a *analysis.Analysis) (*numeric.Sample, error) {
	const histories, each = 80, 10
	sum, joint, log := s.columns(a)
	rng := random.New(0)
	var rows [][]float64
	for range histories {
		h, m, err := s.fromPrior(f, a.File, &rng)
		if err != nil {
			return nil, err
		}
		for range each {
			values, err := m.Prior().Sample(&rng)
			if err != nil {
				return nil, err
			}
			if p, err := s.point(a, sum, h, m, values, &rng); err == nil { // Two times can meet by rounding.
				rows = append(rows, p.values)
			}
		}
	}
	sample := result.NewSample(joint, rows, nil)
	sample.Log = log
	return sample, nil
}

func (s *search) outcome(work float64) (*result.Outcome, error) {
	a, weights := s.Study.Analysis, s.weighting()
	draws, err := s.draw(weights.drawn(), work)
	if err != nil {
		return nil, err
	}
	sum, joint, _ := s.columns(a)
	rng := random.New(s.Seed())
	var posterior result.Posterior
	var graphs []*demography.Graph
	var points []point
	for _, d := range draws {
		p, err := s.point(a, sum, d.candidate.(*history), d.Model, d.values, &rng)
		if err != nil {
			return nil, err
		}
		posterior.Draws, posterior.Weights = append(posterior.Draws, p.values), append(posterior.Weights, d.weight)
		graphs, points = append(graphs, p.graph), append(points, p)
	}
	found := s.describe(weights)
	found.Sizes = s.sizes(graphs, posterior.Weights)
	found.Share = conditional(joint, posterior)
	before, err := s.priorSample(s.frame, a)
	if err != nil {
		return nil, err
	}
	estimate := result.Summarise(joint, posterior, before)
	s.bound(&estimate, sum, points, posterior.Weights)
	out := &result.Outcome{Estimate: &estimate, Caveats: s.Caveats(), Amend: func(r *result.Result) { r.Search = found }}
	if s.discrepancy > 2 {
		out.Findings = append(out.Findings, finding.Discrepancy.With(finding.Fields{"factor": math.Sqrt(s.discrepancy)}))
	}
	return out, s.finish(out)
}

// conditional returns the probability of each quantity that only some histories have. It blanks those that hardly any has.
func conditional(joint *prior.Joint, posterior result.Posterior) (shares result.Named[float64]) {
	for j, p := range joint.Free {
		share, all := 0.0, true
		for i, row := range posterior.Draws {
			if math.IsNaN(row[j]) {
				all = false
			} else {
				share += posterior.Weights[i]
			}
		}
		if !all && share >= leastShare {
			shares.Add(p.Name, share)
		}
		for _, row := range posterior.Draws {
			if share < leastShare {
				row[j] = math.NaN()
			}
		}
	}
	return shares
}

func (s *search) describe(weights weighting) *result.Search {
	found := &result.Search{
		Populations: s.family.names, Fitted: s.fitted, Complete: s.complete, Discrepancy: s.discrepancy,
		Kinds: slices.DeleteFunc(slices.Clone(analysis.FeatureKinds), func(kind string) bool {
			return kind == "gene_flow" || !s.family.allows(kind)
		}),
	}
	found.Priors.Add("sizes", s.family.sizes.Words())
	found.Priors.Add("times", s.family.times.Words())
	found.Priors.Add("migration", s.family.migration.Words())
	tally := func(sums *result.Named[float64], h *history, probability float64) {
		for i, feature := range h.features() {
			if i == len(*sums) {
				sums.Add(feature.Name, 0)
			}
			(*sums)[i].Value = min(1, (*sums)[i].Value+probability*float64(oneIf(feature.Value)))
		}
	}
	weights.all(s.all, func(c candidate, probability float64) {
		h := c.(*history)
		tally(&found.Features, h, probability)
		newick := h.tree.newick(h.names)
		if t := slices.IndexFunc(found.Trees, func(t result.Tree) bool { return t.Newick == newick }); t >= 0 {
			found.Trees[t].Probability = min(1, found.Trees[t].Probability+probability)
		} else {
			found.Trees = append(found.Trees, result.Tree{Newick: newick, Probability: probability})
		}
	})
	for i, probability := range weights.fitted[:min(len(weights.fitted), shownHistories)] {
		w := s.all[i]
		h := w.candidate.(*history)
		if c, err := w.Scenario(w.Values); err == nil {
			found.Histories = append(found.Histories, result.History{
				Probability: probability, Newick: h.tree.newick(h.names), Features: h.words(), Parameters: len(w.Values),
				ChiSquared: w.Distance, Graph: c.Graph,
			})
		}
	}
	slices.SortStableFunc(found.Trees, func(a, b result.Tree) int { return cmp.Compare(b.Probability, a.Probability) })
	const tries = 1 << 12
	rng := random.New(0)
	for range tries {
		tally(&found.FeaturePriors, s.family.random(s.tree, &rng), 1.0/tries)
	}
	for i, entry := range found.FeaturePriors { // They are known to about a hundredth.
		found.FeaturePriors[i].Value = math.Round(100*entry.Value) / 100
	}
	return found
}

// sizes returns each population's along its line, at ten times in each decade.
func (s *search) sizes(graphs []*demography.Graph, weights []float64) (bands []result.SizeBand) {
	sizes := make([]float64, len(graphs))
	for _, name := range s.family.names {
		band := result.SizeBand{Population: name}
		for tenths := math.Floor(10 * math.Log10(s.family.times.Low/2)); tenths <= 10*math.Log10(s.family.times.High); tenths++ {
			time := math.Pow(10, tenths/10)
			for i, g := range graphs {
				sizes[i] = g.SizeAlong(slices.IndexFunc(g.Demes, func(d demography.Deme) bool { return d.Name == name }), time)
			}
			m := numeric.NewMargin(sizes, weights, true)
			band.Generations = append(band.Generations, time)
			band.Sizes = append(band.Sizes, result.Interval{Median: m.Quantile(0.5), Q025: m.Quantile(0.025), Q975: m.Quantile(0.975)})
		}
		bands = append(bands, band)
	}
	return bands
}
