package coalescent

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/numeric/random"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/testkit"
)

// Each comparison in this file fails for one seed in a million.

// neutral returns n haplotypes from a deme of constant size.
func neutral(n int, theta, rho float64) setting {
	const size, length = 1000, 1_000_000
	return setting{graph: graph(root(epoch(forever, 0, size, size))), samples: []demography.Sample{at(0, 0, n)}, locus: uniform(length, theta/(4*size*length), rho/(4*size*length))}
}

func (t tally) expect(tb testing.TB, e engine, want ...float64) {
	tb.Helper()
	for i, name := range t.names {
		mean, se := t.estimate(i)
		testkit.Near(tb, fmt.Sprintf("%s: %s", e, name), mean, want[i], se)
	}
}

// Watterson (1975) and Fu (1995). The sample and θ are large enough for columns and rows of several words.
func TestSegregatingSitesAndSpectrum(t *testing.T) {
	t.Parallel()
	const n = 70
	var a1, a2 float64
	for i := 1.0; i < n; i++ {
		a1, a2 = a1+1/i, a2+1/(i*i)
	}
	for _, theta := range []float64{0.5, 40} {
		for _, e := range []engine{counting, narrow, smcPrime} {
			loci := 40_000 / math.Sqrt(theta)
			if e == smcPrime {
				loci = 1500 // Its first tree is slow to build.
			}
			collect(int(loci), neutral(n, theta, 0).simulator(t, e), func(l *genotype.Locus, report func(string, float64)) {
				var spectrum [n + 1]float64
				var ends float64
				for i := range l.Sites() {
					c := l.Column(i)
					spectrum[bits.OnesCount64(c[0])+bits.OnesCount64(c[1])]++
					ends += float64(c[0]&1 ^ c[1]>>(n-65))
				}
				if spectrum[0]+spectrum[n] > 0 || !slices.IsSorted(l.Positions) {
					t.Fatalf("%s: a constant site, or positions out of order", e)
				}
				report("S", float64(l.Sites()))
				report("variance of S", math.Pow(float64(l.Sites())-theta*a1, 2))
				report("differences between the first and last haplotypes", ends)
				for _, i := range []int{1, 2, 10} {
					report(fmt.Sprint("sites with count ", i), spectrum[i])
				}
			}).expect(t, e, theta*a1, theta*a1+theta*theta*a2, theta, theta, theta/2, theta/10)
		}
	}
}

// The coalescence times of a pair at two sites have correlation (ρ+18)/(ρ²+13ρ+18) (Hudson 1983).
// Two short stretches mutate, at the two ends of a locus that recombines.
func TestCorrelationAlongTheLocus(t *testing.T) {
	t.Parallel()
	const theta = 10.0
	for e, rho := range map[engine]float64{counting: 2, narrow: 6, wide: 20} {
		s := neutral(2, 0, 0)
		s.locus.Spans = []Span{{1, theta / 4000, 0}, {2, 0, rho / 4000}, {3, theta / 4000, 0}}
		collect(100_000, s.simulator(t, e), func(l *genotype.Locus, report func(string, float64)) {
			left, _ := slices.BinarySearch(l.Positions, 1)
			report("correlation", (float64(left)/theta-1)*(float64(l.Sites()-left)/theta-1))
		}).expect(t, e, (rho+18)/(rho*rho+13*rho+18))
	}
}

// The variance of S for a pair is θ + θ²·(2/ρ²)·∫(ρ−x)·f(x)dx, with f the correlation above (Hudson 1983).
func TestVarianceAtLargeRho(t *testing.T) {
	t.Parallel()
	const theta, rho = 300.0, 300.0
	var integral float64
	for x := 0.005; x < rho; x += 0.01 {
		integral += (rho - x) * (x + 18) / (x*x + 13*x + 18) * 0.01
	}
	collect(2000, neutral(2, theta, rho).simulator(t, wide), func(l *genotype.Locus, report func(string, float64)) {
		report("S", float64(l.Sites()))
		report("variance of S", math.Pow(float64(l.Sites())-theta, 2))
	}).expect(t, wide, theta, theta+2*theta*theta/(rho*rho)*integral)
}

