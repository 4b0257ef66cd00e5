package study

import (
	"errors"
	"fmt"
	"slices"

	"github.com/demeflow/demeflow/shared/engine/coalescent"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
)

// maxTries bounds the search for a locus with a SNP, to some seconds.
const maxTries = 10_000_000

var errNoSNP = fmt.Errorf("no SNP passed the filters in %d tries at one locus, which `invariant_loci: absent` needs; "+
	"raise the lower bounds of the sizes, or check the mutation rate", maxTries)

// A Simulator is one goroutine's memory.
type Simulator struct {
	study        *Study
	workspace    coalescent.Workspace
	mirror       *observe.Mirror
	rng          random.Stream
	locus        coalescent.Locus
	snps, narrow genotype.Locus
	seen         []byte   // by population, 1 if the locus in hand has calls for it
	pairing      *pairing // for [Study.NewSpectra]; otherwise nil

	// The prepared draw.
	order    Order
	index    int
	values   []float64
	scenario analysis.Scenario
	history  *coalescent.History
	partials map[string]*partial // by seen
	varies   bool                // something is drawn for each locus
	offset   float64             // of the systematic sample of loci
}

// NewSimulator returns a simulator with no draw prepared.
func (s *Study) NewSimulator() *Simulator {
	return &Simulator{study: s, mirror: observe.NewMirror(s.Layout), partials: map[string]*partial{}}
}

// Prepare readies the draw whose blocks are simulated next.
func (s *Simulator) Prepare(o Order, index int, values []float64) error {
	repeated := s.history != nil && o.Model == s.order.Model && slices.Equal(values, s.values)
	s.order, s.index, s.values = o, index, append(s.values[:0], values...)
	rng := s.study.stream(o, index, forSampling, 0)
	s.offset = rng.Float64()
	if repeated {
		return nil
	}
	var err error
	s.history = nil
	clear(s.partials)
	if s.scenario, err = s.study.Analysis.Scenario(o.Model, values); err != nil {
		return err
	}
	return s.prepareScenario()
}

func (s *Simulator) prepareScenario() error {
	c := &s.scenario
	samples, err := s.study.Samples(c)
	if err != nil {
		return s.failure("samples", err)
	}
	if s.history, err = coalescent.NewHistory(c.Graph, samples, s.study.Layout.Panel.Ploidy); err != nil {
		s.history = nil
		return s.failure("demography", err)
	}
	s.varies = c.MutationCV > 0 || c.RecombinationCV > 0 || c.SizeCV > 0 || c.MigrationCV > 0
	s.mirror.SetErrors(s.study.Errors(c))
	return nil
}

// Errors returns the mistakes that a scenario makes in observing a locus.
func (s *Study) Errors(c *analysis.Scenario) observe.Errors {
	return observe.Errors{
		Switch: c.SwitchError, Ancestral: c.AncestralError,
		Sequencing: s.Analysis.Data.Sequencing != nil, Depth: c.Depth, ReadError: c.ErrorRate,
	}
}

// Samples places each of the panel's populations in a scenario's graph.
func (s *Study) Samples(c *analysis.Scenario) ([]demography.Sample, error) {
	panel, g := s.Layout.Panel, c.Graph
	if g == nil {
		return nil, errors.New("there is no model to simulate; add `demography`")
	}
	samples := make([]demography.Sample, len(panel.Populations))
	for i, pop := range panel.Populations {
		d := slices.IndexFunc(g.Demes, func(d demography.Deme) bool { return d.Name == pop.Name })
		if d < 0 {
			return nil, fmt.Errorf("population %q is no deme of the model; give them one name", pop.Name)
		}
		time, given := c.SampleTimes[pop.Name]
		if epochs := g.Demes[d].Epochs; !given {
			time = epochs[len(epochs)-1].EndTime
		}
		samples[i] = demography.Sample{Deme: d, Time: time, Haplotypes: pop.Individuals * panel.Ploidy}
	}
	return samples, nil
}

// failure blames a key of the analysis, and gives the draw's values.
func (s *Simulator) failure(key string, err error) error {
	a := s.study.Analysis
	model := &a.Models[s.order.Model]
	if len(s.values) > 0 {
		err = fmt.Errorf("at %s: %w", model.Prior.Format(s.values), err)
	}
	if model.Name != "" && key == "demography" {
		key = "models." + model.Name + ".demography"
	}
	if model.Name != "" {
		err = fmt.Errorf("model %s: %w", model.Name, err)
	}
	return a.Errorf(key, "%v", err)
}

