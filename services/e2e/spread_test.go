package e2e

import (
	"context"
	"flag"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
	"github.com/demeflow/demeflow/shared/testkit"
)

var spreadAnalysis = flag.String("analysis", "", "an analysis to time in place of the benchmarks' search")

// benchSearch writes a search of three populations, one of which grows and two of which exchange migrants.
func benchSearch(t testing.TB) string {
	if *spreadAnalysis != "" {
		return *spreadAnalysis
	}
	const genome = "genome: {loci: 10000, length: 200, mutation_rate: 2e-8, recombination_rate: 1e-8}\n"
	dir := t.TempDir()
	truth := testkit.Write(t, dir, "truth.yaml", genome+`samples: {a: 8, b: 8, c: 8}
demography:
  time_units: generations
  demes:
    - {name: abc, epochs: [{start_size: 20000, end_time: 30000}]}
    - {name: ab, ancestors: [abc], epochs: [{start_size: 10000, end_time: 8000}]}
    - {name: a, ancestors: [ab], epochs: [{start_size: 5000, end_size: 40000}]}
    - {name: b, ancestors: [ab], epochs: [{start_size: 12000}]}
    - {name: c, ancestors: [abc], epochs: [{start_size: 25000}]}
  migrations: [{source: c, dest: b, rate: 3e-5}]
`)
	testkit.Write(t, dir, "data.vcf", demeflow(t, "simulate", truth, "--format", "vcf", "--popmap-out", filepath.Join(dir, "popmap.tsv")))
	return testkit.Write(t, dir, "search.yaml", genome+"search: {}\ndata: {vcf: data.vcf, popmap: popmap.tsv}\n")
}

// A timedStage is the CPU seconds of a real stage: the estimator's before it, and each draw's.
type timedStage struct {
	work  string
	own   float64
	draws []float64
}

// least returns the stage's time on threads that take each draw in turn, and lose no time between them.
func (s timedStage) least(threads int) float64 {
	ends := make([]float64, threads)
	for _, seconds := range s.draws {
		ends[slices.Index(ends, slices.Min(ends))] += seconds
	}
	return s.own + slices.Max(ends)
}

// timeStages does an analysis on one thread. The last stage has no draws, and stands for writing the results.
func timeStages(b *testing.B, analysis string) (stages []timedStage) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	in, err := prepare(analysis)
	must(b, err)
	studies, err := inference.Studies(in)
	must(b, err)
	last := cpuSeconds()
	lap := func() float64 {
		before := last
		last = cpuSeconds()
		return last - before
	}
	procedure, err := inference.New(in, 1)
	must(b, err)
	var handlers study.Memory[study.Handler]
	for {
		orders, err := procedure.Next()
		must(b, err)
		if len(orders) == 0 {
			_, err := procedure.Files()
			must(b, err)
			return append(stages, timedStage{own: lap(), draws: []float64{0}})
		}
		stage := timedStage{work: orders[0].Kind().Name, own: lap()}
		for i, o := range orders {
			st := studies[o.Study]
			shape, err := st.Shape(o)
			must(b, err)
			for index := o.First; index < o.First+o.Count; index++ {
				row := study.Row{Index: index}
				row.Values, err = st.Draw(o, index)
				must(b, err)
				for block := range shape.Blocks {
					var sums sumstat.Sums
					sums, err = handlers.For(st, o.Kind(), (*study.Study).NewHandler)(context.Background(), o, index, row.Values, block)
					must(b, err)
					row.Sums.Add(sums)
				}
				procedure.Add(i, row)
				stage.draws = append(stage.draws, lap())
			}
		}
		stages = append(stages, stage)
	}
}

// BenchmarkSpread times each fit of a real run, and has the pipeline do waits of those lengths. That gives the speed-up
// on more threads than the machine has, and beside it the most that the method's stages allow.
func BenchmarkSpread(b *testing.B) {
	stages := timeStages(b, benchSearch(b))
	least := func(threads int) (seconds float64) {
		for _, s := range stages {
			seconds += s.least(threads)
		}
		return seconds
	}
	figures := map[string]float64{"cpu-s": least(1), "stages": float64(len(stages))}
	for i, s := range stages {
		figures["estimator-s"] += s.own
		if testing.Verbose() {
			fmt.Printf("%d %s: estimator %.3f, %d draws %.3f, longest %.3f, lost on two threads %.3f\n",
				i, s.work, s.own, len(s.draws), linear.Sum(s.draws), slices.Max(s.draws), s.least(2)-s.least(1)/2)
		}
	}
	for _, threads := range []int{2, 8} {
		replay := stopwatch{stages: len(stages), order: func(stage int) (o study.Order) {
			time.Sleep(time.Duration(stages[stage].own * float64(time.Second)))
			for _, seconds := range stages[stage].draws {
				o.Values = append(o.Values, []float64{seconds})
			}
			return o
		}}
		figures[fmt.Sprint("speed-up@", threads)] = least(1) / linear.Sum(replay.run(b, strconv.Itoa(threads)))
		figures[fmt.Sprint("allowed@", threads)] = least(1) / least(threads)
	}
	report(b, figures)
}
