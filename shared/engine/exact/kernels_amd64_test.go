package exact

import (
	"os"
	"slices"
	"testing"
)

func TestPortableKernelsGiveTheSameBits(t *testing.T) {
	text, err := os.ReadFile("testdata/sudden.yaml")
	if err != nil {
		t.Fatal(err)
	}
	m, s := model(t, string(text), "A", "B", "C"), solver(t, false, []int{5, 4, 1})
	m.SizeCV = 0.4
	want, _ := s.one(m)
	defer func(before bool) { vectors = before }(vectors)
	vectors = false
	if got, err := s.one(m); err != nil || !slices.Equal(got, want) {
		t.Errorf("the portable kernels give other cells, with error %v", err)
	}
}
