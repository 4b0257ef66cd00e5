package demography

import (
	"cmp"
	"math"
	"slices"
)

// A Split is where the lines of two groups of demes meet, back in time.
type Split struct {
	Time          float64
	First, Second []string
	Size          float64 // of their ancestor, just before
}

// Splits returns the splits among some demes, oldest first. An admixed deme follows its largest source.
func (g *Graph) Splits(demes []int) []Split {
	// Each group has reached one deme, which it entered at a time.
	type line struct {
		names []string
		deme  int
	}
	var lines []line
	for _, d := range demes {
		lines = append(lines, line{[]string{g.Demes[d].Name}, d})
	}
	var splits []Split
	for len(lines) > 1 {
		next := 0
		for i, l := range lines {
			if g.Demes[l.deme].StartTime < g.Demes[lines[next].deme].StartTime {
				next = i
			}
		}
		d := &g.Demes[lines[next].deme]
		if math.IsInf(d.StartTime, 1) {
			break
		}
		parent := d.Ancestors[slices.Index(d.Proportions, slices.Max(d.Proportions))]
		other := slices.IndexFunc(lines, func(l line) bool { return l.deme == parent })
		lines[next].deme = parent
		if other < 0 {
			continue
		}
		first, second := min(next, other), max(next, other)
		splits = append(splits, Split{d.StartTime, lines[first].names, lines[second].names, g.Demes[parent].SizeBefore(d.StartTime)})
		lines[first].names = slices.Concat(lines[first].names, lines[second].names)
		lines = slices.Delete(lines, second, second+1)
	}
	slices.SortStableFunc(splits, func(a, b Split) int { return cmp.Compare(b.Time, a.Time) })
	return splits
}

// SizeBefore returns the deme's size at a time, and on the older side of any sudden change.
func (d *Deme) SizeBefore(time float64) float64 {
	epochs := d.Epochs
	for len(epochs) > 1 && epochs[0].EndTime > time {
		epochs = epochs[1:]
	}
	return epochs[0].SizeAt(time)
}
