package observe_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
)

func TestALocusKeepsItsLargestPiece(t *testing.T) {
	stacks := observe.Assembly{Within: 2, Between: 1, Calls: 3}
	for name, c := range map[string]struct {
		limits        observe.Assembly
		gaps, in, out string
	}{
		"steps of one mismatch":   {stacks, "", "1:00111111 2:00001111 3:00000011", "1:00111111 2:00001111 3:00000011"},
		"two fixed differences":   {stacks, "", "1:00001111 2:00001111 3:01000000", ""},
		"joined by an individual": {stacks, "", "1:00011111 2:00011111", "1:00011111 2:00011111"},
		"a lost haplotype":        {stacks, "", "1:01000000 2:01000000 3:01000000 4:10110000", "4:11110000"},
		"a lost individual":       {stacks, "", "1:11000000 2:11000000 3:00010000", "3:..010000"},
		"the link has no call":    {stacks, "1:00..0000", "1:00011111 2:00011111 3:00000001", ""},
		"a hidden individual stands in": {
			observe.Assembly{Within: 2, Between: 1, Calls: 2}, "1:000000..", "1:11000000 2:11000000 3:00010001", "3:010100..",
		},
		"too heterozygous": {
			observe.Assembly{Within: 2, Between: 2, Heterozygous: 2, Calls: 3}, "", "1:01010000 2:01010100 3:01000000", "1:..010000 2:..010100",
		},
	} {
		// The same must hold across the words of a column.
		for _, absent := range []int{0, 31} {
			panel := diploids(4 + absent)
			widen := func(text, call string) string {
				return strings.ReplaceAll(text, ":", ":"+strings.Repeat(call, 2*absent))
			}
			layout := &observe.Layout{Panel: panel, Loci: 1, Length: 100, OnlyVariable: true, Assembly: c.limits}
			if c.gaps != "" {
				layout.Records = records(panel, widen(c.gaps, "."))
			} else if absent > 0 {
				layout.Records = records(panel, widen("1:00000000", "."))
			}
			if absent > 0 && (strings.Contains(c.out, "..") || c.gaps != "") {
				continue // An absent individual would stand in.
			}
			got := format(panel, mirror(t, layout, observe.Errors{})(0, widen(c.in, "0")))
			if want := widen(c.out, "."); got != want {
				t.Errorf("%s, after %d others: got %q, want %q", name, absent, got, want)
			}
		}
	}
}

func TestALongChainOfHaplotypesStaysWhole(t *testing.T) {
	const haplotypes = 80 // and so more sites than a word has
	var sites []string
	for h := 1; h < haplotypes; h++ {
		sites = append(sites, fmt.Sprintf("%d:%s%s", h, strings.Repeat("0", h), strings.Repeat("1", haplotypes-h)))
	}
	panel, chain := diploids(haplotypes/2), strings.Join(sites, " ")
	apply := mirror(t, &observe.Layout{
		Panel: panel, Loci: 1, Length: 100, OnlyVariable: true, Assembly: observe.Assembly{Within: 1, Between: 1, Calls: haplotypes / 2},
	}, observe.Errors{})
	if got := format(panel, apply(0, chain)); got != chain {
		t.Errorf("the chain became %q", got)
	}
	if l := apply(0, chain+" 99:"+strings.Repeat("0", 70)+strings.Repeat("1", 10)); l.Sites() > 0 {
		t.Errorf("a chain with a step of two keeps %d SNPs", l.Sites())
	}
}

func TestAPieceMustHaveEveryCalledPopulation(t *testing.T) {
	panel := genotype.Panel{Ploidy: 2, Populations: []genotype.Population{{Name: "a", Individuals: 3}, {Name: "b", Individuals: 1}}}
	layout := &observe.Layout{Panel: panel, Loci: 1, Length: 100, OnlyVariable: true, Assembly: observe.Assembly{Within: 1, Between: 1, Calls: 3}}
	if l := mirror(t, layout, observe.Errors{})(0, "1:00000011 2:00000011 3:01000000"); l.Sites() > 0 {
		t.Errorf("got %s", format(panel, l))
	}
}

func TestBranchesIgnorePhaseAndPolarity(t *testing.T) {
	panel := diploids(3)
	var b observe.Brancher
	got := b.Branches(parse(panel, "1:001111 2:110000 3:010011 4:101100 5:111111 6:..0011"), panel.Mask(0, 6))
	if want := "[{2 false} {2 true} {1 false}]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
