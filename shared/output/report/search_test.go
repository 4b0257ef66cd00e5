package report_test

import (
	"math"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/output/answer"
	"github.com/demeflow/demeflow/shared/output/comparison"
	"github.com/demeflow/demeflow/shared/output/report"
	"github.com/demeflow/demeflow/shared/output/result"
)

const threeDemes = `time_units: generations
demes:
  - {name: root, epochs: [{start_size: 9000, end_time: 5000}]}
  - {name: inner, ancestors: [root], epochs: [{start_size: 4000, end_time: 1000}]}
  - {name: east, ancestors: [inner], epochs: [{start_size: 500, end_time: 200}, {start_size: 8000}]}
  - {name: far_west, ancestors: [root], epochs: [{start_size: 3000}]}
  - {name: north, ancestors: [inner], epochs: [{start_size: 3000}]}
migrations: [{source: north, dest: east, rate: 1e-4}]
`

// searched makes up a search's result, whose oldest split is at a time. Every interval spans about a factor of 1.2.
func searched(t *testing.T, oldest, flow float64) *result.Result {
	t.Helper()
	graph, err := demography.Read("best", []byte(threeDemes))
	check(t, err)
	populations := []string{"east", "far_west", "north"}
	truths := result.Named[float64]{
		{Name: "T_east_far_west", Value: oldest}, {Name: "T_east_north", Value: 1000}, {Name: "T_far_west_north", Value: oldest},
		{Name: "N_east", Value: 8000}, {Name: "N_north", Value: 3000}, {Name: "N_before_east", Value: 500}, {Name: "T_change_east", Value: 200},
		{Name: "m_north_to_east", Value: 1e-4},
	}
	joint, draws := &prior.Joint{}, make([][]float64, 201)
	for _, truth := range truths {
		joint.Free = append(joint.Free, prior.LogUniform(truth.Name, truth.Value/100, truth.Value*100))
		for i := range draws {
			draws[i] = append(draws[i], truth.Value*math.Exp(float64(i-100)/1000))
		}
	}
	before, err := result.PriorSample(joint, 1)
	check(t, err)
	s := &result.Search{
		Populations: populations, Fitted: 412, Kinds: []string{"size_change", "gene_flow"}, Discrepancy: 1,
		Features: result.Named[float64]{
			{Name: "gene_flow_east_north", Value: flow}, {Name: "gene_flow_east_far_west", Value: 0.02},
			{Name: "gene_flow_far_west_north", Value: 0.4},
			{Name: "size_change_east", Value: 0.99}, {Name: "size_change_north", Value: 0.05}, {Name: "size_change_ancestor", Value: 0.95},
		},
		Trees:     []result.Tree{{Newick: "((east,north),far_west);", Probability: 0.97}},
		Histories: []result.History{{Probability: 0.4, Newick: "((east,north),far_west);", Features: []string{hostile}, Graph: graph}},
	}
	for _, name := range populations {
		band := result.SizeBand{Population: name, Generations: []float64{10, 100, 1e4}}
		band.Sizes = []result.Interval{{Median: 8000, Q025: 100, Q975: 9000}, {Median: 500, Q025: 400, Q975: 600},
			{Median: 9000, Q025: 8000, Q975: 1e4}}
		s.Sizes = append(s.Sizes, band)
	}
	r := &result.Result{
		Method: "search", Populations: populations, Search: s, Analysis: "generation_time: 2\n", Fit: &result.Fit{PValue: 0.5},
		GenerationTime: 2,
		Estimate:       result.Summarise(joint, result.Posterior{Draws: draws}, before),
	}
	r.InYears(r.TimesByName(), result.Generations, analysis.GenerationTime{Years: 2})
	answer.Explain(&r.Estimate, answer.RolesByName(populations))
	r.Answer = answer.Sentences(r)
	return r
}

