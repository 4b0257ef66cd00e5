package result

import (
	"math"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric"
)

// A Sensitivity says how the estimates depend on what was assumed.
type Sensitivity struct {
	Priors []OtherPrior `json:"priors,omitempty"`
	// MutationPowers has, for each parameter that follows the mutation rate exactly, the power of the rate that it is proportional to.
	MutationPowers Named[int] `json:"mutation_rate_powers,omitempty"`
}

// An OtherPrior is the posterior under other priors within the same bounds, found by reweighting the draws.
type OtherPrior struct {
	Changed        []string `json:"changed"` // the parameters
	Change         string   `json:"change"`  // in words
	EffectiveDraws float64  `json:"effective_draws"`
	// Intervals are left out when too few draws carry the weight for them to be trusted.
	Intervals Named[Interval] `json:"intervals,omitempty"`
}

// fewestDraws give a median to about an eighth of a standard deviation.
const fewestDraws = 100

// A tilt turns a parameter's prior into another, as the logarithm of their ratio.
type tilt struct {
	column    int
	from, to  string
	logWeight func(x float64) float64
}

func tilts(free []prior.Parameter, s *numeric.Sample) []tilt {
	var all []tilt
	for _, p := range free {
		column := slices.Index(s.Names, p.Name)
		family, _, _ := strings.Cut(p.String(), " ")
		flat := map[bool]string{false: "uniform", true: "log-uniform"}[p.Log]
		switch {
		case family != flat:
			all = append(all, tilt{column, family, flat, func(x float64) float64 { return -p.LogDensity(x) }})
		case p.Log:
			all = append(all, tilt{column, family, "uniform", math.Log})
		case p.Low > 0:
			all = append(all, tilt{column, family, "log-uniform", func(x float64) float64 { return -math.Log(x) }})
		default: // No logarithm reaches the lower bound.
			all = append(all, tilt{column, family, "falling linearly", func(x float64) float64 { return math.Log(p.High - x) }})
		}
	}
	return all
}

// OtherPriors reweights the posterior for another prior on each parameter in turn, and then on all at once.
// Where only the margins are valid, a change of prior gives only that parameter's own interval.
func (e *Estimate) OtherPriors(free []prior.Parameter) []OtherPrior {
	const most = 40 // Each change sorts every column again.
	all := tilts(free[:min(len(free), most)], e.Posterior)
	var others []OtherPrior
	for _, t := range all {
		others = append(others, e.reweight(t.to+" in place of "+t.from, t))
	}
	if len(all) > 1 && !e.MarginsOnly {
		others = append(others, e.reweight("all changed at once", all...))
	}
	return others
}

func (e *Estimate) reweight(change string, tilts ...tilt) OtherPrior {
	s := *e.Posterior
	other := OtherPrior{Change: change}
	weights := make([]float64, len(s.Draws))
	for i, draw := range s.Draws {
		weights[i] = math.Log(s.Weights[i])
		for _, t := range tilts {
			// A draw without the parameter keeps its weight.
			if x := draw[t.column]; numeric.Defined(x) {
				weights[i] += t.logWeight(x)
			}
		}
		if !numeric.Defined(weights[i]) {
			weights[i] = math.Inf(-1)
		}
	}
	for _, t := range tilts {
		other.Changed = append(other.Changed, s.Names[t.column])
	}
	if !numeric.Defined(slices.Max(weights)) {
		return other
	}
	s.Weights = numeric.Softmax(weights)
	if other.EffectiveDraws = numeric.EffectiveSize(s.Weights); other.EffectiveDraws < fewestDraws {
		return other
	}
	for column, name := range s.Names {
		if _, ok := e.Parameters.Get(name); ok && (!s.MarginsOnly || column == tilts[0].column) {
			m := s.Margin(column)
			if in := (Interval{m.Quantile(0.5), m.Quantile(0.025), m.Quantile(0.975)}); numeric.Defined(in.Median) {
				other.Intervals.Add(name, in)
			}
		}
	}
	return other
}

// Furthest returns the other prior that moves a parameter's median most, and that move as a share of its 95% interval.
func (s *Sensitivity) Furthest(name string, p Parameter) (furthest *OtherPrior, share float64) {
	for i, other := range s.Priors {
		in, ok := other.Intervals.Get(name)
		if !ok {
			continue
		}
		log := p.Log && p.Q025 > 0
		move := math.Abs(numeric.Distance(p.Median, in.Median, log) / numeric.Distance(p.Q025, p.Q975, log))
		if numeric.Defined(move) && (furthest == nil || move > share) {
			furthest, share = &s.Priors[i], move
		}
	}
	return furthest, share
}

// Follow notes the powers of the mutation rate. A time in years has that of the time.
func (e *Estimate) Follow(powers map[string]int) {
	for _, entry := range e.Parameters {
		power, ok := powers[entry.Name]
		if !ok && entry.Value.Unit == Years {
			power, ok = powers[strings.TrimSuffix(entry.Name, YearsSuffix)]
		}
		if ok {
			e.Sensitivity.MutationPowers.Add(entry.Name, power)
		}
	}
}

// PowersByName returns the powers of the mutation rate for a method that names its own parameters.
func (e *Estimate) PowersByName() map[string]int {
	powers := map[string]int{}
	for _, entry := range e.Parameters {
		kind, _, _ := strings.Cut(entry.Name, "_")
		if power, ok := map[string]int{"T": -1, "N": -1, "m": 1}[kind]; ok {
			powers[entry.Name] = power
		}
	}
	return powers
}

// PriorsByName stands in for the priors of such a method, for its times, which are about even in their logarithms.
func (e *Estimate) PriorsByName() []prior.Parameter {
	var free []prior.Parameter
	for _, entry := range e.Parameters {
		if p := entry.Value; p.Log && p.Unit == Generations {
			free = append(free, prior.LogUniform(entry.Name, p.Prior95[0], p.Prior95[1]))
		}
	}
	return free
}
