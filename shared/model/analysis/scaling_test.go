package analysis

import (
	"maps"
	"strings"
	"testing"
)

const scalable = `parameters:
  mu: {loguniform: [1e-9, 1e-8]}
  theta: {uniform: [1e-4, 1e-3]}
  T: {uniform: [100, 200]}
  gap: {uniform: [1, 50]}
  share: {uniform: [0.1, 0.9]}
  m: {loguniform: [1e-6, 1e-4]}
  N: theta / (4 * mu)
  Nm: N * m
  odd: log(T)
demography:
  time_units: generations
  demes:
    - {name: root, epochs: [{start_size: N / 2, end_time: T + gap}, {start_size: N, end_time: T}]}
    - {name: A, ancestors: [root], epochs: [{start_size: share * N}]}
    - {name: B, ancestors: [root], epochs: [{start_size: N}]}
  migrations: [{demes: [A, B], rate: m}]
genome: {mutation_rate: mu, recombination_rate: 1e-8}
`

func TestScaling(t *testing.T) {
	scaling := func(linkage bool, changes ...string) *Scaling {
		a, err := Parse("a.yaml", []byte(strings.NewReplacer(changes...).Replace(scalable)))
		if err != nil {
			t.Fatal(err)
		}
		return a.Scaling(0, linkage)
	}
	want := map[string]int{"mu": 1, "theta": 0, "T": -1, "gap": -1, "share": 0, "m": 1, "N": -1, "Nm": 0}
	if s := scaling(false); s == nil || !maps.Equal(s.Powers, want) || s.Pivot != 0 {
		t.Errorf("with a prior: %+v", s)
	}
	if s := scaling(false, "{loguniform: [1e-9, 1e-8]}", "1e-8"); s == nil || !maps.Equal(s.Powers, want) || s.Pivot != -1 {
		t.Errorf("with a constant: %+v", s)
	}
	if scaling(true, "recombination_rate: 1e-8", "recombination_rate: 2 * mu") == nil {
		t.Error("a recombination rate that follows the mutation rate set the scale")
	}
	for what, s := range map[string]*Scaling{
		"a recombination rate": scaling(true),
		"a size":               scaling(false, "share * N", "500"),
		"a time":               scaling(false, "T + gap", "T + 10"),
		"a sample's age":       scaling(false, "genome:", "samples: {A: {individuals: 2, time: 10}}\ngenome:"),
	} {
		if s != nil {
			t.Errorf("%s was fixed, yet the scale is free: %+v", what, s)
		}
	}
}
