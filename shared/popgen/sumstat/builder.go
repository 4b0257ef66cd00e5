package sumstat

import (
	"fmt"
	"slices"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// A slot is a place among the numbers of a locus: first its sums over sites, then its other values.
type slot int

// always stands for the flag of a value that every locus has.
const always slot = -1

// A count is a sample's calls at a site: n haplotypes, of which c carry allele 1.
type count struct{ n, c int }

func (x count) segregates() bool { return 0 < x.c && x.c < x.n }
func (x count) minor() int       { return min(x.c, x.n-x.c) }

// A sample is a population, or all of them pooled.
type sample struct {
	index      int    // among a site's counts
	suffix     string // of its statistics' names
	first, end int    // haplotypes
	word       int    // where mask starts in a column
	mask       []uint64
}

func (s sample) size() int { return s.end - s.first }

// A pair is two populations.
type pair struct {
	a, b   int
	suffix string
}

// A plan says how to compute the numbers of a locus.
type plan struct {
	panel       genotype.Panel
	populations []sample
	pooled      sample
	slots       int
	siteSlots   int // a multiple of lanes
	sites       []siteStep
	scans       []scanStep
	values      []valueStep
}

type siteStep struct {
	first, end slot
	fill       func(counts []count, out []float64)
}

type scanStep struct {
	first, end slot
	start      func() scanner
}

// A scanner reads a locus's calls and sets all of out. It may keep scratch memory. At a locus
// with one site the result must depend only on the site's counts, by which it is remembered.
type scanner func(l *locus, out []float64)

type valueStep struct {
	slot    slot
	compute func(v []float64) float64
}

// A statistic is either a value of each locus, summarised by its moments, or a function of
// means over all loci.
type statistic struct {
	name           string
	value, defined slot
	terms          []term
	overall        func(means []float64) float64
	repeat         bool // of another statistic of its class, so of no use to inference
}

// A builder is what a class describes its statistics to. Numbers are shared by key, so a class
// asks for what it needs and nothing is computed twice.
type builder struct {
	plan
	Config
	pairs      []pair
	nextSite   slot
	keys       map[string]slot
	statistics []statistic
}

// newBuilder puts the values after siteSlots sums, a number that a first, discarded build finds.
func newBuilder(c Config, siteSlots int) *builder {
	b := &builder{Config: c, keys: map[string]slot{}}
	b.panel, b.siteSlots, b.slots = c.Panel, siteSlots, siteSlots
	newSample := func(index int, suffix string, first, end int) sample {
		return sample{index, suffix, first, end, first / 64, c.Panel.Mask(first, end)[first/64 : (end+63)/64]}
	}
	for i, pop := range c.Panel.Populations {
		first, end := c.Panel.Range(i)
		b.populations = append(b.populations, newSample(i, "_"+pop.Name, first, end))
		for j := i + 1; j < len(c.Panel.Populations); j++ {
			b.pairs = append(b.pairs, b.pair(i, j))
		}
	}
	b.pooled = newSample(len(b.populations), "", 0, c.Panel.Haplotypes())
	if len(b.populations) == 1 {
		b.pooled.index = 0
	}
	return b
}

// pair returns two populations in the panel's order.
func (b *builder) pair(i, j int) pair {
	i, j = min(i, j), max(i, j)
	return pair{i, j, "_" + b.Panel.Populations[i].Name + "_" + b.Panel.Populations[j].Name}
}

// samples returns the populations, then the pooled sample.
func (b *builder) samples() []sample { return append(slices.Clone(b.populations), b.pooled) }

// key names a number by what it is and the samples or slots that it concerns.
func key[T ~int](what string, of ...T) string { return fmt.Sprint(what, of) }

// siteSums declares width sums over a locus's sites. Fill sets a site's parts, which start as 0.
func (b *builder) siteSums(key string, width int, fill func(counts []count, out []float64)) slot {
	first, ok := b.keys[key]
	if !ok {
		first = b.nextSite
		b.keys[key] = first
		b.nextSite += slot(width)
		b.sites = append(b.sites, siteStep{first, b.nextSite, fill})
	}
	return first
}

// siteSum declares one sum over a locus's sites.
func (b *builder) siteSum(key string, part func(counts []count) float64) slot {
	return b.siteSums(key, 1, func(counts []count, out []float64) { out[0] = part(counts) })
}

// segregatingSum declares a sum over the sites that segregate in a sample.
func (b *builder) segregatingSum(what string, s sample, part func(x count) float64) slot {
	return b.siteSums(key(what, s.index), 1, func(counts []count, out []float64) {
		if x := counts[s.index]; x.segregates() {
			out[0] = part(x)
		}
	})
}

// scan declares width values that are read from the calls. Start is called once for each goroutine.
func (b *builder) scan(key string, width int, start func() scanner) slot {
	first, fresh := b.valueSlots(key, width)
	if fresh {
		b.scans = append(b.scans, scanStep{first, first + slot(width), start})
	}
	return first
}

// value declares a function of numbers declared before it. It is 0 where it is undefined.
func (b *builder) value(key string, compute func(v []float64) float64) slot {
	at, fresh := b.valueSlots(key, 1)
	if fresh {
		b.values = append(b.values, valueStep{at, compute})
	}
	return at
}

// positive declares a flag: 1 where a number that is never negative is above 0.
func (b *builder) positive(x slot) slot {
	return b.value(key("defined", x), func(v []float64) float64 { return v[x] / (v[x] + tiny) })
}

// tiny vanishes when added to any sum that is not 0. It turns 0/0 into 0 without a branch,
// which short loci would mispredict.
const tiny = 1e-100

func (b *builder) valueSlots(key string, width int) (first slot, fresh bool) {
	if first, ok := b.keys[key]; ok {
		return first, false
	}
	first = slot(b.slots)
	b.keys[key] = first
	b.slots += width
	return first, true
}

// perLocus declares a statistic of each locus, with the flag of the loci that have it.
func (b *builder) perLocus(name string, value, defined slot) {
	repeat := slices.ContainsFunc(b.statistics, func(s statistic) bool { return s.overall == nil && s.value == value })
	b.statistics = append(b.statistics, statistic{name: name, value: value, defined: defined, repeat: repeat})
}

// perSample declares a statistic that every locus has, in each population and pooled.
func (b *builder) perSample(name string, value func(b *builder, s sample) slot) {
	for _, s := range b.samples() {
		b.perLocus(name+s.suffix, value(b, s), always)
	}
}

// overall declares a statistic of all loci together, from the means of some terms.
func (b *builder) overall(name string, f func(means []float64) float64, terms ...term) {
	b.statistics = append(b.statistics, statistic{name: name, defined: always, terms: terms, overall: f})
}

// ratio declares a ratio of two sums over all loci.
func (b *builder) ratio(name string, above, below slot) {
	b.overall(name, func(m []float64) float64 { return quotient(m[0], m[1]) }, term{slot: above}, term{slot: below})
}
