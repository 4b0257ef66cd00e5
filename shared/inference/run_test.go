package inference

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/output/folder"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/testkit"
)

const common = `
samples: {a: 3, b: 3}
genome: {loci: 60, length: 1000, mutation_rate: 1.0e-7, recombination_rate: 0}
statistics: [pi, dxy, fst, tajd]
inference: {method: loclinear, simulations: 600}
`

// graph is a split at time T into a of size N and b of size sizeB.
func graph(sizeB string) string {
	return `{time_units: generations, demes: [{name: root, epochs: [{start_size: N, end_time: T}]},
      {name: a, ancestors: [root], epochs: [{start_size: N}]}, {name: b, ancestors: [root], epochs: [{start_size: ` + sizeB + `}]}]}`
}

const priors = `
parameters:
  N: {loguniform: [1000, 100000]}
  T: {loguniform: [1000, 100000]}
  years: 3 * T
`

var (
	split     = priors + "constraints: [T < 20 * N]\ndemography: " + graph("N") + common
	twoModels = priors + `models:
  equal:
    weight: 3
    group: isolated
    demography: ` + graph("N") + `
  small:
    weight: 1
    group: isolated
    parameters: {share: {uniform: [0.02, 0.1]}}
    demography: ` + graph("share * N") + common
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// parse reads an analysis and changes pairs of key and value.
func parse(text string, changes ...string) *analysis.Analysis {
	a := must(analysis.Parse("analysis.yaml", []byte(text)))
	changes = append([]string{"inference.neighbours", "false"}, changes...) // They have tests of their own.
	for i := 0; i < len(changes); i += 2 {
		a = must(a.With(changes[i], changes[i+1]))
	}
	return a
}

func observedAt(t *testing.T, a *analysis.Analysis, model int, values ...float64) *dataset.Dataset {
	data := must(dataset.Load(t.Context(), a, 1))
	st := must(study.New(a, data.Layout))
	order, simulator := study.Order{Purpose: study.Single, Model: model, Count: 1, Values: [][]float64{values}}, st.NewSimulator()
	if err := simulator.Prepare(order, 0, values); err != nil {
		t.Fatal(err)
	}
	data.Observed = &genotype.Block{}
	data.Observed.Reset(data.Layout.Panel.Words())
	var block genotype.Block
	var locus genotype.Locus
	for b := range st.Blocks(order) {
		if err := simulator.Block(&block, b); err != nil {
			t.Fatal(err)
		}
		for i := range block.Loci() {
			block.View(&locus, i)
			data.Observed.Append(&locus)
		}
	}
	return data
}

// counted tallies the rows of tables that a procedure has simulated.
type counted struct {
	study.Procedure
	rows int
}

func (c *counted) Next() ([]study.Order, error) {
	c.Progress()
	orders, err := c.Procedure.Next()
	for _, order := range orders {
		if order.Purpose == study.Table {
			c.rows += order.Count
		}
	}
	c.Progress()
	return orders, err
}

func execute(t *testing.T, in *Input, threads int) (files map[string][]byte, rows int) {
	t.Helper()
	p := &counted{Procedure: must(New(in, threads))}
	if err := study.Execute(t.Context(), must(Studies(in)), p, threads); err != nil {
		t.Fatal(err)
	}
	return must(p.Files()), p.rows
}

// runIn does what `demeflow run` does, without a broker.
func runIn(t *testing.T, dir string, a *analysis.Analysis, data *dataset.Dataset, threads int) (r result.Result, rows int, err error) {
	t.Helper()
	out := must(folder.Open(dir))
	defer out.Close()
	in, err := Prepare(a, data, out)
	if err != nil {
		return r, 0, err
	}
	files, rows := execute(t, in, threads)
	if err := out.Write(files); err != nil {
		t.Fatal(err)
	}
	return r, rows, json.Unmarshal(read(dir, result.ResultFile), &r)
}

func read(dir, name string) []byte { return must(os.ReadFile(filepath.Join(dir, name))) }

func refused(t *testing.T, err error, cause string) {
	t.Helper()
	if !fault.IsInput(err) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want the user's mistake %q", err, cause)
	}
}

