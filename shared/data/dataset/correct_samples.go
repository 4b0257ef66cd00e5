package dataset

import (
	"cmp"
	"slices"

	"github.com/demeflow/demeflow/shared/data/audit"
	"github.com/demeflow/demeflow/shared/finding"
)

// scattered reports whether the sampled SNPs come from so many megabases, or tags, that most are independent.
func (c *correction) scattered() bool {
	const fewest = 50
	var chrom string
	var megabase int64
	n := 0
	for i, l := range c.sampled {
		first, end := c.snps.Span(i)
		for k, at := range c.snps.All.Positions[first:end] {
			if here := (l.Start + int64(at)) >> 20; n == 0 || l.chrom != chrom || here != megabase || c.a.Data.Locus == "id" && k == 0 {
				n, chrom, megabase = n+1, l.chrom, here
			}
		}
	}
	return n >= fewest
}

// removeSamples leaves out mislabelled samples, and relatives until no two are left.
func (c *correction) removeSamples() {
	a := c.Audit
	c.independent = c.scattered()
	c.groups = a.Compare(c.Layout.Panel, &c.snps, c.independent)
	report := func(kind finding.Kind, fields finding.Fields, names []string) bool {
		fields["removed"] = names
		return c.corrects(kind, fields, "Left out: %s.", audit.List(names, 8))
	}
	var gone []string
	if m := a.Mislabelled; len(m) > 0 {
		for _, each := range m {
			gone = append(gone, each.Sample)
		}
		if !report(finding.MislabelledSamples, finding.Fields{
			"samples": audit.Plural(len(m), "sample"), "sample": m[0].Sample, "labelled": m[0].Labelled, "resembles": m[0].Resembles,
		}, gone) {
			gone = nil
		}
	}
	if relatives := c.relatives(gone); len(relatives) > 0 {
		fields := finding.Fields{"pairs": audit.Plural(len(a.Pairs), "pair"), "a": a.Pairs[0].A, "b": a.Pairs[0].B}
		if report(finding.RelatedSamples, fields, relatives) {
			gone = append(gone, relatives...)
		}
	}
	a.Pairs = a.Pairs[:min(len(a.Pairs), audit.MaxPairs)]
	if len(gone) > 0 {
		c.drop(setOf(gone))
		c.sample()
		rest := audit.Audit{Samples: a.Samples}
		c.groups = rest.Compare(c.Layout.Panel, &c.snps, c.independent)
		a.Explained = rest.Explained
	}
}

// relatives chooses whom to leave out: each time the sample with most relatives left, or with fewest calls.
// The last sample of a population stays.
func (c *correction) relatives(gone []string) (chosen []string) {
	missing, population, left := map[string]int{}, map[string]string{}, map[string]int{}
	ploidy, all := c.Layout.Panel.Ploidy, &c.snps.All
	related := map[string]map[string]bool{}
	for _, p := range c.Audit.Pairs {
		for _, pair := range [][2]string{{p.A, p.B}, {p.B, p.A}} {
			if related[pair[0]] == nil {
				related[pair[0]] = map[string]bool{}
			}
			related[pair[0]][pair[1]] = true
		}
	}
	var candidates []string
	for i, s := range c.Audit.Samples {
		population[s.Name] = s.Population
		left[s.Population]++
		if related[s.Name] != nil {
			candidates = append(candidates, s.Name)
			for at := i * ploidy / 64; at < len(all.Missing); at += all.Words {
				missing[s.Name] += int(all.Missing[at] >> (i * ploidy % 64) & 1)
			}
		}
	}
	remove := func(name string) {
		left[population[name]]--
		for other := range related[name] {
			delete(related[other], name)
		}
		delete(related, name)
	}
	for _, name := range gone {
		remove(name)
	}
	slices.Reverse(candidates) // Of equals, the first stays.
	for {
		candidates = slices.DeleteFunc(candidates, func(name string) bool { return len(related[name]) == 0 || left[population[name]] == 1 })
		if len(candidates) == 0 {
			return chosen
		}
		name := slices.MaxFunc(candidates, func(a, b string) int {
			return cmp.Or(len(related[a])-len(related[b]), missing[a]-missing[b])
		})
		remove(name)
		chosen = append(chosen, name)
	}
}

// drop takes samples out of the panel, the audit and every column.
func (c *correction) drop(gone map[string]bool) {
	panel := &c.Layout.Panel
	var haplotypes []int
	var depths [][]int64
	first := 0
	for p := range panel.Populations {
		end := first + panel.Populations[p].Individuals
		for i := first; i < end; i++ {
			if gone[c.roster.samples[i]] {
				panel.Populations[p].Individuals--
				continue
			}
			for k := range panel.Ploidy {
				haplotypes = append(haplotypes, i*panel.Ploidy+k)
			}
			if len(c.Layout.Depths) > 0 {
				depths = append(depths, c.Layout.Depths[i])
			}
		}
		first = end
	}
	c.Layout.Depths = depths
	for _, name := range c.roster.samples {
		if gone[name] {
			c.Audit.Excluded = append(c.Audit.Excluded, name)
		}
	}
	c.seen.missing = c.seen.missing * (len(c.roster.samples) - len(gone)) / len(c.roster.samples)
	c.roster.samples = slices.DeleteFunc(c.roster.samples, func(name string) bool { return gone[name] })
	c.Audit.Samples = slices.DeleteFunc(c.Audit.Samples, func(s audit.Sample) bool { return gone[s.Name] })
	c.store.keep(haplotypes)
	for s := range c.allSNPs {
		if derived := ones(c.store.column(s.alleles)); derived == 0 || derived == c.calledAlleles(s) {
			c.leaveOut(s, monomorphic)
		}
	}
}
