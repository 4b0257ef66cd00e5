package dataset

import (
	"fmt"
	"math/bits"
	"slices"
	"testing"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// sequenced calls genotypes from reads, as in RAD-seq: depth varies far more between loci than between samples, an allele
// needs two reads, and a site that no call shows to vary has no record.
func sequenced(depth float64) func(row, *random.Stream) []row {
	return func(r row, _ *random.Stream) []row {
		const assembled = 1.5                  // reads a sample, without which a locus would not be among those surveyed
		rng := random.New(uint64(r.locus), 99) // A read spans its locus.
		mean := assembled + (depth-assembled)*rng.Gamma(1.5)/1.5
		var seen [2]bool
		r.head[8] = "GT:DP:AD"
		for i, call := range r.calls {
			var reads [2]int
			for _, allele := range []byte{call[0], call[2]} {
				reads[allele-'0'] += rng.Poisson(mean / 2 * (0.6 + 0.2*float64(i%5)))
			}
			ref, alt := reads[0] >= 2, reads[1] >= 2
			seen = [2]bool{seen[0] || ref, seen[1] || alt}
			called := map[[2]bool]string{{true, false}: "0/0", {true, true}: "0/1", {false, true}: "1/1", {}: "./."}[[2]bool{ref, alt}]
			r.calls[i] = fmt.Sprintf("%s:%d:%d,%d", called, reads[0]+reads[1], reads[0], reads[1])
		}
		if seen != [2]bool{true, true} {
			return nil
		}
		return []row{r}
	}
}

func heterozygotes(b *genotype.Block) (n float64) {
	for _, word := range b.All.Alleles {
		n += float64(bits.OnesCount64((word ^ word>>1) & firsts))
	}
	return n
}

// Every size and time goes with the SNPs that the data has, over those that the true history gives in its layout.
// The ratio's standard error is 2% at most, so correct code fails for about one seed in 1,000. Loci that the filter leaves without a call
// would lower it by a fifth, if the loci without records did not have their share of them.
func TestDepthFilterDoesNotMoveTheEstimates(t *testing.T) {
	h := history{size: 20_000, generations: 20_000, loci: 24_000, length: 40}
	folder := spoil(h.simulate(t, ""), sequenced(20))
	for _, data := range []string{"min_depth: 10", "min_depth: 25", "min_depth: 25, invariant_loci: absent"} {
		d := mustLoad(t, folder, h.genome(), data)
		wantNear(t, data+": SNPs over the expected", float64(d.Observed.All.Sites())/float64(h.mirrored(t, d.Layout).All.Sites()), 1, 0.065)
	}
}

// The heterozygotes' standard error is about 2%, and shallow calls may miss 5% of them.
func TestAdvisedDepthInventsNoRelativesAndKeepsHeterozygosity(t *testing.T) {
	h := history{size: 50_000, generations: 20_000, loci: 12_000, length: 150}
	folder := spoil(h.simulate(t, ""), sequenced(8))
	a := analysisOf(t, folder, "data: {vcf: x.vcf, popmap: map.tsv}\ngenome: {"+h.genome()+"}")
	found, err := Survey(t.Context(), Known{VCF: a.Data.VCF, Popmap: a.Data.Popmap}, 2)
	if err != nil {
		t.Fatal(err)
	}
	i := slices.IndexFunc(found.Data, func(s Suggestion) bool { return s.Key == "min_depth" })
	if i < 0 {
		t.Fatalf("no min_depth among %v", found.Data)
	}
	d := mustLoad(t, folder, h.genome(), "min_depth: "+found.Data[i].Value)
	for _, f := range d.Audit.Inbreeding {
		wantNear(t, "F_IS of "+f.Population, f.F, 0, 0.05)
	}
	if len(d.Audit.Pairs)+len(d.Audit.Excluded) > 0 {
		t.Errorf("found the relatives %v", d.Audit.Pairs)
	}
	wantNear(t, "heterozygotes over the expected", heterozygotes(d.Observed)/heterozygotes(h.mirrored(t, d.Layout)), 1, 0.08)
}
