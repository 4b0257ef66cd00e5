package dataset

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
	"github.com/demeflow/demeflow/shared/testkit"
)

// A history is that of 15 + 5 individuals, from two demes that split some generations ago and have had a size since.
type history struct{ size, generations, loci, length int }

func (h history) genome() string { return fmt.Sprintf("loci: %d, length: %d", h.loci, h.length) }

func (h history) analysis(t *testing.T, data string) *analysis.Analysis {
	t.Helper()
	return analysisOf(t, nil, fmt.Sprintf(`
demography:
  time_units: generations
  demes:
    - {name: O, epochs: [{start_size: 50000, end_time: %[2]d}]}
    - {name: A, ancestors: [O], epochs: [{start_size: %[1]d}]}
    - {name: B, ancestors: [O], epochs: [{start_size: %[1]d}]}
samples: {A: 15, B: 5}
genome: {%[4]s, mutation_rate: 1e-8, recombination_rate: 1e-8}
data: {%[3]s}`, h.size, h.generations, data, h.genome()))
}

// eachBlock simulates one data set in a layout.
func eachBlock(t *testing.T, a *analysis.Analysis, layout *observe.Layout, take func(b *genotype.Block, first int)) {
	t.Helper()
	st, err := study.New(a, layout)
	if err != nil {
		t.Fatal(err)
	}
	sim, order := st.NewSimulator(), study.Order{Purpose: study.Single, Count: 1}
	err = sim.Prepare(order, 0, nil)
	var block genotype.Block
	for i := 0; i < st.Blocks(order) && err == nil; i++ {
		first, _ := st.Span(order, i)
		err = sim.Block(&block, i)
		take(&block, first)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// simulate returns the files of a data set.
func (h history) simulate(t *testing.T, data string) files {
	t.Helper()
	a := h.analysis(t, data)
	d, err := Load(t.Context(), a, 1)
	if err != nil {
		t.Fatal(err)
	}
	w := d.Writer()
	text := w.AppendHeader(nil, h.loci)
	eachBlock(t, a, d.Layout, func(b *genotype.Block, first int) { text = w.AppendBlock(text, b, first) })
	return files{"x.vcf": string(text), "map.tsv": string(w.AppendPopmap(nil))}
}

// mirrored returns the SNPs that the history gives in a layout, independently of those of simulate.
func (h history) mirrored(t *testing.T, layout *observe.Layout) *genotype.Block {
	t.Helper()
	a, all := h.analysis(t, ""), &genotype.Block{}
	a.Seed = 2
	eachBlock(t, a, layout, func(b *genotype.Block, _ int) {
		all.All.Positions = append(all.All.Positions, b.All.Positions...)
		all.All.Alleles = append(all.All.Alleles, b.All.Alleles...)
	})
	return all
}

func simulated(t *testing.T, size, generations int, data string) files {
	t.Helper()
	return history{size, generations, 1500, 300}.simulate(t, data)
}

const surveyed = "loci: 1500, length: 300"

// Each test of evidence is set at about one false alarm in 10⁸ or fewer.
func TestHonestDataPasses(t *testing.T) {
	for _, history := range [][2]int{{50_000, 20_000}, {100, 100}, {100, 2000}, {10, 100_000}, {5_000_000, 20_000}} {
		for _, data := range []string{"ancestral: ref", "missing: 0.3"} {
			d := mustLoad(t, simulated(t, history[0], history[1], data), surveyed, data)
			if history[0] > 100 && len(d.Audit.Warnings)+len(d.Audit.Corrected) > 0 {
				t.Errorf("%v: %v", history, d.Audit.Warnings)
			}
		}
	}
}

var addedLine = regexp.MustCompile(`\n    (\w+: [^#\n]+)`)

// linesToAdd returns the settings that an error asks for.
func linesToAdd(err error) string {
	var lines []string
	for _, match := range addedLine.FindAllStringSubmatch(fmt.Sprint(err), -1) {
		lines = append(lines, strings.TrimSpace(match[1]))
	}
	return strings.Join(lines, ", ")
}

func TestUndeclaredFiltersAreNamed(t *testing.T) {
	for _, c := range []struct{ done, want, denial string }{
		{"missing: 0.3, min_maf: 0.05", "min_maf: 0.05", "min_mac: 1"},
		{"missing: 0.3, min_mac: 3", "min_mac: 3", "min_mac: 1"},
		{"min_maf: 0.05", "min_mac: 2", "min_mac: 1"},
		{"snps_per_locus: first", "snps_per_locus: first", "snps_per_locus: all"},
		{"snps_per_locus: random, min_mac: 2", "snps_per_locus: random, min_mac: 2", "snps_per_locus: all, min_mac: 1"},
		{"thin: 25", "thin: 25", "thin: 1"},
	} {
		folder := simulated(t, 50_000, 20_000, c.done)
		_, err := tryLoad(t, folder, surveyed, "")
		wantText(t, linesToAdd(err), c.want)
		for _, data := range []string{c.done, c.want, c.denial} {
			mustLoad(t, folder, surveyed, data)
		}
	}
}

func TestFiltersThatSawOtherSamples(t *testing.T) {
	folder := simulated(t, 50_000, 20_000, "missing: 0.1, min_maf: 0.1")
	_, err := tryLoad(t, folder, surveyed, "min_maf: 0.1, exclude_samples: [A]")
	wantText(t, linesToAdd(err), "min_mac: 4")
	mustLoad(t, folder, surveyed, "min_mac: 4, exclude_samples: [A]")
	_, err = tryLoad(t, folder, surveyed, "min_maf: 0.05")
	wantText(t, linesToAdd(err), "min_maf: 0.1")

	_, err = tryLoad(t, simulated(t, 50_000, 20_000, "snps_per_locus: random"), surveyed, "snps_per_locus: random, exclude_samples: [A]")
	wantText(t, linesToAdd(err), "invariant_loci: absent")
	_, err = tryLoad(t, simulated(t, 50_000, 20_000, "thin: 100"), surveyed, "thin: 100, min_mac: 2")
	wantRefusal(t, err, "Use the unthinned VCF")
}

// The standard error of the mean length is about 3%, so 15% is five of them.
func TestShortLociAreMirrored(t *testing.T) {
	folder := simulated(t, 200_000, 20_000, "")
	var text strings.Builder
	for line := range strings.Lines(folder["x.vcf"]) {
		var locus, pos int
		if n, _ := fmt.Sscanf(line, "locus_%d\t%d", &locus, &pos); !strings.HasPrefix(line, "##contig") && (n < 2 || pos <= 60+locus%241) {
			text.WriteString(line)
		}
	}
	folder["x.vcf"] = text.String()
	a := mustLoad(t, folder, surveyed, "").Audit
	if mean := float64(a.Loci.Callable) / 1500; mean < 0.85*180 || mean > 1.15*180 ||
		!strings.Contains(fmt.Sprint(a.Warnings), "SNPs thin out") {
		t.Errorf("loci of 180 bases on average were given %v; %v", mean, a.Warnings)
	}
}

func TestLimitOnMissingCallsIsNoticed(t *testing.T) {
	folder := simulated(t, 50_000, 20_000, "missing: 0.3, max_missing: 0.3")
	folder["x.vcf"] = strings.Replace(folder["x.vcf"], "##source", "##from", 1)
	if warnings := fmt.Sprint(mustLoad(t, folder, surveyed, "").Audit.Warnings); !strings.Contains(warnings,
		"calls missing were evidently removed") {
		t.Errorf("got %s", warnings)
	}
}

func TestAuditNamesOddSamples(t *testing.T) {
	folder := simulated(t, 50_000, 20_000, "missing: 0.1")
	lines := strings.Split(folder["x.vcf"], "\n")
	for i, line := range lines {
		if f := strings.Split(line, "\t"); len(f) > 9 && line[0] != '#' {
			f[10], f[13] = f[9], f[11][:2]+f[12][2:] // A_2 repeats A_1, and A_5 is the child of A_3 and A_4.
			lines[i] = strings.Join(f, "\t")
		}
	}
	folder["x.vcf"], folder["map.tsv"] = strings.Join(lines, "\n"), strings.Replace(folder["map.tsv"], "B_5\tB", "B_5\tA", 1)
	a := mustLoad(t, folder, surveyed, "").Audit
	relations := map[string]string{}
	for _, p := range a.Pairs {
		relations[p.A+p.B] = p.Relation
	}
	wantText(t, relations, "map[A_1A_2:duplicates A_3A_5:first-degree relatives A_4A_5:first-degree relatives]")
	wantText(t, a.Mislabelled, "[{B_5 A B}]")
	for _, s := range a.Samples {
		if sameSide := s.PC[0]*a.Samples[0].PC[0] > 0; sameSide != (s.Name[0] == 'A') {
			t.Errorf("PC1 does not part the populations at %s", s.Name)
		}
	}
}

// The counts are those that the data's README gives.
func TestPublicData(t *testing.T) {
	for _, c := range []struct{ folder, vcf, genome, data, asked, want string }{
		{"kingfisher_stacks_denovo", "populations.snps.vcf.gz", "length: 95", "", "min_depth: 10, invariant_loci: absent",
			"8861 19.7 6579 map[shallow:423 split_locus:4414 uncalled:44]"},
		{"anolis_ipyrad07", "punctatus_t70_s10_n46_filtered.recode.vcf.gz",
			"length: 128", "", "invariant_loci: absent, min_maf: 0.102", "3249 7.1 1920 map[]"},
		{"sparrow_tassel", "wcs_1200.vcf", "length: 64", "locus: id, accept: related-samples, ",
			"snps_per_locus: first, invariant_loci: absent, min_mac: 3",
			"1189 18.6 1189 map[frequency:102 invariant:12]"},
		{"house_sparrow_phased", "P_dom_chr24_phased.vcf.gz", "length: 7077728", "phased: true, ancestral: AA, ", "invariant_loci: absent",
			"13192 0.0 1 map[monomorphic:79 spanning_deletion:2334]"},
		{"human_chr20_phased", "reference.vcf.gz", "length: 10000000", "", "invariant_loci: absent",
			"24990 0.0 1 map[indel:1320 monomorphic:4882 repeated_position:4]"},
		{"human_yri_ceu", "1KG.YRI.CEU.biallelic.synonymous.snps.withanc.strict.subset.vcf.gz",
			"length: 250000000", "", "invariant_loci: absent", "4741 0.0 2 map[monomorphic:3534]"},
	} {
		text := fmt.Sprintf("genome: {%s}\ndata: {vcf: %s, popmap: %s, %s",
			c.genome, testkit.Data(t, c.folder, c.vcf), testkit.Data(t, c.folder, "popmap.tsv"), c.data)
		_, err := Load(t.Context(), analysisOf(t, nil, text+"}"), 2)
		wantText(t, linesToAdd(err), c.asked)
		d, err := Load(t.Context(), analysisOf(t, nil, text+c.asked+"}"), 2)
		if err != nil {
			t.Errorf("%s: %v", c.folder, err)
			continue
		}
		s := d.Audit.Sites
		wantText(t, fmt.Sprintf("%d %.1f %d %v", s.Records, 100*s.MissingInFile, d.Audit.Loci.Recorded, leftOut(d)), c.want)
	}
}

func TestSurvey(t *testing.T) {
	kingfisher := func(name string) string { return testkit.Data(t, "kingfisher_stacks_denovo", name) }
	found, err := Survey(t.Context(), Known{VCF: []string{kingfisher("populations.snps.vcf.gz")}, Popmap: kingfisher("popmap.tsv")}, 2)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, s := range append(found.Genome, found.Data...) {
		if !s.Optional {
			lines = append(lines, s.Key+": "+s.Value)
		}
	}
	wantText(t, []any{found.Populations, lines}, "[[{albicilla 3} {tristrami 2}] [length: 95 locus: chrom min_depth: "+
		"10 invariant_loci: absent]]")
}
