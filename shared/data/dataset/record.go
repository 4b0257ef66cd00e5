package dataset

import (
	"math"
	"math/bits"

	"github.com/demeflow/demeflow/shared/data/evidence"
	"github.com/demeflow/demeflow/shared/format/variant"
)

// firsts has the bit of each sample's first allele, in a column of [variant.Calls].
const firsts = 0x5555_5555_5555_5555

// A record is the line in hand. Its columns are in the VCF's order.
type record struct {
	line   *variant.Record
	calls  *variant.Calls
	wanted bool
	kinds  []reason // of each allele: snp for bases as many as REF's
	other  reason   // of the first ALT allele that is no SNP, or snp

	ref, hets       []uint64
	lowDepth, lowGQ []uint64 // calls below min_depth; calls below min_gq
	starred         []uint64 // calls with a star, which are missing
	called          []uint64 // of the chosen samples, after those
	scratch         []uint64
	present         []int
}

// kindOf tells a substitution from other alleles. No allele, and GATK's and bcftools' stand-ins
// for one not seen, are invariant. A star is a base that its carriers lack, or that was not read.
func kindOf(allele, ref []byte) reason {
	if variant.IsUnseen(allele) {
		return invariant
	}
	switch string(allele) {
	case "*":
		return star
	case "N", "n":
		if len(ref) == 1 && upper(ref[0]) != 'N' {
			return star
		}
	case "-", "+", "I", "D": // as TASSEL and PLINK write them
		return indel
	}
	for _, c := range allele {
		// Simulators and PLINK also name alleles 0 and 1, 1 and 2, or A and B.
		if upper := c &^ 0x20; upper != 'A' && upper != 'C' && upper != 'G' && upper != 'T' &&
			(len(allele) > 1 || c != 'B' && c-'0' > 9) && (len(allele) == 1 || upper != 'N') {
			return symbolic
		}
	}
	if len(allele) != len(ref) {
		return indel
	}
	return snp
}

// describe reads what a record is, whichever samples are chosen.
func (g *gatherer) describe(r *variant.Record, calls *variant.Calls, s *site) {
	g.line, g.calls, g.other, g.kinds = r, calls, snp, g.kinds[:0]
	for i, allele := range r.Alleles {
		kind := kindOf(allele, r.Alleles[0])
		g.kinds = append(g.kinds, kind)
		switch {
		case i == 0:
		case kind == snp:
			s.flags |= listed
		case kind != invariant && (g.other == snp || g.other == star):
			g.other = kind
		}
	}
	s.span = int32(len(r.Alleles[0]))
	if s.flags&listed == 0 && g.other == snp {
		if end := r.End(); end > r.Pos { // a block of a gVCF
			s.span = int32(min(end-s.pos, maxSpan))
		}
	}

	words := len(calls.Missing)
	if g.ref == nil {
		for _, column := range []*[]uint64{&g.ref, &g.hets, &g.lowDepth, &g.lowGQ, &g.starred, &g.called, &g.scratch,
			&g.lastGaps.bits, &g.lastLent.bits} {
			*column = make([]uint64, words)
		}
	}
	lacking, haploid := 0, uint64(0)
	for w := range words {
		g.ref[w], g.hets[w] = ^(calls.Missing[w] | calls.Haploid[w]<<1), 0
		lacking += bits.OnesCount64(^g.ref[w])
		haploid |= calls.Haploid[w]
	}
	s.called = int32(2*g.samples - lacking)
	alt, segregating := 0, haploid
	clear(g.starred)
	for allele := 1; allele < len(r.Alleles); allele++ {
		for w, carriers := range calls.Carriers(allele) {
			g.ref[w] &^= carriers
			g.hets[w] |= (carriers ^ carriers>>1) & firsts &^ calls.Haploid[w]
			alt += bits.OnesCount64(carriers)
			segregating |= g.hets[w]
			if g.kinds[allele] == star {
				g.starred[w] |= (carriers | carriers>>1) & firsts * 3
			}
		}
	}
	if len(r.Alleles) == 2 && s.flags&listed != 0 && !r.Failed {
		if n, ploidy := int(s.called), g.in.Layout.Panel.Ploidy; n > ploidy {
			s.written = float32(2*(alt*(n-alt)-ones(g.hets))) / float32(n*(n-ploidy))
		}
		g.rares = append(g.rares, rare{evidence.Site{Called: s.called, Alt: int32(alt), Segregating: segregating != 0}, s.chrom, s.pos})
	}
}

