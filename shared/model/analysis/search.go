package analysis

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/demeflow/demeflow/shared/format/document"
	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/model/prior"
)

// SearchKey names the section, and the method that it asks for.
const SearchKey = "search"

// MaxSearched is the most populations in a search.
const MaxSearched = 8

// FeatureKinds are the values of search.features. Gene flow is migration and pulses.
var FeatureKinds = []string{
	"size_change", "growth", "founder", "gene_flow", "migration", "pulse", "unsampled_source", "size_cv", "migration_cv", "ancestral_error",
}

// Search holds the `search` keys.
type Search struct {
	Sizes, Times, Migration *Range // nil where the data are to set it
	Tree                    string // Newick
	Features                []string
	Effort                  float64
}

// A Range is a prior, as its text and its bounds.
type Range struct {
	Text      string
	Low, High float64
}

// Words describes the prior.
func (r Range) Words() string {
	n, _ := document.Parse("", []byte(r.Text)) // The text was read, or written, as a prior.
	n.Name = "x"
	joint, _ := prior.Read(&document.Reader{}, []*document.Node{n}, nil)
	return joint.Free[0].String()
}

func (a *Analysis) readSearch(r *document.Reader, n *document.Node) {
	if n == nil {
		return
	}
	if a.root.Get("demography") != nil || a.root.Get("models") != nil {
		r.Fail(n, "takes the place of demography and models; keep one of them")
	}
	if !n.Is(document.Null) {
		r.Keys(n, sections["search"]...)
	}
	s := &Search{Tree: r.Text(n.Get("tree")), Effort: cmp.Or(r.Float(n.Get("effort"), 0.01, 1000), 1), Features: FeatureKinds}
	s.Sizes = readRange(r, n.Get("sizes"), 1e12)
	s.Times = readRange(r, n.Get("times"), 1e12)
	s.Migration = readRange(r, n.Get("migration"), 0.25)
	if features := n.Get("features"); features != nil {
		s.Features = nil
		for _, item := range document.OneOrMore(features) {
			s.Features = append(s.Features, r.Choice(item, FeatureKinds...))
		}
		if slices.Contains(s.Features, "gene_flow") {
			s.Features = append(s.Features, "migration", "pulse")
		}
	}
	for _, sample := range r.Entries(a.root.Get("samples")) {
		if time := sample.Get("time"); time != nil && time.Text != "0" {
			r.Fail(time, "a search takes samples of the present only; write a demography for ancient ones")
		}
	}
	a.Search = s
}

func readRange(r *document.Reader, n *document.Node, most float64) *Range {
	if n == nil || r.Err != nil {
		return nil
	}
	if !n.Is(document.Map) {
		r.Fail(n, "found %s; write a prior, such as {loguniform: [100, 1e6]}", n)
		return nil
	}
	joint, _ := prior.Read(r, []*document.Node{n}, nil)
	if r.Err != nil {
		return nil
	}
	p := joint.Free[0]
	if p.Low < 0 || p.High > most {
		r.Fail(n, "the bounds must lie from 0 to %g; narrow them", most)
	}
	return &Range{Text: oneLine(n), Low: max(p.Low, 1e-4*p.High*oneIf(p.Low == 0)), High: p.High}
}

func oneIf(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

// oneLine writes a node in YAML's flow style.
func oneLine(n *document.Node) string {
	var items []string
	for _, item := range n.Items {
		items = append(items, oneLine(item))
		if n.Kind == document.Map {
			items[len(items)-1] = strconv.Quote(item.Name) + ": " + items[len(items)-1]
		}
	}
	switch n.Kind {
	case document.Map:
		return "{" + strings.Join(items, ", ") + "}"
	case document.List:
		return "[" + strings.Join(items, ", ") + "]"
	case document.Null:
		return "null"
	}
	return strconv.Quote(n.Text)
}

// A Frame is an analysis without its demography, in which a program can write others.
type Frame struct {
	Sketch *demography.Sketch // the model's own; nil for a search
	Names  []string           // of its parameters

	parameters []string
	rest       *document.Node
}

// Frame returns the frame of one model: its parameters and constraints, and the analysis's samples, genome and data.
func (a *Analysis) Frame(model int) *Frame {
	m, root := &a.Models[model], a.resolved()
	f := &Frame{rest: root}
	if m.graph != nil {
		f.Sketch = m.graph.Sketch()
	}
	constraints := &document.Node{Kind: document.List}
	for _, owner := range []*document.Node{root, root.Get("models", m.Name)} {
		if n := owner.Get("parameters"); n != nil {
			for _, item := range n.Items {
				f.Names = append(f.Names, item.Name)
				f.parameters = append(f.parameters, item.Name+": "+oneLine(item))
			}
		}
		if n := owner.Get("constraints"); !n.Is(document.Null) {
			constraints.Items = append(constraints.Items, document.OneOrMore(n)...)
		}
	}
	for _, key := range []string{"description", "parameters", "constraints", "demography", "models", "search"} {
		f.rest = f.rest.With(nil, key)
	}
	if a.Search != nil {
		f.rest = f.rest.With(nil, "inference")
	}
	if len(constraints.Items) > 0 {
		f.rest = f.rest.With(constraints, "constraints")
	}
	return f
}

// Fill returns an analysis with more parameters, each as "name: value", a demography, and some keys such as genome.size_cv set.
func (f *Frame) Fill(parameters []string, graph *demography.Sketch, set [][2]string) string {
	rest := f.rest
	for _, entry := range set {
		rest = rest.With(document.Word(entry[1]), strings.Split(entry[0], ".")...)
	}
	var text strings.Builder
	text.WriteString("parameters:\n")
	for _, line := range slices.Concat(f.parameters, parameters) {
		text.WriteString("  " + line + "\n")
	}
	text.WriteString("demography: " + graph.YAML() + "\n")
	for _, item := range rest.Items {
		text.WriteString(item.Name + ": " + oneLine(item) + "\n")
	}
	return text.String()
}

// Tidy rewrites a filled frame for people to read, under a description.
func Tidy(text, description string) ([]byte, error) {
	a, err := Parse("", []byte(text))
	if err != nil {
		return nil, err
	}
	a.root = a.root.With(document.Word(description), "description")
	return a.Resolved(), nil
}

func (s *Search) describe() []string {
	kinds := slices.DeleteFunc(slices.Clone(s.Features), func(kind string) bool { return kind == "gene_flow" })
	sentences := []string{"Histories are searched and averaged. They may have: " + cmp.Or(strings.Join(kinds, ", "), "no features") + "."}
	if s.Tree != "" {
		sentences = append(sentences, "The tree is "+s.Tree)
	}
	for i, r := range []*Range{s.Sizes, s.Times, s.Migration} {
		what := []string{"sizes", "times", "migration rates"}[i]
		if r == nil {
			sentences = append(sentences, "The range of "+what+" follows from the data's diversity.")
		} else {
			sentences = append(sentences, "The prior of "+what+" is "+r.Words()+".")
		}
	}
	return sentences
}
