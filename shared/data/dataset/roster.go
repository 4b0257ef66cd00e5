package dataset

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/data/audit"
	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/format/popmap"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// A roster is the samples that are used.
type roster struct {
	*draft
	samples         []string // in the panel's order
	outgroupSamples []string
}

// demes returns the demes that every model has: first those under `samples`, then in the graph's order.
func (ro *roster) demes() []string {
	var demes []string
	for _, s := range ro.a.Samples {
		demes = append(demes, s.Deme)
	}
	if len(ro.a.Models) > 0 {
		for _, name := range ro.a.Models[0].Demes {
			lacks := func(m analysis.Model) bool { return !slices.Contains(m.Demes, name) }
			if !slices.Contains(demes, name) && !slices.ContainsFunc(ro.a.Models, lacks) {
				demes = append(demes, name)
			}
		}
	}
	return demes
}

// readMap places the samples of a VCF, or with none those of the map.
func (ro *roster) readMap(samples, demes []string) (*popmap.Map, error) {
	if path := ro.a.Data.Popmap; path != "" {
		return readFile(ro.draft, "data.popmap", path, func(r io.Reader, path string) (*popmap.Map, error) {
			return popmap.Read(r, path, samples, demes)
		})
	}
	if len(ro.a.Samples) != 1 && len(demes) != 1 {
		return nil, ro.a.Errorf("data.vcf", "nothing says which population each sample belongs to; "+
			"add data.popmap, a file of sample names and demes")
	}
	m := &popmap.Map{}
	for _, name := range samples {
		m.Entries = append(m.Entries, popmap.Entry{Sample: name, Population: demes[0]})
	}
	return m, nil
}

// choose chooses the samples and orders them: by deme, and then as the VCF does.
func (ro *roster) choose(samples []string) error {
	demes, d := ro.demes(), &ro.a.Data
	m, err := ro.readMap(samples, demes)
	if err != nil {
		return err
	}
	entries, known := map[string]popmap.Entry{}, setOf(m.Others)
	for _, e := range m.Entries {
		entries[e.Sample], known[e.Population] = e, true
	}
	for _, e := range m.Absent {
		known[e.Population] = true
	}
	if samples == nil {
		for _, e := range m.Entries {
			samples = append(samples, e.Sample)
		}
	}
	for _, name := range samples {
		known[name] = true
	}
	for _, name := range d.ExcludeSamples {
		if !known[name] {
			return ro.a.Errorf("data.exclude_samples", "%q is no sample or population of the VCF or the map; "+
				"correct the name or delete it", name)
		}
	}

	// Without a model, as for `stats`, every population is a deme.
	open := len(ro.a.Samples) == 0 && (len(ro.a.Models) == 0 || len(ro.a.Models[0].Demes) == 0)
	excluded, members := setOf(d.ExcludeSamples), map[string][]string{}
	chosen := slices.ContainsFunc(ro.a.Samples, func(s analysis.Sample) bool { return s.Individuals > 0 })
	firsts := map[string]popmap.Entry{} // by deme
	for _, name := range samples {
		e, mapped := entries[name]
		deme := popmap.DemeName(e.Population)
		switch {
		case excluded[name] || mapped && excluded[e.Population]:
			ro.Audit.Excluded = append(ro.Audit.Excluded, name)
		case d.Outgroup != "" && (name == d.Outgroup || e.Population == d.Outgroup):
			ro.outgroupSamples = append(ro.outgroupSamples, name)
		case !mapped:
			ro.Audit.OnlyInVCF = append(ro.Audit.OnlyInVCF, name)
		case open || slices.Contains(demes, deme):
			key := deme
			if open { // No model's list of demes would catch a slip.
				key = popmap.LooseName(e.Population)
			}
			if first := cmp.Or(firsts[key], e); first.Population != e.Population {
				return fault.At(d.Popmap, e.Line, "population %q here and %q on line %d would both be the deme %s; "+
					"spell them alike, or make them differ in a letter or digit",
					e.Population, first.Population, first.Line, popmap.DemeName(first.Population))
			}
			members[deme], firsts[key] = append(members[deme], name), e
		case chosen && !slices.ContainsFunc(demes, func(d string) bool { return strings.EqualFold(d, deme) }):
			ro.Audit.Excluded = append(ro.Audit.Excluded, name) // `samples` has chosen the populations.
		default:
			return fault.At(d.Popmap, e.Line, "population %q is not a deme of the model, which has %s; "+
				"correct the name, or add the population to data.exclude_samples",
				e.Population, strings.Join(demes, ", "))
		}
	}
	ro.Audit.OnlyInMap = m.Others
	if open {
		for _, e := range m.Entries {
			if deme := popmap.DemeName(e.Population); !slices.Contains(demes, deme) {
				demes = append(demes, deme)
			}
		}
	}
	if len(m.Others) > 0 && len(ro.Audit.OnlyInVCF) > 0 {
		ro.Audit.Warn(finding.SamplesUnmatched, finding.Fields{"only_in_vcf": ro.Audit.OnlyInVCF, "only_in_map": m.Others})
	}
	for _, deme := range demes {
		var lacking []string
		for _, e := range m.Absent {
			if popmap.DemeName(e.Population) == deme && !excluded[e.Population] && !excluded[e.Sample] && e.Population != d.Outgroup {
				lacking = append(lacking, e.Sample)
			}
		}
		present := slices.ContainsFunc(m.Entries, func(e popmap.Entry) bool { return popmap.DemeName(e.Population) == deme })
		if len(lacking) > 0 && !present && !chosen {
			ro.doubt("data.popmap", finding.PopulationAbsent, finding.Fields{"deme": deme, "samples": lacking})
		}
	}
	return ro.makePanel(demes, members)
}

