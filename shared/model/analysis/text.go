package analysis

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/document"
)

// Resolved returns the analysis as self-contained YAML: graphs inlined, overrides applied and the seed stated. [Parse] reads it
// back to the same analysis, as if every file lay beside it: a folder can name its owner and their project, and this text is
// for others to read.
func (a *Analysis) Resolved() []byte { return a.resolved().YAML() }

// Listing returns Resolved without the description, for a page that shows that apart.
func (a *Analysis) Listing() []byte { return a.resolved().With(nil, "description").YAML() }

func (a *Analysis) resolved() *document.Node {
	return a.canonical(func(path string) string {
		if path == "-" {
			return path
		}
		return "./" + filepath.Base(path)
	})
}

// Essence returns Resolved without what changes no number: it has no description, and one name in place of every file's.
func (a *Analysis) Essence() []byte { return a.canonical(anyFile).With(nil, "description").YAML() }

func anyFile(string) string { return "./file" }

// Has reports whether the file or an override gives a key such as "data.min_mac".
func (a *Analysis) Has(key string) bool { return a.root.Get(strings.Split(key, ".")...) != nil }

// Choice returns the value of a key that must be one of a few words, or nothing if the key is absent or mistaken.
func (a *Analysis) Choice(key string, words ...string) (string, error) {
	var r document.Reader
	word := r.Choice(a.root.Get(strings.Split(key, ".")...), words...)
	return word, r.Err
}

// canonical puts the keys whose order means nothing into one order.
func (a *Analysis) canonical(rewrite func(path string) string) *document.Node {
	root := mapPaths(a.root, rewrite).With(document.Word(strconv.FormatUint(a.Seed, 10)), "seed")
	sorted := func(n *document.Node, order []string) *document.Node {
		c := *n
		c.Items = slices.SortedStableFunc(slices.Values(n.Items), func(x, y *document.Node) int {
			return slices.Index(order, x.Name) - slices.Index(order, y.Name)
		})
		return &c
	}
	for _, name := range []string{"genome", "data", "inference"} {
		if n := root.Get(name); n != nil {
			root = root.With(sorted(n, sections[name]), name)
		}
	}
	return sorted(root, sections[""])
}

// With returns a copy in which one key, such as "genome.loci" or "samples.pop1", has another value,
// given as YAML. "parameters.T" changes T in every model that has it: a number fixes a free parameter.
func (a *Analysis) With(key, value string) (*Analysis, error) {
	n, err := document.Parse("", []byte(value))
	if err != nil {
		return nil, fault.Usage("the value for %s: %w", key, err)
	}
	if n.Kind == document.Null {
		return nil, fault.Usage("%s has no value; write it as %[1]s=VALUE", key)
	}
	keys := strings.Split(key, ".")
	root := a.root
	switch old := root.Get(keys...); {
	case len(keys) == 2 && keys[0] == "parameters":
		if root, err = a.withParameter(keys[1], n); err != nil {
			return nil, err
		}
	case len(keys) == 2 && keys[0] == "samples" && old.Is(document.Map) && n.Kind == document.Scalar:
		root = root.With(n, append(keys, "individuals")...)
	case old.Get("mean") != nil && n.Kind == document.Scalar:
		root = root.With(n, append(keys, "mean")...)
	default:
		root = withExpanded(root, keys).With(n, keys...)
	}
	return build(a.File, root, a.bare)
}

// withExpanded turns the short form of a rate or a sample into the long one, if keys lead inside it.
func withExpanded(root *document.Node, keys []string) *document.Node {
	if len(keys) != 3 || !root.Get(keys[:2]...).Is(document.Scalar) {
		return root
	}
	switch short := root.Get(keys[:2]...); {
	case keys[0] == "samples":
		return root.With(short, keys[0], keys[1], "individuals")
	case keys[0] == "genome" && strings.HasSuffix(keys[1], "_rate") && keys[2] != "map":
		return root.With(short, keys[0], keys[1], "mean")
	}
	return root
}

func (a *Analysis) withParameter(name string, value *document.Node) (*document.Node, error) {
	root := a.root
	var names []string
	for _, owner := range modelKeys(root) {
		keys := append(owner, "parameters")
		if parameters := root.Get(keys...); parameters != nil {
			for _, item := range parameters.Items {
				names = append(names, item.Name)
			}
			if parameters.Get(name) != nil {
				root = root.With(value, append(keys, name)...)
			}
		}
	}
	switch {
	case len(names) == 0:
		return nil, fault.At(a.File, 0, "has no parameters, so %q cannot be set; define it under parameters", name)
	case root == a.root:
		return nil, fault.At(a.File, 0, "has no parameter %q; the nearest is %q", name, fault.Nearest(name, names))
	}
	return root, nil
}

// Errorf reports a mistake at the line of a key such as "data.min_mac". For a key that the file
// lacks, it gives the line of the section where the key would go.
func (a *Analysis) Errorf(key, format string, args ...any) error {
	file, line := a.File, 0
	n := a.root
	for name := range strings.SplitSeq(key, ".") {
		if n = n.Get(name); n == nil {
			break
		}
		if line = 0; n.File != "" {
			file, line = n.File, n.Line
		}
	}
	return fault.At(file, line, format, args...)
}
