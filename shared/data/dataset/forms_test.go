package dataset

import (
	"cmp"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/testkit"
)

// A genome is two chromosomes of samples a to d. A base is "" where it has no reads, "." where it is
// invariant, and otherwise the four calls of a SNP.
type genome [2][2000]string

func drawGenome(seed uint64) (g genome) {
	rng := random.New(seed, 1, 2)
	for c := range g {
		read := true
		for i := range g[c] {
			if rng.IntN(150) == 0 {
				read = rng.IntN(4) > 0
			}
			if !read {
				continue
			}
			g[c][i] = "."
			if rng.IntN(60) == 0 {
				calls := []string{"0/0", "0/0", "0/0", "0/0"}
				calls[rng.IntN(4)] = []string{"1/1", "./.", "0/1", "0/0", "0/0"}[rng.IntN(5)]
				calls[rng.IntN(4)] = "0/1"
				g[c][i] = strings.Join(calls, " ")
			}
		}
	}
	return g
}

// A caller writes a SNP, with GT where its call has "GT", and a run of bases with reads or without.
type caller struct {
	alt, format, call, missing string
	block, read, unread        string // "ALT FILTER INFO FORMAT", and one sample's fields; an empty block is no record
	eachBase                   bool
}

var callers = map[string]caller{
	"all sites": {"C", "GT", "GT", "./.", ". . . GT", "0/0", "./.", true},
	"GATK, all sites": {"C", "GT:AD:DP:GQ:PL", "GT:15,15:30:99:400,0,400", "0/0:0,0:2:0:0,0,0",
		". . . GT:AD:DP:RGQ", "0/0:30:30:90", "0/0:0:0:0", true},
	"GATK": {"C,<NON_REF>", "GT:AD:DP:GQ:PL:SB", "GT:15,15,0:30:99:400,0,400,500,500,900:7,8,7,8", "0/0:0,0,0:.:0:0,0,0,0,0,0:0,0,0,0",
		"<NON_REF> . END={end} GT:DP:GQ:MIN_DP:PL", "0/0:30:60:22:0,60,900", "0/0:1:0:0:0,0,0", false},
	"bcftools": {"C", "GT:PL:DP", "GT:200,0,200:30", "./.:0,0,0:0", ". . END={end};MinDP=20 GT:DP", "0/0:20", "./.:0", false},
	"freebayes": {"C", "GT:DP:AD:GL", "GT:30:15,15:-40,0,-40", ".:.:.:.",
		"<*> . END={end} GQ:DP:MIN_DP:QR", "1.8e+03:30:24:1080", "0:0:0:0", false},
	"DeepVariant": {"C,<*>", "GT:GQ:DP:AD", "GT:50:30:15,15,0", "./.:0:0:0,0,0",
		"<*> . END={end} GT:GQ:MIN_DP:PL", "0/0:50:28:0,84,839", "0/0:1:0:0,0,0", false},
	"ipyrad":   {"C", "GT:CATG", "GT:15,15,0,0", "0/0:0,0,0,0", ". PASS . GT:CATG", "0/0:0,30,0,0", "0/0:0,0,0,0", true},
	"VCF 4.5":  {"C", "GT:LAD", "GT:15,15", "0/0:0", "<*> . . GT:LEN", "0/0:{length}", "./.:{length}", false},
	"variants": {"C", "GT", "GT", "./.", "", "", "", false},
}

