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
