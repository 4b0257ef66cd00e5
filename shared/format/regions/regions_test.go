package regions

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/testkit"
)

func TestRegionsAsPeopleSaveThem(t *testing.T) {
	for name, text := range map[string]string{
		"clean":  "c1\t0\t10\nc2\t99\t100000\n",
		"track":  "track name=\"a 1\"\nbrowser position c1:1-2\nc1 0 10 x 0 +\r\nc2 99 100000 y 0 -",
		"from R": "\"chrom\",\"start\",\"end\"\n\"c1\",0,10.0\n\"c2\",99,1e+05\n",
		"GFF":    "##gff-version 3\nc1\t.\tregion\t1\t900\t.\t+\t.\tID=c1\nc1\tx\tgene\t1\t10\t.\t+\t.\tID=a;b\nc2\t.\texon\t100\t100000\t.\t-\t0\t.\n##FASTA\n>c1\nACGT\n",
	} {
		got, err := ReadBED(strings.NewReader(text), "f")
		if set := fmt.Sprint(NewSet(got, 0)); err != nil || set != "map[c1:[{0 10}] c2:[{99 100000}]]" {
			t.Errorf("%s: got %s, %v", name, set, err)
		}
	}
}

func TestLengths(t *testing.T) {
	for text, unknown := range map[string]string{
		"a\t6\nb\t3\n":                        "[]",
		"locus;snps;length\na;2;6\nb;0;3":     "[]",
		"a\t6\t3\t6\t7\nb\t3\t13\t3\t4\n":     "[]",
		"# Stacks\n>a x=1\nACn\nNGT\n>b\nAAA": "[{2 4}]",
	} {
		got, err := ReadLengths(strings.NewReader(text), "f")
		if err != nil || len(got) != 2 || got[0].Name != "a" || got[0].Length != 6 || got[1].Length != 3 ||
			fmt.Sprint(got[0].Unknown) != unknown {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestRateMapsAgree(t *testing.T) {
	for name, text := range map[string]string{
		"BED":      "c\t1000\t2000\t1e-8\nc\t2000\t4000\t3e-8\n",
		"cM/Mb":    "chrom start end rate(cM/Mb)\nc 2000 4000 3\nc 1000 2000 1\n",
		"HapMap":   "Chromosome\tPosition(bp)\tRate(cM/Mb)\tMap(cM)\nc\t1000\t1\t0\nc\t2000\t3\t0.001\nc\t4000\t0\t0.007\n",
		"IMPUTE":   "position COMBINED_rate(cM/Mb) Genetic_Map(cM)\n1000 1 0\n2000 3 0.001\n4000 0 0.007\n",
		"SHAPEIT4": "pos\tchr\tcM\n1000\tc\t0\n2000\tc\t0.001\n4000\tc\t0.007\n",
		"PLINK":    "c . 0 1000\nc . 0.001 2000\nc . 0.007 4000\n",
	} {
		rates, err := ReadRates(strings.NewReader(text), "f")
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got, filled := Cover(append(rates["c"], rates[""]...), Span{500, 3000}, 7e-8)
		want := []Rated{{Span: Span{500, 1000}, Rate: 7e-8}, {Span: Span{1000, 2000}, Rate: 1e-8}, {Span: Span{2000, 3000}, Rate: 3e-8}}
		if filled != 500 ||
			!slices.EqualFunc(got, want, func(a, b Rated) bool { return a.Span == b.Span && math.Abs(a.Rate/b.Rate-1) < 1e-9 }) {
			t.Errorf("%s: got %v, with %d filled", name, got, filled)
		}
	}
}

func errorOf[T any](read func(io.Reader, string) (T, error), text string) error {
	_, err := read(strings.NewReader(text), "f")
	return err
}

func TestMistakes(t *testing.T) {
	for want, err := range map[string]error{
		"f: has no rows":                     errorOf(ReadBED, "chrom\tstart\tend\n"),
		"f:2: the region ends at 3":          errorOf(ReadBED, "c\t1\t2\nc\t5\t3\n"),
		`f:1: start "1.000"`:                 errorOf(ReadBED, "c\t1.000\t2.000\n"),
		`f:1: start "1,000"`:                 errorOf(ReadBED, "c\t1,000\t2,000\n"),
		"f:1: the row has 2 columns":         errorOf(ReadBED, "c\t1\n"),
		`f:2: locus "a" is also on line 1`:   errorOf(ReadLengths, "a\t5\na\t6\n"),
		`f:1: the length "NA"`:               errorOf(ReadLengths, "a\tNA\nb\t6\n"),
		`f:3: "Total" is a sum`:              errorOf(ReadLengths, "length,locus\n5,a\n5,Total\n"),
		"f:1: several columns":               errorOf(ReadLengths, "a\t0\t95\n"),
		"f:1: the rate comes to 1.2":         errorOf(ReadRates, "c\t0\t10\t1.2\n"),
		"f:2: the span overlaps":             errorOf(ReadRates, "c\t0\t10\t0\nc\t5\t20\t0\n"),
		`f:1: "NaN" must be a number from 0`: errorOf(ReadRates, "c\t0\t10\tNaN\n"),
	} {
		if !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSpansMatchABitmap(t *testing.T) {
	span := rapid.Custom(func(t *rapid.T) Span {
		start := rapid.Int64Range(0, 50).Draw(t, "start")
		return Span{start, start + rapid.Int64Range(0, 13).Draw(t, "length")}
	})
	bitmap := func(spans ...Span) (set uint64) {
		for _, s := range spans {
			set |= 1<<s.End - 1<<s.Start
		}
		return set
	}
	testkit.Property(t, func(t *rapid.T) {
		spans, within := rapid.SliceOfN(span, 0, 8).Draw(t, "spans"), span.Draw(t, "within")
		all, merged := bitmap(spans...), Merge(spans)
		if bitmap(Clip(nil, merged, within)...) != all&bitmap(within) || bitmap(Outside(nil, merged, within)...) != bitmap(within)&^all {
			t.Fatal("the spans differ from the bitmap")
		}
	})
}

func TestCompareNames(t *testing.T) {
	want := []string{"1", "2", "10", "chr02", "chr2", "chr2a", "chr10", "chrX"}
	if got := slices.SortedFunc(slices.Values([]string{"chrX", "chr10", "10", "chr2a", "2", "chr2", "1", "chr02"}),
		CompareNames); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"c\t1\t5\t1e-8\n", ">a\nACNN\n", "name,length\na,5\n", "pos chr cM\n1 c 0\n9 c 1e-6\n",
		"c\t.\tgene\t1\t9\t.\t+\t.\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		bed, bedErr := ReadBED(strings.NewReader(text), "f")
		loci, lociErr := ReadLengths(strings.NewReader(text), "f")
		rates, ratesErr := ReadRates(strings.NewReader(text), "f")
		for _, err := range []error{bedErr, lociErr, ratesErr} {
			if err != nil && !fault.IsInput(err) {
				t.Fatal(err)
			}
		}
		if bedErr == nil && slices.ContainsFunc(bed, func(r Region) bool { return r.Start < 0 || r.Len() < 0 }) ||
			slices.ContainsFunc(loci, func(l Locus) bool { return l.Length < 1 }) {
			t.Fatalf("got %v and %v", bed, loci)
		}
		for _, spans := range rates {
			if mean := Mean(spans); !(mean >= 0 && mean <= 2*maxRate) {
				t.Fatalf("got %v", spans)
			}
		}
	})
}

func TestOnlyCentimorgansPerMegabaseAreARate(t *testing.T) {
	for _, unit := range []string{"cM", "rate(cM/kb)"} {
		if rates, err := ReadRates(strings.NewReader("chrom start end "+unit+"\nc 0 10000 0.01\n"), "f"); err == nil {
			t.Errorf("%s was read as %v", unit, rates)
		}
	}
}
