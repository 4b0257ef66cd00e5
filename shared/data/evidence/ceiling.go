package evidence

import "math"

// Differences counts loci, or branches of their genealogies, by the mutations that they have. The last class is open.
// Mutations fall on a genealogy at random, so their number is a mixture of Poisson variables, whose classes
// have (k+1)·n(k+1)/n(k) rising with k.
type Differences [16]float64

// Add counts a locus or a branch.
func (d *Differences) Add(differences int) { d[min(differences, len(d)-1)]++ }

// fewest returns the least that any history gives class k+1.
func (d *Differences) fewest(k int) float64 {
	return float64(k) / float64(k+1) * d[k] * d[k] / max(d[k-1], 1)
}

// Limit returns the number of differences beyond which loci are evidently lacking, from least up, or 0. It also gives the loci with
// one more, and the fewest that any history gives.
func (d *Differences) Limit(least int) (limit int, seen, fewest float64) {
	for k := least; k+2 < len(d) && min(d[k-1], d[k]) >= enough; k++ {
		seen, fewest = d[k+1], d.fewest(k)
		// The square root of a count has a variance of a quarter. Five standard errors allow for many samples.
		se := math.Sqrt(1+fewest*(4/d[k]+1/d[k-1])) / 2
		if 2*seen < fewest && math.Sqrt(fewest)-math.Sqrt(seen) > 5*se {
			return k, seen, fewest
		}
	}
	return 0, 0, 0
}

// End returns the last class of branches before their number collapses, from least up. It is for data that is known to have a
// limit, and so asks for less than [Differences.Limit]. Class 0 is not read.
func (d *Differences) End(least int) int {
	for k := least; k+2 < len(d); k++ {
		if 200*d[k+1] <= d[k] || k > 1 && d.fewest(k) >= 10 && 2*d[k+1] < d.fewest(k) {
			return k
		}
	}
	return len(d) - 1
}

// EndBeside is [Differences.End] for a kind of branch that may be too rare to show its own end. Branches of another kind, which are
// no longer on average, go on to a known class. These are taken to do so too, unless they end before it or go beyond.
func (d *Differences) EndBeside(other *Differences, end int) int {
	for k := 1; k < end; k++ {
		if expected := d[k] * other[k+1] / other[k]; expected >= 10 && 4*d[k+1] < expected {
			return k
		}
	}
	if end+1 < len(d) && d[end+1] >= 10 && 8*d[end+1] > d[end] {
		return d.End(end + 1)
	}
	return end
}
