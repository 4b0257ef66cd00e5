package variant

import (
	"encoding/binary"
	"slices"
)

// A bcfRecord is a record of a BCF file.
type bcfRecord struct {
	Record
	source    *bcfSource
	end       int64
	ancestral []byte
	samples   []byte
	formats   int

	keys, earlier []string // of this record's FORMAT, and of the one that fields describes
	fields        fields
	values        []vector // numbered as fields does
}

var dot = []byte(".")

func (r *bcfRecord) damaged() error {
	return r.Errorf("the record is not valid BCF; copy the file again, or write it anew with bcftools view")
}

func (r *bcfRecord) parse(site, samples []byte) error {
	c := cursor{rest: site}
	fixed := c.take(24)
	if c.broken {
		return r.damaged()
	}
	word := func(i int) uint32 { return binary.LittleEndian.Uint32(fixed[4*i:]) }
	r.Chrom, r.Pos = r.source.contigs[int32(word(0))], int64(int32(word(1)))+1
	infos, alleles := int(word(4)&0xffff), int(word(4)>>16)
	r.samples, r.formats = samples, int(word(5)>>24)
	switch given := int(word(5) & 0xffffff); {
	case r.Chrom == nil || r.Pos < 0 || alleles == 0 || given != len(r.file.Samples):
		return r.damaged()
	case alleles > MaxAlleles:
		return r.tooManyAlleles()
	}
	id := c.vector(1)
	if r.ID = id.text(0); len(r.ID) == 0 {
		r.ID = dot
	}
	r.Alleles = r.Alleles[:0]
	for range alleles {
		allele := c.vector(1)
		r.Alleles = append(r.Alleles, allele.text(0))
		c.broken = c.broken || len(allele.text(0)) == 0
	}
	if alleles == 1 {
		r.Alleles = append(r.Alleles, dot)
	}
	filters := c.vector(1)
	r.Failed, r.end, r.ancestral = false, 0, nil
	for i := range filters.count {
		name, known := r.source.keys[filters.at(i)]
		r.Failed, c.broken = r.Failed || failed([]byte(name)), c.broken || !known
	}
	for range infos {
		key := r.source.keys[c.integer()]
		switch value := c.vector(1); {
		case value.count == 0:
		case key == "END":
			r.end = int64(max(value.at(0), 0))
		case key == "AA":
			r.ancestral = value.text(0)
		case key == haplotypeKey:
			return r.haplotypes()
		}
	}
	if c.broken {
		return r.damaged()
	}
	return nil
}

func (r *bcfRecord) End() int64 {
	if r.end > 0 {
		return r.end
	}
	return r.blockEnd()
}

func (r *bcfRecord) Ancestral() []byte { return r.ancestral }

func (r *bcfRecord) findFields() error {
	c := cursor{rest: r.samples}
	r.keys, r.values = r.keys[:0], append(r.values[:0], vector{})
	for range r.formats {
		key := r.source.keys[c.integer()]
		values := c.vector(len(r.file.Samples))
		if key == "GT" && !slices.Contains(r.keys, key) {
			r.keys, r.values[0] = slices.Insert(r.keys, 0, key), values
		} else {
			r.keys, r.values = append(r.keys, key), append(r.values, values)
		}
	}
	if c.broken || r.values[0].kind > bcfInt32 {
		return r.damaged()
	}
	if !slices.Equal(r.keys, r.earlier) {
		r.fields, r.earlier = newFields(r.keys), append(r.earlier[:0], r.keys...)
	}
	return nil
}

func (r *bcfRecord) Calls(qualities bool) (*Calls, error) {
	if err := r.findFields(); err != nil {
		return nil, err
	}
	f := &r.fields
	r.begin(f, qualities)
	number := func(field, sample int) int32 {
		if field == 0 {
			return -1
		}
		return r.values[field].sum(sample)
	}
	for sample := range r.file.Samples {
		s := noSupport
		if f.needed > 0 {
			s.least, s.depth = number(f.least, sample), number(f.depth, sample)
			s.quality, s.length = number(f.quality, sample), number(f.length, sample)
			if s.depth < 0 {
				s.reads = number(f.reads, sample)
			}
			if f.likelihoods > 0 {
				s.flat, s.zero = r.values[f.likelihoods].flat(sample)
			}
			s.failed = f.filter > 0 && failed(r.values[f.filter].text(sample))
		}
		if err := r.store(sample, r.call(sample), &s, f); err != nil {
			return nil, err
		}
	}
	return &r.calls, nil
}

// call decodes a GT, in which each value is twice the allele's number from 1, plus 1 if it is phased.
func (r *bcfRecord) call(sample int) (g call) {
	v := &r.values[0]
	for i := range v.count {
		x := v.at(sample*v.count + i)
		if x == padded {
			break
		}
		allele := int(max(x>>1, 1)) - 1
		g.missing = g.missing || x < 2
		if g.ploidy++; i == 0 {
			g.first = allele
		} else {
			g.second, g.unphased = max(g.second, allele), g.unphased || x&1 == 0
		}
	}
	g.missing = g.missing || g.ploidy == 0
	return g
}

func (r *bcfRecord) Reads(sample int) (ref, alt int32) {
	v := &r.values[r.fields.balance]
	if r.fields.balance == 0 || v.count < 2 {
		return 0, 0
	}
	ref, alt = v.at(sample*v.count), v.at(sample*v.count+1)
	if ref < 0 || alt < 0 {
		return 0, 0
	}
	return min(ref, mostReads), min(alt, mostReads)
}
