package variant

import (
	"encoding/binary"
	"math/bits"
)

// Nearly every call is diploid with the alleles 0, 1 or a dot. The scanners here read runs of such
// calls by arithmetic on whole words. Each starts at sample s, whose text is at at, and returns
// the same for the first sample that it leaves, which is at the latest the last.

// decode splits two calls such as "0|1\t./.\t" into the bits 0, 16, 32 and 48 of their alleles, and
// the bits 0 and 32 of their separators. What remains is "0|0\t0|0\t", unless they are of another form.
func decode(word uint64) (ones, dots, slashes, rest uint64) {
	const alleles, separators = 0x0001_0001_0001_0001, 0x0000_0001_0000_0001
	slashes = ^word >> 14 & separators // '/' lacks the bit 0x40 of '|'
	dots = ^word >> 4 & alleles        // '.' lacks the bit 0x10 of a digit
	ones = word & alleles &^ dots
	return ones, dots, slashes, word ^ slashes*(('/'^'|')<<8) ^ dots*('.'^'0') ^ ones
}

// add records the calls of one word of the columns. Half a call is a missing one.
func (c *Calls) add(word int, ones, dots, slashes uint64) {
	missing := (dots | dots>>1) & 0x5555_5555_5555_5555 * 3
	c.Carriers(1)[word] |= ones &^ missing
	c.Missing[word] |= missing
	c.Unphased[word] |= slashes &^ missing
}

// scanBare reads samples that have only GT, eight at a time, from a multiple of eight.
func (c *Calls) scanBare(text []byte, s, at, samples int) (int, int) {
	const plain = 0x0930_7c30_0930_7c30
	pack := func(a, b, c, d uint64) uint64 {
		lanes := a | b<<4 | c<<8 | d<<12
		lanes |= lanes >> 30
		return (lanes | lanes>>15) & 0xffff
	}
	for ; s+8 < samples && at+32 <= len(text); s, at = s+8, at+32 {
		eight := (*[32]byte)(text[at:])
		o0, d0, s0, r0 := decode(binary.LittleEndian.Uint64(eight[0:]))
		o1, d1, s1, r1 := decode(binary.LittleEndian.Uint64(eight[8:]))
		o2, d2, s2, r2 := decode(binary.LittleEndian.Uint64(eight[16:]))
		o3, d3, s3, r3 := decode(binary.LittleEndian.Uint64(eight[24:]))
		if r0 != plain || r1 != plain || r2 != plain || r3 != plain {
			break
		}
		shift := uint(2*s) & 63
		c.add(s/32, pack(o0, o1, o2, o3)<<shift, pack(d0, d1, d2, d3)<<shift, pack(s0, s1, s2, s3)<<shift)
	}
	return s, at
}

// A commonCall is the three bytes of a call, and its bits: the ones from bit 0, the dots from 16 and the slash at 32.
type commonCall struct {
	text uint32
	bits uint64
}

// slotOf gathers the five bits in which those texts differ.
func slotOf(text uint32) uint32 { return text & 0x03_01_03 * (1<<16 | 1<<10 | 1<<3) >> 16 & 31 }

var commonCalls = func() (table [32]commonCall) {
	// A slot that is left empty matches no text, since three zero bytes belong in that of "0|0".
	for _, first := range "01." {
		for _, separator := range "|/" {
			for _, second := range "01." {
				text := uint32(first | separator<<8 | second<<16)
				ones, dots, slashes, _ := decode(uint64(text))
				table[slotOf(text)] = commonCall{text, (ones|ones>>15)&3 | (dots|dots>>15)&3<<16 | slashes&1<<32}
			}
		}
	}
	return table
}()

