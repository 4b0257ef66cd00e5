package result

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/testkit"
)

func TestVerdicts(t *testing.T) {
	rng := random.New(1)
	plain, log := prior.Uniform("x", 1, 101), prior.LogUniform("x", 1, 1e6)
	for name, c := range map[string]struct {
		prior prior.Parameter
		draw  func() float64
		want  Verdict
	}{
		"narrow":                  {plain, func() float64 { return 50 + rng.Normal() }, WellEstimated},
		"narrow, near the bound":  {plain, func() float64 { return 4 + 0.1*rng.Normal() }, WellEstimated},
		"half the prior":          {plain, func() float64 { return 25 + 50*rng.Float64() }, PartlyInformed},
		"the prior":               {plain, func() float64 { return 1 + 100*rng.Float64() }, HardlyInformed},
		"piled up below":          {plain, func() float64 { return 1 + 5*rng.Exp() }, AtLowerBound},
		"squeezed above":          {plain, func() float64 { return 101 - 0.1*math.Exp(0.4*rng.Normal()) }, AtUpperBound},
		"small on a log prior":    {log, func() float64 { return 100 * math.Exp(0.3*rng.Normal()) }, WellEstimated},
		"the prior, on log scale": {log, func() float64 { return math.Pow(1e6, rng.Float64()) }, HardlyInformed},
	} {
		rng = random.New(1)
		joint := &prior.Joint{Free: []prior.Parameter{c.prior}}
		before, err := PriorSample(joint, 1)
		if err != nil {
			t.Fatal(err)
		}
		p := Posterior{Table: &Table{Transform: abc.LogTangent}}
		for range 1000 {
			p.Draws = append(p.Draws, []float64{c.draw()})
		}
		if got := Summarise(joint, p, before).Parameters[0].Value; got.Verdict != c.want {
			t.Errorf("%s: %q (%s), want %q", name, got.Verdict, got.Note, c.want)
		}
	}
}

// The mean of two clusters lies between them, where there is no density.
func TestDensestIsADrawInTheHeavierCluster(t *testing.T) {
	rng := random.New(1)
	s := &numeric.Sample{Log: []bool{false, false}}
	for i := range 1000 {
		centre := float64(i%2) * 20
		s.Draws = append(s.Draws, []float64{centre + rng.Normal(), -centre + rng.Normal()})
		s.Weights = append(s.Weights, (0.7+0.6*float64(i%2))/1000)
	}
	if got := s.Densest(2); math.Hypot(got[0]-20, got[1]+20) > 1 {
		t.Errorf("got %v, want about (20, -20)", got)
	}
}

func TestChecksNameWhatThePosteriorCannotReproduce(t *testing.T) {
	rng := random.New(1)
	var simulated [][]float64
	for range 200 {
		simulated = append(simulated, []float64{rng.Normal(), rng.Normal(), 0, 0.1, math.NaN(), rng.Normal()})
	}
	checks := Checks([]string{"fine", "far", "never", "fixed", "undefined", "unseen"}, []float64{1, -8, 1, 0.1, 1, math.NaN()}, simulated)
	if got := Misfits(checks); len(checks) != 4 || !slices.Equal(got, []string{"never", "far"}) {
		t.Errorf("misfits %v of %+v", got, checks)
	}
	if _, err := json.Marshal(checks); err != nil {
		t.Error(err)
	}
}

// With a standard normal prior and an observation of unit variance, the exact posterior has an RPE
// of 1/2. Each comparison fails for one seed in a million.
func TestScoresOfAnExactPosterior(t *testing.T) {
	const pods = 600
	rng := random.New(1)
	normal := func(n int, mean, sd float64) *numeric.Sample {
		s := &numeric.Sample{Log: []bool{true}}
		for range n {
			s.Draws, s.Weights = append(s.Draws, []float64{math.Exp(mean + sd*rng.Normal())}), append(s.Weights, 1/float64(n))
		}
		return s
	}
	var trials []Trial
	for i := range pods {
		truth := rng.Normal()
		trial, _ := NewTrial(i, math.Exp(truth), normal(400, (truth+rng.Normal())/2, math.Sqrt(0.5)), 0)
		trials = append(trials, trial)
	}
	s := NewScore(trials, normal(50_000, 0, 1), 0, false)
	testkit.Near(t, "RPE", s.RPE, 0.5, 0.5*math.Sqrt(2.0/pods))
	testkit.Near(t, "95% coverage", s.Coverage, 0.95, math.Sqrt(0.95*0.05/pods))
	testkit.Near(t, "50% coverage", s.Coverage50, 0.5, math.Sqrt(0.25/pods))
	testkit.Near(t, "narrowing", s.Narrowing, math.Sqrt(0.5), 0.005)
	for _, n := range s.Ranks {
		testkit.Near(t, "rank count", float64(n), pods/rankBins, math.Sqrt(pods*0.09))
	}
}

func TestConfusion(t *testing.T) {
	c := NewConfusion([]string{"b", "ghost"}, []string{"a", "b"}, []int{0, 0, 0, 1}, [][]float64{{0.2, 0.8}, {0.8, 0.2}, {0, 1}, {1, 0}})
	power, _ := c.Power().Get("b")
	if !slices.Equal(slices.Concat(c.Counts...), []int{1, 2, 1, 0}) || c.Accuracy != 2.0/3 || power != 2.0/3 || len(c.Power()) != 1 ||
		!slices.Equal(c.Calibration, []Stated{{2, 0.8, 0.5}, {1, 1, 1}}) {
		t.Errorf("%+v", c)
	}
}

func TestNamesKeepTheirOrderAndStayText(t *testing.T) {
	var r Result
	r.Parameters.Add("z", Parameter{Median: 2})
	r.Parameters.Add(`<a"`, Parameter{Median: 1e4})
	text, err := r.JSON()
	if err != nil {
		t.Fatal(err)
	}
	view, err := Text(map[string][]byte{ResultFile: text})
	if z, a := strings.Index(view, "\nz "), strings.Index(view, `<a"        10000`); err != nil || z < 0 || a < z {
		t.Errorf("%v in\n%s", err, view)
	}
	if _, err := Text(map[string][]byte{ResultFile: []byte(`{"format": 2}`)}); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("a newer format gave %v", err)
	}
	got := PosteriorTSV(&numeric.Sample{Names: []string{"=1+1", "a\tb"}, Draws: [][]float64{{0.1, math.NaN()}}, Weights: []float64{1}})
	if want := "'=1+1\ta b\tweight\n0.1\tNA\t1\n"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyAnIntervalNearZeroReachesIt(t *testing.T) {
	for low, want := range map[float64]Verdict{5000: WellEstimated, 100: AtLowerBound} {
		p := Parameter{Q025: low, Q975: 12_000, Bounds: &[2]float64{0, 1e6}, Prior95: [2]float64{25_000, 975_000}}
		if p.judge(true); p.Verdict != want {
			t.Errorf("from %v: %s", low, p.Note)
		}
	}
}
