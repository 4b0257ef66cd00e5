package dataset

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/numeric/random"
)

// A row is a SNP of a simulated VCF: its locus, from 1, its first nine columns, and the calls of 15 + 5 individuals.
type row struct {
	locus       int
	head, calls []string
}

// spoil rewrites a folder's VCF. change returns what takes a row's place.
func spoil(folder files, change func(r row, rng *random.Stream) []row) files {
	var text strings.Builder
	rng := random.New(7)
	for line := range strings.Lines(folder["x.vcf"]) {
		if line[0] == '#' {
			text.WriteString(line)
			continue
		}
		f := strings.Fields(line)
		r := row{head: f[:9:9], calls: f[9:]}
		_, _ = fmt.Sscanf(f[2], "%d:", &r.locus) // The writer made it.
		for _, r := range change(r, &rng) {
			text.WriteString(strings.Join(slices.Concat(r.head, r.calls), "\t") + "\n")
		}
	}
	return files{"x.vcf": text.String(), "map.tsv": folder["map.tsv"]}
}

// beside returns another SNP of the locus, half of its length away, at which every call is the same.
func (r row) beside(call string) row {
	next := row{r.locus, slices.Clone(r.head), slices.Repeat([]string{call}, len(r.calls))}
	var pos int
	_, _ = fmt.Sscan(r.head[1], &pos)
	next.head[1], next.head[2] = fmt.Sprint(1+(pos+149)%300), "."
	return next
}

// withReads gives the calls 30 reads, each of which shows a heterozygote's ALT with a chance.
func (r row) withReads(chance float64, rng *random.Stream) row {
	r.head[8] = "GT:AD"
	for i, call := range r.calls {
		alt := 0
		for range 30 {
			if call == "1/1" || call != "0/0" && rng.Float64() < chance {
				alt++
			}
		}
		r.calls[i] = fmt.Sprintf("%s:%d,%d", call, 30-alt, alt)
	}
	return r
}

// falseAt adds a false singleton beside a share of the SNPs.
func falseAt(share float64, reads bool) func(row, *random.Stream) []row {
	return func(r row, rng *random.Stream) []row {
		wrong := r.beside("0/0")
		wrong.calls[rng.IntN(len(r.calls))] = "0/1"
		if reads {
			r, wrong = r.withReads(0.5, rng), wrong.withReads(0.15, rng)
		}
		if rng.Float64() < share {
			return []row{r, wrong}
		}
		return []row{r}
	}
}

// ofLocus returns a uniform number that is the same at every SNP of a locus.
func (r row) ofLocus(use int) float64 {
	rng := random.New(uint64(r.locus), uint64(use))
	return rng.Float64()
}

func wantNear(t *testing.T, what string, got, want, within float64) {
	t.Helper()
	if !(math.Abs(got-want) <= within) {
		t.Errorf("%s is %v, want %v ± %v", what, got, want, within)
	}
}

