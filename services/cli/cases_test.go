package cli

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
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/testkit"
)

// Each folder of testdata/cases is one way in which real files differ from plain ones, with made-up
// data. A file named clean holds the same data written plainly. The true size is 20,000.

func inCase(t *testing.T, name string) {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(testkit.Root(t), "services", "cli", "testdata", "cases", name))); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
}

func command(t *testing.T, line string) (status int, out, log string) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	status = Main(t.Context(), strings.Fields(line), Console{Out: &stdout, Err: &stderr})
	return status, stdout.String(), stderr.String()
}

func succeeds(t *testing.T, line string) (out, log string) {
	t.Helper()
	status, out, log := command(t, line)
	if status != 0 {
		t.Fatalf("%s: status %d: %s", line, status, log)
	}
	return out, log
}

func loaded(t *testing.T, file string) *dataset.Dataset {
	t.Helper()
	a, err := analysis.Load(file, analysis.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	d, err := dataset.Load(t.Context(), a, 2)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func readResult(t *testing.T) (r result.Result) {
	t.Helper()
	text, err := os.ReadFile("out/result.json")
	if err == nil {
		err = json.Unmarshal(text, &r)
	}
	if err != nil {
		t.Fatal(err)
	}
	return r
}

const (
	statsCase = "stats analysis.yaml --statistics segs,pi"
	cleanVCF  = statsCase + " --vcf clean.vcf.gz"
	cleanYAML = "stats clean.yaml"
)

func TestCasesThatAreRefused(t *testing.T) {
	for _, c := range []struct{ name, line, want, clean string }{
		{"all-sites-partly-filtered", statsCase, "from chr1:50|data.callable|accept: [invariant-records-lacking]", cleanVCF},
		{"bed-total-row", statsCase, "no record on Total", cleanYAML},
		{"missing-chromosome-files", statsCase, "no record on chr2, chr5, chr8, chr11, chr14, chr17, chr20", ""},
		{"vcf-cut-at-line-end", statsCase, "83 of the 200 loci have no SNP|may be incomplete", cleanVCF},
		{"plink-map-zero-cm", "check analysis.yaml", "plink.map:1: the map has no genetic distances", ""},
		{"population-dropped", statsCase, "the deme south (s5, s6, s7, s8)", ""},
		{"merged-variant-only", statsCase, "homozygous for REF|bcftools merge -0", cleanVCF},
		{"pseudo-haploid-samples", statsCase, "no heterozygote among the calls of s5, s6, s7, s8", cleanVCF},
		{"spectrum-filtered-then-projected", "stats analysis.yaml --format dadi", "frequency filter|min_mac: 3",
			"stats analysis.yaml --format dadi --min-mac 3"},
		{"huge-prior", "run analysis.yaml --method sequential --out out", "parameters.x", ""},
		{"huge-prior", "run log.yaml --method sfs --out out", "parameters.x", ""},
		{"popmap-out-overwrites", "simulate graph.yaml --samples north=2 --loci 1 --length 100 --mutation-rate 1e-8 --format vcf " +
			"--popmap-out popmap.tsv", "would overwrite popmap.tsv", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			inCase(t, c.name)
			before, _ := os.ReadFile("popmap.tsv")
			status, _, log := command(t, c.line)
			for want := range strings.SplitSeq(c.want, "|") {
				if status != 2 || !strings.Contains(log, want) {
					t.Errorf("status %d and %q, want 2 and %q", status, log, want)
				}
			}
			if after, _ := os.ReadFile("popmap.tsv"); !bytes.Equal(before, after) {
				t.Error("the map was changed")
			}
			if c.clean != "" {
				succeeds(t, c.clean)
			}
		})
	}
}

func TestCasesOfSurveyedBases(t *testing.T) {
	for name, want := range map[string][2]int64{
		"freebayes-gvcf": {192, 10_000}, "vcf45-len-blocks": {192, 10_000}, "deepvariant-empty-blocks": {90, 5000},
		"labelled-mask": {90, 5000}, "star-alleles": {209, 10_000},
	} {
		t.Run(name, func(t *testing.T) {
			inCase(t, name)
			a := loaded(t, "analysis.yaml").Audit
			if got := [2]int64{int64(a.Sites.Kept), a.Loci.Callable}; got != want || a.Sites.SNPLoss > 0 || len(a.Warnings) > 0 {
				t.Errorf("got %v SNPs and bases, a loss of %v and %q; want %v", got, a.Sites.SNPLoss, a.Warnings, want)
			}
		})
	}
}

func TestCasesOfStatistics(t *testing.T) {
	for _, c := range []struct {
		name, line string
		want       []float64
	}{
		{"flat-likelihoods", statsCase, []float64{2.21, 0.84798}},
		{"genotype-filter-ft", statsCase, []float64{2.21, 0.84798}},
		{"depth-only-in-ad", statsCase, []float64{2.21, 0.84798}},
		{"dartr-vcf", statsCase, []float64{1.5691, 0.42419}},
		{"dartr-vcf", statsCase + " --vcf tag-positions.vcf.gz", []float64{1.5691, 0.42419}},
		{"bcf-input", statsCase, []float64{2.65, 0.87955}},
		{"msms-origins", "stats --ms sweep.ms --samples 6 --length 1000 --statistics pi,thomson", []float64{1.6, 1.3333}},
	} {
		t.Run(c.name, func(t *testing.T) {
			inCase(t, c.name)
			out, _ := succeeds(t, c.line)
			var means []float64
			for line := range strings.Lines(out) {
				if f := strings.Fields(line); slices.Contains([]string{"segs", "pi", "thomson"}, f[0]) {
					mean, _ := strconv.ParseFloat(f[1], 64)
					means = append(means, mean)
				}
			}
			if !slices.EqualFunc(means, c.want, func(x, y float64) bool { return math.Abs(x/y-1) < 1e-4 }) {
				t.Errorf("got %v, want %v", means, c.want)
			}
		})
	}
}

func TestCasesOfSpectra(t *testing.T) {
	for _, c := range []struct {
		name, file, head string
		snps             float64
	}{
		{"obs-header-note", "analysis.yaml", "11 unfolded", 22_632},
		{"easysfs-unfolded-msfs", "analysis.yaml", "5 5 unfolded", 726},
		{"angsd-folded-half-size", "analysis.yaml", "21 folded", 28_382},
		{"angsd-folded-half-size", "headed.yaml", "21 folded", 28_382},
	} {
		t.Run(c.name, func(t *testing.T) {
			inCase(t, c.name)
			out, _ := succeeds(t, "stats --format dadi "+c.file)
			lines := slices.DeleteFunc(strings.Split(out, "\n"), func(line string) bool { return strings.HasPrefix(line, "#") })
			snps := 0.0
			for _, cell := range strings.Fields(lines[1])[1:] {
				x, _ := strconv.ParseFloat(cell, 64)
				snps += x
			}
			if !strings.HasPrefix(lines[0], c.head) || math.Abs(snps-c.snps) > 1 {
				t.Errorf("got %s with %v SNPs, want %s with %v", lines[0], snps, c.head, c.snps)
			}
		})
	}
}

func TestCaseOfStarsGivesTheSize(t *testing.T) {
	inCase(t, "star-alleles")
	succeeds(t, "run analysis.yaml --method sfs --out out")
	if got, _ := readResult(t).Parameters.Get("N"); math.Abs(got.Mode/20_600-1) > 0.05 {
		t.Errorf("N is %v, want 20,600", got.Mode)
	}
}

func TestCasesOfInit(t *testing.T) {
	for _, c := range []struct {
		name, vcf, log string
		snps, loci     int
	}{
		{"dartr-vcf", "data.vcf.gz", "", 386, 246},
		{"dartr-vcf", "tag-positions.vcf.gz", "", 386, 246},
		{"init-haploid-chrx", "data.vcf.gz", "chrX", 0, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			inCase(t, c.name)
			_, log := succeeds(t, "init --popmap popmap.tsv --mutation-rate 4e-8 --out a.yaml --vcf "+c.vcf)
			a := loaded(t, "a.yaml").Audit
			if text, _ := os.ReadFile("a.yaml"); c.snps == 0 {
				if !bytes.Contains(text, []byte("chromosomes: [chr1, chr2]")) || !strings.Contains(log, c.log) || len(a.Samples) != 8 {
					t.Errorf("got %s\n%s", log, text)
				}
			} else if a.Sites.Kept != c.snps || a.Loci.Count != c.loci {
				t.Errorf("got %d SNPs in %d loci, want %d in %d", a.Sites.Kept, a.Loci.Count, c.snps, c.loci)
			}
		})
	}
}

