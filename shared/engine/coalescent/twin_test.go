package coalescent

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// The slow twin: Hudson's algorithm on lists of segments, straight from the graph, for up to 64
// haplotypes of diploids. It shares nothing with the engines, not even the random numbers.

// A segment of [lo, hi), in bases, is ancestral to the haplotypes in below.
type segment struct {
	lo, hi float64
	below  uint64
}

type ancestor struct {
	deme     int
	segments []segment
}

type snp struct {
	position float64
	column   uint64
}

type twin struct {
	setting
	rng       *rand.Rand
	ancestors []ancestor
	everyone  uint64
	snps      []snp
}

func (s setting) slowly(dst *genotype.Locus, rng *rand.Rand) {
	w := twin{setting: s, rng: rng}
	times := []float64{forever}
	for _, sample := range s.samples {
		w.everyone = w.everyone<<sample.Haplotypes | (1<<sample.Haplotypes - 1)
		times = append(times, sample.Time)
	}
	for _, d := range s.graph.Demes {
		for _, e := range d.Epochs {
			times = append(times, e.EndTime)
		}
		times = append(times, d.StartTime)
	}
	for _, m := range s.graph.Migrations {
		times = append(times, m.StartTime, m.EndTime)
	}
	for _, p := range s.graph.Pulses {
		times = append(times, p.Time)
	}
	slices.Sort(times)
	times = slices.Compact(times)
	for i, t := range times[:len(times)-1] {
		w.fixedEvents(t)
		w.wander(t, times[i+1])
	}
	slices.SortFunc(w.snps, func(a, b snp) int { return cmp.Compare(a.position, b.position) })
	dst.Reset(1)
	for _, s := range w.snps {
		dst.Positions, dst.Alleles = append(dst.Positions, int32(s.position)), append(dst.Alleles, s.column)
	}
}

func (w *twin) length() float64 { return float64(w.locus.Spans[len(w.locus.Spans)-1].End) }

func (w *twin) fixedEvents(t float64) {
	h := 0
	for _, s := range w.samples {
		for range s.Haplotypes {
			if s.Time == t {
				w.ancestors = append(w.ancestors, ancestor{s.Deme, []segment{{0, w.length(), 1 << h}}})
			}
			h++
		}
	}
	for i := range w.ancestors {
		a := &w.ancestors[i]
		follow := func(sources []int, proportions []float64) {
			u := w.rng.Float64()
			for j, p := range proportions {
				if u -= p; u < 0 {
					a.deme = sources[j]
					return
				}
			}
		}
		for _, p := range slices.Backward(w.graph.Pulses) {
			if p.Time == t && p.Dest == a.deme {
				follow(p.Sources, p.Proportions)
			}
		}
		if d := w.graph.Demes[a.deme]; d.StartTime == t {
			follow(d.Ancestors, d.Proportions)
		}
	}
}

// size returns a deme's haplotypes at time t, in the epoch that holds the time from.
func (w *twin) size(deme int, from, t float64) float64 {
	for _, e := range w.graph.Demes[deme].Epochs {
		if from < e.EndTime {
			continue
		}
		size, elapsed := e.StartSize, (e.StartTime-t)/(e.StartTime-e.EndTime)
		if e.StartSize != e.EndSize && e.SizeFunction == demography.Linear {
			size += (e.EndSize - e.StartSize) * elapsed
		} else if e.StartSize != e.EndSize {
			size *= math.Exp(math.Log(e.EndSize/e.StartSize) * elapsed)
		}
		return 2 * size * w.locus.Size
	}
	panic("a lineage is in a deme that has ended")
}

// wander proposes every kind of event to a random lineage at its largest rate, and thins the proposals.
func (w *twin) wander(from, to float64) {
	var top Span
	for _, s := range w.locus.Spans {
		top.Mutation, top.Recombination = max(top.Mutation, s.Mutation), max(top.Recombination, s.Recombination)
	}
	var migration float64
	for _, m := range w.graph.Migrations {
		migration += m.Rate * w.locus.Migration
	}
	for t := from; len(w.ancestors) > 0; {
		k, smallest := len(w.ancestors), forever
		for _, a := range w.ancestors {
			smallest = min(smallest, w.size(a.deme, from, from), w.size(a.deme, from, to))
		}
		meet, mutate, recombine := float64(k-1)/2/smallest, top.Mutation*w.length(), top.Recombination*w.length()
		total := meet + mutate + recombine + migration
		if t += w.rng.ExpFloat64() / (float64(k) * total) * w.graph.GenerationTime; t >= to {
			return
		}
		i, x := w.rng.IntN(k), w.rng.Float64()*w.length()
		a := &w.ancestors[i]
		here := w.locus.Spans[slices.IndexFunc(w.locus.Spans, func(s Span) bool { return x < float64(s.End) })]
		switch u, keep := w.rng.Float64()*total, w.rng.Float64(); {
		case u < meet:
			if j := (i + 1 + w.rng.IntN(k-1)) % k; w.ancestors[j].deme == a.deme && keep < smallest/w.size(a.deme, from, t) {
				a.segments, w.ancestors[j].segments = w.merge(a.segments, w.ancestors[j].segments), nil
			}
		case u < meet+mutate:
			if below := ancestralTo(a.segments, x); below != 0 && keep < here.Mutation/top.Mutation {
				w.snps = append(w.snps, snp{x, below})
			}
		case u < meet+mutate+recombine:
			if keep < here.Recombination/top.Recombination {
				right := ancestor{a.deme, clip(a.segments, x, forever)}
				a.segments = clip(a.segments, 0, x)
				w.ancestors = append(w.ancestors, right)
			}
		default:
			keep *= migration
			for _, m := range w.graph.Migrations {
				if keep -= m.Rate * w.locus.Migration; keep < 0 {
					if m.Dest == a.deme && m.EndTime <= t && t < m.StartTime {
						a.deme = m.Source
					}
					break
				}
			}
		}
		w.ancestors = slices.DeleteFunc(w.ancestors, func(a ancestor) bool { return len(a.segments) == 0 })
	}
}

func ancestralTo(segments []segment, x float64) uint64 {
	for _, s := range segments {
		if s.lo <= x && x < s.hi {
			return s.below
		}
	}
	return 0
}

func clip(segments []segment, lo, hi float64) (kept []segment) {
	for _, s := range segments {
		if s.lo, s.hi = max(s.lo, lo), min(s.hi, hi); s.lo < s.hi {
			kept = append(kept, s)
		}
	}
	return kept
}

// merge overlays two lists, and leaves out what has reached its common ancestor.
func (w *twin) merge(a, b []segment) (merged []segment) {
	var edges []float64
	for _, s := range slices.Concat(a, b) {
		edges = append(edges, s.lo, s.hi)
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	for i, lo := range edges[:len(edges)-1] {
		if below := ancestralTo(a, lo) | ancestralTo(b, lo); below != 0 && below != w.everyone {
			merged = append(merged, segment{lo, edges[i+1], below})
		}
	}
	return merged
}
