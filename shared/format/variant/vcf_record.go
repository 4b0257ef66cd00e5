package variant

import (
	"bytes"
)

// A vcfRecord is a line of a VCF.
type vcfRecord struct {
	Record
	info, format, samples []byte
	fields                fields
	described             []byte  // the FORMAT that fields describes
	starts                []int32 // of each sample's text, where FORMAT has more than GT
}

func (r *vcfRecord) parse(line []byte) error {
	if line[0] == '#' {
		return r.Errorf("a header line comes after the first record; to join VCFs, use bcftools concat or list them under data.vcf")
	}
	var columns [9][]byte
	want := 9
	if len(r.file.Samples) == 0 {
		want = 7
	}
	start, n := 0, 0
	for i := 0; i < len(line) && n < want; i++ {
		if n == 7 { // INFO is the one column long enough to repay a call.
			i += max(bytes.IndexByte(line[i:], '\t'), 0)
		}
		if line[i] == '\t' {
			columns[n], start = line[start:i], i+1
			n++
		}
	}
	if n < want {
		return r.Errorf("the record has %d tab-separated columns, where the header has %d; the file is cut short or was edited",
			n+1, want+max(len(r.file.Samples), 1))
	}
	r.Chrom, r.ID, r.info, r.format, r.samples = columns[0], columns[2], columns[7], columns[8], line[start:]
	r.Failed = failed(columns[6])
	if want == 7 {
		r.info, _, _ = bytes.Cut(r.samples, []byte("\t"))
	}
	var ok bool
	if r.Pos, ok = Position(columns[1]); !ok {
		return r.Errorf("POS is %.40q; it must be a whole number, in plain digits, up to %d", columns[1], MaxPosition)
	}
	if len(r.Chrom) == 0 {
		return r.Errorf("CHROM is empty; restore the record from the caller's output")
	}
	if bytes.HasPrefix(r.info, []byte(haplotypeKey+"=")) {
		return r.haplotypes()
	}
	return r.setAlleles(columns[3], columns[4])
}

func (r *vcfRecord) setAlleles(ref, alt []byte) error {
	r.Alleles = append(r.Alleles[:0], ref)
	if len(ref) == 0 || len(ref) > 1 && bytes.IndexByte(ref, ',') >= 0 {
		return r.Errorf("REF is %.40q; it must be one allele", ref)
	}
	for allele := range bytes.SplitSeq(alt, []byte(",")) {
		if len(allele) == 0 {
			return r.Errorf("ALT %.40q has an empty allele; write . for a site without one", alt)
		}
		r.Alleles = append(r.Alleles, allele)
		if len(r.Alleles) > MaxAlleles {
			return r.tooManyAlleles()
		}
	}
	return nil
}

// Position parses a coordinate, up to [MaxPosition].
func Position(text []byte) (int64, bool) {
	var n int64
	for _, c := range text {
		n = n*10 + int64(c-'0')
		if c-'0' > 9 || n > MaxPosition {
			return 0, false
		}
	}
	return n, len(text) > 0
}

func failed(filter []byte) bool {
	switch string(filter) {
	case "PASS", ".", "", "0", "pass", "Pass": // 0 is VCF 3's PASS.
		return false
	case "RefCall", "REFCALL", "NoCall": // DeepVariant, Clair3 and Platypus say here what GT says too.
		return false
	}
	return true
}

func (r *vcfRecord) End() int64 {
	if end, ok := Position(r.infoValue("END")); ok {
		return end
	}
	return r.blockEnd()
}

func (r *vcfRecord) Ancestral() []byte { return r.infoValue("AA") }

// infoValue returns the value of an INFO key, or nil.
func (r *vcfRecord) infoValue(key string) []byte {
	for field := range bytes.SplitSeq(r.info, []byte(";")) {
		if len(field) > len(key) && field[len(key)] == '=' && string(field[:len(key)]) == key {
			return field[len(key)+1:]
		}
	}
	return nil
}