func TestCaseOfBlankCells(t *testing.T) {
	inCase(t, "diyabc-blank-cells")
	succeeds(t, "estimate --table reftable.txt --observed statobs.txt --parameters N1,t1 --out out")
	text, _ := os.ReadFile("out/result.json")
	if got, _ := readResult(t).Parameters.Get("N1"); got.Q025 > 5000 || got.Q975 < 5000 || got.Q975-got.Q025 > 1500 ||
		!bytes.Contains(text, []byte("of 2 scenarios")) {
		t.Errorf("N1 is %+v, or the scenarios are not named", got)
	}
}

func TestCaseOfNot(t *testing.T) {
	inCase(t, "constraint-not")
	a, err := analysis.Load("analysis.yaml", analysis.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	if p := a.Models[0].Prior; p.Allows([]float64{2000, 3000}) || !p.Allows([]float64{3000, 2000}) {
		t.Error("`not N < M` is not N ≥ M")
	}
}

// The reference library refuses empty text, and a pulse's proportions over 1 by any amount.
func TestCasesOfFittedGraphs(t *testing.T) {
	for _, file := range []string{"pulse.yaml", "doi.yaml", "units.yaml"} {
		t.Run(file, func(t *testing.T) {
			inCase(t, "fitted-not-demes")
			succeeds(t, "run --method rejection --simulations 100 --out out "+file)
			text, _ := os.ReadFile("out/fitted.yaml")
			g, err := demography.Read("fitted.yaml", text)
			if err != nil || g.TimeUnits == "" || slices.Contains(g.DOI, "") ||
				slices.ContainsFunc(g.Pulses, func(p demography.Pulse) bool { return p.Proportions[0]+p.Proportions[1] > 1 }) {
				t.Errorf("%v in\n%s", err, text)
			}
		})
	}
}

// The likelihood peaks at 21,938.
func TestCaseOfAMaximumOnTheBound(t *testing.T) {
	for _, bound := range []string{"20000", "10000"} {
		t.Run(bound, func(t *testing.T) {
			inCase(t, "sfs-maximum-on-bound")
			text, _ := os.ReadFile("analysis.yaml")
			testkit.Write(t, ".", "analysis.yaml", strings.Replace(string(text), "20000", bound, 1)+"inference: {neighbours: false}")
			succeeds(t, "run analysis.yaml --method sfs --out out")
			r := readResult(t)
			n, _ := r.Parameters.Get("N")
			if !strings.Contains(strings.Join(r.Warnings, " "), "upper bound") || n.Mode < n.Q025 || n.Mode > n.Q975 ||
				n.Verdict != result.AtUpperBound {
				t.Errorf("N is %s, with the mode %v in %v to %v, and the warnings are %q", n.Verdict, n.Mode, n.Q025, n.Q975, r.Warnings)
			}
		})
	}
}
