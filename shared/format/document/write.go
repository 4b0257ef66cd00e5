package document

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// YAML writes the tree in one fixed style, without comments or aliases. [Parse] reads it back unchanged.
func (n *Node) YAML() []byte {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(n.encoded(0)); err != nil {
		panic("document: " + err.Error()) // Every tree has a YAML form, and a buffer takes every write.
	}
	return out.Bytes()
}

func (n *Node) encoded(depth int) *yaml.Node {
	out := &yaml.Node{Kind: yaml.SequenceNode}
	switch n.Kind {
	case Null:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	case Scalar:
		return scalar(n.Text)
	case Map:
		out.Kind = yaml.MappingNode
	case List:
	}
	nested := slices.ContainsFunc(n.Items, func(item *Node) bool { return item.Kind == Map || item.Kind == List && len(item.Items) > 2 })
	if !nested && (depth > 1 || n.Kind == List) {
		out.Style = yaml.FlowStyle
	}
	for _, item := range n.Items {
		if n.Kind == Map {
			out.Content = append(out.Content, scalar(item.Name))
		}
		out.Content = append(out.Content, item.encoded(depth+1))
	}
	return out
}

// scalar leaves numbers bare, and quotes the words that some YAML reader takes for something else.
func scalar(text string) *yaml.Node {
	out := &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	special := []string{"", "~", "null", "<<", "=", "yes", "no", "on", "off"}
	if slices.Contains(special, strings.ToLower(text)) || strings.ContainsAny(text, "\n\r\t\u0085\u2028\u2029\ufeff") {
		out.Style = yaml.DoubleQuotedStyle
	}
	return out
}
