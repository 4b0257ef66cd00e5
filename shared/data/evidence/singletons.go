package evidence

import "math"

// linkage is about the factor by which SNPs of one genealogy raise the variance of a count.
const linkage = 1.3

// Singletons counts a population's rarest SNPs, each over what a constant size gives its class. The zero value is ready.
type Singletons struct{ weighted, sites [3]float64 } // of 1, of 2, and of 4 or 5 copies

// Add counts a SNP of the population.
func (s *Singletons) Add(g Genotypes) {
	n, minor := 2*g.Called, g.Minor()
	if n < 10 || minor == 0 || minor == 3 || minor > 5 {
		return
	}
	class, weight := min(minor-1, 2), float64(minor*(n-minor))/float64(n)
	if class == 2 {
		weight /= 2
	}
	if 2*minor == n { // The one class that folding does not double.
		weight *= 2
	}
	s.weighted[class] += weight
	s.sites[class]++
}

// Join adds another population's counts.
func (s *Singletons) Join(other *Singletons) {
	for class := range s.sites {
		s.weighted[class] += other.weighted[class]
		s.sites[class] += other.sites[class]
	}
}

// Count returns the singletons.
func (s *Singletons) Count() float64 { return s.sites[0] }

// step returns the log of a class over the next commoner one, which is 0 under a constant size.
func (s *Singletons) step(class int) float64 {
	return math.Log(s.weighted[class] / s.weighted[class+1])
}

// Excess returns the log of the singletons over the number that the trend of the commoner SNPs gives, and its standard
// error, which is infinite for too few SNPs. A change of size bends the whole spectrum; errors add to the singletons alone.
func (s *Singletons) Excess() (excess, se float64) {
	if min(s.sites[0], s.sites[1], s.sites[2]) < enough/2 {
		return 0, math.Inf(1)
	}
	reach := math.Ln2 / math.Log(4.5/2)
	variance := 1/s.sites[0] + (1+reach)*(1+reach)/s.sites[1] + reach*reach/s.sites[2]
	return s.step(0) - reach*max(0, s.step(1)), math.Sqrt(linkage * variance)
}

// Growth reports whether doubletons are in excess too, by as much as goes with the singletons after a sudden expansion.
func (s *Singletons) Growth() bool {
	const steepest = 2.5 // of the two steps' ratio, unless the expansion is so recent that it left hardly any doubleton
	return s.step(1) > 2*math.Sqrt(linkage*(1/s.sites[1]+1/s.sites[2])) && s.step(0) < steepest*s.step(1)
}

// Changes counts SNPs by their kind of substitution. The zero value is ready.
type Changes struct{ SNPs, Transitions float64 }

// Add counts a SNP.
func (c *Changes) Add(transition bool) {
	if c.SNPs++; transition {
		c.Transitions++
	}
}

// fewestTransitions is the share below which true SNPs are too like errors to tell, or their alleles are made up.
const fewestTransitions = 0.45

// False returns the share of some singletons that are errors, or 0 unless they evidently have fewer transitions than commoner
// SNPs. A random error is a transition one time in three, and no history changes what kind a mutation is.
func (c Changes) False(common Changes) float64 {
	own, usual := c.Transitions/c.SNPs, common.Transitions/common.SNPs
	// A share that is high by chance among few commoner SNPs would understate the variance, so both kinds give it.
	pooled := (c.Transitions + common.Transitions) / (c.SNPs + common.SNPs)
	se := math.Sqrt(pooled * (1 - pooled) * (1/c.SNPs + 1/common.SNPs))
	// Selection and recurrent mutation make a difference of a few percent.
	if share := (usual - own) / (usual - 1.0/3); usual > fewestTransitions && usual-own > 4*se && share > 0.1 {
		return min(share, 1)
	}
	return 0
}

// ErrorOdds returns the log of the odds, by their transitions, that a share of some singletons are errors and not that none is.
// It is 0 where the commoner SNPs' transitions cannot tell.
func (c Changes) ErrorOdds(common Changes, share float64) float64 {
	own, usual := c.Transitions/c.SNPs, common.Transitions/common.SNPs
	if !(usual > fewestTransitions && usual < 1) {
		return 0
	}
	chiSquared := func(share float64) float64 {
		expected := usual + share*(1.0/3-usual)
		variance := expected*(1-expected)/c.SNPs + (1-share)*(1-share)*usual*(1-usual)/common.SNPs
		return (own - expected) * (own - expected) / variance
	}
	return (chiSquared(0) - chiSquared(share)) / 2
}
