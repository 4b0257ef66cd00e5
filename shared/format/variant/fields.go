package variant

import "cmp"

// fields says where a FORMAT has the fields that matter. Field 0 is GT, so 0 means nowhere. A FORMAT
// without GT is numbered from 1 as well.
type fields struct {
	genotypes bool
	// A call's depth is the first of these that it gives: the least in a block, the total, or the sum over alleles.
	least, depth, reads int
	balance             int // reads of each allele, in the order of REF and ALT
	quality             int
	likelihoods         int
	scaled              bool // the likelihoods are PL, whose best is 0
	filter, length      int
	needed, last        int // the last field that matters, and the last of all
}

// newFields takes a FORMAT's keys, of which GT may only be the first.
func newFields(keys []string) fields {
	f := fields{genotypes: len(keys) > 0 && keys[0] == "GT"}
	if f.genotypes {
		keys = keys[1:]
	}
	at := map[string]int{}
	for i, key := range keys {
		at[key] = i + 1
	}
	f.least = at["MIN_DP"]
	f.depth = cmp.Or(at["DP"], at["NR"])              // NR is Platypus's.
	f.reads = cmp.Or(at["AD"], at["LAD"], at["CATG"]) // CATG is ipyrad's.
	f.quality = cmp.Or(at["GQ"], at["RGQ"])           // RGQ is GATK's, at invariant sites.
	f.likelihoods = cmp.Or(at["PL"], at["GL"], at["GP"])
	f.balance, f.scaled, f.filter, f.length = at["AD"], at["PL"] > 0, at["FT"], at["LEN"]
	f.needed = max(f.least, f.depth, f.reads, f.quality, f.likelihoods, f.filter, f.length)
	f.last = len(keys)
	return f
}

func (f *fields) hasDepth() bool { return f.least+f.depth+f.reads > 0 }

// A support is what a sample's other fields say of its call. A number is -1 where there is none.
type support struct {
	least, depth, reads, quality, length int32

	flat, zero bool // its likelihoods are all equal; and all written as 0
	failed     bool // FT names a filter
}

var noSupport = support{least: -1, depth: -1, reads: -1, quality: -1, length: -1}

// store records a sample's call, which is missing if nothing is behind it.
func (r *Record) store(sample int, g call, s *support, f *fields) error {
	c := &r.calls
	if max(g.first, g.second) >= len(r.Alleles) {
		return r.Errorf("sample %s has allele %d, but ALT lists %d; restore the record from the caller's output",
			r.file.Samples[sample], max(g.first, g.second), len(r.Alleles)-1)
	}
	depth := s.least
	if depth < 0 {
		depth = s.depth
	}
	if depth < 0 {
		depth = s.reads
	}
	if len(c.Depth) > 0 {
		c.Depth[sample] = depth
	}
	if len(c.Quality) > 0 {
		c.Quality[sample] = s.quality
	}
	if s.length > 0 {
		if c.length > 0 && c.length != s.length {
			return r.Errorf("the samples' reference blocks have different lengths, LEN %d and %d; "+
				"genotype the samples together, into an all-sites VCF or one of variants with a mask", c.length, s.length)
		}
		c.length = s.length
	}
	if c.Implied {
		g = call{ploidy: 2, missing: depth < 0}
	}
	unread := depth == 0 || s.zero
	if depth < 0 && !f.scaled {
		unread = unread || s.flat || f.likelihoods == 0 && s.quality == 0
	}
	g.missing = g.missing || unread || s.failed
	c.set(sample, g)
	return nil
}

// begin clears the calls for a record with these fields.
func (r *Record) begin(f *fields, qualities bool) {
	c := &r.calls
	c.reset(len(r.file.Samples), len(r.Alleles), f.hasDepth(), f.quality > 0 && qualities)
	c.Typed, c.length = f.genotypes, 0
	c.Implied = !f.genotypes && f.hasDepth() && len(r.Alleles) == 2 && IsUnseen(r.Alleles[1]) && (f.length > 0 || r.End() > 0)
}

// blockEnd returns the last base of a block whose samples give its length, as in VCF 4.5, or 0.
func (r *Record) blockEnd() int64 {
	if r.calls.length == 0 {
		return 0
	}
	return r.Pos + int64(r.calls.length) - 1
}

// IsUnseen reports whether an ALT is no allele, or a stand-in for one that was not seen.
func IsUnseen(allele []byte) bool {
	switch string(allele) {
	case ".", "<NON_REF>", "<*>", "<X>":
		return true
	}
	return false
}
