package dataset

import (
	"math"
	"math/bits"
	"slices"

	"github.com/demeflow/demeflow/shared/data/evidence"
	"github.com/demeflow/demeflow/shared/finding"
)

// mostFalse is the most carriers that a false SNP is taken to have.
const mostFalse = 3

// balance returns the class of an allele's share of reads, at a SNP of REF and the first ALT: the minor allele's mean
// over its heterozygotes if it is rare, and otherwise ALT's in one of them.
func (g *gatherer) balance(pos int64) int8 {
	var calls evidence.Genotypes
	for w, called := range g.called {
		calls.Called += bits.OnesCount64(called & firsts)
		calls.Derived += bits.OnesCount64(called & g.carriers(1)[w])
		calls.Heterozygous += bits.OnesCount64(called & g.hets[w])
	}
	skip, wanted := 0, calls.Heterozygous
	if carriers(calls) == 0 && wanted > 0 {
		skip, wanted = int(uint64(pos)%uint64(wanted)), 1
	}
	sum, n := 0.0, 0
	for w, called := range g.called {
		for hets := called & g.hets[w]; hets != 0 && n < wanted; hets &= hets - 1 {
			if skip--; skip >= 0 {
				continue
			}
			ref, alt := g.line.Reads(32*w + bits.TrailingZeros64(hets)/2)
			if ref+alt == 0 {
				return evidence.NoBalance
			}
			sum, n = sum+evidence.Balance(alt, ref), n+1
		}
	}
	if n == 0 {
		return evidence.NoBalance
	}
	// Common SNPs go by ALT, as most rare ones do, so that a bias of the mapping towards REF is in both.
	if calls.Derived > calls.Called && carriers(calls) > 0 {
		sum = -sum
	}
	return evidence.BalanceClass(sum / float64(n))
}

// carriers returns the heterozygotes of a SNP that is rare enough to be nothing but errors, or else 0.
func carriers(g evidence.Genotypes) int {
	if g.Heterozygous == g.Minor() && g.Heterozygous <= mostFalse {
		return g.Heterozygous
	}
	return 0
}

// carrierOfSingleton returns the function that finds the population of a SNP's only heterozygote.
func (c *correction) carrierOfSingleton() func(*site) int {
	panel := c.Layout.Panel
	var members [][]uint64
	for p := range panel.Populations {
		members = append(members, panel.Mask(panel.Range(p)))
	}
	return func(s *site) int {
		return max(0, slices.IndexFunc(members, func(m []uint64) bool { return c.genotypesOf(s, m).Heterozygous > 0 }))
	}
}

// removeFalseHeterozygotes removes as many rare SNPs, in each class of allele balance, as exceed the true
// ones there. A threshold would keep some errors and lose some true SNPs. It reports whether there were any.
func (c *correction) removeFalseHeterozygotes() bool {
	var seen, surplus [mostFalse + 1]evidence.Balances // by carriers
	for s := range c.allSNPs {
		if s.balance != evidence.NoBalance {
			seen[carriers(c.genotypes(s))].Add(s.balance)
		}
	}
	c.readsJudged = seen[0].Total() >= 300 && 2*(seen[0].Total()+seen[1].Total()) > c.seen.reasons[snp]/2
	total := 0
	for k := 1; k <= mostFalse && (k == 1 || total > 0); k++ {
		ceiling := int8(0)
		if k > 1 { // A mean of several is narrower than the common SNPs' one, so only the far tail compares.
			ceiling = -3
		}
		surplus[k] = seen[k].False(&seen[0], ceiling)
		total += surplus[k].Total()
	}
	fields := finding.Fields{"false": total, "percent": 100 * share(surplus[1].Total(), seen[1].Total())}
	if total == 0 || !c.corrects(finding.FalseHeterozygotes, fields, "That many were removed, by their share of the reads.") {
		return false
	}
	c.falseRate = float64(total) / c.bases()
	// The true singletons are counted from about half of them, and weigh about twice as much as other SNPs.
	c.uncertain(2 * math.Sqrt(float64(seen[1].Total()-surplus[1].Total())) / float64(max(c.seen.reasons[snp]-total, 1)))
	// Errors fall on all samples alike, and true singletons do not, so each population loses its own number.
	carrier := c.carrierOfSingleton()
	singletons := make([]evidence.Balances, len(c.Layout.Panel.Populations))
	for s := range c.allSNPs {
		if s.balance != evidence.NoBalance && carriers(c.genotypes(s)) == 1 {
			singletons[carrier(s)].Add(s.balance)
		}
	}
	falseSingletons := make([]evidence.Balances, len(singletons))
	for p := range singletons {
		falseSingletons[p] = singletons[p].FalseAmong(&seen[1], &surplus[1])
	}
	rng := c.stream(forErrors)
	for s := range c.allSNPs {
		if s.balance == evidence.NoBalance {
			continue
		}
		k := carriers(c.genotypes(s))
		left, wanted := seen[k].At(s.balance), surplus[k].At(s.balance)
		if k == 1 {
			p := carrier(s)
			left, wanted = singletons[p].At(s.balance), falseSingletons[p].At(s.balance)
		}
		if *wanted > 0 && rng.IntN(*left) < *wanted {
			*wanted--
			c.leaveOut(s, erroneous)
		}
		*left--
	}
	return true
}
