package observe

import (
	"slices"
	"testing"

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
	if got := keys(l.Steps(e)); len(got) != 7 || len(l.NeedSimulation(e)) != 0 {
		t.Errorf("the steps are %v, of which %v need simulation", got, keys(l.NeedSimulation(e)))
	}
	e.Sequencing, l.Filter.MaxObsHet, l.Filter.Thin, l.Filter.SNPsPerLocus = true, &half, 10, "first"
	if got := keys(l.NeedSimulation(e)); !slices.Equal(got, []string{"sequencing", "max_obs_het", "thin", "snps_per_locus"}) {
		t.Errorf("%v need simulation", got)
	}
}