func TestASearchLeadsWithItsAnswer(t *testing.T) {
	r := searched(t, 5000, 0.96)
	files := render(t, r)
	sound(t, files)
	says(t, files["report.html"],
		"The populations' tree is ((east, north), far_west) (probability 0.970).",
		"The ancestor of east and north split from far_west about 10,000 years ago (95% interval 9,100 to 11,000).",
		"east and north split about 2,000 years ago",
		"Genes flowed between east and north (probability 0.960). Today a share of about 10⁻⁴",
		"There is no sign of gene flow between east and far_west",
		"east grew (probability of a change 0.990). Its largest change was about 400 years ago",
		"There is no sign of a change of size in north.", "a change of size in the common ancestor (probability 0.950)",
		"cannot decide on these, given with their probabilities: gene flow between far_west and north (0.4).",
		"Time before present (years)", "Probability 0.400", "412 histories were fitted")
	legible(t, files["report.html"])
	if text := r.Text(); !strings.Contains(text, "T_east_far_west_years") || strings.Contains(text, "T_far_west_north") {
		t.Errorf("the terminal should give the oldest split once, and has:\n%s", text)
	}
	if rows := string(r.Search.SizesTSV(2)); !strings.HasPrefix(rows,
		"population\tgenerations\tmedian\tq025\tq975\tyears\neast\t10\t8000\t100\t9000\t20\n") {
		t.Errorf("sizes.tsv is:\n%s", rows)
	}
}

func TestASearchThatIsRejectedClaimsNoFeature(t *testing.T) {
	r := searched(t, 5000, 0.96)
	r.Fit.PValue = 1e-9
	text := strings.Join(answer.Sentences(r), " ")
	says(t, []byte(text), "Even the best of the 412 histories tried does not fit",
		"The nearest histories have gene flow between east and north,", "do not report these as findings")
	if strings.Contains(text, "probability") {
		t.Errorf("the answer gives a probability: %s", text)
	}
}

func TestRobustIntervalsStandBesideTheModels(t *testing.T) {
	r := modelChoice(t, 0.02, 200)
	r.Parameters[1].Value.Robust95, r.Parameters[1].Value.Verdict = &[2]float64{1234, 56_700}, result.DependsOnModel
	r.Neighbours = &result.Neighbours{Fitted: 14, Features: []result.Wanted{{Feature: "gene flow", Probability: 0.9, File: "more.yaml"}}}
	r.Answer = answer.Sentences(r)
	says(t, render(t, r)["report.html"], "The data ask for what the model lacks: gene flow", "would move T;", "Robust 95%", "1,230 to 56,700",
		"depends on the model", "more.yaml", "14 models that add")
	if !strings.Contains(r.Text(), "1234 to 56700") {
		t.Errorf("the terminal has:\n%s", r.Text())
	}
}

func TestComparison(t *testing.T) {
	reordered := searched(t, 9000, 0.03)
	reordered.Search.Trees[0].Newick = "(far_west,(north,east));"
	c := comparison.New([]*comparison.Run{comparison.NewRun(hostile, searched(t, 5000, 0.96)), comparison.NewRun("second", reordered)})
	files, err := report.Comparison(c)
	check(t, err)
	sound(t, files)
	says(t, files["report.html"], "Holds in all", "The tree is ((east, north), far_west).", "no sign of gene flow between east and far_west",
		"The time since east and north split lies between 1,820 and 2,200 years.", "east is larger today than north.",
		"Differs", "gene flow between east and north is 0.960 in "+hostile+" and 0.030 in second",
		"The time since east and far_west split is 9,090 to 11,000 years in "+hostile+", but 16,400 to 19,800 in second.")
}

func TestAChoiceSaysWhetherGenesFlowedAndNamesNoRejectedWinner(t *testing.T) {
	r := modelChoice(t, 0.02, 200)
	r.Populations = []string{"A", "B"}
	for flow, want := range map[float64]string{
		0.96: "Genes flowed between A and B (probability 0.960).",
		0.3:  "cannot decide whether genes flowed between A and B: its probability went from 0.5 to 0.3.",
		0.04: "There is no sign of gene flow between A and B (probability 0.040).",
	} {
		r.Models[0].Value.Probability, r.Models[1].Value.Probability = flow, 1-flow
		says(t, []byte(strings.Join(answer.Sentences(r), " ")), want)
	}
	r.Models[0].Value.Probability, r.Models[1].Value.Probability = 0.96, 0.04
	r.Findings = []finding.Finding{{Code: finding.SizesExplain.Code}}
	if text := strings.Join(answer.Sentences(r), " "); strings.Contains(text, "Genes flowed") || !strings.Contains(text, "sizes may change") {
		t.Errorf("where a change of size mimics gene flow, the answer is: %s", text)
	}
	r.Models[0].Value.Fit, r.Models[1].Value.Fit = r.Fit, r.Fit
	r.Answer = answer.Sentences(r)
	if text := r.Text(); !strings.HasPrefix(text, "No model fits the data") || strings.Contains(text, "gene flow between") {
		t.Errorf("with every model rejected, the terminal has:\n%s", text)
	}
	says(t, render(t, r)["report.html"], "None of the 2 models fits the data, so there is no winner.", "No model fits the data.")
}