// In d islands of N, a pair meets after 2Nd generations within one, and (d−1)/2m later between two
// (Slatkin 1991). Fst is the ratio of these.
func TestIslandModel(t *testing.T) {
	t.Parallel()
	const d, size, m, mutation = 4, 500.0, 6e-4, 2e-4
	g := graph()
	for i := range d {
		g.Demes = append(g.Demes, root(epoch(forever, 0, size, size)))
		for j := range d {
			if i != j {
				g.Migrations = append(g.Migrations, demography.Migration{Source: i, Dest: j, StartTime: forever, Rate: m / (d - 1)})
			}
		}
	}
	s := setting{graph: g, samples: []demography.Sample{at(0, 0, 2), at(1, 0, 1)}, locus: uniform(1000, mutation/1000, 1e-7)}
	for _, e := range []engine{counting, narrow, smcPrime} {
		collect(30_000, s.simulator(t, e), func(l *genotype.Locus, report func(string, float64)) {
			var within, between float64
			for _, c := range l.Alleles {
				within, between = within+float64((c^c>>1)&1), between+float64((c^c>>2)&1)
			}
			report("within", within)
			report("between", between)
		}).expect(t, e, 2*mutation*2*size*d, 2*mutation*(2*size*d+(d-1)/(2*m)))
	}
}

func TestHaploidsCoalesceTwiceAsFast(t *testing.T) {
	s := neutral(2, 4, 0)
	h, err := NewHistory(s.graph, s.samples, 1)
	if err != nil {
		t.Fatal(err)
	}
	var w Workspace
	rng := random.New(1)
	collect(50_000, func(l *genotype.Locus) { err = errors.Join(err, w.Simulate(l, h, s.locus, &rng)) },
		func(l *genotype.Locus, report func(string, float64)) { report("S", float64(l.Sites())) }).expect(t, "haploid", 2)
	if err != nil {
		t.Fatal(err)
	}
}

func TestModelsThatCannotBeSimulatedAreRefused(t *testing.T) {
	apart := graph(root(epoch(forever, 0, 100, 100)), root(epoch(forever, 0, 100, 100)))
	apart.Migrations = []demography.Migration{{Source: 0, Dest: 1, StartTime: 1e6, Rate: 0.01}}
	sinks := graph(apart.Demes[0], apart.Demes[0], apart.Demes[0])
	sinks.Migrations = []demography.Migration{{Source: 1, Dest: 0, StartTime: forever, Rate: 0.01}, {Source: 2, Dest: 0, StartTime: forever, Rate: 0.01}}
	selfing, cloning := graph(root(epoch(forever, 0, 100, 100))), graph(root(epoch(forever, 0, 100, 100)))
	selfing.Demes[0].Epochs[0].SelfingRate, cloning.Demes[0].Epochs[0].CloningRate = 0.5, 0.5
	for _, s := range []setting{
		{name: "can never meet", graph: apart, samples: []demography.Sample{at(0, 0, 2), at(1, 0, 2)}},
		{name: "can never meet", graph: sinks, samples: []demography.Sample{at(0, 0, 2)}},
		{name: "selfing_rate", graph: selfing, samples: []demography.Sample{at(0, 0, 2)}},
		{name: "cloning_rate", graph: cloning, samples: []demography.Sample{at(0, 0, 2)}},
		{name: "exists only from", graph: graph(root(epoch(forever, 10, 100, 100))), samples: []demography.Sample{at(0, 0, 2)}},
	} {
		if _, err := NewHistory(s.graph, s.samples, 2); err == nil || !strings.Contains(err.Error(), s.name) {
			t.Errorf("error = %v, want one with %q", err, s.name)
		}
	}
}

func TestALocusPastTheLimitsEnds(t *testing.T) {
	s := neutral(10, 1e9, 0)
	var w Workspace
	var l genotype.Locus
	rng := random.New(1)
	if err := w.Simulate(&l, s.history(t), s.locus, &rng); !errors.Is(err, ErrTooLarge) {
		t.Errorf("error = %v, want ErrTooLarge", err)
	}
}

// A warm workspace gives the loci that a new one gives, and allocates nothing.
func TestAWorkspaceRemembersNothing(t *testing.T) {
	var warm Workspace
	var got genotype.Locus
	for _, s := range slices.Concat(workloads(), features()) {
		h := s.history(t)
		for _, simulate := range []func(*Workspace, *genotype.Locus, *History, *Locus, *random.Stream) error{(*Workspace).Simulate, (*Workspace).SimulateSMC} {
			var rng random.Stream
			run := func(w *Workspace, l *genotype.Locus) {
				rng = random.New(3)
				for range 2 {
					if err := simulate(w, l, h, s.locus, &rng); err != nil {
						t.Fatal(err)
					}
				}
			}
			var want genotype.Locus
			run(new(Workspace), &want)
			if allocations := testing.AllocsPerRun(1, func() { run(&warm, &got) }); allocations > 0 {
				t.Errorf("%s: %v allocations", s.name, allocations)
			}
			if !slices.Equal(got.Positions, want.Positions) || !slices.Equal(got.Alleles, want.Alleles) {
				t.Errorf("%s: a warm workspace gives another locus", s.name)
			}
		}
	}
}
