// Package document reads YAML into a small tree whose nodes know their file, line and key.
//
// Scalars stay text until a key asks for a type, so NA, N, no and 1e-8 mean what the user wrote.
package document

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/demeflow/demeflow/shared/fault"
)

// A Kind is the shape of a node.
type Kind int

// The shapes of YAML.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// A Node is a value in a document. A nil Node is a key that was left out.
type Node struct {
	Kind  Kind
	Name  string  // its key, in a Map
	Text  string  // of a Scalar
	Items []*Node // of a List or Map, in the file's order

	File string // empty for a value from the command line
	Line int
	Path string // as in "demography.demes[2].name", counting from 1
}

// Get follows keys down through maps, and returns nil where there is none.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		if n == nil || n.Kind != Map {
			return nil
		}
		i := slices.IndexFunc(n.Items, func(item *Node) bool { return item.Name == key })
		if i < 0 {
			return nil
		}
		n = n.Items[i]
	}
	return n
}

// Is reports whether the node is present and of a kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// With returns a copy of a map in which keys lead to value, or to nothing if value is nil.
// Maps are made on the way where there are none. Nodes off the way are shared.
func (n *Node) With(value *Node, keys ...string) *Node {
	if value == nil && n.Get(keys...) == nil {
		return n
	}
	parent := *n
	if parent.Kind != Map {
		parent.Kind, parent.Text, parent.Items = Map, "", nil
	}
	name := keys[0]
	if len(keys) > 1 {
		child := parent.Get(name)
		if child == nil {
			child = &Node{Path: parent.child(name)}
		}
		value = child.With(value, keys[1:]...)
	} else if value != nil {
		value = value.placed(parent.child(name))
	}
	parent.Items = slices.Clone(parent.Items)
	i := slices.IndexFunc(parent.Items, func(item *Node) bool { return item.Name == name })
	switch {
	case value == nil:
		parent.Items = slices.Delete(parent.Items, i, i+1)
	case i < 0:
		value.Name = name
		parent.Items = append(parent.Items, value)
	default:
		value.Name = name
		parent.Items[i] = value
	}
	return &parent
}

// placed copies a tree to another path.
func (n *Node) placed(path string) *Node {
	c := *n
	c.Path, c.Items = path, make([]*Node, len(n.Items))
	for i, item := range n.Items {
		if n.Kind == Map {
			c.Items[i] = item.placed(c.child(item.Name))
		} else {
			c.Items[i] = item.placed(c.element(i))
		}
	}
	return &c
}

func (n *Node) child(name string) string {
	if n.Path == "" {
		return Shorten(name)
	}
	return n.Path + "." + Shorten(name)
}

func (n *Node) element(i int) string { return n.Path + "[" + strconv.Itoa(i+1) + "]" }

// Errorf reports a mistake at the node. The text gives the cause, then the remedy.
func (n *Node) Errorf(format string, args ...any) error {
	cause := fmt.Errorf(format, args...)
	switch {
	case n.Path == "":
		return fault.At(n.File, n.Line, "%w", cause)
	case n.File == "":
		return fault.Usage("%s, from the command line: %w", n.Path, cause)
	}
	return fault.At(n.File, n.Line, "%s: %w", n.Path, cause)
}

// String says what was found, for a message.
func (n *Node) String() string {
	if n.Kind == Scalar {
		return strconv.Quote(Shorten(n.Text))
	}
	return [...]string{Null: "nothing", List: "a list", Map: "a mapping"}[n.Kind]
}

// Shorten keeps a user's text to a length that suits a message.
func Shorten(text string) string {
	const most = 80
	count := 0
	for i := range text {
		count++
		if count > most {
			return text[:i] + "…"
		}
	}
	return text
}

// Word returns a scalar that comes from no file.
func Word(text string) *Node { return &Node{Kind: Scalar, Text: text} }

// Words returns a list of scalars that comes from no file.
func Words(texts []string) *Node {
	n := &Node{Kind: List}
	for _, text := range texts {
		n.Items = append(n.Items, Word(text))
	}
	return n
}
