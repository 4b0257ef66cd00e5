package observe_test

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
	"github.com/demeflow/demeflow/shared/testkit"
)

func diploids(n int) genotype.Panel {
	return genotype.Panel{Ploidy: 2, Populations: []genotype.Population{{Name: "a", Individuals: n}}}
}

// parse reads sites such as "5:01..00": a position, then a call for each haplotype.
func parse(panel genotype.Panel, text string) *genotype.Locus {
	sites := strings.Fields(text)
	l := &genotype.Locus{Words: panel.Words(), Alleles: make([]uint64, len(sites)*panel.Words())}
	if strings.Contains(text, ".") {
		l.Missing = make([]uint64, len(l.Alleles))
	}
	for i, site := range sites {
		position, calls, _ := strings.Cut(site, ":")
		at, _ := strconv.Atoi(position)
		l.Positions = append(l.Positions, int32(at))
		for h, call := range calls {
			switch call {
			case '1':
				l.Column(i)[h/64] |= 1 << (h % 64)
			case '.':
				l.Gaps(i)[h/64] |= 1 << (h % 64)
			}
		}
	}
	return l
}

// calls formats a site as parse reads it, with ! for a missing call that carries an allele.
func calls(panel genotype.Panel, l *genotype.Locus, site int) string {
	text := make([]byte, panel.Haplotypes())
	for h := range text {
		code := l.Column(site)[h/64] >> (h % 64) & 1
		if len(l.Missing) > 0 {
			code += 2 * (l.Gaps(site)[h/64] >> (h % 64) & 1)
		}
		text[h] = "01.!"[code]
	}
	return string(text)
}

func format(panel genotype.Panel, l *genotype.Locus) string {
	var sites []string
	for site, at := range l.Positions {
		sites = append(sites, fmt.Sprintf("%d:%s", at, calls(panel, l, site)))
	}
	return strings.Join(sites, " ")
}

func TestEachFilterKeepsSitesAtItsLimit(t *testing.T) {
	panel := diploids(5)
	for _, c := range []struct {
		filter  observe.Filter
		in, out string
		removed observe.Removed
	}{
		{observe.Filter{}, "1:0000000000 2:11111111.. 3:.......... 4:01........", "4:01........", observe.Removed{Invariant: 3}},
		{observe.Filter{MinMAC: 2}, "1:1000000000 2:1100000000 3:0111111111 4:1011......", "2:1100000000", observe.Removed{Rare: 3}},
		{observe.Filter{MinMAF: 0.3}, "1:1110000000 2:1100000000 3:110000.... 4:0011111111",
			"1:1110000000 3:110000....", observe.Removed{Rare: 2}},
		{observe.Filter{MaxMissing: new(0.6)}, "1:0100...... 2:01........", "1:0100......", observe.Removed{Missing: 1}},
		{observe.Filter{MaxMissing: new(0.0)}, "1:0100000000 2:01000000..", "1:0100000000", observe.Removed{Missing: 1}},
		{observe.Filter{MaxObsHet: new(0.6)}, "1:0110011100 2:0110010100 3:011000....", "1:0110011100", observe.Removed{Heterozygous: 2}},
		{observe.Filter{Thin: 10, MinMAC: 2}, "0:1000000000 3:1100000000 12:1110000000 13:1111000000",
			"3:1100000000 13:1111000000", observe.Removed{Rare: 1, Thinned: 1}},
		{observe.Filter{SNPsPerLocus: "first", MinMAC: 2}, "1:1000000000 2:11..000000 3:1110000000", "2:11..000000",
			observe.Removed{Rare: 1, Surplus: 1}},
	} {
		sieve, l := observe.NewSieve(&observe.Layout{Panel: panel, Filter: c.filter}), parse(panel, c.in)
		sieve.Apply(l, nil)
		if got := format(panel, l); got != c.out || sieve.Removed != c.removed {
			t.Errorf("%s became %s with %+v, want %s with %+v", c.in, got, sieve.Removed, c.out, c.removed)
		}
	}
}

// Each statistical check in this package has a false-alarm rate of one in a million.
func TestARandomSNPIsAnyThatPassed(t *testing.T) {
	const draws = 20_000
	panel, rng, kept := diploids(2), random.New(1), map[string]float64{}
	sieve := observe.NewSieve(&observe.Layout{Panel: panel, Filter: observe.Filter{SNPsPerLocus: "random"}})
	for range draws {
		l := parse(panel, "1:1000 2:0000 3:01.. 4:1110")
		sieve.Apply(l, &rng)
		kept[format(panel, l)]++
	}
	for _, site := range []string{"1:1000", "3:01..", "4:1110"} {
		wantShare(t, site, kept[site], draws, 1.0/3)
	}
}

func wantShare(t *testing.T, what string, hits, trials, want float64) {
	t.Helper()
	testkit.Near(t, what, hits/trials, want, math.Sqrt(want*(1-want)/trials))
}
