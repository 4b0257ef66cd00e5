package audit

import (
	"math/bits"

	"github.com/demeflow/demeflow/shared/data/evidence"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

var depthClasses = []Depth{{From: 1, To: 2}, {From: 3, To: 5}, {From: 6, To: 10}, {From: 11, To: 20}, {From: 21}}

// AddDepths records the depths of one of the Samples, whose calls have so many reads beyond the last class.
func (a *Audit) AddDepths(sample int, depths *evidence.Depths, reads int64) {
	for depth, n := range depths {
		reads += int64(depth) * int64(n.Calls)
	}
	if a.Depths == nil {
		a.Depths = append(a.Depths, depthClasses...)
	}
	s, total := &a.Samples[sample], 0
	for i, class := range depthClasses {
		to := class.To
		if to == 0 {
			to = evidence.MaxDepth
		}
		class.Calls, class.Heterozygous = depths.Between(class.From, to)
		s.Depths, total = append(s.Depths, class), total+class.Calls
		a.Depths[i].Calls += class.Calls
		a.Depths[i].Heterozygous += class.Heterozygous
	}
	s.MeanDepth = ratio(int(reads), total)
}

func ratio(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

// Examine describes the SNPs that were kept, and the Samples at them.
func (a *Audit) Examine(panel genotype.Panel, observed *genotype.Block) {
	all, n := &observed.All, panel.Haplotypes()
	a.Spectrum = make([]int, n/2+1)
	var populations [][]uint64
	for pop := range panel.Populations {
		populations = append(populations, panel.Mask(panel.Range(pop)))
	}
	// A diploid's first haplotype counts its gaps, and its second its heterozygotes.
	counts, seconds := newBitCounts(all.Words), uint64(panel.Ploidy-1)*0xaaaa_aaaa_aaaa_aaaa
	gaps := make([]uint64, all.Words)
	for site := range all.Sites() {
		if len(all.Missing) > 0 {
			gaps = all.Gaps(site)
		}
		derived, lacking := 0, 0
		for w, alleles := range all.Column(site) {
			derived, lacking = derived+bits.OnesCount64(alleles), lacking+bits.OnesCount64(gaps[w])
			counts.add(w, gaps[w]&^seconds|(alleles^alleles<<1)&seconds)
		}
		counts.next()
		a.Spectrum[min(derived, n-lacking-derived)]++
		if lacking == 0 {
			a.Sites.Complete++
		} else if lacksAny(populations, gaps) {
			a.Sites.LackingAPopulation++
		}
	}
	counts.flush()
	for i := range a.Samples {
		s, lacking := &a.Samples[i], counts.totals[i*panel.Ploidy]
		s.Missing = ratio(lacking, all.Sites())
		if panel.Ploidy == 2 {
			s.Heterozygosity = ratio(counts.totals[2*i+1], all.Sites()-lacking)
		}
		a.Sites.Missing += s.Missing / float64(len(a.Samples))
	}
}

func lacksAny(populations [][]uint64, gaps []uint64) bool {
	for _, members := range populations {
		called := uint64(0)
		for w := range members {
			called |= members[w] &^ gaps[w]
		}
		if called == 0 {
			return true
		}
	}
	return false
}

// bitCounts counts, for each bit of a column, the columns that have it. Eight bits are counted by
// one addition, each in a byte of its own.
type bitCounts struct {
	totals  []int
	lanes   [][8]uint64
	pending int
}

func newBitCounts(words int) *bitCounts {
	return &bitCounts{totals: make([]int, 64*words), lanes: make([][8]uint64, words)}
}

func (c *bitCounts) add(w int, word uint64) {
	const each = 0x0101_0101_0101_0101
	l := &c.lanes[w]
	l[0], l[1], l[2], l[3] = l[0]+word&each, l[1]+word>>1&each, l[2]+word>>2&each, l[3]+word>>3&each
	l[4], l[5], l[6], l[7] = l[4]+word>>4&each, l[5]+word>>5&each, l[6]+word>>6&each, l[7]+word>>7&each
}

// next ends a column.
func (c *bitCounts) next() {
	c.pending++
	if c.pending == 255 {
		c.flush()
	}
}

func (c *bitCounts) flush() {
	for i := range c.totals {
		c.totals[i] += int(byte(c.lanes[i/64][i%8] >> (i % 64 &^ 7)))
	}
	clear(c.lanes)
	c.pending = 0
}
