package sumstat_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// No reference values exist for missing calls or for the default set, so this file restates the
// documented definitions in the slowest, plainest way.

// differences is the share of pairs of calls that differ, or NaN without a pair.
func differences(a, b []int, same bool) float64 {
	var differ, pairs float64
	for i, x := range a {
		for j, y := range b {
			if x != missing && y != missing && (!same || i != j) {
				differ, pairs = differ+float64(x^y), pairs+1
			}
		}
	}
	return differ / pairs
}

func orZero(x float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	return x
}

// rSquared correlates two sites' sums over groups of ploidy calls.
func rSquared(a, b []int, ploidy int) float64 {
	var xs, ys []float64
	for i := 0; i < len(a); i += ploidy {
		n, x := tally(a[i : i+ploidy])
		m, y := tally(b[i : i+ploidy])
		if n > 0 && m > 0 {
			xs, ys = append(xs, x), append(ys, y)
		}
	}
	if len(xs) == 0 || slices.Min(xs) == slices.Max(xs) || slices.Min(ys) == slices.Max(ys) {
		return math.NaN()
	}
	return math.Pow(stat.Correlation(xs, ys, nil), 2)
}

func (d sampleData) haplotypes(sites []site, pop int) map[string]float64 {
	first, end := d.panel.Range(pop)
	rows := make([][]byte, end-first)
	for _, s := range sites {
		n, c := tally(d.of(s, pop))
		for h, call := range d.of(s, pop) {
			if call == missing && 2*c != n {
				call = int(math.Round(c / n))
			}
			rows[h] = append(rows[h], byte(call))
		}
	}
	copies := map[string]float64{}
	for _, row := range rows {
		copies[string(row)]++
	}
	return copies
}

func heterozygosity(copies map[string]float64) float64 {
	var n, same float64
	for _, c := range copies {
		n, same = n+c, same+c*(c-1)
	}
	return orZero(1 - same/(n*(n-1)))
}

// means averages values by name, leaving out NaN.
type means map[string][]float64

func (m means) add(x float64, name string, args ...any) {
	name = fmt.Sprintf(name, args...)
	values := m[name]
	if !math.IsNaN(x) {
		values = append(values, x)
	}
	m[name] = values
}

func (m means) of(name string, args ...any) float64 {
	return stat.Mean(m[fmt.Sprintf(name, args...)], nil)
}

// addPopulation adds a locus's statistics of one population.
func (d sampleData) addPopulation(m means, sites []site, pop int) {
	var pi, watterson float64
	within, copies := means{}, d.haplotypes(sites, pop)
	for i, s := range sites {
		calls := d.of(s, pop)
		pi += orZero(differences(calls, calls, true))
		if n, c := tally(calls); 0 < c && c < n {
			a1 := 0.0
			for k := 1.0; k < n; k++ {
				a1 += 1 / k
			}
			watterson += 1 / a1
		}
		window := slices.DeleteFunc(slices.Clone(sites), func(o site) bool { return o.position < s.position || o.position > s.position+10_000 })
		within.add(heterozygosity(d.haplotypes(window, pop)), "HAW")
		for _, o := range sites[i+1:] {
			r2 := rSquared(calls, d.of(o, pop), 1)
			within.add(r2, "zns")
			if apart := o.position - s.position; 9000 <= apart && apart <= 11_000 {
				within.add(r2, "LDR")
			}
		}
	}
	for _, name := range []string{"HAW", "zns", "LDR"} {
		m.add(within.of("%s", name), "%s_%d", name, pop+1)
	}
	m.add(pi, "pi_%d", pop+1)
	m.add(watterson, "theta_w_%d", pop+1)
	m.add(heterozygosity(copies), "HHA_%d", pop+1)
	m.add(float64(len(copies)), "NOA_%d", pop+1)
	for other := range d.panel.Populations {
		for haplotype := range d.haplotypes(sites, other) {
			if other != pop {
				delete(copies, haplotype)
			}
		}
	}
	if len(d.panel.Populations) > 1 {
		m.add(float64(len(copies)), "NPA_%d", pop+1)
	}
}

func (d sampleData) linkage(pop, from, to int) float64 {
	m := means{}
	for _, sites := range d.loci {
		common := slices.DeleteFunc(slices.Clone(sites), func(s site) bool {
			n, c := tally(d.of(s, pop))
			return min(c, n-c) < max(2, n/10)
		})
		for i, s := range common {
			j := slices.IndexFunc(common[i+1:], func(o site) bool { return o.position-s.position >= from })
			if j >= 0 && common[i+1+j].position-s.position <= to {
				m.add(rSquared(d.of(s, pop), d.of(common[i+1+j], pop), d.panel.Ploidy), "r2")
			}
		}
	}
	return orZero(m.of("r2"))
}

// share returns the share of all SNPs that satisfy a condition.
func (d sampleData) share(is func(s site) bool) float64 {
	all := slices.Concat(d.loci...)
	return orZero(float64(len(slices.DeleteFunc(slices.Clone(all), func(s site) bool { return !is(s) }))) / float64(len(all)))
}

func frequencyBin(calls []int, populations int, flip bool) string {
	n, c := tally(calls)
	if flip {
		c = n - c
	}
	names, minor := []string{"none", "rare", "low"}, min(c, n-c)
	if 2*c > n {
		names = []string{"all", "most", "high"}
	}
	switch {
	case n == 0:
		return ""
	case minor == 0:
		return names[0]
	case populations > 3:
		return "some"
	case 2*c != n && populations < 3 && (minor == 1 || minor <= n/20):
		return names[1]
	case minor <= n/3:
		return names[2]
	}
	return "mid"
}

