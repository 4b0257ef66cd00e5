package inference

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/inference/abc/tablefile"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/folder"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/testkit"
)

func validate(t *testing.T, a *analysis.Analysis, request Request, threads int) (v result.Validation, files map[string][]byte, rows int) {
	t.Helper()
	files, rows = execute(t, must(PrepareValidation(t.Context(), a, request, threads)), threads)
	if err := json.Unmarshal(files[result.ValidationFile], &v); err != nil {
		t.Fatal(err)
	}
	must(result.Text(files))
	return v, files, rows
}

// Each comparison fails for one seed in a million. The errors allow for the table, which all the
// test data sets share, as much again as for their own number.
func TestValidationFromThePrior(t *testing.T) {
	const pods = 200
	v, _, _ := validate(t, parse(split), Request{Pods: pods}, 2)
	for _, entry := range v.Parameters {
		s := entry.Value
		testkit.Near(t, entry.Name+"'s coverage", s.Coverage, 0.95, math.Sqrt(2*0.95*0.05/pods))
		if s.Pods != pods || !(0 < s.RPE && s.RPE < 0.3) || !(0 < s.Narrowing && s.Narrowing < 0.5) {
			t.Errorf("%s: %+v", entry.Name, s)
		}
	}
	testkit.Near(t, "the share rejected", v.Rejected, 0.05, math.Sqrt(2*0.95*0.05/pods))
	if len(v.Parameters) != 3 || v.LociSimulated != (600+pods)*60 {
		t.Errorf("%d parameters, %d loci", len(v.Parameters), v.LociSimulated)
	}
}

func TestASweepReachesPastThePriorAndReusesARunsTable(t *testing.T) {
	a, dir := parse(split), t.TempDir()
	request := Request{Pods: 5, Set: []string{"T=20000:220000:200000", "N=20000"}}
	v, files, _ := validate(t, a, request, 2)
	for name, truths := range map[string][]float64{"T": {20_000, 220_000}, "years": nil} {
		s, _ := v.Parameters.Get(name)
		if s.Pods != 10 || len(s.Sweep) != len(truths) {
			t.Fatalf("%s: %+v", name, s)
		}
	}
	if s, _ := v.Parameters.Get("T"); s.Sweep[1].Truth != 220_000 || s.Sweep[1].Coverage != 0 || s.Sweep[0].MeanError > 10_000 {
		t.Errorf("%+v", s.Sweep)
	}

	if _, _, err := runIn(t, dir, a, observedAt(t, a, 0, 10_000, 20_000), 2); err != nil {
		t.Fatal(err)
	}
	if again, rows, err := validateIn(t, t.TempDir(), dir, a, request); err != nil || rows != 0 || !bytes.Equal(again[result.PodsFile], files[result.PodsFile]) {
		t.Errorf("with the run's table it simulated %d rows, or gave other estimates (%v)", rows, err)
	}
	_, _, err := validateIn(t, t.TempDir(), dir, parse(split, "seed", "2"), request)
	refused(t, err, "another seed")
}

// validateIn validates into a folder, as the command does.
func validateIn(t *testing.T, dir, reuse string, a *analysis.Analysis, request Request) (files map[string][]byte, rows int, err error) {
	t.Helper()
	in, out := must(PrepareValidation(t.Context(), a, request, 1)), must(folder.Open(dir))
	defer out.Close()
	if err := ClaimValidation(in, out, reuse); err != nil {
		return nil, 0, err
	}
	files, rows = execute(t, in, 1)
	return files, rows, out.Write(files)
}

func TestAValidationKeepsItsTableAndTestData(t *testing.T) {
	dir, request := t.TempDir(), Request{Pods: 5}
	if _, rows, err := validateIn(t, dir, "", parse(split, "inference.simulations", "400"), request); err != nil || rows != 400 {
		t.Fatalf("%d rows, %v", rows, err)
	}
	grown, rows, err := validateIn(t, dir, "", parse(split), request)
	_, fresh, _ := validate(t, parse(split), request, 2)
	if err != nil || rows != 200 || !bytes.Equal(grown[result.PodsFile], fresh[result.PodsFile]) {
		t.Errorf("the table grew by %d rows, or gave other estimates than a new one (%v)", rows, err)
	}

	fewer := parse(strings.Replace(split, "pi, dxy, fst, tajd", "pi, dxy", 1))
	other := Request{Pods: 3, Set: []string{"T=20000"}, Vary: []string{"inference.method=loclinear,rejection"}}
	files, rows, err := validateIn(t, t.TempDir(), dir, fewer, other)
	if err != nil || rows != 0 {
		t.Fatalf("another validation simulated %d rows (%v)", rows, err)
	}
	test := must(tablefile.Decode("test", files[result.TestDataFile], nil, []string{"pi_a", "dxy_a_b"}))
	if _, stats := test.Row(2); test.Len() != 3 || !(0 < stats[0] && stats[0] < stats[1]) {
		t.Errorf("%d test data sets, the last with %v", test.Len(), stats)
	}
}

