package evidence

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// Yields counts loci by their callable bases and their number of SNPs. The zero value is ready.
type Yields struct{ loci map[yield]int }

// A yield has the logarithm of its bases in steps of an eighth, so that loci fall into few classes.
type yield struct{ step, snps int }

func (y yield) bases() float64 { return math.Exp(float64(y.step) / 8) }

// Add counts so many loci.
func (y *Yields) Add(bases int64, snps, loci int) {
	if y.loci == nil {
		y.loci = map[yield]int{}
	}
	if bases > 0 && loci > 0 {
		y.loci[yield{int(math.Round(8 * math.Log(float64(bases)))), snps}] += loci
	}
}

// Surplus returns the loci without SNPs, and the number that the others imply if that is evidently
// far fewer, or else -1.
//
// A locus's SNPs are taken to be negative binomial. A bottleneck also leaves many loci with none,
// but the others then descend from two or three lineages, whose total branch length has a shape
// under 1.5. So a surplus counts only beside loci that are evidently more even than that.
func (y *Yields) Surplus() (empty int, implied float64) {
	const bottleneckShape = 1.5
	classes := slices.SortedFunc(maps.Keys(y.loci), func(a, b yield) int { return cmp.Or(a.step-b.step, a.snps-b.snps) })
	all := 0
	for _, c := range classes {
		all += y.loci[c]
		if c.snps == 0 {
			empty += y.loci[c]
		}
	}
	if 10*empty < all || all-empty < enough/2 {
		return empty, -1
	}
	whole, truncated, uneven := math.Inf(-1), math.Inf(-1), math.Inf(-1)
	for k := -12; k <= 20; k++ {
		shape := bottleneckShape * math.Pow(1.25, float64(k))
		fit, _ := y.fit(classes, shape, false)
		whole = max(whole, fit)
		fit, unseen := y.fit(classes, shape, true)
		if fit > truncated {
			truncated, implied = fit, unseen
		}
		if k <= 0 {
			uneven = max(uneven, fit)
		}
	}
	share := float64(empty) / float64(all)
	inflated := truncated + float64(empty)*math.Log(share) + float64(all-empty)*math.Log1p(-share)
	// In log likelihood, 12 is about five standard errors and 4 about three.
	if inflated-whole < 12 || truncated-uneven < 4 || float64(empty)-implied < 0.1*float64(all) {
		return empty, -1
	}
	return empty, implied
}

// fit returns the greatest log likelihood at a shape, of all loci or of those with a SNP, and the
// loci without one that those with one then imply.
func (y *Yields) fit(classes []yield, shape float64, truncated bool) (best, unseen float64) {
	var snps, bases, constant float64
	for _, c := range classes {
		n, k := float64(y.loci[c]), float64(c.snps)
		snps, bases = snps+n*k, bases+n*c.bases()
		constant += n * (logGamma(k+shape) - logGamma(shape) - logGamma(k+1))
	}
	at := func(logRate float64) float64 {
		total, rate := constant, math.Exp(logRate)
		unseen = 0
		for _, c := range classes {
			n, odds := float64(y.loci[c]), rate*c.bases()/shape
			logNone := -shape * math.Log1p(odds)
			if c.snps > 0 || !truncated {
				total += n * (logNone - float64(c.snps)*math.Log1p(1/odds))
			}
			if c.snps > 0 && truncated {
				total, unseen = total-n*math.Log(-math.Expm1(logNone)), unseen+n/math.Expm1(-logNone)
			}
		}
		return total
	}
	low, high := math.Log(snps/bases)-6, math.Log(snps/bases)+10
	for high-low > 1e-4 {
		if a, b := low+0.49*(high-low), low+0.51*(high-low); at(a) < at(b) {
			low = a
		} else {
			high = b
		}
	}
	best = at(low)
	return best, unseen
}

func logGamma(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}