func (ro *roster) makePanel(demes []string, members map[string][]string) error {
	for _, s := range ro.a.Samples {
		switch n := len(members[s.Deme]); {
		case n == 0:
			return ro.a.Errorf("samples."+s.Deme, "the population map puts none of the VCF's samples in %s; "+
				"correct the map, or delete this entry", s.Deme)
		case s.Individuals > 0 && s.Individuals != n:
			ro.note("%s has the %d individuals of the population map, not the %d of `samples`.", s.Deme, n, s.Individuals)
		}
	}
	panel := genotype.Panel{Ploidy: ro.a.Genome.Ploidy}
	for _, deme := range demes {
		if len(members[deme]) > 0 {
			panel.Populations = append(panel.Populations, genotype.Population{Name: deme, Individuals: len(members[deme])})
		}
		for _, name := range members[deme] {
			ro.samples = append(ro.samples, name)
			ro.Audit.Samples = append(ro.Audit.Samples, audit.Sample{Name: name, Population: deme})
		}
	}
	if ro.outgroup != "" && len(ro.outgroupSamples) == 0 && len(ro.a.Data.VCF) > 0 {
		return ro.a.Errorf("data.ancestral", "the outgroup %q is no sample of the VCF, and no population of the map; correct the name",
			ro.outgroup)
	}
	return ro.setPanel(panel, "data.popmap")
}

func (ro *roster) setPanel(panel genotype.Panel, key string) error {
	switch {
	case panel.Haplotypes() < 2:
		return ro.a.Errorf(key, "%d gene copies are sampled, and variation needs two; "+
			"give individuals for a deme under `samples`, or in a population map", panel.Haplotypes())
	case panel.Individuals() > MaxIndividuals:
		return ro.a.Errorf(key, "%d individuals are more than the limit of %d; use fewer, which loses little",
			panel.Individuals(), MaxIndividuals)
	}
	ro.Layout.Panel = panel
	return nil
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// sampleColumns say where one file's samples go. Its columns are those of [variant.Calls].
type sampleColumns struct {
	sample           []int   // of each individual of the panel
	haplotype        []int32 // of each chosen bit
	chosen, outgroup []uint64
	populations      [][]uint64 // the chosen bits of each
	used             []int      // the chosen samples and the outgroup's
}

func (ro *roster) newSampleColumns(path string, line int, samples []string) (*sampleColumns, error) {
	place := make(map[string]int, len(samples))
	for i, name := range samples {
		place[name] = i
	}
	words, ploidy := (len(samples)+31)/32, ro.Layout.Panel.Ploidy
	s := &sampleColumns{haplotype: make([]int32, 2*len(samples)), chosen: make([]uint64, words), outgroup: make([]uint64, words)}
	for i, name := range slices.Concat(ro.samples, ro.outgroupSamples) {
		at, ok := place[name]
		if !ok {
			return nil, fault.At(path, line, "lacks the sample %q of %s; "+
				"the files under data.vcf must hold different sites of the same samples", name, ro.a.Data.VCF[0])
		}
		s.used = append(s.used, at)
		if i >= len(ro.samples) {
			s.outgroup[at/32] |= 3 << (2 * at % 64)
			continue
		}
		s.sample = append(s.sample, at)
		for k := range ploidy {
			s.haplotype[2*at+k] = int32(i*ploidy + k)
			s.chosen[at/32] |= 1 << ((2*at + k) % 64)
		}
	}
	rest := s.sample
	for _, pop := range ro.Layout.Panel.Populations {
		members := make([]uint64, words)
		for _, at := range rest[:pop.Individuals] {
			members[at/32] |= s.chosen[at/32] & (3 << (2 * at % 64))
		}
		s.populations, rest = append(s.populations, members), rest[pop.Individuals:]
	}
	return s, nil
}
