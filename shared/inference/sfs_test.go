package inference

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/testkit"
)

func bySpectrum(text string, changes ...string) *analysis.Analysis {
	return parse(text, append([]string{"inference.method", "sfs"}, changes...)...)
}

// The truth may lie 1.25 interval widths from the maximum, which is five standard errors.
func TestTheSpectrumFindsTheTruthAndLeavesAnIdleParameterAlone(t *testing.T) {
	a := bySpectrum(strings.Replace(split, "years: 3 * T", "idle: {uniform: [0, 1]}", 1), "data.missing", "0.2", "genome.loci", "300")
	dir, data := t.TempDir(), observedAt(t, a, 0, 10_000, 20_000, 0.5)
	r, _, err := runIn(t, dir, a, data, 2)
	if err != nil {
		t.Fatal(err)
	}
	for j, truth := range []float64{10_000, 20_000} {
		if p := r.Parameters[j].Value; math.Abs(p.Mode-truth) > 1.25*(p.Q975-p.Q025) || p.Narrowing > 0.1 || p.Mode != r.Fitted[j].Value {
			t.Errorf("%s: %+v", r.Parameters[j].Name, p)
		}
	}
	if idle := r.Parameters[2].Value; idle.Q025 > 0.1 || idle.Q975 < 0.9 {
		t.Errorf("the idle parameter has %+v", idle)
	}
	// Each locus has about ten SNPs on one genealogy, so the penalty is well above two parameters.
	if l := r.Likelihood; l.Blocks != 300 || l.Parameters < 4 || !l.Folded || !bytes.Contains(read(dir, "report.html"), []byte("figures/residuals.svg")) {
		t.Errorf("the likelihood is %+v", l)
	}
	again := t.TempDir()
	if _, _, err := runIn(t, again, a, data, 1); err != nil || !bytes.Equal(read(dir, result.ResultFile), read(again, result.ResultFile)) {
		t.Errorf("one thread gave another result; %v", err)
	}
}

func TestTheSpectrumRanksModelsAndRejectsAWrongOne(t *testing.T) {
	a := bySpectrum(twoModels, "models.equal.weight", "1", "genome.loci", "500")
	dir, again, data := t.TempDir(), t.TempDir(), observedAt(t, a, 1, 10_000, 5000, 0.05)
	r, _, err := runIn(t, dir, a, data, 2)
	if err != nil {
		t.Fatal(err)
	}
	if _, _, err := runIn(t, again, a, data, 1); err != nil || !bytes.Equal(read(dir, result.ResultFile), read(again, result.ResultFile)) {
		t.Errorf("one thread gave another result; %v", err)
	}
	wrong, right := r.Models[0].Value, r.Models[1].Value
	if r.Choice.Best != "small" || right.Probability < 0.99 || right.BayesFactor < 100 || wrong.Likelihood.Criterion < right.Likelihood.Criterion+100 ||
		wrong.Fit.PValue > 0.01 || len(wrong.Fit.Misfits) == 0 {
		t.Errorf("%s\n%+v", r.Text(), wrong.Fit)
	}
}

// An ancestor that doubled lies some six standard errors from any plain split, so chance hides it less than once in 100.
func TestTheTestOfFitPointsToTheAncestor(t *testing.T) {
	doubled := strings.Replace(isolation, "[{start_size: X,", "[{start_size: X / 2, end_time: T + X}, {start_size: X,", 1)
	data := observedAt(t, parse(wide+"demography: "+doubled+"}", "genome.loci", "7000"), 0, 5000, 20_000, 20_000, 20_000)
	r, _, err := runIn(t, t.TempDir(), bySpectrum(wide+"demography: "+isolation+"}", "genome.loci", "7000", "inference.neighbours", "false"), data, 1)
	if err != nil || r.Fit.PValue > 1e-3 || !strings.Contains(r.Fit.Test, "once larger, it lies at -") {
		t.Errorf("%+v, with error %v", r.Fit, err)
	}
}

