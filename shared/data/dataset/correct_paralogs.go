package dataset

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/demeflow/demeflow/shared/data/evidence"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/format/regions"
)

// A stretch is a short locus, or a part of a long one, that is kept or removed as a whole.
type stretch struct {
	of    *locus
	span  regions.Span
	least float64 // the least chance of any SNP's heterozygotes, among SNPs that have them in nearly all
	depth float64 // reads a call; 0 when unknown
}

// removeParalogs removes the loci that hold two copies of a sequence, whose fixed differences are
// heterozygous in everyone. It reports whether there were any.
func (c *correction) removeParalogs() bool {
	levels := []float64{0.15, 0.03, 1e-2, 1e-3, 1e-4, 1e-6}
	stretches, byChance := c.stretches(levels)
	var depths []float64
	for _, s := range stretches {
		depths = append(depths, s.depth)
	}
	usual := median(depths)
	// Among a few individuals a true SNP is often heterozygous in all, and only with the depth does that tell.
	for _, floor := range []float64{0, 1.5 * usual} {
		share := 0.0
		for _, depth := range depths {
			if depth >= floor {
				share += 1 / float64(len(depths))
			}
		}
		for i, level := range levels {
			flagged := slices.DeleteFunc(slices.Clone(stretches), func(s stretch) bool { return s.least > level || s.depth < floor })
			expected := share*byChance[i] + 1e-9
			if n := float64(len(flagged)); n >= 8*expected && n >= max(3, 0.001*float64(len(stretches))) &&
				(distuv.Poisson{Lambda: expected}).Survival(n-1) < 1e-6 {
				return c.removeStretches(withAsDeep(flagged, stretches, usual), len(stretches))
			}
		}
	}
	return false
}

// stretches returns those with SNPs, and how many would reach each level by chance.
func (c *correction) stretches(levels []float64) (all []stretch, byChance []float64) {
	const longest, part = 2000, 500 // bases
	byChance = make([]float64, len(levels))
	type chances struct {
		own     float64
		reaches []float64
	}
	known := map[evidence.Genotypes]chances{}
	chancesOf := func(g evidence.Genotypes) chances {
		k, ok := known[g]
		if !ok {
			k = chances{1, make([]float64, len(levels))}
			p := 0.0 // of so many heterozygotes or more
			for other := (evidence.Genotypes{Called: g.Called, Heterozygous: g.Minor(), Derived: g.Derived}); nearlyAll(other); {
				p += other.Chance()
				if other == g {
					k.own = p
				}
				for i, level := range levels {
					if p <= level {
						k.reaches[i] = p
					}
				}
				if other.Heterozygous -= 2; p > levels[0] {
					break
				}
			}
			known[g] = k
		}
		return k
	}
	for i := range c.loci {
		l := &c.loci[i]
		var snps float64
		for k := range l.sites {
			s := &l.sites[k]
			if s.reason != snp || s.pos < l.Start {
				continue
			}
			if n := len(all); n == 0 || all[n-1].of != l || s.pos >= all[n-1].span.End {
				span := l.Span
				if l.Len() > longest {
					span.Start = s.pos - (s.pos-l.Start)%part
					span.End = min(span.Start+part, l.End)
				}
				all, snps = append(all, stretch{of: l, span: span, least: 1}), 0
			}
			last := &all[len(all)-1]
			snps++
			last.depth += (float64(s.depth) - last.depth) / snps
			if g := c.genotypes(s); nearlyAll(evidence.Genotypes{Called: g.Called, Heterozygous: g.Minor()}) {
				k := chancesOf(g)
				for j, p := range k.reaches {
					if last.least > levels[j] { // A locus is flagged once.
						byChance[j] += p
					}
				}
				last.least = min(last.least, k.own)
			}
		}
	}
	return all, byChance
}

func nearlyAll(g evidence.Genotypes) bool { return g.Called >= 4 && 10*g.Heterozygous >= 7*g.Called }

// withAsDeep adds the stretches that are as deep as the flagged ones, where those stand out by their
// depth. Copies with no fixed difference show only so.
func withAsDeep(flagged, all []stretch, usual float64) []stretch {
	var depths []float64
	for _, s := range flagged {
		depths = append(depths, s.depth)
	}
	theirs := median(depths)
	if usual == 0 || theirs < 1.5*usual {
		return flagged
	}
	deep := slices.DeleteFunc(slices.Clone(all), func(s stretch) bool { return s.depth < (usual+theirs)/2 })
	if len(deep) > 3*len(flagged) {
		return flagged
	}
	return append(deep, slices.DeleteFunc(flagged, func(s stretch) bool { return s.depth >= (usual+theirs)/2 })...)
}

func (c *correction) removeStretches(flagged []stretch, all int) bool {
	if 3*len(flagged) > all {
		c.doubt("data.vcf", finding.HeterozygoteExcess, finding.Fields{"loci": len(flagged), "all": all})
		return false
	}
	if !c.corrects(finding.Paralogs, finding.Fields{"loci": len(flagged)}, "They were left out, with their bases.") {
		return false
	}
	for _, s := range flagged {
		for k := range s.of.sites {
			if at := &s.of.sites[k]; at.alleles != none && at.pos >= s.span.Start && at.pos < s.span.End {
				c.leaveOut(at, paralogous)
			}
		}
		s.of.masked = regions.Merge(append(s.of.masked, s.span))
	}
	c.loci = slices.DeleteFunc(c.loci, func(l locus) bool { return l.callable() == 0 })
	return true
}

func median(x []float64) float64 {
	if len(x) == 0 {
		return math.NaN()
	}
	return slices.Sorted(slices.Values(x))[len(x)/2]
}
