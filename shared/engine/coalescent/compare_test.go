package coalescent

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/testkit"
)

// An engine is one way through the code, forced whatever the locus.
type engine string

const (
	counting engine = "counting"
	narrow   engine = "narrow masks"
	many     engine = "as if lineages were many"
	wide     engine = "wide masks"
	smcPrime engine = "SMC′"
)

func (s setting) simulator(t testing.TB, e engine) func(*genotype.Locus) {
	var w Workspace
	w.alwaysMany = e == many
	h, rng := s.history(t), random.New(7, uint64(len(e)))
	return func(l *genotype.Locus) {
		var err error
		if e == smcPrime {
			err = w.SimulateSMC(l, h, s.locus, &rng)
		} else if w.begin(l, h, s.locus, &rng) {
			w.counting = e == counting
			err = w.run(l, map[engine]float64{wide: 3 * rhoPerWord}[e], &rng)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

// A tally holds the mean and variance, over loci, of named measures.
type tally struct {
	n            float64
	names        []string
	sum, squares []float64
}

func collect(n int, simulate func(*genotype.Locus), measure func(*genotype.Locus, func(string, float64))) tally {
	t := tally{n: float64(n)}
	var l genotype.Locus
	for range n {
		simulate(&l)
		i := 0
		measure(&l, func(name string, x float64) {
			if i == len(t.names) {
				t.names, t.sum, t.squares = append(t.names, name), append(t.sum, 0), append(t.squares, 0)
			}
			t.sum[i] += x
			t.squares[i] += x * x
			i++
		})
	}
	return t
}

// estimate returns the i-th measure's mean and its standard error.
func (t tally) estimate(i int) (mean, se float64) {
	mean = t.sum[i] / t.n
	return mean, math.Sqrt(max(0, t.squares[i]/t.n-mean*mean) / (t.n - 1))
}

// differences names the measures whose means are further apart than chance allows.
func differences(got, want tally, skip string) (found []string) {
	for i, name := range got.names {
		a, seA := got.estimate(i)
		b, seB := want.estimate(i)
		if se := math.Hypot(seA, seB); !(math.Abs(a-b) <= testkit.ZMax*se) && (skip == "" || !strings.HasPrefix(name, skip)) {
			found = append(found, fmt.Sprintf("%s #%d = %.4f, want %.4f (z = %.1f)", name, i, a, b, (a-b)/se))
		}
	}
	return found
}

// measure reports what the checks compare. Those named "linked" depend on more than one site.
func (s setting) measure(l *genotype.Locus, report func(string, float64)) {
	length, n := s.locus.Spans[len(s.locus.Spans)-1].End, 0
	var masks []uint64
	for _, sample := range s.samples {
		masks = append(masks, (1<<sample.Haplotypes-1)<<n)
		n += sample.Haplotypes
	}
	var thirds [3]float64
	var spectrum, last [4]float64
	for i, column := range l.Alleles {
		thirds[3*l.Positions[i]/length]++
		spectrum[min(3, bits.Len(uint(bits.OnesCount64(column)))-1)]++
		last[column>>(n-2)]++
	}
	for i := range spectrum {
		report("spectrum", spectrum[i])
		report("pattern of the last two haplotypes", last[i])
		report("SNPs in a third", thirds[i%3])
	}
	for i, a := range masks {
		for _, b := range masks[:i+1] {
			var unlike float64
			for _, column := range l.Alleles {
				unlike += float64(bits.OnesCount64(column&a)*bits.OnesCount64(b&^column) + bits.OnesCount64(column&b)*bits.OnesCount64(a&^column))
			}
			report("differences between samples", unlike)
			report("linked: their square", unlike*unlike)
		}
	}
	report("linked: SNPs squared", float64(l.Sites()*l.Sites()))
	report("linked: SNPs at both ends", thirds[0]*thirds[2])
	var r2 [4]float64
	var conflicts float64
	haplotypes := make([]uint64, n)
	for i, x := range l.Alleles {
		for h := range haplotypes {
			haplotypes[h] = haplotypes[h]*3 + x>>h&1
		}
		for j, y := range l.Alleles[:i] {
			cx, cy, both := bits.OnesCount64(x), bits.OnesCount64(y), bits.OnesCount64(x&y)
			d := float64(n*both - cx*cy)
			r2[bits.Len(uint(8*(l.Positions[i]-l.Positions[j])/length))] += d * d / float64(cx*(n-cx)*cy*(n-cy)*l.Sites())
			if both > 0 && both < cx && both < cy {
				conflicts += 1 / float64(l.Sites()*l.Sites())
			}
		}
	}
	for _, x := range r2 {
		report("linked: r² by distance", x)
	}
	report("linked: incompatible pairs", conflicts)
	slices.Sort(haplotypes)
	report("linked: haplotypes", float64(len(slices.Compact(haplotypes))))
}

// features returns small models that together use all of Demes. ρ is about 1.5 in each.
func features() []setting {
	locus := func() *Locus { return uniform(10_000, 1e-7, 4e-8) }
	shapes := graph(root(epoch(forever, 900, 600, 600), epoch(900, 400, 1500, 200), epoch(400, 0, 150, 3000)))
	shapes.Demes[0].Epochs[1].SizeFunction = demography.Linear

	split := graph(root(epoch(forever, 1500, 700, 700)), child(0, epoch(1500, 0, 200, 1200)), child(0, epoch(1500, 0, 900, 300)))
	split.Demes[1].Epochs[0].SizeFunction = demography.Linear
	split.Migrations = []demography.Migration{
		{Source: 1, Dest: 2, StartTime: 1500, EndTime: 200, Rate: 1.5e-3}, {Source: 2, Dest: 1, StartTime: 700, Rate: 2e-4},
	}

	admixed := graph(root(epoch(forever, 0, 500, 500)), child(0, epoch(2000, 0, 300, 300)), child(1, epoch(1200, 300, 400, 400)), child(0, epoch(300, 0, 100, 900)))
	admixed.Demes[3].Ancestors, admixed.Demes[3].Proportions = []int{0, 1, 2}, []float64{0.2, 0.3, 0.5}
	admixed.Pulses = []demography.Pulse{
		{Sources: []int{0}, Proportions: []float64{0.5}, Dest: 1, Time: 100},
		{Sources: []int{1, 0}, Proportions: []float64{0.4, 0.1}, Dest: 3, Time: 100},
	}

	islands := graph(root(epoch(forever, 0, 300, 300)), root(epoch(forever, 0, 200, 200)), root(epoch(forever, 0, 400, 400)))
	islands.Migrations = []demography.Migration{
		{Source: 0, Dest: 1, StartTime: forever, Rate: 2e-3}, {Source: 1, Dest: 2, StartTime: forever, Rate: 1e-3},
		{Source: 2, Dest: 0, StartTime: forever, Rate: 1e-3}, {Source: 0, Dest: 2, StartTime: forever, Rate: 5e-4},
	}

	stirred := graph(root(epoch(forever, 1500, 700, 700)), child(0, epoch(1500, 0, 200, 900)), child(0, epoch(1500, 0, 900, 300)), child(0, epoch(1500, 0, 500, 500)))
	stirred.Migrations = []demography.Migration{
		{Source: 1, Dest: 2, StartTime: 1500, Rate: 0.03}, {Source: 2, Dest: 1, StartTime: 1500, Rate: 0.01},
		{Source: 3, Dest: 1, StartTime: 1500, Rate: 2e-3}, {Source: 1, Dest: 3, StartTime: 700, Rate: 3e-4},
	}

	years := graph(root(epoch(forever, 0, 400, 400)), child(0, epoch(40_000, 5000, 200, 800)))
	years.GenerationTime = 25

	mapped := &Locus{Spans: []Span{{2000, 2e-7, 0}, {2500, 0, 4e-7}, {6000, 0, 0}, {10_000, 1e-7, 2e-8}}, Size: 1.4, Migration: 0.3}
	return []setting{
		{"size changes", shapes, []demography.Sample{at(0, 0, 8)}, locus()},
		{"split with migration", split, []demography.Sample{at(1, 0, 4), at(2, 0, 5)}, locus()},
		{"admixture, pulses and a ghost", admixed, []demography.Sample{at(3, 0, 4), at(0, 0, 2), at(1, 0, 3)}, locus()},
		{"frequent migration", stirred, []demography.Sample{at(1, 0, 2), at(3, 0, 2), at(2, 0, 2)}, locus()},
		{"islands", islands, []demography.Sample{at(0, 0, 3), at(2, 0, 3)}, locus()},
		{"ancient samples in years", years, []demography.Sample{at(0, 90_000, 2), at(0, 0, 3), at(1, 10_000, 3)}, locus()},
		{"maps and factors", split, []demography.Sample{at(1, 0, 4), at(2, 0, 4)}, mapped},
	}
}

func (s setting) withRecombination(times float64) setting {
	l := *s.locus
	l.Spans = slices.Clone(l.Spans)
	for i := range l.Spans {
		l.Spans[i].Recombination *= times
	}
	s.locus = &l
	return s
}

func (s setting) twinTally(n int) tally {
	rng := rand.New(rand.NewPCG(1, 2))
	return collect(n, func(l *genotype.Locus) { s.slowly(l, rng) }, s.measure)
}

// About 2,000 comparisons at one in a million each: correct code fails for one seed in 500.
// SMC′ is exact for single sites, and approximate for the linked measures.
func TestEnginesAgreeWithTheSlowTwin(t *testing.T) {
	for _, s := range features() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			check := func(s setting, twinLoci int, engines ...engine) {
				want := s.twinTally(twinLoci)
				for _, e := range engines {
					got := collect(2*twinLoci, s.simulator(t, e), s.measure)
					for _, d := range differences(got, want, map[engine]string{smcPrime: "linked"}[e]) {
						t.Errorf("%s, recombination %g: %s", e, s.locus.Spans[1%len(s.locus.Spans)].Recombination, d)
					}
				}
			}
			check(s, 10_000, counting, narrow, many, smcPrime)
			check(s.withRecombination(12), 2000, narrow, many, wide, smcPrime)
		})
	}
}

