package variant

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/testkit"
)

// A transcriber writes each record as its position and calls: "." for missing and "P" for polyploid.
type transcriber struct {
	lines []string
	all   *[]string
}

func (t *transcriber) Add(r *Record) error {
	c, err := r.Calls(r.Pos%2 == 0) // Qualities take the slow path.
	if err != nil {
		return err
	}
	line := fmt.Appendf(nil, "%s:%d", r.Chrom, r.Pos)
	for s := range r.file.Samples {
		has := func(column []uint64, k int) bool { return column[s/32]>>(2*s%64+k)&1 == 1 }
		var alleles [2]int
		for a := 1; a < len(r.Alleles); a++ {
			for k := range alleles {
				if has(c.Carriers(a), k) {
					alleles[k] += a
				}
			}
		}
		switch {
		case has(c.Polyploid, 0):
			line = append(line, " P"...)
		case has(c.Missing, 0) && has(c.Missing, 1) && alleles == [2]int{}:
			line = append(line, " ."...)
		case has(c.Haploid, 0):
			line = fmt.Appendf(line, " %d", alleles[0])
		case has(c.Unphased, 0):
			line = fmt.Appendf(line, " %d/%d", alleles[0], alleles[1])
		default:
			line = fmt.Appendf(line, " %d|%d", alleles[0], alleles[1])
		}
	}
	t.lines = append(t.lines, string(line))
	return nil
}

func (t *transcriber) Flush() error {
	*t.all, t.lines = append(*t.all, t.lines...), t.lines[:0]
	return nil
}

// transcribe reads in small chunks, so that their ends fall everywhere.
func transcribe(r io.Reader, threads int) (lines []string, err error) {
	f, err := open(context.Background(), "x.vcf", io.NopCloser(r), threads, 251)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	err = f.Scan(context.Background(), func() Gatherer { return &transcriber{all: &lines} })
	return lines, err
}

// slowly is the obvious twin of the reader, for text that the reader accepts.
func slowly(text string) (lines []string) {
	samples := -1
	for line := range strings.Lines(text) {
		line = strings.TrimRight(strings.TrimSuffix(line, "\n"), "\r")
		if samples < 0 || strings.TrimSpace(line) == "" {
			if strings.HasPrefix(line, "#CHROM") {
				samples = max(strings.Count(strings.TrimRight(line, "\t "), "\t")-8, 0)
			}
			continue
		}
		columns := strings.Split(line, "\t")
		pos, _ := strconv.Atoi(columns[1])
		out := fmt.Sprintf("%s:%d", columns[0], pos)
		for s := range samples {
			keys := strings.Split(columns[8], ":")
			out += " " + slowCall(keys, strings.SplitN(columns[9+s], ":", max(len(keys), 2)))
		}
		lines = append(lines, out)
	}
	return lines
}

var (
	zeroDepth = regexp.MustCompile(`^0[0,]*([^,0-9].*)?$`)
	numeric   = regexp.MustCompile(`^\d`)
)

// unsupported is the obvious twin of the rules for a call that has nothing behind it.
func unsupported(keys, values []string) bool {
	get := func(names ...string) (value string, inFormat bool) {
		for _, name := range names {
			for i := len(keys) - 1; i > 0; i-- {
				if keys[i] == name {
					return append(values, make([]string, len(keys))...)[i], true
				}
			}
		}
		return "", false
	}
	depth := ""
	for _, names := range [][]string{{"AD", "LAD", "CATG"}, {"DP", "NR"}, {"MIN_DP"}} {
		if value, _ := get(names...); numeric.MatchString(value) {
			depth = value
		}
	}
	likelihoods, hasLikelihoods := get("PL", "GL", "GP")
	each := strings.Split(strings.TrimPrefix(strings.ReplaceAll(likelihoods, ",-", ","), "-"), ",")
	flat := len(each) > 1 && !strings.HasPrefix(likelihoods, ".,") && len(slices.Compact(each)) == 1
	quality, _ := get("GQ", "RGQ")
	filter, _ := get("FT")
	if _, scaled := get("PL"); depth == "" && !scaled && (flat || !hasLikelihoods && zeroDepth.MatchString(quality)) {
		return true
	}
	return zeroDepth.MatchString(depth) || failed([]byte(strings.TrimSpace(filter))) ||
		flat && strings.HasPrefix(likelihoods, "0,0") && strings.HasSuffix(likelihoods, "0,0")
}

func slowCall(keys, values []string) string {
	gt := strings.TrimSpace(values[0])
	if keys[0] != "GT" || strings.Contains(gt, ".") || unsupported(keys, values) {
		return "."
	}
	gt = strings.TrimLeft(gt, "|/")
	var alleles []string
	for _, a := range strings.FieldsFunc(gt, func(r rune) bool { return r == '|' || r == '/' }) {
		n, _ := strconv.Atoi(a)
		alleles = append(alleles, strconv.Itoa(n))
	}
	switch {
	case len(alleles) > 2:
		return "P"
	case strings.Contains(gt, "/"):
		return strings.Join(alleles, "/")
	}
	return strings.Join(alleles, "|")
}

