package msformat_test

import (
	"errors"
	"io"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/msformat"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/testkit"
)

func read(text io.Reader, haplotypes, length int) (loci []genotype.Locus, err error) {
	for r := msformat.NewReader(text, "in.ms", haplotypes, length); ; {
		var l genotype.Locus
		if err := r.Read(&l); errors.Is(err, io.EOF) {
			return loci, nil
		} else if err != nil {
			return nil, err
		}
		loci = append(loci, l)
	}
}

const clean = "ms 3 3 -t 1\n1 2 3\n\n//\nsegsites: 0\n\n//\nsegsites: 3\npositions: 0.0000 0.29 1.0000\n010\n112\n001\n\n//\nsegsites: 0\n"

func TestDialectsReadAlike(t *testing.T) {
	want := []genotype.Locus{{Words: 1}, {Words: 1, Positions: []int32{0, 29, 99}, Alleles: []uint64{2, 3, 4}, Missing: []uint64{0, 0, 2}},
		{Words: 1}}
	for name, text := range map[string]string{
		"clean":          clean,
		"CRLF":           strings.ReplaceAll(clean, "\n", "\r\n"),
		"trailing space": strings.ReplaceAll(clean, "\n", " \t\n"),
		"no blank lines": strings.TrimSpace(strings.ReplaceAll(clean, "\n\n", "\n")),
		"no header":      clean[strings.Index(clean, "//"):],
		"trees":          strings.ReplaceAll(clean, "//\n", "//\t0.5\n[100](1:0.1,(2:0.2,3:0.2):0.1);\ntime:\t0.3\t0.8\nprob: 0.1\n"),
		"spectrum":       strings.Replace(clean, "001\n", "001\nSFS: 2 1\n", 1),
		"exponents":      strings.Replace(clean, "0.29", "2.9e-01", 1),
		"joined":         strings.Replace(clean, "001\n", "001\nscrm 3 1\n11\n", 1),
	} {
		if got, err := read(strings.NewReader(text), 3, 100); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	edit := func(old, with string) io.Reader { return strings.NewReader(strings.Replace(clean, old, with, 1)) }
	for want, text := range map[string]io.Reader{
		"in.ms: no locus found":                              strings.NewReader("##fileformat=VCFv4.2\n"),
		"in.ms:1: lines end in a carriage return":            strings.NewReader(strings.ReplaceAll(clean, "\n", "\r")),
		"in.ms:4: segsites outside a locus":                  edit("//\n", ""),
		"in.ms:6: locus 1 has no segsites":                   edit("segsites: 0\n", ""),
		`in.ms:8: segsites is "-3"`:                          edit("s: 3", "s: -3"),
		"in.ms:8: 99999999 sites are over the limit":         edit("s: 3", "s: 99999999"),
		"in.ms:8: the sites are transposed":                  edit("segsites: 3", "transposed segsites: 3"),
		"in.ms:9: locus 2 has no positions":                  edit("positions:", ""),
		"in.ms:9: 2 positions where segsites is 3":           edit("0.29", ""),
		"in.ms:9: more positions than the 3":                 edit("0.29", "0.1 0.2"),
		`in.ms:9: position "NaN" is not a number`:            edit("0.29", "NaN"),
		`in.ms:9: position "29" is not a number from 0 to 1`: edit("0.29", "29"),
		"in.ms:9: position 0.29 follows 0.5":                 edit("0.0000", "0.5"),
		"in.ms:11: a haplotype of 2 characters":              edit("112", "11"),
		"in.ms:11: a haplotype holds 'A'":                    edit("112", "1A0"),
		"in.ms:12: locus 2 has 2 haplotypes":                 edit("001\n", ""),
		"in.ms:13: locus 2 has more haplotypes than the 3":   edit("001\n", "001\n000\n"),
		"in.ms:16: the line is longer than the limit":        io.MultiReader(strings.NewReader(clean), endless{}),
		"in.ms:15: cannot be read further: unexpected EOF": io.MultiReader(strings.NewReader(clean),
			iotest.ErrReader(io.ErrUnexpectedEOF)),
	} {
		if _, err := read(text, 3, 100); !fault.IsInput(err) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	rng := random.New(1)
	for range 300 {
		haplotypes, length := 1+rng.IntN(130), 1+rng.IntN(1<<rng.IntN(32)-1)
		l := genotype.Locus{Words: (haplotypes + 63) / 64, Positions: []int32{0, int32(rng.IntN(length)), int32(length - 1)}}
		for range l.Positions {
			for _, calls := range (genotype.Panel{Ploidy: haplotypes, Populations: []genotype.Population{{Individuals: 1}}}).Mask(0,
				haplotypes) {
				gaps := (rng.Uint64() | 1) & calls
				l.Alleles, l.Missing = append(l.Alleles, rng.Uint64()&calls&^gaps), append(l.Missing, gaps)
			}
		}
		if rng.IntN(2) == 0 {
			l.Missing = nil
		}
		want := []genotype.Locus{l, {Words: l.Words}, l}
		text := msformat.AppendHeader(nil, haplotypes, len(want), 1)
		for i := range want {
			text = msformat.AppendLocus(text, &want[i], haplotypes, length)
		}
		if got, err := read(strings.NewReader(string(text)), haplotypes, length); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%d bases: got %v, %v from\n%s", length, got, err, text)
		}
	}
}

func TestPeersOutputIsRead(t *testing.T) {
	for peer, options := range map[string]string{"ms": "-T -L", "scrm": "-T -L -oSFS", "mspms": "-T"} {
		t.Run(peer, func(t *testing.T) {
			path, err := exec.LookPath(peer)
			if peer == "scrm" {
				path = testkit.Program(t, peer)
			} else if err != nil {
				t.Skipf("%s is not installed", peer)
			}
			command := exec.Command(path, strings.Fields("7 100 -t 0.7 -r 1 1000 "+options)...)
			command.Dir = t.TempDir()
			text, err := command.Output()
			if err != nil {
				t.Fatal(err)
			}
			loci, err := read(strings.NewReader(string(text)), 7, 1000)
			if err != nil || len(loci) != 100 {
				t.Fatalf("%d loci, %v", len(loci), err)
			}
			var again []byte
			for i := range loci {
				again = msformat.AppendLocus(again, &loci[i], 7, 1000)
			}
			if got, want := haplotypeLines(string(again)), haplotypeLines(string(text)); len(want) == 0 || !slices.Equal(got, want) {
				t.Errorf("read %d haplotypes, which differ from the %d written", len(got), len(want))
			}
		})
	}
}

func haplotypeLines(text string) []string {
	lines := strings.Split(text[strings.Index(text, "//"):], "\n")
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" || strings.Trim(line, "01") != "" })
}

func FuzzRead(f *testing.F) {
	f.Add(clean, uint8(2), uint16(99))
	f.Add("//\nsegsites: 1\npositions: 1e-3\n2\n", uint8(0), uint16(0))
	f.Fuzz(func(t *testing.T, text string, n uint8, bases uint16) {
		haplotypes, length := int(n)+1, int(bases)+1
		loci, err := read(strings.NewReader(text), haplotypes, length)
		if err != nil {
			if !fault.IsInput(err) {
				t.Fatalf("%v is not an input error", err)
			}
			return
		}
		var again []byte
		for i := range loci {
			again = msformat.AppendLocus(again, &loci[i], haplotypes, length)
		}
		if got, err := read(strings.NewReader(string(again)), haplotypes, length); err != nil || !reflect.DeepEqual(got, loci) {
			t.Fatalf("read %v, then %v, %v", loci, got, err)
		}
	})
}
