package analysis

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/demeflow/demeflow/shared/format/document"
	"github.com/demeflow/demeflow/shared/model/prior"
)

// A Scaling says how a model's parameters follow the mutation rate. The coalescent gives the same data when all
// rates are multiplied by c and all sizes and times are divided by it, so no data can tell such draws apart.
type Scaling struct {
	// Powers has the power of c for each parameter that has one: 1 for a rate, -1 for a size or a time, 0 for a share.
	Powers map[string]int
	// Pivot is the free parameter that sets the mutation rate, or -1 if the rate is fixed.
	Pivot int
}

// Scaling returns nil if the model fixes something that would have to move, such as a size or a sample's age: the data
// then inform the mutation rate. With linkage false, a fixed recombination rate does not count.
func (a *Analysis) Scaling(model int, linkage bool) *Scaling {
	m, rate := &a.Models[model], a.Genome.Mutation
	_, literal := document.Number(rate.Mean.Text)
	switch {
	case rate.Mean.Free:
		return m.scaling(true, linkage)
	case literal || rate.Map != "":
		return m.scaling(false, linkage)
	case !slices.ContainsFunc(m.Prior.Fixed, func(c prior.Constant) bool { return c.Name == rate.Mean.Text }):
		return nil
	}
	// Other expressions may use the constant, as in N: theta / (4 * mu), so it must move as well.
	freed, err := a.With("parameters."+rate.Mean.Text, fmt.Sprintf("{loguniform: [%g, %g]}", rate.Mean.Value/2, rate.Mean.Value))
	if err != nil {
		return nil
	}
	s := freed.Models[model].scaling(true, linkage)
	if s != nil {
		s.Pivot = -1
	}
	return s
}

// A scaled number is one of a scenario's, with the power of c by which it must move.
type scaled struct{ value, power float64 }

func (s *Scenario) scaled(mutation, recombination bool) []scaled {
	var all []scaled
	add := func(power float64, values ...float64) {
		for _, x := range values {
			all = append(all, scaled{x, power})
		}
	}
	g := s.Graph
	add(0, g.GenerationTime, s.MutationCV, s.RecombinationCV, s.SizeCV, s.MigrationCV, s.SwitchError, s.AncestralError, s.Depth, s.ErrorRate)
	if mutation {
		add(1, s.MutationRate)
	}
	if recombination {
		add(1, s.RecombinationRate)
	}
	for _, d := range g.Demes {
		add(-1, d.StartTime, s.SampleTimes[d.Name])
		add(0, d.Proportions...)
		for _, e := range d.Epochs {
			add(-1, e.EndTime, e.StartSize, e.EndSize)
		}
	}
	for _, m := range g.Migrations {
		add(-1, m.StartTime, m.EndTime)
		add(1, m.Rate)
	}
	for _, p := range g.Pulses {
		add(-1, p.Time)
		add(0, p.Proportions...)
	}
	return all
}

// scaling finds the powers by least squares on the scenario's derivatives, and then tries them.
func (m *Model) scaling(mutation, linkage bool) *Scaling {
	draws := m.trialDraws()
	free := len(m.Prior.Free)
	if len(draws) == 0 || free == 0 {
		return nil
	}
	first, _ := m.scenario(draws[0])
	last, _ := m.scenario(draws[len(draws)-1])
	recombination := linkage || first.RecombinationRate != last.RecombinationRate
	numbers := func(values []float64) []scaled {
		if s, violation := m.scenario(values); violation == nil {
			return s.scaled(mutation, recombination)
		}
		return nil
	}
	powers := solvePowers(draws, numbers)
	s := &Scaling{Powers: map[string]int{}, Pivot: -1}
	const c = 0.99 // below 1, so that no rate passes its limit
	names := m.Prior.Names()
	for i, values := range draws {
		moved := slices.Clone(values)
		for j := range moved {
			moved[j] *= math.Pow(c, powers[j])
		}
		if !slices.EqualFunc(numbers(values), numbers(moved), func(x, y scaled) bool { return near(x.value*math.Pow(c, x.power), y.value) }) {
			return nil
		}
		before, after := m.Prior.AppendVariables(nil, values), m.Prior.AppendVariables(nil, moved)
		for j, name := range names {
			if i == 0 {
				s.Powers[name] = int(math.Round(math.Log(after[j]/before[j]) / math.Log(c)))
			}
			if !near(before[j]*math.Pow(c, float64(s.Powers[name])), after[j]) {
				delete(s.Powers, name)
			}
		}
	}
	for j := 0; j < free && mutation && s.Pivot < 0; j++ {
		moved := slices.Clone(draws[0])
		moved[j] *= c
		if other, violation := m.scenario(moved); violation == nil && other.MutationRate != first.MutationRate && powers[j] != 0 {
			s.Pivot = j
		}
	}
	return s
}

func near(x, y float64) bool { return x == y || math.Abs(x-y) <= 1e-9*math.Abs(x) }

// solvePowers returns the whole powers of the parameters that best give each number its own.
func solvePowers(draws [][]float64, numbers func([]float64) []scaled) []float64 {
	const step, ridge = 1e-6, 1e-8 // The ridge gives 0 to a parameter that nothing uses.
	free := len(draws[0])
	normal, target := mat.NewSymDense(free, nil), mat.NewVecDense(free, nil)
	for _, values := range draws {
		base := numbers(values)
		slopes := mat.NewDense(len(base), free, nil)
		for j := range values {
			moved := slices.Clone(values)
			moved[j] *= 1 - step
			for i, x := range numbers(moved) {
				if i < len(base) && x.value != base[i].value {
					slopes.Set(i, j, math.Log(x.value/base[i].value)/math.Log(1-step))
				}
			}
		}
		for i, x := range base {
			normal.SymRankOne(normal, 1, slopes.RowView(i))
			target.AddScaledVec(target, x.power, slopes.RowView(i))
		}
	}
	for j := range free {
		normal.SetSym(j, j, normal.At(j, j)+ridge)
	}
	solution := mat.NewVecDense(free, nil)
	_ = solution.SolveVec(normal, target) // A wrong solution fails its trial.
	powers := solution.RawVector().Data
	for j, x := range powers {
		powers[j] = math.Round(x)
	}
	return powers
}
