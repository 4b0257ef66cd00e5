package variant

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/testkit"
)

// A dumper writes all that a source says of each record.
type dumper struct{ transcriber }

func (d *dumper) Add(r *Record) error {
	c, err := r.Calls(true)
	if err != nil {
		return err
	}
	line := fmt.Sprintf("%s %d %s %s %v %d %s %x %v %v %v", r.Chrom, r.Pos, r.ID, r.Alleles, r.Failed, r.End(), r.Ancestral(),
		c.columns, c.Depth, c.Quality, c.Implied)
	for s := range r.file.Samples {
		line += fmt.Sprint(r.Reads(s))
	}
	d.lines = append(d.lines, line)
	return nil
}

func dump(file []byte) (lines []string, err error) {
	f, err := open(context.Background(), "x.bcf", io.NopCloser(bytes.NewReader(file)), 2, 251)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	lines = []string{fmt.Sprint(f.Samples, f.Contigs)}
	err = f.Scan(context.Background(), func() Gatherer { return &dumper{transcriber{all: &lines}} })
	return lines, err
}

func bcfOf(t testing.TB, vcf []byte, flags ...string) []byte {
	t.Helper()
	command := exec.CommandContext(t.Context(), testkit.Program(t, "bcftools"), flags...)
	command.Stdin = bytes.NewReader(vcf)
	out, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// everyField has each kind of value that the readers take.
func everyField() []byte {
	text := "##fileformat=VCFv4.2\n##contig=<ID=c,length=900>\n##contig=<ID=d>\n"
	for _, line := range []string{
		"INFO XX 1 Float", "INFO END 1 Integer", "INFO AA 1 String", "FORMAT GT 1 String", "FORMAT DP 1 Integer", "FORMAT AD R Integer",
		"FORMAT GQ 1 Float", "FORMAT PL G Integer", "FORMAT GL G Float", "FORMAT FT 1 String", "FORMAT MIN_DP 1 Integer",
		"FORMAT CATG 1 String", "FORMAT LEN 1 Integer",
	} {
		f := strings.Fields(line)
		text += fmt.Sprintf("##%s=<ID=%s,Number=%s,Type=%s,Description=\"x\">\n", f[0], f[1], f[2], f[3])
	}
	text += "##FILTER=<ID=q,Description=\"x\">\n##FILTER=<ID=RefCall,Description=\"x\">\n" + fixedColumns + "\tFORMAT\ta\tb\tc\n"
	return []byte(text + strings.ReplaceAll(`c 1 12:4:+ A C . PASS XX=1;AA=a GT 0|1 ./. 1/1
c 2 . A C,*,ACGTACGTACGTACGTACGT . q . GT:AD:DP:GQ 0/2:1,2,0,0:.:9.5 .:.:.:. 3:300,70000,1,1:70302:99
c 3 . A . . . END=40 GT:DP:MIN_DP 0/0:9:0 0/0:9:4 0/0/0:9:.
c 41 . A <*> . . END=50 GQ:DP 1e+06:30 0:0 .:.
c 51 . A <*> . . . GT:LEN 0/0:7 0/0:7 ./.:.
d 5 . A G . RefCall . GT:PL:FT 0/0:0,0,0:PASS 0/1:9,0,9:low ./1:0,3,9:.
d 6 . A G . . . GT:GL 0/0:-0.48,-0.48,-0.48 1|0:-9,0,-9 1:-9,0
d 7 . A G . . . GT:CATG 0/0:0,0,0,0 0/1:0,12,0,9 0/0:.
`, " ", "\t"))
}

func TestBCFIsReadLikeItsVCF(t *testing.T) {
	lyrata, err := os.ReadFile(testkit.Data(t, "lyrata_gatk_allsites", "minitest.vcf.gz"))
	if err != nil {
		t.Fatal(err)
	}
	for i, vcf := range [][]byte{everyField(), lyrata} {
		want, err := dump(vcf)
		if err != nil {
			t.Fatal(err)
		}
		// Dropping a key leaves a hole in the numbers that only IDX shows.
		for _, flags := range []string{"view -Ob", "view -Ou", "annotate -Ob -x INFO/XX"}[:3-i] {
			got, err := dump(bcfOf(t, vcf, strings.Fields(flags)...))
			if err != nil || len(got) != len(want) {
				t.Fatalf("%s: %d records, want %d; %v", flags, len(got), len(want), err)
			}
			for k := range got {
				if got[k] != want[k] {
					t.Fatalf("%s:\ngot  %.900s\nwant %.900s", flags, got[k], want[k])
				}
			}
		}
	}
}

func inflated(t testing.TB, file []byte) []byte {
	t.Helper()
	r, err := gzip.NewReader(bytes.NewReader(file))
	if err == nil {
		file, err = io.ReadAll(r)
	}
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestBCFThatIsCutOrDamagedIsRefused(t *testing.T) {
	packed := bcfOf(t, everyField(), "view", "-Ob")
	plain := inflated(t, packed)
	for _, file := range [][]byte{packed[:len(packed)-28], plain[:len(plain)-1], plain[:200]} {
		if _, err := dump(file); !fault.IsInput(err) {
			t.Errorf("got %v for %d bytes, want a refusal", err, len(file))
		}
	}
	for i := bytes.Index(plain, []byte("#CHROM")); i < len(plain); i++ {
		damaged := slices.Clone(plain)
		damaged[i] ^= 0xf3
		if _, err := dump(damaged); err != nil && !fault.IsInput(err) {
			t.Errorf("byte %d: %v", i, err)
		}
	}
}

func FuzzBCF(f *testing.F) {
	f.Add(inflated(f, bcfOf(f, everyField(), "view", "-Ob", "--no-version")))
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, err := dump(file); err != nil && !fault.IsInput(err) {
			t.Fatal(err)
		}
	})
}