func header(samples int) string {
	text := "##fileformat=VCFv4.2\n" + fixedColumns + "\tFORMAT"
	for i := range samples {
		text += "\ts" + strconv.Itoa(i)
	}
	return text + "\n"
}

func bgzf(text string, block int) []byte {
	var file []byte
	for _, part := range append(slices.Collect(slices.Chunk([]byte(text), block)), nil) {
		var member bytes.Buffer
		w, _ := gzip.NewWriterLevel(&member, gzip.BestSpeed)
		w.Extra = []byte("BC\x02\x00..")
		_, _ = w.Write(part)
		_ = w.Close()
		binary.LittleEndian.PutUint16(member.Bytes()[16:], uint16(member.Len()-1))
		file = append(file, member.Bytes()...)
	}
	return file
}

func TestCallsMatchTheSlowTwin(t *testing.T) {
	common := []string{"0|0", "0/0", "0|1", "1/0", "1|1", "./.", ".|.", "./1", "0|."}
	rare := []string{".", "0", "1", "2/1", "0|11", "0/1/1", "|0|1", "./././."}
	fields := []string{"", ":0", ":0,0", ":0,3", ":.", ":120:9", ":.:0", ":7:0,0,0", ":0,0,0:7", ":60,0", ":-0.48,-0.48", ":PASS"}
	testkit.Property(t, func(t *rapid.T) {
		samples := rapid.IntRange(1, 100).Draw(t, "samples")
		text := header(samples)
		for i := range 4 {
			format := rapid.SampledFrom([]string{
				"GT", "GT", "GT:DP:GQ", "GT:AD", "GT:AD:DP", "GT:PL", "GT:PL:DP", "GT:DP:PL", "GT:GL", "GT:GQ", "GT:DP:MIN_DP", "GT:FT",
			}).Draw(t, "format")
			text += fmt.Sprintf("c\t%d\t.\tA\tC,G,T,AA,AC,AG,AT,CA,CC,CG,CT\t.\t.\t.\t%s", i, format)
			odd := rapid.IntRange(0, 2*samples).Draw(t, "odd")
			for s := range samples {
				calls := common
				if s == odd {
					calls = rare
				}
				text += "\t" + rapid.SampledFrom(calls).Draw(t, "call")
				if format != "GT" {
					text += rapid.SampledFrom(fields).Draw(t, "fields")
				}
			}
			text += rapid.SampledFrom([]string{"\n", "\r\n", "\n\n", "\t\n"}).Draw(t, "end")
		}
		got, err := transcribe(strings.NewReader(text), 1)
		if want := slowly(text); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %q, %v\nwant %q", got, err, want)
		}
	})
}

func manyRecords() string {
	var text strings.Builder
	text.WriteString(header(3))
	for i := range 40_000 { // three runs of BGZF blocks
		fmt.Fprintf(&text, "c\t%d\t.\tA\tC\t.\t.\t.\tGT\t0|%d\t./.\t%d/1\n", i, i%2, i/7%2)
	}
	return text.String()
}