func (c caller) write(g *genome, chromosomes ...int) string {
	lines := []string{"##contig=<ID=c0,length=2000>", "##contig=<ID=c1,length=2000>"}
	for _, key := range strings.Fields("GT:String CATG:String GQ:Float GL:Float AD LAD DP MIN_DP RGQ PL SB QR LEN") {
		id, kind, _ := strings.Cut(key, ":")
		lines = append(lines, fmt.Sprintf(`##FORMAT=<ID=%s,Number=.,Type=%s,Description="">`, id, cmp.Or(kind, "Integer")))
	}
	for _, id := range []string{"END", "MinDP"} {
		lines = append(lines, `##INFO=<ID=`+id+`,Number=1,Type=Integer,Description="">`)
	}
	for _, chrom := range chromosomes {
		bases := g[chrom][:]
		for i, end := 0, 1; i < len(bases); i, end = end, end+1 {
			line := fmt.Sprintf("c%d %d . A ", chrom, i+1)
			if len(bases[i]) > 1 {
				line += c.alt + " PASS . " + c.format
				for call := range strings.FieldsSeq(bases[i]) {
					line += " " + map[bool]string{false: strings.Replace(c.call, "GT", call, 1), true: c.missing}[call == "./."]
				}
				lines = append(lines, line)
				continue
			}
			for !c.eachBase && end < len(bases) && bases[end] == bases[i] {
				end++
			}
			if c.block != "" {
				line += c.block + strings.Repeat(" "+map[string]string{".": c.read, "": c.unread}[bases[i]], 4)
				lines = append(lines, strings.NewReplacer("{end}", fmt.Sprint(end), "{length}", fmt.Sprint(end-i)).Replace(line))
			}
		}
	}
	return vcfOf(lines...)
}

func (g *genome) mask(labelled bool) (bed string) {
	for c := range g {
		for start, end := 0, 0; start < len(g[c]); start = end {
			for end < len(g[c]) && (g[c][end] == "") == (g[c][start] == "") {
				end++
			}
			if read := g[c][start] != ""; labelled {
				bed += fmt.Sprintf("c%d\t%d\t%d\t%s\n", c, start, end, map[bool]string{true: "CALLABLE", false: "NO_COVERAGE"}[read])
			} else if read {
				bed += fmt.Sprintf("c%d\t%d\t%d\n", c, start, end)
			}
		}
	}
	return bed
}

func TestEveryFormOfOneDataSetGivesTheSameStatistics(t *testing.T) {
	bcftools := testkit.Program(t, "bcftools")
	describe := func(folder files, data string) string {
		a := analysisOf(t, folder, "genome: {length: 200}\nstatistics: [segs, pi, dxy, fst]\ndata: {popmap: map.tsv, locus: window, "+data+"}")
		d, err := Load(t.Context(), a, 2)
		if err != nil {
			return err.Error()
		}
		st, err := study.NewTabulated(a, d.Layout)
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint(st.Statistics.Table(st.Summarise(d.Observed)), d.Layout.Shapes, d.Layout.SNPLoss, d.Audit.Warnings)
	}
	for seed := range uint64(4) {
		g := drawGenome(seed)
		variants := callers["variants"].write(&g, 0, 1)
		want := describe(files{"x.vcf": variants, "m.bed": g.mask(false)}, "vcf: x.vcf, callable: m.bed")
		if !strings.Contains(want, "dxy") {
			t.Fatal(want)
		}
		for name, c := range callers {
			whole, parts, mask := c.write(&g, 0, 1), files{"0.vcf": c.write(&g, 0), "1.vcf": c.write(&g, 1), "m.bed": g.mask(true)}, ""
			if c.block == "" {
				mask = ", callable: m.bed"
			}
			view := exec.CommandContext(t.Context(), bcftools, "view", "-Ob")
			view.Stdin = strings.NewReader(whole)
			bcf, err := view.Output()
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			parts["x.vcf"], parts["x.bcf"] = whole, string(bcf)
			for _, form := range []string{"x.vcf", "x.bcf", "[1.vcf, 0.vcf]"} {
				if got := describe(parts, "vcf: "+form+mask); got != want {
					t.Fatalf("seed %d, %s as %s:\ngot  %s\nwant %s", seed, name, form, got, want)
				}
			}
		}
	}
}

func manySNPs(format string, calls func(i int) string) files {
	var lines []string
	for i := range 300 {
		lines = append(lines, fmt.Sprintf("L%d %d . A C PASS . %s %s", i/2, 1+i%2+i/2%90, format, calls(i)))
	}
	return files{"x.vcf": vcfOf(lines...)}
}

