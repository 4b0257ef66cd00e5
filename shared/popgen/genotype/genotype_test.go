package genotype

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/testkit"
)

func randomLoci(rng *random.Stream, panel Panel) []Locus {
	all := panel.Mask(0, panel.Haplotypes())
	loci := make([]Locus, rng.IntN(6))
	for i := range loci {
		l, gapped, position := &loci[i], rng.IntN(3) == 0, int32(0)
		l.Words = panel.Words()
		for range rng.IntN(4) {
			position += int32(rng.IntN(1000))
			l.Positions = append(l.Positions, position)
			for _, valid := range all {
				gaps := uint64(0)
				if gapped {
					gaps = rng.Uint64() & valid
					l.Missing = append(l.Missing, gaps)
				}
				l.Alleles = append(l.Alleles, rng.Uint64()&valid&^gaps)
			}
		}
	}
	return loci
}

func TestLociSurviveABlockAndItsBytes(t *testing.T) {
	var decoded Block // Reused, as a worker does.
	rng := random.New(1)
	for range 2000 {
		panel := Panel{Populations: []Population{{"a", 1 + rng.IntN(200)}}, Ploidy: 1}
		loci := randomLoci(&rng, panel)
		var b Block
		b.Reset(panel.Words())
		for i := range loci {
			b.Append(&loci[i])
		}
		data, _ := b.AppendBinary(nil)
		if err := decoded.UnmarshalBinary(data); err != nil || decoded.Loci() != len(loci) || !decoded.Fits(panel) {
			t.Fatalf("%d of %d loci decoded, error %v", decoded.Loci(), len(loci), err)
		}
		for i, want := range loci {
			var got Locus
			decoded.View(&got, i)
			if len(want.Missing) == 0 {
				want.Missing = make([]uint64, len(got.Missing))
			}
			if !slices.Equal(got.Positions, want.Positions) || !slices.Equal(got.Alleles, want.Alleles) ||
				!slices.Equal(got.Missing, want.Missing) {
				t.Fatalf("locus %d = %v, want %v", i, got, want)
			}
		}
		if decoded.UnmarshalBinary(data[:len(data)-1]) == nil {
			t.Fatal("a truncated block was accepted")
		}
	}
}

func TestPopulationRangesTileThePanel(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		panel := Panel{Ploidy: rapid.IntRange(1, 2).Draw(t, "ploidy")}
		for _, n := range rapid.SliceOfN(rapid.IntRange(1, 70), 1, 5).Draw(t, "sizes") {
			panel.Populations = append(panel.Populations, Population{Individuals: n})
		}
		union := make([]uint64, panel.Words())
		for pop := range panel.Populations {
			for w, word := range panel.Mask(panel.Range(pop)) {
				union[w] ^= word
			}
		}
		if !slices.Equal(union, panel.Mask(0, panel.Haplotypes())) {
			t.Fatalf("masks overlap or leave a hole: %x", union)
		}
	})
}

func TestFitsRefusesStrayBits(t *testing.T) {
	panel := Panel{Populations: []Population{{"a", 2}}, Ploidy: 2}
	for name, l := range map[string]Locus{
		"allele beyond the panel": {Words: 1, Alleles: []uint64{16}},
		"gap beyond the panel":    {Words: 1, Alleles: []uint64{1}, Missing: []uint64{16}},
		"allele in a gap":         {Words: 1, Alleles: []uint64{1}, Missing: []uint64{1}},
		"wrong width":             {Words: 2},
	} {
		if b := (Block{All: l}); b.Fits(panel) {
			t.Errorf("%s fits", name)
		}
	}
}

func FuzzUnmarshalBinary(f *testing.F) {
	f.Add([]byte{1, 2, 1, 1, 0, 1, 9, 1, 5, 1, 2})
	f.Fuzz(func(t *testing.T, data []byte) {
		var b, again Block
		if b.UnmarshalBinary(data) != nil {
			return
		}
		written, _ := b.AppendBinary(nil)
		if err := again.UnmarshalBinary(written); err != nil || !slices.Equal(again.Ends, b.Ends) ||
			!slices.Equal(again.All.Alleles, b.All.Alleles) {
			t.Fatalf("a decoded block does not survive a second trip: %v", err)
		}
	})
}

func TestTranspose(t *testing.T) {
	var m [64]uint64
	rng := random.New(2)
	for i := range m {
		m[i] = rng.Uint64()
	}
	before := m
	Transpose(&m)
	for i := range 64 * 64 {
		if row, bit := i/64, i%64; m[row]>>bit&1 != before[bit]>>row&1 {
			t.Fatalf("bit %d of word %d is wrong", bit, row)
		}
	}
}
