package observe

import (
	"slices"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// A window is a part of a locus.
type window struct {
	locus int
	Interval
}

// CanCut reports whether a window of a locus is observed as a locus of its own would be. An assembler, and filters that
// look at a SNP's neighbours, would see the window's ends.
func (l *Layout) CanCut() bool {
	return l.Assembly == Assembly{} && l.Filter.Thin == 0 && (l.Filter.SNPsPerLocus == "" || l.Filter.SNPsPerLocus == "all")
}

// Shape returns a locus's shape, whether or not the layout lists them.
func (l *Layout) Shape(locus int) Shape {
	if len(l.Shapes) == 0 {
		return Shape{Length: int32(l.Length)}
	}
	return l.Shapes[locus]
}

// windows divides each locus into equal parts of at most a length, and leaves out those with no callable base.
func (l *Layout) windows(length int) (windows []window) {
	for locus := range l.Loci {
		shape := l.Shape(locus)
		bases := int64(shape.Length)
		parts := (bases + int64(length) - 1) / int64(length)
		for i := range parts {
			w := window{locus, Interval{int32(i * bases / parts), int32((i + 1) * bases / parts)}}
			masked := int32(0)
			for _, m := range w.clipMask(shape.Masked) {
				masked += m.End - m.Start
			}
			if masked < w.End-w.Start {
				windows = append(windows, w)
			}
		}
	}
	return windows
}

// Cut returns the layout of the loci's windows, as linked loci of at most a length. The loci must be
// so long that they always have SNPs, since a window need not.
func (l *Layout) Cut(length int) *Layout {
	windows, cut := l.windows(length), *l
	cut.Loci, cut.Length, cut.OnlyVariable = len(windows), length, false
	cut.Shapes, cut.Chromosomes, cut.Donors, cut.Records = nil, nil, nil, genotype.Block{}
	for _, w := range windows {
		shape, chromosome := l.Shape(w.locus), int32(w.locus)
		if len(l.Chromosomes) > 0 {
			chromosome = l.Chromosomes[w.locus]
		}
		cut.Chromosomes = append(cut.Chromosomes, chromosome)
		cut.Shapes = append(cut.Shapes, Shape{
			Length: w.End - w.Start, Masked: w.clipMask(shape.Masked),
			Mutation: w.clipRates(shape.Mutation), Recombination: w.clipRates(shape.Recombination),
		})
	}
	if l.hasRecords() {
		cut.Records = *cutBlock(&l.Records, windows)
	}
	return &cut
}

// CutGenotypes returns a data set of this layout as one of [Layout.Cut].
func (l *Layout) CutGenotypes(b *genotype.Block, length int) *genotype.Block {
	return cutBlock(b, l.windows(length))
}

func cutBlock(b *genotype.Block, windows []window) *genotype.Block {
	cut, words := new(genotype.Block), b.All.Words
	cut.Reset(words)
	all := &cut.All
	for _, w := range windows {
		if w.locus < b.Loci() {
			from, to := b.Span(w.locus)
			first, _ := slices.BinarySearch(b.All.Positions[from:to], w.Start)
			end, _ := slices.BinarySearch(b.All.Positions[from:to], w.End)
			first, end = from+first, from+end
			for _, at := range b.All.Positions[first:end] {
				all.Positions = append(all.Positions, at-w.Start)
			}
			if len(b.All.Alleles) > 0 { // Records may have none.
				all.Alleles = append(all.Alleles, b.All.Alleles[first*words:end*words]...)
			}
			if len(b.All.Missing) > 0 {
				all.Missing = append(all.Missing, b.All.Missing[first*words:end*words]...)
			}
		}
		cut.Ends = append(cut.Ends, int32(all.Sites()))
	}
	return cut
}

func (w window) clipMask(masked []Interval) (clipped []Interval) {
	first, _ := slices.BinarySearchFunc(masked, w.Start, func(m Interval, at int32) int { return int(m.End - at) })
	for _, m := range masked[first:] {
		if m.Start >= w.End {
			break
		}
		if m.End > w.Start {
			clipped = append(clipped, Interval{max(m.Start, w.Start) - w.Start, min(m.End, w.End) - w.Start})
		}
	}
	return clipped
}

func (w window) clipRates(spans []RateSpan) (clipped []RateSpan) {
	first, _ := slices.BinarySearchFunc(spans, w.Start+1, func(s RateSpan, at int32) int { return int(s.End - at) })
	for _, s := range spans[first:] {
		clipped = append(clipped, RateSpan{min(s.End, w.End) - w.Start, s.Rate})
		if s.End >= w.End {
			break
		}
	}
	return clipped
}