// The data cannot tell v from −v, so the prior's densities at ±1 share the posterior: 1/(1 + e) of it is below 0.
// Its estimate from the draws scatters by about 0.02, so right draws fail for one seed in 10,000.
func TestASecondMaximumGetsItsShareOfThePosterior(t *testing.T) {
	const priors = "parameters: {v: {normal: {mean: 0.5, sd: 1, min: -3, max: 3}}, T: 7000 * exp(v * v), X: 10000, A: 10000, B: 10000}\n"
	a := bySpectrum(priors+smallStudy+"demography: "+isolation+"}", "inference.neighbours", "false")
	r, _, err := runIn(t, t.TempDir(), a, observedAt(t, a, 0, 1), 1)
	if err != nil {
		t.Fatal(err)
	}
	// The mean of ±1 gives their shares.
	v, _ := r.Parameters.Get("v")
	if below := (1 - v.Mean/math.Abs(v.Mode)) / 2; math.Abs(below-1/(1+math.E)) > 0.08 || v.Q025 > -0.9 || v.Q975 < 0.9 {
		t.Errorf("%.3f of the posterior is below 0, in\n%s", below, r.Text())
	}
}

// The correction is simulated, and the many starts are random.
func TestEverySeedReachesOneCorrectedMaximum(t *testing.T) {
	var logs []float64
	text, flags := wide+"demography: "+isolation+"}", []string{"data.snps_per_locus", "first", "inference.neighbours", "false"}
	data := observedAt(t, parse(text, flags...), 0, 20_000, 20_000, 30_000, 10_000)
	for seed := range 2 {
		r, _, err := runIn(t, t.TempDir(), bySpectrum(text, append(flags, "seed", fmt.Sprint(seed+1))...), data, 1)
		if err != nil {
			t.Fatal(err)
		}
		logs = append(logs, r.Likelihood.Log)
	}
	if math.Abs(logs[0]-logs[1]) > 0.02 {
		t.Errorf("the maxima are %v", logs)
	}
}

func choose(n, k int) float64 { return combin.GeneralizedBinomial(float64(n), float64(k)) }

// The spectrum is exactly θ/i, for N = 5,000, and its populations stand in another order than the analysis's.
func TestABareSpectrumOfOnePanmicticPopulation(t *testing.T) {
	text := "3 5 unfolded \"b\" \"a\"\n"
	for cell := range 15 {
		b, a := cell/5, cell%5
		text += fmt.Sprint(4*5000*1e-7*6e6/float64(max(a+b, 1))*choose(2, b)*choose(4, a)/choose(6, a+b), " ")
	}
	open := strings.Replace(split, "inference: {method: loclinear, simulations: 600}", "", 1)
	for _, length := range []float64{1000, 250} { // The shorter loci are simulated with denser SNPs.
		a := parse(open, "samples.b", "1", "genome.loci", fmt.Sprint(6e6/length), "genome.length", fmt.Sprint(length),
			"parameters.T", "0.001", "genome.recombination_rate", "0", "data.spectrum", testkit.Write(t, t.TempDir(), "x.fs", text))
		r, _, err := runIn(t, t.TempDir(), a, must(dataset.Load(t.Context(), a, 1)), 1)
		if err != nil {
			t.Fatal(err)
		}
		// The SNPs of a locus with six haplotypes have a variance of 1 + 0.641·θ times their mean (Watterson 1975).
		// Their density is the allowance for bases that were hit twice.
		p, l := r.Parameters[0].Value, r.Likelihood
		if width := (p.Q975 - p.Q025) / (2 * 1.96 * 5000 * math.Hypot(math.Sqrt((1+0.641*length/500)/l.SNPs), l.SNPs/6e6)); math.Abs(p.Mode/5000-1) > 0.005 || width < 0.85 || width > 1.15 ||
			l.Saturated-l.Log > 3 || r.Method != "sfs" || !strings.Contains(fmt.Sprint(r.Caveats), "simulated") {
			t.Errorf("%+v, %.2f times the exact width; %+v", p, width, l)
		}
	}
}

