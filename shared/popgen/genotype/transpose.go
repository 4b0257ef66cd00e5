package genotype

// Transpose exchanges bit j of word i with bit i of word j, turning columns into haplotypes or back.
// It swaps ever smaller squares (Warren 2012, Hacker's Delight, 7-3), three sizes at a time so that
// eight words stay in registers.
func Transpose(m *[64]uint64) {
	for i := range 8 {
		a, b, c, d, e, f, g, h := m[i], m[i+8], m[i+16], m[i+24], m[i+32], m[i+40], m[i+48], m[i+56]
		a, e, b, f = swap(a, e, b, f, 32, 0x00000000ffffffff)
		c, g, d, h = swap(c, g, d, h, 32, 0x00000000ffffffff)
		a, c, b, d = swap(a, c, b, d, 16, 0x0000ffff0000ffff)
		e, g, f, h = swap(e, g, f, h, 16, 0x0000ffff0000ffff)
		m[i], m[i+8], m[i+16], m[i+24] = swap(a, b, c, d, 8, 0x00ff00ff00ff00ff)
		m[i+32], m[i+40], m[i+48], m[i+56] = swap(e, f, g, h, 8, 0x00ff00ff00ff00ff)
	}
	for i := 0; i < 64; i += 8 {
		r := (*[8]uint64)(m[i:])
		a, b, c, d, e, f, g, h := r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7]
		a, e, b, f = swap(a, e, b, f, 4, 0x0f0f0f0f0f0f0f0f)
		c, g, d, h = swap(c, g, d, h, 4, 0x0f0f0f0f0f0f0f0f)
		a, c, b, d = swap(a, c, b, d, 2, 0x3333333333333333)
		e, g, f, h = swap(e, g, f, h, 2, 0x3333333333333333)
		r[0], r[1], r[2], r[3] = swap(a, b, c, d, 1, 0x5555555555555555)
		r[4], r[5], r[6], r[7] = swap(e, f, g, h, 1, 0x5555555555555555)
	}
}

// swap exchanges the high part of each field of a with the low part of b's, and likewise c and d.
func swap(a, b, c, d uint64, width uint, low uint64) (_, _, _, _ uint64) {
	s, t := (a>>width^b)&low, (c>>width^d)&low
	return a ^ s<<width, b ^ s, c ^ t<<width, d ^ t
}
