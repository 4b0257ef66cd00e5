package dataset

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/observe"
)

// limited rewrites the rows of the loci in which more than two SNPs are of a kind.
func limited(whole files, counted func(calls []string) bool, change func(r row) []row) files {
	sites := map[int]int{}
	spoil(whole, func(r row, _ *random.Stream) []row {
		if counted(r.calls) {
			sites[r.locus]++
		}
		return nil
	})
	return spoil(whole, func(r row, _ *random.Stream) []row {
		if sites[r.locus] > 2 {
			return change(r)
		}
		return []row{r}
	})
}

func fixed(calls []string) bool {
	return len(slices.Compact(slices.Clone(calls))) == 2 && calls[14] != calls[15] && calls[0][0] == calls[0][2] && calls[19][0] == calls[19][2]
}

func dropped(row) []row { return nil }

// The demes are so small that nearly every SNP is fixed between them. The SNPs of about 2,300 loci then have a standard
// error under 1% on each side, so correct code misses 5% for less than one seed in 10,000.
func TestAnAssemblersLimitIsMirroredUnlessAccepted(t *testing.T) {
	h := history{size: 1000, generations: 200_000, loci: 4000, length: 300}
	whole := h.simulate(t, "")
	if d := mustLoad(t, whole, h.genome(), ""); d.Layout.Assembly != (observe.Assembly{}) || d.Layout.OnlyVariable {
		t.Errorf("whole loci got %+v", d.Layout.Assembly)
	}
	assembled := limited(whole, fixed, dropped)
	simulatedOverSeen := func(d *Dataset) float64 {
		return float64(h.mirrored(t, d.Layout).All.Sites()) / float64(d.Observed.All.Sites())
	}
	for _, data := range []string{"", "invariant_loci: absent"} {
		d := mustLoad(t, assembled, h.genome(), data)
		wantText(t, fmt.Sprint(d.Audit.Corrected, d.Layout.Assembly), "[assembler-limit] {2 2 0 20}")
		wantNear(t, "simulated over observed SNPs", simulatedOverSeen(d), 1, 0.05)
	}
	d := mustLoad(t, assembled, h.genome(), "invariant_loci: absent, accept: assembler-limit")
	if ratio := simulatedOverSeen(d); ratio < 1.3 || !strings.Contains(fmt.Sprint(d.Audit.Warnings), "leaves it uncorrected") {
		t.Errorf("accepted, the simulations have %.2f times the SNPs, and the warnings are %q", ratio, d.Audit.Warnings)
	}
}

func TestPiecesOfSplitLociAreLeftOut(t *testing.T) {
	// The piece has the first deme's calls, and a SNP of its own for each fixed difference.
	piece := func(r row) []row {
		r.calls = slices.Concat(slices.Repeat([]string{"0/0"}, 15), slices.Repeat([]string{"./."}, 5))
		var pos int
		_, _ = fmt.Sscan(r.head[1], &pos)
		r.calls[pos%15] = "0/1"
		return []row{r}
	}
	h := history{size: 30_000, generations: 200_000, loci: 2500, length: 300}
	whole := h.simulate(t, "")
	const data = "invariant_loci: absent, accept: [singleton-excess, singletons-in-doubt]"
	d, without := mustLoad(t, limited(whole, fixed, piece), h.genome(), data), mustLoad(t, limited(whole, fixed, dropped), h.genome(), data)
	if leftOut(d)["split_locus"] < 500 || d.Layout.Records.Loci() > 0 || d.Layout.Assembly.Between != 2 {
		t.Errorf("left out %v under %+v, and %d loci lend gaps", leftOut(d), d.Layout.Assembly, d.Layout.Records.Loci())
	}
	wantNear(t, "loci", float64(d.Layout.Loci), float64(without.Layout.Loci), 0.01*float64(without.Layout.Loci))

	h = history{size: 30_000, generations: 1_150_000, loci: 12_000, length: 300}
	_, err := tryLoad(t, limited(h.simulate(t, ""), fixed, piece), h.genome(), data)
	wantRefusal(t, err, "too little is left for a correction", "assemble again", "accept: [assembler-limit]")
}

func TestALimitInOneSampleIsFound(t *testing.T) {
	h := history{size: 100_000, generations: 200_000, loci: 2500, length: 300}
	assembled := limited(h.simulate(t, ""), func(calls []string) bool { return calls[0][0] != calls[0][2] }, dropped)
	got := mustLoad(t, assembled, h.genome(), "invariant_loci: absent").Audit.Warnings
	if want := "more heterozygous sites in A_1 than 2"; !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
