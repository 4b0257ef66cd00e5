package dataset

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/demeflow/demeflow/shared/data/evidence"
	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/regions"
	"github.com/demeflow/demeflow/shared/format/variant"
)

// A reading is the stage that turns the records of every source into sites.
type reading struct {
	*draft
	masks   masks
	roster  roster
	headers []*variant.File // closed
	store   store
	seen    tallies
	shallow bool // calls with few reads evidently miss heterozygotes
}

// tallies are counted over whole files, as they are read.
type tallies struct {
	counts
	spectrum evidence.Spectrum
	stretch  int64
	last     rare

	depths []evidence.Depths // of each individual
	beyond []int64           // each one's reads past the last class of depths

	referenced  map[string]bool // the samples with a call that is all REF
	populations map[string]presence
}

// counts are the tallies that add up in any order.
type counts struct {
	records, split                  int
	listed, untyped                 int // records of SNPs; those without GT
	reasons                         [reasons]int
	missing                         int // of the chosen samples' calls, as written
	heterozygous, unphased          int
	firstUnphased                   place
	withDepth, withGQ               bool
	haploid, misploid               []place // each individual's first haploid call, and first of the wrong ploidy
	failedBare, otherBare, passBare int64   // bases without a SNP: that failed FILTER, that have another variant, and the rest
}

// A place is a line of one of the VCFs. The zero value is nowhere.
type place struct{ file, line int }

// keepFirst moves p to q, if q comes before it.
func (p *place) keepFirst(q place) {
	if q.line > 0 && (p.line == 0 || q.file < p.file || q.file == p.file && q.line < p.line) {
		*p = q
	}
}

func newCounts(individuals int) counts {
	return counts{haploid: make([]place, individuals), misploid: make([]place, individuals)}
}

func (c *counts) add(o *counts) {
	c.records, c.split, c.missing = c.records+o.records, c.split+o.split, c.missing+o.missing
	c.heterozygous, c.unphased = c.heterozygous+o.heterozygous, c.unphased+o.unphased
	c.failedBare, c.passBare = c.failedBare+o.failedBare, c.passBare+o.passBare
	c.listed, c.untyped, c.otherBare = c.listed+o.listed, c.untyped+o.untyped, c.otherBare+o.otherBare
	c.withDepth, c.withGQ = c.withDepth || o.withDepth, c.withGQ || o.withGQ
	c.firstUnphased.keepFirst(o.firstUnphased)
	for r, n := range o.reasons {
		c.reasons[r] += n
	}
	for i := range o.haploid {
		c.haploid[i].keepFirst(o.haploid[i])
		c.misploid[i].keepFirst(o.misploid[i])
	}
}

func (t *tallies) addDepths(tallied []sampleDepths) {
	if t.depths == nil && tallied != nil {
		t.depths, t.beyond = make([]evidence.Depths, len(tallied)), make([]int64, len(tallied))
	}
	for i := range tallied {
		t.depths[i].Add(&tallied[i].depths)
		t.beyond[i] += tallied[i].beyond
	}
}

// A rare is a SNP as a frequency filter saw it.
type rare struct {
	evidence.Site
	chrom int32
	pos   int64
}

// linked is the length of the stretches within which sites are not independent evidence.
const linked = 10_000

func (in *reading) readFiles(ctx context.Context, threads int) error {
	if n := len(in.a.Data.VCF); n > maxFiles {
		return in.a.Errorf("data.vcf", "%d files are more than the limit of %d; join them with bcftools concat", n, maxFiles)
	}
	var chunks [][]site
	for i, path := range in.a.Data.VCF {
		f, err := variant.Open(ctx, path, threads)
		if err != nil {
			return err
		}
		if err := errors.Join(in.readSource(ctx, f, i, &chunks), f.Close()); err != nil {
			return err
		}
	}
	in.store.sites = slices.Concat(chunks...)
	clear(chunks)
	in.store.release(len(in.store.sites) * int(reflect.TypeFor[site]().Size()))
	return nil
}

