package dataset

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/demeflow/demeflow/shared/format/vcf"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
	"github.com/demeflow/demeflow/shared/testkit"
)

var everyKind = []string{
	"c 1 . A T PASS . GT 0/1 0/0 . ./1",
	"c 11 . A T . . GT:DP 0/1:9 1/1:0 0/0:30 0/0:30",
	"c 16 . A C,G PASS . GT 1/2 1/1 2/2 1/1",   // biallelic here
	"c 21 . A C,G PASS . GT 0/1 0/2 0/0 0/0",   // lost
	"c 26 . A T PASS . GT 1/1 1/1 1/1 ./.",     // monomorphic
	"c 31 . A . PASS . GT 0/0 0/0 0/0 0/0",     // invariant
	"c 36 . A AT PASS . GT 0/1 0/0 0/0 0/0",    // masked
	"c 41 . A * PASS . GT 0/1 0/0 0/0 0/0",     // masked
	"c 46 . A <DEL> PASS . GT 0/1 0/0 0/0 0/0", // masked
	"c 51 . A T,* PASS . GT 0/1 0/2 0/0 0/0",   // kept, with a call missing
	"c 56 . A T PASS . GT 0/1 0/0 0/0 0/0",     // with the next, one SNP lost
	"c 56 . A G PASS . GT 0/0 0/1 0/0 0/0",
	"c 61 . A T PASS . GT 0/0 0/0 0/1 0/0", // kept, since the next does not vary
	"c 61 . A G PASS . GT 0/0 0/0 0/0 0/0",
	"c 66 . A T LowQual . GT 0/1 0/0 0/0 0/0",
	"c 71 . ACGT TCGA,ACGA,A PASS . GT 0/1 0/2 0/0 0/0", // two SNPs
	"c 81 . a t PASS . GT ./. ./. ./. ./.",
}

func TestRecordsAreDecidedFromTheCalls(t *testing.T) {
	folder := files{"x.vcf": vcfOf(everyKind...)}
	d := mustLoad(t, folder, "loci: 1, length: 100", "failed_snps: real")
	wantText(t, draw(d.Observed, 8), "0:0100.... 10:01..0000 15:01001100 50:01..0000 60:00000100 70:01000000 73:01010000 |")
	wantText(t, leftOut(d), "map[failed_filter:1 indel:1 invariant:1 monomorphic:2 multiallelic:1 repeated_position:2 "+
		"spanning_deletion:1 symbolic:1 uncalled:1]")
	wantText(t, d.Layout.Shapes[0].Masked, "[{35 36} {40 41} {45 46}]")
	wantText(t, fmt.Sprintf("%.6g", d.Layout.SNPLoss), "0.3")
	// Monomorphic and empty records lend their gaps too, and the middle of a run is dropped.
	wantText(t, draw(&d.Layout.Records, 8), "0:0000.... 10:00..0000 15:00000000 25:000000.. 30:00000000 "+
		"50:00..0000 60:00000000 73:00000000 80:........ |")

	d = mustLoad(t, folder, "loci: 1, length: 100", "failed_snps: errors, min_depth: 10")
	wantText(t, []any{d.Layout.SNPLoss, leftOut(d)["shallow"], d.Layout.Shapes[0].Masked[3]}, "[0.25 1 {65 66}]")

	_, err := tryLoad(t, folder, "loci: 1, length: 100", "")
	wantRefusal(t, err, "failed FILTER", "failed_snps: real")
}

func TestOrderOfRecordsAndFilesChangesNothing(t *testing.T) {
	lines := append([]string{snpAt("c10", 3, "."), snpAt("c2", 4, ".")}, everyKind...)
	want := mustLoad(t, files{"x.vcf": vcfOf(lines...)}, "loci: 7, length: 100", "failed_snps: real")
	testkit.Property(t, func(r *rapid.T) {
		mixed, cut := rapid.Permutation(lines).Draw(r, "records"), rapid.IntRange(0, len(lines)).Draw(r, "cut")
		a := analysisOf(t, files{"1.vcf": vcfOf(mixed[:cut]...), "2.vcf": vcfOf(mixed[cut:]...), "map.tsv": "b,A\na,A\nd,B\nc,B"},
			"genome: {loci: 7, length: 100}\ndata: {vcf: [1.vcf, 2.vcf], popmap: map.tsv, failed_snps: real}")
		got, err := Load(t.Context(), a, 1)
		if err != nil || draw(got.Observed, 8) != draw(want.Observed, 8) || draw(&got.Layout.Records, 8) != draw(&want.Layout.Records, 8) ||
			got.Layout.SNPLoss != want.Layout.SNPLoss || got.Audit.Text() != want.Audit.Text() {
			r.Fatalf("got %v, %v", got, err)
		}
	})
}

