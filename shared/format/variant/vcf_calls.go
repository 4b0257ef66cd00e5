package variant

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// mostReads caps a depth, so that sums of them fit.
const mostReads = 1 << 24

func (r *vcfRecord) findFields() error {
	if r.described != nil && bytes.Equal(r.described, r.format) {
		return nil
	}
	keys := strings.SplitN(string(r.format), ":", 256)
	if slices.Contains(keys[1:], "GT") {
		return r.Errorf("GT must come first in FORMAT, which is %.40q; rewrite the file with bcftools view", r.format)
	}
	r.fields, r.described = newFields(keys), append(r.described[:0], r.format...)
	r.starts = slices.Grow(r.starts[:0], len(r.file.Samples))[:len(r.file.Samples)]
	return nil
}

// Calls parses the genotypes, with their qualities if asked.
func (r *vcfRecord) Calls(qualities bool) (*Calls, error) {
	if err := r.findFields(); err != nil {
		return nil, err
	}
	c, f, samples := &r.calls, &r.fields, len(r.file.Samples)
	r.begin(f, qualities)
	bare := string(r.format) == "GT"
	common := f.genotypes && len(c.Quality) == 0 && f.filter+f.length == 0
	for s, at := 0, 0; s < samples; s++ {
		switch {
		case bare && s%8 == 0:
			s, at = c.scanBare(r.samples, s, at, samples)
		case common:
			s, at = r.scanCommon(s, at, cmp.Or(f.least, f.depth, f.reads))
		}
		var err error
		if at, err = r.scanSample(s, at); err != nil {
			return nil, err
		}
		if s == samples-1 && at < len(r.samples) && len(bytes.TrimSpace(r.samples[at:])) > 0 {
			return nil, r.Errorf("the record has more than the header's %d samples; the file was edited, or joined to another", samples)
		}
	}
	return c, nil
}

// scanSample reads any sample that starts at text[i:], and returns where the next one starts.
func (r *vcfRecord) scanSample(sample, i int) (int, error) {
	f, text := &r.fields, r.samples
	if i > len(text) {
		return 0, r.Errorf("the record has %d samples, where the header has %d; the file is cut short or was edited",
			sample, len(r.file.Samples))
	}
	r.starts[sample] = int32(i)
	g := call{missing: true}
	if f.genotypes {
		var n int
		g, n = parseCall(text[i:])
		if n < 0 {
			field, _, _ := bytes.Cut(text[i:], []byte("\t"))
			return 0, r.Errorf("sample %s has the genotype %.40q; a genotype is allele numbers or dots, separated by / or |",
				r.file.Samples[sample], field)
		}
		i += n
	}
	s := noSupport
	for field := 1; field <= f.needed; field++ {
		if f.genotypes || field > 1 {
			if i == len(text) || text[i] != ':' {
				break
			}
			i++
		}
		end := nextField(text, i)
		if field == f.last {
			end = nextTab(text, end)
		}
		switch value := text[i:end]; field {
		case f.least:
			s.least, _ = sum(value, 0)
		case f.depth:
			s.depth, _ = sum(value, 0)
		case f.reads:
			s.reads, _ = sum(value, 0)
		case f.quality:
			s.quality = quality(value)
		case f.length:
			s.length, _ = sum(value, 0)
		case f.likelihoods:
			s.flat, s.zero = flat(value)
		case f.filter:
			s.failed = failed(bytes.TrimSpace(value))
		}
		i = end
	}
	return nextTab(text, i) + 1, r.store(sample, g, &s, f)
}

// quality reads a whole number, or one such as freebayes's 1.8e+06.
func quality(field []byte) int32 {
	n, end := sum(field, 0)
	if n >= 0 && end < len(field) {
		if x, err := strconv.ParseFloat(string(field), 64); err == nil {
			return int32(min(x, mostReads))
		}
	}
	return n
}

// flat reports whether a field has several numbers that are all equal, and whether they are written as 0.
func flat(field []byte) (flat, zero bool) {
	first, rest, several := bytes.Cut(field, []byte(","))
	if !several || string(first) == "." {
		return false, false
	}
	for value := range bytes.SplitSeq(rest, []byte(",")) {
		if !bytes.Equal(bytes.TrimPrefix(value, []byte("-")), bytes.TrimPrefix(first, []byte("-"))) {
			return false, false
		}
	}
	return true, bytes.HasPrefix(field, []byte("0,0")) && bytes.HasSuffix(field, []byte("0,0"))
}

func (r *vcfRecord) Reads(sample int) (ref, alt int32) {
	if r.fields.balance == 0 || !r.fields.genotypes {
		return 0, 0
	}
	text := r.samples
	i := skipFields(text, nextField(text, int(r.starts[sample])), r.fields.balance-1)
	if i == len(text) || text[i] != ':' {
		return 0, 0
	}
	first, rest, _ := bytes.Cut(text[i+1:nextField(text, i+1)], []byte(","))
	second, _, _ := bytes.Cut(rest, []byte(","))
	ref, _ = sum(first, 0)
	alt, _ = sum(second, 0)
	if ref < 0 || alt < 0 {
		return 0, 0
	}
	return ref, alt
}

// parseCall reads the GT at the start of text, and returns its length, or -1.
func parseCall(text []byte) (g call, i int) {
	if len(text) > 0 && (text[0] == '|' || text[0] == '/') {
		i++ // VCF 4.4 may mark the first allele's phase.
	}
	for {
		allele, start := 0, i
		for ; i < len(text) && text[i]-'0' <= 9; i++ {
			allele = min(allele*10+int(text[i]-'0'), 1<<20)
		}
		if i == start {
			if i == len(text) || text[i] != '.' {
				return g, -1
			}
			g.missing = true
			i++
		}
		g.ploidy++
		if g.ploidy == 1 {
			g.first = allele
		} else {
			g.second = max(g.second, allele)
		}
		switch {
		case i == len(text) || text[i] == ':' || text[i] == '\t':
			return g, i
		case text[i] == '/':
			g.unphased = true
		case text[i] == ' ' && len(bytes.TrimSpace(text[i:])) == 0:
			return g, i
		case text[i] != '|':
			return g, -1
		}
		i++
	}
}

// sum adds the comma-separated numbers at text[i:], without their fractions, and returns where
// they end. It is -1 when there are none.
func sum(text []byte, i int) (total int32, end int) {
	if i == len(text) || text[i]-'0' > 9 {
		return -1, i
	}
	for ; ; i++ {
		n := int32(0)
		for ; uint(i) < uint(len(text)) && text[i]-'0' <= 9; i++ {
			n = min(n*10+int32(text[i]-'0'), mostReads)
		}
		total = min(total+n, mostReads)
		if i == len(text) || text[i] != ',' {
			return total, i
		}
	}
}
