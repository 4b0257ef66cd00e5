package variant

import (
	"bytes"
	"encoding/binary"
	"math"
)

// The types of BCF's values.
const (
	bcfInt8   = 1
	bcfInt16  = 2
	bcfInt32  = 3
	bcfFloat  = 5
	bcfString = 7
)

var bcfWidths = [16]int{bcfInt8: 1, bcfInt16: 2, bcfInt32: 4, bcfFloat: 4, bcfString: 1}

// What [vector.at] returns for a dot, and for the padding after a short vector.
const (
	absent = math.MinInt32
	padded = math.MinInt32 + 1
)

// A vector is count values of one type, for the site or for each sample in turn.
type vector struct {
	kind  byte
	count int
	data  []byte
}

// at returns a value as a whole number.
func (v *vector) at(i int) int32 {
	switch v.kind {
	case bcfInt8:
		return widen(int32(int8(v.data[i])), math.MinInt8)
	case bcfInt16:
		return widen(int32(int16(binary.LittleEndian.Uint16(v.data[2*i:]))), math.MinInt16)
	case bcfInt32:
		return int32(binary.LittleEndian.Uint32(v.data[4*i:]))
	case bcfFloat:
		if x := v.float(i); !math.IsNaN(x) {
			return int32(min(max(x, -mostReads), mostReads))
		}
	}
	return absent
}

func widen(x, least int32) int32 {
	if x <= least+1 {
		return x - least + absent
	}
	return x
}

// float returns a value, or NaN for a dot or padding.
func (v *vector) float(i int) float64 {
	if v.kind == bcfFloat {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(v.data[4*i:])))
	}
	if x := v.at(i); x > padded {
		return float64(x)
	}
	return math.NaN()
}

// text returns a sample's string, or the site's for sample 0.
func (v *vector) text(sample int) []byte {
	if v.kind != bcfString {
		return nil
	}
	return bytes.TrimRight(v.data[sample*v.count:][:v.count], "\x00")
}

// sum adds a sample's values. It is -1 when there are none.
func (v *vector) sum(sample int) int32 {
	if v.kind == bcfString { // as ipyrad declares CATG
		total, _ := sum(v.text(sample), 0)
		return total
	}
	if v.count == 0 || v.at(sample*v.count) < 0 {
		return -1
	}
	total := int32(0)
	for i := range v.count {
		total = min(total+min(max(v.at(sample*v.count+i), 0), mostReads), mostReads)
	}
	return total
}

// flat reports whether a sample has several values that are all equal, and whether they are 0.
func (v *vector) flat(sample int) (flat, zero bool) {
	if v.count < 2 {
		return false, false
	}
	first := v.float(sample * v.count)
	for i := 1; i < v.count; i++ {
		if x := v.float(sample*v.count + i); x != first && (i == 1 || !math.IsNaN(x)) {
			return false, false
		}
	}
	return true, first == 0
}

// A cursor reads typed values. Past the end, or after a bad type, it is broken and gives empty ones.
type cursor struct {
	rest   []byte
	broken bool
}

func (c *cursor) take(n int64) []byte {
	if c.broken = c.broken || n < 0 || n > int64(len(c.rest)); c.broken {
		return nil
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

// vector reads a type, and then its values so many times over.
func (c *cursor) vector(times int) vector {
	head := c.take(1)
	if c.broken {
		return vector{}
	}
	v := vector{kind: head[0] & 15, count: int(head[0] >> 4)}
	if v.count == 15 {
		v.count = int(c.integer())
	}
	c.broken = c.broken || v.count != 0 && bcfWidths[v.kind] == 0
	if v.data = c.take(int64(v.count) * int64(bcfWidths[v.kind]) * int64(times)); c.broken {
		return vector{}
	}
	return v
}

// integer reads a single whole number from 0 up.
func (c *cursor) integer() int32 {
	if c.broken = c.broken || len(c.rest) == 0 || c.rest[0] < 0x10|bcfInt8 || c.rest[0] > 0x10|bcfInt32; !c.broken {
		if v := c.vector(1); !c.broken && v.at(0) >= 0 {
			return v.at(0)
		}
	}
	c.broken = true
	return 0
}
