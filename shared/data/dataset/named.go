package dataset

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/regions"
	"github.com/demeflow/demeflow/shared/model/analysis"
)

// placeNamed makes a locus of each CHROM, or of each ID.
func (pl *placement) placeNamed(groups []group) error {
	byID := pl.a.Data.Locus == "id"
	pl.Audit.Loci.Definition = "each CHROM"
	if byID {
		pl.Audit.Loci.Definition = "each locus named in the ID column"
	}
	table, err := pl.lengths(groups)
	if err != nil {
		return err
	}
	origin := pl.origin()
	if err := pl.checkReach(table); err != nil {
		return err
	}
	recorded := make(map[string][]site, len(groups))
	for _, g := range groups {
		recorded[g.name] = g.sites
	}
	pl.loci = make([]locus, len(table))
	for i, entry := range table {
		if entry.Length > analysis.MaxLength {
			return pl.a.Errorf("genome.length", "locus %s has %d bases, more than the limit of %d; use data.locus: window",
				entry.Name, entry.Length, analysis.MaxLength)
		}
		c := &pl.loci[i]
		*c = locus{name: entry.Name, sites: recorded[entry.Name], Span: regions.Span{End: entry.Length}, masked: entry.Unknown}
		if byID {
			err = pl.placeByID(c, origin)
		} else {
			c.chrom, err = c.name, pl.fit(c, func(s *site) int64 { return s.pos + 1 }, origin)
		}
		if err != nil {
			return err
		}
	}
	if byID || pl.nameless > 0 {
		pl.dropWhole()
	}
	pl.maskAll()
	pl.checkContigLengths()
	pl.countPositions()
	return pl.checkCoverage()
}

// origin returns the number of a locus's first base: 1, unless a simulator or an old Stacks wrote a 0.
func (pl *placement) origin() int64 {
	zero := func(s site) bool { return s.pos < 0 }
	if pl.a.Data.Locus == "id" {
		zero = func(s site) bool { return s.column == 0 }
	}
	if slices.ContainsFunc(pl.store.sites, zero) {
		pl.note("A record has position 0, so positions are read as counting from 0.")
		return 0
	}
	return 1
}

// checkReach refuses one length for all loci that some SNP lies beyond. Where the length is about
// right it goes on with a longer one, so that any other problems are listed too.
func (pl *placement) checkReach(table []regions.Locus) error {
	length := int64(pl.a.Genome.Length)
	if length == 0 {
		return nil
	}
	var furthest *site
	reach := length
	for i := range pl.store.sites {
		s := &pl.store.sites[i]
		at := s.pos + 1
		if pl.a.Data.Locus == "id" {
			at = int64(s.column)
		}
		if at > reach {
			furthest, reach = s, at
		}
	}
	switch {
	case furthest == nil:
		return nil
	case reach > 20*length:
		return pl.errorAt(furthest, "position %d lies far beyond the %d bases of genome.length; "+
			"if CHROM is a chromosome, set data.locus to window, id or a BED file, and otherwise correct genome.length", reach, length)
	}
	pl.refuse(pl.errorAt(furthest, "positions reach %d, beyond the %d bases of genome.length; set "+
		"`length: %d` under genome, or, if loci differ in length, give a table or FASTA file of them", reach, length, reach))
	for i := range table {
		table[i].Length = reach
	}
	return nil
}

// fit moves each site to its place in the locus, which number gives counting from origin.
func (pl *placement) fit(c *locus, number func(*site) int64, origin int64) error {
	for i := range c.sites {
		s := &c.sites[i]
		at := number(s)
		if at > c.Len() {
			return pl.errorAt(s, "position %d lies beyond the %d bases of locus %s; correct its length in genome.length",
				at, c.Len(), c.name)
		}
		s.pos = min(c.Start+at-origin, c.End-1)
	}
	return nil
}

// placeByID finds where a locus lies from its records' columns, or else starts it at its first record.
func (pl *placement) placeByID(c *locus, origin int64) error {
	if len(c.sites) == 0 {
		return nil
	}
	first, length := c.sites[0], c.Len()
	for i := range c.sites {
		if s := &c.sites[i]; s.chrom != first.chrom {
			return pl.errorAt(s, "the ID %s is also on chromosome %s, so it names no one locus; "+
				"set data.locus to chrom, window or a BED file", c.name, pl.store.chroms.list[first.chrom])
		}
	}
	number := func(s *site) int64 {
		if s.column == none {
			return s.pos - first.pos + origin
		}
		return int64(s.column)
	}
	backward, offset := first.flags&reverse != 0, min(number(&first)-origin, length-1)
	if backward {
		offset = length - 1 - offset
	}
	c.chrom, c.Span = pl.store.chroms.list[first.chrom], regions.Span{Start: first.pos - offset, End: first.pos - offset + length}
	if err := pl.fit(c, number, origin); err != nil {
		return err
	}
	c.masked = slices.Clone(c.masked)
	for i, m := range c.masked {
		c.masked[i] = regions.Span{Start: c.Start + m.Start, End: c.Start + m.End}
		if backward {
			c.masked[i] = regions.Span{Start: c.End - m.End, End: c.End - m.Start}
		}
	}
	for i := 0; backward && i < len(c.sites); i++ {
		c.sites[i].pos = c.End - 1 - (c.sites[i].pos - c.Start)
	}
	slices.SortFunc(c.sites, func(a, b site) int { return cmp.Compare(a.pos, b.pos) })
	return nil
}

