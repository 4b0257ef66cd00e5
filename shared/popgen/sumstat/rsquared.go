package sumstat

import (
	"math/bits"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// rSquared is the squared correlation of two sites' alleles over the sample's haplotypes that are
// called at both. It is undefined unless both sites segregate among those.
func (s *sample) rSquared(l *genotype.Locus, i, j int) (r2 float64, defined int) {
	x, y := l.Column(i)[s.word:], l.Column(j)[s.word:]
	var n, cx, cy, both int
	for w, called := range s.mask {
		if len(l.Missing) > 0 {
			called &^= l.Gaps(i)[s.word+w] | l.Gaps(j)[s.word+w]
		}
		n += bits.OnesCount64(called)
		cx += bits.OnesCount64(x[w] & called)
		cy += bits.OnesCount64(y[w] & called)
		both += bits.OnesCount64(x[w] & y[w] & called)
	}
	return squaredCorrelation(n*both-cx*cy, cx*(n-cx), cy*(n-cy))
}

func squaredCorrelation(covariance, varianceX, varianceY int) (r2 float64, defined int) {
	c := float64(covariance)
	return c * c / (float64(varianceX)*float64(varianceY) + tiny), indicator(min(varianceX, varianceY) > 0)
}

// setMean sets a mean and its flag.
func setMean(out []float64, sum float64, n int) {
	out[0], out[1] = sum/(float64(n)+tiny), float64(min(n, 1))
}

// buildZnS declares the mean r² over all pairs of a sample's segregating sites (Kelly 1997).
func buildZnS(b *builder) {
	for _, s := range b.samples() {
		first := b.scan(key("zns", s.index), 2, func() scanner { return (&znsScanner{sample: s}).scan })
		b.perLocus("zns"+s.suffix, first, first+1)
	}
}

type znsScanner struct {
	sample
	sites   []znsSite
	columns []uint64 // the sample's part of each site's column
	both    []uint64 // haplotypes with allele 1 at one site and at each before it, beyond the first word
}

type znsSite struct {
	index, ones int
	first       uint64  // word of its column
	scale       float64 // 1 / (c(n−c))
}

func (z *znsScanner) scan(l *locus, out []float64) {
	z.sites, z.columns = z.sites[:0], z.columns[:0]
	complete := true
	for site := range l.Sites() {
		if x := z.count(&l.Locus, site); x.segregates() {
			complete = complete && x.n == z.size()
			z.sites = append(z.sites, znsSite{site, x.c, l.Column(site)[z.word] & z.mask[0], 1 / float64(x.c*(x.n-x.c))})
			for w, mask := range z.mask {
				z.columns = append(z.columns, l.Column(site)[z.word+w]&mask)
			}
		}
	}
	if complete {
		setMean(out, z.sumComplete(), len(z.sites)*(len(z.sites)-1)/2)
		return
	}
	sum, pairs := 0.0, 0
	for i, x := range z.sites {
		for _, y := range z.sites[:i] {
			r2, defined := z.rSquared(&l.Locus, x.index, y.index)
			sum, pairs = sum+r2, pairs+defined
		}
	}
	setMean(out, sum, pairs)
}

// sumComplete needs one count and no division for a pair, since every pair has the same haplotypes.
func (z *znsScanner) sumComplete() (sum float64) {
	n, words := z.size(), len(z.mask)
	z.both = resized(z.both, len(z.sites))
	clear(z.both)
	for i, x := range z.sites {
		both := z.both[:i]
		if words > 1 {
			clear(both)
		}
		for w := 1; w < words; w++ {
			addCounts(both, z.columns[w:], words, z.columns[i*words+w], 1)
		}
		sum += x.scale * covariances(x, z.sites[:i], both, n)
	}
	return sum
}

// covariances adds up a site's squared covariances with others, each over the other's variance.
func covariances(x znsSite, others []znsSite, both []uint64, n int) (sum float64) {
	for j := range others {
		y := &others[j]
		c := float64(n*(bits.OnesCount64(x.first&y.first)+int(both[j])) - x.ones*y.ones)
		sum += c * c * y.scale
	}
	return sum
}

// buildLDR declares the mean r² over pairs of sites 9 to 11 kb apart (Li & Jakobsson 2012).
func buildLDR(b *builder) {
	const nearest, farthest = 9_000, 11_000
	populations := b.populations
	first := b.scan("LDR", 2*len(populations), func() scanner {
		var pairs [][2]int
		return func(l *locus, out []float64) {
			pairs = pairs[:0]
			from := 0
			for i, at := range l.Positions {
				for from < l.Sites() && l.Positions[from]-at < nearest {
					from++
				}
				for j := from; j < l.Sites() && l.Positions[j]-at <= farthest; j++ {
					pairs = append(pairs, [2]int{i, j})
				}
			}
			for k := range populations {
				sum, n := 0.0, 0
				for _, p := range pairs {
					r2, defined := populations[k].rSquared(&l.Locus, p[0], p[1])
					sum, n = sum+r2, n+defined
				}
				setMean(out[2*k:], sum, n)
			}
		}
	})
	for k, s := range populations {
		b.perLocus("LDR"+s.suffix, first+slot(2*k), first+slot(2*k+1))
	}
}
