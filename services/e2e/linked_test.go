package e2e

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/testkit"
)

// The windows of this one chromosome are strongly linked, and a split fits them poorly. The populations
// hardly differ, so whatever the history, the ancestor's size must be near π / 4μ.
func TestLinkedWindowsOfARealChromosomeKeepTheirDiversity(t *testing.T) {
	t.Parallel()
	const size = 4.6e-4 / (4 * 4.6e-9)
	analysis := filepath.Join(t.TempDir(), "a.yaml")
	demeflow(t, "init", "--vcf", testkit.Data(t, "house_sparrow_phased", "P_dom_chr24_phased.vcf.gz"),
		"--popmap", testkit.Data(t, "house_sparrow_phased", "popmap.tsv"), "--mutation-rate", "4.6e-9", "--template", "split", "--out", analysis)
	var r result.Result
	must(t, json.Unmarshal(runInto(t, "run", analysis)["result.json"], &r))
	if p, _ := r.Parameters.Get("N_ancestor"); r.Method != "sequential" || p.Q025 > size || p.Q975 < size {
		t.Errorf("by %s, %.0f to %.0f", r.Method, p.Q025, p.Q975)
	}
}
