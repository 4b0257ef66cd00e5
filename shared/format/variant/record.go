package variant

import (
	"slices"

	"github.com/demeflow/demeflow/shared/fault"
)

// A Record is a site of any source. Its slices point into the source's memory.
type Record struct {
	Line      int
	Chrom, ID []byte
	Pos       int64
	Alleles   [][]byte // REF first. An ALT of "." counts as one, since valid files call it
	Failed    bool     // FILTER names a filter that the site failed
	Details

	file  *File
	calls Calls
}

// Details are the parts of a record that its source parses only on demand.
type Details interface {
	// Calls returns the genotypes, with their qualities if asked.
	Calls(qualities bool) (*Calls, error)
	// Reads returns, after Calls, a sample's reads of REF and of the first ALT allele, or two zeros.
	Reads(sample int) (ref, alt int32)
	// End returns, after Calls, the last base of a reference block, or 0.
	End() int64
	// Ancestral returns the ancestral allele as written, or nil.
	Ancestral() []byte
}

func (r *Record) attach(file *File, details Details) { r.file, r.Details = file, details }

// Errorf reports a mistake in the record.
func (r *Record) Errorf(format string, args ...any) error {
	return fault.At(r.file.Path, r.Line, format, args...)
}

func (r *Record) tooManyAlleles() error {
	return r.Errorf("the record has more than the limit of %d alleles; remove it with bcftools view -M", MaxAlleles)
}

// haplotypeKey is the INFO key with which Stacks joins a locus's SNPs into alleles that look like adjacent bases.
const haplotypeKey = "snp_columns"

func (r *Record) haplotypes() error {
	return r.Errorf("the alleles are Stacks' haplotypes, which leave out the bases between SNPs; give populations.snps.vcf")
}

// Calls are a record's genotypes as columns of bits. Sample s has bits 2s and 2s+1, for its first
// and second allele.
type Calls struct {
	// Missing has both bits of a call that lacks an allele, has no reads, failed its own filter, or is polyploid.
	Missing []uint64
	// These have bit 2s. A haploid's allele is its first.
	Haploid, Polyploid, Unphased []uint64

	// Depth and Quality have a number for each sample, -1 where it has none. They are empty when
	// FORMAT has no such field.
	Depth, Quality []int32

	Typed bool // FORMAT has GT
	// Implied is true for a reference block without GT, as freebayes writes. Each sample that has reads is
	// then given two REF alleles, whatever its ploidy.
	Implied bool

	length  int32    // of a block, from LEN
	columns []uint64 // the four above, then the carriers of each ALT allele
}

// Carriers returns the column of an ALT allele, numbered from 1.
func (c *Calls) Carriers(allele int) []uint64 {
	return c.columns[(3+allele)*len(c.Missing):][:len(c.Missing)]
}

// reset clears the calls, for a record of so many samples and alleles.
func (c *Calls) reset(samples, alleles int, depths, qualities bool) {
	w := (samples + 31) / 32
	c.columns = slices.Grow(c.columns[:0], (3+alleles)*w)[:(3+alleles)*w]
	clear(c.columns)
	c.Missing, c.Haploid, c.Polyploid, c.Unphased = c.columns[:w], c.columns[w:2*w], c.columns[2*w:3*w], c.columns[3*w:4*w]
	c.Depth, c.Quality = c.Depth[:0], c.Quality[:0]
	if depths {
		c.Depth = slices.Grow(c.Depth, samples)[:samples]
	}
	if qualities {
		c.Quality = slices.Grow(c.Quality, samples)[:samples]
	}
}

// A call is one GT. Of a polyploid, second is the largest of the later alleles.
type call struct {
	first, second, ploidy int
	missing, unphased     bool
}

func (c *Calls) set(sample int, g call) {
	word, shift := sample/32, uint(2*sample)&63
	switch {
	case g.missing:
		c.Missing[word] |= 3 << shift
		return
	case g.ploidy > 2:
		c.Missing[word] |= 3 << shift
		c.Polyploid[word] |= 1 << shift
		return
	case g.ploidy == 1:
		c.Haploid[word] |= 1 << shift
	case g.unphased:
		c.Unphased[word] |= 1 << shift
	}
	if g.first > 0 {
		c.Carriers(g.first)[word] |= 1 << shift
	}
	if g.second > 0 {
		c.Carriers(g.second)[word] |= 2 << shift
	}
}