func TestDesignsAreCompared(t *testing.T) {
	v, files, rows := validate(t, parse(split), Request{Pods: 20, Vary: []string{"genome.loci:samples=6:2,60:3", "inference.method=loclinear,rejection"}}, 2)
	width := func(design int) float64 { return v.Designs[design].Parameters[0].Value.Narrowing }
	if len(v.Designs) != 4 || rows != 2*600 || width(2) > 0.6*width(0) || width(2) > width(3) {
		t.Errorf("%d rows; widths %v %v %v %v", rows, width(0), width(1), width(2), width(3))
	}
	if want := "\ngenome.loci=60, samples=3, inference.method=rejection\tT\t"; !strings.Contains(string(files[result.ScoresFile]), want) {
		t.Errorf("no %q in\n%s", want, files[result.ScoresFile])
	}
}

func TestDataFromAnotherModelIsRejected(t *testing.T) {
	truth := parse(priors + "demography: " + graph("0.05 * N") + strings.Replace(common, "pi, dxy, fst, tajd", "pi", 1))
	truth = must(truth.With("parameters.N", "20000")) // A constant is a truth too.
	if v, _, _ := validate(t, parse(split), Request{Pods: 20, Truth: truth}, 2); v.Rejected < 0.7 || v.Truth == "" || len(v.Parameters) != 3 {
		t.Errorf("rejected %v, %d parameters", v.Rejected, len(v.Parameters))
	}
}

func TestPowerToChooseAModel(t *testing.T) {
	v, _, _ := validate(t, parse(twoModels, "inference.simulations", "1000"), Request{Pods: 40}, 2)
	share, _ := v.Parameters.Get("small.share")
	if counts := v.Confusion.Counts; counts[0][0]+counts[0][1] != 30 || v.Confusion.Accuracy < 0.8 || len(v.Power) != 2 || share.Pods != 10 {
		t.Errorf("%+v, power %v, share %+v", v.Confusion, v.Power, share)
	}
}

func TestMistakesInAValidation(t *testing.T) {
	for cause, request := range map[string]Request{
		"--pods is 0":                 {},
		"expected NAME=VALUE":         {Pods: 1, Set: []string{"T=1:0:1"}},
		"more than 500 truths":        {Pods: 1, Set: []string{"T=1:1e300:1e-300"}},
		"gives T twice":               {Pods: 1, Set: []string{"T=1", "T=2"}},
		"no such parameter; it has N": {Pods: 1, Set: []string{"t=1"}},
		"that is an expression":       {Pods: 1, Set: []string{"years=1"}},
		"T < 20 * N":                  {Pods: 1, Set: []string{"T=1e5", "N=1000"}},
		"expected KEY=A,B":            {Pods: 1, Vary: []string{"genome.loci"}},
		"genome.lcoi":                 {Pods: 1, Vary: []string{"genome.lcoi=1,2"}},
		"gives a key twice":           {Pods: 1, Vary: []string{"seed=1", "seed=2"}},
		"the 3 individuals":           {Pods: 1, Truth: parse(split, "samples.a", "4")},
		"the samples and loci":        {Pods: 1, Truth: parse(split, "samples.a", "4", "data.missing", "0.1")},
	} {
		_, err := PrepareValidation(t.Context(), parse(split), request, 1)
		refused(t, err, cause)
	}
}

func TestSweepsHaveTheValuesMeant(t *testing.T) {
	if got := parseValues("0.01:0.49:0.01"); len(got) != 49 || got[6] != 0.07 || got[48] != 0.49 {
		t.Errorf("got %v", got)
	}
}

func FuzzFlags(f *testing.F) {
	f.Add("T=0.01:0.49:0.01", "a:b=1:2,3:4")
	f.Add("T=-1e308:1e308:1", "a=,")
	f.Fuzz(func(t *testing.T, set, vary string) {
		if truths, err := parseTruths([]string{set}); err == nil {
			if n := steps(truths); n < 1 || n > maxSteps || !slices.IsSorted(truths[0].Values) || math.IsInf(truthAt(truths, n-1)[0], 0) {
				t.Errorf("%q gave %v", set, truths)
			}
		}
		designs, _ := parseDesigns([]string{vary})
		for _, d := range designs {
			if len(d.Keys) != len(d.Values) || d.Label() == "" {
				t.Errorf("%q gave %v", vary, d)
			}
		}
	})
}

func TestDesignsThatShareAReusedTableKeepTheirOwnStatistics(t *testing.T) {
	dir, a := t.TempDir(), parse(split, "statistics", "default")
	if _, _, err := validateIn(t, dir, "", a, Request{Pods: 1}); err != nil {
		t.Fatal(err)
	}
	request := Request{Pods: 3, Vary: []string{"statistics=dxy,default"}}
	reused, _, err := validateIn(t, t.TempDir(), dir, a, request)
	if _, fresh, _ := validate(t, a, request, 1); err != nil || !bytes.Equal(reused[result.PodsFile], fresh[result.PodsFile]) {
		t.Errorf("the reused table gave other estimates (%v)", err)
	}
}
