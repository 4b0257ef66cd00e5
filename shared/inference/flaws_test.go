package inference

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/output/folder"
)

// With an error of 40%, 95% of the draws span a factor of 4.8. The data's own intervals span under 2.
func TestACorrectionsErrorReachesEveryInterval(t *testing.T) {
	ample := strings.Replace(common, "loci: 60", "loci: 600", 1)
	ample, _, _ = strings.Cut(ample, "inference:")
	model := priors + "demography: " + graph("N") + ample
	data := observedAt(t, parse(model), 0, 10_000, 20_000)
	data.Audit.ScaleError = 0.4
	for name, text := range map[string]string{
		"N":        model + "inference: {method: sfs}",
		"T":        model + "inference: {method: loclinear, simulations: 600, tolerance: 0.5}",
		"N_mean_a": "search: {features: [], effort: 0.1}" + ample,
	} {
		a := parse(text)
		if name == "N" {
			a = must(a.With("inference.neighbours", "true"))
		}
		r, _, err := runIn(t, t.TempDir(), a, data, 1)
		p, _ := r.Parameters.Get(name)
		if err != nil || !(p.Q975/p.Q025 > 4) || name == "N" && math.Abs(p.Robust95[1]/p.Robust95[0]/5-1) > 0.3 {
			t.Errorf("%s by %s: %v to %v, and %v robustly (%v)", name, r.Method, p.Q025, p.Q975, p.Robust95, err)
		}
	}
}

func TestAFolderFromBeforeACorrectionKeepsItsTable(t *testing.T) {
	a, dir := parse(split, "inference.simulations", "200"), t.TempDir()
	data := observedAt(t, a, 0, 10_000, 20_000)
	if _, _, err := runIn(t, dir, a, data, 1); err != nil {
		t.Fatal(err)
	}
	table := read(dir, folder.TableFile)
	data.Layout.Inbreeding, data.Audit.Corrected = []float64{0.3, 0.3, 0.3, 0, 0, 0}, []string{"heterozygote-deficit"}
	_, _, err := runIn(t, dir, a, data, 1)
	refused(t, err, "the correction for inbreeding")
	refused(t, err, "`accept: [heterozygote-deficit]`")
	data.Layout.Inbreeding, data.Audit.Corrected = nil, nil
	_, rows, err := runIn(t, dir, parse(split, "inference.simulations", "200", "data.accept", "heterozygote-deficit"), data, 1)
	if err != nil || rows != 0 || !bytes.Equal(table, read(dir, folder.TableFile)) {
		t.Errorf("%d rows were simulated again, or the table changed (%v)", rows, err)
	}
}
