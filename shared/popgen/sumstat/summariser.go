package sumstat

import (
	"slices"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// A locus is what scanners read.
type locus struct {
	genotype.Locus
	grouped haplotypes
}

// A Summariser is one goroutine's memory.
//
// Most short loci have no SNP or one. The first kind is counted, and the second is counted by
// cell, so that only loci with several SNPs are worked out one by one. When every term is a plain
// sum over sites, all sites are counted by cell and loci do not matter.
type Summariser struct {
	set      *Set
	additive bool
	batch    int // sites between two flushes, and cells that the cache keeps
	cache    *cellCache
	scanners []scanner
	locus    locus

	empty, values []float64 // the numbers of a locus without sites, and of the current one
	cells         []int32   // of the batch's sites
	lone, several []int32   // the batch's loci with one site, and with more
	tallies       []int32   // by cell, since the last flush
	touched       []int32   // the cells with a tally, in order of first appearance
	complete      []bool    // by cell: its row has the values of a lone site

	sums, squares []float64 // by slot
	products      []float64 // by pair of terms; nil unless asked for
	nonzero       []nonzeroTerm
}

type nonzeroTerm struct {
	index int
	value float64
}

// NewSummariser returns a summariser for the set.
func (s *Set) NewSummariser() *Summariser {
	const cacheFloats = 1 << 20
	width := s.slots
	z := &Summariser{
		set:      s,
		additive: width == s.siteSlots && !slices.ContainsFunc(s.terms, func(t term) bool { return t.squared }),
		batch:    max(256, min(1<<15, cacheFloats/width)),
		cache:    newCellCache(&s.plan),
		empty:    make([]float64, width),
		values:   make([]float64, width),
		sums:     make([]float64, width),
		squares:  make([]float64, width),
	}
	z.locus.grouped.plan = &s.plan
	for _, step := range s.scans {
		z.scanners = append(z.scanners, step.start())
	}
	z.evaluate(z.empty, &genotype.Block{All: genotype.Locus{Words: s.panel.Words()}, Ends: []int32{0}}, 0)
	return z
}

// Block sums the terms of a block's loci. The result depends only on the arguments, and is the
// caller's to keep.
func (z *Summariser) Block(b *genotype.Block, products bool) Sums {
	terms := z.set.terms
	clear(z.sums)
	clear(z.squares)
	z.products = nil
	if products {
		z.products = make([]float64, len(terms)*(len(terms)+1)/2)
	}
	if z.additive && !products {
		z.addSites(&b.All)
	} else {
		for next := 0; next < b.Loci(); {
			next = z.addLoci(b, next)
		}
	}
	sums := Sums{Loci: b.Loci(), Terms: make([]float64, len(terms)), Products: z.products}
	for i, t := range terms {
		sums.Terms[i] = z.sums[t.slot]
		if t.squared {
			sums.Terms[i] = z.squares[t.slot]
		}
	}
	return sums
}

// find returns the cells of at most a batch of sites. No tally may be pending.
func (z *Summariser) find(all *genotype.Locus, first, end int) []int32 {
	if z.cache.size() > z.batch {
		z.cache.forget()
		clear(z.complete)
	}
	z.cells = resized(z.cells, end-first)
	z.cache.find(z.cells, all, first)
	for len(z.tallies) < z.cache.size() {
		z.tallies, z.complete = append(z.tallies, 0), append(z.complete, false)
	}
	return z.cells
}

// resized returns a slice of n elements, whatever they hold, reusing memory.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func (z *Summariser) addSites(all *genotype.Locus) {
	for first := 0; first < all.Sites(); first += z.batch {
		z.addCells(z.find(all, first, min(first+z.batch, all.Sites())))
	}
}

// addLoci adds a batch of loci from the given one on, and returns the next.
func (z *Summariser) addLoci(b *genotype.Block, from int) int {
	base, end := b.Span(from)
	if end-base > z.batch {
		clear(z.values)
		for first := base; first < end; first += z.batch {
			z.cache.gather(z.values, z.find(&b.All, first, min(first+z.batch, end)))
		}
		z.evaluate(z.values, b, from)
		z.add(z.values, 1)
		return from + 1
	}
	loci, _ := slices.BinarySearch(b.Ends[from:], int32(min(base+z.batch, b.All.Sites())+1))
	cells := z.find(&b.All, base, int(b.Ends[from+loci-1]))
	lone, several := z.partition(b.Ends[from:from+loci], int32(base), int32(from))

	z.add(z.empty, float64(loci-len(lone)-len(several)))
	for _, i := range several {
		first, end := b.Span(int(i))
		clear(z.values[:z.set.siteSlots])
		z.cache.gather(z.values, cells[first-base:end-base])
		z.evaluate(z.values, b, int(i))
		z.add(z.values, 1)
	}
	for j, i := range lone {
		cell := cells[int(b.Ends[i])-1-base]
		if !z.complete[cell] {
			z.complete[cell] = true
			z.evaluate(z.cache.row(cell), b, int(i))
		}
		lone[j] = cell
	}
	z.addCells(lone)
	return from + loci
}

// partition lists the loci with one site and with several, without a branch to mispredict.
func (z *Summariser) partition(ends []int32, first, locus int32) (lone, several []int32) {
	z.lone, z.several = resized(z.lone, len(ends)), resized(z.several, len(ends))
	lone, several = z.lone, z.several
	ones, others := 0, 0
	for _, end := range ends {
		lone[ones], several[others] = locus, locus
		ones += indicator(end-first == 1)
		others += indicator(end-first > 1)
		first = end
		locus++
	}
	return lone[:ones], several[:others]
}

// evaluate completes a locus's numbers, given its site sums.
func (z *Summariser) evaluate(v []float64, b *genotype.Block, i int) {
	if len(z.scanners) > 0 {
		b.View(&z.locus.Locus, i)
		z.locus.grouped.ready = false
		for j, scan := range z.scanners {
			step := &z.set.scans[j]
			scan(&z.locus, v[step.first:step.end])
		}
	}
	for _, step := range z.set.values {
		v[step.slot] = step.compute(v)
	}
}

// addCells adds each cell's row as often as it occurs.
func (z *Summariser) addCells(cells []int32) {
	z.touched = resized(z.touched, len(cells))
	touched, tallies, n := z.touched, z.tallies, 0
	for _, cell := range cells {
		touched[n] = cell
		n += indicator(tallies[cell] == 0)
		tallies[cell]++
	}
	for _, cell := range touched[:n] {
		z.add(z.cache.row(cell), float64(tallies[cell]))
		tallies[cell] = 0
	}
}

// add adds so many loci with the numbers v.
func (z *Summariser) add(v []float64, loci float64) {
	sums, squares := z.sums[:len(v)], z.squares[:len(v)]
	for i, x := range v {
		sums[i] += loci * x
		squares[i] += loci * x * x
	}
	if z.products != nil {
		z.addProducts(v, loci)
	}
}

// addProducts visits only the terms that are not 0, which are few at a short locus.
func (z *Summariser) addProducts(v []float64, loci float64) {
	z.nonzero = resized(z.nonzero, len(z.set.terms))
	nonzero, n := z.nonzero, 0
	for i, t := range z.set.terms {
		x := v[t.slot]
		if t.squared {
			x *= x
		}
		nonzero[n] = nonzeroTerm{i, x}
		n += indicator(x != 0)
	}
	for i, a := range nonzero[:n] {
		row, x := z.products[a.index*(a.index+1)/2:], loci*a.value
		for _, b := range nonzero[:i+1] {
			row[b.index] += x * b.value
		}
	}
}
