package evidence

import "math"

// Spacing counts the distances between neighbouring SNPs. The zero value is ready.
type Spacing struct {
	least int64
	near  map[int64]int // the distances that were under twice the least when they came
}

// Add counts a distance.
func (s *Spacing) Add(distance int64) {
	if distance == 0 || s.least == 1 {
		return
	}
	if s.near == nil {
		s.least, s.near = distance, map[int64]int{}
	}
	s.least = min(s.least, distance)
	if distance < 2*s.least {
		s.near[distance]++
	}
}

// Thinned returns the distance to which SNPs have evidently been thinned, or 0. Short distances
// are at least as common as longer ones, so none under d, with many from d to 2d, is no accident.
// A true setting may lie up to slack below d.
func (s *Spacing) Thinned() (distance, slack int64) {
	n, values := 0, 0
	for d, count := range s.near {
		if d < 2*s.least {
			n, values = n+count, values+1
		}
	}
	// Positions on a regular grid are made up, not thinned.
	if s.least < 2 || n < enough || int64(values) < min(s.least, 5) {
		return 0, 0
	}
	return s.least, 14 * s.least / int64(n)
}

// SNPCounts counts loci by their number of SNPs: none, one, two, and more.
type SNPCounts [4]int

// Add counts a locus.
func (c *SNPCounts) Add(snps int) { c[min(snps, 3)]++ }

// OneEach reports whether the loci were evidently cut to one SNP each. Where the loci without SNPs
// are known, they say how many should have had two.
func (c *SNPCounts) OneEach(invariantKnown bool) bool {
	if c[2]+c[3] > 0 {
		return false
	}
	if !invariantKnown {
		return c[1] >= 3*enough
	}
	// Poisson counts have the fewest loci with several SNPs; variation between loci adds to them.
	empty := (float64(c[0]) + 0.5) / (float64(c[0]+c[1]) + 0.5)
	return float64(c[0]+c[1])*(1-empty+empty*math.Log(empty)) >= 18
}

// Invariant returns a lower bound on the number of loci without SNPs, from those with one and two
// (Chao 1987, Biometrics 43:783).
func (c *SNPCounts) Invariant() float64 {
	return float64(c[1]) * float64(c[1]-1) / float64(2*(c[2]+1))
}