// Block replaces dst by a block of the prepared draw, as it would have been observed.
func (s *Simulator) Block(dst *genotype.Block, block int) error {
	layout := s.study.Layout
	s.rng = s.study.stream(s.order, s.index, forLoci, block)
	dst.Reset(layout.Panel.Words())
	s.mirror.StartBlock()
	first, end := s.study.Span(s.order, block)
	simulate := (*coalescent.Workspace).Simulate
	if s.study.Analysis.Genome.Algorithm == "smc-prime" {
		simulate = (*coalescent.Workspace).SimulateSMC
	}
	for i := first; i < end; i++ {
		like := s.like(i)
		// A locus that must have a SNP is drawn again whole, its rates included, with the same gaps.
		var some *partial
		for try := 0; ; try++ {
			if s.varies || try == 0 && (i == first || len(layout.Shapes) > 0) {
				s.drawRates(like)
			}
			if s.pairing != nil {
				s.cutToWindow()
			}
			if try == triesWithAll {
				some = s.partial(like)
			}
			var err error
			if some == nil {
				err = simulate(&s.workspace, &s.snps, s.history, &s.locus, &s.rng)
			} else if err = simulate(&s.workspace, &s.narrow, some.history, &s.locus, &s.rng); err == nil {
				some.widen(&s.snps, &s.narrow, layout.Panel.Words())
			}
			if err != nil {
				return s.failure("genome", err)
			}
			if s.pairing == nil {
				err = s.mirror.Apply(&s.snps, like, &s.rng)
			} else {
				err = s.observeBoth(like)
			}
			if err != nil {
				return s.failure("genome", err)
			}
			if !layout.OnlyVariable || s.snps.Sites() > 0 {
				break
			}
			if try == maxTries {
				return s.failure("data.invariant_loci", errNoSNP)
			}
		}
		dst.Append(&s.snps)
	}
	return nil
}

// like returns the observed locus that the draw's i-th is modelled on.
func (s *Simulator) like(i int) int {
	l := s.study.Layout
	if s.order.Sampled == 0 {
		return i
	}
	place := min(l.Loci-1, int((float64(i)+s.offset)*float64(l.Loci)/float64(s.order.Sampled)))
	if len(l.Shapes) == 0 && l.Records.Loci() == 0 {
		return place
	}
	return int(s.study.ranked()[place])
}

// drawRates sets the next locus's rates and factors.
func (s *Simulator) drawRates(like int) {
	c, layout := &s.scenario, s.study.Layout
	s.locus.Size, s.locus.Migration = s.factor(c.SizeCV), s.factor(c.MigrationCV)
	mutation, recombination := s.factor(c.MutationCV), s.factor(c.RecombinationCV)
	shape := observe.Shape{Length: int32(layout.Length)}
	if len(layout.Shapes) > 0 {
		shape = layout.Shapes[like]
	}
	m, r := shape.Mutation, shape.Recombination
	if len(m) == 0 {
		m = []observe.RateSpan{{End: shape.Length, Rate: c.MutationRate}}
	}
	if len(r) == 0 {
		r = []observe.RateSpan{{End: shape.Length, Rate: c.RecombinationRate}}
	}
	s.locus.Spans = s.locus.Spans[:0]
	for len(m) > 0 && len(r) > 0 {
		end := min(m[0].End, r[0].End)
		s.locus.Spans = append(s.locus.Spans, coalescent.Span{End: end, Mutation: mutation * m[0].Rate, Recombination: recombination * r[0].Rate})
		if m[0].End == end {
			m = m[1:]
		}
		if r[0].End == end {
			r = r[1:]
		}
	}
}

// factor draws from the gamma distribution with mean 1 and the given coefficient of variation.
// Its floor keeps rates finite where a large cv would round a size to nothing.
func (s *Simulator) factor(cv float64) float64 {
	if cv < 1e-6 {
		return 1
	}
	return max(1e-9, s.rng.Gamma(1/(cv*cv))*cv*cv)
}