func TestFilesThatCannotBeReadRightAreRefused(t *testing.T) {
	always := func(calls string) func(int) string { return func(int) string { return calls } }
	batches := func(i int) string {
		return []string{"0/1 0/0 ./. ./.", "0/0 0/1 ./. ./.", "./. ./. 0/0 0/1", "./. ./. 0/1 0/0", "0/1 0/1 0/1 1/1"}[i%5]
	}
	twice := manySNPs("GT", always("0/1 0/0 0/0 0/0"))
	twice["x.vcf"] += strings.SplitAfterN(twice["x.vcf"], "\n", 3)[2]
	tested := manySNPs("GT", always("0/1 0/0 0/0 0/0"))
	tested["x.vcf"] = "##angsdCommand=angsd -doBcf 1 -minHWEpval 0.05\n" + tested["x.vcf"]
	for want, folder := range map[string]files{
		"ANGSD's -doGeno":     manySNPs("DP:GL", always("4:0,-1,-9 4:-3,0,-3 4:0,-1,-9 4:0,-1,-9")),
		"likelihoods or dosa": manySNPs("DS", always("0 1.02 0 2")),
		"as GenotypeGVCFs":    manySNPs("GT:DP", always("./.:30 ./.:30 ./.:30 ./.:30")),
		"the whole of A, the": manySNPs("GT", batches),
		"repeated position":   twice,
		"Hardy-Weinberg":      tested,
	} {
		_, err := tryLoad(t, folder, "length: 100", "invariant_loci: absent, min_mac: 1")
		wantRefusal(t, err, want)
	}
}

func TestAnAcceptedFindingIsAWarning(t *testing.T) {
	folder := manySNPs("GT", func(i int) string { return []string{"0/1 0/0 1/1 0/0", "0/0 0/1 0/0 1/1"}[i%2] })
	_, err := tryLoad(t, folder, "length: 100", "invariant_loci: absent, min_mac: 1")
	wantRefusal(t, err, "calls of c, d,", "accept: [no-heterozygotes]")
	d := mustLoad(t, folder, "length: 100", "invariant_loci: absent, min_mac: 1, accept: no-heterozygotes")
	wantText(t, d.Audit.Findings[len(d.Audit.Findings)-1].Code, "no-heterozygotes")
}

func TestAMaskTakesThePlaceOfFilteredInvariantRecords(t *testing.T) {
	g := drawGenome(1)
	folder := files{"0.vcf": callers["GATK"].write(&g, 0), "1.vcf": callers["variants"].write(&g, 1), "m.bed": g.mask(false)}
	load := func(data string) (*Dataset, error) {
		text := "genome: {length: 200}\ndata: {vcf: [0.vcf, 1.vcf], popmap: map.tsv, locus: window" + data + "}"
		return Load(t.Context(), analysisOf(t, folder, text), 1)
	}
	_, err := load("")
	wantRefusal(t, err, "from c1:")
	d, err := load(", callable: m.bed")
	if err != nil {
		t.Fatal(err)
	}
	read := 0
	for _, base := range append(g[0][:], g[1][:]...) {
		read += min(len(base), 1)
	}
	wantText(t, d.Audit.Loci.Callable, fmt.Sprint(read))
}

func TestMasksThatLabelTheirRows(t *testing.T) {
	states := ""
	for i := range 20 {
		states += fmt.Sprintf("c %d %d %s\n", 5*i, 5*i+5, []string{"good", "bad"}[i%2])
	}
	for mask, want := range map[string]string{
		"c 0 40 CALLABLE\nc 40 60 POOR_MAPPING_QUALITY\nc 60 100 REF_N\n": "40",
		"c 0 40 ok\nc 40 100 low_coverage\n":                              "40",
		"c 0 40 gene1\nc 40 100 gene2\n":                                  "100",
		"c 0 40 0\nc 40 100 1\n":                                          "100",
		"c 0 40 12\nc 40 60 0\nc 60 90 3\nc 90 100 0\n":                   "gives depths",
		"c 0 40 4:inf\nc 40 60 0:1\nc 60 90 1:4\nc 90 100 0:1\n":          "gives depths",
		"c 0 40 NO_COVERAGE\n":                                            "give the file as data.exclude",
		states:                                                            "divides the bases into states",
	} {
		d, err := tryLoad(t, files{"x.vcf": vcfOf(snpAt("c", 3, ".")), "m.bed": mask}, "length: 100", "locus: window, callable: m.bed")
		if err != nil {
			wantRefusal(t, err, want)
		} else {
			wantText(t, d.Audit.Loci.Callable, want)
		}
	}
}
