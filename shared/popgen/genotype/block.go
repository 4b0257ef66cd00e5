package genotype

// A Locus is a run of biallelic sites in order of position.
type Locus struct {
	Words     int      `json:"Words"`     // words in a column
	Positions []int32  `json:"Positions"` // from 0 at the locus's first base
	Alleles   []uint64 `json:"Alleles"`   // a column for each site; 1 is the derived (or ALT) allele, and a missing call is 0
	Missing   []uint64 `json:"Missing"`   // a column for each site, 1 where the call is missing; empty when none is
}

// Sites returns the number of sites.
func (l *Locus) Sites() int { return len(l.Positions) }

// Column returns the alleles at a site.
func (l *Locus) Column(site int) []uint64 { return l.Alleles[site*l.Words:][:l.Words] }

// Gaps returns the missing calls at a site. The locus must have a Missing array.
func (l *Locus) Gaps(site int) []uint64 { return l.Missing[site*l.Words:][:l.Words] }

// Reset empties the locus and keeps its memory.
func (l *Locus) Reset(words int) {
	l.Words = words
	l.Positions, l.Alleles, l.Missing = l.Positions[:0], l.Alleles[:0], l.Missing[:0]
}

// A Block is a sequence of loci, with or without SNPs, laid end to end in the arrays of one [Locus].
type Block struct {
	All  Locus   `json:"All"`  // the sites of every locus; Missing is empty, or covers every site
	Ends []int32 `json:"Ends"` // Ends[i] is one past the last site of locus i
}

// Reset empties the block and keeps its memory.
func (b *Block) Reset(words int) {
	b.All.Reset(words)
	b.Ends = b.Ends[:0]
}

// Loci returns the number of loci.
func (b *Block) Loci() int { return len(b.Ends) }

// Span returns the sites [first, end) of locus i within All.
func (b *Block) Span(i int) (first, end int) {
	if i > 0 {
		first = int(b.Ends[i-1])
	}
	return first, int(b.Ends[i])
}

// View points dst at locus i, sharing the block's memory.
func (b *Block) View(dst *Locus, i int) {
	first, end := b.Span(i)
	w := b.All.Words
	dst.Words, dst.Positions, dst.Alleles = w, b.All.Positions[first:end:end], b.All.Alleles[first*w:end*w:end*w]
	dst.Missing = nil
	if len(b.All.Missing) > 0 {
		dst.Missing = b.All.Missing[first*w : end*w : end*w]
	}
}

// Append copies a locus to the end of the block.
func (b *Block) Append(l *Locus) {
	all := &b.All
	if len(l.Positions) > 0 {
		if len(l.Missing) > 0 {
			all.padMissing()
			all.Missing = append(all.Missing, l.Missing...)
		}
		all.Positions = append(all.Positions, l.Positions...)
		all.Alleles = append(all.Alleles, l.Alleles...)
		if len(all.Missing) > 0 {
			all.padMissing()
		}
	}
	b.Ends = append(b.Ends, int32(len(all.Positions)))
}

// padMissing gives complete calls to the sites that have no Missing column yet.
func (l *Locus) padMissing() {
	for len(l.Missing) < len(l.Alleles) {
		l.Missing = append(l.Missing, 0)
	}
}
