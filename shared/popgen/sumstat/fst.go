package sumstat

// With X the divergence and W the diversity, both averaged over pairs of k populations, each
// per-locus Fst is F·above / (X − F·below) for F = X − W.
type fstWeights func(k float64) (above, below float64)

// 1 − W/T, with T = W/k + X(k−1)/k (Hudson, Boos & Kaplan 1992).
func hudsonBoosKaplan(k float64) (above, below float64) { return (k - 1) / k, 1 / k }

// 1 − W/X (Hudson, Slatkin & Maddison 1992).
func hudsonSlatkinMaddison(float64) (above, below float64) { return 1, 0 }

// (X−W) / (X+W) (Slatkin 1993).
func slatkin(float64) (above, below float64) { return 0.5, 0.5 }

// buildLocusFst declares a per-locus Fst of all populations, and of each pair.
func buildLocusFst(b *builder, name string, weights fstWeights) {
	declare := func(suffix string, k int, net, between slot) {
		above, below := weights(float64(k))
		value := b.value(key(name, net), func(v []float64) float64 { return v[net] * above / (v[between] - v[net]*below + tiny) })
		b.perLocus(name+suffix, value, b.positive(between))
	}
	nets, betweens := make([]slot, len(b.pairs)), make([]slot, len(b.pairs))
	for i, p := range b.pairs {
		nets[i], betweens[i] = netDivergence(b, p)
	}
	declare("", len(b.populations), total(b, nets), total(b, betweens))
	for i, p := range b.pairs {
		declare(p.suffix, 2, nets[i], betweens[i])
	}
}

func total(b *builder, parts []slot) slot {
	if len(parts) == 1 {
		return parts[0]
	}
	return b.value(key("total", parts...), func(v []float64) (sum float64) {
		for _, part := range parts {
			sum += v[part]
		}
		return sum
	})
}

// buildOverallFst declares Hudson's Fst of each pair as a ratio of sums over all loci.
func buildOverallFst(b *builder) {
	for _, p := range b.pairs {
		net, between := netDivergence(b, p)
		b.ratio("fst"+p.suffix, net, between)
	}
}

// buildWeirFst declares the analysis-of-variance estimator for haplotypes (Weir 1996), as a
// ratio of sums over a locus's sites.
func buildWeirFst(b *builder) {
	k := len(b.populations)
	sums := b.siteSums("FST parts", 2, func(counts []count, out []float64) {
		all := counts[k]
		n, mean := float64(all.n), float64(all.c)/float64(all.n)
		var groups, among, within, squares float64
		for _, x := range counts[:k] {
			if x.n > 0 {
				size, p := float64(x.n), float64(x.c)/float64(x.n)
				groups++
				among += size * (p - mean) * (p - mean)
				within += size * p * (1 - p)
				squares += size * size
			}
		}
		if groups < 2 || n == groups {
			return
		}
		among, within = among/(groups-1), within/(n-groups)
		out[0], out[1] = among-within, among+((n-squares/n)/(groups-1)-1)*within
	})
	b.perLocus("FST", b.value("FST", func(v []float64) float64 { return v[sums] / (v[sums+1] + tiny) }), b.positive(sums+1))
}
