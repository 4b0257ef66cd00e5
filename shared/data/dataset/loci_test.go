package dataset

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestLociWithoutSNPsMustBeSettled(t *testing.T) {
	folder := files{
		"x.vcf": vcfOf("##contig=<ID=l2,length=100>", snpAt("l10", 5, "."), snpAt("l2", 7, "."), "l3 1 . A T . . GT 0/0 0/0 0/0 0/0"),
		"l.tsv": "l2\t50\nl3\t60\nl10\t70\nl1\t80\n", "only.tsv": "l2\t50\nl3\t60\nl10\t70\n",
		"l.fa":  ">CLocus_l2\nACGTNNNACG\n>CLocus_l3\nAC\n>CLocus_l10\nACGTA\n>CLocus_l1\nA\n",
		"l.bed": "l1 0 100\nl2 0 10\nl10 2 9\n",
	}
	for _, genome := range []string{"length: 100", "length: only.tsv"} {
		_, err := tryLoad(t, folder, genome, "")
		wantRefusal(t, err, "genome.loci", "BED file", "all-sites VCF", "invariant_loci: absent")
	}
	for _, c := range []struct{ genome, data, positions, shapes string }{
		{"length: 100, loci: 7", "", "|6 ||||4 ||", "[]"},
		{"length: 100", "invariant_loci: absent", "6 |4 |", "[]"},
		{"length: l.tsv", "", "|6 ||4 |", "[{80 [] [] []} {50 [] [] []} {60 [] [] []} {70 [] [] []}]"},
		{"length: l.tsv", "invariant_loci: absent", "6 |4 |", "[{50 [] [] []} {70 [] [] []}]"},
		{"length: l.fa", "", "|6 ||4 |", "[{1 [] [] []} {10 [{4 6}] [] []} {2 [] [] []} {5 [] [] []}]"},
		{"", "callable: l.bed", "|6 |4 |", "[{100 [] [] []} {10 [] [] []} {9 [{0 2}] [] []}]"},
		{"", "locus: l.bed", "|6 |2 |", "[{100 [] [] []} {10 [] [] []} {7 [] [] []}]"},
	} {
		d := mustLoad(t, folder, c.genome, c.data)
		wantText(t, []any{positions(d), d.Layout.Shapes}, "["+c.positions+" "+c.shapes+"]")
	}
	_, err := tryLoad(t, folder, "length: 100, loci: 2", "")
	wantRefusal(t, err, "the VCF has records in 3 loci")
	_, err = tryLoad(t, folder, "length: l.tsv, loci: 9", "")
	wantRefusal(t, err, "gives 4 loci")
	_, err = tryLoad(t, folder, "length: 200, loci: 3", "")
	wantRefusal(t, err, "##contig lines make the loci at most 166 bases")
}

func TestLociByID(t *testing.T) {
	folder := files{"genes.gff": "c\t.\tgene\t5110\t5200\t.\t+\t.\t.\n", "x.vcf": vcfOf(
		snpAt("c", 1010, "7:10:+"), snpAt("c", 1030, "7:30:+"),
		snpAt("c", 1030, "12:69:-"), snpAt("c", 1068, "12:31:-"), // It overlaps locus 7, from base 999.
		snpAt("c", 5003, "13:3:+"),
	)}
	wantText(t, positions(mustLoad(t, folder, "length: 100", "locus: id, invariant_loci: absent")), "9 29 |31 69 |2 |")
	wantText(t, positions(mustLoad(t, folder, "length: 100, loci: 6", "locus: id, exclude: {files: [genes.gff], flank: 10}")),
		"9 29 ||31 69 ||")
	others := files{"x.vcf": vcfOf(snpAt("un", 8000, "5_0"), snpAt("un", 8009, "5_9"), snpAt("r", 4, "loc1_pos3"), snpAt("un", 70, "tag"),
		snpAt("un", 75, "tag"))}
	wantText(t, positions(mustLoad(t, others, "length: 100", "locus: id, invariant_loci: absent")), "0 9 |3 |0 5 |")
}

