package sumstat

// These statistics treat a whole locus as one marker, whose alleles are the haplotypes.

// haplotypeSummary declares the number of distinct haplotypes in a sample, then 1 − Σ f².
func haplotypeSummary(b *builder, s sample) slot {
	pairs := s.size() * s.size()
	return b.scan(key("haplotypes", s.index), 2, func() scanner {
		return func(l *locus, out []float64) {
			g := l.haplotypes().of(s.index)
			out[0], out[1] = float64(len(g.members)), float64(pairs-g.matches())/float64(pairs)
		}
	})
}

func haplotypeCount(b *builder, s sample) slot     { return haplotypeSummary(b, s) }
func haplotypeDiversity(b *builder, s sample) slot { return haplotypeSummary(b, s) + 1 }

func buildNOA(b *builder) {
	for _, s := range b.populations {
		b.perLocus("NOA"+s.suffix, haplotypeCount(b, s), always)
	}
}

// buildHHA declares haplotype heterozygosity, n/(n−1) · (1 − Σ f²).
func buildHHA(b *builder) {
	for _, s := range b.populations {
		diversity, correction := haplotypeDiversity(b, s), quotient(float64(s.size()), float64(s.size()-1))
		b.perLocus("HHA"+s.suffix, b.value(key("HHA", s.index), func(v []float64) float64 { return v[diversity] * correction }), always)
	}
}

// buildNPA declares the number of distinct haplotypes that occur in no other population.
func buildNPA(b *builder) {
	first := b.scan("NPA", len(b.populations), func() scanner {
		owners := make([]uint8, b.pooled.size()) // by haplotype: the populations that have it
		return func(l *locus, out []float64) {
			populations := l.haplotypes().populations
			clear(owners)
			for _, g := range populations {
				for _, haplotype := range g.members {
					owners[haplotype]++
				}
			}
			for i, g := range populations {
				private := 0
				for _, haplotype := range g.members {
					private += indicator(owners[haplotype] == 1)
				}
				out[i] = float64(private)
			}
		}
	})
	for i, s := range b.populations {
		b.perLocus("NPA"+s.suffix, first+slot(i), always)
	}
}
