package observe

import (
	"math"
	"slices"
)

// A verdict is what the genotype caller makes of one individual's reads at a site.
type verdict uint8

const (
	carries0  verdict = 1 << iota // the genotype has allele 0
	carries1                      // and allele 1
	supports0                     // the reads are enough to report allele 0 at all
	supports1
	unsure // the call is dropped
)

// A caller holds the verdict for each depth and number of reads of allele 1.
//
// The genotype is the most likely one. Like real callers, it does not know the true error rate:
// it assumes 1%, and reports an allele only if some carrier has two reads of it. Reads that are
// declared to be perfect are all believed.
type caller [MaxDepth + 1][]verdict

func newCaller(ploidy, minGQ int, perfect bool) *caller {
	wrong, fewest := 0.01/3, 2
	if perfect {
		wrong, fewest = 1e-300, 1
	}
	c := new(caller)
	logRight, logWrong := math.Log10(1-wrong), math.Log10(wrong)
	for depth := range c {
		c[depth] = make([]verdict, depth+1)
		for ones := range c[depth] {
			zeros := depth - ones
			likelihoods := [3]float64{
				float64(zeros)*logRight + float64(ones)*logWrong,
				float64(ones)*logRight + float64(zeros)*logWrong,
				math.Inf(-1),
			}
			if ploidy == 2 {
				likelihoods[2] = -float64(depth) * math.Ln2 / math.Ln10
			}
			ranked := likelihoods
			slices.Sort(ranked[:])
			v := verdict(slices.Index(likelihoods[:], ranked[2]) + 1)
			tied := depth == 0 || ploidy == 1 && ones == zeros
			if !tied && v&carries0 != 0 && zeros >= fewest {
				v |= supports0
			}
			if !tied && v&carries1 != 0 && ones >= fewest {
				v |= supports1
			}
			if quality := math.Round(10 * (ranked[2] - ranked[1])); tied || quality < float64(minGQ) {
				v |= unsure
			}
			c[depth][ones] = v
		}
	}
	return c
}
