package sumstat

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// buildLinkage declares the mean squared correlation of genotypes, by distance. It needs no phase.
// Each common SNP is paired with the first one in each range of distances after it, so the cost
// grows with the number of SNPs and not with its square.
func buildLinkage(b *builder) {
	const fewestIndividuals = 4
	edges := distanceEdges(b.Length, len(b.populations))
	for _, s := range b.populations {
		if s.size() < fewestIndividuals*b.Panel.Ploidy {
			continue
		}
		diploid := b.Panel.Ploidy == 2
		first := b.scan(key("ld", s.index), 2*(len(edges)-1), func() scanner {
			return (&linkageScanner{sample: s, diploid: diploid, edges: edges}).scan
		})
		for bin, from := range edges[:len(edges)-1] {
			distances := rangeName(int(from), int(edges[bin+1]-1))
			if edges[bin+1] == math.MaxInt32 {
				distances = fmt.Sprintf("%dup", from)
			}
			b.ratio("ld_"+distances+s.suffix, first+slot(2*bin), first+slot(2*bin+1))
		}
	}
}

// distanceEdges divides distances at a quarter, a sixteenth and so on of a locus's length.
func distanceEdges(length, populations int) []int32 {
	const shortest = 40
	cuts := 4
	if populations > 2 {
		cuts = 2 - indicator(populations >= manyPopulations)
	}
	edges := []int32{math.MaxInt32}
	for edge := length / 4; edge >= shortest && len(edges) <= cuts; edge /= 4 {
		edges = append(edges, int32(edge))
	}
	edges = append(edges, 0)
	slices.Reverse(edges)
	return edges
}

type linkageScanner struct {
	sample
	diploid bool
	edges   []int32
	common  []commonSite
}

// A commonSite has a minor allele with two copies and a tenth of the calls.
type commonSite struct {
	index    int
	position int32
	complete bool
	sum      int     // of genotypes
	scale    float64 // 1 / their variance, times individuals squared; 0 if they do not vary
}

// firsts marks each diploid's first haplotype in a word.
const firsts = 0x5555555555555555

// scan sets the sum of r² and the number of pairs in each range.
func (z *linkageScanner) scan(l *locus, out []float64) {
	common := z.commonSites(&l.Locus)
	for bin, from := range z.edges[:len(z.edges)-1] {
		sum, pairs, partner := 0.0, 0, 0
		for i := range common {
			x := &common[i]
			for partner = max(partner, i+1); partner < len(common) && common[partner].position-x.position < from; {
				partner++
			}
			if partner == len(common) {
				break
			}
			if y := &common[partner]; y.position-x.position < z.edges[bin+1] {
				r2, defined := z.correlate(&l.Locus, x, y)
				sum, pairs = sum+r2, pairs+defined
			}
		}
		out[2*bin], out[2*bin+1] = sum, float64(pairs)
	}
}

func (z *linkageScanner) commonSites(l *genotype.Locus) []commonSite {
	z.common = resized(z.common, l.Sites())
	n := 0
	for site, at := range l.Positions {
		x := z.count(l, site)
		z.common[n] = commonSite{index: site, position: at, complete: x.n == z.size(), sum: x.c}
		n += indicator(x.minor() >= max(2, (x.n+9)/10))
	}
	for i := range z.common[:n] {
		if x := &z.common[i]; z.diploid && x.complete {
			x.scale = quotient(1, float64(z.size()/2*z.product(l, x.index, x.index)-x.sum*x.sum))
		}
	}
	return z.common[:n]
}

// product is the sum over diploids of their genotypes at two sites, multiplied.
func (z *linkageScanner) product(l *genotype.Locus, i, j int) (sum int) {
	for w, mask := range z.mask {
		x, y := l.Alleles[i*l.Words+z.word+w]&mask, l.Alleles[j*l.Words+z.word+w]
		sum += bits.OnesCount64(x&y) + bits.OnesCount64(x&(y>>1&firsts|y&firsts<<1))
	}
	return sum
}

// correlate is r² of two sites' genotypes, over the individuals that are called at both.
func (z *linkageScanner) correlate(l *genotype.Locus, a, b *commonSite) (r2 float64, defined int) {
	if !z.diploid {
		return z.rSquared(l, a.index, b.index)
	}
	product := z.product(l, a.index, b.index)
	if a.complete && b.complete {
		covariance, scale := float64(z.size()/2*product-a.sum*b.sum), a.scale*b.scale
		return covariance * covariance * scale, indicator(scale > 0)
	}
	var n, sumX, sumY, homX, homY int
	for w, mask := range z.mask {
		i, j := a.index*l.Words+z.word+w, b.index*l.Words+z.word+w
		called := mask &^ (l.Missing[i] | l.Missing[j])
		x, y := l.Alleles[i]&called, l.Alleles[j]&called
		n += bits.OnesCount64(called & firsts)
		sumX += bits.OnesCount64(x)
		sumY += bits.OnesCount64(y)
		homX += bits.OnesCount64(x & (x >> 1) & firsts)
		homY += bits.OnesCount64(y & (y >> 1) & firsts)
	}
	return squaredCorrelation(n*product-sumX*sumY, n*(sumX+2*homX)-sumX*sumX, n*(sumY+2*homY)-sumY*sumY)
}
