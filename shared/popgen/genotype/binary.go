package genotype

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"
)

// maxWords bounds the columns of a decoded block: four million haplotypes.
const maxWords = 1 << 16

var errDamaged = errors.New("genotype: damaged block")

// AppendBinary appends the block's compact form to dst, and never fails. It is, in order:
// as uvarints the words in a column, the loci, the sites, and 1 or 0 for the presence of missing calls;
// for each locus its number of sites and the steps between their positions, as uvarints;
// then the alleles, and the missing calls if present. Each of those two is one byte that gives
// the bytes kept of a column's last word, followed by the columns, least significant byte first.
func (b *Block) AppendBinary(dst []byte) ([]byte, error) {
	all := &b.All
	for _, n := range [...]int{all.Words, b.Loci(), all.Sites(), min(1, len(all.Missing))} {
		dst = binary.AppendUvarint(dst, uint64(n))
	}
	first := int32(0)
	for _, end := range b.Ends {
		dst = binary.AppendUvarint(dst, uint64(end-first))
		last := int32(0)
		for _, position := range all.Positions[first:end] {
			dst = binary.AppendUvarint(dst, uint64(position-last))
			last = position
		}
		first = end
	}
	dst = appendColumns(dst, all.Alleles, all.Words)
	if len(all.Missing) > 0 {
		dst = appendColumns(dst, all.Missing, all.Words)
	}
	return dst, nil
}

func appendColumns(dst []byte, columns []uint64, words int) []byte {
	if len(columns) == 0 {
		return dst
	}
	used := uint64(1)
	for i := words - 1; i < len(columns); i += words {
		used |= columns[i]
	}
	kept := (bits.Len64(used) + 7) / 8
	dst = append(slices.Grow(dst, 8*len(columns)+1), byte(kept))
	for i := 0; i < len(columns); i += words {
		for _, word := range columns[i : i+words] {
			dst = binary.LittleEndian.AppendUint64(dst, word)
		}
		dst = dst[:len(dst)-8+kept]
	}
	return dst
}

// MarshalBinary returns the compact form, in which a block travels inside a message.
func (b *Block) MarshalBinary() ([]byte, error) { return b.AppendBinary(nil) }

// UnmarshalBinary replaces the block by the one that [Block.AppendBinary] wrote, reusing its memory.
// It allocates in proportion to len(data), whatever the bytes claim.
func (b *Block) UnmarshalBinary(data []byte) error {
	var header [4]int
	for i := range header {
		v, n := binary.Uvarint(data)
		if n <= 0 || v > math.MaxInt32 {
			return errDamaged
		}
		header[i], data = int(v), data[n:]
	}
	words, loci, sites, gapped := header[0], header[1], header[2], header[3]
	if words > maxWords || loci+sites > len(data) || gapped > min(1, sites) || (words == 0 && sites > 0) {
		return errDamaged
	}
	b.Reset(words)
	b.Ends = slices.Grow(b.Ends, loci)[:loci]
	b.All.Positions = slices.Grow(b.All.Positions, sites)[:sites]
	data, ok := b.readPositions(data)
	if ok && sites > 0 {
		b.All.Alleles, data, ok = readColumns(b.All.Alleles, data, sites, words)
	}
	if ok && gapped == 1 {
		b.All.Missing, data, ok = readColumns(b.All.Missing, data, sites, words)
	}
	if !ok || len(data) > 0 {
		b.Reset(words)
		return errDamaged
	}
	return nil
}

func (b *Block) readPositions(data []byte) ([]byte, bool) {
	positions, end := b.All.Positions, 0
	for i := range b.Ends {
		count, n := binary.Uvarint(data)
		if n <= 0 || count > uint64(len(positions)-end) {
			return nil, false
		}
		data = data[n:]
		position := uint64(0)
		for range count {
			step, n := binary.Uvarint(data)
			if n <= 0 || step > math.MaxInt32-position {
				return nil, false
			}
			position, data = position+step, data[n:]
			positions[end] = int32(position)
			end++
		}
		b.Ends[i] = int32(end)
	}
	return data, end == len(positions)
}

func readColumns(dst []uint64, data []byte, sites, words int) ([]uint64, []byte, bool) {
	if len(data) == 0 || data[0] < 1 || data[0] > 8 {
		return dst, nil, false
	}
	kept, data := int(data[0]), data[1:]
	if sites*(8*(words-1)+kept) > len(data) {
		return dst, nil, false
	}
	dst = slices.Grow(dst, sites*words)
	mask := ^uint64(0) >> (64 - 8*kept)
	for range sites {
		for range words - 1 {
			dst, data = append(dst, binary.LittleEndian.Uint64(data)), data[8:]
		}
		if len(data) >= 8 {
			dst = append(dst, binary.LittleEndian.Uint64(data)&mask)
		} else {
			var last [8]byte
			copy(last[:], data[:kept])
			dst = append(dst, binary.LittleEndian.Uint64(last[:]))
		}
		data = data[kept:]
	}
	return dst, data, true
}

// Fits reports whether the block's columns have the panel's width, and no bit beyond its haplotypes.
// Code that indexes tables by allele counts relies on that, so a decoded block is checked first.
func (b *Block) Fits(p Panel) bool {
	words := p.Words()
	if b.All.Words != words {
		return false
	}
	var used uint64
	for i := words - 1; i < len(b.All.Alleles); i += words {
		used |= b.All.Alleles[i]
	}
	for i, gaps := range b.All.Missing {
		if gaps&b.All.Alleles[i] != 0 {
			return false
		}
	}
	for i := words - 1; i < len(b.All.Missing); i += words {
		used |= b.All.Missing[i]
	}
	return bits.Len64(used) <= p.Haplotypes()-64*(words-1)
}
