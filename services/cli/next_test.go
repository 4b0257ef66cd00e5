package cli

import (
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/result"
)

func TestTheNextStepFollowsWhatTheRunFound(t *testing.T) {
	const genome = "samples: {A: 5}\ngenome: {loci: 10, length: 100, mutation_rate: 1e-8, recombination_rate: 0}\n"
	const model = "parameters: {N: {uniform: [1, 9]}}\ndemography: {time_units: generations, demes: [{name: A, epochs: [{start_size: N}]}]}\n"
	poor := &result.Fit{PValue: 1e-4}
	wants := func(files ...string) (e result.Estimate) {
		e.Neighbours = &result.Neighbours{}
		for _, file := range files {
			e.Neighbours.Features = append(e.Neighbours.Features, result.Wanted{File: file})
		}
		return e
	}
	for _, c := range []struct {
		file, text string
		found      result.Result
		want       string
	}{
		{"a.yaml", model, result.Result{Fit: poor, Estimate: wants("more.yaml")}, "run out/more.yaml --out out-added"},
		{"a.yaml", model, result.Result{Fit: poor, Estimate: wants("1.yaml", "2.yaml")}, "run a.yaml --method search --out out-search"},
		{"a.yaml", model, result.Result{Fit: poor}, "run a.yaml --method search"},
		{"best.yaml", model, result.Result{Fit: poor, Method: "sequential"}, "run best.yaml --method sfs"},
		{"a.yaml", "search: {}\n", result.Result{Search: &result.Search{}}, "run out/best.yaml --out out-abc"},
		{"a.yaml", "search: {}\n", result.Result{Search: &result.Search{}, Fit: poor}, "run a.yaml --set search.effort=4"},
	} {
		a, err := analysis.Parse(c.file, []byte(c.text+genome))
		if err != nil {
			t.Fatal(err)
		}
		if got := nextStep(&c.found, a, []string{"run", c.file, "--out", "out"}, "out"); !strings.Contains(got, c.want) {
			t.Errorf("want %q, got %s", c.want, got)
		}
	}
}
