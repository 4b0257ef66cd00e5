package evidence

import "math"

// Differences counts loci by the differences that they have between two haplotypes or populations. The last class is open.
type Differences [16]float64

// Add counts a locus.
func (d *Differences) Add(differences int) { d[min(differences, len(d)-1)]++ }

// Limit returns the number of differences beyond which loci are evidently lacking, from least up, or 0. It also gives the loci with
// one more, and the fewest that any history gives. Mutations fall on a genealogy at random, so their number is a mixture of
// Poisson variables, whose classes have (k+1)·n(k+1)/n(k) rising with k.
func (d *Differences) Limit(least int) (limit int, seen, fewest float64) {
	for k := least; k+2 < len(d) && min(d[k-1], d[k]) >= enough; k++ {
		seen, fewest = d[k+1], float64(k)/float64(k+1)*d[k]*d[k]/d[k-1]
		// The square root of a count has a variance of a quarter. Five standard errors allow for many samples.
		se := math.Sqrt(1+fewest*(4/d[k]+1/d[k-1])) / 2
		if 2*seen < fewest && math.Sqrt(fewest)-math.Sqrt(seen) > 5*se {
			return k, seen, fewest
		}
	}
	return 0, 0, 0
}
