package spectrum

import (
	"cmp"
	"slices"
)

// A Coverage says at how many bases each pattern of calls is found.
type Coverage struct {
	Calls [][]int // for each pattern, the haplotypes called in each population
	Bases []float64
}

// Exposure returns the bases that have at least so many calls in every population.
func (c Coverage) Exposure(sizes []int) (bases float64) {
	for i, calls := range c.Calls {
		if covers(calls, sizes, -1) {
			bases += c.Bases[i]
		}
	}
	return bases
}

func covers(calls, sizes []int, except int) bool {
	for p, size := range sizes {
		if calls[p] < size && p != except {
			return false
		}
	}
	return true
}

// BestSizes fills in the sizes that are 0, so as to keep the most SNPs under the standard neutral
// spectrum: fewer haplotypes keep more bases, and more haplotypes show more SNPs at each.
func (c Coverage) BestSizes(given []int, ploidy int) []int {
	sizes, most := slices.Clone(given), 0
	for _, calls := range c.Calls {
		most = max(most, slices.Max(calls))
	}
	// yield[n] is Watterson's a(n), and a little for a lone haplotype, which still shows divergence.
	yield := []float64{0, 0.5, 1}
	for n := 2; n <= most+ploidy; n++ {
		yield = append(yield, yield[n]+1/float64(n))
	}
	for p := range sizes {
		sizes[p] = cmp.Or(sizes[p], ploidy)
	}
	for range 4 {
		for p := range sizes {
			if given[p] > 0 {
				continue
			}
			others, bases := 0.0, make([]float64, most+1) // by the calls in p, where the other populations have enough
			for i, calls := range c.Calls {
				if covers(calls, sizes, p) {
					bases[calls[p]] += c.Bases[i]
				}
			}
			for q, size := range sizes {
				if q != p {
					others += yield[min(size, most)]
				}
			}
			// A SNP in a larger sample tells more, so the yield counts twice.
			for n, kept, best := most, 0.0, 0.0; n >= ploidy; n-- {
				kept += bases[n]
				if score := kept * (others + yield[n]) * (others + yield[n]); score > best {
					best, sizes[p] = score, n
				}
			}
		}
	}
	return sizes
}