func TestARunRecoversTheTruthAndItsFilesAgree(t *testing.T) {
	for _, method := range []string{"loclinear", "forest"} {
		a, dir := parse(split, "inference.method", method), t.TempDir()
		r, _, err := runIn(t, dir, a, observedAt(t, a, 0, 10_000, 20_000), 2)
		if err != nil {
			t.Fatal(err)
		}
		lines := strings.Split(strings.TrimSpace(string(read(dir, result.PosteriorFile))), "\n")
		if lines[0] != "N\tT\tyears\tweight" || r.MarginsOnly != (method == "forest") || r.LociSimulated != (600+40)*60 {
			t.Fatalf("%s: header %q, margins only %v, %d loci", method, lines[0], r.MarginsOnly, r.LociSimulated)
		}
		for j, truth := range []float64{10_000, 20_000, 60_000} {
			p, mean := r.Parameters[j].Value, 0.0
			for _, line := range lines[1:] {
				cells := strings.Split(line, "\t")
				mean += must(strconv.ParseFloat(cells[j], 64)) * must(strconv.ParseFloat(cells[3], 64))
			}
			// A factor of two is over five posterior standard deviations.
			if !(math.Abs(math.Log2(p.Median/truth)) < 1) || math.Abs(mean/p.Mean-1) > 1e-12 || p.Verdict != result.WellEstimated ||
				len(p.DependsOn) != 2 {
				t.Errorf("%s, %s: %+v; the file's mean is %v", method, r.Parameters[j].Name, p, mean)
			}
		}
		if _, err := demography.Read("fitted.yaml", read(dir, result.FittedFile)); err != nil ||
			!a.Models[0].Prior.Allows([]float64{r.Fitted[0].Value, r.Fitted[1].Value}) {
			t.Errorf("fitted at %v: %v", r.Fitted, err)
		}
	}
}

func TestATableIsReusedAndExtendedWithoutChangingAResult(t *testing.T) {
	data, dir := observedAt(t, parse(split), 0, 10_000, 20_000), t.TempDir()
	for _, step := range []struct {
		changes   []string
		simulated int
	}{
		{nil, 600},
		{[]string{"inference.method", "glm", "inference.tolerance", "0.3", "description", "again"}, 0},
		{[]string{"statistics", "[fst, pi]", "inference.simulations", "800"}, 200},
		{[]string{"inference.simulations", "300"}, 0},
		{[]string{"inference.simulations", "800"}, 0},
	} {
		a, fresh := parse(split, step.changes...), t.TempDir()
		if _, rows, err := runIn(t, dir, a, data, 2); err != nil || rows != step.simulated {
			t.Fatalf("%v: simulated %d rows, want %d; %v", step.changes, rows, step.simulated, err)
		}
		if _, _, err := runIn(t, fresh, a, data, 1); err != nil {
			t.Fatal(err)
		}
		same := []string{result.PosteriorFile, result.FittedFile}
		if slices.Equal(step.changes, []string{"inference.simulations", "800"}) {
			same = append(same, folder.TableFile)
		}
		for _, name := range same {
			if !bytes.Equal(read(dir, name), read(fresh, name)) {
				t.Errorf("%v: %s differs from that of a fresh folder", step.changes, name)
			}
		}
	}
}

func TestAnotherAnalysisNeverGetsTheTable(t *testing.T) {
	a, dir, other := parse(split), t.TempDir(), t.TempDir()
	data := observedAt(t, a, 0, 10_000, 20_000)
	if _, _, err := runIn(t, dir, a, data, 2); err != nil {
		t.Fatal(err)
	}
	before := read(dir, result.ResultFile)
	for cause, a := range map[string]*analysis.Analysis{
		"seed was 1, and is now 2":                                       parse(split, "seed", "2"),
		"genome.mutation_rate was 1e-07, and is now 2e-07":               parse(split, "genome.mutation_rate", "2.0e-7"),
		"parameters.N was {loguniform: [1000, 100000]}, and is now 5000": must(parse(split).Set("N=5e3")),
		"demography.demes[3].epochs[1] was {start_size: N}, and is now {start_size: N / 2}": parse(strings.Replace(split, graph("N"),
			graph("N / 2"), 1)),
		"constraints was T < 20 * N, and is now T < 10 * N": parse(strings.Replace(split, "20 * N", "10 * N", 1)),
		"without the statistic":                             parse(split, "statistics", "[pi, theta_w]"),
	} {
		_, _, err := runIn(t, dir, a, data, 1)
		refused(t, err, cause)
	}
	gappy := observedAt(t, a, 0, 10_000, 20_000)
	gappy.Layout.Missing = 0.1
	_, _, err := runIn(t, dir, a, gappy, 1)
	refused(t, err, "the share of missing calls was unset, and is now 0.1")

	if _, _, err := runIn(t, other, parse(split, "seed", "2"), data, 2); err != nil {
		t.Fatal(err)
	}
	own := read(dir, folder.TableFile)
	for cause, table := range map[string][]byte{"is another's": read(other, folder.TableFile), "cannot be reused": own[:len(own)/2]} {
		testkit.Write(t, dir, folder.TableFile, string(table))
		_, _, err = runIn(t, dir, a, data, 1)
		refused(t, err, cause)
	}
	if !bytes.Equal(before, read(dir, result.ResultFile)) {
		t.Error("a refused run changed the result")
	}
}

