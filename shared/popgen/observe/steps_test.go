package observe

import (
	"slices"
	"testing"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

func TestStepsSayWhatASpectrumCannotMirror(t *testing.T) {
	half := 0.5
	l := &Layout{Panel: genotype.Panel{Ploidy: 2}, Missing: 0.1, SNPLoss: 0.1, Filter: Filter{MinMAC: 2, MinMAF: 0.1, MaxMissing: &half}}
	keys := func(steps []Step) (keys []string) {
		for _, s := range steps {
			if s.Words(l) == "" {
				t.Errorf("%s has no words", s.Key)
			}
			keys = append(keys, s.Key)
		}
		return keys
	}
	e := Errors{Switch: 0.1, Ancestral: 0.1}
	if got := keys(l.Steps(e)); len(got) != 7 || len(l.Nonlinear(e)) != 0 {
		t.Errorf("the steps are %v, of which %v need simulation", got, keys(l.Nonlinear(e)))
	}
	e.Sequencing, l.Filter.MaxObsHet, l.Filter.Thin, l.Filter.SNPsPerLocus = true, &half, 10, "first"
	if got := keys(l.Nonlinear(e)); !slices.Equal(got, []string{"sequencing", "max_obs_het", "thin", "snps_per_locus"}) {
		t.Errorf("%v need simulation", got)
	}
	if linear, e := l.Linear(e); len(linear.Nonlinear(e)) != 0 || len(linear.Steps(e)) != 7 || l.Filter.Thin != 10 {
		t.Errorf("the linear steps are %v, and the original has thin %d", keys(linear.Steps(e)), l.Filter.Thin)
	}
}

func TestBothMirrorsGiveALocusTheSameGaps(t *testing.T) {
	panel := genotype.Panel{Ploidy: 2, Populations: []genotype.Population{{Name: "a", Individuals: 16}}}
	layout := &Layout{Panel: panel, Loci: 1, Length: 100, Missing: 0.2, Filter: Filter{SNPsPerLocus: "first"}}
	linear, _ := layout.Linear(Errors{})
	l := genotype.Locus{Words: 1, Positions: []int32{3, 50, 70}, Alleles: []uint64{0xffff, 0xff_ff00, 0x5555_5555}}
	var plain genotype.Locus
	rng := random.New(1)
	if err := NewMirror(layout).ApplyBoth(NewMirror(linear), &l, &plain, 0, &rng); err != nil {
		t.Fatal(err)
	}
	if l.Sites() != 1 || plain.Sites() != 3 || l.Missing[0] == 0 || l.Missing[0] != plain.Missing[0] || l.Alleles[0] != plain.Alleles[0] {
		t.Errorf("the full mirror gives %+v, and the linear one %+v", l, plain)
	}
}
