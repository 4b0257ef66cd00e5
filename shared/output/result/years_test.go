package result

import (
	"math"
	"testing"

	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/prior"
)

func TestYearsCarryTheGenerationTimesUncertainty(t *testing.T) {
	joint := &prior.Joint{Free: []prior.Parameter{prior.LogUniform("T_a_b", 10, 1e5), prior.LogUniform("N", 10, 1e5)}}
	before, err := PriorSample(joint, 1)
	if err != nil {
		t.Fatal(err)
	}
	var draws [][]float64
	for i := range 2000 {
		draws = append(draws, []float64{1000 + float64(i)/1e4, 50})
	}
	for _, c := range []struct {
		g         analysis.GenerationTime
		low, high float64
	}{
		{analysis.GenerationTime{Years: 3}, 3000, 3000},
		{analysis.GenerationTime{Years: 3, Prior: new(prior.Uniform("generation_time", 2, 4))}, 2050, 3950},
	} {
		e := Summarise(joint, Posterior{Draws: draws}, before)
		e.InYears(e.TimesByName(), Generations, c.g)
		p, _ := e.Parameters.Get("T_a_b_years")
		if math.Abs(p.Q025-c.low) > 5 || math.Abs(p.Q975-c.high) > 5 || p.Unit != Years || len(e.Parameters) != 3 {
			t.Errorf("%+v gives %+v", c.g, e.Parameters)
		}
		if column := e.Posterior.Margin(2).Quantile(0.975); math.Abs(column/p.Q975-1) > 1e-12 || len(before.Names) != 2 {
			t.Errorf("the column's quantile is %v, and the summary's %v", column, p.Q975)
		}
	}
}
