package observe_test

import (
	"testing"
	"time"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
)

// rad is the benchmark workload of that name: model 2 of Elleouet & Aitken (2018).
const rad = `
demography:
  time_units: generations
  demes:
    - {name: pop1, epochs: [{start_size: 50000}]}
    - {name: pop2, ancestors: [pop1], start_time: 200, epochs: [{start_size: 20, end_size: 50000}]}
samples: {pop1: 10, pop2: 10}
genome: {loci: 5000, length: 100, mutation_rate: 1.0e-8, recombination_rate: 1.0e-8}
`

// simulation returns a function that simulates one data set and times it.
func simulation(b *testing.B, text string, layout observe.Layout) func(*genotype.Block) time.Duration {
	b.Helper()
	a, err := analysis.Parse("rad", []byte(text))
	if err != nil {
		b.Fatal(err)
	}
	layout.Panel = genotype.Panel{Ploidy: 2,
		Populations: []genotype.Population{{Name: "pop1", Individuals: 10}, {Name: "pop2", Individuals: 10}}}
	layout.Loci, layout.Length = a.Genome.Loci, a.Genome.Length
	s, err := study.New(a, &layout)
	if err != nil {
		b.Fatal(err)
	}
	simulator := s.NewSimulator()
	if err := simulator.Prepare(study.Order{}, 0, nil); err != nil {
		b.Fatal(err)
	}
	return func(block *genotype.Block) time.Duration {
		start := time.Now()
		if err := simulator.Block(block, 0); err != nil {
			b.Fatal(err)
		}
		return time.Since(start)
	}
}

// BenchmarkMirroring takes turns with and without mirroring, and compares the fastest of each.
func BenchmarkMirroring(b *testing.B) {
	var records, block genotype.Block
	simulation(b, rad, observe.Layout{Missing: 0.3})(&records)
	filter := observe.Filter{MinMAF: 0.05, MaxMissing: new(0.5), MaxObsHet: new(0.7), SNPsPerLocus: "random"}
	for _, c := range []struct {
		name, data string
		layout     observe.Layout
	}{
		{"gaps and filters", "", observe.Layout{Records: records, Filter: filter, SNPLoss: 0.1}},
		{"random gaps", "", observe.Layout{Missing: 0.3}},
		{"depth 4", "data: {sequencing: {depth: 4, error_rate: 0.001}}", observe.Layout{}},
		{"depth 4 with 1% errors", "data: {sequencing: {depth: 4, error_rate: 0.01}}", observe.Layout{}},
	} {
		b.Run(c.name, func(b *testing.B) {
			plain, mirrored := simulation(b, rad, observe.Layout{}), simulation(b, rad+c.data, c.layout)
			without, with := time.Hour, time.Hour
			for b.Loop() {
				without, with = min(without, plain(&block)), min(with, mirrored(&block))
			}
			b.ReportMetric(float64(with-without)/float64(block.Loci()), "added-ns/locus")
			b.ReportMetric(100*float64(with-without)/float64(without), "added-%")
		})
	}
}
