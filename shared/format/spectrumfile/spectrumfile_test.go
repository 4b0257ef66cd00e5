package spectrumfile

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/popgen/spectrum"
	"github.com/demeflow/demeflow/shared/testkit"
)

// One spectrum of 1 and 2 haplotypes, in which a cell with i and j derived alleles holds 10i + j.
var sameSpectrum = []string{
	"# a comment\n2 3 unfolded \"a\" \"b\"\n0 1 2 10 11 12\n1 0 0 0 0 1\n",
	"2 3 \r\nnan 1 2 10 11 12\r\n",
	"1 observations. No. of demes and sample sizes are on next line\n2\t1\t2\n0\t1\t2\t10\t11\t12\t\n\n",
	"1 observation\n\td0_0\td0_1\nd1_0\t0 10\nd1_1\t1 11\nd1_2\t2 12\n",
	"1 observation\n\td5_0\td5_1\td5_2\nd2_0\t0 1 2\nd2_1\t10 11 12\n",
}

func TestEveryFormatGivesTheSameCells(t *testing.T) {
	for _, text := range sameSpectrum {
		f, err := Read(strings.NewReader(text), "x.obs", nil)
		if err != nil || !slices.Equal(f.Sizes, []int{1, 2}) || !slices.Equal(f.Cells, []float64{0, 1, 2, 10, 11, 12}) || f.Folded {
			t.Errorf("%q gave %+v, %v", text, f, err)
		}
	}
}

func TestMistakesNameTheLineAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "x: has no spectrum",
		"3 3\n1 2 3\n":                      "x:2: has 3 numbers where the header calls for 9",
		"4\n0 1,5 2 0\n":                    `x:2: found "1,5"`,
		"4\n0 -1 2 0\n":                     `x:2: found "-1"`,
		"4\n0 1 2 0\n1 0\n":                 "x:3: after the spectrum",
		"4\n5 0 0 0\n":                      "has no SNP",
		"9999 9999\n1\n":                    "x:1: a spectrum needs from 2",
		"3 folded \"a\" \"b\"\n0 1 0\n":     "x:1: names 2 populations",
		"##fileformat=VCFv4.2\nchr1 5\n1\n": `x:2: found "chr1"`,
		"1 observation\nd0_0 d0_1\nd1_0 1 2\nd1_1 1 2\nTotal 2 4\n": `x:5: found "total" where the label d1_2`,
		"2 observations\nd0_0 d0_1\n1 2\n":                          "x:1: the file must hold exactly 1",
		"1 observations\n3 4 4\n1 2\n":                              "x:2: expected labels such as",
		"1 observation\nd0_0 d0_1\nd0_0 1 2\nd0_1 1 2\n":            "labels of two populations",
	} {
		if _, err := Read(strings.NewReader(text), "x", nil); !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestWritingAndReadingChangesNothing(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		d := spectrum.Design{Sizes: rapid.SliceOfN(rapid.IntRange(3, 5), 1, 4).Draw(t, "sizes"), Folded: rapid.Bool().Draw(t, "folded")}
		g := spectrum.NewGrid(&d)
		bins := make([]float64, g.Bins)
		for i := range bins {
			bins[i] = float64(1 + i*7%13)
		}
		for _, text := range [][]byte{Dadi(g, []string{"a", "b", "c", "d"}[:len(d.Sizes)], bins), Fastsimcoal(g, bins, 1e6)} {
			f, err := Read(bytes.NewReader(text), "x", nil)
			if err != nil {
				t.Fatal(err)
			}
			if got := f.Project(&spectrum.Design{Sizes: f.Sizes, Folded: f.Folded}); f.Folded != d.Folded || !reflect.DeepEqual(got, bins) {
				t.Fatalf("%s\ngave %v, folded %v", text, got, f.Folded)
			}
		}
	})
}

// The standard neutral spectrum is 1/i at every sample size.
func TestProjectionKeepsTheNeutralSpectrum(t *testing.T) {
	f := File{Sizes: []int{40}, Cells: make([]float64, 41), Masked: make([]bool, 41)}
	for i := 1; i < 40; i++ {
		f.Cells[i] = 1 / float64(i)
	}
	if got := f.Project(&spectrum.Design{Sizes: []int{5}}); !floats.EqualApprox(got, []float64{1, 1.0 / 2, 1.0 / 3, 1.0 / 4}, 1e-12) {
		t.Errorf("got %v", got)
	}
	f.Masked[2] = true
	if got := f.Project(&spectrum.Design{Sizes: []int{5}}); !floats.EqualApprox(got, []float64{1.0 / 3, 1.0 / 4}, 1e-12) {
		t.Errorf("with doubletons masked, got %v", got)
	}
}

func TestTheContentSaysWhetherASpectrumIsFolded(t *testing.T) {
	for text, want := range map[string]string{
		"90 8 4 2 1\n":                     "[4] false",
		"90 8 4 0 0\n":                     "[4] true",
		"90.5 8 4\n":                       "[4] true",
		"3 folded\n0 8 4\n":                "[4] true",
		"1 observations\n1 4\n0 8 4 2 0\n": "[4] false",
		"5 folded\n0 8 4 2 0\n":            "says folded, but has SNPs in its upper half",
		"90 8 4 2\n":                       "call for 5",
		"90.0 8 4 2 1\n91.0 7 4 2 1\n":     "several spectra",
	} {
		f, err := Read(strings.NewReader(text), "x_MSFS.obs", []int{4})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(f.Sizes, f.Folded)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range sameSpectrum {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Read(strings.NewReader(text), "x", []int{4})
		if err != nil {
			if !fault.IsInput(err) {
				t.Fatal(err)
			}
			return
		}
		file.ByMinor()
		if sum := floats.Sum(file.Project(&spectrum.Design{Sizes: file.Sizes, Folded: file.Folded})); math.IsNaN(sum) || sum < 0 {
			t.Fatalf("the SNPs add up to %g", sum)
		}
	})
}

func TestAMaskDoesNotFoldASpectrum(t *testing.T) {
	f, err := Read(strings.NewReader("7 unfolded\n0 600 300 200 150 120 0\n1 0 0 0 1 1 1\n"), "f", nil)
	if err != nil || f.Folded || !f.Masked[4] {
		t.Errorf("got %+v (%v)", f, err)
	}
}
