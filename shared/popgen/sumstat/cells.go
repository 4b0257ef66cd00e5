package sumstat

import (
	"math/bits"
	"slices"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// A cell is all sites with the same counts in every population. A cellCache remembers what such
// a site adds to each sum, so that a site costs a few population counts and a look-up however
// many statistics there are. What it holds changes the speed and never the result.
type cellCache struct {
	plan     *plan
	width    int // of a row: whole cache lines
	segments []segment
	table    []entry // open addressing, indexed by a key's top bits
	shift    uint8
	rows     []float64 // for each cell: its site sums, then the values of a locus with only that site
	keys     [256]uint64
	counts   []count
}

// A segment is a population's part of one word. A site's key is the sum of its counts times
// random weights: two cells share one with a chance of about 2⁻⁶⁰.
type segment struct {
	word        int
	mask        uint64
	allele, gap uint64
}

type entry struct {
	key  uint64 // 0 when free
	cell int32
}

const baseKey = 0x9e3779b97f4a7c15

func newCellCache(p *plan) *cellCache {
	c := &cellCache{plan: p, width: wholeLanes(p.slots), counts: make([]count, len(p.populations)+1)}
	rng := random.New(1)
	for _, s := range p.populations {
		allele, gap := rng.Uint64()|1, rng.Uint64()|1
		for i, mask := range s.mask {
			c.segments = append(c.segments, segment{s.word + i, mask, allele, gap})
		}
	}
	c.resize(1 << 10)
	return c
}

func (c *cellCache) size() int { return len(c.rows) / c.width }

func (c *cellCache) row(cell int32) []float64 { return c.rows[int(cell)*c.width:][:c.plan.slots] }

func (c *cellCache) forget() {
	clear(c.table)
	c.rows = c.rows[:0]
}

// find sets dst to the cells of the sites from first on.
func (c *cellCache) find(dst []int32, all *genotype.Locus, first int) {
	for len(dst) > 0 {
		keys := c.keys[:min(len(dst), len(c.keys))]
		for i := range keys {
			keys[i] = baseKey
		}
		for _, s := range c.segments {
			at := first*all.Words + s.word
			addCounts(keys, all.Alleles[at:], all.Words, s.mask, s.allele)
			if len(all.Missing) > 0 {
				addCounts(keys, all.Missing[at:], all.Words, s.mask, s.gap)
			}
		}
		for done := 0; ; done++ {
			if done += lookUp(dst[done:], keys[done:], c.table, c.shift); done == len(keys) {
				break
			}
			dst[done] = c.insert(keys[done], all, first+done)
		}
		dst, first = dst[len(keys):], first+len(keys)
	}
}

func addCounts(keys, columns []uint64, stride int, mask, weight uint64) {
	at := 0
	for i := range keys {
		keys[i] += uint64(bits.OnesCount64(columns[at]&mask)) * weight
		at += stride
	}
}

// lookUp finds the cells of the keys up to the first that is new, and returns how many it found.
func lookUp(dst []int32, keys []uint64, table []entry, shift uint8) int {
	dst = dst[:len(keys)]
	for i, key := range keys {
		at := key >> (shift & 63)
		for table[at].key != key {
			if table[at].key == 0 {
				return i
			}
			at = (at + 1) & uint64(len(table)-1)
		}
		dst[i] = table[at].cell
	}
	return len(keys)
}

func (c *cellCache) insert(key uint64, all *genotype.Locus, site int) int32 {
	cell := int32(c.size())
	if 8*int(cell) > len(c.table) {
		c.resize(2 * len(c.table))
	}
	c.place(entry{key, cell})
	c.rows = slices.Grow(c.rows, c.width)[:len(c.rows)+c.width]
	row := c.row(cell)
	clear(row)
	var pooled count
	for i := range c.plan.populations {
		x := c.plan.populations[i].count(all, site)
		c.counts[i], pooled = x, count{pooled.n + x.n, pooled.c + x.c}
	}
	c.counts[len(c.counts)-1] = pooled
	for _, step := range c.plan.sites {
		step.fill(c.counts, row[step.first:step.end])
	}
	return cell
}

func (c *cellCache) resize(size int) {
	old := c.table
	c.table, c.shift = make([]entry, size), uint8(64-bits.TrailingZeros(uint(size)))
	for _, e := range old {
		if e.key != 0 {
			c.place(e)
		}
	}
}

func (c *cellCache) place(e entry) {
	at := int(e.key >> c.shift)
	for c.table[at].key != 0 {
		at = (at + 1) & (len(c.table) - 1)
	}
	c.table[at] = e
}

// lanes is how many sums gather keeps in registers.
const lanes = 8

func wholeLanes(n int) int { return (n + lanes - 1) / lanes * lanes }

// gather adds the cells' site sums to dst.
func (c *cellCache) gather(dst []float64, cells []int32) {
	width := c.width
	for lane := 0; lane < c.plan.siteSlots; lane += lanes {
		d, rows := (*[lanes]float64)(dst[lane:]), c.rows[lane:]
		s0, s1, s2, s3, s4, s5, s6, s7 := d[0], d[1], d[2], d[3], d[4], d[5], d[6], d[7]
		for _, cell := range cells {
			at := int(cell) * width
			r := (*[lanes]float64)(rows[at : at+lanes])
			s0, s1, s2, s3, s4, s5, s6, s7 = s0+r[0], s1+r[1], s2+r[2], s3+r[3], s4+r[4], s5+r[5], s6+r[6], s7+r[7]
		}
		d[0], d[1], d[2], d[3], d[4], d[5], d[6], d[7] = s0, s1, s2, s3, s4, s5, s6, s7
	}
}

// count returns the sample's calls at a site.
func (s *sample) count(l *genotype.Locus, site int) count {
	x := count{s.end - s.first, s.ones(l.Column(site))}
	if len(l.Missing) > 0 {
		x.n -= s.ones(l.Gaps(site))
	}
	return x
}

func (s *sample) ones(column []uint64) (n int) {
	for i, word := range column[s.word:][:len(s.mask)] {
		n += bits.OnesCount64(word & s.mask[i])
	}
	return n
}
