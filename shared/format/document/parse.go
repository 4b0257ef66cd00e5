package document

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/demeflow/demeflow/shared/fault"
)

// The limits of a document. Values and text are counted after aliases are expanded.
const (
	MaxBytes   = 1 << 20
	MaxValues  = 100_000
	MaxDepth   = 32
	MaxAliases = 10_000
)

// Parse reads one YAML document, with its aliases and merge keys expanded.
func Parse(file string, text []byte) (*Node, error) {
	if len(text) > MaxBytes {
		return nil, fault.At(file, 0, "larger than the limit of %d bytes; check that it is the file you meant", MaxBytes)
	}
	marks, err := checkCharacters(file, text)
	if err != nil {
		return nil, err
	}
	root := &Node{File: file}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, syntaxError(file, text, err)
		}
		if doc.Content[0].ShortTag() == "!!null" {
			continue
		}
		if root.Kind != Null {
			return nil, fault.At(file, doc.Line, "a second YAML document starts here; keep one to a file")
		}
		root.Line = doc.Content[0].Line
		if err := (&expander{marks: marks}).fill(root, doc.Content[0], 0); err != nil {
			return nil, err
		}
	}
}

// checkCharacters gives a line to mistakes that the YAML library reports without one. It returns
// the line and column of each "!", which the library drops in silence before "(T1 < T2)".
func checkCharacters(file string, text []byte) (map[[2]int]bool, error) {
	marks, number := map[[2]int]bool{}, 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) {
			return nil, fault.At(file, number, "the text is not UTF-8; save the file with the UTF-8 encoding")
		}
		for column, c := range bytes.Runes(line) {
			if c == '!' {
				marks[[2]int{number, column + 1}] = true
			}
			if c < ' ' && c != '\t' && c != '\n' && c != '\r' || c >= 0x7f && c < 0xa0 {
				return nil, fault.At(file, number, "holds the control character %U; remove it, and save the file as plain UTF-8 text", c)
			}
		}
	}
	return marks, nil
}

var (
	libraryMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	grammarMessage = regexp.MustCompile(`^did not find expected (key|'-'|','|node content|<document start>)`)
)

func syntaxError(file string, text []byte, err error) error {
	parts := libraryMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1]) // 0 when the library gives none
	cause, remedy := Shorten(parts[2]), "check the indentation, colons, brackets and quotes from this line on"
	if line > 0 && grammarMessage.MatchString(cause) {
		line++ // The library counts from 0 in errors of grammar, and from 1 in errors of spelling.
	}
	if strings.Contains(cause, "expected key") || strings.Contains(cause, "'-' indicator") || strings.Contains(cause, "unknown anchor") {
		line = max(line, firstBadLine(text, parts[2]))
		remedy = "line this up with the lines of its level above, and check its quotes"
	}
	switch {
	case strings.Contains(cause, "max depth"):
		cause, remedy = "nested deeper than the limit of "+strconv.Itoa(MaxDepth)+" levels", "check the brackets"
	case strings.Contains(cause, "unknown anchor"), strings.Contains(cause, "alphabetic or numeric"):
		remedy = "a value that starts with * or & needs quotes, unless it is an alias"
	case strings.Contains(cause, "mapping values are not allowed"):
		remedy = "check the indentation, and put quotes around text that holds a colon"
	}
	number := 0
	for content := range bytes.Lines(text) {
		number++
		rest := bytes.TrimLeft(content, " ")
		if number < line-1 || len(bytes.TrimSpace(rest)) == 0 {
			continue
		}
		if rest[0] == '\t' && number >= line {
			return fault.At(file, number, "indented with a tab, which YAML forbids; indent with spaces")
		}
		if bytes.HasPrefix(rest, []byte("```")) {
			return fault.At(file, number, "a Markdown fence (```) is not YAML; delete the fences")
		}
		if bytes.Contains(content, []byte("\u00a0")) && number <= line+1 {
			return fault.At(file, number, "holds a no-break space (U+00A0), as pasted text often does; retype the spaces")
		}
	}
	return fault.At(file, max(line, 1), "not valid YAML: %s; %s", cause, remedy)
}

