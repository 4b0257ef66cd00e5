// Package vcf writes simulated loci in the Variant Call Format. Package variant reads it.
package vcf

import (
	"fmt"
	"strconv"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
	"github.com/demeflow/demeflow/shared/popgen/observe"
)

// Source is the `##source` of the files that a [Writer] writes.
const Source = "demeflow simulate"

// A Writer formats simulated loci as VCF, each under a CHROM of its own. Allele 0 is REF.
// Its methods only append, so blocks can be formatted on many goroutines.
type Writer struct {
	layout   *observe.Layout
	names    []string
	outgroup string
}

// NewWriter returns a writer for data sets like the layout. Without names, the loci are locus_1,
// locus_2 and so on. An outgroup, if named, is one more sample, which has the ancestral allele.
func NewWriter(layout *observe.Layout, names []string, outgroup string) *Writer {
	return &Writer{layout: layout, names: names, outgroup: outgroup}
}

// AppendHeader appends the header of a file of so many loci. Every locus has a contig line,
// whether or not it has a SNP.
func (w *Writer) AppendHeader(dst []byte, loci int) []byte {
	dst = append(dst, "##fileformat=VCFv4.2\n##source="+Source+"\n"...)
	dst = append(dst, "##FILTER=<ID=PASS,Description=\"All filters passed\">\n"...)
	for i := range loci {
		length := w.layout.Length
		if shapes := w.layout.Shapes; len(shapes) > 0 {
			length = int(shapes[i%len(shapes)].Length)
		}
		dst = w.appendName(append(dst, "##contig=<ID="...), i)
		dst = fmt.Appendf(dst, ",length=%d>\n", length)
	}
	if w.layout.Polarised {
		dst = append(dst, "##INFO=<ID=AA,Number=1,Type=String,Description=\"Ancestral allele\">\n"...)
	}
	dst = append(dst, "##FORMAT=<ID=GT,Number=1,Type=String,Description=\"Genotype\">\n"...)
	dst = append(dst, "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT"...)
	w.eachSample(func(sample, _ string) { dst = append(append(dst, '\t'), sample...) })
	return append(dst, '\n')
}

// AppendPopmap appends the population map of the file's samples.
func (w *Writer) AppendPopmap(dst []byte) []byte {
	w.eachSample(func(sample, population string) { dst = fmt.Appendf(dst, "%s\t%s\n", sample, population) })
	return dst
}

func (w *Writer) eachSample(visit func(sample, population string)) {
	for _, pop := range w.layout.Panel.Populations {
		for i := range pop.Individuals {
			visit(pop.Name+"_"+strconv.Itoa(i+1), pop.Name)
		}
	}
	if w.outgroup != "" {
		visit(w.outgroup, w.outgroup)
	}
}

func (w *Writer) appendName(dst []byte, locus int) []byte {
	if locus < len(w.names) {
		return append(dst, w.names[locus]...)
	}
	return strconv.AppendInt(append(dst, "locus_"...), int64(locus+1), 10)
}

// AppendBlock appends the records of a block whose first locus is number first of the data set, from 0.
func (w *Writer) AppendBlock(dst []byte, b *genotype.Block, first int) []byte {
	middle := "\tA\tT\t.\tPASS\t.\tGT"
	if w.layout.Polarised {
		middle = "\tA\tT\t.\tPASS\tAA=A\tGT"
	}
	complete := make([]uint64, b.All.Words)
	var locus genotype.Locus
	for i := range b.Loci() {
		b.View(&locus, i)
		for site, position := range locus.Positions {
			dst = append(w.appendName(dst, first+i), '\t')
			dst = append(strconv.AppendInt(dst, int64(position)+1, 10), '\t')
			// The ID is in Stacks' form, so that `locus: id` reads the file too.
			dst = append(strconv.AppendInt(dst, int64(first+i+1), 10), ':')
			dst = append(strconv.AppendInt(dst, int64(position)+1, 10), middle...)
			gaps := complete
			if len(locus.Missing) > 0 {
				gaps = locus.Gaps(site)
			}
			dst = w.appendCalls(dst, locus.Column(site), gaps, w.layout.Panel.Haplotypes())
			if w.outgroup != "" {
				dst = w.appendCalls(dst, complete, complete, w.layout.Panel.Ploidy)
			}
			dst = append(dst, '\n')
		}
	}
	return dst
}

func (w *Writer) appendCalls(dst []byte, alleles, gaps []uint64, haplotypes int) []byte {
	before := [2]byte{'\t', '/'}
	switch {
	case w.layout.Panel.Ploidy == 1:
		before[1] = '\t'
	case w.layout.Phased:
		before[1] = '|'
	}
	for h := range uint(haplotypes) {
		state := alleles[h/64]>>(h%64)&1 | gaps[h/64]>>(h%64)&1<<1
		dst = append(dst, before[h&1], "01.."[state])
	}
	return dst
}
