package observe

import (
	"math/bits"
	"slices"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// A catalogue is the pieces into which an assembler sorts the haplotypes of one locus of diploids. The zero value is ready.
type catalogue struct {
	words         int      // in a row
	alleles, gaps []uint64 // a row of sites for each haplotype
	kinds         []int    // a haplotype for each distinct row
	kindOf        []int    // each haplotype's place among those, or uncalled
	pieces        []int    // for each kind, the kind that names its piece
	capped        []bool   // by individual: too heterozygous to be called
	members       []int    // by piece: its individuals
}

const uncalled = -1

// build joins the haplotypes that are within the limits.
func (c *catalogue) build(l *genotype.Locus, limits Assembly, haplotypes int) {
	c.words = (l.Sites() + 63) / 64
	c.alleles = c.transpose(c.alleles, l.Alleles, l.Words, haplotypes)
	c.gaps = c.transpose(c.gaps, l.Missing, l.Words, haplotypes)
	c.classify(l.Sites(), haplotypes)
	c.capped = c.capped[:0]
	for h := 0; h < haplotypes; h += 2 {
		distance := c.distance(h, h+1)
		c.capped = append(c.capped, limits.Heterozygous > 0 && distance > limits.Heterozygous)
		if distance > 0 && distance <= limits.Within {
			c.join(c.kindOf[h], c.kindOf[h+1])
		}
	}
	for i, h := range c.kinds {
		for j, other := range c.kinds[:i] {
			if c.pieces[i] != c.pieces[j] && c.distance(h, other) <= limits.Between {
				c.join(i, j)
			}
		}
	}
}

// largest returns the individuals that are called in the piece with most. It sets a column to the haplotypes that this piece has lost.
func (c *catalogue) largest(lost []uint64) int {
	c.members = slices.Grow(c.members[:0], len(c.kinds)+1)[:len(c.kinds)+1]
	clear(c.members)
	for i := range c.capped {
		switch first, second := c.piecesOf(i); first {
		case uncalled:
		case second:
			c.members[first]++
		default:
			c.members[first]++
			c.members[second]++
		}
	}
	most := slices.Max(c.members)
	piece := slices.Index(c.members, most)
	clear(lost)
	for i := range c.capped {
		first, second := c.piecesOf(i)
		if first != piece {
			lost[i/32] |= 1 << (2 * i % 64)
		}
		if second != piece {
			lost[i/32] |= 2 << (2 * i % 64)
		}
	}
	return most
}

// piecesOf returns those of an individual's haplotypes, or uncalled for both.
func (c *catalogue) piecesOf(individual int) (first, second int) {
	if c.kindOf[2*individual] == uncalled || c.kindOf[2*individual+1] == uncalled {
		return uncalled, uncalled
	}
	first, second = c.pieces[c.kindOf[2*individual]], c.pieces[c.kindOf[2*individual+1]]
	if first == second && c.capped[individual] {
		return uncalled, uncalled
	}
	return first, second
}

// transpose replaces rows by the bits of some columns, of so many words each.
func (c *catalogue) transpose(rows, columns []uint64, words, haplotypes int) []uint64 {
	rows = slices.Grow(rows[:0], haplotypes*c.words)[:haplotypes*c.words]
	clear(rows)
	for site := range len(columns) / words {
		for w, set := range columns[site*words:][:words] {
			for ; set != 0; set &= set - 1 {
				rows[(64*w+bits.TrailingZeros64(set))*c.words+site/64] |= 1 << (site % 64)
			}
		}
	}
	return rows
}

// classify finds the distinct haplotypes, which are few, and makes each a piece of its own.
func (c *catalogue) classify(sites, haplotypes int) {
	c.kinds, c.kindOf, c.pieces = c.kinds[:0], c.kindOf[:0], c.pieces[:0]
	for h := range haplotypes {
		if ones(c.gaps[h*c.words:][:c.words]) == sites {
			c.kindOf = append(c.kindOf, uncalled)
			continue
		}
		kind := 0
		for kind < len(c.kinds) && !c.same(h, c.kinds[kind]) {
			kind++
		}
		if kind == len(c.kinds) {
			c.kinds, c.pieces = append(c.kinds, h), append(c.pieces, kind)
		}
		c.kindOf = append(c.kindOf, kind)
	}
}

func (c *catalogue) same(h, other int) bool {
	for w := range c.words {
		if i, j := h*c.words+w, other*c.words+w; c.alleles[i] != c.alleles[j] || c.gaps[i] != c.gaps[j] {
			return false
		}
	}
	return true
}

// distance counts the sites at which two haplotypes have calls and differ.
func (c *catalogue) distance(h, other int) (n int) {
	for w := range c.words {
		i, j := h*c.words+w, other*c.words+w
		n += bits.OnesCount64((c.alleles[i] ^ c.alleles[j]) &^ (c.gaps[i] | c.gaps[j]))
	}
	return n
}

// join makes one piece of those that two kinds are in.
func (c *catalogue) join(kind, other int) {
	kept, gone := c.pieces[kind], c.pieces[other]
	for i := 0; kept != gone && i < len(c.pieces); i++ {
		if c.pieces[i] == gone {
			c.pieces[i] = kept
		}
	}
}
