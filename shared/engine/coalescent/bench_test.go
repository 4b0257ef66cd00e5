package coalescent

import (
	"math"
	"testing"

	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

var forever = math.Inf(1)

func epoch(start, end, startSize, endSize float64) demography.Epoch {
	return demography.Epoch{StartTime: start, EndTime: end, StartSize: startSize, EndSize: endSize, SizeFunction: demography.Exponential}
}

func root(epochs ...demography.Epoch) demography.Deme {
	return demography.Deme{Name: "root", StartTime: forever, Epochs: epochs}
}

func child(ancestor int, epochs ...demography.Epoch) demography.Deme {
	return demography.Deme{Name: "child", StartTime: epochs[0].StartTime, Ancestors: []int{ancestor}, Proportions: []float64{1}, Epochs: epochs}
}

func graph(demes ...demography.Deme) *demography.Graph {
	return &demography.Graph{GenerationTime: 1, Demes: demes}
}

func uniform(length int32, mutation, recombination float64) *Locus {
	return &Locus{Spans: []Span{{length, mutation, recombination}}, Size: 1, Migration: 1}
}

// A setting is all that a simulation needs, for diploids.
type setting struct {
	name    string
	graph   *demography.Graph
	samples []demography.Sample
	locus   *Locus
}

func (s setting) history(t testing.TB) *History {
	t.Helper()
	h, err := NewHistory(s.graph, s.samples, 2)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func workloads() []setting {
	lj1 := graph(root(epoch(forever, 4000, 15000, 15000)), child(0, epoch(4000, 0, 1e4, 1e4)), child(0, epoch(4000, 0, 5000, 5000)))
	lj1.Migrations = []demography.Migration{{Source: 1, Dest: 2, StartTime: 4000, Rate: 5e-5}, {Source: 2, Dest: 1, StartTime: 4000, Rate: 2.5e-5}}
	lj3 := graph(root(epoch(forever, 4000, 7500, 7500)), child(0, epoch(4000, 0, 5000, 1e5)), child(0, epoch(4000, 0, 2500, 5e4)))
	lj3.Migrations = lj1.Migrations
	founder := graph(root(epoch(forever, 0, 5e4, 5e4)), child(0, epoch(200, 0, 20, 5e4)))
	stones := graph()
	for i := range 6 {
		stones.Demes = append(stones.Demes, root(epoch(forever, 0, 1000, 1000)))
		stones.Migrations = append(stones.Migrations, demography.Migration{Source: i, Dest: (i + 1) % 6, StartTime: forever, Rate: 0.01},
			demography.Migration{Source: (i + 1) % 6, Dest: i, StartTime: forever, Rate: 0.01})
	}
	lone := graph(root(epoch(forever, 0, 1e4, 1e4)))
	split := graph(root(epoch(forever, 3e4, 7e4, 7e4)), child(0, epoch(3e4, 0, 3e4, 3e4)), child(0, epoch(3e4, 0, 3e4, 3e4)))
	return []setting{
		{"lj1", lj1, []demography.Sample{at(1, 0, 100), at(2, 0, 100)}, uniform(1e5, 1.25e-9, 1e-8)},
		{"lj3", lj3, []demography.Sample{at(1, 0, 100), at(2, 0, 100)}, uniform(1e5, 1.25e-9, 1e-8)},
		{"rad", founder, []demography.Sample{at(0, 0, 20), at(1, 0, 20)}, uniform(100, 1e-8, 1e-8)},
		{"capture", founder, []demography.Sample{at(0, 0, 20), at(1, 0, 20)}, uniform(1e4, 1e-8, 1e-8)},
		{"five birds", split, []demography.Sample{at(1, 0, 6), at(2, 0, 4)}, uniform(95, 4.6e-9, 1e-8)},
		{"rad with migration", lj1, []demography.Sample{at(1, 0, 20), at(2, 0, 20)}, uniform(500, 1e-8, 1e-8)},
		{"stepping stones", stones, []demography.Sample{at(0, 0, 20), at(3, 0, 20)}, uniform(2000, 1e-8, 1e-8)},
		{"rho 1000", lone, []demography.Sample{at(0, 0, 40)}, uniform(25e5, 1e-8, 1e-8)},
	}
}

func BenchmarkLocus(b *testing.B) {
	for _, s := range workloads() {
		b.Run(s.name, func(b *testing.B) {
			var w Workspace
			var l genotype.Locus
			h, rng, snps := s.history(b), random.New(1), 0
			for b.Loop() {
				if err := w.Simulate(&l, h, s.locus, &rng); err != nil {
					b.Fatal(err)
				}
				snps += l.Sites()
			}
			b.ReportMetric(float64(snps)/float64(b.N), "SNPs")
		})
	}
}