func TestLossIsCountedAmongSNPsThatPassTheFilters(t *testing.T) {
	d := mustLoad(t, files{"x.vcf": vcfOf(
		"c 1 . A T PASS . GT 0/1 0/1 0/0 0/0", "c 9 . A T q . GT 0/1 0/0 0/0 0/0", "c 19 . A T q . GT 0/1 1/1 0/0 0/0", snpAt("c", 30, "."),
	)}, "loci: 1, length: 100", "failed_snps: real, min_mac: 2")
	wantText(t, d.Layout.SNPLoss, "0.5")
}

func TestAncestralAlleles(t *testing.T) {
	folder := files{"map.tsv": "a\tA\nb\tA\nc\tA\nd\tout\n", "x.vcf": vcfOf(
		"c 1 . A T PASS AA=A GT 0/1 0/0 0/0 0/0",
		"c 11 . A T PASS BAA=A;AA=t||| GT 0/1 0/0 ./. 1/1",
		"c 21 . A T,G PASS AA=G GT 0/1 0/0 0/0 2/2",
		"c 31 . A T PASS . GT 0/1 0/0 0/0 0/1",
	)}
	for _, data := range []string{"ancestral: AA, exclude_samples: [out]", "ancestral: {outgroup: out}", "ancestral: {outgroup: d}"} {
		d := mustLoad(t, folder, "loci: 1, length: 100", data)
		wantText(t, []any{draw(d.Observed, 6), leftOut(d), d.Layout.SNPLoss}, "[0:010000 10:1011.. | map[no_ancestral_allele:2] 0.5]")
	}
	_, err := tryLoad(t, folder, "loci: 1, length: 100", "ancestral: {outgroup: e}")
	wantRefusal(t, err, `outgroup "e"`)
}

func TestCallsThatContradictTheAnalysis(t *testing.T) {
	for _, c := range []struct{ record, genome, data, want string }{
		{"X 1 . A T . . GT 0/1 1 0/0 0/0", "", "",
			"x.vcf:4: genome.ploidy is 2, but calls of 1 of the 4 samples are haploid, or of mixed ploidy, from this record on (b)"},
		{"X 1 . A T . . GT 0/1 0/0 0/0/1/1 ./././.", "", "", "are polyploid, from this record on (c)"},
		{"X 1 . A T . . GT 0 1 0 0", "ploidy: 1", "", "x.vcf:3: genome.ploidy is 1, but calls of 4 of the 4 samples are not haploid"},
		{"X 1 . A T . . GT 0|1 0/0 0/0 0/0", "", "phased: true", "x.vcf:3: this and 50% of all heterozygous calls are unphased"},
		{snpAt("X", 1, "."), "", "min_depth: 5, min_gq: 5", "gives no GQ"},
		{snpAt("X", 1, "."), "", "sequencing: {depth: observed, error_rate: 0}", "gives no depth"},
		{snpAt("X", 130, "."), "", "", "x.vcf:4: positions reach 130"},
		{snpAt("X", 1, "."), "", "exclude_samples: [z]", `"z" is no sample`},
		{snpAt("X", 1, "."), "", "locus: id", "x.vcf:3: the record has no ID"},
		{"##bcftools_viewCommand=view -i HWE>0.01 a.vcf", "", "", "x.vcf:2: the header shows a Hardy-Weinberg filter"},
		{"##source=\"Stacks v2.60\"", "", "ancestral: ref", "REF is the major allele"},
	} {
		_, err := tryLoad(t, files{"x.vcf": vcfOf(snpAt("c", 1, "."), c.record)}, "loci: 5, length: 100, "+c.genome, c.data)
		wantRefusal(t, err, c.want)
	}
	d := mustLoad(t, files{"x.vcf": vcfOf(snpAt("c", 1, "."), "X 1 . A T . . GT 0/1 1 0/0 0/0")}, "loci: 10, length: 100",
		"chromosomes: [c]")
	wantText(t, d.Layout.Loci, "5") // The loci without records lose the same share.
}