// tally counts the chosen samples' calls, and finds those that are too shallow.
func (g *gatherer) tally(s *site) {
	calls, chosen, here := g.calls, g.samplesAt.chosen, place{g.file, g.line.Line}
	g.records++
	g.withDepth, g.withGQ = g.withDepth || len(calls.Depth) > 0, g.withGQ || len(calls.Quality) > 0
	g.markBelow(g.lowDepth, calls.Depth, g.in.a.Data.MinDepth)
	g.markBelow(g.lowGQ, calls.Quality, g.in.a.Data.MinGQ)
	for w := range chosen {
		g.missing += bits.OnesCount64(calls.Missing[w] & chosen[w] & firsts)
		g.called[w] = chosen[w] &^ (calls.Missing[w] | calls.Haploid[w]<<1 | g.lowDepth[w] | g.lowGQ[w] | g.starred[w])
	}
	if !g.wanted {
		return
	}
	ploidy := g.in.Layout.Panel.Ploidy
	for w := 0; w < len(chosen) && !calls.Implied; w++ {
		wrong := calls.Haploid[w]
		if ploidy == 1 {
			wrong = ^(wrong | calls.Missing[w])
		}
		for wrong = (wrong | calls.Polyploid[w]) & chosen[w] & firsts; wrong != 0; wrong &= wrong - 1 {
			i := int(g.samplesAt.haplotype[64*w+bits.TrailingZeros64(wrong)]) / ploidy
			g.misploid[i].keepFirst(here)
			if calls.Haploid[w]&wrong&-wrong != 0 {
				g.haploid[i].keepFirst(here)
			}
		}
	}
	if s.flags&listed == 0 || g.line.Failed {
		return
	}
	if g.listed++; !calls.Typed {
		g.untyped++
	}
	g.tallyReference()
	hets, individuals := 0, 0
	for w, called := range g.called {
		hets, individuals = hets+bits.OnesCount64(g.hets[w]&called), individuals+bits.OnesCount64(called&firsts)
		if unphased := g.hets[w] & called & calls.Unphased[w]; unphased != 0 {
			g.unphased += bits.OnesCount64(unphased)
			g.firstUnphased.keepFirst(here)
		}
	}
	g.heterozygous += hets
	if len(calls.Depth) > 0 {
		// A site that is heterozygous in nearly all is a paralog's, and deep for that reason.
		s.depth = g.tallyDepths(individuals < 8 || 10*hets < 9*individuals)
	}
}

// sampleDepths counts one sample's calls. The padding keeps the samples' counts of one depth out of one set of the cache.
type sampleDepths struct {
	depths evidence.Depths
	beyond int64 // reads, past the last class
	_      [56]byte
}

// tallyDepths returns the mean depth of the calls, and if asked counts each sample's.
func (g *gatherer) tallyDepths(count bool) uint16 {
	if g.tallied == nil {
		g.tallied = make([]sampleDepths, len(g.samplesAt.sample))
	}
	samples, values, missing := g.samplesAt.sample, g.calls.Depth, g.calls.Missing
	tallied, hets := g.tallied[:len(samples)], g.hets[:len(missing)]
	total, calls := 0, 0
	for i, sample := range samples {
		w, shift := uint(sample)/32, uint(2*sample)&63
		depth := values[sample]
		if depth <= 0 || missing[w]>>shift&1 == 1 {
			continue
		}
		total, calls = total+int(depth), calls+1
		if count {
			class := &tallied[i].depths[uint8(min(depth, evidence.MaxDepth))]
			class.Calls++
			class.Heterozygous += int32(hets[w] >> shift & 1)
			if depth > evidence.MaxDepth {
				tallied[i].beyond += int64(depth - evidence.MaxDepth)
			}
		}
	}
	return uint16(min(total/max(calls, 1), math.MaxUint16))
}

// markBelow sets the calls whose value is known and under the least.
func (g *gatherer) markBelow(column []uint64, values []int32, least int) {
	if least == 0 {
		return
	}
	clear(column)
	if len(values) == 0 {
		return
	}
	for _, sample := range g.samplesAt.used {
		if uint32(values[sample]) < uint32(least) {
			column[sample/32] |= 3 << (uint(2*sample) & 63)
		}
	}
}

// keepGaps stores the missing calls in scratch, and returns their column's number. Neighbouring sites often share it.
func (g *gatherer) keepGaps(last *gapColumn) int32 {
	var differ, some uint64
	for w, chosen := range g.samplesAt.chosen {
		gaps := g.scratch[w] & chosen
		differ, some, last.bits[w] = differ|(gaps^last.bits[w]), some|gaps, gaps
	}
	if some == 0 {
		last.number = none
	} else if differ != 0 || last.number == none {
		last.number = g.sorter.add(last.bits)
	}
	return last.number
}

// A gapColumn is one that is stored, in the VCF's order.
type gapColumn struct {
	bits   []uint64
	number int32
}

func overlap(a, b []uint64) bool {
	for w := range a {
		if a[w]&b[w] != 0 {
			return true
		}
	}
	return false
}
