// Package random provides keyed streams of random numbers, so that a result depends on
// the seed and on what is being drawn, never on threads or on the order of work.
package random

import "math/bits"

// A Stream is a wyrand generator (Wang Yi): a counter and one multiplication, small enough
// to inline and to live in a register. It is a math/rand/v2 Source, so rand.New(&s) and
// gonum's distributions accept it.
type Stream struct {
	state uint64
	// Streams share one cycle of 2⁶⁴ counters. The salt keeps the outputs of two streams
	// unrelated even where their counters overlap.
	salt uint64
}

// New returns the stream for a seed and the keys that name its use, such as round, draw and block.
func New(seed uint64, keys ...uint64) Stream {
	a, b := mix(seed+0x9e3779b97f4a7c15), mix(^seed)
	for _, key := range keys {
		a = mix(a + 0x9e3779b97f4a7c15 + mix(key))
		b = mix(b ^ a)
	}
	return Stream{state: a, salt: 0xe7037ed1a0b428db ^ b>>32}
}

// mix is the finaliser of SplitMix64 (Steele, Lea & Flood 2014).
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

const increment = 0xa0761d6478bd642f

// Skip passes over n values of Uint64.
func (s *Stream) Skip(n int) { s.state += uint64(n) * increment }

// Uint64 returns 64 random bits.
func (s *Stream) Uint64() uint64 {
	s.state += increment
	hi, lo := bits.Mul64(s.state, s.state^s.salt)
	return hi ^ lo
}

// Float64 returns a uniform number in [0, 1).
func (s *Stream) Float64() float64 { return float64(int64(s.Uint64()>>11)) * 0x1p-53 }

// IntN returns a uniform integer in [0, n). Its bias, n/2⁶⁴, is beyond any test.
func (s *Stream) IntN(n int) int {
	hi, _ := bits.Mul64(s.Uint64(), uint64(n))
	return int(hi)
}
