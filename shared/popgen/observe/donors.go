package observe

import (
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// A Census counts the observed SNPs from before the filters, for [Layout.ChooseDonors].
// The zero value is ready.
type Census struct {
	snps    []int32          // by locus
	sites   map[[2]int32]int // by missing calls and copies of allele 1
	written []float64        // by locus
}

// Add takes the next locus, whose sites all vary among their calls. written is the differences between two individuals'
// haplotypes there as the VCF has them, in all its samples and before any call is set aside.
func (c *Census) Add(l *genotype.Locus, written float64) {
	if c.sites == nil {
		c.sites = map[[2]int32]int{}
	}
	c.snps, c.written = append(c.snps, int32(l.Sites())), append(c.written, written)
	for site := range l.Positions {
		gaps := 0
		if len(l.Missing) > 0 {
			gaps = ones(l.Gaps(site))
		}
		c.sites[[2]int32{int32(gaps), int32(ones(l.Column(site)))}]++
	}
}

// ChooseDonors sets Donors.
//
// A locus with many gaps is the less likely to show a SNP, so the loci without records have more
// gaps than those with. Borrowing evenly would give the simulations too many calls, and make every
// size too small. Instead the loci with each number of calls are estimated from their SNPs, over
// the SNPs that one such locus yields, and those with records lend to the rest.
func (l *Layout) ChooseDonors(census *Census) {
	l.Donors = nil
	loci := l.lociWithRecords()
	if !l.hasRecords() || len(loci) == l.Loci || len(census.snps) != l.Loci {
		return
	}
	classes, classOf := l.coverageClasses(loci, census)
	oneEach := slices.Max(census.snps) == 1
	blank := census.blankLoci(loci, classOf)
	// Yields are relative. Their scale, θ, is set so that all loci are accounted for.
	low, high := 1e-12, 1e12
	for range 64 {
		theta, unseen := math.Sqrt(low*high), 0.0
		for _, c := range classes {
			unseen += c.unseen(theta, oneEach)
		}
		if unseen+blank > float64(l.Loci-len(loci)) {
			low = theta
		} else {
			high = theta
		}
	}
	weights, total := make([]float64, len(loci)), 0.0
	for i, class := range classOf {
		weights[i] = classes[class].unseen(low, oneEach) / classes[class].recorded
		if class == 0 {
			weights[i] = blank / classes[0].recorded
		}
		total += weights[i]
	}
	if total == 0 {
		return
	}
	// Systematic sampling turns the weights into a list to draw from evenly.
	draws, sum := float64(max(4096, 4*len(loci))), 0.0
	for i, weight := range weights {
		for sum += weight; float64(len(l.Donors))+0.5 < sum/total*draws; {
			l.Donors = append(l.Donors, loci[i])
		}
	}
}

// blankLoci estimates the loci without records that have no call left, as under min_depth or among a few of the VCF's samples.
// The recorded ones show no SNP to be counted by. Their share of the diversity as written is their share of all loci, however
// few or shallow their calls were.
func (c *Census) blankLoci(loci []int32, classOf []int) float64 {
	var blank, all, recorded float64
	for i, locus := range loci {
		all += c.written[locus]
		if classOf[i] == 0 {
			blank, recorded = blank+c.written[locus], recorded+1
		}
	}
	if blank == 0 {
		return 0
	}
	return min(max(0, blank/all*float64(len(c.snps))-recorded), float64(len(c.snps)-len(loci)))
}

// A coverageClass is the loci whose records have about the same number of calls.
type coverageClass struct {
	recorded float64 // loci
	snps     float64
	yield    float64 // SNPs that reach the VCF, over those with the most calls
}

// unseen estimates the class's loci without records.
func (c coverageClass) unseen(theta float64, oneEach bool) float64 {
	if c.snps == 0 || c.yield == 0 {
		return 0
	}
	perLocus := theta * c.yield
	if oneEach {
		// The chance of any SNP, taking their number to be negative binomial with about the
		// spread that the coalescent gives to the length of a tree.
		const shape = 4
		perLocus = -math.Expm1(-shape * math.Log1p(perLocus/shape))
	}
	return max(0, c.snps/perLocus-c.recorded)
}

func (l *Layout) coverageClasses(loci []int32, census *Census) (classes []coverageClass, classOf []int) {
	haplotypes, records := l.Panel.Haplotypes(), &l.Records.All
	for _, yield := range census.yields(NewSieve(l).fewestMinor) {
		classes = append(classes, coverageClass{yield: yield})
	}
	for _, locus := range loci {
		first, end := l.Records.Span(int(locus))
		gaps := float64(ones(records.Missing[first*records.Words:end*records.Words])) / float64(end-first)
		n := haplotypes - int(math.Round(gaps))
		classes[n].recorded++
		classes[n].snps += float64(census.snps[locus])
		classOf = append(classOf, n)
	}
	return classes, classOf
}

// yields returns the relative number of SNPs that each number of calls would show. It removes one
// call at a time from the better covered sites, and sees what share of them stay in sight. So it
// follows the data's own spectrum, whatever the history.
//
// declared is the least minor count that the analysis keeps. The VCF has passed that filter only
// as far as it lacks rarer sites.
func (c *Census) yields(declared []int32) []float64 {
	haplotypes := len(declared) - 1
	byCalls := make([][][2]int32, haplotypes+1)
	for kind := range c.sites {
		byCalls[haplotypes-int(kind[0])] = append(byCalls[haplotypes-int(kind[0])], kind)
	}
	yields, spectrum := make([]float64, haplotypes+1), make([]float64, haplotypes+2) // symmetric, by copies
	yield, floor, total := 1.0, int(declared[haplotypes]), 0.0
	for n := haplotypes; n >= 2; n-- {
		before, earlier := total, floor
		floor = min(floor, int(declared[n]))
		for _, kind := range byCalls[n] {
			floor = max(1, min(floor, int(kind[1]), n-int(kind[1])))
		}
		// Rarer sites come into sight as the floor falls. They are taken to go as 1/copies.
		for copies := floor; copies < earlier && total > 0; copies++ {
			spectrum[copies] = spectrum[earlier] * float64(earlier) / float64(copies)
			spectrum[n+1-copies] = spectrum[copies]
		}
		total = 0
		for copies := range n + 1 {
			spectrum[copies] = (spectrum[copies]*float64(n+1-copies) + spectrum[copies+1]*float64(copies+1)) / float64(n+1)
			if min(copies, n-copies) < floor {
				spectrum[copies] = 0
			}
			total += spectrum[copies]
		}
		if before > 0 {
			yield *= total / before
		}
		yields[n] = yield
		// The map's order must not reach a floating-point sum.
		slices.SortFunc(byCalls[n], func(a, b [2]int32) int { return int(a[1] - b[1]) })
		for _, kind := range byCalls[n] {
			sites := float64(c.sites[kind])
			spectrum[kind[1]] += sites
			spectrum[n-int(kind[1])] += sites
			total += 2 * sites
		}
	}
	return yields
}