func TestWindows(t *testing.T) {
	folder := files{
		"x.vcf":    vcfOf(snpAt("1", 5, "."), snpAt("1", 150, "."), snpAt("1", 210, "."), snpAt("1", 260, "."), snpAt("2", 100, ".")),
		"mask.bed": "1 0 420\n2 90 100\n", "avoid.bed": "1 205 215\n", "chr.bed": "chr1 0 9\n",
		"rates.bed": "1 0 250 1e-8\n1 250 500 3e-8\n2 0 100 0\n",
	}
	const windows = "locus: window, callable: mask.bed, "
	d := mustLoad(t, folder, "length: 100, recombination_rate: {map: rates.bed}", windows+"exclude: avoid.bed, windows: {gap: 100}")
	wantText(t, []any{positions(d), d.Layout.Chromosomes, leftOut(d)}, "[4 |59 ||99 | [0 0 0 1] map[outside_loci:2]]")
	wantText(t, d.Layout.Shapes[1:3], "[{100 [{5 15}] [] [{50 1e-08} {100 3e-08}]} {100 [{20 100}] [] [{100 3e-08}]}]")
	wantText(t, string(d.Files["loci.bed"]), "1\t0\t100\n1\t200\t300\n1\t400\t500\n2\t0\t100\n")
	wantText(t, positions(mustLoad(t, folder, "length: 100", windows+"windows: {min_callable: 0.5}")), "4 |49 |9 59 ||")
	wantText(t, positions(mustLoad(t, folder, "length: 100", "locus: window, invariant_loci: absent, chromosomes: [2]")), "99 |")
	wantText(t, mustLoad(t, folder, "length: 100, loci: 9", "locus: window").Observed.Loci(), "9")

	choice := func(step int) []byte {
		var lines []string
		for pos := 1; pos < 420; pos += step {
			lines = append(lines, snpAt("1", pos, "."))
		}
		folder["x.vcf"] = vcfOf(lines...)
		return mustLoad(t, folder, "length: 10", windows+"windows: {count: 7}").Files["loci.bed"]
	}
	if one, other := choice(3), choice(17); !slices.Equal(one, other) || strings.Count(string(one), "\n") != 7 {
		t.Errorf("the SNPs changed the choice of windows from\n%s to\n%s", one, other)
	}
	for data, want := range map[string]string{
		windows + "windows: {count: 7}": "only 6 windows qualify",
		windows + "exclude: chr.bed":    `like "chr1", and the VCF like "1"`,
		windows + "chromosomes: [I]":    "no window has enough",
		"locus: window":                 "a contig's length is not its callable length",
	} {
		_, err := tryLoad(t, folder, "length: 100", data)
		wantRefusal(t, err, want)
	}
}

func TestMaskBeyondTheVCFIsRefused(t *testing.T) {
	var lines []string
	for i := range 150 {
		lines = append(lines, snpAt("1", 1+i*67+i*i%13, "."))
	}
	_, err := tryLoad(t, files{"x.vcf": vcfOf(lines...), "mask.bed": "1 0 10000\n2 0 10000\n"}, "length: 100",
		"locus: window, callable: mask.bed, thin: 1, min_mac: 1")
	wantRefusal(t, err, "no record on 2, where about 150 SNPs are expected")
	_, err = tryLoad(t, files{"x.vcf": vcfOf(lines...), "mask.bed": "1 0 20000\n"}, "length: 100",
		"locus: window, callable: mask.bed, thin: 1, min_mac: 1")
	wantRefusal(t, err, "no record in 100 loci in a row, from 1:10001 to 1:20000")
}

func TestWindowsOverRADLociAreRefused(t *testing.T) {
	var lines []string
	for i := range 300 {
		lines = append(lines, snpAt("1", 1+i/3*7001+i%3*(1+i%40), "."))
	}
	_, err := tryLoad(t, files{"x.vcf": vcfOf(lines...)}, "length: 10000", "locus: window, invariant_loci: absent")
	wantRefusal(t, err, "tight clumps", "data.callable")
}

