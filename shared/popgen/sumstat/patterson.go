package sumstat

// Patterson's f statistics (Reich et al. 2009) are means over SNPs. f3 and f4 are sums of f2's,
// so they need no terms of their own.

func f2(b *builder, i, j int) term {
	net, _ := netDivergence(b, b.pair(i, j))
	return term{slot: net}
}

func buildF2(b *builder) {
	for _, p := range b.pairs {
		b.ratio("f2"+p.suffix, f2(b, p.a, p.b).slot, segs(b, b.pooled))
	}
}

// declareF3 declares the mean of (t−i)(t−j) over frequencies, which is negative when t is admixed.
func declareF3(b *builder, t, i, j int) {
	i, j = min(i, j), max(i, j) // One name has one formula, however it is asked for.
	b.overall("f3"+b.populations[t].suffix+b.pair(i, j).suffix,
		func(m []float64) float64 { return quotient(m[0]+m[1]-m[2], 2*m[3]) },
		f2(b, t, i), f2(b, t, j), f2(b, i, j), term{slot: segs(b, b.pooled)})
}

// declareF4 declares the mean of (i−j)(k−l), which is 0 when the two pairs are clades of a tree.
func declareF4(b *builder, first, second pair) {
	if second.a < first.a {
		first, second = second, first
	}
	i, j, k, l := first.a, first.b, second.a, second.b
	b.overall("f4"+first.suffix+second.suffix,
		func(m []float64) float64 { return quotient(m[0]+m[1]-m[2]-m[3], 2*m[4]) },
		f2(b, i, l), f2(b, j, k), f2(b, i, k), f2(b, j, l), term{slot: segs(b, b.pooled)})
}

func buildF3(b *builder) {
	for t := range b.populations {
		for _, p := range b.pairs {
			if p.a != t && p.b != t {
				declareF3(b, t, p.a, p.b)
			}
		}
	}
}

func buildF4(b *builder) {
	for _, p := range b.pairs {
		for _, q := range b.pairs {
			if p.a < q.a && p.b != q.a && p.b != q.b {
				declareF4(b, p, q)
			}
		}
	}
}

// buildFRing declares f3 and f4 for neighbours in the list of populations, taken as a ring. The
// hundreds of others follow from the same π and dxy, and would tell inference nothing more.
func buildFRing(b *builder) {
	k := len(b.populations)
	for i := 0; k >= 3 && i < k; i++ {
		declareF3(b, i, (i+k-1)%k, (i+1)%k)
	}
	for i := 0; k >= 4 && i < k; i++ {
		declareF4(b, b.pair(i, (i+1)%k), b.pair((i+2)%k, (i+3)%k))
	}
}
