package analysis

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/document"
	"github.com/demeflow/demeflow/shared/format/textfile"
)

// Overrides are the command line's replacements for keys of the file. A zero value changes nothing.
type Overrides struct {
	VCF         []string
	Popmap      string
	Statistics  []string
	MinMAC      *int
	Method      string
	Simulations *int
	Tolerance   *float64
	Seed        *uint64

	Samples           []string // each "deme=individuals" or "deme=individuals@time"
	Loci, Ploidy      *int
	Length            string
	MutationRate      string
	RecombinationRate string
	Algorithm         string
}

// Load reads an analysis file or a bare Demes file. Paths in the file are relative to it, and
// those of the overrides to the working directory.
func Load(path string, o Overrides) (*Analysis, error) {
	root, err := readDocument(path)
	if err != nil {
		return nil, err
	}
	root, bare := wrapDemes(root)
	if root.Kind != document.Map {
		return nil, notAnalysis(root)
	}
	dir := filepath.Dir(path)
	for _, owner := range modelKeys(root) {
		key := append(owner, "demography")
		if n := root.Get(key...); n.Is(document.Scalar) {
			graph, err := readDocument(locate(dir, n.Text))
			if err != nil {
				return nil, n.Errorf("%w", err)
			}
			if graph.Kind != document.Map {
				return nil, n.Errorf("%s holds %s; it must be a Demes graph", n, graph)
			}
			root = root.With(graph, key...)
		}
	}
	root = mapPaths(root, func(path string) string { return locate(dir, path) })
	if root, err = o.apply(root); err != nil {
		return nil, err
	}
	return build(path, root, bare)
}

// Parse reads an analysis or a Demes graph from text. It never touches the file system, so the
// graph must be inline, and paths are left as they are.
func Parse(name string, text []byte) (*Analysis, error) {
	root, err := document.Parse(name, text)
	if err != nil {
		return nil, err
	}
	root, bare := wrapDemes(root)
	if root.Kind != document.Map {
		return nil, notAnalysis(root)
	}
	return build(name, root, bare)
}

func notAnalysis(root *document.Node) error {
	return root.Errorf("the file holds %s; an analysis has keys such as parameters, demography and genome, and `demeflow init` writes one", root)
}

func readDocument(path string) (*document.Node, error) {
	text, err := textfile.Read(path, document.MaxBytes)
	if err != nil {
		return nil, err
	}
	return document.Parse(path, text)
}

// wrapDemes makes an analysis of a bare Demes graph, without recombination as in ms and msprime.
func wrapDemes(root *document.Node) (_ *document.Node, bare bool) {
	if root.Get("demes") == nil && root.Get("time_units") == nil ||
		root.Get("demography") != nil || root.Get("models") != nil {
		return root, false
	}
	wrapper := (&document.Node{Kind: document.Map, File: root.File}).With(root, "demography")
	return wrapper.With(document.Word("0"), "genome", "recombination_rate"), true
}

// modelKeys gives the keys of every map that may hold a demography: the file itself, then each model.
func modelKeys(root *document.Node) [][]string {
	keys := [][]string{nil}
	if models := root.Get("models"); models.Is(document.Map) {
		for _, m := range models.Items[:min(len(models.Items), MaxModels)] {
			keys = append(keys, []string{"models", m.Name})
		}
	}
	return keys
}

func locate(dir, path string) string {
	if path == "-" || path == "" || filepath.IsAbs(path) || dir == "." {
		return path
	}
	// Join would drop a ".." together with the name before it, which is wrong after a symbolic link.
	if real, err := filepath.EvalSymlinks(dir); err == nil {
		dir = real
	}
	return filepath.Join(dir, path)
}

// pathKeys are those whose values may name files.
var pathKeys = []string{
	"data.vcf", "data.popmap", "data.spectrum", "data.callable", "data.exclude", "data.exclude.files", "data.locus",
	"genome.length", "genome.mutation_rate.map", "genome.recombination_rate.map",
}

func holdsPath(key string, n *document.Node) bool {
	return n != nil && n.Kind != document.Map && (key != "data.locus" && key != "genome.length" || namesFile(n))
}

// mapPaths rewrites every value that names a data file.
func mapPaths(root *document.Node, rewrite func(string) string) *document.Node {
	var rewritten func(n *document.Node) *document.Node
	rewritten = func(n *document.Node) *document.Node {
		c := *n
		c.Items = nil
		if n.Kind == document.Scalar {
			c.Text = rewrite(n.Text)
		}
		for _, item := range n.Items {
			c.Items = append(c.Items, rewritten(item))
		}
		return &c
	}
	for _, key := range pathKeys {
		keys := strings.Split(key, ".")
		n := root.Get(keys...)
		if !holdsPath(key, n) {
			continue
		}
		root = root.With(rewritten(n), keys...)
	}
	return root
}

// namesFile tells a path from a number or a keyword, mistyped ones included.
func namesFile(n *document.Node) bool {
	_, number := document.Number(n.Text)
	return !number && strings.ContainsAny(n.Text, `./\`)
}

func (o Overrides) apply(root *document.Node) (*document.Node, error) {
	set := func(value *document.Node, keys ...string) {
		// A section of the wrong shape is left for its own error.
		if section := root.Get(keys[0]); len(keys) == 1 || !section.Is(document.Scalar) && !section.Is(document.List) {
			root = root.With(value, keys...)
		}
	}
	for _, flag := range []struct{ key, text string }{
		{"data.popmap", o.Popmap}, {"data.min_mac", optional(o.MinMAC)}, {"seed", optional(o.Seed)},
		{"inference.method", o.Method}, {"inference.simulations", optional(o.Simulations)}, {"inference.tolerance", optional(o.Tolerance)},
		{"genome.loci", optional(o.Loci)}, {"genome.ploidy", optional(o.Ploidy)}, {"genome.length", o.Length}, {"genome.algorithm", o.Algorithm},
		{"genome.mutation_rate", o.MutationRate}, {"genome.recombination_rate", o.RecombinationRate},
	} {
		if flag.text != "" {
			set(document.Word(flag.text), strings.Split(flag.key, ".")...)
		}
	}
	if len(o.VCF) > 0 {
		set(document.Words(o.VCF), "data", "vcf")
	}
	if len(o.Statistics) > 0 {
		set(withStatistics(root.Get("statistics"), o.Statistics), "statistics")
	}
	if len(o.Samples) == 0 {
		return root, nil
	}
	root = root.With(nil, "samples")
	for _, sample := range o.Samples {
		deme, rest, ok := strings.Cut(sample, "=")
		if deme = strings.TrimSpace(deme); !ok || root.Get("samples", deme) != nil {
			return nil, fault.Usage("--samples: cannot use %q; write each deme once, as in --samples A=10,B=5, or B=5@200 for samples from time 200", sample)
		}
		individuals, time, ancient := strings.Cut(rest, "@")
		root = root.With(document.Word(individuals), "samples", deme, "individuals")
		if ancient {
			root = root.With(document.Word(time), "samples", deme, "time")
		}
	}
	return root, nil
}

func optional[T any](value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(*value)
}

// withStatistics replaces the names under `statistics`, and keeps its moments.
func withStatistics(old *document.Node, names []string) *document.Node {
	list := document.Words(names)
	for _, item := range document.OneOrMore(old) {
		if moments := item.Get("moments"); moments != nil {
			list.Items = append(list.Items, (&document.Node{}).With(moments, "moments"))
		}
	}
	return list
}
