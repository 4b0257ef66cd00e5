package variant

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"github.com/demeflow/demeflow/shared/fault"
)

// The reader's limits.
const (
	MaxSamples     = 100_000
	MaxLine        = 32 << 20 // bytes
	MaxAlleles     = 4096
	MaxPosition    = 1 << 40
	maxHeader      = 256 << 20 // bytes
	maxHeaderLines = 3_000_000
	maxRemarks     = 10_000
)

const fixedColumns = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"

// A Header is what a VCF says before its records.
type Header struct {
	Samples []string
	Contigs []Contig
	// Remarks are the lines that define no contig or field: the file's sources and the commands
	// that made it.
	Remarks []Remark
	Line    int // of #CHROM
}

// A Contig is a ##contig line.
type Contig struct {
	Name   string
	Length int64 // 0 when it is not given
}

// A Remark is a header line without its leading #.
type Remark struct {
	Line int
	Text string
}

var definition = regexp.MustCompile(`^(INFO|FORMAT|FILTER|ALT|SAMPLE|PEDIGREE|META)=<`)

// add takes a line that comes before #CHROM.
func (h *Header) add(text []byte, line int) {
	text = bytes.TrimLeft(text, "#")
	if fields, ok := bytes.CutPrefix(text, []byte("contig=<")); ok {
		var contig Contig
		for field := range bytes.SplitSeq(bytes.TrimSuffix(bytes.TrimSpace(fields), []byte(">")), []byte(",")) {
			switch key, value, _ := bytes.Cut(bytes.TrimSpace(field), []byte("=")); string(key) {
			case "ID":
				contig.Name = string(value)
			case "length":
				contig.Length, _ = strconv.ParseInt(string(value), 10, 64) // A bad length is no length.
			}
		}
		if contig.Name != "" {
			h.Contigs = append(h.Contigs, contig)
		}
	} else if len(h.Remarks) < maxRemarks && !definition.Match(text) {
		h.Remarks = append(h.Remarks, Remark{line, string(text)})
	}
}

// setColumns takes the #CHROM line.
func (h *Header) setColumns(text []byte, path string, line int) error {
	h.Line = line
	text = bytes.TrimRight(text, "\t ")
	if n := bytes.Count(text, []byte("\t")) - 8; n > MaxSamples {
		return fault.At(path, line, "%d samples are more than the limit of %d; keep those you need with bcftools view -S", n, MaxSamples)
	}
	rest, ok := strings.CutPrefix(string(text), fixedColumns)
	if ok && rest == "" {
		return nil
	}
	if rest, found := strings.CutPrefix(rest, "\tFORMAT\t"); ok && found {
		h.Samples = strings.Split(rest, "\t")
	} else {
		return fault.At(path, line, "the header line must be %s, then FORMAT and the samples, separated by tabs; "+
			"restore it from the caller's output",
			strings.ReplaceAll(fixedColumns, "\t", " "))
	}
	seen := make(map[string]bool, len(h.Samples))
	for i, name := range h.Samples {
		name = strings.TrimSpace(name)
		switch {
		case name == "":
			return fault.At(path, line, "sample %d has no name; give it one with bcftools reheader", i+1)
		case seen[name]:
			return fault.At(path, line, "two samples are named %q; rename one with bcftools reheader", name)
		}
		h.Samples[i], seen[name] = name, true
	}
	return nil
}
