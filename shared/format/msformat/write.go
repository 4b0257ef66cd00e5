package msformat

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// AppendHeader appends the two lines that open a file. Other programs read the numbers of
// haplotypes and loci from the first.
func AppendHeader(dst []byte, haplotypes, loci int, seed uint64) []byte {
	return fmt.Appendf(dst, "demeflow %d %d\n%d\n", haplotypes, loci, seed)
}

// AppendLocus appends a locus of the given haplotypes and bases. A position is the middle of its
// base, with enough digits to be read back exactly.
func AppendLocus(dst []byte, l *genotype.Locus, haplotypes, length int) []byte {
	sites := l.Sites()
	dst = append(strconv.AppendInt(append(dst, "\n//\nsegsites: "...), int64(sites), 10), '\n')
	if sites == 0 {
		return dst
	}
	unit := 10_000
	for unit < 10*length {
		unit *= 10
	}
	dst = append(dst, "positions:"...)
	for _, at := range l.Positions {
		// Adding unit gives the leading zeros, and its 1 makes room for the point.
		point := len(dst) + len(" 0")
		dst = strconv.AppendInt(append(dst, " 0"...), int64(unit)+int64((float64(at)+0.5)/float64(length)*float64(unit)), 10)
		dst[point] = '.'
	}
	dst = slices.Grow(append(dst, '\n'), haplotypes*(sites+1))
	for h := range haplotypes {
		row, word, shift := dst[len(dst):len(dst)+sites], h/64, h%64
		for i := range row {
			row[i] = '0' + byte(l.Alleles[i*l.Words+word]>>shift&1)
		}
		for i := range len(l.Missing) / l.Words {
			row[i] += (missingCall - '0') * byte(l.Missing[i*l.Words+word]>>shift&1)
		}
		dst = append(dst[:len(dst)+sites], '\n')
	}
	return dst
}