func TestAllSites(t *testing.T) {
	var lines []string
	for pos := 1; pos <= 30; pos++ {
		switch record := fmt.Sprintf("c %d . A . . . GT ", pos); {
		case pos == 4:
			lines = append(lines, snpAt("c", pos, "."))
		case pos == 6:
			lines = append(lines, "c 6 . A T q . GT 0/1 0/0 0/0 0/0")
		case pos == 8:
			lines = append(lines, record+"./. ./. ./. ./.")
		case pos == 9:
			lines = append(lines, "c 9 . A . q . GT 0/0 0/0 0/0 0/0")
		case pos < 14:
			lines = append(lines, record+"0/0 0/0 0/0 0/0")
		case pos > 15:
			lines = append(lines, record+"0/0 ./. 0/0 0/0")
		}
	}
	folder := files{"x.vcf": vcfOf(append(lines, "c 61 . A <NON_REF> . END=85 GT 0/0 0/0 0/0 0/0")...)}
	d := mustLoad(t, folder, "length: 20", "locus: window, failed_snps: real")
	wantText(t, []any{positions(d), d.Audit.Loci.Callable}, "[3 |||| 51]")
	wantText(t, d.Layout.Shapes, "[{20 [{7 9} {13 15}] [] []} {20 [{10 20}] [] []} {20 [] [] []} {20 [{5 20}] [] []}]")
	wantText(t, draw(&d.Layout.Records, 8), "12:00000000 15:00..0000 19:00..0000 |9:00..0000 |19:00000000 |4:00000000 |")
	// One invariant base in 50 failed and is masked, which mirrors that much of the loss of one SNP in two.
	wantText(t, fmt.Sprintf("%.2f", d.Layout.SNPLoss), "0.49")
	wantText(t, mustLoad(t, folder, "", "failed_snps: errors").Layout.Shapes, "[{85 [{5 6} {7 9} {13 15} {30 60}] [] []}]")
}

const model = `
demography: {time_units: generations, demes: [{name: B, epochs: [{start_size: 100}]}, {name: A, ancestors: [B], start_time: 9, epochs: [{start_size: 100}]}]}
`

func TestSamples(t *testing.T) {
	folder := files{"x.vcf": vcfOf("c 1 . A T . . GT 0/1 0/0 1/1 1/0"), "map.tsv": "d\tB\nb\tC\nz\tA\na\tA\n"}
	const rest = "genome: {loci: 1, length: 9, mutation_rate: 0, recombination_rate: 0}\ndata: {vcf: x.vcf, popmap: map.tsv"
	_, err := Load(t.Context(), analysisOf(t, folder, model+rest+"}"), 1)
	wantRefusal(t, err, `map.tsv:2: population "C" is not a deme of the model, which has B, A`)
	for text, want := range map[string]string{
		rest + ", exclude_samples: [C]}":       "[[{B 1} {A 1}] 0:1001 | [c] [z] [b]]",
		"samples: {A: 5, B: 1}\n" + rest + "}": "[[{A 1} {B 1}] 0:0110 | [c] [z] [b]]",
	} {
		d, err := Load(t.Context(), analysisOf(t, folder, model+text), 1)
		if err != nil {
			t.Fatal(err)
		}
		wantText(t, []any{d.Layout.Panel.Populations, draw(d.Observed, 4), d.Audit.OnlyInVCF, d.Audit.OnlyInMap, d.Audit.Excluded}, want)
	}
}