// dropWhole drops the loci that touch a base ruled out. Loci without records have no known place,
// so they lose the same share: no mask knows where the SNPs are.
func (pl *placement) dropWhole() {
	var placed, unplaced []locus
	dropped := 0
	for _, c := range pl.loci {
		_, recorded := pl.store.tags.number[c.name]
		switch {
		case c.chrom == "" && !recorded:
			unplaced = append(unplaced, c)
		case c.chrom == "" || len(pl.masks.masked(nil, c.chrom, c.Span)) > 0:
			dropped++
		default:
			placed = append(placed, c)
		}
	}
	if dropped == 0 {
		return
	}
	share := float64(len(placed)) / float64(len(placed)+dropped)
	scale := func(n int) int { return int(math.Round(share * float64(n))) }
	pl.loci, pl.nameless = append(placed, choose(pl.draft, forUnplaced, unplaced, scale(len(unplaced)))...), scale(pl.nameless)
	slices.SortFunc(pl.loci, func(a, b locus) int { return regions.CompareNames(a.name, b.name) })
	pl.note("%d loci touch a region or chromosome that is not used, and are left out, "+
		"with the same share (%.1f%%) of any loci without records.", dropped, 100*(1-share))
}

// lengths returns every locus that has a name, with its length, in order of name.
func (pl *placement) lengths(groups []group) ([]regions.Locus, error) {
	if pl.masks.table != nil {
		pl.Audit.Loci.Length = "each locus's own, from genome.length"
		return pl.fromTable(groups)
	}
	length, masked := int64(pl.a.Genome.Length), pl.masks.callable != nil && pl.a.Data.Locus != "id"
	table := make([]regions.Locus, 0, len(groups))
	add := func(name string, end int64) {
		table = append(table, regions.Locus{Name: name, Length: cmp.Or(length, end)})
	}
	var err error
	switch {
	case masked:
		for chrom, spans := range pl.masks.callable {
			if len(spans) > 0 {
				add(chrom, spans[len(spans)-1].End)
			}
		}
		pl.Audit.Loci.Length, err = "the bases of data.callable", pl.checkCount(len(table), "data.callable")
	case pl.allSites && pl.a.Data.Locus != "id":
		for _, g := range groups {
			end := int64(1)
			for _, s := range g.sites {
				end = max(end, s.pos+int64(s.span))
			}
			add(g.name, end)
		}
		pl.Audit.Loci.Length, err = "the bases that the all-sites VCF calls", pl.checkCount(len(table), "the all-sites VCF")
	case length == 0:
		return nil, pl.a.Errorf("genome",
			"genome.length is missing; give the callable bases of a locus, or a table or FASTA file of the loci")
	default:
		pl.Audit.Loci.Length = "genome.length"
		if pl.allSites {
			err = pl.checkCount(len(groups), "the all-sites VCF")
		} else {
			err = pl.countNameless(len(groups))
		}
		if pl.contigsAreLoci(groups) { // They name the loci without records too.
			pl.nameless = 0
			for _, name := range pl.contigs.list {
				add(name, 0)
			}
			break
		}
		for _, g := range groups {
			add(g.name, 0)
		}
	}
	// Names usually come in order already, which a map would lose and the sort is quick to see.
	slices.SortFunc(table, func(a, b regions.Locus) int { return regions.CompareNames(a.Name, b.Name) })
	return table, err
}

// contigsAreLoci reports whether the ##contig lines are exactly the loci.
func (pl *placement) contigsAreLoci(groups []group) bool {
	return pl.a.Data.Locus != "id" && len(pl.contigs.list) == len(groups)+pl.nameless && !slices.ContainsFunc(groups, func(g group) bool {
		_, declared := pl.contigs.number[g.name]
		return !declared
	})
}

func (pl *placement) fromTable(groups []group) ([]regions.Locus, error) {
	table := pl.masks.table
	listed := make(map[string]bool, len(table))
	for _, entry := range table {
		listed[entry.Name] = true
	}
	if len(groups) > 0 && !listed[groups[0].name] {
		// Stacks' populations.loci.fa calls locus 12 CLocus_12.
		for i := range table {
			table[i].Name = strings.TrimPrefix(table[i].Name, "CLocus_")
			listed[table[i].Name] = true
		}
	}
	var counts [3]float64
	for _, g := range groups {
		if !listed[g.name] && len(g.sites) > 0 {
			return nil, pl.errorAt(&g.sites[0], "locus %q is not in %s, which names loci like %q; list every locus there",
				g.name, pl.a.Genome.LengthFile, table[0].Name)
		}
		if len(g.sites) < len(counts) {
			counts[len(g.sites)]++
		}
	}
	// A table of just the VCF's loci says nothing of the others, unless loci are too long to lack a SNP.
	if len(table) > len(groups) || pl.a.Genome.Loci > 0 || pl.allSites || counts[1] <= 0.02*float64(len(table)) {
		return table, pl.checkCount(len(table), "the file of lengths")
	}
	return table, nil
}

// checkContigLengths refuses one length for all loci where the header shows many to be shorter.
func (pl *placement) checkContigLengths() {
	if pl.masks.table != nil || pl.masks.callable != nil || pl.allSites || pl.a.Data.Locus == "id" {
		return
	}
	var declared, possible int64
	guessed := 0
	for _, c := range pl.loci {
		length := pl.contigs.length(c.name)
		declared += c.Len()
		if length <= 0 {
			length = c.Len()
		}
		possible += min(length, c.Len())
		if len(c.sites) > 0 && length <= c.sites[len(c.sites)-1].pos+2 {
			guessed++ // PLINK ends a contig at its last SNP.
		}
	}
	if 100*possible < 95*declared && 2*guessed < len(pl.loci) {
		pl.refuse(fault.At(pl.a.Data.VCF[0], 0, "the ##contig lines make the loci at most %d bases long on average, "+
			"where genome.length is %d; set genome.length to a table or FASTA file of the loci",
			possible/int64(len(pl.loci)), pl.a.Genome.Length))
	}
}
