package sumstat_test

import (
	"math/rand/v2"
	"slices"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

const missing = -1

// A site is a plain row of calls, for tests to read and rearrange without bit tricks.
type site struct {
	position int
	calls    []int
}

// A sampleData is random loci, each of sites that vary among their calls.
type sampleData struct {
	panel genotype.Panel
	loci  [][]site
}

const testLength = 40_000

// randomData draws a panel and loci that reach the edges: one individual, populations that cross
// words, loci of over 64 sites, repeated positions, and populations without a call.
func randomData(rng *rand.Rand) sampleData {
	pick := func(choices ...int) int { return choices[rng.IntN(len(choices))] }
	sizes := make([]int, pick(1, 2, 2, 3, 4, 6))
	for i := range sizes {
		sizes[i] = pick(1, 2, 3, 5, 9, 9, 20, 140/len(sizes))
	}
	d := sampleData{panel: newPanel(pick(1, 2, 2), sizes...)}
	gaps, ploidy := float64(pick(0, 0, 1, 6))/10, d.panel.Ploidy
	for range 12 {
		var locus []site
		founders := make([]int, d.panel.Haplotypes()) // Few founders make haplotypes repeat.
		for h := range founders {
			founders[h] = rng.IntN(pick(3, 12, 60))
		}
		for range pick(0, 0, 1, 1, 1, 1, 2, 3, 8, 20, 30+40*(rng.IntN(3)/2)) {
			s := site{position: 500 * rng.IntN(testLength/500)}
			carriers := rng.Uint64() & rng.Uint64()
			for _, founder := range founders {
				s.calls = append(s.calls, int(carriers>>founder&1))
			}
			for individual := range slices.Chunk(s.calls, ploidy) {
				if rng.Float64() < gaps {
					individual[0], individual[ploidy-1] = missing, missing
				}
			}
			if slices.Contains(s.calls, 0) && slices.Contains(s.calls, 1) {
				locus = append(locus, s)
			}
		}
		slices.SortStableFunc(locus, func(a, b site) int { return a.position - b.position })
		d.loci = append(d.loci, locus)
	}
	return d
}

func (d sampleData) block() *genotype.Block {
	var block genotype.Block
	words := d.panel.Words()
	block.Reset(words)
	for _, sites := range d.loci {
		l := genotype.Locus{Words: words, Alleles: make([]uint64, words*len(sites)), Missing: make([]uint64, words*len(sites))}
		for i, s := range sites {
			l.Positions = append(l.Positions, int32(s.position))
			for h, call := range s.calls {
				if call == missing {
					l.Gaps(i)[h/64] |= 1 << (h % 64)
				} else {
					l.Column(i)[h/64] |= uint64(call) << (h % 64)
				}
			}
		}
		if !slices.ContainsFunc(l.Missing, func(w uint64) bool { return w != 0 }) {
			l.Missing = nil
		}
		block.Append(&l)
	}
	return &block
}

// of returns a population's calls at a site.
func (d sampleData) of(s site, pop int) []int {
	first, end := d.panel.Range(pop)
	return s.calls[first:end]
}

// tally returns the numbers of calls, and of allele 1.
func tally(calls []int) (n, c float64) {
	for _, call := range calls {
		if call != missing {
			n, c = n+1, c+float64(call)
		}
	}
	return n, c
}
