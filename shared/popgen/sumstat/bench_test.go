package sumstat_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/demeflow/demeflow/shared/engine/coalescent"
	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// simulate returns loci from populations of size 10,000 that split 4,000 generations ago, with θ
// and ρ per locus.
func simulate(t testing.TB, layout *observe.Layout, theta, rho float64) *genotype.Block {
	t.Helper()
	var text strings.Builder
	text.WriteString("time_units: generations\ndemes:\n- {name: root, epochs: [{start_size: 10000, end_time: 4000}]}\n")
	var samples []demography.Sample
	for i, pop := range layout.Panel.Populations {
		fmt.Fprintf(&text, "- {name: d%d, ancestors: [root], epochs: [{start_size: 10000}]}\n", i)
		samples = append(samples, demography.Sample{Deme: i + 1, Haplotypes: pop.Individuals * layout.Panel.Ploidy})
	}
	graph, err := demography.Read("model", []byte(text.String()))
	if err != nil {
		t.Fatal(err)
	}
	history, err := coalescent.NewHistory(graph, samples, 2)
	if err != nil {
		t.Fatal(err)
	}
	scale := 40_000 * float64(layout.Length)
	rates := &coalescent.Locus{Spans: []coalescent.Span{{End: int32(layout.Length), Mutation: theta / scale, Recombination: rho / scale}},
		Size: 1, Migration: 1}
	var (
		workspace coalescent.Workspace
		locus     genotype.Locus
		block     genotype.Block
	)
	block.Reset(layout.Panel.Words())
	for mirror, rng := observe.NewMirror(layout), random.New(1); block.Loci() < layout.Loci; {
		if err := workspace.Simulate(&locus, history, rates, &rng); err != nil {
			t.Fatal(err)
		}
		if err := mirror.Apply(&locus, 0, &rng); err != nil {
			t.Fatal(err)
		}
		if !layout.OnlyVariable || locus.Sites() > 0 {
			block.Append(&locus)
		}
	}
	return &block
}

func BenchmarkBlock(b *testing.B) {
	lj := observe.Layout{Panel: newPanel(2, 50, 50), Loci: 400, Length: 100_000, Filter: observe.Filter{MinMAC: 11}}
	rad := observe.Layout{Panel: newPanel(2, 10, 10), Loci: 16_000, Length: 100}
	capture := observe.Layout{Panel: newPanel(2, 10, 10), Loci: 100, Length: 10_000}
	birds := observe.Layout{Panel: newPanel(2, 3, 2), Loci: 6500, Length: 95, Missing: 0.2, OnlyVariable: true}
	eight := observe.Layout{Panel: newPanel(2, slices.Repeat([]int{125}, 8)...), Loci: 2000, Length: 200, Missing: 0.2}
	unphased := []string{"msabc-unphased"}
	for _, c := range []struct {
		name       string
		layout     observe.Layout
		theta, rho float64
		config     sumstat.Config
		products   bool
	}{
		{"lj", lj, 7.1, 40, sumstat.Config{Names: []string{"li-jakobsson"}, Phased: true, Tabulate: true}, false},
		{"lj-products", lj, 7.1, 40, sumstat.Config{Names: []string{"li-jakobsson"}, Phased: true}, true},
		{"rad", rad, 0.157, 0.2, sumstat.Config{Names: unphased, Polarised: true, Tabulate: true}, false},
		{"rad-phased", rad, 0.157, 0.2, sumstat.Config{Names: []string{"msabc"}, Phased: true, Polarised: true}, false},
		{"capture", capture, 16.6, 20, sumstat.Config{Names: unphased, Polarised: true, Tabulate: true}, false},
		{"capture-phased", capture, 16.6, 20, sumstat.Config{Names: []string{"msabc"}, Phased: true, Polarised: true}, false},
		{"capture-default", capture, 16.6, 20, sumstat.Config{Linkage: true, Spread: true}, false},
		{"birds", birds, 0.16, 0.2, sumstat.Config{}, false},
		{"birds-products", birds, 0.16, 0.2, sumstat.Config{}, true},
		{"eight", eight, 0.2, 0.2, sumstat.Config{}, false},
	} {
		b.Run(c.name, func(b *testing.B) {
			block := simulate(b, &c.layout, c.theta, c.rho)
			c.config.Panel, c.config.Length = c.layout.Panel, c.layout.Length
			set := newSet(b, c.config)
			summariser := set.NewSummariser()
			fastest := time.Hour // Other programs can only slow a pass down.
			for b.Loop() {
				start := time.Now()
				summariser.Block(block, c.products)
				fastest = min(fastest, time.Since(start))
			}
			b.ReportMetric(float64(fastest)/float64(block.Loci()), "ns/locus")
			b.ReportMetric(float64(block.All.Sites())/float64(block.Loci()), "SNPs/locus")
			b.ReportMetric(float64(set.Terms()), "terms")
		})
	}
}
