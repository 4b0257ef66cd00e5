package demography

import (
	"fmt"
	"math"
	"slices"
)

// This file reads a graph as a sample's lineages meet it, back from the present. Both engines do.

// A Sample is a number of haplotypes taken from a deme, at a time in the graph's units.
type Sample struct {
	Deme       int
	Time       float64
	Haplotypes int
}

// A Move sends each lineage of one deme to another with the given chance.
type Move struct {
	From, To int
	Chance   float64
}

// Supports refuses what no engine models, and samples from demes that do not exist at their time.
func (g *Graph) Supports(samples []Sample) error {
	for _, d := range g.Demes {
		for _, e := range d.Epochs {
			switch {
			case e.SelfingRate != 0:
				return fmt.Errorf("deme %s has a selfing_rate, which is not simulated; "+
					"remove it, or model one haplotype of each inbred individual with `ploidy: 1`", d.Name)
			case e.CloningRate != 0:
				return fmt.Errorf("deme %s has a cloning_rate, which is not simulated; remove it", d.Name)
			}
		}
	}
	for _, s := range samples {
		d := &g.Demes[s.Deme]
		if end := d.EndTime(); !(s.Time >= end && s.Time < d.StartTime) {
			return fmt.Errorf("deme %s is sampled at time %g but exists only from %g to %g; "+
				"change the sample's time, or add a constraint", d.Name, s.Time, d.StartTime, end)
		}
	}
	return nil
}

// ChangeTimes lists when anything changes, from the youngest sample to infinity, in the graph's units.
func (g *Graph) ChangeTimes(samples []Sample) []float64 {
	times := append(make([]float64, 0, 32), math.Inf(1))
	for _, s := range samples {
		times = append(times, s.Time)
	}
	youngest := slices.Min(times)
	for _, d := range g.Demes {
		times = append(times, d.StartTime)
		for _, e := range d.Epochs {
			times = append(times, e.EndTime)
		}
	}
	for _, m := range g.Migrations {
		times = append(times, m.StartTime, m.EndTime)
	}
	for _, p := range g.Pulses {
		times = append(times, p.Time)
	}
	slices.Sort(times)
	times = slices.Compact(times)
	return times[slices.Index(times, youngest):]
}

// AppendMoves undoes what happened at one time: the pulses, last first, and then the founding of demes.
func (g *Graph) AppendMoves(moves []Move, time float64) []Move {
	// Each move takes its share of the lineages that the moves before it have left.
	share := func(from int, sources []int, proportions []float64, rest float64) {
		for i := len(sources) - 1; i >= 0; i-- {
			if proportions[i] > 0 {
				left := rest
				for _, x := range proportions[:i+1] {
					left += x
				}
				moves = append(moves, Move{from, sources[i], proportions[i] / left})
			}
		}
	}
	for _, pulse := range slices.Backward(g.Pulses) {
		if pulse.Time == time {
			rest := 1.0
			for _, x := range pulse.Proportions {
				rest -= x
			}
			share(pulse.Dest, pulse.Sources, pulse.Proportions, max(0, rest))
		}
	}
	for i := range g.Demes {
		if d := &g.Demes[i]; d.StartTime == time {
			share(i, d.Ancestors, d.Proportions, 0)
		}
	}
	return moves
}

// Flows reports whether lineages migrate at a time.
func (m *Migration) Flows(time float64) bool {
	return m.Rate > 0 && m.EndTime <= time && time < m.StartTime
}

// EpochAt returns the epoch that holds a time at which the deme exists.
func (d *Deme) EpochAt(time float64) *Epoch {
	i := 0
	for d.Epochs[i].EndTime > time {
		i++
	}
	return &d.Epochs[i]
}

// SizeAt returns the size at a time within the epoch.
func (e *Epoch) SizeAt(time float64) float64 {
	if e.StartSize == e.EndSize {
		return e.EndSize
	}
	f := (time - e.EndTime) / (e.StartTime - e.EndTime)
	if e.SizeFunction == Linear {
		return (1-f)*e.EndSize + f*e.StartSize
	}
	return e.EndSize * math.Pow(e.StartSize/e.EndSize, f)
}
