package document_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/demeflow/demeflow/shared/format/document"
	"github.com/demeflow/demeflow/shared/testkit"
)

// Services read the user's words back from what YAML writes, so none may change on the way.
func TestAnyTextSurvivesWriting(t *testing.T) {
	awkward := rapid.SampledFrom([]string{"", "~", "NULL", "<<", "! x", "*a", "a: b", "a, b", "# c", " a ", "010", "a\n\n b\n", "---", "?",
		"a?b", "[", "'"})
	word := rapid.OneOf(awkward, rapid.String())
	testkit.Property(t, func(t *rapid.T) {
		key, text := word.Draw(t, "key"), word.Draw(t, "text")
		root := (&document.Node{}).With(document.Word(text), "block", key).With(document.Word(text), "in", "flow",
			key).With(document.Words([]string{text}), "list")
		back, err := document.Parse("a.yaml", root.YAML())
		if err != nil {
			t.Fatalf("%v in\n%s", err, root.YAML())
		}
		for _, n := range []*document.Node{back.Get("block", key), back.Get("in", "flow", key), back.Get("list").Items[0]} {
			if !n.Is(document.Scalar) || n.Text != text {
				t.Fatalf("got %+v from\n%s", n, root.YAML())
			}
		}
	})
}

func TestMergeKeysYieldToOwnKeysAndToEarlierMerges(t *testing.T) {
	root, err := document.Parse("a.yaml", []byte("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}\n"))
	if err != nil {
		t.Fatal(err)
	}
	if got := root.Get("c", "x").Text + root.Get("c", "y").Text + root.Get("c", "z").Text; got != "312" {
		t.Errorf("x, y and z are %s, want 312", got)
	}
}