// firstBadLine finds the line at which an error appears, where the library names the start of the
// enclosing block. It gives 0 for a file too long to parse many times.
func firstBadLine(text []byte, cause string) int {
	if len(text) > 1<<16 {
		return 0
	}
	lines := bytes.SplitAfter(text, []byte("\n"))
	first := sort.Search(len(lines), func(i int) bool {
		err := yaml.Unmarshal(bytes.Join(lines[:i+1], nil), new(yaml.Node))
		return err != nil && strings.HasSuffix(err.Error(), cause)
	})
	return (first + 1) % (len(lines) + 1)
}

// An expander copies the library's tree within the limits.
type expander struct {
	values, aliases, text int
	marks                 map[[2]int]bool
}

func (e *expander) fill(n *Node, from *yaml.Node, depth int) error {
	if from.Kind == yaml.AliasNode {
		e.aliases++
		from = from.Alias
	}
	e.values++
	e.text += len(from.Value) + len(n.Name)
	switch {
	case e.aliases > MaxAliases:
		return fault.At(n.File, n.Line, "more than the limit of %d YAML aliases, counting those inside others; "+
			"use defaults or parameters instead", MaxAliases)
	case e.values > MaxValues, e.text > MaxBytes:
		return fault.At(n.File, n.Line, "more than the limit of %d values or %d bytes once aliases are expanded; make the model smaller",
			MaxValues, MaxBytes)
	case depth > MaxDepth:
		return fault.At(n.File, n.Line, "nested deeper than the limit of %d levels; "+
			"check the brackets, and that no alias refers to itself", MaxDepth)
	case e.marks[[2]int{from.Line, from.Column}] && (from.Style&yaml.TaggedStyle == 0 || !strings.HasPrefix(from.Tag, "!!")):
		return n.Errorf("YAML reads a leading ! as a tag; write not, or put quotes around the value")
	}
	switch from.Kind {
	case yaml.MappingNode:
		return e.fillMap(n, from, depth)
	case yaml.SequenceNode:
		n.Kind = List
		for i, item := range from.Content {
			child := &Node{File: n.File, Line: item.Line, Path: n.element(i)}
			if err := e.fill(child, item, depth+1); err != nil {
				return err
			}
			n.Items = append(n.Items, child)
		}
	default:
		if from.ShortTag() != "!!null" {
			n.Kind, n.Text = Scalar, from.Value
		}
	}
	return nil
}

func (e *expander) fillMap(n *Node, from *yaml.Node, depth int) error {
	n.Kind = Map
	lines := map[string]int{}
	var merged []*Node
	for i := 0; i < len(from.Content); i += 2 {
		key := from.Content[i]
		child := &Node{Name: key.Value, File: n.File, Line: key.Line, Path: n.child(key.Value)}
		if key.Kind != yaml.ScalarNode {
			return fault.At(n.File, key.Line, "a key must be a plain word; write it as key: value")
		}
		if first, ok := lines[key.Value]; ok {
			return child.Errorf("this key is already on line %d; keep one of the two", first)
		}
		lines[key.Value] = key.Line
		if err := e.fill(child, from.Content[i+1], depth+1); err != nil {
			return err
		}
		switch {
		case key.ShortTag() != "!!merge":
			n.Items = append(n.Items, child)
		case child.Kind == List:
			merged = child.Items
		default:
			merged = []*Node{child}
		}
	}
	for _, source := range merged {
		if source.Kind != Map {
			return source.Errorf("only a mapping can be merged, found %s; name the anchor of a mapping", source)
		}
		for _, item := range source.Items {
			if _, ok := lines[item.Name]; !ok {
				lines[item.Name] = item.Line
				n.Items = append(n.Items, item.placed(n.child(item.Name)))
			}
		}
	}
	return nil
}