// A spectrum this large is fitted in pairs, which count most SNPs two or three times. No method can
// beat the relative error of the Poisson total, 1/√SNPs.
func TestPairsOfABareSpectrumAreNotTakenForIndependent(t *testing.T) {
	const n = 22
	var text strings.Builder
	fmt.Fprintf(&text, "%d %[1]d %[1]d unfolded\n", n+1)
	snps := 0.0
	for cell := range (n + 1) * (n + 1) * (n + 1) {
		x, y, z, count := cell%(n+1), cell/(n+1)%(n+1), cell/(n+1)/(n+1), 0.0
		if i := x + y + z; 0 < i && i < 3*n {
			count = 4 * 5000 * 1e-8 * 2e6 / float64(i) * choose(n, x) * choose(n, y) * choose(n, z) / choose(3*n, i)
		}
		snps += count
		fmt.Fprint(&text, count, " ")
	}
	a := parse(`parameters: {N: {loguniform: [1000, 20000]}}
demography:
  time_units: generations
  demes:
    - {name: a, epochs: [{start_size: N}]}
    - {name: b, ancestors: [a], start_time: 0.001, epochs: [{start_size: N}]}
    - {name: c, ancestors: [a], start_time: 0.001, epochs: [{start_size: N}]}
samples: {a: 11, b: 11, c: 11}
genome: {loci: 20000, length: 100, mutation_rate: 1e-8, recombination_rate: 0}
`, "data.spectrum", testkit.Write(t, t.TempDir(), "x.fs", text.String()))
	r, _, err := runIn(t, t.TempDir(), a, must(dataset.Load(t.Context(), a, 1)), 1)
	if err != nil {
		t.Fatal(err)
	}
	p := r.Parameters[0].Value
	if width := (p.Q975 - p.Q025) / (2 * 1.96 * 5000 / math.Sqrt(snps)); !r.Likelihood.Pairwise || math.Abs(p.Mode/5000-1) > 0.01 || width < 0.9 || width > 1.4 {
		t.Errorf("%+v, %.2f times the least width", p, width)
	}
}

func TestValidationNestsSpectra(t *testing.T) {
	v, files, rows := validate(t, bySpectrum(split), Request{Pods: 3}, 2)
	if s, _ := v.Parameters.Get("N"); rows != 0 || v.Failed != 0 || s.Pods != 3 || s.RPE > 0.1 {
		t.Errorf("%d rows, %d failed, %+v in\n%s", rows, v.Failed, s, files[result.PodsFile])
	}
}

const threeEpochs = `parameters:
  {T: {loguniform: [500, 5e4]}, D: {loguniform: [500, 5e4]}, X: {loguniform: [3e3, 1e5]}, A: {loguniform: [1e3, 1e5]}, B: {loguniform: [3e3, 1e5]}}
demography: {time_units: generations, demes: [{name: a, epochs: [{start_size: X, end_time: T + D}, {start_size: A, end_time: T}, {start_size: B}]}]}
samples: {a: 8}
genome: {loci: 1000, length: 100, mutation_rate: 2e-7, recombination_rate: 0}
`

// Draws that stay near the maximum cover 61% in the first design, and a correction that is shrunk far 63% in the second.
// Right intervals fail for one seed in 130 if all of a data set's miss together, and for fewer otherwise.
func TestSpectrumIntervalsHoldTruthsFromThePrior(t *testing.T) {
	const pods = 30
	for name, a := range map[string]*analysis.Analysis{
		"three epochs": bySpectrum(threeEpochs),
		"max_obs_het": bySpectrum(wide+"demography: "+isolation+"}", "data.max_obs_het", "0.4", "samples", "{a: 12, b: 12}",
			"genome", "{loci: 1000, length: 200, mutation_rate: 4e-8, recombination_rate: 0}",
			"parameters.T", "{loguniform: [5e3, 2e4]}", "parameters.X", "{loguniform: [8e3, 2e4]}", "parameters.A", "1e4", "parameters.B", "1e4"),
	} {
		v, _, _ := validate(t, a, Request{Pods: pods}, 2)
		covered := 0.0
		for _, entry := range v.Parameters {
			covered += entry.Value.Coverage / float64(len(v.Parameters))
		}
		if covered < 0.82 || v.Rejected > 0.22 {
			t.Errorf("%s: intervals cover %.2f, and %.2f of the fits are rejected", name, covered, v.Rejected)
		}
	}
}

func TestTheSpectrumRefusesTooLittle(t *testing.T) {
	for cause, changes := range map[string][]string{
		"has 7 haplotypes":    {"data.projection", "{a: 7}"},
		"the method needs 20": {"genome.mutation_rate", "1e-11"},
	} {
		a := bySpectrum(split, changes...)
		_, _, err := runIn(t, t.TempDir(), a, observedAt(t, a, 0, 10_000, 20_000), 1)
		refused(t, err, cause)
	}
}
