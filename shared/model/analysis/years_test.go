package analysis

import (
	"slices"
	"strings"
	"testing"
)

const timed = `parameters:
  N: {loguniform: [100, 1e4]}
  T: {uniform: [100, 200]}
  gap: {uniform: [1, 50]}
  tau: {uniform: [1, 2]}
  share: {uniform: [0.1, 0.9]}
  T_contact: share * T
  theta: 4e-8 * N
demography:
  time_units: generations
  demes:
    - {name: root, epochs: [{start_size: N, end_time: 4 * N * tau}, {start_size: N / 2, end_time: T + gap}, {start_size: N, end_time: T}]}
    - {name: A, ancestors: [root], epochs: [{start_size: N}]}
    - {name: B, ancestors: [root], epochs: [{start_size: N}]}
  migrations: [{demes: [A, B], rate: 1 / N, start_time: T_contact}]
genome: {mutation_rate: 1e-8, recombination_rate: 0}
`

func TestTimesAreKnownByTheirUse(t *testing.T) {
	a, err := Parse("a.yaml", []byte(timed))
	if err != nil {
		t.Fatal(err)
	}
	if got := a.Models[0].Times(); !slices.Equal(got, []string{"T", "gap", "T_contact"}) {
		t.Errorf("the times are %q", got)
	}
}

func TestGenerationTime(t *testing.T) {
	plain, _ := Parse("a.yaml", []byte(timed))
	for value, years := range map[string]float64{"2.5": 2.5, "{uniform: [2, 4]}": 3} {
		a, err := Parse("a.yaml", []byte(timed+"generation_time: "+value))
		if err != nil || a.GenerationTime.Years != years || string(a.Identity()) != string(plain.Identity()) {
			t.Errorf("%s gives %+v (%v), or changes what is simulated", value, a, err)
		}
	}
	inYears := strings.Replace(timed, "time_units: generations", "time_units: years\n  generation_time: 2", 1)
	for text, want := range map[string]string{
		timed + "generation_time: 0":                 "a.yaml:17: generation_time: the years in a generation must be above 0",
		timed + "generation_time: {uniform: [0, 2]}": "must be above 0",
		timed + "generation_time: [2, 4]":            "write a prior",
		timed + "generation_time: 2 years":           "a.yaml:17",
		inYears + "generation_time: 2":               "already in \"years\"",
	} {
		if _, err := Parse("a.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRolesAreKnownByTheirUse(t *testing.T) {
	const tree = `parameters:
  a: {uniform: [100, 200]}
  b: {uniform: [10, 50]}
  c: {uniform: [1e3, 1e4]}
  d: {uniform: [1e3, 1e4]}
  e: {uniform: [0, 1e-3]}
  f: {uniform: [0.1, 0.4]}
  g: {uniform: [0, 1]}
  h: c * e
  unused: {uniform: [0, 1]}
demography:
  time_units: generations
  demes:
    - {name: root, epochs: [{start_size: d, end_time: a}]}
    - {name: X, ancestors: [root], epochs: [{start_size: c}]}
    - {name: Y, ancestors: [root], epochs: [{start_size: c}]}
    - {name: Z, ancestors: [X, Y], proportions: [f, 1 - f], start_time: b, epochs: [{start_size: 5}]}
  migrations: [{demes: [X, Y], rate: e}]
genome: {mutation_rate: 1e-8, recombination_rate: 0, size_cv: g}
`
	a, err := Parse("a.yaml", []byte(tree))
	if err != nil {
		t.Fatal(err)
	}
	roles := a.Models[0].Roles([]string{"X", "Y", "Z"})
	for name, want := range map[string]string{
		"a": "time since X split from the ancestor of Y and Z", "b": "time since Y and Z split", "c": "present effective size of X and Y",
		"d": "effective size of the ancestor of X, Y and Z", "e": "migration rate between X and Y", "f": "share of Z that came from X",
		"g": "variation between loci in effective size", "h": "number of migrants a generation from X to Y", "unused": "",
	} {
		if roles[name].Words != want {
			t.Errorf("%s is the %q, want %q", name, roles[name].Words, want)
		}
	}
}
