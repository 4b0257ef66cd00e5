package sequential

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// A locus costs the square of its ρ = 4·N·r·length to simulate. A window's mean statistics do not depend on what
// lies beside it, so a long locus is cut into windows, which are simulated apart and count as linked loci.
const (
	// The first rounds span the prior, where ρ may be thirty times the data's. Smaller windows would save little time.
	firstRho, leastCutRho = 100, 150
	// Later ones are as long as takes some tens of seconds, since less is then left to the allowance for linkage.
	mostRho, affordableRho = 700, 1e8 // of a window; and that times the whole data's
	leastLong              = 5000     // bases; a shorter locus reaches that ρ only in a population of a million
	leastWindow            = 1000     // bases
	leastCutSNPs           = 30       // in a mean locus, which then has one whether or not that was a condition
	rhoPerGenealogy        = 10       // Coalescence times so far apart have a correlation of 0.1 (Hudson 1983).
)

// Windows is the work of summing the statistics of windows in place of loci. An order's payload is their
// greatest length, and its Sampled their number in a draw.
var Windows = &study.Work{
	Name: "windows",
	Shape: func(st *study.Study, o study.Order) (study.Shape, error) {
		if len(o.Payload) != 4 || windowLength(o) < leastWindow || o.Sampled < 1 {
			return study.Shape{}, errors.New("the order must give the windows' length and number")
		}
		shape, err := study.Statistics.Shape(st, o)
		shape.Blocks = 1
		return shape, err
	},
	NewHandler: func(st *study.Study) study.Handler {
		var cut *study.Study
		var handle study.Handler
		return func(ctx context.Context, o study.Order, index int, values []float64, _ int) (total sumstat.Sums, err error) {
			if cut == nil || cut.Layout.Length != windowLength(o) {
				if cut, err = st.Derive(st.Analysis, st.Layout.Cut(windowLength(o))); err != nil {
					return total, err
				}
				handle = cut.NewHandler(study.Statistics)
			}
			for block := range cut.Blocks(o) {
				sums, err := handle(ctx, o, index, values, block)
				if err = errors.Join(err, ctx.Err()); err != nil {
					return total, err
				}
				total.Add(sums)
			}
			return total, nil
		}
	},
}

func windowLength(o study.Order) int { return int(binary.LittleEndian.Uint32(o.Payload)) }

// A scale says how much recombination the loci span, and how they are cut.
type scale struct {
	length float64 // of a mean locus
	rho    float64 // of a mean locus; 0 for short ones
	window int     // bases; 0 leaves the loci whole
}

// within returns the scale whose windows have at most some ρ.
func (s scale) within(rho float64) scale {
	if s.window = 0; s.rho > rho {
		s.window = max(leastWindow, int(math.Ceil(s.length/math.Ceil(s.rho/rho))))
	}
	return s
}

// newScales returns the scales of the first rounds and of the last. It takes ρ from the data's diversity,
// or from the prior where there is no data.
func newScales(st *study.Study, observed *genotype.Block) (first, last scale) {
	layout := st.Layout
	s, callable := scale{length: meanLength(layout)}, 0.0
	if s.length < leastLong {
		return s, s
	}
	for i := range layout.Loci {
		callable += float64(layout.Shape(i).Length)
		for _, m := range layout.Shape(i).Masked {
			callable -= float64(m.End - m.Start)
		}
	}
	rho, perMutation := priorRecombination(st)
	if s.rho = rho * s.length; observed != nil {
		s.rho = perMutation * diversity(&observed.All, layout.Panel.Haplotypes()) / max(1, callable) * s.length
	}
	variable := observed == nil || observed.All.Sites() >= leastCutSNPs*layout.Loci
	if s.rho <= leastCutRho || !layout.CanCut() || layout.OnlyVariable && !variable {
		return s, s
	}
	first, longest := s.within(firstRho), min(mostRho, affordableRho/(s.rho*float64(layout.Loci)))
	if longest < leastCutRho || st.Analysis.Inference.Simulations > 0 { // A cap is spent on one scale.
		return first, first
	}
	return first, s.within(longest)
}

func meanLength(layout *observe.Layout) float64 {
	if len(layout.Shapes) == 0 {
		return float64(layout.Length)
	}
	total := 0.0
	for _, shape := range layout.Shapes {
		total += float64(shape.Length)
	}
	return total / float64(len(layout.Shapes))
}

// unitRho is that of what is simulated: a window, or a locus.
func (s scale) unitRho() float64 {
	if s.window == 0 {
		return s.rho
	}
	return s.rho * float64(s.window) / s.length
}

// genealogies returns about how many independent ones a window or a locus holds.
func (s scale) genealogies() float64 { return max(1, s.unitRho()/rhoPerGenealogy) }

// leastLinkage is the factor by which neighbouring windows raise the variance of a mean in a population of constant size.
// Covariances fall as 1/ρ, so a sum's variance grows as ρ·log ρ. So thin a tail is hard to see in the data.
func (s scale) leastLinkage() float64 {
	if s.window == 0 {
		return 1
	}
	return math.Log(s.rho) / math.Log(s.unitRho())
}

// priorRecombination returns the prior's mean of ρ a base in the oldest deme, and its median of recombinations for each mutation.
func priorRecombination(st *study.Study) (rho, perMutation float64) {
	const draws = 51
	mutationMap := meanRate(st.Layout, func(s observe.Shape) []observe.RateSpan { return s.Mutation })
	recombinationMap := meanRate(st.Layout, func(s observe.Shape) []observe.RateSpan { return s.Recombination })
	var ratios []float64
	for i := range draws {
		o := study.Order{Purpose: study.Single, Model: i % len(st.Analysis.Models)}
		values, err := st.Draw(o, i)
		if err != nil {
			continue // The study's own check reports a model that fails.
		}
		c, err := st.Analysis.Scenario(o.Model, values)
		if err != nil || c.Graph == nil || c.MutationRate+mutationMap == 0 {
			continue
		}
		rate := c.RecombinationRate + recombinationMap
		rho += 2 * float64(st.Layout.Panel.Ploidy) * c.Graph.Demes[0].Epochs[0].StartSize * rate / draws
		ratios = append(ratios, rate/(c.MutationRate+mutationMap))
	}
	if len(ratios) == 0 {
		return 0, 0
	}
	slices.Sort(ratios)
	return rho, ratios[len(ratios)/2]
}

// meanRate is that of a map over all the loci, or 0 without one.
func meanRate(layout *observe.Layout, spans func(observe.Shape) []observe.RateSpan) float64 {
	total := 0.0
	for _, shape := range layout.Shapes {
		start := int32(0)
		for _, span := range spans(shape) {
			total += float64(span.End-start) * span.Rate
			start = span.End
		}
	}
	return total / (meanLength(layout) * float64(layout.Loci))
}

// diversity returns the mean number of differences between two haplotypes.
func diversity(all *genotype.Locus, haplotypes int) (total float64) {
	for site := range all.Sites() {
		calls, copies := haplotypes, 0
		for w, word := range all.Column(site) {
			copies += bits.OnesCount64(word)
			if len(all.Missing) > 0 {
				calls -= bits.OnesCount64(all.Gaps(site)[w])
			}
		}
		total += 2 * float64(copies*(calls-copies)) / float64(max(1, calls*(calls-1)))
	}
	return total
}
