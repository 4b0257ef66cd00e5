package coalescent

import (
	"encoding/binary"
	"hash/crc64"
	"runtime"
	"testing"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// A stored table is extended by later builds, so a seed must keep its loci, whatever is done for speed.
func TestASeedKeepsItsLoci(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("other processors fuse multiplications and additions")
	}
	want := map[string]uint64{
		"lj1":                0x3d52c60d83d0f1ea,
		"lj3":                0x190149517710e641,
		"rad":                0xde1f3aed6ab23717,
		"capture":            0x443ded48bfe8464a,
		"five birds":         0x51c692eb345ad647,
		"rad with migration": 0x6e128b62fdb8d4ae,
		"stepping stones":    0x8d4b49a29852577d,
		"rho 1000":           0xf7e3d392d6f37372,
	}
	for _, s := range workloads() {
		var w Workspace
		var l genotype.Locus
		h, rng, sum := s.history(t), random.New(1), crc64.New(crc64.MakeTable(crc64.ISO))
		for i := 0; i < 2000 && i*int(s.locus.Spans[0].End) < 2e7; i++ {
			if err := w.Simulate(&l, h, s.locus, &rng); err != nil {
				t.Fatal(err)
			}
			_ = binary.Write(sum, binary.LittleEndian, l.Positions) // A hash takes everything.
			_ = binary.Write(sum, binary.LittleEndian, l.Alleles)
		}
		if sum.Sum64() != want[s.name] {
			t.Errorf("%q: %#x,", s.name, sum.Sum64())
		}
	}
}
