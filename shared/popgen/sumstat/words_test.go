package sumstat

import (
	"math"
	"testing"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

func TestEveryStatisticHasItsOwnWords(t *testing.T) {
	all := []string{"w", "low_land", "low", "east"}
	for k := 1; k <= len(all); k++ {
		panel := genotype.Panel{Ploidy: 2}
		for _, name := range all[:k] {
			panel.Populations = append(panel.Populations, genotype.Population{Name: name, Individuals: 6})
		}
		for _, class := range classes() {
			if class.populations > k {
				continue
			}
			set, err := NewSet(Config{
				Panel: panel, Names: []string{class.name}, Moments: []string{"mean", "variance"}, Length: 5000, Phased: true, Polarised: true,
			})
			if err != nil {
				t.Fatal(err)
			}
			seen := map[string]bool{}
			for _, name := range set.Names() {
				n, ok := ParseName(name, all[:k])
				if !ok || n.Kind() == "" || seen[n.String()] || n.Class != class.name && name != "theta_w" {
					t.Errorf("%s reads as %+v: %s", name, n, n)
				}
				seen[n.String()] = true
			}
		}
	}
	n, _ := ParseName("jsfs_low_none_low_land_low", all)
	if want := "share of SNPs with an allele uncommon in low_land and absent in low"; n.String() != want {
		t.Errorf("got %q, want %q", n, want)
	}
}

// With a locus to a block, the jackknife's error of a mean is exactly √(variance/loci).
func TestJackknifeOfAMeanIsItsStandardError(t *testing.T) {
	const loci = 200
	panel := genotype.Panel{Ploidy: 2, Populations: []genotype.Population{{Name: "a", Individuals: 4}}}
	set, err := NewSet(Config{Panel: panel, Names: []string{"pi"}, Tabulate: true, Length: 100})
	if err != nil {
		t.Fatal(err)
	}
	rng, jackknife := random.New(1), set.NewJackknife(loci+5)
	var all genotype.Block
	all.Reset(1)
	for i := range loci {
		locus := genotype.Locus{Words: 1}
		for site := range rng.IntN(4) {
			locus.Positions, locus.Alleles = append(locus.Positions, int32(site)), append(locus.Alleles, uint64(1+rng.IntN(254)))
		}
		jackknife.Add(i, &locus)
		all.Append(&locus)
	}
	want := math.Sqrt(set.Table(set.NewSummariser().Block(&all, false))[0].Variance / loci)
	if got := jackknife.Errors()[0]; !(math.Abs(got/want-1) < 1e-9) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheDefaultSetCombinesWithEveryF(t *testing.T) {
	panel := genotype.Panel{Ploidy: 2}
	for i, name := range []string{"a", "b", "c", "d", "e", "f"} {
		panel.Populations = append(panel.Populations, genotype.Population{Name: name, Individuals: 3})
		if _, err := NewSet(Config{Panel: panel, Names: []string{"default", "f2", "f3", "f4"}[:min(i+1, 4)], Length: 100}); err != nil {
			t.Error(err)
		}
	}
}