// The lineages are many at first, and a plain race takes over. Correct code fails for one seed in 30,000.
func TestManyLineagesAgreeWithTheCountingEngine(t *testing.T) {
	s := features()[1]
	s.samples = []demography.Sample{at(1, 0, 30), at(2, 0, 30)}
	s.graph.Migrations[0].EndTime = 0
	for _, d := range differences(collect(20_000, s.simulator(t, narrow), s.measure), collect(20_000, s.simulator(t, counting), s.measure), "") {
		t.Error(d)
	}
}

// SMC′ is known to be very close to the exact process (Wilton, Carmi & Hobolth 2015): closer than this can tell.
func TestSMCHasNearlyTheExactLinkage(t *testing.T) {
	for _, s := range features() {
		s = s.withRecombination(4)
		for _, d := range differences(collect(4000, s.simulator(t, smcPrime), s.measure), collect(4000, s.simulator(t, narrow), s.measure), "") {
			t.Errorf("%s: %s", s.name, d)
		}
	}
}

func TestPlantedErrorsAreCaught(t *testing.T) {
	t.Parallel()
	right, wrong := features()[1], features()[1]
	for i, m := range wrong.graph.Migrations {
		wrong.graph.Migrations[i].Source, wrong.graph.Migrations[i].Dest = m.Dest, m.Source
	}
	if differences(collect(10_000, wrong.simulator(t, counting), right.measure), right.twinTally(5000), "") == nil {
		t.Error("reversed migration went unnoticed")
	}
	right, wrong = features()[2], features()[2]
	slices.Reverse(wrong.graph.Pulses)
	if differences(collect(20_000, wrong.simulator(t, counting), right.measure), right.twinTally(10_000), "") == nil {
		t.Error("pulses in the wrong order went unnoticed")
	}
	right = setting{graph: graph(root(epoch(forever, 0, 1000, 1000))), samples: []demography.Sample{at(0, 0, 12)}, locus: uniform(10_000, 2.5e-7, 1.5e-7)}
	if differences(collect(30_000, right.withRecombination(1.1).simulator(t, narrow), right.measure), right.twinTally(15_000), "") == nil {
		t.Error("ρ off by a tenth went unnoticed")
	}
}

func at(deme int, time float64, haplotypes int) demography.Sample {
	return demography.Sample{Deme: deme, Time: time, Haplotypes: haplotypes}
}