// net returns the sums of f2 and of divergence, over the sites with two calls in each population.
func (d sampleData) net(a, b int) (f2, between float64) {
	for _, s := range slices.Concat(d.loci...) {
		x, y := d.of(s, a), d.of(s, b)
		if f := differences(x, y, false) - differences(x, x, true)/2 - differences(y, y, true)/2; !math.IsNaN(f) {
			f2, between = f2+f, between+differences(x, y, false)
		}
	}
	return f2, between
}

// overall computes a statistic of all loci from its name.
func (d sampleData) overall(name string, perLocus means) (float64, bool) {
	var numbers []int
	for _, text := range regexp.MustCompile(`\d+`).FindAllString(name, -1) {
		n, _ := strconv.Atoi(text)
		numbers = append(numbers, n)
	}
	words, k := strings.Split(name, "_"), len(d.panel.Populations)
	pop := func(fromEnd int) int { return numbers[len(numbers)-1-fromEnd] - 1 }
	switch words[0] {
	case "ld":
		if strings.Contains(name, "up") {
			return d.linkage(pop(0), numbers[0], math.MaxInt), true
		}
		return d.linkage(pop(0), numbers[0], numbers[1]), true
	case "sfs":
		return d.share(func(s site) bool {
			n, c := tally(d.of(s, pop(0)))
			return numbers[0] <= int(min(c, n-c)) && int(min(c, n-c)) <= numbers[len(numbers)-2]
		}), true
	case "usfs":
		return d.share(func(s site) bool { return frequencyBin(d.of(s, pop(0)), 1, false) == words[1] }), true
	case "jsfs", "ujsfs":
		return d.share(func(s site) bool {
			in := func(flip bool) bool {
				return frequencyBin(d.of(s, pop(1)), k, flip) == words[1] && frequencyBin(d.of(s, pop(0)), k, flip) == words[2]
			}
			return in(false) || words[0] == "jsfs" && in(true)
		}), true
	case "fst":
		f2, between := d.net(pop(1), pop(0))
		return orZero(f2 / between), true
	case "spread":
		x, ok := perLocus[strings.TrimPrefix(name, "spread_")]
		mean, sd := stat.PopMeanStdDev(x, nil)
		return orZero(sd / mean), ok
	}
	return 0, false
}

func TestStatisticsMatchTheirPlainDefinitions(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	checked := map[string]int{}
	for trial := range 40 {
		d, m := randomData(rng), means{}
		k := len(d.panel.Populations)
		for _, sites := range d.loci {
			for a := range k {
				d.addPopulation(m, sites, a)
				for b := a + 1; b < k; b++ {
					dxy := 0.0
					for _, s := range sites {
						dxy += orZero(differences(d.of(s, a), d.of(s, b), false))
					}
					m.add(dxy, "dxy_%d_%d", a+1, b+1)
				}
			}
		}
		names := []string{"default", "li-jakobsson", "zns", "theta_w", "jsfs", "ujsfs", "fst"}[:4+3*min(1, k-1)]
		config := everything(d, names...)
		config.Tabulate = true
		lines := table(newSet(t, config), d.block())
		for name := range m {
			if _, ok := lines[name]; !ok {
				t.Fatalf("%s is not in the table", name)
			}
		}
		for name, line := range lines {
			want, ok := m.of("%s", name), true
			if _, perLocus := m[name]; !perLocus {
				want, ok = d.overall(name, m)
			}
			if !ok {
				continue
			}
			if !near(line.Mean, want) {
				t.Errorf("trial %d, %v: %s = %v, want %v", trial, d.panel, name, line.Mean, want)
			}
			if want > 0 {
				checked[strings.Split(name, "_")[0]]++
			}
		}
	}
	for _, class := range strings.Fields("pi theta dxy zns LDR HAW HHA NOA NPA ld sfs usfs jsfs ujsfs fst spread") {
		if checked[class] < 10 {
			t.Errorf("only %d values of %s were above 0", checked[class], class)
		}
	}
}

// Without gaps, f3 and f4 are the usual products of frequency differences, with f3 corrected for
// sampling in the target (Patterson et al. 2012).
func TestFStatisticsAreProductsOfFrequencies(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	d := sampleData{panel: newPanel(2, 3, 4, 5, 6), loci: make([][]site, 1)}
	m := means{}
	for i := range 200 {
		s := site{position: i, calls: make([]int, 36)}
		for h := range s.calls {
			s.calls[h] = rng.IntN(2+h/9) / (1 + h/9)
		}
		d.loci[0] = append(d.loci[0], s)
		var p [4]float64
		for pop := range p {
			n, c := tally(d.of(s, pop))
			p[pop] = c / n
		}
		m.add((p[0]-p[1])*(p[2]-p[3]), "f4_1_2_3_4")
		m.add((p[0]-p[3])*(p[1]-p[2]), "f4_1_4_2_3")
		m.add((p[1]-p[0])*(p[1]-p[3])-p[1]*(1-p[1])/7, "f3_2_1_4")
		m.add((p[0]-p[1])*(p[0]-p[1])-p[0]*(1-p[0])/5-p[1]*(1-p[1])/7, "f2_1_2")
	}
	lines := table(newSet(t, sumstat.Config{Panel: d.panel, Names: []string{"f2", "f3", "f4"}}), d.block())
	if len(lines) != 6+12+3 {
		t.Errorf("%d statistics, want 21", len(lines))
	}
	for name := range m {
		if want := m.of("%s", name); !near(lines[name].Mean, want) {
			t.Errorf("%s = %v, want %v", name, lines[name].Mean, want)
		}
	}
}
