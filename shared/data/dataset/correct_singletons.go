package dataset

import (
	"math"

	"github.com/demeflow/demeflow/shared/data/evidence"
	"github.com/demeflow/demeflow/shared/finding"
)

// dropSingletons leaves the rarest SNPs out of the data and the simulations alike, where many may be false and no reads say which.
// A sudden expansion adds singletons as errors do, so their number alone never counts as a flaw.
func (c *correction) dropSingletons() {
	panel, filter := c.Layout.Panel, &c.Layout.Filter
	if filter.LeastMinor(panel.Haplotypes()) > 1 {
		return
	}
	var singletons, commoner evidence.Changes
	doubletons := 0.0
	for s := range c.allSNPs {
		switch c.genotypes(s).Minor() {
		case 1:
			singletons.Add(s.flags&transition != 0)
		case 2:
			doubletons++
		default:
			commoner.Add(s.flags&transition != 0)
		}
	}
	surplus, sign := singletons.SNPs*singletons.False(commoner), fewTransitions
	if surplus == 0 && c.readsJudged {
		return
	}
	byCounts, populations, growth := c.surplusSingletons()
	if surplus == 0 && byCounts > 0 {
		odds := singletons.ErrorOdds(commoner, min(byCounts/singletons.SNPs, 1))
		if sign, growth = c.explainSingletons(odds, populations, growth); growth {
			c.note("Singletons are in excess, and are taken as growth, since %s. False heterozygotes would add to them: "+
				"a run with `min_mac: 2` shows what rests on them.", sign)
		}
	}
	if !growth {
		surplus = max(surplus, byCounts)
	}
	if surplus == 0 {
		return
	}
	// Two errors at one base make a doubleton, and one at a true singleton does too.
	rate, least := surplus/c.bases(), 2
	if surplus*rate/2 > 0.03*doubletons && panel.Haplotypes() >= 12 {
		least = 3
	}
	const done = "SNPs with under %d copies of the minor allele were left out, of the data and the simulations alike."
	kind, fields := finding.SingletonsInDoubt, finding.Fields{"percent": 100 * min(surplus/singletons.SNPs, 1), "min_mac": least}
	if sign != "" {
		kind, fields["sign"] = finding.SingletonExcess, sign
	}
	if c.corrects(kind, fields, done, least) {
		filter.MinMAC, c.singletonsDropped = least, true
		// A removal by reads has left as many singletons as are true, though not the same ones.
		if c.falseRate == 0 {
			c.falseRate, c.falseKept = rate, true
		}
	}
}

const fewTransitions = "they have fewer transitions than other SNPs"

// explainSingletons says whether growth made a surplus of singletons in so many populations, or errors did, and what shows it.
// The sign is empty where nothing does. odds are those of [evidence.Changes.ErrorOdds].
func (c *correction) explainSingletons(odds float64, populations int, doubletonsToo bool) (sign string, growth bool) {
	const decisive = 3 // log odds: 20 to 1
	switch {
	case doubletonsToo:
		return "doubletons are too", true
	case odds > decisive:
		return fewTransitions, false
	case odds < -decisive:
		return "they have as many transitions as other SNPs", true
	case len(c.Layout.Panel.Populations) > 1 && !c.driftedApart():
		return "the populations have not drifted apart either, and one expansion explains both", true
	case odds != 0 || populations < 2:
		return "", false
	}
	return "every population has more than its other SNPs imply, though each has a history of its own", false
}

// surplusSingletons returns how many singletons exceed the trend of the spectrum, or 0 unless every population that can be judged
// has too many. It also says how many those are, and whether their doubletons are in excess too.
func (c *correction) surplusSingletons() (surplus float64, populations int, doubletonsToo bool) {
	panel := c.Layout.Panel
	var sum, weights float64
	var pooled evidence.Singletons
	for p := range panel.Populations {
		var counts evidence.Singletons
		members := panel.Mask(panel.Range(p))
		for site := range c.snps.All.Sites() {
			counts.Add(c.count(site, members))
		}
		excess, se := counts.Excess()
		if math.IsInf(se, 1) {
			continue
		}
		if excess < se/2 {
			return 0, 0, false
		}
		pooled.Join(&counts)
		populations++
		sum, weights, surplus = sum+excess/(se*se), weights+1/(se*se), surplus-counts.Count()*math.Expm1(-excess)
	}
	if weights == 0 || sum/weights < math.Log(1.1) || sum/math.Sqrt(weights) < 2.8 {
		return 0, 0, false
	}
	return surplus * float64(c.seen.reasons[snp]) / float64(c.snps.All.Sites()), populations, pooled.Growth()
}

// driftedApart reports whether the populations evidently differ at the SNPs that are no singletons.
func (c *correction) driftedApart() bool {
	const least = 0.005 // G_ST, of two populations that have been apart for a fiftieth of their size in generations
	panel, sites := c.Layout.Panel, c.snps.All.Sites()
	var within evidence.Deficit
	for p := range panel.Populations {
		members := panel.Mask(panel.Range(p))
		for site := range sites {
			if all, own := c.count(site, c.everyone), c.count(site, members); all.Minor() > 1 && own.Called > 1 {
				within.AddPart(float64(site)/float64(sites), own, all)
			}
		}
	}
	gst, se := within.F()
	return gst > least+2*se
}
