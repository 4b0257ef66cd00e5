package dataset

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/demeflow/demeflow/shared/data/audit"
	"github.com/demeflow/demeflow/shared/data/evidence"
	"github.com/demeflow/demeflow/shared/finding"
)

// A mating is a population's heterozygotes, against those that random mating within each of its groups gives.
type mating struct {
	name       string
	first, end int // individuals
	groups     [][]uint64

	all            evidence.Deficit
	deep           [2]evidence.Deficit // at the loci that are read deeply: with few missing calls, and with many
	seen, expected []float64           // by individual
	f, se          float64
}

// mirrorHomozygosity measures F_IS, tells its causes apart, and if asked has the simulations mirror them.
func (c *correction) mirrorHomozygosity(mirror bool) {
	matings := c.measureMating()
	if !mirror {
		return
	}
	var shared float64
	if c.assembled() { // The loci that would show null alleles have been left out.
		shared = c.splitDeficit(matings)
	} else {
		shared = c.mirrorDropout(matings)
	}
	coefficients := make([]float64, c.Layout.Panel.Individuals())
	var found []string
	se := 0.0
	for _, m := range matings {
		if own := (m.f - shared) / (1 - shared); own > 0.02 && own > 4*m.se && (shared == 0 || own > 0.05) {
			m.coefficients(coefficients[m.first:m.end], own)
			found = append(found, fmt.Sprintf("%.2f in %s", m.f, m.name))
			se = max(se, m.se)
		}
	}
	if len(found) > 0 && c.corrects(finding.Inbreeding, finding.Fields{"f_is": found}, "The simulated individuals are inbred as much.") {
		c.Layout.Inbreeding = coefficients
		c.uncertain(se)
	}
}

func (c *correction) measureMating() (matings []*mating) {
	panel := c.Layout.Panel
	for p, pop := range panel.Populations {
		first, end := panel.Range(p)
		members := panel.Mask(first, end)
		m := &mating{name: pop.Name, first: first / 2, end: end / 2, groups: [][]uint64{members}}
		var whole evidence.Deficit
		for site := range c.snps.All.Sites() {
			if !c.mayBeFalse(site) {
				whole.Add(float64(site)/float64(c.snps.All.Sites()), c.count(site, members))
			}
		}
		if f, se := whole.F(); se < 1 {
			c.Audit.Inbreeding = append(c.Audit.Inbreeding, audit.Inbreeding{Population: pop.Name, F: f, SE: se})
			c.divide(m, c.groups[p], f > 3*se)
		}
		c.addUp(m, c.kindsOfLoci(members))
		matings = append(matings, m)
	}
	return matings
}

// divide reports a population that falls into two groups, and judges each by itself from then on.
func (c *correction) divide(m *mating, group audit.Group, deficit bool) {
	if len(group.Members) == 0 || !deficit {
		return
	}
	one, rest := make([]uint64, c.store.words), slices.Clone(m.groups[0])
	var names []string
	for _, i := range group.Members {
		one[i/32] |= 3 << (2 * i % 64)
		rest[i/32] &^= one[i/32]
		names = append(names, c.roster.samples[i])
	}
	m.groups = [][]uint64{one, rest}
	c.Audit.Warn(finding.PooledPopulations, finding.Fields{"population": m.name, "fst": group.FST, "samples": names})
}

// kindsOfLoci returns, for each sampled locus, 1 if some members lack many calls there, 0 if few, and -1 if it is
// too shallow for them to say anything of null alleles.
func (c *correction) kindsOfLoci(members []uint64) []int {
	const deep = 12 // reads
	kinds, lacking := make([]int, len(c.sampled)), make([]float64, len(c.sampled))
	var judged []float64
	for i, l := range c.sampled {
		first, end := c.snps.Span(i)
		if first == end || slices.ContainsFunc(l.sites, func(s site) bool { return s.depth > 0 && s.depth < deep }) {
			kinds[i] = -1
			continue
		}
		called := 0
		for site := first; site < end; site++ {
			called += c.count(site, members).Called
		}
		if lacking[i] = -share(called, end-first); called == 0 {
			kinds[i] = -1
		} else {
			judged = append(judged, lacking[i])
		}
	}
	slices.Sort(judged)
	for i, x := range lacking {
		if kinds[i] == 0 && x > judged[len(judged)*2/3] {
			kinds[i] = 1
		}
	}
	return kinds
}

func (c *correction) addUp(m *mating, kinds []int) {
	all := &c.snps.All
	m.seen, m.expected = make([]float64, m.end-m.first), make([]float64, m.end-m.first)
	for _, members := range m.groups {
		each := 0.0 // the heterozygotes expected of a member with every call
		for i := range c.snps.Loci() {
			first, end := c.snps.Span(i)
			for site := first; site < end; site++ {
				g, place := c.count(site, members), float64(site)/float64(all.Sites())
				if g.Called < 2 || g.Minor() == 0 || c.mayBeFalse(site) {
					continue
				}
				if m.all.Add(place, g); kinds[i] >= 0 {
					m.deep[kinds[i]].Add(place, g)
				}
				expected := g.Expected() / float64(g.Called)
				each += expected
				for w, alleles := range all.Column(site) {
					for hets := (alleles ^ alleles>>1) & members[w] & firsts; hets != 0; hets &= hets - 1 {
						m.seen[32*w+bits.TrailingZeros64(hets)/2-m.first]++
					}
					for gaps := gapsAt(all.Missing, site*all.Words+w) & members[w] & firsts; gaps != 0; gaps &= gaps - 1 {
						m.expected[32*w+bits.TrailingZeros64(gaps)/2-m.first] -= expected
					}
				}
			}
		}
		for i := m.first; i < m.end; i++ {
			m.expected[i-m.first] += each * float64(members[i/32]>>(2*i%64)&1)
		}
	}
	m.f, m.se = m.all.F()
}

// mayBeFalse reports whether a sampled SNP is among the rare ones that errors have added to. Doubletons go with the
// singletons, since an inbred individual turns one into the other.
func (c *correction) mayBeFalse(site int) bool {
	return c.singletonsDropped && c.count(site, c.everyone).Minor() <= 2
}

func gapsAt(missing []uint64, i int) uint64 {
	if len(missing) == 0 {
		return 0
	}
	return missing[i]
}

// coefficients sets each individual's chance of identity by descent. They have a mean of f, and as much of
// their spread as is not noise.
func (m *mating) coefficients(dst []float64, f float64) {
	n, mean, spread := float64(len(dst)), 0.0, 0.0
	for i := range dst {
		dst[i] = 1 - m.seen[i]/max(m.expected[i], 1)
		mean += dst[i] / n
	}
	for _, x := range dst {
		spread += (x - mean) * (x - mean) / n
	}
	trust := max(0, 1-n*m.se*m.se/max(spread, 1e-12))
	for i, x := range dst {
		dst[i] = math.Round(1e4*min(max(f+trust*(x-mean), 0), 1)) / 1e4
	}
}
