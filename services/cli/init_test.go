package cli_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/services/cli"
	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/data/starter"
	"github.com/demeflow/demeflow/shared/inference"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/testkit"
)

func runInit(ctx context.Context, args ...string) (status int, out, log string) {
	var stdout, stderr strings.Builder
	status = cli.Main(ctx, append([]string{"init"}, args...), cli.Console{In: strings.NewReader(""), Out: &stdout, Err: &stderr})
	return status, stdout.String(), stderr.String()
}

// initialised runs init, and puts its file through all that `check` does before it simulates.
func initialised(t *testing.T, out string, args ...string) (*analysis.Analysis, *dataset.Dataset) {
	t.Helper()
	if status, _, log := runInit(t.Context(), append(args, "--out", out)...); status != 0 {
		t.Fatalf("init %q: status %d: %s", args, status, log)
	}
	a, err := analysis.Load(out, analysis.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	data, err := dataset.Load(t.Context(), a, 1)
	if err != nil {
		t.Fatalf("init %q: %v", args, err)
	}
	if _, _, _, err := inference.Rehearse(a, data); err != nil {
		t.Fatalf("init %q: %v", args, err)
	}
	return a, data
}

// awkwardData writes 60 loci for three populations whose labels collide with YAML and the templates.
func awkwardData(t *testing.T, dir string, filter func(locus int) string) []string {
	t.Helper()
	var calls, labels strings.Builder
	calls.WriteString("##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT")
	for i := range 9 {
		fmt.Fprintf(&calls, "\ts%d", i)
		fmt.Fprintf(&labels, "s%d\t%s\n", i, []string{"ancestor", "2-b", "null"}[i/3])
	}
	rng := random.New(1)
	for locus := range 60 {
		for position := 1 + rng.IntN(50); position <= 100; position += 1 + rng.IntN(70) {
			fmt.Fprintf(&calls, "\nL%d\t%d\t.\tA\tC\t.\t%s\t.\tGT", locus, position, filter(locus))
			frequency := rng.Float64() * rng.Float64()
			for range 9 {
				fmt.Fprintf(&calls, "\t%d/%d", int(rng.Float64()+frequency), int(rng.Float64()+frequency))
			}
		}
	}
	return []string{"--vcf", testkit.Write(t, dir, "my: calls #1.vcf", calls.String()+"\n"), "--popmap",
		testkit.Write(t, dir, "map.tsv", labels.String())}
}

func passing(int) string { return "PASS" }

func TestInitWritesEveryTemplate(t *testing.T) {
	dir := t.TempDir()
	flags := append(awkwardData(t, dir, passing), "--mutation-rate", "5e-9:2e-8", "--generation-time", "3")
	for _, template := range starter.Templates {
		populations := strings.Join([]string{"null", "2-b", "ancestor"}[:template.Populations], ",")
		a, data := initialised(t, filepath.Join(dir, template.Name+".yaml"),
			append(flags, "--template", template.Name, "--populations", populations)...)
		if len(a.Models) != 1 || len(data.Layout.Panel.Populations) != template.Populations {
			t.Errorf("%s has %d models of %d populations", template.Name, len(a.Models), len(data.Layout.Panel.Populations))
		}
		if g := a.Genome; !g.Mutation.Mean.Free || !g.Recombination.Mean.Free || !g.SizeCV.Free {
			t.Errorf("%s fixes a rate, or the variation between loci: %+v", template.Name, g)
		}
	}
}

func TestInitLeavesAnUnknownOrderToTheData(t *testing.T) {
	dir := t.TempDir()
	a, _ := initialised(t, filepath.Join(dir, "a.yaml"),
		append(awkwardData(t, dir, passing), "--mutation-rate=1e-8", "--template=tree,admixture", "--loci=90", "--accept=too-many-empty-loci")...)
	var names []string
	for _, m := range a.Models {
		names = append(names, m.Name)
	}
	want := strings.Fields("tree_ancestor_pop2_b tree_ancestor_null tree_pop2_b_null admixture_null admixture_pop2_b admixture_ancestor")
	if !slices.Equal(names, want) || a.Genome.Loci != 90 || a.Data.OnlyVariable {
		t.Errorf("models %q of %d loci, want %q of 90", names, a.Genome.Loci, want)
	}
}

func TestInitPathsAreRelativeToItsFile(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("analyses", 0o700); err != nil {
		t.Fatal(err)
	}
	a, _ := initialised(t, "analyses/a.yaml", append(awkwardData(t, ".", passing), "--mutation-rate=1e-8")...)
	if a.Data.Popmap != "map.tsv" {
		t.Errorf("the map is %q", a.Data.Popmap)
	}
}

func TestInitNeverInventsOrOverwrites(t *testing.T) {
	dir := t.TempDir()
	flags := awkwardData(t, dir, func(locus int) string { return []string{"PASS", "PASS", "low"}[locus%3] })
	mine := testkit.Write(t, dir, "mine.yaml", "precious")
	for args, want := range map[string]string{
		"":                                      "--mutation-rate is needed",
		"--mutation-rate=1e8":                   "is not a rate",
		"--mutation-rate=1e-8":                  "--failed-snps is needed",
		"--mutation-rate=1e-8 --template=split": "--populations is needed",
		"--mutation-rate=1e-8 --template=splat": "no template",
		"--mutation-rate=1e-8 --populations=null,x": `no population "x"`,
		"--mutation-rate=1e-8 --out=" + mine:        "never overwrites",
	} {
		if status, out, log := runInit(t.Context(), append(flags, strings.Fields(args)...)...); status != 2 || out != "" ||
			!strings.Contains(log, want) {
			t.Errorf("init %s: status %d and %q, want 2 and %q", args, status, log, want)
		}
	}
	if text, err := os.ReadFile(mine); err != nil || string(text) != "precious" {
		t.Errorf("the file now holds %q (%v)", text, err)
	}
	if a, _ := initialised(t, filepath.Join(dir, "a.yaml"),
		append(flags, "--mutation-rate=1e-8", "--failed-snps=real")...); a.Data.FailedSNPs != "real" {
		t.Errorf("failed_snps is %q", a.Data.FailedSNPs)
	}
}

func TestInitFitsRealData(t *testing.T) {
	flags := func(folder, more string) []string {
		calls, err := filepath.Glob(testkit.Data(t, folder) + "/*.vcf*")
		if err != nil || len(calls) != 1 {
			t.Fatalf("%s has the VCFs %q (%v)", folder, calls, err)
		}
		return append(strings.Fields(more), "--vcf", calls[0], "--popmap", testkit.Data(t, folder, "popmap.tsv"), "--mutation-rate=1e-8")
	}
	for folder, more := range map[string]string{
		"kingfisher_stacks_denovo": "--template=split,migration,secondary-contact,founder",
		"anolis_ipyrad07":          "--template=tree,tree-migration,admixture",
		"house_sparrow_phased":     "--populations=Norway",
		"human_chr20_phased":       "--populations=GBR,FIN",
		"lyrata_gatk_allsites":     "--template=split --populations=LE_2n,CESiberia_2n",
	} {
		initialised(t, filepath.Join(t.TempDir(), "a.yaml"), flags(folder, more)...)
	}
	// Exons and tags cover a sliver of the chromosomes that these two name.
	for _, folder := range []string{"human_yri_ceu", "sparrow_tassel"} {
		if status, _, log := runInit(t.Context(), flags(folder, "")...); status != 2 || !strings.Contains(log, "--locus is needed") {
			t.Errorf("%s: status %d and %q", folder, status, log)
		}
	}
}
