package dataset

import (
	"math/bits"
	"runtime/debug"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// A reason is what became of a site.
type reason uint8

const (
	snp reason = iota // a biallelic SNP in the chosen samples, which goes on to the filters
	invariant
	monomorphic
	shallow
	erroneous
	uncalled
	indel
	star
	symbolic
	multiallelic
	repeated
	failed
	unpolarised
	paralogous
	misassembled
	outside
	reasons
)

var reasonTexts = [reasons][2]string{
	invariant:    {"invariant", "invariant, with no ALT allele"},
	monomorphic:  {"monomorphic", "monomorphic in these samples"},
	shallow:      {"shallow", "monomorphic without the calls below min_depth or min_gq"},
	erroneous:    {"false_heterozygote", "false heterozygotes, by their share of the reads"},
	paralogous:   {"paralog", "in collapsed paralogs"},
	misassembled: {"split_locus", "in loci that the assembler may have split"},
	uncalled:     {"uncalled", "without a call in these samples"},
	indel:        {"indel", "indels"},
	star:         {"spanning_deletion", "with no ALT allele but * or N"},
	symbolic:     {"symbolic", "with a symbolic or ambiguous allele"},
	multiallelic: {"multiallelic", "with more than two alleles"},
	repeated:     {"repeated_position", "at a repeated position"},
	failed:       {"failed_filter", "failed FILTER"},
	unpolarised:  {"no_ancestral_allele", "whose ancestral allele is unknown, or neither of the two"},
	outside:      {"outside_loci", "SNPs outside the loci, the mask or the chromosomes"},
}

// observed reports whether the site's calls were read as they are, so that they show the gaps there.
func (r reason) observed() bool { return r <= uncalled }

// none marks a column that is not stored: it would be all zeros.
const none = -1

const (
	maxFiles = 1 << 16 // that a site can number
	maxSpan  = 1 << 29 // bases of a site, so that two add up within an int32
)

// A site is what is kept of a record: no text, and columns in the panel's order.
type site struct {
	pos     int64 // from 0
	span    int32 // bases; above 1 for a run of invariant ones
	chrom   int32
	tag     int32 // for `locus: id`, the locus
	column  int32 // and the place within it that the ID gives, or none
	line    int32
	called  int32   // alleles in all the VCF's samples, which an earlier frequency filter saw
	written float32 // chance that two of those, from different samples, differ
	alleles int32   // column; stored for a true SNP only, kept or not
	gaps    int32   // column
	lent    int32   // column: the gaps that simulations copy
	file    uint16
	depth   uint16 // reads a call, at a SNP; 0 when unknown
	balance int8   // of a SNP's heterozygotes
	reason  reason
	flags   flags
}

type flags uint8

const (
	listed     flags = 1 << iota // ALT lists a SNP, whether or not these samples have it
	absent                       // no chosen sample has an ALT allele
	reverse                      // the ID's column runs against the chromosome
	unlisted                     // the site is the rest of a record of several bases, and is not counted
	transition                   // the SNP is A and G, or C and T
)

// A store holds the sites of every file.
type store struct {
	sites        []site
	chroms, tags names
	words        int
	pages        [][]uint64 // of columns; pages are never copied to grow
	columns      int
	users        []int // of each page, while the store is being emptied
	freed        int   // bytes not yet returned to the system
}

const pageColumns = 1 << 12

func (s *store) addColumn(column []uint64) {
	if s.columns%pageColumns == 0 {
		s.pages = append(s.pages, make([]uint64, pageColumns*s.words))
	}
	s.columns++
	copy(s.column(int32(s.columns-1)), column)
}

func (s *store) column(i int32) []uint64 {
	return s.pages[i/pageColumns][int(i%pageColumns)*s.words:][:s.words]
}

// appendColumn appends a column, which may be none, to dst.
func (s *store) appendColumn(dst []uint64, i int32) []uint64 {
	if i == none {
		return append(dst, make([]uint64, s.words)...)
	}
	return append(dst, s.column(i)...)
}

// load fills a locus with some of another's SNPs.
func (s *store) load(to *genotype.Locus, c *locus, wanted func(*site) bool) {
	gappy := false
	to.Reset(s.words)
	for i := range c.sites {
		if at := &c.sites[i]; at.alleles != none && at.pos >= c.Start && wanted(at) {
			to.Positions = append(to.Positions, int32(at.pos-c.Start))
			to.Alleles, to.Missing = s.appendColumn(to.Alleles, at.alleles), s.appendColumn(to.Missing, at.gaps)
			gappy = gappy || at.gaps != none
		}
	}
	if !gappy {
		to.Missing = to.Missing[:0]
	}
}

// keep narrows every column to some haplotypes, given in order.
func (s *store) keep(haplotypes []int) {
	type run struct {
		from, to int // bits
		mask     uint64
	}
	var runs []run // of neighbours that lie in one word, before and after
	for to, from := range haplotypes {
		if to%64 == 0 || from%64 == 0 || from != haplotypes[to-1]+1 {
			runs = append(runs, run{from: from, to: to})
		}
		runs[len(runs)-1].mask = runs[len(runs)-1].mask<<1 | 1
	}
	words := (len(haplotypes) + 63) / 64
	narrow := make([]uint64, words)
	for i := range s.columns {
		clear(narrow)
		wide := s.column(int32(i))
		for _, r := range runs {
			narrow[r.to/64] |= wide[r.from/64] >> (r.from % 64) & r.mask << (r.to % 64)
		}
		copy(s.pages[i/pageColumns][i%pageColumns*words:], narrow)
	}
	s.words = words
}

func ones(columns []uint64) (n int) {
	for _, word := range columns {
		n += bits.OnesCount64(word)
	}
	return n
}

// hold counts, by 1 or -1, the sites that still need each page, and drops a page that none does.
func (s *store) hold(sites []site, by int) {
	if s.users == nil {
		s.users = make([]int, len(s.pages))
	}
	for i := range sites {
		for _, column := range [...]int32{sites[i].alleles, sites[i].gaps, sites[i].lent} {
			if column == none {
				continue
			}
			page := column / pageColumns
			s.users[page] += by
			if s.users[page] == 0 {
				s.pages[page] = nil
				s.release(8 * pageColumns * s.words)
			}
		}
	}
}

// release notes that so many bytes are garbage. The store and the blocks made from it are each as
// large as the genotypes, and the collector alone would keep both until the end.
func (s *store) release(bytes int) {
	s.freed += bytes
	if s.freed > 48<<20 {
		debug.FreeOSMemory()
		s.freed = 0
	}
}

// names numbers strings in the order that they come.
type names struct {
	list   []string
	number map[string]int32
}

func (n *names) add(name string) int32 {
	i, ok := n.number[name]
	if !ok {
		if n.number == nil {
			n.number = map[string]int32{}
		}
		i = int32(len(n.list))
		n.list, n.number[name] = append(n.list, name), i
	}
	return i
}

func (n *names) addAll(list []string) (numbers []int32) {
	for _, name := range list {
		numbers = append(numbers, n.add(name))
	}
	return numbers
}
