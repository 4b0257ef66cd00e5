package sumstat

// differ is the chance that a call from each of two samples differ, or 0 when one has none.
func differ(x, y count) float64 {
	if x.n == 0 || y.n == 0 {
		return 0
	}
	return float64(x.c*(y.n-y.c)+y.c*(x.n-x.c)) / float64(x.n*y.n)
}

// dxy is the mean number of differences between a haplotype of each population, per locus.
func dxy(b *builder, p pair) slot {
	return b.siteSum(key("dxy", p.a, p.b), func(c []count) float64 { return differ(c[p.a], c[p.b]) })
}

func buildDxy(b *builder) {
	for _, p := range b.pairs {
		b.perLocus("dxy"+p.suffix, dxy(b, p), always)
	}
}

// netDivergence is dxy less the mean π of the two populations, which is also Patterson's f2. It
// and between take only the sites with two calls in each, so that gaps do not bias their ratio.
func netDivergence(b *builder, p pair) (net, between slot) {
	net = b.siteSum(key("f2", p.a, p.b), func(c []count) float64 {
		x, y := c[p.a], c[p.b]
		if x.n < 2 || y.n < 2 {
			return 0
		}
		return differ(x, y) - (x.heterozygosity()+y.heterozygosity())/2
	})
	if b.Panel.Ploidy == 2 { // Diploid calls come in twos.
		return net, dxy(b, p)
	}
	return net, b.siteSum(key("between", p.a, p.b), func(c []count) float64 {
		if c[p.a].n < 2 || c[p.b].n < 2 {
			return 0
		}
		return differ(c[p.a], c[p.b])
	})
}

// buildSiteClass declares the share of a pair's SNPs that segregate in so many of its two populations.
func buildSiteClass(b *builder, name string, segregating slot) {
	for _, p := range b.pairs {
		first := b.siteSums(key("site classes", p.a, p.b), 3, func(c []count, out []float64) {
			if x, y := c[p.a], c[p.b]; differ(x, y) > 0 {
				out[indicator(x.segregates())+indicator(y.segregates())] = 1
			}
		})
		value := b.value(key(name, p.a, p.b), func(v []float64) float64 {
			return v[first+segregating] / (v[first] + v[first+1] + v[first+2] + tiny)
		})
		b.perLocus(name+p.suffix, value, b.positive(dxy(b, p)))
	}
}