func TestCompressionAndThreadsChangeNothing(t *testing.T) {
	text := manyRecords()
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	want, blocked := slowly(text), bgzf(text, 60_000)
	for name, file := range map[string][]byte{"plain": []byte(text), "gzip": zipped.Bytes(), "BGZF": blocked,
		"BOM": []byte("\ufeff" + text)} {
		if got, err := transcribe(bytes.NewReader(file), 3); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %d records, want %d; %v", name, len(got), len(want), err)
		}
	}
	damaged := slices.Clone(blocked)
	damaged[len(damaged)/2] ^= 1
	for name, file := range map[string][]byte{
		"cut gzip": zipped.Bytes()[:zipped.Len()-4], "cut BGZF": blocked[:len(blocked)/2], "damaged BGZF": damaged,
		"BGZF without its end": blocked[:len(blocked)-len(bgzf("", 1))],
	} {
		if _, err := transcribe(bytes.NewReader(file), 3); !fault.IsInput(err) {
			t.Errorf("%s: got %v, want a refusal", name, err)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	const record = "c\t1\t.\tA\tC\t.\t.\t.\tGT\t"
	for _, c := range []struct{ text, want string }{
		{"", "x.vcf: has no #CHROM line"},
		{"BCF\x04\x00\x00\x00\x00\x00", "is BCF version 4"},
		{header(1) + "1\t0\t.\tAC\tGT\t.\t.\tsnp_columns=4,60\tGT\t0/1", "give populations.snps.vcf"},
		{header(2) + "1\t1\t.\tA\t<*>\t.\t.\t.\tGT:LEN\t0/0:5\t0/0:9", "different lengths, LEN 5 and 9"},
		{"sample\tpop\n", "x.vcf:1: does not start like a VCF"},
		{"#CHROM POS ID\n", "x.vcf:1: the header line must be"},
		{fixedColumns + "\tFORMAT\ta\ta \n", `two samples are named "a"`},
		{header(2) + record + "0/1", "x.vcf:3: the record has 1 samples, where the header has 2"},
		{header(1) + record + "0/1\t0/1", "x.vcf:3: the record has more than the header's 1 samples"},
		{header(1) + record + "0/2", "sample s0 has allele 2, but ALT lists 1"},
		{header(3) + record + "/|0\t0/0\t0/0", `sample s0 has the genotype "/|0"`},
		{header(1) + record + "0/", `sample s0 has the genotype "0/"`},
		{header(1) + "c\t1e+05" + record[3:] + "0/1", `POS is "1e+05"`},
		{header(1) + header(1), "x.vcf:3: a header line comes after"},
		{manyRecords() + "c\t1\n" + manyRecords(), "x.vcf:40003: the record has 2 tab-separated columns"},
		{fixedColumns + "\tFORMAT" + strings.Repeat("\ts", MaxSamples+1), "limit of 100000"},
		{header(1) + "c\t1\t.\tA\t" + strings.Repeat("C,", MaxAlleles) + "C\t.\t.\t.\tGT\t0", "limit of 4096 alleles"},
	} {
		if _, err := transcribe(strings.NewReader(c.text), 2); !fault.IsInput(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestEndlessLineIsRefused(t *testing.T) {
	if _, err := transcribe(io.MultiReader(strings.NewReader(header(1)), endless{}), 1); err == nil ||
		!strings.Contains(err.Error(), "x.vcf:3: the line is longer") {
		t.Errorf("got %v", err)
	}
}

// Every valid example is read. An invalid one is refused if its defect touches a position, a sample
// or a genotype, and is otherwise read as written.
func TestSpecificationExamples(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testkit.Data(t, "hts_specs_vcf"), "*", "*", "*.vcf"))
	harmful := regexp.MustCompile(`failed_(body_pos|body_sample_0(00|01|02|11)|body_format_00[26]|header|body_ref_000|body_alt_002)`)
	valid, refused := 0, 0
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		got, err := transcribe(bytes.NewReader(text), 1)
		isValid := filepath.Base(filepath.Dir(path)) == "passed"
		switch {
		case err != nil && (isValid || !fault.IsInput(err)):
			t.Errorf("%s: %v", path, err)
		case err != nil:
			refused++
		case harmful.MatchString(path):
			t.Errorf("%s was read", path)
		case !slices.Equal(got, slowly(string(text))):
			t.Errorf("%s: got %.200q", path, strings.Join(got, "\n"))
		case isValid:
			valid++
		}
	}
	t.Logf("%d of the invalid files are refused", refused)
	if valid != 76 || len(paths) != 683 {
		t.Errorf("read %d valid files among %d, want 76 among 683", valid, len(paths))
	}
}

func TestRealFilesMatchBcftools(t *testing.T) {
	bcftools := testkit.Program(t, "bcftools")
	for _, name := range []string{"lyrata_gatk_allsites/minitest.vcf.gz", "kingfisher_stacks_denovo/populations.snps.vcf.gz"} {
		path := testkit.Data(t, name)
		query, err := exec.CommandContext(t.Context(), bcftools, "query", "-f", `%CHROM\t%POS\t.\t.\t.\t.\t.\t.\tGT:DP[\t%GT:%DP]\n`,
			path).Output()
		if err != nil {
			t.Fatal(err)
		}
		text, _ := os.ReadFile(path)
		got, err := transcribe(bytes.NewReader(text), 2)
		if err != nil || !slices.Equal(got, slowly(header(strings.Count(got[0], " "))+string(query))) {
			t.Errorf("%s differs from bcftools query; %v", name, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	text := header(5) + "c\t1\t.\tA\tC\t.\t.\tAA=A\tGT\t0|1\t./.\t1/1\t0|0\t.\nc\t2\t.\tA\tC,*\t.\tq\t.\tGT:AD:GQ\t0/2:1,2:9\t.\t1:0,0\t0/1/1\t|0|1\n"
	f.Add([]byte(text))
	f.Add(bgzf(text, 100))
	f.Fuzz(func(t *testing.T, file []byte) {
		got, err := transcribe(bytes.NewReader(file), 1)
		if err != nil && !fault.IsInput(err) {
			t.Fatal(err)
		}
		// The twin does not read reference blocks without GT.
		if err == nil && file[0] == '#' && !bytes.Contains(file, []byte("END=")) && !bytes.Contains(file, []byte("LEN")) && !slices.Equal(got, slowly(string(file))) {
			t.Fatalf("got %q, want %q", got, slowly(string(file)))
		}
	})
}
