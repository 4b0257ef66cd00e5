package dataset

import (
	"fmt"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/testkit"
)

// files are the texts of a folder, by name. The VCF is x.vcf and the map is map.tsv.
type files map[string]string

const twoAndTwo = "a\tA\nb\tA\nc\tB\nd\tB\n"

// vcfOf makes a VCF of samples a to d from lines of "CHROM POS ID REF ALT FILTER INFO FORMAT calls".
func vcfOf(lines ...string) string {
	text, body := "##fileformat=VCFv4.2\n", ""
	for _, line := range lines {
		if strings.HasPrefix(line, "##") {
			text += line + "\n"
			continue
		}
		f := strings.Fields(line)
		body += strings.Join(f[:5], "\t") + "\t.\t" + strings.Join(f[5:], "\t") + "\n"
	}
	return text + "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\ta\tb\tc\td\n" + body
}

// snpAt is a record with one heterozygote.
func snpAt(chrom string, pos int, id string) string {
	return fmt.Sprintf("%s %d %s A T PASS . GT 0/1 0/0 0/0 0/0", chrom, pos, id)
}

func analysisOf(t testing.TB, folder files, text string) *analysis.Analysis {
	t.Helper()
	dir := t.TempDir()
	testkit.Write(t, dir, "map.tsv", twoAndTwo)
	for name, content := range folder {
		testkit.Write(t, dir, name, content)
	}
	a, err := analysis.Load(testkit.Write(t, dir, "a.yaml", text), analysis.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func tryLoad(t testing.TB, folder files, genome, data string) (*Dataset, error) {
	t.Helper()
	return Load(t.Context(), analysisOf(t, folder, fmt.Sprintf("genome: {%s}\ndata: {vcf: x.vcf, popmap: map.tsv, %s}\n", genome, data)), 2)
}

func mustLoad(t testing.TB, folder files, genome, data string) *Dataset {
	t.Helper()
	d, err := tryLoad(t, folder, genome, data)
	if err != nil {
		t.Fatal(err)
	}
	total := d.Audit.Sites.Kept
	for _, c := range d.Audit.Sites.LeftOut {
		total += c.Sites
	}
	if s := d.Audit.Sites; total != s.Records+s.Split || d.Observed.Loci() != d.Layout.Loci {
		t.Errorf("%d of %d loci, and sites that do not add up: %+v", d.Observed.Loci(), d.Layout.Loci, s)
	}
	return d
}

func wantRefusal(t testing.TB, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !fault.IsInput(err) || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want a refusal with %q", err, text)
		}
	}
}

func wantText(t testing.TB, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got  %v\nwant %s", got, want)
	}
}

// draw writes a block as "position:alleles", with a bar after each locus.
func draw(b *genotype.Block, haplotypes int) string {
	var text strings.Builder
	var l genotype.Locus
	for i := range b.Loci() {
		b.View(&l, i)
		for site, position := range l.Positions {
			fmt.Fprintf(&text, "%d:", position)
			for h := range haplotypes {
				if len(l.Missing) > 0 && l.Gaps(site)[h/64]>>(h%64)&1 == 1 {
					text.WriteByte('.')
				} else {
					text.WriteByte('0' + byte(l.Column(site)[h/64]>>(h%64)&1))
				}
			}
			text.WriteByte(' ')
		}
		text.WriteByte('|')
	}
	return text.String()
}

// positions writes a block without its alleles.
func positions(d *Dataset) string { return strings.ReplaceAll(draw(d.Observed, 0), ":", "") }

func leftOut(d *Dataset) map[string]int {
	counts := map[string]int{}
	for _, c := range d.Audit.Sites.LeftOut {
		counts[c.Reason] = c.Sites
	}
	return counts
}
