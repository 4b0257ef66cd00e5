package analysis

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/testkit"
)

func TestADerivedAnalysisFindsTheDataFromItsFolder(t *testing.T) {
	dir := t.TempDir()
	out := filepath.Join(dir, "runs", "first")
	if err := os.MkdirAll(out, 0o777); err != nil {
		t.Fatal(err)
	}
	a, err := Load(testkit.Write(t, dir, "a.yaml", timed+`data: {vcf: ["x/1, a.vcf", y/1.vcf], popmap: map.tsv, locus: chrom}`), Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	text := string(a.Relocate(append([]byte("# Why.\n"), a.Resolved()...), out))
	derived, err := Load(testkit.Write(t, out, "best.yaml", text), Overrides{})
	if err != nil || derived.Data.VCF[0] != a.Data.VCF[0] || derived.Data.Popmap != a.Data.Popmap || !strings.HasPrefix(text, "# Why.\n") ||
		strings.Contains(text, dir) {
		t.Errorf("%v:\n%s", err, text)
	}
	if graph := "time_units:   generations\n"; string(a.Relocate([]byte(graph), out)) != graph {
		t.Error("a text without paths was changed")
	}
}
