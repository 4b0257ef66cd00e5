package dataset

import (
	"bytes"
	"slices"
)

// classify decides from the chosen samples' calls what a record is. A record of several bases, as
// freebayes writes, gives a site for each base that varies.
func (g *gatherer) classify(s site) {
	if s.flags&listed == 0 && g.other != snp {
		s.reason, s.span = g.other, 1
		if !g.anyALT(g.called) {
			s.flags |= absent
		}
		if g.wanted && g.other != star {
			g.otherBare++
		} else if g.wanted {
			g.setGaps(&s)
		}
		g.emit(s)
		return
	}
	// Of the alleles that are called, present lists those of REF's length.
	blocked := snp
	g.present = g.present[:0]
	for allele, kind := range g.kinds {
		switch {
		case !overlap(g.carriers(allele), g.called):
		case kind == snp:
			g.present = append(g.present, allele)
		case blocked == snp && kind == invariant:
			blocked = symbolic
		case blocked == snp:
			blocked = kind
		}
	}
	if g.line.Failed {
		blocked = failed
	}
	if g.wanted {
		g.setGaps(&s)
	}
	sites := 0
	if len(g.present) > 1 {
		for base := range g.line.Alleles[0] {
			if g.emitSNP(s, base, blocked) {
				sites++
			}
		}
	}
	g.split += max(sites-1, 0)
	if sites > 0 {
		if s.span > 1 && blocked == snp {
			s.reason, s.flags = invariant, s.flags&reverse|unlisted
			g.emit(s)
		}
		return
	}
	s.reason = blocked
	if blocked == snp {
		s.reason = g.whyInvariant(&s)
	}
	if !g.anyALT(g.called) {
		s.flags |= absent
	}
	if g.wanted {
		if blocked == failed && s.flags&listed == 0 {
			g.failedBare += int64(s.span)
		} else if s.reason == invariant {
			g.passBare += int64(s.span)
		}
	}
	g.emit(s)
}

func (g *gatherer) carriers(allele int) []uint64 {
	if allele == 0 {
		return g.ref
	}
	return g.calls.Carriers(allele)
}

func (g *gatherer) anyALT(among []uint64) bool {
	for allele := 1; allele < len(g.kinds); allele++ {
		if overlap(g.carriers(allele), among) {
			return true
		}
	}
	return false
}

func (g *gatherer) whyInvariant(s *site) reason {
	before := 0 // alleles, counting the calls below min_depth and min_gq
	for allele := range g.kinds {
		if g.kinds[allele] != star && overlap(g.carriers(allele), g.samplesAt.chosen) {
			before++
		}
	}
	switch {
	case len(g.present) == 0:
		return uncalled
	case s.flags&listed == 0:
		return invariant
	case before > len(g.present):
		return shallow
	}
	return monomorphic
}

func (g *gatherer) setGaps(s *site) {
	for w, called := range g.called {
		g.scratch[w] = ^called
	}
	s.gaps = g.keepGaps(&g.lastGaps)
	// Simulated reads lose their own calls to min_gq, since that loss depends on the genotype.
	s.lent = s.gaps
	if g.in.a.Data.Sequencing != nil && g.in.a.Data.MinGQ > 0 {
		for w, missing := range g.calls.Missing {
			g.scratch[w] = missing | g.lowDepth[w] | g.starred[w]
		}
		s.lent = g.keepGaps(&g.lastLent)
	}
}

// letter returns an allele's base, in upper case.
func (g *gatherer) letter(allele, base int) byte { return upper(g.line.Alleles[allele][base]) }

func upper(c byte) byte {
	if c >= 'a' {
		return c &^ 0x20
	}
	return c
}

// emitSNP emits one base of the record if it varies. A SNP that is left out keeps its alleles, so
// that the share lost is counted among the SNPs that the filters would pass.
func (g *gatherer) emitSNP(s site, base int, blocked reason) bool {
	letters := make([]byte, 0, 8)
	for _, allele := range g.present {
		if c := g.letter(allele, base); !slices.Contains(letters, c) {
			letters = append(letters, c)
		}
	}
	if len(letters) < 2 {
		return false
	}
	zero := letters[0] // the base that is allele 0
	s.reason = blocked
	switch {
	case blocked != snp:
	case len(letters) > 2:
		s.reason = multiallelic
	case g.in.Layout.Polarised:
		if ancestral := g.ancestral(base); slices.Contains(letters, ancestral) {
			zero = ancestral
		} else {
			s.reason = unpolarised
		}
	}
	if s.column != none {
		s.column += int32(base)
	}
	s.pos, s.span = s.pos+int64(base), 1
	if g.wanted {
		clear(g.scratch)
		for _, allele := range g.present {
			if g.letter(allele, base) != zero {
				for w, carriers := range g.carriers(allele) {
					g.scratch[w] |= carriers & g.called[w]
				}
			}
		}
		s.alleles = g.sorter.add(g.scratch)
		if pair := [2]byte{min(letters[0], letters[1]), max(letters[0], letters[1])}; pair == [2]byte{'A', 'G'} || pair == [2]byte{'C', 'T'} {
			s.flags |= transition
		}
		if len(g.calls.Depth) > 0 && len(g.present) == 2 && g.present[1] == 1 && g.in.Layout.Panel.Ploidy == 2 {
			s.balance = g.balance(s.pos)
		}
	}
	g.emit(s)
	return true
}

// ancestral returns the ancestral state of a base, or 0.
func (g *gatherer) ancestral(base int) byte {
	switch g.in.a.Data.Ancestral {
	case "ref":
		return g.letter(0, base)
	case "AA":
		// 1000 Genomes writes "a|||", in lower case where it is less sure.
		if state, _, _ := bytes.Cut(g.line.Ancestral(), []byte("|")); len(state) == len(g.line.Alleles[0]) {
			return upper(state[base])
		}
		return 0
	}
	for w, outgroup := range g.samplesAt.outgroup {
		g.scratch[w] = outgroup &^ (g.lowDepth[w] | g.lowGQ[w])
	}
	var state byte
	for allele, kind := range g.kinds {
		if overlap(g.carriers(allele), g.scratch) {
			if kind != snp || state != 0 && state != g.letter(allele, base) {
				return 0
			}
			state = g.letter(allele, base)
		}
	}
	return state
}
