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

// scanCommon reads samples with any further fields, of which one may be the depth. It leaves a call
// that may have nothing behind it, other than by a depth of 0.
func (r *vcfRecord) scanCommon(s, at, depthField int) (int, int) {
	const tabbed, continued = 0x0930_7c30, 0x3a30_7c30 // "0|0\t" and "0|0:"
	c, f, text, starts := &r.calls, &r.fields, r.samples, r.starts
	// Without a depth, other fields may show that a call has no reads. PL shows it in a way that is seen here.
	needsDepth := depthField > 0 || !f.scaled && f.likelihoods+f.quality > 0
	var ones, dots, slashes uint64
	for s+1 < len(starts) && at+4 <= len(text) {
		o, d, slash, rest := decode(uint64(binary.LittleEndian.Uint32(text[at:])) | tabbed<<32)
		if uint32(rest) != tabbed && uint32(rest) != continued {
			break
		}
		i, depth := at+3, int32(-1)
		if depthField > 0 {
			for field := 1; field < depthField && i < len(text) && text[i] == ':'; field++ {
				i = nextField(text, i+1)
			}
			if i+4 <= len(text) && isTwoDigits(binary.LittleEndian.Uint32(text[i:])) {
				depth, i = int32(10*(text[i+1]-'0')+text[i+2]-'0'), i+3
			} else if i < len(text) && text[i] == ':' {
				depth, i = sum(text, i+1)
			}
			c.Depth[s] = depth
			if depth == 0 {
				d = 1
			}
		}
		end := nextTab(text, i)
		if d == 0 && (depth < 0 && needsDepth || f.likelihoods > 0 && f.mayBeZero(text[at:end])) {
			break
		}
		starts[s], at = int32(at), end+1
		shift := uint(2*s) & 63
		ones, dots, slashes = ones|(o|o>>15)&3<<shift, dots|(d|d>>15)&3<<shift, slashes|slash<<shift
		s++
		if s%32 == 0 {
			c.add(s/32-1, ones, dots, slashes)
			ones, dots, slashes = 0, 0, 0
		}
	}
	c.add(s/32, ones, dots, slashes)
	return s, at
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
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && text[i] != '\t' {
		i++
	}
	return i
}

// nextField is nextTab for a tab or a colon.
func nextField(text []byte, i int) int {
	if i+8 <= len(text) {
		word := binary.LittleEndian.Uint64(text[i : i+8])
		if found := firstOf(word, ':') | firstOf(word, '\t'); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && text[i] != ':' && text[i] != '\t' {
		i++
	}
	return i
}