func TestShallowCallsOfSparseSamplesAreRefused(t *testing.T) {
	var lines []string
	for pos := range 30 {
		lines = append(lines, fmt.Sprintf("c %d . A T . . GT:DP 0/1:2 0/0:2 0/0:1 0/0:30", pos+1))
	}
	_, err := tryLoad(t, files{"x.vcf": vcfOf(lines...)}, "loci: 1, length: 30", "")
	wantRefusal(t, err, "the samples with few calls by 50%", "min_depth: ")
}

func TestObservedDepths(t *testing.T) {
	d := mustLoad(t, files{"x.vcf": vcfOf("c 1 . A T . . GT:DP:GQ 0/1:4:50 0/0:2:50 0/0:300:5 0/0:7:50")}, "loci: 1, length: 9",
		"min_depth: 3, min_gq: 20, sequencing: {depth: observed, error_rate: 0}")
	depths := d.Layout.Depths
	wantText(t, []int64{depths[0][4], slices.Max(depths[1]), depths[2][observe.MaxDepth]}, "[1 0 1]")
	// Simulated reads lose calls to min_gq by themselves, so that gap is not lent as well.
	wantText(t, draw(d.Observed, 8)+draw(&d.Layout.Records, 8), "0:01....00 |0:00..0000 |")
}

func TestWrittenDataReadsBackTheSame(t *testing.T) {
	testkit.Property(t, func(r *rapid.T) {
		layout := &observe.Layout{Length: 500, Loci: rapid.IntRange(1, 12).Draw(r, "loci"), Polarised: true,
			Phased: rapid.Bool().Draw(r, "phased")}
		layout.Panel = genotype.Panel{Ploidy: rapid.IntRange(1, 2).Draw(r, "ploidy"), Populations: []genotype.Population{
			{Name: "z", Individuals: rapid.IntRange(2, 70).Draw(r, "z")}, {Name: "y", Individuals: rapid.IntRange(1, 9).Draw(r, "y")},
		}}
		n, ploidy := layout.Panel.Haplotypes(), layout.Panel.Ploidy
		var block genotype.Block
		block.Reset(layout.Panel.Words())
		for range layout.Loci {
			l := genotype.Locus{Words: block.All.Words}
			for _, at := range slices.Sorted(slices.Values(rapid.SliceOfNDistinct(rapid.Int32Range(0, 499), 0, 3, rapid.ID).Draw(r,
				"positions"))) {
				gap := ploidy * rapid.IntRange(2, n/ploidy).Draw(r, "gap")
				missing := layout.Panel.Mask(gap, min(n, gap+ploidy*rapid.IntRange(0, 40).Draw(r, "gaps")))
				for w, mask := range layout.Panel.Mask(2, n) {
					l.Alleles = append(l.Alleles, rapid.Uint64().Draw(r, "alleles")&mask&^missing[w])
				}
				l.Alleles[len(l.Missing)] |= 1
				l.Positions, l.Missing = append(l.Positions, at), append(l.Missing, missing...)
			}
			block.Append(&l)
		}
		w := vcf.NewWriter(layout, nil, "out")
		folder := files{"x.vcf": string(w.AppendBlock(w.AppendHeader(nil, layout.Loci), &block, 0)), "map.tsv": string(w.AppendPopmap(nil))}
		ancestral := rapid.SampledFrom([]string{"AA, exclude_samples: [out]", "ref, exclude_samples: [out]", "{outgroup: out}"}).Draw(r,
			"ancestral")
		d, err := tryLoad(t, folder, fmt.Sprintf("loci: %d, length: 500, ploidy: %d", layout.Loci, ploidy),
			fmt.Sprintf("phased: %v, ancestral: %s", layout.Phased, ancestral))
		if err != nil || draw(d.Observed, n) != draw(&block, n) || !slices.Equal(d.Layout.Panel.Populations, layout.Panel.Populations) {
			r.Fatalf("%v\n%s", err, folder["x.vcf"])
		}
	})
}

