package demography

import (
	"math"
	"slices"
)

// Resized returns a copy in which a deme's size is multiplied by factor during [young, old).
func (g *Graph) Resized(deme int, young, old, factor float64) *Graph {
	c := *g
	c.Demes = slices.Clone(g.Demes)
	d := &c.Demes[deme]
	d.Epochs = nil
	for _, e := range g.Demes[deme].Epochs {
		start := e.StartTime
		for _, end := range []float64{old, young, e.EndTime} {
			if end >= start || end < e.EndTime {
				continue
			}
			part := e
			part.StartTime, part.EndTime, part.EndSize = start, end, e.SizeAt(end)
			if !math.IsInf(start, 1) {
				part.StartSize = e.SizeAt(start)
			}
			if young <= end && end < old {
				part.StartSize *= factor
				part.EndSize *= factor
			}
			d.Epochs = append(d.Epochs, part)
			start = end
		}
	}
	return &c
}

// WithPulse returns a copy in which a share of dest comes from source at one time.
func (g *Graph) WithPulse(source, dest int, time, share float64) *Graph {
	c := *g
	c.Pulses = append(slices.Clone(g.Pulses), Pulse{Sources: []int{source}, Proportions: []float64{share}, Dest: dest, Time: time})
	return &c
}

// Exists reports whether the deme is there at a time.
func (d *Deme) Exists(time float64) bool { return d.EndTime() <= time && time < d.StartTime }

// Line follows a deme back through its largest ancestors, and returns the one that holds its lineages at a time.
func (g *Graph) Line(deme int, time float64) int {
	for d := &g.Demes[deme]; time >= d.StartTime && len(d.Ancestors) > 0; d = &g.Demes[deme] {
		deme = d.Ancestors[slices.Index(d.Proportions, slices.Max(d.Proportions))]
	}
	return deme
}

// SizeAlong returns the size on a deme's [Graph.Line] at a time that is not after its end.
func (g *Graph) SizeAlong(deme int, time float64) float64 {
	return g.Demes[g.Line(deme, time)].EpochAt(time).SizeAt(time)
}

// Exchanging returns the most demes that migration joins at one time.
func (g *Graph) Exchanging() int {
	most := 1
	for _, first := range g.Migrations {
		joined := []int{first.Dest}
		for i := 0; i < len(joined); i++ {
			for _, m := range g.Migrations {
				for _, pair := range [][2]int{{m.Source, m.Dest}, {m.Dest, m.Source}} {
					if m.Flows(first.EndTime) && pair[0] == joined[i] && !slices.Contains(joined, pair[1]) {
						joined = append(joined, pair[1])
					}
				}
			}
		}
		most = max(most, len(joined))
	}
	return most
}

// Scaled returns a copy whose sizes and times are multiplied, and whose rates of migration are divided, by a factor.
// Its genealogies are the same but for their scale.
func (g *Graph) Scaled(factor float64) *Graph {
	c := *g
	c.Demes, c.Migrations, c.Pulses = slices.Clone(g.Demes), slices.Clone(g.Migrations), slices.Clone(g.Pulses)
	for i := range c.Demes {
		d := &c.Demes[i]
		d.StartTime, d.Epochs = factor*d.StartTime, slices.Clone(d.Epochs)
		for k := range d.Epochs {
			e := &d.Epochs[k]
			e.StartTime, e.EndTime = factor*e.StartTime, factor*e.EndTime
			e.StartSize, e.EndSize = factor*e.StartSize, factor*e.EndSize
		}
	}
	for i := range c.Migrations {
		m := &c.Migrations[i]
		m.StartTime, m.EndTime, m.Rate = factor*m.StartTime, factor*m.EndTime, m.Rate/factor
	}
	for i := range c.Pulses {
		c.Pulses[i].Time *= factor
	}
	return &c
}
