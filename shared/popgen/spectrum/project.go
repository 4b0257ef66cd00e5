package spectrum

import (
	"math"
	"math/bits"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// A Projector spreads a site over the cells that its subsamples would fall in. It is one goroutine's memory.
type Projector struct {
	grid    *Grid
	shares  map[[2]int][]spread // by calls and the subsample's size, then by derived alleles
	spreads []spread            // of the present site, for the populations of one table
	last    []lastShares        // for each population of each table
}

// lastShares saves most sites a search, since neighbours often have as many calls.
type lastShares struct {
	calls  int
	shares []spread
}

// A spread is a hypergeometric distribution, from its first count that can occur.
type spread struct {
	first  int
	shares []float64
}

// NewProjector returns a projector onto the grid's cells.
func (g *Grid) NewProjector() *Projector {
	return &Projector{grid: g, shares: map[[2]int][]spread{}, last: make([]lastShares, len(g.Tables)*len(g.Sizes))}
}

// Add adds so many sites, with the given calls and derived alleles in each population. Sites with
// too few calls in any population are left out.
func (p *Projector) Add(cells []float64, calls, derived []int, sites float64) {
	for i, size := range p.grid.Sizes {
		if calls[i] < size {
			return
		}
	}
	for k := range p.grid.Tables {
		t := &p.grid.Tables[k]
		p.spreads = p.spreads[:0]
		for i, population := range t.Populations {
			last := &p.last[k*len(calls)+i]
			if n := calls[population]; last.calls != n {
				key := [2]int{n, t.Sizes[i]}
				if p.shares[key] == nil {
					p.shares[key] = make([]spread, n+1)
				}
				*last = lastShares{n, p.shares[key]}
			}
			s := &last.shares[derived[population]]
			if s.shares == nil {
				*s = hypergeometric(last.calls, derived[population], t.Sizes[i])
			}
			p.spreads = append(p.spreads, *s)
		}
		spill(cells[t.First:], p.spreads, t.Strides, sites)
	}
}

func spill(cells []float64, spreads []spread, strides []int, sites float64) {
	s := spreads[0]
	if len(spreads) == 1 { // The last population's cells are adjacent.
		floats.AddScaled(cells[s.first:][:len(s.shares)], sites, s.shares)
		return
	}
	for i, share := range s.shares {
		spill(cells[(s.first+i)*strides[0]:], spreads[1:], strides[1:], sites*share)
	}
}

func hypergeometric(calls, derived, size int) spread {
	if calls == size {
		return spread{derived, []float64{1}}
	}
	s := spread{first: max(0, size-(calls-derived))}
	for k := s.first; k <= min(size, derived); k++ {
		s.shares = append(s.shares, math.Exp(logChoose(derived, k)+logChoose(calls-derived, size-k)-logChoose(calls, size)))
	}
	return s
}

func logChoose(n, k int) float64 { return combin.LogGeneralizedBinomial(float64(n), float64(k)) }

// A Counter adds genotypes to a grid's cells. It is one goroutine's memory.
type Counter struct {
	*Projector
	masks          [][]uint64 // by population
	calls, derived []int
}

// NewCounter returns a counter for the genotypes of a panel.
func (g *Grid) NewCounter(panel genotype.Panel) *Counter {
	c := &Counter{Projector: g.NewProjector(), calls: make([]int, len(g.Sizes)), derived: make([]int, len(g.Sizes))}
	for i := range panel.Populations {
		c.masks = append(c.masks, panel.Mask(panel.Range(i)))
	}
	return c
}

// Count adds the sites of l to cells.
func (c *Counter) Count(cells []float64, l *genotype.Locus) {
	for site := range l.Sites() {
		for i, mask := range c.masks {
			c.calls[i], c.derived[i] = 0, 0
			for w, called := range mask {
				if len(l.Missing) > 0 {
					called &^= l.Gaps(site)[w]
				}
				c.calls[i] += bits.OnesCount64(called)
				c.derived[i] += bits.OnesCount64(called & l.Column(site)[w])
			}
		}
		c.Add(cells, c.calls, c.derived, 1)
	}
}
