package variant

import (
	"bytes"
)

// fields says where a FORMAT has the fields that matter. Field 0 is GT, so 0 means nowhere.
type fields struct {
	format         []byte
	genotypes      bool
	depth, quality int
}

func (r *vcfRecord) findFields() error {
	f := &r.fields
	if f.format != nil && bytes.Equal(f.format, r.format) {
		return nil
	}
	at := map[string]int{}
	for i, key := range bytes.SplitN(r.format, []byte(":"), 256) {
		at[string(key)] = i
	}
	place, genotypes := at["GT"]
	if place > 0 {
		return r.Errorf("GT must come first in FORMAT, which is %.40q; rewrite the file with bcftools view", r.format)
	}
	*f = fields{format: append(f.format[:0], r.format...), genotypes: genotypes, depth: at["DP"], quality: at["GQ"]}
	if f.depth == 0 {
		f.depth = at["AD"]
	}
	if f.quality == 0 {
		f.quality = at["RGQ"] // GATK's, at invariant sites
	}
	return nil
}

// Calls parses the genotypes, with their qualities if asked. A record without GT has every call missing.
func (r *vcfRecord) Calls(qualities bool) (*Calls, error) {
	if err := r.findFields(); err != nil {
		return nil, err
	}
	c, samples := &r.calls, len(r.file.Samples)
	c.reset(samples, len(r.Alleles), r.fields.depth > 0, r.fields.quality > 0 && qualities)
	for s, at := 0, 0; s < samples; s++ {
		switch {
		case string(r.format) == "GT" && s%8 == 0:
			s, at = c.scanBare(r.samples, s, at, samples)
		case r.fields.genotypes && len(c.Quality) == 0:
			s, at = c.scanCommon(r.samples, s, at, samples, r.fields.depth)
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
func (r *vcfRecord) scanSample(s, i int) (int, error) {
	c, text := &r.calls, r.samples
	if i > len(text) {
		return 0, r.Errorf("the record has %d samples, where the header has %d; the file is cut short or was edited",
			s, len(r.file.Samples))
	}
	g := call{missing: true}
	if r.fields.genotypes {
		var n int
		g, n = parseCall(text[i:])
		if n < 0 {
			field, _, _ := bytes.Cut(text[i:], []byte("\t"))
			return 0, r.Errorf("sample %s has the genotype %.40q; a genotype is allele numbers or dots, separated by / or |",
				r.file.Samples[s], field)
		}
		i += n
	}
	if max(g.first, g.second) >= len(r.Alleles) {
		return 0, r.Errorf("sample %s has allele %d, but ALT lists %d; restore the record from the caller's output",
			r.file.Samples[s], max(g.first, g.second), len(r.Alleles)-1)
	}
	depth, quality := int32(-1), int32(-1)
	for field := 1; field <= max(r.fields.depth, r.fields.quality) && i < len(text) && text[i] == ':'; field++ {
		i++
		switch field {
		case r.fields.depth:
			depth, i = sum(text, i)
		case r.fields.quality:
			quality, i = sum(text, i)
		}
		i = nextField(text, i)
	}
	if len(c.Depth) > 0 {
		c.Depth[s] = depth
	}
	if len(c.Quality) > 0 {
		c.Quality[s] = quality
	}
	g.missing = g.missing || depth == 0
	c.set(s, g)
	return nextTab(text, i) + 1, nil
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
	const most = 1 << 24
	if i == len(text) || text[i]-'0' > 9 {
		return -1, i
	}
	for ; ; i++ {
		n := int32(0)
		for ; uint(i) < uint(len(text)) && text[i]-'0' <= 9; i++ {
			n = min(n*10+int32(text[i]-'0'), most)
		}
		total = min(total+n, most)
		if i == len(text) || text[i] != ',' {
			return total, i
		}
	}
}
