package contracts

import "github.com/vmihailenco/msgpack/v5/msgpcode"

// maxDepth is twice the nesting of any message.
const maxDepth = 20

// maxValues bounds what decoding allocates, since one byte can stand for a whole struct.
func maxValues(m Message) int {
	if _, ok := m.(interface{ large() }); ok {
		return 1 << 25
	}
	return 1 << 19
}

// Screen checks that data is one msgpack value within the limits of m's kind. The msgpack library
// recurses without limit and allocates whatever a length claims, so nothing reaches it unscreened.
func Screen(data []byte, m Message) error {
	if len(data) > MaxBody {
		return Reject(Oversized, "the message has %d bytes, and the limit is %d", len(data), MaxBody)
	}
	var open [maxDepth]int // values still to come at each level
	open[0] = 1
	values, limit := 1, maxValues(m)
	for depth := 0; depth >= 0; {
		if open[depth] == 0 {
			depth--
			continue
		}
		open[depth]--
		size, children, ok := measure(data)
		if !ok {
			return Reject(Malformed, "the message is cut short, or is not msgpack")
		}
		data = data[size:]
		if children == 0 {
			continue
		}
		if depth++; depth == maxDepth {
			return Reject(TooDeep, "the message is nested %d levels deep or more", maxDepth)
		}
		if values += children; values > limit {
			return Reject(Oversized, "the message has more than %d values", limit)
		}
		open[depth] = children
	}
	if len(data) > 0 {
		return Reject(Malformed, "%d bytes follow the message", len(data))
	}
	return nil
}

// measure returns the bytes that the value at the start of data takes, apart from the values inside
// it, and how many of those there are. Extension types are in no message, and are refused.
func measure(data []byte) (size, children int, ok bool) {
	if len(data) == 0 {
		return 0, 0, false
	}
	// A length of `width` bytes follows the code, and counts either bytes or children.
	var width, bytesEach, childrenEach int
	switch c := data[0]; {
	case msgpcode.IsFixedNum(c), c == msgpcode.Nil, c == msgpcode.False, c == msgpcode.True:
	case msgpcode.IsFixedMap(c):
		children = 2 * int(c&msgpcode.FixedMapMask)
	case msgpcode.IsFixedArray(c):
		children = int(c & msgpcode.FixedArrayMask)
	case msgpcode.IsFixedString(c):
		size = int(c & msgpcode.FixedStrMask)
	case c >= msgpcode.Bin8 && c <= msgpcode.Bin32:
		width, bytesEach = 1<<(c-msgpcode.Bin8), 1
	case c >= msgpcode.Str8 && c <= msgpcode.Str32:
		width, bytesEach = 1<<(c-msgpcode.Str8), 1
	case c == msgpcode.Float, c == msgpcode.Double:
		size = 4 << (c - msgpcode.Float)
	case c >= msgpcode.Uint8 && c <= msgpcode.Int64:
		size = 1 << ((c - msgpcode.Uint8) % 4)
	case c == msgpcode.Array16, c == msgpcode.Array32:
		width, childrenEach = 2<<(c-msgpcode.Array16), 1
	case c == msgpcode.Map16, c == msgpcode.Map32:
		width, childrenEach = 2<<(c-msgpcode.Map16), 2
	default:
		return 0, 0, false
	}
	if 1+width > len(data) {
		return 0, 0, false
	}
	var length uint64
	for _, b := range data[1 : 1+width] {
		length = length<<8 | uint64(b)
	}
	if length > uint64(len(data)) {
		return 0, 0, false
	}
	size += 1 + width + bytesEach*int(length)
	children += childrenEach * int(length)
	return size, children, size+children <= len(data)
}
