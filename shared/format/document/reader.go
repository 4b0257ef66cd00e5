package document

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/demeflow/demeflow/shared/fault"
)

// A Reader gives types to nodes and keeps the first mistake, so that a schema reads as a list of keys.
// Each method returns its zero value for a nil or mistaken node.
type Reader struct{ Err error }

// Fail records a mistake at a node, unless there is an earlier one.
func (r *Reader) Fail(n *Node, format string, args ...any) {
	if r.Err == nil {
		r.Err = n.Errorf(format, args...)
	}
}

// Entries returns the values of a map whose keys the user chooses.
func (r *Reader) Entries(n *Node) []*Node { return r.items(n, Map, "a mapping, written as key: value") }

// List returns the items of a list.
func (r *Reader) List(n *Node) []*Node { return r.items(n, List, "a list, written as [a, b]") }

func (r *Reader) items(n *Node, kind Kind, want string) []*Node {
	if n == nil {
		return nil
	}
	if n.Kind != kind {
		r.Fail(n, "found %s; it must be %s", n, want)
		return nil
	}
	return n.Items
}

// OneOrMore returns the items of a list, or else the node itself.
func OneOrMore(n *Node) []*Node {
	switch {
	case n == nil:
		return nil
	case n.Kind == List:
		return n.Items
	}
	return []*Node{n}
}

// Keys checks that a node is a map with no other keys than these.
func (r *Reader) Keys(n *Node, keys ...string) {
	for _, item := range r.Entries(n) {
		if r.Err != nil || slices.Contains(keys, item.Name) {
			continue
		}
		switch {
		case item.Kind == Null && strings.Contains(item.Name, ":"):
			r.Fail(item, "unknown key; put a space after the colon")
		case item.Kind == Null && strings.Contains(item.Name, ")"):
			r.Fail(item, "unknown key, cut from the value before it by a comma; put quotes around that expression")
		case item.Kind == Null && strings.IndexAny(item.Name, "0123456789") == 0:
			r.Fail(item, "unknown key, cut from the value before it by a comma; write numbers as 10000 or 0.5")
		default:
			r.Fail(item, "unknown key %q; the nearest valid key is %q (valid here: %s)",
				Shorten(item.Name), fault.Nearest(item.Name, keys), strings.Join(keys, ", "))
		}
	}
}

// Need returns the value of a key that must be present. The remedy says what to add.
func (r *Reader) Need(n *Node, key, remedy string) *Node {
	value := n.Get(key)
	if value == nil && n != nil {
		r.Fail(n, "%s is missing; add %s", key, remedy)
	}
	return value
}

// Text returns a scalar as it was written.
func (r *Reader) Text(n *Node) string {
	if n == nil {
		return ""
	}
	if n.Kind != Scalar {
		r.Fail(n, "found %s; it must be a single value", n)
	}
	return n.Text
}

// Texts returns a scalar, or each scalar of a list.
func (r *Reader) Texts(n *Node) []string {
	var texts []string
	for _, item := range OneOrMore(n) {
		texts = append(texts, r.Text(item))
	}
	return texts
}

// Choice returns one of a few words.
func (r *Reader) Choice(n *Node, words ...string) string {
	text := r.Text(n)
	if n != nil && !slices.Contains(words, text) {
		r.Fail(n, "%s is not known; write %s", n, Alternatives(words))
		return ""
	}
	return text
}

// Bool reads true or false, also as yes or no.
func (r *Reader) Bool(n *Node) bool {
	switch strings.ToLower(r.Text(n)) {
	case "true", "yes":
		return true
	case "false", "no":
		return false
	}
	if n != nil {
		r.Fail(n, "found %s; write true or false", n)
	}
	return false
}

var decimal = regexp.MustCompile(`^[-+]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// Number reads a finite decimal number such as 10000, 10_000 or 1e4.
func Number(text string) (float64, bool) {
	text = strings.TrimSpace(text)
	x, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	return x, err == nil && decimal.MatchString(text)
}

// Float returns a number from low to high.
func (r *Reader) Float(n *Node, low, high float64) float64 {
	if n == nil {
		return 0
	}
	x, ok := Number(n.Text)
	if !ok || x < low || x > high {
		r.Fail(n, "found %s; it must be a number from %g to %g, with a point for decimals", n, low, high)
		return 0
	}
	return x
}

// Int returns a whole number from low to high. It may be written as 1e6.
func (r *Reader) Int(n *Node, low, high int) int {
	if n == nil {
		return 0
	}
	x, ok := Number(n.Text)
	if !ok || x != math.Trunc(x) || x < float64(low) || x > float64(high) {
		r.Fail(n, "found %s; it must be a whole number from %d to %d, without commas", n, low, high)
		return 0
	}
	return int(x)
}

// Alternatives joins words as "a, b or c".
func Alternatives(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return fmt.Sprintf("%s or %s", strings.Join(words[:len(words)-1], ", "), words[len(words)-1])
}
