package cli

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/inference/pilot"
	"github.com/demeflow/demeflow/shared/testkit"
)

func TestCheck(t *testing.T) {
	dir := t.TempDir()
	testkit.Write(t, dir, "x.vcf", "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\ta\tb\n1\t5\t.\tA\tT\t.\t.\t.\tGT\t0/1\t0/0\n")
	check := func(loci string, flags ...string) (status int, out, log string) {
		path := testkit.Write(t, dir, "a.yaml", `
parameters: {N: {uniform: [1e5, 2e5]}}
demography: {time_units: generations, demes: [{name: A, epochs: [{start_size: N}]}]}
genome: {`+loci+`length: 100, mutation_rate: 1e-7, recombination_rate: 0}
data: {vcf: x.vcf}
statistics: [pi]
inference: {method: rejection, simulations: 1000, tolerance: 0.1}`)
		var o, e strings.Builder
		status = Main(t.Context(), append([]string{"check", path}, flags...), Console{Out: &o, Err: &e})
		return status, o.String(), e.String()
	}

	status, out, log := check("")
	if status != 2 || !strings.Contains(out, "1 SNPs kept") || strings.Contains(out, "FORECAST") || !strings.Contains(log, "invariant_loci: absent") {
		t.Errorf("with a problem: status %d\n%s%s", status, out, log)
	}

	// The prior gives a locus several SNPs, and the data has one in twenty loci.
	status, out, log = check("loci: 20, ", "--json")
	var found checkup
	if err := json.Unmarshal([]byte(out), &found); status != 0 || err != nil {
		t.Fatalf("status %d, %v\n%s", status, err, log)
	}
	inside := func(r pilot.Range) bool { return !r.Outside }
	if found.Audit.Loci.Count != 20 || found.Forecast.Loci < 20_000 || found.Forecast.Seconds <= 0 ||
		len(found.Pilot.Ranges) == 0 || slices.ContainsFunc(found.Pilot.Ranges, inside) {
		t.Errorf("got %s", out)
	}
	if text := found.text(); !strings.Contains(text, "Warning: outside the range of 1000 draws") || !strings.Contains(text, "Method: rejection") {
		t.Errorf("got %s", text)
	}
}
