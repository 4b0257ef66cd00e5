package analysis

import (
	"slices"
	"strconv"
	"strings"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/document"
)

// Identity returns what decides the simulated data sets, given the observed layout: Resolved without
// description, generation time, statistics, inference, the models' weights and groups, and the paths of files.
func (a *Analysis) Identity() []byte { return a.identity().YAML() }

func (a *Analysis) identity() *document.Node {
	root := a.canonical(anyFile)
	for _, key := range []string{
		"description", "generation_time", "statistics", "inference", "data.vcf", "data.popmap", "data.projection", "data.accept",
	} {
		root = root.With(nil, strings.Split(key, ".")...)
	}
	for _, m := range a.Models {
		root = root.With(nil, "models", m.Name, "weight").With(nil, "models", m.Name, "group")
	}
	return respelt(root).With(root.Get("seed"), "seed") // A seed may have more digits than a float.
}

// respelt writes each number in one way, so that 1.0e-8 is 1e-08.
func respelt(n *document.Node) *document.Node {
	c := *n
	if x, err := strconv.ParseFloat(n.Text, 64); err == nil && n.Kind == document.Scalar {
		c.Text = strconv.FormatFloat(x, 'g', -1, 64)
	}
	c.Items = nil
	for _, item := range n.Items {
		c.Items = append(c.Items, respelt(item))
	}
	return &c
}

// Settings are keys such as "genome.loci", with their values on one line.
type Settings map[string]string

// Shared returns the part of the identity that is neither the seed nor a model.
func (a *Analysis) Shared() Settings {
	s := Settings{}
	for _, n := range a.identity().Items {
		if !slices.Contains([]string{"parameters", "constraints", "demography", "models", "seed"}, n.Name) {
			s.add(n.Name, n, 1)
		}
	}
	return s
}

// Inferring returns the keys that change an estimate but no simulation.
func (a *Analysis) Inferring() Settings {
	s, root := Settings{}, respelt(a.root).With(nil, "inference", "method")
	for key, depth := range map[string]int{"generation_time": 0, "statistics": 0, "inference": 1} {
		if n := root.Get(key); n != nil {
			s.add(key, n, depth)
		}
	}
	return s
}

// Content returns what a model is, wherever in the file its parts stand and whatever stands beside it.
func (a *Analysis) Content(m Model) Settings {
	root, s := a.identity(), Settings{}
	var order, constraints []string
	for _, owner := range []*document.Node{root, root.Get("models", m.Name)} {
		if parameters := owner.Get("parameters"); parameters != nil {
			for _, n := range parameters.Items {
				s.add("parameters."+n.Name, n, 0)
				if n.Kind == document.Map {
					order = append(order, n.Name)
				}
			}
		}
		for _, n := range document.OneOrMore(owner.Get("constraints")) {
			constraints = append(constraints, n.Text)
		}
		if graph := owner.Get("demography"); graph != nil {
			s.add("demography", graph.With(nil, "description"), 4)
		}
	}
	s["the order of the priors"] = strings.Join(order, ", ") // It decides which random number each one gets.
	if constraints != nil {
		s["constraints"] = strings.Join(constraints, ", ")
	}
	return s
}

// add gives each of a node's parts its own key, down to a depth.
func (s Settings) add(key string, n *document.Node, depth int) {
	if depth == 0 || n.Kind != document.Map && !slices.ContainsFunc(n.Items, func(n *document.Node) bool { return n.Kind == document.Map }) {
		s[key] = inline(n)
		return
	}
	for i, item := range n.Items {
		if n.Kind == document.Map {
			s.add(key+"."+item.Name, item, depth-1)
		} else {
			s.add(key+"["+strconv.Itoa(i+1)+"]", item, depth-1)
		}
	}
}

func inline(n *document.Node) string {
	var items []string
	for _, item := range n.Items {
		if n.Kind == document.Map {
			items = append(items, item.Name+": "+inline(item))
		} else {
			items = append(items, inline(item))
		}
	}
	switch n.Kind {
	case document.Map:
		return "{" + strings.Join(items, ", ") + "}"
	case document.List:
		return "[" + strings.Join(items, ", ") + "]"
	default:
		return n.Text
	}
}

// Only returns a copy with some of the models, in the order of the file.
func (a *Analysis) Only(names []string) (*Analysis, error) {
	if a.root.Get("models") == nil {
		return nil, fault.At(a.File, 0, "has no models to choose from; leave --model out")
	}
	for _, name := range names {
		if !slices.Contains(a.Names(), name) {
			return nil, fault.At(a.File, 0, "has no model %q; write %s", document.Shorten(name), document.Alternatives(a.Names()))
		}
	}
	root := a.root
	for _, name := range a.Names() {
		if !slices.Contains(names, name) {
			root = root.With(nil, "models", name)
		}
	}
	return build(a.File, root, a.bare)
}

// Set returns a copy with a value from the command line: NAME=VALUE for a parameter, or KEY=VALUE for any other key.
func (a *Analysis) Set(assignment string) (*Analysis, error) {
	key, value, ok := strings.Cut(assignment, "=")
	if key = strings.TrimSpace(key); !ok || key == "" {
		return nil, fault.Usage("--set %s: expected NAME=VALUE, such as T=10000 or genome.mutation_rate=2e-8", document.Shorten(assignment))
	}
	isParameter := slices.ContainsFunc(modelKeys(a.root), func(owner []string) bool {
		return a.root.Get(append(owner, "parameters", key)...) != nil
	})
	if isParameter || !strings.Contains(key, ".") && !slices.Contains(sections[""], key) {
		key = "parameters." + key
	}
	return a.With(key, value)
}
