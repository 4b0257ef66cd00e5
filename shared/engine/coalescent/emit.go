package coalescent

import (
	"math/bits"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// emit appends the sites of up to 64 mutations, from the first-th, leaving out those that do not vary.
// Haplotype h has their alleles in rows[h], which is not kept.
func (w *Workspace) emit(dst *genotype.Locus, rows []uint64, first int) {
	rows = rows[:w.history.haplotypes]
	if points := w.sorter.points[first:len(w.mutations)]; len(rows) <= 64 && (len(rows)+7)/8*len(points) <= 40 {
		for ; len(points) > 8; points = points[8:] {
			w.emitByte(dst, rows, points[:8])
			for h := range rows {
				rows[h] >>= 8
			}
		}
		w.emitByte(dst, rows, points)
		return
	}
	some, all := uint64(0), ^uint64(0)
	for _, row := range rows {
		some, all = some|row, all&row
	}
	varies := some &^ all
	if varies == 0 {
		return
	}
	for rest := varies; rest != 0; rest &= rest - 1 {
		dst.Positions = append(dst.Positions, w.ruler.base(w.sorter.points[first+bits.TrailingZeros64(rest)]))
	}
	start := len(dst.Alleles)
	dst.Alleles = resize(dst.Alleles, len(dst.Positions)*dst.Words)
	for word := range dst.Words {
		var square [64]uint64
		copy(square[:], rows[64*word:])
		genotype.Transpose(&square)
		for i, rest := start+word, varies; rest != 0; i, rest = i+dst.Words, rest&(rest-1) {
			dst.Alleles[i] = square[bits.TrailingZeros64(rest)&63]
		}
	}
}

// emitByte emits the mutations in the low byte of at most 64 rows. For few sites that beats a transpose.
func (w *Workspace) emitByte(dst *genotype.Locus, rows []uint64, points []uint32) {
	var packed [8]uint64
	n, everyone := (len(rows)+7)/8, ^uint64(0)>>(64-len(rows))
	for i := range packed[:n] {
		r := (*[8]uint64)(rows[8*i : 8*i+8]) // Rows have spare capacity, which everyone masks out.
		packed[i] = r[0]&255 | r[1]&255<<8 | r[2]&255<<16 | r[3]&255<<24 |
			r[4]&255<<32 | r[5]&255<<40 | r[6]&255<<48 | r[7]<<56
	}
	for bit, x := range points {
		var column uint64
		for i := n - 1; i >= 0; i-- {
			// The product brings the low bit of each byte into the top byte.
			column = column<<8 | packed[i&7]>>(bit&7)&0x0101010101010101*0x0102040810204080>>56
		}
		if column &= everyone; column != 0 && column != everyone {
			dst.Positions, dst.Alleles = append(dst.Positions, w.ruler.base(x)), append(dst.Alleles, column)
		}
	}
}

// useRows makes n rows with any contents, and room past them for emitByte.
func (w *Workspace) useRows(n int) { w.rows = resize(w.rows, n+8)[:n] }