// Whatever the records and settings, the sites add up, and the layout is one that can be simulated.
func TestOddRecordsAreAccountedFor(t *testing.T) {
	testkit.Property(t, func(r *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(r, "") }
		var lines []string
		for range rapid.IntRange(0, 40).Draw(r, "records") {
			pos := rapid.IntRange(0, 45).Draw(r, "pos")
			line := fmt.Sprintf("%s %d %s %s %s %s GT:DP", pick("c", "c", "d"), pos, pick("1:%d:+", "2:%d:-", "t"),
				pick("A T,G", "A .,.", "AC GT,A", "A *,T", "A <*>,.", "N A,T"), pick(".", ".", "q"), pick("AA=A", "END=49", "AA=T"))
			line = strings.Replace(line, "%d", fmt.Sprint(pos), 1)
			for range 4 {
				line += " " + pick("0/0", "0/0", "0/1", "1/1", "./.", "0/2") + pick(":2", ":30")
			}
			lines = append(lines, line)
		}
		loci := strings.Split(pick("loci: 9, length: 50|", "length: 50|invariant_loci: absent", "length: 50|callable: l.bed",
			"|locus: l.bed",
			"loci: 5, length: 50|locus: id, chromosomes: [c]",
			"loci: 30, length: 7|locus: window", "length: 7|locus: window, invariant_loci: absent, exclude: l.bed"), "|")
		data := pick("failed_snps: real", "failed_snps: errors") + pick("", ", ancestral: AA") + pick(", min_depth: 1", ", min_depth: 5") +
			pick("", ", thin: 4", ", snps_per_locus: random", ", max_missing: 0.2") + ", " + loci[1]
		folder := files{"x.vcf": vcfOf(lines...), "l.bed": "c 0 10\nc 20 33\n"}
		if _, err := tryLoad(t, folder, loci[0], data); err != nil {
			wantRefusal(t, err, "")
		} else if d := mustLoad(t, folder, loci[0], data); !d.Observed.Fits(d.Layout.Panel) || t.Failed() {
			r.Fatal(folder["x.vcf"], loci, data)
		}
	})
}

func FuzzLoad(f *testing.F) {
	settings := []string{"failed_snps: real", "locus: id, invariant_loci: absent", "locus: window, invariant_loci: absent, ancestral: " +
		"AA, thin: 3", "locus: l.bed, min_depth: 4"}
	for i := range settings {
		f.Add(vcfOf(append(everyKind[:i*4:i*4], snpAt("c", 90, "1:5:-"), "c 91 1:6 A <*> . END=99 GT 0/0 0/0 0/0 ./.")...), uint8(i))
	}
	f.Fuzz(func(t *testing.T, text string, which uint8) {
		genome := "length: 100"
		which %= 4
		if which == 0 {
			genome += ", loci: 9"
		}
		d, err := tryLoad(t, files{"x.vcf": text, "l.bed": "c 0 30\nc 50 95\n"}, genome, settings[which])
		if err != nil {
			wantRefusal(t, err, "")
		} else if !d.Observed.Fits(d.Layout.Panel) || d.Observed.Loci() != d.Layout.Loci || d.Audit.Text() == "" {
			t.Fatalf("%d of %d loci, or a block that does not fit", d.Observed.Loci(), d.Layout.Loci)
		}
	})
}

func TestTwoSpellingsOfAPopulationAreRefused(t *testing.T) {
	for _, slip := range []string{"Côte", "côte.", "co\u0302te", "ｃôｔｅ"} {
		folder := files{"x.vcf": vcfOf(snpAt("1", 5, ".")), "map.tsv": "a\tcôte\nb\t" + slip + "\nc\tB\nd\tB\n"}
		_, err := tryLoad(t, folder, "loci: 1, length: 10", "")
		wantRefusal(t, err, "map.tsv:2", "would both be the deme côte")
	}
}
