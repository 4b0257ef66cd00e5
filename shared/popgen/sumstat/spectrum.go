package sumstat

import (
	"fmt"
	"math"
)

// buildSpectrum declares each population's folded spectrum as shares of all SNPs. Its bins of
// minor-allele counts widen geometrically, and faster when there are more populations.
func buildSpectrum(b *builder) {
	growth := 3.0
	switch k := len(b.populations); {
	case k == 1:
		growth = 1.4
	case k == 2:
		growth = 2
	case k >= manyPopulations:
		growth = 4
	}
	for _, s := range b.populations {
		var names []string
		binOf := make([]int, s.size()/2+1)
		for low := 1; low < len(binOf); {
			high := min(max(low, int(math.Round(float64(low-1)*growth))), len(binOf)-1)
			for minor := low; minor <= high; minor++ {
				binOf[minor] = len(names)
			}
			names, low = append(names, "sfs_"+rangeName(low, high)+s.suffix), high+1
		}
		first := b.siteSums(key("sfs", s.index), len(names), func(c []count, out []float64) {
			if x := c[s.index]; x.segregates() {
				out[binOf[x.minor()]] = 1
			}
		})
		declareShares(b, names, first)
	}
}

func rangeName(low, high int) string {
	if low == high {
		return fmt.Sprint(low)
	}
	return fmt.Sprintf("%dto%d", low, high)
}

func declareShares(b *builder, names []string, first slot) {
	for i, name := range names {
		b.ratio(name, first+slot(i), segs(b, b.pooled))
	}
}

// buildDerivedSpectrum declares what folding hides in each population: the shares of all SNPs at
// which the derived allele is the major one, by how near it is to fixation.
func buildDerivedSpectrum(b *builder) {
	const levels = 7
	for _, s := range b.populations {
		var names []string
		var binOf [levels]int // from 1
		for level, possible := range possibleLevels(s, b.Panel.Ploidy, levels) {
			if possible && level > levels/2 && (level < levels-1 || len(b.populations) > 1) {
				names = append(names, "usfs_"+levelName(level, levels)+s.suffix)
				binOf[level] = len(names)
			}
		}
		first := b.siteSums(key("usfs", s.index), len(names), func(c []count, out []float64) {
			if x := c[s.index]; x.n > 0 && c[b.pooled.index].segregates() && binOf[x.level(levels)] > 0 {
				out[binOf[x.level(levels)]-1] = 1
			}
		})
		declareShares(b, names, first)
	}
}

// level puts the frequency of allele 1 among the calls in one of 3, 5 or 7 bins. The bins are
// symmetric, so exchanging the alleles reverses their order.
func (x count) level(levels int) int {
	level := levels / 2
	switch minor := x.minor(); {
	case minor == 0:
		level = 0
	case 2*minor == x.n || levels == 3:
	case levels == 7 && (minor == 1 || 20*minor <= x.n):
		level = 1
	case 3*minor <= x.n:
		level--
	}
	if 2*x.c > x.n {
		return levels - 1 - level
	}
	return level
}

func levelName(level, levels int) string {
	switch levels {
	case 3:
		return [...]string{"none", "some", "all"}[level]
	case 5:
		return [...]string{"none", "low", "mid", "high", "all"}[level]
	}
	return [...]string{"none", "rare", "low", "mid", "high", "most", "all"}[level]
}

// possibleLevels reports the levels that a sample can show, with or without missing calls.
func possibleLevels(s sample, ploidy, levels int) []bool {
	possible := make([]bool, levels)
	for n := ploidy; n <= min(s.size(), 8); n += ploidy { // 8 haplotypes show every level.
		for c := range n + 1 {
			possible[count{n, c}.level(levels)] = true
		}
	}
	return possible
}

// buildJointSpectrum declares each pair's joint spectrum as shares of all SNPs, in fewer bins
// when there are more pairs. A site counts if both populations have a call.
func buildJointSpectrum(b *builder, name string, folded bool) {
	k := len(b.populations)
	levels := max(3, 11-2*k)
	last := levels*levels - 1
	for _, p := range b.pairs {
		inA, inB := possibleLevels(b.populations[p.a], b.Panel.Ploidy, levels), possibleLevels(b.populations[p.b], b.Panel.Ploidy, levels)
		var names []string
		binOf := make([]int, last+1) // from 1
		for cell := 1; cell < last; cell++ {
			x, y := cell/levels, cell%levels
			private := (x == 1) != (y == 1) // of 3 levels; nearly implied by the other statistics
			switch {
			case folded && cell > last/2:
				binOf[cell] = binOf[last-cell]
			case inA[x] && inB[y] && (k < manyPopulations || !private):
				names = append(names, name+"_"+levelName(x, levels)+"_"+levelName(y, levels)+p.suffix)
				binOf[cell] = len(names)
			}
		}
		first := b.siteSums(key(name, p.a, p.b), len(names), func(c []count, out []float64) {
			if x, y := c[p.a], c[p.b]; x.n > 0 && y.n > 0 {
				if bin := binOf[x.level(levels)*levels+y.level(levels)]; bin > 0 {
					out[bin-1] = 1
				}
			}
		})
		declareShares(b, names, first)
	}
}