func (in *reading) readSource(ctx context.Context, f *variant.File, number int, chunks *[][]site) error {
	if len(f.Samples) == 0 {
		return fault.At(f.Path, f.Line, "the file has no samples; give a VCF with genotypes")
	}
	if number == 0 {
		if err := in.roster.choose(f.Samples); err != nil {
			return err
		}
		in.store.words, in.seen.counts = in.Layout.Panel.Words(), newCounts(len(in.roster.samples))
		in.seen.referenced, in.seen.populations = map[string]bool{}, map[string]presence{}
	}
	samplesAt, err := in.roster.newSampleColumns(f.Path, f.Line, f.Samples)
	if err != nil {
		return err
	}
	var gatherers []*gatherer
	err = f.Scan(ctx, func() variant.Gatherer {
		g := &gatherer{in: in, samplesAt: samplesAt, samples: len(f.Samples), file: number, chunks: chunks,
			counts: newCounts(len(in.roster.samples)), sorter: newSorter(samplesAt, in.store.words),
			homozygous: make([]uint64, len(samplesAt.chosen)), presences: make([]presence, len(samplesAt.populations))}
		gatherers = append(gatherers, g)
		return g
	})
	if err != nil {
		return err
	}
	for _, g := range gatherers {
		in.seen.add(&g.counts)
		in.seen.addDepths(g.tallied)
		in.addReference(g)
	}
	in.Checksums[listKey("data.vcf", number)] = f.Checksum()
	in.headers = append(in.headers, f)
	return nil
}

// A gatherer turns a chunk of records into sites. Until Flush, its sites number their names and
// columns within the chunk.
type gatherer struct {
	in        *reading
	samplesAt *sampleColumns
	samples   int
	file      int
	chunks    *[][]site
	counts
	homozygous []uint64 // the samples that have had a call that is all REF
	presences  []presence
	tallied    []sampleDepths

	sites              []site
	sorter             sorter
	lastGaps, lastLent gapColumn
	rares              []rare
	chroms, tags       []string
	scope              scope
	record
}

// Add takes a record.
func (g *gatherer) Add(r *variant.Record) error {
	if n := len(g.chroms); n == 0 || g.chroms[n-1] != string(r.Chrom) {
		g.chroms = append(g.chroms, string(r.Chrom))
		g.scope = g.in.masks.scopeOf(g.chroms[n])
	}
	calls, err := r.Calls(g.in.a.Data.MinGQ > 0)
	if err != nil {
		return err
	}
	s := site{pos: r.Pos - 1, chrom: int32(len(g.chroms) - 1), line: int32(r.Line), file: uint16(g.file), alleles: none, gaps: none,
		lent: none, balance: evidence.NoBalance}
	g.describe(r, calls, &s)
	g.wanted = g.scope.overlaps(regions.Span{Start: s.pos, End: s.pos + int64(s.span)})
	if g.in.a.Data.Locus == "id" {
		if err := g.readID(r, &s); err != nil {
			return err
		}
	}
	g.tally(&s)
	g.classify(s)
	return nil
}

// emit counts a site, and keeps it if it may lie in a locus.
func (g *gatherer) emit(s site) {
	if s.reason == snp && !g.wanted {
		s.reason = outside
	}
	if s.flags&unlisted == 0 {
		g.reasons[s.reason]++
	}
	if !g.wanted {
		return
	}
	// A run of invariant bases with the same gaps is one site, so that an all-sites VCF takes little memory.
	if n := len(g.sites); n > 0 && s.alleles == none && s.flags&listed == 0 && g.in.a.Data.Locus != "id" {
		last := &g.sites[n-1]
		if last.pos+int64(last.span) == s.pos && last.chrom == s.chrom && last.reason == s.reason && last.flags == s.flags &&
			last.lent == s.lent && last.alleles == none && last.span < maxSpan {
			last.span += s.span
			return
		}
	}
	g.sites = append(g.sites, s)
}

// Flush moves the chunk's sites to the store.
func (g *gatherer) Flush() error {
	st, seen := &g.in.store, &g.in.seen
	chroms, tags, first := st.chroms.addAll(g.chroms), st.tags.addAll(g.tags), int32(st.columns)
	if max(len(st.chroms.list), len(st.tags.list)) > MaxLoci {
		return fault.At(g.in.a.Data.VCF[g.file], 0, "has more than the limit of %d loci or contigs; keep a random part of them", MaxLoci)
	}
	for column := range slices.Chunk(g.sorter.take(), st.words) {
		st.addColumn(column)
	}
	for i := range g.sites {
		s := &g.sites[i]
		s.chrom = chroms[s.chrom]
		if len(tags) > 0 {
			s.tag = tags[s.tag]
		}
		for _, column := range []*int32{&s.alleles, &s.gaps, &s.lent} {
			if *column != none {
				*column += first
			}
		}
	}
	*g.chunks = append(*g.chunks, slices.Clone(g.sites))
	for _, r := range g.rares {
		r.chrom = chroms[r.chrom]
		if r.chrom != seen.last.chrom || r.pos/linked != seen.last.pos/linked {
			seen.stretch++
		}
		r.Stretch, seen.last = seen.stretch, r
		seen.spectrum.Add(r.Site)
	}
	g.sites, g.rares, g.chroms, g.tags = g.sites[:0], g.rares[:0], g.chroms[:0], g.tags[:0]
	g.lastGaps.number, g.lastLent.number = none, none
	return nil
}