// Each tolerance is four standard errors or more, so correct code fails for about one seed in 1,000.
func TestEachFlawIsNamedAndCorrectedUnlessAccepted(t *testing.T) {
	clean := simulated(t, 100_000, 40_000, "")
	snps := float64(mustLoad(t, clean, surveyed, "").Audit.Sites.Kept)
	for name, c := range map[string]struct {
		code   string
		change func(r row, rng *random.Stream) []row
		check  func(t *testing.T, d *Dataset)
	}{
		"errors with reads": {"false-heterozygotes", falseAt(0.2, true), func(t *testing.T, d *Dataset) {
			wantNear(t, "SNPs", float64(d.Audit.Sites.Kept), snps, 0.04*snps)
			wantNear(t, "the error", d.Audit.ScaleError, 0.02, 0.01)
		}},
		"errors without reads": {"singleton-excess", falseAt(0.3, false), func(t *testing.T, d *Dataset) {
			wantText(t, d.Layout.Filter.MinMAC, "2")
		}},
		"singletons with few transitions": {"singleton-excess", func(r row, rng *random.Stream) []row {
			if rng.Float64() < map[bool]float64{true: 0.55, false: 0.7}[strings.Count(strings.Join(r.calls, ""), "1") == 1] {
				r.head[4] = "G"
			}
			return []row{r}
		}, func(t *testing.T, d *Dataset) {
			wantNear(t, "percent", d.Audit.Findings[0].Fields["percent"].(float64), 41, 15)
		}},
		"third alleles": {"multiple-hits", func(r row, rng *random.Stream) []row {
			if i := slices.Index(r.calls, "0/0"); i >= 0 && rng.Float64() < 0.04 {
				r.head[4], r.calls[i] = "T,C", "0/2"
			}
			return []row{r}
		}, func(t *testing.T, d *Dataset) {
			if d.Layout.Hits.Shape <= 0 || d.Layout.Hits.Shape > 1 || d.Layout.SNPLoss > 0 || d.Audit.ScaleError == 0 {
				t.Errorf("got %+v, a loss of %v and an error of %v", d.Layout.Hits, d.Layout.SNPLoss, d.Audit.ScaleError)
			}
		}},
		"siblings": {"related-samples", func(r row, _ *random.Stream) []row {
			mother, father := r.calls[0], r.calls[1]
			for i := range 4 {
				r.calls[i] = fmt.Sprintf("%c/%c", mother[2*int(2*r.ofLocus(i))], father[2*int(2*r.ofLocus(10+i))])
			}
			return []row{r}
		}, func(t *testing.T, d *Dataset) {
			wantText(t, fmt.Sprint(d.Audit.Excluded, d.Layout.Panel.Populations), "[A_2 A_3 A_4] [{A 12} {B 5}]")
		}},
		"inbreeding": {"heterozygote-deficit", func(r row, rng *random.Stream) []row {
			for i, call := range r.calls[:15] {
				if k := 2 * rng.IntN(2); r.ofLocus(i) < 0.25 {
					r.calls[i] = fmt.Sprintf("%c/%[1]c", call[k])
				}
			}
			return []row{r}
		}, func(t *testing.T, d *Dataset) {
			wantNear(t, "F_IS of A", d.Audit.Inbreeding[0].F, 0.25, 0.04)
			wantNear(t, "F_IS of B", d.Audit.Inbreeding[1].F, 0, 0.07)
			wantNear(t, "a coefficient in A", d.Layout.Inbreeding[3], 0.25, 0.07)
			wantText(t, d.Layout.Inbreeding[15:], "[0 0 0 0 0]")
		}},
		"dropout": {"allele-dropout", func(r row, rng *random.Stream) []row {
			for i, call := range r.calls {
				switch u, k := r.ofLocus(i), 2*rng.IntN(2); {
				case r.locus%6 != 0:
				case u < 0.25:
					r.calls[i] = "./."
				case u < 0.75:
					r.calls[i] = fmt.Sprintf("%c/%[1]c", call[k])
				}
			}
			return []row{r}
		}, func(t *testing.T, d *Dataset) {
			if s := d.Layout.Shapes[0]; d.Layout.Dropout < 5 || s.Length != 300+d.Layout.DropoutBases() || d.Audit.Loci.Callable != 450_000 {
				t.Errorf("a site of %v bases gives %+v, and %d are callable", d.Layout.Dropout, s, d.Audit.Loci.Callable)
			}
		}},
		"paralogs": {"paralogs", func(r row, _ *random.Stream) []row {
			if r.locus%30 == 0 {
				return []row{r, r.beside("0/1")}
			}
			return []row{r}
		}, func(t *testing.T, d *Dataset) { wantNear(t, "loci", float64(d.Layout.Loci), 1450, 3) }},
	} {
		t.Run(name, func(t *testing.T) {
			folder := spoil(clean, c.change)
			d := mustLoad(t, folder, surveyed, "")
			if len(d.Audit.Findings) != 1 || !slices.Contains(d.Audit.Corrected, c.code) {
				t.Fatalf("corrected %v, with %q", d.Audit.Corrected, d.Audit.Warnings)
			}
			c.check(t, d)
			a := mustLoad(t, folder, surveyed, "accept: "+c.code).Audit
			if slices.Contains(a.Corrected, c.code) || !strings.Contains(strings.Join(a.Warnings, " "), "leaves it uncorrected") {
				t.Errorf("once accepted, corrected %v, with %q", a.Corrected, a.Warnings)
			}
		})
	}
}

func TestPooledPopulationsAreNotTakenForInbreeding(t *testing.T) {
	folder := simulated(t, 50_000, 40_000, "")
	folder["map.tsv"] = strings.ReplaceAll(folder["map.tsv"], "\tB", "\tA")
	a := mustLoad(t, folder, surveyed, "").Audit
	if len(a.Findings) != 1 || !strings.Contains(a.Warnings[0], "one of them is B_1, B_2, B_3, B_4, B_5") {
		t.Errorf("got %q", a.Warnings)
	}
}

func TestGrowthIsNotTakenForErrors(t *testing.T) {
	if a := mustLoad(t, simulated(t, 500_000, 60_000, ""), surveyed, "").Audit; len(a.Findings)+len(a.Corrected) > 0 {
		t.Errorf("corrected %v, with %q", a.Corrected, a.Warnings)
	}
}

