package sumstat_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

func TestImpossibleRequestsAreInputErrors(t *testing.T) {
	two := newPanel(2, 5, 5)
	clash := genotype.Panel{Ploidy: 2, Populations: []genotype.Population{{Name: "var", Individuals: 2}, {Name: "b", Individuals: 2}}}
	for want, config := range map[string]sumstat.Config{
		"zns needs phased haplotypes; set data.phased":             {Panel: two, Names: []string{"zns"}},
		"fwh_1 needs the ancestral allele; set data.ancestral":     {Panel: two, Names: []string{"pi", "fwh_1"}},
		"needs the ancestral allele for fwh, thomson, thomson_var": {Panel: two, Names: []string{"msabc-unphased"}},
		"list the classes that do without: [HSS, TAD, FST]":        {Panel: two, Names: []string{"li-jakobsson"}},
		"f3 needs 3 populations, but the data has 2":               {Panel: two, Names: []string{"f3"}},
		"f4 is limited to 16 populations": {Panel: newPanel(2, slices.Repeat([]int{1}, 17)...),
			Names: []string{"f4"}},
		"65 populations are sampled":                                     {Panel: newPanel(2, slices.Repeat([]int{1}, 65)...)},
		`unknown statistic "li-jacobsson"; did you mean "li-jakobsson"?`: {Panel: two, Names: []string{"li-jacobsson"}},
		`unknown statistic "pi_3"`:                                       {Panel: two, Names: []string{"pi_3"}},
		`unknown moment "skew"`:                                          {Panel: two, Moments: []string{"skew"}},
		"the samples are too small for ld":                               {Panel: newPanel(2, 3), Names: []string{"ld"}},
		"the populations' names give two statistics the name thomson_var; rename a ": {Panel: clash, Names: []string{"msabc-unphased"},
			Polarised: true},
	} {
		if _, err := sumstat.NewSet(config); !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an input error with %q", err, want)
		}
	}
}

func TestNamesFollowTheRequest(t *testing.T) {
	for _, c := range []struct{ names, moments, want string }{
		{"pi pi_1 dxy", "", "pi_1 pi_2 pi dxy_1_2"},
		{"tajd_2 fst", "mean variance", "tajd_2 var_tajd_2 fst_1_2"},
		{"fst_hbk fst_hsm_1_2", "variance", "var_fst_hbk var_fst_hsm_1_2"},
		{"li-jakobsson", "", "HHA_1 HHA_2 HAW_1 HAW_2 HSS_1 HSS_2 LDR_1 LDR_2 NOA_1 NOA_2 NPA_1 NPA_2 TAD_1 TAD_2 FST"},
	} {
		for _, tabulate := range []bool{false, true} {
			set := newSet(t, sumstat.Config{Panel: newPanel(1, 5, 5), Names: strings.Fields(c.names), Moments: strings.Fields(c.moments),
				Tabulate: tabulate})
			if got := strings.Join(set.Names(), " "); got != c.want {
				t.Errorf("%s gives %s, want %s", c.names, got, c.want)
			}
			if got := set.Finish(nil, sumstat.Sums{}); len(got) != len(set.Names()) || !math.IsNaN(got[0]) {
				t.Errorf("no loci give %v", got)
			}
		}
	}
}

func TestTheDefaultSetAddsOnlyWhatIsSafe(t *testing.T) {
	for want, config := range map[string]sumstat.Config{
		"dxy fst jsfs pi segs sfs":                {Phased: true},
		"dxy fst jsfs ld pi segs sfs":             {Linkage: true},
		"HHA NOA NPA dxy fst jsfs ld pi segs sfs": {Linkage: true, Phased: true},
		"dxy fst jsfs pi segs sfs spread":         {Spread: true},
		"dxy fst pi segs sfs ujsfs usfs":          {Polarised: true},
	} {
		config.Panel, config.Length = newPanel(2, 5, 5), 1000
		var classes []string
		for _, name := range newSet(t, config).Names() {
			classes = append(classes, strings.Split(name, "_")[0])
		}
		slices.Sort(classes)
		if got := strings.Join(slices.Compact(classes), " "); got != want {
			t.Errorf("%+v gives %s, want %s", config, got, want)
		}
	}
}

func TestTheDefaultSetStaysModerate(t *testing.T) {
	for k := 1; k <= 8; k++ {
		for _, individuals := range []int{10, 1000 / k} {
			d := sampleData{panel: newPanel(2, slices.Repeat([]int{individuals}, k)...)}
			plain, full := newSet(t, sumstat.Config{Panel: d.panel}), newSet(t, everything(d))
			t.Logf("%d populations of %d: %d statistics, or %d with every addition", k, individuals, len(plain.Names()), len(full.Names()))
			if max(plain.Terms(), len(plain.Names())) > 160 || max(full.Terms(), len(full.Names())) > 270 {
				t.Errorf("%d populations of %d: too many, with %d and %d terms", k, individuals, plain.Terms(), full.Terms())
			}
		}
	}
}

func TestColumnsFindsASubset(t *testing.T) {
	have := []string{"a", "b", "c"}
	if got, ok := sumstat.Columns(have, []string{"c", "a"}); !ok || !slices.Equal(got, []int{2, 0}) {
		t.Errorf("got %v, %v", got, ok)
	}
	if _, ok := sumstat.Columns(have, []string{"a", "d"}); ok {
		t.Error("found a column that is not there")
	}
}