func TestDataFromOutsideTheModelMisfits(t *testing.T) {
	r, _, err := runIn(t, t.TempDir(), parse(split), observedAt(t, parse(twoModels), 1, 10_000, 20_000, 0.05), 2)
	if err != nil || r.Fit.PValue > 0.01 || !slices.Contains(r.Fit.Misfits, "pi_b") || !finding.PoorFit.In(r.Findings) {
		t.Errorf("%v; p = %v, misfits %v, warnings %v", err, r.Fit.PValue, r.Fit.Misfits, r.Warnings)
	}
}

func TestModelChoice(t *testing.T) {
	a, dir := parse(twoModels, "inference.simulations", "1200"), t.TempDir()
	data := observedAt(t, a, 1, 10_000, 20_000, 0.05)
	r, _, err := runIn(t, dir, a, data, 2)
	if err != nil {
		t.Fatal(err)
	}
	equal, small := r.Models[0].Value, r.Models[1].Value
	if r.Choice.Best != "small" || small.Probability < 0.9 || math.Abs(equal.Probability+small.Probability-1) > 1e-9 ||
		r.Choice.Confusion.Accuracy < 0.9 {
		t.Errorf("probabilities %v and %v, %+v", equal.Probability, small.Probability, r.Choice.Confusion)
	}
	if want := small.Probability / max(equal.Probability, surest) * 3; math.Abs(r.Choice.BayesFactors[1][0]/want-1) > 1e-6 ||
		math.Abs(small.BayesFactor/want-1) > 1e-6 {
		t.Errorf("Bayes factors %v and %v, want %v", r.Choice.BayesFactors, small.BayesFactor, want)
	}
	if group, _ := r.Choice.Groups.Get("isolated"); math.Abs(group.Probability-1) > 1e-9 || equal.Fit.PValue > 0.01 || len(r.Parameters) != 4 {
		t.Errorf("group %+v, the wrong model's p = %v, %d parameters", group, equal.Fit.PValue, len(r.Parameters))
	}
	for _, name := range []string{result.ResultFile, result.PosteriorFile, result.FittedFile, folder.TableFile} {
		if bytes.Equal(read(dir, "models/equal/"+name), read(dir, "models/small/"+name)) {
			t.Errorf("the models have the same %s", name)
		}
	}
	if again, rows, err := runIn(t, dir, a, data, 1); err != nil || rows != 0 || again.Models[1].Value.Probability != small.Probability {
		t.Errorf("the repeat simulated %d rows and gave %v; %v", rows, again.Models, err)
	}
}

func TestMistakesAreFoundBeforeAFolderIsClaimed(t *testing.T) {
	data := observedAt(t, parse(split), 0, 10_000, 20_000)
	for cause, a := range map[string]*analysis.Analysis{
		"raise the tolerance":           parse(split, "inference.tolerance", "0.001"),
		"at most":                       parse(split, "inference.simulations", "999999999"),
		"named pi_a too":                parse(strings.Replace(split, "years: 3 * T", "pi_a: {uniform: [0, 1]}", 1)),
		"write search, sfs, sequential": parse(split, "inference.method", "magic"),
		"nothing to estimate":           parse(split, "parameters.N", "1000", "parameters.T", "1000"),
	} {
		dir := t.TempDir()
		_, _, err := runIn(t, dir, a, data, 1)
		refused(t, err, cause)
		if _, err := os.Stat(filepath.Join(dir, folder.RecordFile)); err == nil {
			t.Errorf("%s: the folder was claimed", cause)
		}
	}
}

func TestAMalformedInputIsAnError(t *testing.T) {
	a := parse(split)
	data := observedAt(t, a, 0, 10_000, 20_000)
	for name, spoil := range map[string]func(*Input){
		"no study":      func(in *Input) { in.Setups = nil },
		"no layout":     func(in *Input) { in.Layouts[0] = nil },
		"far layout":    func(in *Input) { in.Setups[0].Layout = 1 },
		"tests itself":  func(in *Input) { in.Setups[0].TestFor = new(0) },
		"no data":       func(in *Input) { in.Observed = nil },
		"audit":         func(in *Input) { in.Audit = []byte("{") },
		"table":         func(in *Input) { in.Tables = [][]byte{[]byte("N")} },
		"no design":     func(in *Input) { in.Validation = &Validation{Pods: 1} },
		"strange truth": func(in *Input) { in.Validation = &Validation{Pods: 1, Designs: []Design{{Truths: []int{0}}}} },
	} {
		in := must(Prepare(a, data, nil))
		spoil(in)
		if _, err := New(in, 1); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}
