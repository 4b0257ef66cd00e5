package sumstat

import "math"

// harmonics are Σ 1/i and Σ 1/i² for i below a sample's size n.
type harmonics struct{ n, a1, a2 float64 }

func newHarmonics(n int) harmonics {
	h := harmonics{n: float64(n)}
	for i := 1.0; i < h.n; i++ {
		h.a1 += 1 / i
		h.a2 += 1 / (i * i)
	}
	return h
}

// The two estimates of θ² from a number of segregating sites.
func wattersonSquared(h harmonics, sites float64) float64 { return sites * sites / (h.a1 * h.a1) }
func unbiasedThetaSquared(h harmonics, sites float64) float64 {
	return sites * (sites - 1) / (h.a1*h.a1 + h.a2)
}

// buildTajima declares Tajima's (1989) D, whose variance vanishes below 4 haplotypes.
func buildTajima(b *builder, name string, samples []sample) {
	for _, s := range samples {
		h := newHarmonics(s.size())
		n := h.n
		c1 := (n+1)/(3*(n-1)) - 1/h.a1
		c2 := 2*(n*n+n+3)/(9*n*(n-1)) - (n+2)/(h.a1*n) + h.a2/(h.a1*h.a1)
		value, defined := standardise(b, "tajd", s, 4, thetaW(b, s), func(sites float64) float64 {
			return c1*sites/h.a1 + c2*unbiasedThetaSquared(h, sites)
		})
		b.perLocus(name+s.suffix, value, defined)
	}
}

// rawH is Fay & Wu's (2000) H: π − θ_H.
func rawH(b *builder, s sample) slot {
	x, y := pi(b, s), thetaH(b, s)
	return b.value(key("fwh_raw", s.index), func(v []float64) float64 { return v[x] - v[y] })
}

// buildFayWu declares H over its standard deviation (Zeng et al. 2006).
func buildFayWu(b *builder, name string, thetaSquared func(h harmonics, sites float64) float64) {
	for _, s := range b.samples() {
		h := newHarmonics(s.size())
		n := h.n
		linear := (n - 2) / (6 * (n - 1))
		quadratic := (18*n*n*(3*n+2)*(h.a2+1/(n*n)) - (88*n*n*n + 9*n*n - 13*n + 6)) / (9 * n * (n - 1) * (n - 1))
		value, defined := standardise(b, name, s, 3, thetaH(b, s), func(sites float64) float64 {
			return 4 * (linear*sites/h.a1 + quadratic*thetaSquared(h, sites))
		})
		b.perLocus(name+s.suffix, value, defined)
	}
}

// standardise declares (π − other) / √variance(S), for samples of at least fewest haplotypes.
// The variance is that of a sample without missing calls.
func standardise(b *builder, what string, s sample, fewest int, other slot, variance func(sites float64) float64) (value, defined slot) {
	if s.size() < fewest {
		never := b.value(key(what, s.index), func([]float64) float64 { return 0 })
		return never, never
	}
	sites, diversity := segs(b, s), pi(b, s)
	scales := make([]float64, 256)
	for i := 1; i < len(scales); i++ {
		scales[i] = 1 / math.Sqrt(variance(float64(i)))
	}
	return b.value(key(what, s.index), func(v []float64) float64 {
		if i := uint(int(v[sites])); i < uint(len(scales)) {
			return (v[diversity] - v[other]) * scales[i]
		}
		return (v[diversity] - v[other]) / math.Sqrt(variance(v[sites]))
	}), b.positive(sites)
}
