package observe_test

import (
	"math"
	"testing"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/observe"
)

func TestInbredIndividualsCarryOneHaplotypeTwice(t *testing.T) {
	const draws = 20_000
	panel, seen := diploids(3), map[string]float64{}
	apply := mirror(t, &observe.Layout{Panel: panel, Loci: 1, Length: 10, Inbreeding: []float64{0.25, 0, 1}}, observe.Errors{})
	for range draws {
		seen[format(panel, apply(0, "3:101001 5:010110"))]++
	}
	wantShare(t, "outbred", seen["3:101000 5:010111"], draws, 0.75)
	wantShare(t, "inbred", seen["3:111000 5:000111"], draws, 0.25)
}

func TestANullAlleleHidesItsHaplotype(t *testing.T) {
	const draws = 20_000
	panel, seen, rng := diploids(3), map[string]float64{}, random.New(1)
	layout := &observe.Layout{Panel: panel, Loci: 1, Length: 10, Dropout: 1.5}
	layout.AddRestrictionSites(true, 0.01, &rng)
	apply := mirror(t, layout, observe.Errors{})
	for range draws {
		seen[format(panel, apply(0, "3:011001 11:101100"))]++
	}
	wantShare(t, "null", seen["3:11..01"], draws, 0.75)
	wantShare(t, "no null", seen["3:011001"], draws, 0.25)
}

// Two mutations share one of L bases with gamma rates of shape α with chance (α + 1) / (Lα + 1). On different branches they then
// leave two alleles only if they are the same change, and on one branch unless they are.
func TestMutationsShareBasesAsGammaRatesImply(t *testing.T) {
	const draws, shared, same = 40_000, 1.5 / 3, 0.6*0.6 + 2*0.2*0.2
	panel := diploids(2)
	apply := mirror(t, &observe.Layout{Panel: panel, Loci: 1, Length: 4, Hits: observe.Hits{Shape: 0.5, Transitions: 0.6}}, observe.Errors{})
	var apart, alike [3]float64
	for range draws {
		apart[apply(0, "1:1000 2:0100").Sites()]++
		alike[apply(0, "1:1100 2:1100").Sites()]++
	}
	wantShare(t, "two SNPs", apart[2], draws, 1-shared)
	wantShare(t, "a doubleton", apart[1], draws, shared*same)
	wantShare(t, "undone", alike[0], draws, shared*same)
}

func TestOnlyTheGapsThatNullAllelesExplainAreGivenBack(t *testing.T) {
	const loci = 1000
	panel, rng := diploids(10), random.New(1)
	var texts []string
	for i := range loci {
		texts = append(texts, "0:..000000000000000000")
		if i%50 == 0 {
			texts[i] = "0:................0000"
		}
	}
	layout := &observe.Layout{Panel: panel, Loci: loci, Length: 10, Dropout: 6, Records: records(panel, texts...)}
	layout.AddRestrictionSites(false, 0.1, &rng)
	var left [2]float64 // missing individuals at a usual locus, and at the others
	for i, gaps := range layout.Records.All.Missing {
		for ; gaps != 0; gaps &= gaps - 1 {
			if i%50 == 0 {
				left[1] += 0.5 / 20
			} else {
				left[0] += 0.5 / 980
			}
		}
	}
	if math.Abs(left[0]-1) > 0.15 || left[1] > 2 {
		t.Errorf("of 1 and 8 missing individuals, %v are left", left)
	}
}