func TestDesigns(t *testing.T) {
	folder := files{"l.tsv": "x\t5\ny\t7\n", "r.bed": "c 0 30 1e-8\n"}
	load := func(text string) (*Dataset, error) { return Load(t.Context(), analysisOf(t, folder, model+text), 1) }
	const samples, rates = "samples: {A: 3}\n", "mutation_rate: 0, recombination_rate: "
	for text, want := range map[string]string{
		samples + "genome: {loci: 1000, length: 9, " + rates + "0}\ndata: {missing: 0.2}": "[[{A 3}] 1000 9 [] 0.2]",
		"genome: {loci: 1, length: 9, " + rates + "0}\ndata: {popmap: map.tsv}":           "[[{B 2} {A 2}] 1 9 [] 0]",
		samples + "genome: {loci: 4, length: l.tsv, " + rates + "0}": "[[{A 3}] 4 0 [{5 [] [] []} {7 [] [] []} {5 " +
			"[] [] []} {7 [] [] []}] 0]",
		samples + "genome: {loci: 1, length: 30, " + rates + "{map: r.bed}}": "[[{A 3}] 1 0 [{30 [] [] [{30 1e-08}]}] 0]",
	} {
		d, err := load(text)
		if err != nil {
			t.Fatal(err)
		}
		l := d.Layout
		wantText(t, []any{l.Panel.Populations, l.Loci, l.Length, l.Shapes, l.Missing}, want)
	}
	_, err := load(samples + "genome: {length: 9, " + rates + "0}")
	wantRefusal(t, err, "genome.loci is missing")
	_, err = load(samples + "genome: {loci: 1, length: 9, " + rates + "0}\ndata: {spectrum: l.tsv}")
	wantRefusal(t, err, "l.tsv:1: found")
}

func TestWindowsEndWithTheirContigs(t *testing.T) {
	var contigs, records []string
	for i := range 20 {
		name := fmt.Sprint("s", i)
		contigs = append(contigs, "##contig=<ID="+name+",length=6000>")
		records = append(records, snpAt(name, 1500, "."), snpAt(name, 3000, "."), snpAt(name, 4500, "."))
	}
	for how, lines := range map[string][]string{"declared": append(contigs, records...), "estimated": records} {
		d := mustLoad(t, files{"x.vcf": vcfOf(lines...)}, "length: 10000", "locus: window, invariant_loci: absent, min_mac: 1, thin: 1")
		if d.Audit.Loci.Callable != 20*6000 {
			t.Errorf("with %s ends, %d bases are callable", how, d.Audit.Loci.Callable)
		}
	}
}

func TestHalfOfTheListedLociMissingIsRefused(t *testing.T) {
	var records []string
	table := ""
	for i := range 400 {
		table += fmt.Sprintf("L%d\t100\n", i)
		if i < 200 {
			records = append(records, snpAt(fmt.Sprint("L", i), 1+i%50, "."), snpAt(fmt.Sprint("L", i), 51+i%47, "."))
		}
	}
	_, err := tryLoad(t, files{"x.vcf": vcfOf(records...), "l.tsv": table}, "length: l.tsv", "min_mac: 1")
	wantRefusal(t, err, "no record in 200 loci in a row, from L200 to L399")
}

func TestPopulationsAreNeitherPooledNorDroppedInSilence(t *testing.T) {
	folder := files{"x.vcf": vcfOf(snpAt("L", 1, ".")), "map.tsv": "a\tWol+\nb\tWol+\nc\tWol-\nd\tWol-\n"}
	_, err := tryLoad(t, folder, "length: 10, loci: 1", "min_mac: 1")
	wantRefusal(t, err, `"Wol-" here and "Wol+" on line 2`)

	folder["map.tsv"] = "a\tcave\nb\tcave\nc\tsud\nd\tsud\n"
	_, err = Load(t.Context(), analysisOf(t, folder, `demography:
  time_units: generations
  demes: [{name: cave, epochs: [{start_size: 9}]}, {name: south, ancestors: [cave], start_time: 50, epochs: [{start_size: 9}]}]
samples: {cave: {time: 12}}
genome: {length: 10, loci: 1, mutation_rate: 1e-8, recombination_rate: 0}
data: {vcf: x.vcf, popmap: map.tsv}
`), 1)
	wantRefusal(t, err, `population "sud" is not a deme`)
}