// scanCommon reads samples with any further fields, of which one may be the depth. It leaves a call
// that may have nothing behind it, other than by a depth of 0.
func (r *vcfRecord) scanCommon(s, at, depthField int) (int, int) {
	const dot = 1 << 16
	f, text, starts := &r.fields, r.samples, r.starts
	// Without a depth, other fields may show that a call has no reads. PL shows it in a way that is seen here.
	needsDepth := depthField > 0 || !f.scaled && f.likelihoods+f.quality > 0
	var eight uint64 // the bits of up to so many calls
	for s+1 < len(starts) && at+4 <= len(text) {
		word := binary.LittleEndian.Uint32(text[at : at+4])
		call := &commonCalls[slotOf(word)]
		if word != call.text|':'<<24 && word != call.text|'\t'<<24 {
			break
		}
		i, depth, bits := at+3, int32(-1), call.bits
		if depthField > 0 {
			for field := 1; field < depthField && i < len(text) && text[i] == ':'; field++ {
				if found := fieldEnds(text, i+1); found != 0 {
					i += 1 + firstByte(found)
				} else {
					i = nextField(text, i+1)
				}
			}
			if i+4 <= len(text) && isTwoDigits(binary.LittleEndian.Uint32(text[i:i+4])) {
				depth, i = int32(10*(text[i+1]-'0')+text[i+2]-'0'), i+3
			} else if i < len(text) && text[i] == ':' {
				depth, i = sum(text, i+1)
			}
			r.calls.Depth[s] = depth
			if depth == 0 {
				bits |= dot
			}
		}
		end := nextTab(text, i)
		if (depth < 0 && needsDepth || f.likelihoods > 0 && f.mayBeZero(text[at:end])) && bits&(3*dot) == 0 {
			break
		}
		starts[s], at = int32(at), end+1
		eight |= bits << (2 * s & 15)
		if s++; s&7 == 0 {
			r.calls.addEight(s-1, eight)
			eight = 0
		}
	}
	r.calls.addEight(s, eight)
	return s, at
}

// addEight records the bits of [commonCalls], for the eight samples that s is among.
func (c *Calls) addEight(s int, eight uint64) {
	shift := 2 * s & 48
	c.add(s/32, eight&0xffff<<shift, eight>>16&0xffff<<shift, eight>>32<<shift)
}

// isTwoDigits reports whether four bytes are a colon, a number of two digits as most depths are, and the field's end.
func isTwoDigits(word uint32) bool {
	return byte(word) == ':' && byte(word>>8)-'0' <= 9 && byte(word>>16)-'0' <= 9 && (word>>24 == ':' || word>>24 == '\t')
}

// skipFields passes so many fields, from the colon before the first.
func skipFields(text []byte, i, fields int) int {
	for ; fields > 0 && i < len(text) && text[i] == ':'; fields-- {
		i = nextField(text, i+1)
	}
	return i
}

// mayBeZero reports whether a sample's likelihoods may all be 0. They are usually its last field.
func (f *fields) mayBeZero(sample []byte) bool {
	if n := len(sample); f.likelihoods == f.last {
		return n > 4 && string(sample[n-3:]) == "0,0" && sample[n-4]-'0' > 9
	}
	i := skipFields(sample, 3, f.likelihoods-1)
	return i+4 <= len(sample) && string(sample[i+1:i+4]) == "0,0"
}

// firstOf has, as its lowest bit, the top bit of the word's first byte that equals b.
func firstOf(word uint64, b byte) uint64 {
	const each = 0x0101_0101_0101_0101
	word ^= each * uint64(b)
	return (word - each) &^ word & (each << 7)
}

// nextTab returns the place of the first tab from i on, or the text's length. Fields are too
// short to repay the call of bytes.IndexByte.
func nextTab(text []byte, i int) int {
	for ; i+8 <= len(text); i += 8 {
		if found := firstOf(binary.LittleEndian.Uint64(text[i:i+8]), '\t'); found != 0 {
			return i + firstByte(found)
		}
	}
	for i < len(text) && text[i] != '\t' {
		i++
	}
	return i
}

// fieldEnds is firstOf for a tab or a colon in the eight bytes from i on, or 0 if there are fewer.
func fieldEnds(text []byte, i int) uint64 {
	if i+8 > len(text) {
		return 0
	}
	word := binary.LittleEndian.Uint64(text[i : i+8])
	return firstOf(word, ':') | firstOf(word, '\t')
}

func firstByte(found uint64) int { return bits.TrailingZeros64(found) >> 3 }

// nextField is nextTab for a tab or a colon.
func nextField(text []byte, i int) int {
	if found := fieldEnds(text, i); found != 0 {
		return i + firstByte(found)
	}
	for i < len(text) && text[i] != ':' && text[i] != '\t' {
		i++
	}
	return i
}
