package sumstat

// segs is the number of sites that segregate among a sample's calls.
func segs(b *builder, s sample) slot {
	return b.segregatingSum("segs", s, func(count) float64 { return 1 })
}

// heterozygosity is the chance that two different calls differ: 2c(n−c) / (n(n−1)).
func (x count) heterozygosity() float64 {
	if !x.segregates() {
		return 0
	}
	return float64(2*x.c*(x.n-x.c)) / float64(x.n*(x.n-1))
}

// pi is the mean number of differences between two haplotypes, per locus (Tajima 1983).
func pi(b *builder, s sample) slot { return b.segregatingSum("pi", s, count.heterozygosity) }

// thetaW is Watterson's (1975) estimator, Σ 1/a1, with a1 for the calls at each site.
func thetaW(b *builder, s sample) slot {
	a1 := make([]float64, s.size()+1)
	for n := 2; n < len(a1); n++ {
		a1[n] = a1[n-1] + 1/float64(n-1)
	}
	return b.segregatingSum("theta_w", s, func(x count) float64 { return 1 / a1[x.n] })
}

// thetaH is Fay & Wu's (2000) estimator, Σ 2c² / (n(n−1)).
func thetaH(b *builder, s sample) slot {
	return b.segregatingSum("theta_h", s, func(x count) float64 { return float64(2*x.c*x.c) / float64(x.n*(x.n-1)) })
}

// thomson is the mean number of mutations since the common ancestor, Σ c/n (Thomson et al. 2000).
func thomson(b *builder, s sample) slot {
	return b.segregatingSum("thomson", s, func(x count) float64 { return float64(x.c) / float64(x.n) })
}

// thomsonVariance is that estimator's variance, Σ c²/n².
func thomsonVariance(b *builder, s sample) slot {
	return b.segregatingSum("thomson_var", s, func(x count) float64 { return float64(x.c*x.c) / float64(x.n*x.n) })
}

// buildHSS declares a population's mean heterozygosity over the SNPs of the pooled sample.
func buildHSS(b *builder) {
	snps := segs(b, b.pooled)
	for _, s := range b.populations {
		sum := pi(b, s)
		value := b.value(key("HSS", s.index), func(v []float64) float64 { return v[sum] / (v[snps] + tiny) })
		b.perLocus("HSS"+s.suffix, value, b.positive(snps))
	}
}