func TestNarrowedColumnsKeepTheirHaplotypes(t *testing.T) {
	for seed := range uint64(50) {
		rng, s := random.New(seed), store{words: 3}
		wide := [][]uint64{{rng.Uint64(), rng.Uint64(), rng.Uint64()}, {rng.Uint64(), rng.Uint64(), rng.Uint64()}}
		s.addColumn(wide[0])
		s.addColumn(wide[1])
		var kept []int
		for h := range 192 {
			if rng.IntN(2+int(seed*seed)) > 0 {
				kept = append(kept, h)
			}
		}
		s.keep(kept)
		for i, column := range wide {
			want := make([]uint64, s.words)
			for to, from := range kept {
				want[to/64] |= column[from/64] >> (from % 64) & 1 << (to % 64)
			}
			wantText(t, s.column(int32(i)), fmt.Sprint(want))
		}
	}
}

// So many errors give third alleles, and those that their removal leaves have too few transitions.
func TestThirdAllelesOfErrorsAreNotTakenForHits(t *testing.T) {
	errors := falseAt(1, true)
	folder := spoil(simulated(t, 100_000, 40_000, ""), func(r row, rng *random.Stream) []row {
		transition := rng.Float64() < map[bool]float64{true: 0.6, false: 0.75}[strings.Count(strings.Join(r.calls, ""), "1") == 1]
		rows := errors(r, rng)
		if r = rows[0]; transition {
			r.head[4] = "G"
		}
		if i := slices.Index(r.calls, "0/0:30,0"); i >= 0 && rng.Float64() < 0.024 {
			r.head[4], r.calls[i] = r.head[4]+",C", "0/2:26,0,4"
		}
		return rows
	})
	wantText(t, mustLoad(t, folder, surveyed, "").Audit.Corrected, "[false-heterozygotes singleton-excess]")
}

// withTransitions makes two thirds of the SNPs transitions, and a third of the errors that falseAt adds.
func withTransitions(change func(row, *random.Stream) []row) func(row, *random.Stream) []row {
	return func(r row, rng *random.Stream) []row {
		rows := change(r, rng)
		for i := range rows {
			if rng.Float64() < float64(2-i)/3 {
				rows[i].head[4] = "G"
			}
		}
		return rows
	}
}

// One population's spectrum is the same after a sudden expansion as with errors.
func TestTransitionsTellAnExpansionFromErrors(t *testing.T) {
	grown, constant := simulated(t, 5_000_000, 20_000, ""), simulated(t, 50_000, 20_000, "")
	for name, c := range map[string]struct {
		folder files
		want   string
	}{
		"expansion":                  {spoil(grown, withTransitions(falseAt(0, false))), "[] false"},
		"errors":                     {spoil(constant, withTransitions(falseAt(0.3, false))), "[singleton-excess] true"},
		"errors after an expansion":  {spoil(grown, withTransitions(falseAt(0.3, false))), "[singleton-excess] true"},
		"expansion, made-up alleles": {grown, "[singletons-in-doubt] true"},
		"errors, made-up alleles":    {spoil(constant, falseAt(0.3, false)), "[singletons-in-doubt] true"},
	} {
		d := mustLoad(t, c.folder, surveyed, "exclude_samples: [B]")
		wantText(t, fmt.Sprint(name, ": ", d.Audit.Corrected, " ", d.Layout.Filter.MinMAC > 1), name+": "+c.want)
	}
}

func TestASampleMayLackHeterozygotesAlongOneStretch(t *testing.T) {
	tags := spoil(simulated(t, 50_000, 20_000, ""), func(r row, _ *random.Stream) []row {
		r.calls[0] = fmt.Sprintf("%c/%[1]c", r.calls[0][0])
		return []row{r}
	})
	_, err := tryLoad(t, tags, surveyed, "")
	wantRefusal(t, err, "no-heterozygotes")
	stretch := spoil(tags, func(r row, _ *random.Stream) []row {
		var pos int
		_, _ = fmt.Sscan(r.head[1], &pos)
		r.head[0], r.head[1] = "1", fmt.Sprint(300*(r.locus-1)+pos)
		return []row{r}
	})
	stretch["x.vcf"] = regexp.MustCompile("##contig.*\n").ReplaceAllString(stretch["x.vcf"], "")
	mustLoad(t, stretch, "length: 300", "locus: window, invariant_loci: absent")
}

// Two hits at a base make a SNP look shared, which matters only where the populations share few. The VCF has no third alleles to show them.
func TestHitsAreMirroredWhereTheyWouldMakeTheSharedSNPs(t *testing.T) {
	same := withTransitions(func(r row, _ *random.Stream) []row { return []row{r} })
	for generations, want := range map[int]string{5000: "[]", 400_000: "[multiple-hits-unseen]"} {
		d := mustLoad(t, spoil(simulated(t, 30_000, generations, ""), same), surveyed, "")
		wantText(t, d.Audit.Corrected, want)
	}
}
