package analysis_test

import (
	"slices"
	"testing"

	"github.com/demeflow/demeflow/shared/model/analysis"
)

func TestASearchKeepsOnlyTheParametersOfGenomeAndData(t *testing.T) {
	a, err := analysis.Parse("a.yaml", []byte(`
parameters:
  N: {loguniform: [100, 1e5]}
  mu: {loguniform: [1e-9, 1e-8]}
  ratio: {uniform: [0.5, 2]}
  r: mu * ratio
constraints: [N > 200]
demography: {time_units: generations, demes: [{name: A, epochs: [{start_size: N}]}]}
samples: {A: 5}
genome: {loci: 10, length: 100, mutation_rate: mu, recombination_rate: r}
inference: {method: loclinear, tolerance: 0.1}
`))
	if err == nil {
		a, err = a.AsSearch()
	}
	if err != nil {
		t.Fatal(err)
	}
	m := &a.Models[0]
	if names := m.Prior.Names(); a.Search == nil || !slices.Equal(names, []string{"mu", "ratio", "r"}) {
		t.Errorf("the search has the parameters %q", names)
	}
	if roles := m.Roles(nil); roles["mu"].Words != "mutation rate" || roles["ratio"].Words != "ratio of recombination to mutation" ||
		m.Times() != nil {
		t.Errorf("their roles are %v, and the times %q", roles, m.Times())
	}
}
